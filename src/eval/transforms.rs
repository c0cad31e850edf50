//! The transform and pose columns, and reading them fresh.

use std::borrow::Cow;

use glam::Affine3A;
use rustc_hash::FxHashSet;

use super::anchors::Anchors;
use super::memo::Memo;
use super::stale::Stale;
use crate::graph::{Graph, Lane, Placing, RichBinder};
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::skeleton::Pose;
use crate::store::{Locals, SlotSet, clone_by_field};
use crate::values::binder::{Base, Follow};
use crate::values::blend::{BlendSource, Presence};
use crate::values::id::Slot;

#[derive(Default)]
pub(crate) struct Transforms {
    pub(super) locals: Locals,
    pub(super) worlds: Vec<Matrix>,
    pub(super) poses: super::poses::Poses,
    pub(super) stale: Stale,
    /// Objects whose pose was written. Only what hangs on their bones is stale for it.
    pub(super) posed: SlotSet,
    /// Of the objects with a custom binder, those whose rule failed when it was last asked.
    pub(super) failing: SlotSet,
    /// The steps that [`settle`](Self::settle) has walked since the last update, now and at its last try.
    pub(super) debt: (usize, usize),
}

clone_by_field!(Transforms {
    locals,
    worlds,
    poses,
    stale,
    posed,
    failing,
    debt
});

impl Transforms {
    #[inline]
    pub fn local(&self, slot: Slot) -> Local {
        self.locals.get(slot.index())
    }

    /// Whether the last update left the object without a sound place: its rule failed, or it or one
    /// of its bones overflowed.
    pub fn has_failed(&self, graph: &Graph, slot: Slot) -> bool {
        let is_custom = || {
            graph
                .rich(slot)
                .is_some_and(|rich| matches!(rich.binder.base, Base::Custom(..)))
        };
        let bones = self.pose(slot).map_or(&[][..], |pose| &pose.worlds);
        !self.worlds[slot].is_finite()
            || !bones.iter().all(Matrix::is_finite)
            || self.failing.contains(slot) && is_custom()
    }

    #[inline]
    pub fn pose(&self, slot: Slot) -> Option<&Pose> {
        self.poses.get(slot)
    }

    /// The objects that have a skeleton.
    pub fn skeletal(&self) -> &SlotSet {
        self.poses.owners()
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.stale.marks.is_clear() && self.posed.is_clear()
    }

    #[inline]
    fn is_marked(&self, slot: Slot) -> bool {
        self.stale.marks.contains(slot) || self.posed.contains(slot)
    }

    #[inline]
    fn anchors<'a>(&'a self, graph: &'a Graph, memo: Option<&'a Memo<Matrix>>) -> Anchors<'a> {
        Anchors {
            graph,
            locals: &self.locals,
            start: 0,
            worlds: &self.worlds,
            poses: self.poses.column(),
            memo,
            is_unflattened: false,
        }
    }

    #[inline(always)]
    fn compute(&self, graph: &Graph, slot: Slot, memo: &Memo<Matrix>) -> Matrix {
        self.anchors(graph, Some(memo)).place(slot).world
    }

    fn memo(&self, graph: &Graph, slot: Slot) -> Memo<Matrix> {
        if self.is_current() {
            return Memo::default();
        }
        Memo::of_one(
            graph,
            Lane::Place,
            slot,
            |slot| self.is_marked(slot),
            |slot, memo| self.compute(graph, slot, memo),
        )
    }

    fn memo_of_all(&self, graph: &Graph, slots: impl IntoIterator<Item = Slot>) -> Memo<Matrix> {
        if self.is_current() {
            return Memo::default();
        }
        Memo::of_all(
            graph,
            Lane::Place,
            slots,
            |slot| self.is_marked(slot),
            |slot, memo| self.compute(graph, slot, memo),
        )
    }

    #[inline]
    pub fn world(&self, graph: &Graph, slot: Slot) -> Matrix {
        if self.is_current() {
            self.worlds[slot]
        } else {
            self.at(graph, slot, None)
        }
    }

    /// The world transform, with the rotation that a scale of zero has wiped out of the matrix.
    #[inline]
    pub fn world_with_rotation(&self, graph: &Graph, slot: Slot) -> Local {
        let unflattened = || {
            self.anchors(graph, None)
                .unflattened(slot, |anchors| anchors.world(slot))
        };
        Local::computed(self.world(graph, slot), unflattened)
    }

    /// The world transform of an object, or of one of its bones or sockets.
    pub fn at(&self, graph: &Graph, slot: Slot, bone: Option<usize>) -> Matrix {
        self.anchors(graph, Some(&self.memo(graph, slot)))
            .at(slot, bone)
    }

    /// The world transforms of all the bones of `pose`, which is that of `slot`.
    pub fn bones<'a>(&self, graph: &Graph, slot: Slot, pose: &'a Pose) -> Cow<'a, [Matrix]> {
        let mut bones = Cow::from(&pose.worlds);
        let memo = self.memo(graph, slot);
        if let Some(world) = memo.get(slot) {
            self.anchors(graph, Some(&memo))
                .evaluate_pose(slot, pose, world, bones.to_mut());
        }
        bones
    }

    /// What the `local` of an object with this binder would be relative to.
    pub fn frame(&self, graph: &Graph, placing: &Placing) -> Matrix {
        match placing {
            Placing::Simple(Slot::NONE, _) => Matrix::IDENTITY,
            Placing::Simple(source, grip) => {
                let memo = self.memo(graph, *source);
                self.anchors(graph, Some(&memo))
                    .simple_frame(*source, *grip)
            }
            Placing::Rich(rich) => self.rich_frame(graph, rich),
        }
    }

    fn rich_frame(&self, graph: &Graph, rich: &RichBinder) -> Matrix {
        let memo = match &rich.binder.base {
            Base::Anchor(anchor) => self.memo(graph, anchor.object.slot()),
            base => self.memo_of_all(graph, base.anchors().map(|anchor| anchor.object.slot())),
        };
        self.anchors(graph, Some(&memo))
            .frame(rich)
            .unwrap_or(Matrix::IDENTITY)
    }

    /// Gives each source that is gone in `new` the offset that keeps it where it is in `old`.
    pub fn keep_sources_in_place(
        &self,
        graph: &Graph,
        old: &[BlendSource],
        new: &mut [BlendSource],
        follow: Follow,
    ) {
        /// Axes this short take up no room, and still tell the rotation of a source that is flat.
        const TRACE: f32 = 1e-12;
        let here = old.iter().filter(|source| !source.is_gone());
        let memo = self.memo_of_all(graph, here.map(|source| source.anchor.object.slot()));
        let anchors = self.anchors(graph, Some(&memo));
        let old_bearer = anchors.bearer(old, follow);
        let mut bearer = Matrix::from(anchors.bearer(new, follow));
        if bearer.inverse().is_none() {
            bearer = Matrix::IDENTITY;
            for source in new.iter_mut().filter(|source| !source.is_gone()) {
                source.presence = Presence::Here { bears: 0.0 };
            }
        }
        for (old, new) in old.iter().zip(new).filter(|(_, new)| new.is_gone()) {
            let (place, rotation) = anchors.place_of_source(old, follow, Some(&old_bearer));
            let place = Affine3A {
                matrix3: place.matrix3 + rotation * TRACE,
                ..place
            };
            let offset = bearer.solve(&place.into()).filter(Matrix::is_finite);
            new.offset = offset.unwrap_or(Matrix::IDENTITY).into();
        }
    }

    /// The world transforms of two objects, with the origin moved to their nearest common ancestor
    /// and everything below it composed anew, so that its distance costs no precision.
    pub fn side_by_side(&self, graph: &Graph, pair: [Slot; 2]) -> [Matrix; 2] {
        let lineage: FxHashSet<_> = graph.tree.lineage(pair[0]).collect();
        let Some(common) = graph
            .tree
            .lineage(pair[1])
            .find(|slot| lineage.contains(slot))
        else {
            return pair.map(|slot| self.world(graph, slot));
        };
        let memo = self.memo_of_all(graph, pair);
        let world = |slot| self.anchors(graph, Some(&memo)).world(slot);
        let shift = -world(common).translation();
        let near = Memo::of_all(
            graph,
            Lane::Place,
            pair,
            |_| true,
            |slot, near| {
                let minds_origin = graph
                    .rich(slot)
                    .is_some_and(|rich| rich.binder.base.minds_origin());
                if slot == common || minds_origin || graph.tree.source(slot).is_none() {
                    world(slot).shifted(shift)
                } else {
                    self.compute(graph, slot, near)
                }
            },
        );
        pair.map(|slot| self.anchors(graph, Some(&near)).world(slot))
    }

    pub fn check(&self, graph: &Graph) {
        self.poses.check();
        for slot in (0..self.locals.len()).map(Slot::at) {
            let local = self.local(slot);
            assert!(local.matrix.is_finite());
            assert!(
                local
                    .as_written()
                    .is_none_or(|written| Matrix::from(&written) == local.matrix)
            );
            // A rich binder reads the rotation of what is flat from further up than its sources.
            let is_unsure = !self.is_current() && graph.rich(slot).is_some();
            let is_below_mark = graph
                .sources_in(Lane::Place, slot)
                .any(|source| self.is_marked(source));
            if is_unsure || is_below_mark || self.is_marked(slot) {
                continue;
            }
            let right = self.compute(graph, slot, &Memo::default());
            assert!(
                right == self.worlds[slot] || !right.is_finite(),
                "the place of {slot:?} is stale and not marked"
            );
        }
    }
}
