//! Reading where objects and bones are, for the binders that stand on them.

use smallvec::SmallVec;

use super::memo::Memo;
use crate::graph::{Graph, Lane};
use crate::math::matrix::Matrix;
use crate::skeleton::Pose;
use crate::store::{Locals, work};
use crate::values::id::Slot;

/// Up-to-date transforms of some objects and their bones: the stored ones, or a memo's.
#[derive(Clone, Copy)]
pub(super) struct Anchors<'a> {
    pub graph: &'a Graph,
    /// Of all objects.
    pub locals: &'a Locals,
    /// The slot that `worlds` and `poses` begin at.
    pub start: usize,
    pub worlds: &'a [Matrix],
    pub poses: &'a [Option<Box<Pose>>],
    pub memo: Option<&'a Memo<Matrix>>,
    /// Whether each scale of zero counts as 1. The memo then holds every object that is read.
    pub is_unflattened: bool,
}

impl<'a> Anchors<'a> {
    #[inline(always)]
    fn recomputed(&self, slot: Slot) -> Option<&'a Matrix> {
        self.memo?.get(slot)
    }

    #[inline(always)]
    pub fn world(&self, slot: Slot) -> Matrix {
        *self
            .recomputed(slot)
            .unwrap_or_else(|| &self.worlds[slot.index() - self.start])
    }

    #[inline(always)]
    pub fn pose(&self, slot: Slot) -> &'a Pose {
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
                Some(_) => self.walk(slot, bone),
            })
    }

    /// Multiplies down the chain that leads to a bone, in the order that a whole pose does.
    fn walk(&self, mut slot: Slot, bone: usize) -> Matrix {
        /// The fingers of a humanoid are about half as deep.
        const USUAL_DEPTH: usize = 32;
        let mut chain: SmallVec<[Matrix; USUAL_DEPTH]> = SmallVec::new();
        let mut next = Some(bone);
        while let Some(bone) = next {
            work::count(1);
            if let Some((wearer, shared)) = self.graph.shared_bone(slot, bone) {
                chain.extend(shared.offset);
                slot = wearer;
                next = Some(shared.theirs);
            } else {
                let pose = self.pose(slot);
                chain.push(self.matrix_of(&pose.locals, bone));
                next = pose.relative_to(bone);
            }
        }
        chain
            .iter()
            .rev()
            .fold(self.world(slot), |parent, local| &parent * local)
    }

    #[inline(always)]
    pub fn matrix_of(&self, locals: &Locals, index: usize) -> Matrix {
        if self.is_unflattened {
            locals.get(index).unflattened()
        } else {
            locals.matrices()[index]
        }
    }

    /// Every bone of a pose, for an object at `world`.
    #[inline]
    pub fn evaluate_pose(&self, slot: Slot, pose: &Pose, world: &Matrix, worlds: &mut [Matrix]) {
        let clothing = self.graph.rich(slot).filter(|rich| rich.binder.shares_pose);
        let (Some(rich), Some(wearer)) = (clothing, self.graph.tree.source(slot)) else {
            return pose.evaluate(world, |_| None, worlds);
        };
        let shared = |bone: usize| {
            let shared = rich.shared[bone].as_ref()?;
            Some(shared.place(&self.at(wearer, Some(shared.theirs))))
        };
        pose.evaluate(world, shared, worlds);
    }

    /// What `read` gives if each scale of zero at or above `slot` counts as 1. It tells the
    /// rotation that such a scale has wiped out, and costs the ancestors.
    #[cold]
    pub fn unflattened<T>(&self, slot: Slot, read: impl Fn(&Anchors) -> T) -> T {
        if self.is_unflattened {
            return read(self);
        }
        let unflattened = Anchors {
            is_unflattened: true,
            ..*self
        };
        let compute = |slot, memo: &Memo<Matrix>| {
            Anchors {
                memo: Some(memo),
                ..unflattened
            }
            .place(slot)
            .world
        };
        let memo = Memo::of_one(self.graph, Lane::Place, slot, |_| true, compute);
        read(&Anchors {
            memo: Some(&memo),
            ..unflattened
        })
    }
}
