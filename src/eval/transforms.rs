//! The transform and pose columns, and reading them fresh.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::memo::Memo;
use super::place::Anchors;
use super::stale::Stale;
use crate::graph::{Graph, Lane};
use crate::math::matrix::Matrix;
use crate::skeleton::Pose;
use crate::store::{SlotSet, clone_by_field};
use crate::values::binder::{Base, Binder};
use crate::values::id::Slot;

#[derive(Default)]
pub(crate) struct Transforms {
    pub(super) locals: Vec<Matrix>,
    pub(super) worlds: Vec<Matrix>,
    pub(super) poses: super::poses::Poses,
    pub(super) stale: Stale,
    /// Objects whose pose was written. Only what hangs on their bones is stale for it.
    pub(super) posed: SlotSet,
    /// The steps that [`settle`](Self::settle) has walked since the last update, now and at its last try.
    pub(super) debt: (usize, usize),
}

clone_by_field!(Transforms {
    locals,
    worlds,
    poses,
    stale,
    posed,
    debt
});

impl Transforms {
    #[inline]
    pub fn local(&self, slot: Slot) -> Matrix {
        self.locals[slot]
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
            start: 0,
            worlds: &self.worlds,
            poses: self.poses.column(),
            memo,
        }
    }

    #[inline(always)]
    fn compute(&self, graph: &Graph, slot: Slot, memo: &Memo<Matrix>) -> Matrix {
        let (anchors, local) = (self.anchors(graph, Some(memo)), &self.locals[slot]);
        match graph.rich(slot) {
            None => anchors.place_simple(slot, local),
            Some(rich) => anchors.place_rich(&rich.binder, local, &mut || {}),
        }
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
    pub fn frame(&self, graph: &Graph, binder: &Binder) -> Matrix {
        let memo = match &binder.base {
            Base::Anchor(anchor) => self.memo(graph, anchor.object.slot()),
            base => self.memo_of_all(graph, base.anchors().map(|anchor| anchor.object.slot())),
        };
        self.anchors(graph, Some(&memo))
            .frame(binder)
            .unwrap_or(Matrix::IDENTITY)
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
                // A custom rule may care where the origin is.
                let custom = graph
                    .rich(slot)
                    .is_some_and(|rich| matches!(rich.binder.base, Base::Custom(..)));
                if slot == common || custom || graph.tree.source(slot).is_none() {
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
            assert!(self.locals[slot].is_finite());
            // The rotation of a collapsed bone of clothing is read from further up, in the wearer's pose.
            let is_worn = |source| {
                !self.is_current()
                    && graph
                        .rich(source)
                        .is_some_and(|rich| rich.binder.shares_pose)
            };
            if self.is_marked(slot)
                || graph
                    .sources_in(Lane::Place, slot)
                    .any(|source| self.is_marked(source) || is_worn(source))
            {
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
