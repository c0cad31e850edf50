//! Where a binder puts its object, given where its anchors are.

use std::cell::Cell;

use glam::{Affine3A, Mat3A};
use smallvec::SmallVec;

use super::aim::aimed;
use super::blend::Blend;
use super::memo::Memo;
use crate::graph::Graph;
use crate::math::matrix::Matrix;
use crate::math::rotation::{heading, orientation, orientation_or_guess};
use crate::skeleton::Pose;
use crate::store::work;
use crate::values::binder::{Base, Binder, BlendSource, Follow};
use crate::values::bone::Anchor;
use crate::values::id::Slot;

/// Up-to-date transforms of some objects and their bones: the stored ones, or a memo's.
#[derive(Clone, Copy)]
pub(super) struct Anchors<'a> {
    pub graph: &'a Graph,
    /// The slot that `worlds` and `poses` begin at.
    pub start: usize,
    pub worlds: &'a [Matrix],
    pub poses: &'a [Option<Box<Pose>>],
    pub memo: Option<&'a Memo<Matrix>>,
}

impl<'a> Anchors<'a> {
    #[inline(always)]
    pub fn recomputed(&self, slot: Slot) -> Option<&'a Matrix> {
        self.memo?.get(slot)
    }

    #[inline(always)]
    pub fn world(&self, slot: Slot) -> Matrix {
        *self
            .recomputed(slot)
            .unwrap_or_else(|| &self.worlds[slot.index() - self.start])
    }

    #[inline(always)]
    fn pose(&self, slot: Slot) -> &'a Pose {
        self.poses[slot.index() - self.start]
            .as_ref()
            .expect("only an object with a skeleton is asked for a bone")
    }

    /// The object itself, or one of its bones or sockets.
    #[inline(always)]
    pub fn at(&self, slot: Slot, bone: Option<usize>) -> Matrix {
        let Some(index) = bone else {
            return self.world(slot);
        };
        match self.pose(slot).worlds.get(index) {
            Some(stored) if self.recomputed(slot).is_none() => *stored,
            _ => self.compose(slot, index),
        }
    }

    /// A socket, or a bone whose stored place is stale.
    #[inline(never)]
    fn compose(&self, slot: Slot, index: usize) -> Matrix {
        let pose = self.pose(slot);
        pose.skeleton
            .locate(index, |bone| match self.recomputed(slot) {
                None => pose.worlds[bone],
                Some(_) => self.walk(slot, bone, |world| world, |pose, bone| pose.locals[bone]),
            })
    }

    /// Multiplies down the chain that leads to a bone, in the order that a whole pose does.
    fn walk(
        &self,
        mut slot: Slot,
        bone: usize,
        root: fn(Matrix) -> Matrix,
        local: impl Fn(&Pose, usize) -> Matrix,
    ) -> Matrix {
        let mut chain: SmallVec<[(&Pose, usize); 16]> = SmallVec::new();
        let mut next = Some(bone);
        while let Some(bone) = next {
            work::count(1);
            if let Some((wearer, theirs)) = self.graph.shared_bone(slot, bone) {
                (slot, next) = (wearer, Some(theirs));
            } else {
                let pose = self.pose(slot);
                chain.push((pose, bone));
                next = pose.relative_to(bone);
            }
        }
        chain
            .iter()
            .rev()
            .fold(root(self.world(slot)), |parent, &(pose, bone)| {
                &parent * &local(pose, bone)
            })
    }

    /// Every bone of a pose, for an object at `world`.
    #[inline]
    pub fn evaluate_pose(&self, slot: Slot, pose: &Pose, world: &Matrix, worlds: &mut [Matrix]) {
        if self
            .graph
            .rich(slot)
            .is_some_and(|rich| rich.binder.shares_pose)
        {
            let shared = |bone| {
                self.graph
                    .shared_bone(slot, bone)
                    .map(|(wearer, bone)| self.at(wearer, Some(bone)))
            };
            pose.evaluate(world, shared, worlds);
        } else {
            pose.evaluate(world, |_| None, worlds);
        }
    }

    #[inline(always)]
    fn anchor(&self, anchor: &Anchor) -> Affine3A {
        self.at(anchor.object.slot(), anchor.bone_index()).into()
    }

    /// The anchor's axes as they would be if no bone above it were scaled to zero.
    #[cold]
    fn uncollapsed(&self, anchor: &Anchor) -> Mat3A {
        let slot = anchor.object.slot();
        let Some(index) = anchor.bone_index() else {
            return Affine3A::from(self.world(slot).inflated()).matrix3;
        };
        let bone = |bone| self.walk(slot, bone, Matrix::inflated, Pose::uncollapsed);
        Affine3A::from(self.pose(slot).skeleton.locate(index, bone)).matrix3
    }

    #[cold]
    fn rotation_of_flat(&self, source: &BlendSource, follow: Follow) -> Mat3A {
        orientation_or_guess(
            self.axes(&source.anchor, self.uncollapsed(&source.anchor), follow)
                * source.offset.matrix3,
        )
    }

    /// The part of an anchor's transform that a binder takes.
    #[inline(always)]
    fn followed(&self, anchor: &Anchor, follow: Follow) -> Affine3A {
        let whole = self.anchor(anchor);
        Affine3A {
            matrix3: if follow == Follow::Whole {
                whole.matrix3
            } else {
                self.axes(anchor, whole.matrix3, follow)
            },
            ..whole
        }
    }

    #[inline(never)]
    fn axes(&self, anchor: &Anchor, whole: Mat3A, follow: Follow) -> Mat3A {
        let rotation =
            || orientation(whole).unwrap_or_else(|| orientation_or_guess(self.uncollapsed(anchor)));
        match follow {
            Follow::Whole => whole,
            Follow::Rigid => rotation(),
            Follow::Position => Mat3A::IDENTITY,
            Follow::Heading => heading(rotation()),
            Follow::OwnerScale => {
                let owner = self.world(anchor.object.slot());
                let (
                    Mat3A {
                        x_axis,
                        y_axis,
                        z_axis,
                    },
                    own,
                ) = (rotation(), Affine3A::from(owner));
                let x = if owner.is_mirrored() { -x_axis } else { x_axis };
                Mat3A::from_cols(
                    x * own.x_axis.length(),
                    y_axis * own.y_axis.length(),
                    z_axis * own.z_axis.length(),
                )
            }
        }
    }

    /// What the `local` of an object with this binder is relative to. `None` if a custom rule fails.
    #[inline(always)]
    pub fn frame(&self, binder: &Binder) -> Option<Matrix> {
        let frame = match &binder.base {
            Base::World => return Some(Matrix::IDENTITY),
            Base::Anchor(anchor) if binder.follow == Follow::Whole => {
                return Some(self.at(anchor.object.slot(), anchor.bone_index()));
            }
            Base::Anchor(anchor) => self.followed(anchor, binder.follow),
            Base::Blend(sources) => {
                let mut blend = Blend::new(sources);
                for source in sources.iter().filter(|source| source.weight > 0.0) {
                    let mut place = self.followed(&source.anchor, binder.follow);
                    if source.offset != Affine3A::IDENTITY {
                        place *= source.offset;
                    }
                    let rotation = || {
                        orientation(place.matrix3)
                            .unwrap_or_else(|| self.rotation_of_flat(source, binder.follow))
                    };
                    blend.add(place, source.weight, rotation);
                }
                blend.mean()
            }
            Base::Custom(rule, anchors) => {
                thread_local!(static ARGUMENTS: Cell<Vec<Affine3A>> = const { Cell::new(Vec::new()) });
                let mut arguments = ARGUMENTS.take();
                arguments.clear();
                arguments.extend(
                    anchors
                        .iter()
                        .map(|anchor| self.followed(anchor, binder.follow)),
                );
                let frame = rule.frame(&arguments);
                ARGUMENTS.set(arguments);
                frame.is_finite().then_some(frame)?
            }
        };
        Some(frame.into())
    }

    /// The world transform of an object without a rich binder.
    #[inline(always)]
    pub fn place_simple(&self, slot: Slot, local: &Matrix) -> Matrix {
        match self.graph.tree.source(slot) {
            Some(source) => &self.at(source, self.graph.grip(slot).bone()) * local,
            None => *local,
        }
    }

    /// The world transform of an object with this binder. It calls `fail` if a custom rule does.
    #[inline(never)]
    pub fn place_rich(&self, binder: &Binder, local: &Matrix, fail: &mut dyn FnMut()) -> Matrix {
        let world = match self.frame(binder) {
            Some(frame) => &frame * local,
            None => {
                fail();
                *local
            }
        };
        let Some(aim) = &binder.aim else { return world };
        aimed(
            world.into(),
            aim,
            self.at(aim.target.object.slot(), aim.target.bone_index())
                .translation(),
        )
        .into()
    }
}
