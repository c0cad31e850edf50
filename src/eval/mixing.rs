//! Taking many transforms part of the way to others, one to each lane of a vector.

use std::cell::RefCell;

use glam::Vec4;

use super::stages::{BATCH, Column, Stage, each_vector};
use crate::math::geometry::Affine;
use crate::math::matrix::Matrix;

use crate::math::simd::{Mask, Vector};
use crate::store::bits;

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
        let mixing = Mixing {
            froms: &self.froms,
            tos: &self.tos,
            shares: &self.shares,
            chosen: first_items(count),
            results: &mut self.results,
        };
        mixing.finish();
        for (&key, result) in self.keys[..count].iter().zip(&self.results) {
            take(key, result);
        }
    }
}

/// `count` is not zero.
pub(super) fn first_items(count: usize) -> Mask {
    Mask::MAX >> (BATCH - count)
}

/// How many items there are up to the last of `chosen`.
pub(super) fn reach_of(chosen: Mask) -> usize {
    BATCH - chosen.leading_zeros() as usize
}

/// [`Matrix::toward`] for the `chosen` items. The slices are long enough to fill their last vector.
pub(super) struct Mixing<'a> {
    pub froms: &'a [Matrix],
    pub tos: &'a [Matrix],
    pub shares: &'a Column<f32>,
    pub chosen: Mask,
    /// Those of other items stay as they are.
    pub results: &'a mut [Matrix],
}

impl Mixing<'_> {
    pub fn finish(mut self) {
        let count = reach_of(self.chosen);
        let regular = (&mut self).run(count);
        for item in bits(self.chosen & !regular) {
            self.results[item] = self.froms[item].toward(&self.tos[item], self.shares[item]);
        }
    }
}

impl Stage for &mut Mixing<'_> {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let chosen = self.chosen >> first & V::ALL;
                if chosen == 0 {
                    return;
                }
                let from = Affine::load(zero, &self.froms[first..]);
                let to = Affine::load(zero, &self.tos[first..]);
                let share = zero.pack(|group| Vec4::from_slice(&self.shares[first + 4 * group..]));
                let results = &mut self.results[first..][..V::COUNT];
                from.regular_toward(&to, share, regular).unpack(
                    #[inline(always)]
                    |lane, matrix| {
                        if chosen >> lane & 1 == 1 {
                            results[lane] = matrix;
                        }
                    },
                );
            },
        )
    }
}
