//! Taking many transforms part of the way to others, one to each lane of a vector.

use std::cell::RefCell;

use glam::Vec4;

use super::stages::{BATCH, Column, Stage, each_vector};
use crate::math::geometry::{Affine, Triple, load_four};
use crate::math::matrix::Matrix;
use crate::math::mix::Parts;
use crate::math::quaternion::Quaternion;
use crate::math::simd::{Mask, Vector};
use crate::store::{Locals, bits};

/// Collects a batch for [`Matrix::toward`], and gives the same bits.
pub(super) struct Mixer {
    count: usize,
    keys: Column<usize>,
    froms: Column<Matrix>,
    tos: Column<Matrix>,
    shares: Column<f32>,
    results: Column<Matrix>,
}

/// `job` finds the mixer empty, and leaves it so. It must not ask for it again.
#[inline]
pub(super) fn with_mixer<R>(job: impl FnOnce(&mut Mixer) -> R) -> R {
    thread_local!(static MIXER: RefCell<Mixer> = const { RefCell::new(Mixer::NEW) });
    MIXER.with_borrow_mut(job)
}

impl Mixer {
    /// All zeros, so that it takes no room in the program's file.
    const NEW: Self = Self {
        count: 0,
        keys: [0; BATCH],
        froms: [Matrix::ZERO; BATCH],
        tos: [Matrix::ZERO; BATCH],
        shares: [0.0; BATCH],
        results: [Matrix::ZERO; BATCH],
    };

    /// Returns whether it is full.
    #[inline(always)]
    pub fn push(&mut self, key: usize, from: &Matrix, to: &Matrix, share: f32) -> bool {
        self.keys[self.count] = key;
        self.froms[self.count] = *from;
        self.tos[self.count] = *to;
        self.shares[self.count] = share;
        self.count += 1;
        self.count == BATCH
    }

    /// Calls `take` with each key and its result.
    #[inline]
    pub fn finish(&mut self, mut take: impl FnMut(usize, &Matrix)) {
        let count = std::mem::take(&mut self.count);
        if count == 0 {
            return;
        }
        let regular = (&mut *self).run(count);
        for item in bits(!regular & first_items(count)) {
            self.results[item] = self.froms[item].toward(&self.tos[item], self.shares[item]);
        }
        for (&key, result) in self.keys[..count].iter().zip(&self.results) {
            take(key, result);
        }
    }
}

fn first_items(count: usize) -> Mask {
    Mask::MAX >> (BATCH - count)
}

impl Stage for &mut Mixer {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let from = Affine::load(zero, &self.froms[first..]);
                let to = Affine::load(zero, &self.tos[first..]);
                let share = zero.pack(|group| Vec4::from_slice(&self.shares[first + 4 * group..]));
                from.regular_toward(&to, share, regular)
                    .store(&mut self.results[first..]);
            },
        )
    }
}

/// Gives the matrices that [`Local::toward`](crate::math::local::Local::toward) would.
pub(super) struct Tweening<'a> {
    pub from: &'a Locals,
    pub to: &'a Locals,
    pub share: f32,
}

impl Tweening<'_> {
    /// Fills `results`, from the first on, for the entries at `base` plus a bit of `chosen`.
    pub fn fill(&self, base: usize, chosen: u64, results: &mut Column<Matrix>) {
        let count = chosen.count_ones() as usize;
        let mut indices = [base + chosen.trailing_zeros() as usize; BATCH];
        for (index, bit) in indices.iter_mut().zip(bits(chosen)) {
            *index = base + bit;
        }
        if self.share == 0.0 {
            for (result, &index) in results.iter_mut().zip(&indices[..count]) {
                *result = self.from.matrices()[index];
            }
            return;
        }
        let by_parts = ByParts {
            tweening: self,
            indices: &indices,
            results,
        };
        let as_matrices = !by_parts.run(count) & first_items(count);
        if as_matrices != 0 {
            with_mixer(|mixer| {
                let (froms, tos) = (self.from.matrices(), self.to.matrices());
                for item in bits(as_matrices) {
                    mixer.push(item, &froms[indices[item]], &tos[indices[item]], self.share);
                }
                mixer.finish(|item, matrix| results[item] = *matrix);
            });
        }
    }
}

/// Its regular items are those that were written as parts at both ends.
struct ByParts<'a> {
    tweening: &'a Tweening<'a>,
    /// All are in range, also those past the last item.
    indices: &'a Column<usize>,
    results: &'a mut Column<Matrix>,
}

impl Stage for ByParts<'_> {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        let Tweening { from, to, share } = *self.tweening;
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let indices = &self.indices[first..][..V::COUNT];
                let from = load_parts(zero, from, indices);
                let to = load_parts(zero, to, indices);
                let parts = from.regular_toward(&to, zero.splat(share), regular);
                parts.affine().store(&mut self.results[first..]);
            },
        )
    }
}

#[inline(always)]
fn load_parts<V: Vector>(zero: V, locals: &Locals, indices: &[usize]) -> Parts<V> {
    let matrices = locals.matrices();
    let written = &locals.written()[..matrices.len()];
    let [_, x, y, z] = load_four(
        zero,
        #[inline(always)]
        |lane| written[indices[lane]].scale(),
    );
    let rows = Affine::from_rows([
        load_four(
            zero,
            #[inline(always)]
            |lane| matrices[indices[lane]].0[0],
        ),
        load_four(
            zero,
            #[inline(always)]
            |lane| matrices[indices[lane]].0[1],
        ),
        load_four(
            zero,
            #[inline(always)]
            |lane| matrices[indices[lane]].0[2],
        ),
    ]);
    Parts {
        rotation: Quaternion(load_four(
            zero,
            #[inline(always)]
            |lane| written[indices[lane]].rotation(),
        )),
        translation: rows.translation,
        scale: Triple::new(x, y, z),
    }
}
