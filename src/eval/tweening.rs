//! The own transforms of many objects or bones, part of the way through a step.

use std::cell::RefCell;
use std::ops::Range;

use super::mixing::{Mixing, first_items, reach_of};
use super::stages::{BATCH, Column, Stage, each_vector};
use crate::math::geometry::{Affine, Triple, load_four};
use crate::math::local::{Local, Written};
use crate::math::matrix::Matrix;
use crate::math::mix::Parts;
use crate::math::quaternion::Quaternion;
use crate::math::simd::{Lanes, Mask, Vector, Wide};
use crate::store::Locals;

/// Gives the matrices that [`Local::toward`] would. Each goes to its own index in `results`.
#[derive(Clone, Copy)]
pub(super) struct Tweening<'a> {
    from: End<'a>,
    to: End<'a>,
    share: f32,
}

/// The columns of some [`Local`]s.
#[derive(Clone, Copy)]
struct End<'a> {
    matrices: &'a [Matrix],
    written: &'a [Written],
}

/// Copies of scattered entries, from and to.
struct Gathered {
    indices: Column<usize>,
    matrices: [Column<Matrix>; 2],
    written: [Column<Written>; 2],
    results: Column<Matrix>,
}

impl<'a> Tweening<'a> {
    pub fn new(from: &'a Locals, to: &'a Locals, share: f32) -> Self {
        let [from, to] = [from, to].map(|locals| End {
            matrices: locals.matrices(),
            written: locals.written(),
        });
        Self { from, to, share }
    }

    /// For every entry.
    pub fn fill(&self, results: &mut [Matrix]) {
        let count = self.to.matrices.len();
        let in_whole_vectors = count - count % Wide::COUNT;
        for base in (0..in_whole_vectors).step_by(BATCH) {
            let chosen = first_items(BATCH.min(in_whole_vectors - base));
            self.fill_neighbours(base, chosen, results);
        }
        if in_whole_vectors < count {
            self.fill_scattered(in_whole_vectors..count, results);
        }
    }

    /// For the entries at `base` plus a bit of `chosen`. It spoils the results of the others up to
    /// the end of the last vector, all of which must exist.
    pub fn fill_neighbours(&self, base: usize, chosen: Mask, results: &mut [Matrix]) {
        let count = reach_of(chosen).next_multiple_of(Wide::COUNT);
        let from = self.from.part(base..base + count);
        let to = self.to.part(base..base + count);
        let results = &mut results[base..base + count];
        if self.share == 0.0 {
            return results.copy_from_slice(from.matrices);
        }
        let by_parts = ByParts {
            tweening: Tweening { from, to, ..*self },
            results,
        };
        let as_matrices = chosen & !by_parts.run(count);
        if as_matrices != 0 {
            let mixing = Mixing {
                froms: from.matrices,
                tos: to.matrices,
                shares: &[self.share; BATCH],
                chosen: as_matrices,
                results,
            };
            mixing.finish();
        }
    }

    /// For any entries, at the price of copying them.
    pub fn fill_scattered(&self, indices: impl Iterator<Item = usize>, results: &mut [Matrix]) {
        thread_local!(static GATHERED: RefCell<Gathered> = const { RefCell::new(Gathered::NEW) });
        GATHERED.with_borrow_mut(|gathered| {
            let mut count = 0;
            indices.for_each(|index| {
                gathered.indices[count] = index;
                count += 1;
                if count == BATCH {
                    gathered.finish(self, std::mem::take(&mut count), results);
                }
            });
            if count > 0 {
                gathered.finish(self, count, results);
            }
        });
    }
}

impl Gathered {
    const NEW: Self = Self {
        indices: [0; BATCH],
        matrices: [[Matrix::ZERO; BATCH]; 2],
        written: [[Local::IDENTITY.written; BATCH]; 2],
        results: [Matrix::ZERO; BATCH],
    };

    /// Fills `results` for the first `count` of its indices.
    fn finish(&mut self, whole: &Tweening, count: usize, results: &mut [Matrix]) {
        let indices = &self.indices[..count];
        for (side, end) in [whole.from, whole.to].into_iter().enumerate() {
            for (item, &index) in indices.iter().enumerate() {
                self.matrices[side][item] = end.matrices[index];
                self.written[side][item] = end.written[index];
            }
        }
        let [from, to] = [0, 1].map(|side| End {
            matrices: &self.matrices[side],
            written: &self.written[side],
        });
        let share = whole.share;
        Tweening { from, to, share }.fill_neighbours(0, first_items(count), &mut self.results);
        for (&index, result) in indices.iter().zip(&self.results) {
            results[index] = *result;
        }
    }
}

impl End<'_> {
    #[inline(always)]
    fn part(&self, indices: Range<usize>) -> Self {
        Self {
            matrices: &self.matrices[indices.clone()],
            written: &self.written[indices],
        }
    }

    /// The entries from `first` on, one to a lane.
    #[inline(always)]
    fn load<V: Vector>(&self, zero: V, first: usize) -> Parts<V> {
        let written = &self.written[first..][..V::COUNT];
        let [_, x, y, z] = load_four(zero, |lane| written[lane].scale());
        Parts {
            rotation: Quaternion(load_four(zero, |lane| written[lane].rotation())),
            translation: Affine::load(zero, &self.matrices[first..]).translation,
            scale: Triple::new(x, y, z),
        }
    }
}

/// Its regular items are those that were written as parts at both ends.
struct ByParts<'a> {
    tweening: Tweening<'a>,
    results: &'a mut [Matrix],
}

impl Stage for ByParts<'_> {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        let Tweening { from, to, share } = self.tweening;
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let to = to.load(zero, first);
                if zero.below(to.rotation.dot(to.rotation)) == 0 {
                    // All are matrices, and the other end need not be fetched.
                    *regular = 0;
                    return;
                }
                let from = from.load(zero, first);
                let parts = from.regular_toward(&to, zero.splat(share), regular);
                parts.affine().store(&mut self.results[first..]);
            },
        )
    }
}
