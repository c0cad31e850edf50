//! Where a binder puts its object, given where its anchors are.

use std::cell::Cell;

use glam::{Affine3A, Mat3A};

use super::aim::aimed;
use super::anchors::Anchors;
use super::blend::{Pull, mean};
use crate::graph::{Grip, RichBinder};
use crate::math::matrix::Matrix;
use crate::math::rotation::{heading, orientation, orientation_or_guess};
use crate::values::binder::{Base, Follow};
use crate::values::blend::BlendSource;
use crate::values::bone::Anchor;
use crate::values::id::Slot;

pub(super) struct Placed {
    pub world: Matrix,
    /// Whether a custom rule gave no finite frame, so that the object stands at its `local`.
    pub has_failed: bool,
}

impl Anchors<'_> {
    /// The world transform of any object.
    #[inline(always)]
    pub fn place(&self, slot: Slot) -> Placed {
        if let Some(rich) = self.graph.rich(slot) {
            return self.place_rich(slot, rich);
        }
        let local = self.matrix_of(self.locals, slot.index());
        let world = match self.graph.tree.source(slot) {
            Some(source) => &self.simple_frame(source, self.graph.grip(slot)) * &local,
            None => local,
        };
        Placed {
            world,
            has_failed: false,
        }
    }

    /// What the `local` of an object without a rich binder is relative to.
    #[inline(always)]
    pub fn simple_frame(&self, source: Slot, grip: Grip) -> Matrix {
        self.taking(
            grip.follow(),
            source,
            grip.bone(),
            self.at(source, grip.bone()),
        )
    }

    #[inline(never)]
    fn place_rich(&self, slot: Slot, rich: &RichBinder) -> Placed {
        let mut placed = self.unaimed(slot, rich);
        if let Some(aim) = &rich.binder.aim {
            let target = self
                .at(aim.target.object.slot(), aim.target.bone_index())
                .translation();
            let unflattened =
                || self.unflattened(slot, |anchors| anchors.unaimed(slot, rich).world.axes());
            placed.world = aimed(
                placed.world.into(),
                rich.aim_axis,
                aim.up,
                target,
                unflattened,
            )
            .into();
        }
        placed
    }

    #[inline(always)]
    fn unaimed(&self, slot: Slot, rich: &RichBinder) -> Placed {
        let local = self.matrix_of(self.locals, slot.index());
        let frame = self.frame(rich);
        Placed {
            world: frame.map_or(local, |frame| &frame * &local),
            has_failed: frame.is_none(),
        }
    }

    /// What the `local` of an object with this binder is relative to. `None` if a custom rule fails.
    #[inline(always)]
    pub fn frame(&self, rich: &RichBinder) -> Option<Matrix> {
        let follow = rich.binder.follow;
        match &rich.binder.base {
            Base::World => Some(Matrix::IDENTITY),
            Base::Anchor(anchor) => Some(match &rich.moved_by {
                None => self.followed(anchor, follow),
                Some((bone, to_anchor)) => {
                    let owner = anchor.object.slot();
                    let moved = &self.at(owner, Some(*bone)) * to_anchor;
                    self.taking(follow, owner, anchor.bone_index(), moved)
                }
            }),
            Base::Blend(sources) => Some(self.blend(sources, follow).into()),
            Base::Custom(rule, anchors) => {
                thread_local!(static ARGUMENTS: Cell<Vec<Affine3A>> = const { Cell::new(Vec::new()) });
                let mut arguments = ARGUMENTS.take();
                arguments.clear();
                arguments.extend(
                    anchors
                        .iter()
                        .map(|anchor| Affine3A::from(self.followed(anchor, follow))),
                );
                let frame = rule.frame(&arguments);
                ARGUMENTS.set(arguments);
                frame.is_finite().then(|| frame.into())
            }
        }
    }

    /// The part of an anchor's transform that a binder takes.
    #[inline(always)]
    fn followed(&self, anchor: &Anchor, follow: Follow) -> Matrix {
        let (slot, bone) = (anchor.object.slot(), anchor.bone_index());
        self.taking(follow, slot, bone, self.at(slot, bone))
    }

    /// What `follow` takes of `whole`, the transform of an object or of one of its bones.
    #[inline(always)]
    fn taking(&self, follow: Follow, slot: Slot, bone: Option<usize>, whole: Matrix) -> Matrix {
        match (follow, bone) {
            (Follow::Whole, _) | (Follow::TrueSize, None) => whole,
            (Follow::TrueSize, Some(bone)) => self.pose(slot).skeleton.at_true_size(bone, &whole),
            _ => {
                let whole = Affine3A::from(whole);
                Affine3A {
                    matrix3: self.axes(follow, slot, bone, whole.matrix3),
                    ..whole
                }
                .into()
            }
        }
    }

    /// For the ways to follow that leave out the anchor's scale.
    #[inline(never)]
    fn axes(&self, follow: Follow, slot: Slot, bone: Option<usize>, whole: Mat3A) -> Mat3A {
        if follow == Follow::Position {
            return Mat3A::IDENTITY;
        }
        let rotation = orientation(whole).unwrap_or_else(|| {
            orientation_or_guess(
                self.unflattened(slot, |anchors| anchors.at(slot, bone))
                    .axes(),
            )
        });
        match follow {
            Follow::Heading => heading(rotation),
            Follow::OwnerScale => {
                let owner = self.world(slot);
                let mirror = if owner.is_mirrored() { -1.0 } else { 1.0 };
                let own = owner.axes();
                Mat3A::from_cols(
                    rotation.x_axis * (mirror * own.x_axis.length()),
                    rotation.y_axis * own.y_axis.length(),
                    rotation.z_axis * own.z_axis.length(),
                )
            }
            _ => rotation,
        }
    }

    #[inline(never)]
    fn blend(&self, sources: &[BlendSource], follow: Follow) -> Affine3A {
        let has_gone = sources.iter().any(BlendSource::is_gone);
        let bearer = has_gone.then(|| self.bearer(sources, follow));
        self.mean_by(|source| source.weight, sources, follow, bearer.as_ref())
    }

    /// What the sources of a blend ride on once they are gone.
    pub fn bearer(&self, sources: &[BlendSource], follow: Follow) -> Affine3A {
        self.mean_by(BlendSource::bears, sources, follow, None)
    }

    #[inline(always)]
    fn mean_by(
        &self,
        weight_of: impl Fn(&BlendSource) -> f32,
        sources: &[BlendSource],
        follow: Follow,
        bearer: Option<&Affine3A>,
    ) -> Affine3A {
        thread_local!(static PULLS: Cell<Vec<Pull>> = const { Cell::new(Vec::new()) });
        let mut pulls = PULLS.take();
        pulls.clear();
        for source in sources.iter().filter(|source| weight_of(source) > 0.0) {
            let (place, rotation) = self.place_of_source(source, follow, bearer);
            pulls.push(Pull::new(place, rotation, weight_of(source)));
        }
        let mean = mean(&mut pulls);
        PULLS.set(pulls);
        mean
    }

    /// Where one source would put the frame, and the rotation in that, even if it is flat.
    #[inline(always)]
    pub fn place_of_source(
        &self,
        source: &BlendSource,
        follow: Follow,
        bearer: Option<&Affine3A>,
    ) -> (Affine3A, Mat3A) {
        let place_by = |anchors: &Anchors| {
            let anchor = match bearer {
                Some(bearer) if source.is_gone() => *bearer,
                _ => anchors.followed(&source.anchor, follow).into(),
            };
            if source.offset == Affine3A::IDENTITY {
                anchor
            } else {
                anchor * source.offset
            }
        };
        let place = place_by(self);
        let rotation = orientation(place.matrix3).unwrap_or_else(|| {
            let unflattened = match source.is_gone() {
                true => place,
                false => self.unflattened(source.anchor.object.slot(), place_by),
            };
            orientation_or_guess(unflattened.matrix3)
        });
        (place, rotation)
    }
}
