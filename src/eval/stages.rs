//! The steps of placing that pay to take in vector lanes, each over a batch of matrices.
//!
//! Each works on the first `count` items, and on a few more to fill its last vector. It returns the
//! regular ones, whose results have the bits that one lane gives. The others' mean nothing.

use glam::Vec4;
use smallvec::SmallVec;

use super::aim::{Roll, Sight};
use super::blend::{Pull, Sum};
use super::follow::{axes_taken, regular_side, scale_of};
use super::mean_rotation::{Turn, mean_rotation};
use crate::graph::{LimitKind, Recipe};
use crate::math::geometry::{Affine, Triple, load_four};
use crate::math::limit::{Cone, Hinge, Limit};
use crate::math::matrix::Matrix;
use crate::math::quaternion::Quaternion;
use crate::math::rotation::regular_axes;
use crate::math::simd::{Lanes, Mask, Vector, Wide, vectorised};
use crate::values::binder::Follow;

/// The most items in a batch: as many as a [`Mask`] has bits. The processor overlaps the square roots
/// of one vector with those of the next.
pub(super) const BATCH: usize = Mask::BITS as usize;

/// One value for each item of a batch.
pub(super) type Column<T> = [T; BATCH];

pub(super) trait Stage: Sized {
    /// Does `vectors` vectors of items.
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask;

    #[inline(never)]
    fn run(mut self, count: usize) -> Mask {
        let count = count.min(BATCH);
        let regular = vectorised(
            #[inline(always)]
            |wide| Some(self.run_with(wide?, count.div_ceil(Wide::COUNT))),
        );
        regular.unwrap_or_else(|| self.run_narrow(count))
    }

    /// Out of line, so that an unoptimised build needs the stack for only one width.
    #[inline(never)]
    fn run_narrow(&mut self, count: usize) -> Mask {
        self.run_with(Vec4::ZERO, count.div_ceil(Vec4::COUNT))
    }
}

/// Calls `job` with the first item of each vector and a mask to clear, and joins the masks.
#[inline(always)]
pub(super) fn each_vector<V: Vector>(
    vectors: usize,
    mut job: impl FnMut(usize, &mut Mask),
) -> Mask {
    let mut all = 0;
    for index in 0..vectors {
        let first = index * V::COUNT;
        let mut regular = V::ALL;
        job(first, &mut regular);
        all |= regular << first;
    }
    all
}

/// Replaces each of `anchors` by what a rigid follow, a heading or the owner's scale takes of it.
pub(super) struct Following<'a> {
    pub follow: Follow,
    pub anchors: &'a mut Column<Matrix>,
    /// Read only for the owner's scale.
    pub owners: &'a Column<Matrix>,
}

impl Stage for Following<'_> {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let mut frame = Affine::load(zero, &self.anchors[first..]);
                let rotation = regular_axes(frame.axes.z, frame.axes.y, regular);
                let side = match self.follow {
                    Follow::RigidWithMirror => regular_side(&frame.axes, regular),
                    _ => zero,
                };
                frame.axes = axes_taken(
                    self.follow,
                    &rotation,
                    side,
                    #[inline(always)]
                    || {
                        let owner = Affine::load(zero, &self.owners[first..]).axes;
                        scale_of(&owner, regular_side(&owner, regular))
                    },
                );
                frame.store(&mut self.anchors[first..]);
            },
        )
    }
}

/// Writes the mean of each item's places to `means`. There is a column for each source, from two to
/// [`Recipe::MOST_SOURCES`].
pub(super) struct Blending<'a> {
    pub places: &'a [Column<Matrix>],
    pub shares: &'a [Column<f32>],
    pub means: &'a mut Column<Matrix>,
}

impl Stage for Blending<'_> {
    /// A whole blend is one chain of steps, too long for the processor to look past. So each part of
    /// it is done for all vectors before the next part.
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        /// How many the narrowest vector takes for a batch.
        const VECTORS: usize = BATCH / Vec4::COUNT;
        let mut sums = SmallVec::<[Sum<V>; VECTORS]>::new();
        let mut turns = SmallVec::<[Turn<V>; VECTORS * Recipe::MOST_SOURCES]>::new();
        let mut rotations = SmallVec::<[Quaternion<V>; VECTORS]>::new();
        let regular = each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let mut sum = Sum::new(zero);
                for (places, shares) in self.places.iter().zip(self.shares) {
                    let place = Affine::load(zero, &places[first..]);
                    let rotation = regular_axes(place.axes.z, place.axes.y, regular);
                    let share = zero.pack(|group| Vec4::from_slice(&shares[first + 4 * group..]));
                    turns.push(sum.add(&Pull {
                        place,
                        rotation,
                        share,
                    }));
                }
                *regular &= sum.agrees_on_mirror();
                sums.push(sum);
            },
        );
        for turns in turns.chunks_exact_mut(self.places.len()) {
            rotations.push(mean_rotation(turns));
        }
        for (index, (sum, &rotation)) in sums.iter().zip(&rotations).enumerate() {
            sum.mean(rotation)
                .store(&mut self.means[index * V::COUNT..]);
        }
        regular
    }
}

/// Turns each of `worlds` toward its target. The W of each `Vec4` is not read.
pub(super) struct Aiming<'a> {
    pub worlds: &'a mut Column<Matrix>,
    pub axes: &'a Column<Vec4>,
    pub targets: &'a Column<Matrix>,
    pub roll: Roll<&'a Column<Vec4>>,
}

impl Aiming<'_> {
    #[inline(always)]
    fn sight<V: Vector>(&self, zero: V, first: usize) -> Sight<V> {
        Sight {
            axis: load_triple(zero, &self.axes[first..]),
            target: Affine::load(zero, &self.targets[first..]).translation,
            roll: match self.roll {
                Roll::Own => Roll::Own,
                Roll::World(ups) => Roll::World(load_triple(zero, &ups[first..])),
                Roll::Free => Roll::Free,
            },
        }
    }
}

impl Stage for Aiming<'_> {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let sight = self.sight(zero, first);
                let world = Affine::load(zero, &self.worlds[first..]);
                let aimed = sight.regular_aimed(&world, regular);
                aimed.store(&mut self.worlds[first..]);
            },
        )
    }
}

/// As [`Aiming`], within [packed](Limit::packed) limits of one kind.
pub(super) struct AimingWithin<'a> {
    pub aiming: Aiming<'a>,
    pub kind: LimitKind,
    pub limits: &'a Column<[Vec4; 3]>,
}

impl Stage for AimingWithin<'_> {
    #[inline(always)]
    fn run_with<V: Vector>(&mut self, zero: V, vectors: usize) -> Mask {
        each_vector::<V>(
            vectors,
            #[inline(always)]
            |first, regular| {
                let sight = self.aiming.sight(zero, first);
                let limits = &self.limits[first..][..V::COUNT];
                let limit = match self.kind {
                    LimitKind::Hinge => Limit::Hinge(Hinge::load(zero, limits)),
                    LimitKind::Cone => Limit::Cone(Cone::load(zero, limits)),
                };
                let worlds = &mut self.aiming.worlds[first..];
                let world = Affine::load(zero, worlds);
                sight
                    .regular_aimed_within(&limit, &world, regular)
                    .store(worlds);
            },
        )
    }
}

#[inline(always)]
fn load_triple<V: Vector>(zero: V, points: &[Vec4]) -> Triple<V> {
    let points = &points[..V::COUNT];
    let [x, y, z, _] = load_four(zero, |lane| points[lane]);
    Triple::new(x, y, z)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a stage as this processor would, or as one without wide vectors would.
    fn run(mut stage: impl Stage, is_narrow: bool) -> Mask {
        match is_narrow {
            true => stage.run_narrow(BATCH),
            false => stage.run(BATCH),
        }
    }

    #[test]
    fn every_width_gives_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut four = || Vec4::from_array([(); 4].map(|()| rng.f32() * 4.0 - 2.0));
        let places = [(); 3].map(|()| [(); BATCH].map(|()| Matrix([four(), four(), four()])));
        let directions = [(); BATCH].map(|()| four());
        let results = |is_narrow| {
            let mut results = Vec::new();
            for follow in [
                Follow::Rigid,
                Follow::RigidWithMirror,
                Follow::OwnerScale,
                Follow::Heading,
            ] {
                let mut frames = places[0];
                let stage = Following {
                    follow,
                    anchors: &mut frames,
                    owners: &places[1],
                };
                results.push((run(stage, is_narrow), frames));
            }
            for sources in [2, 3] {
                let mut means = places[0];
                let shares = &[[1.0 / sources as f32; BATCH]; 3];
                let stage = Blending {
                    places: &places[..sources],
                    shares,
                    means: &mut means,
                };
                results.push((run(stage, is_narrow), means));
            }
            for roll in [Roll::Own, Roll::World(&directions), Roll::Free] {
                let mut worlds = places[0];
                let stage = Aiming {
                    worlds: &mut worlds,
                    axes: &directions,
                    targets: &places[1],
                    roll,
                };
                results.push((run(stage, is_narrow), worlds));
            }
            let limits = places[2].map(|numbers| numbers.0);
            for kind in [LimitKind::Hinge, LimitKind::Cone] {
                let mut worlds = places[0];
                let aiming = Aiming {
                    worlds: &mut worlds,
                    axes: &directions,
                    targets: &places[1],
                    roll: Roll::Own,
                };
                let stage = AimingWithin {
                    aiming,
                    kind,
                    limits: &limits,
                };
                results.push((run(stage, is_narrow), worlds));
            }
            results
        };
        for ((regular, narrow), (wide_regular, wide)) in
            results(true).into_iter().zip(results(false))
        {
            assert_ne!(regular, 0);
            assert_eq!(regular, wide_regular);
            assert!(crate::store::bits(regular).all(|item| narrow[item].same_bits(&wide[item])));
        }
    }
}
