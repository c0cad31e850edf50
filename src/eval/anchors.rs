//! Reading where objects and bones are, for the binders that stand on them.

use smallvec::SmallVec;

use super::memo::{Memo, whole_ascent};
use super::window::Reading;
use crate::graph::Graph;
use crate::math::matrix::Matrix;
use crate::skeleton::{Pose, Skeleton};
use crate::store::{Locals, Row, RowSet};
use crate::work;

/// Up-to-date transforms of some objects and their bones: the stored ones, or a memo's.
#[derive(Clone, Copy)]
pub(super) struct Anchors<'a> {
    pub graph: &'a Graph,
    /// Of all objects.
    pub locals: &'a Locals,
    pub worlds: Reading<'a, Matrix>,
    pub poses: Reading<'a, Option<Box<Pose>>>,
    pub memo: Option<&'a Memo<Matrix>>,
    /// Objects whose stored place is right, though that of their bones may not be.
    pub known: Option<&'a RowSet>,
    /// Whether each scale of zero counts as 1. The memo then holds every object that is read.
    pub is_unflattened: bool,
}

impl<'a> Anchors<'a> {
    #[inline(always)]
    fn recomputed(&self, row: Row) -> Option<&'a Matrix> {
        self.memo?.get(row)
    }

    #[inline(always)]
    pub fn has_stale_bones(&self, row: Row) -> bool {
        self.recomputed(row).is_some() || self.known.is_some_and(|known| known.contains(row))
    }

    #[inline(always)]
    pub fn world(&self, row: Row) -> Matrix {
        *self.recomputed(row).unwrap_or_else(|| self.worlds.get(row))
    }

    #[inline(always)]
    pub fn pose(&self, row: Row) -> &'a Pose {
        self.poses
            .get(row)
            .as_ref()
            .expect("only an object with a skeleton is asked for a bone")
    }

    /// The object itself, or one of its bones or sockets.
    #[inline(always)]
    pub fn at(&self, row: Row, bone: Option<usize>) -> Matrix {
        let Some(index) = bone else {
            return self.world(row);
        };
        match self.pose(row).worlds.get(index) {
            Some(stored) if !self.has_stale_bones(row) => *stored,
            _ => self.compose(row, index),
        }
    }

    /// A socket, or a bone whose stored place is stale.
    #[inline(never)]
    fn compose(&self, row: Row, index: usize) -> Matrix {
        let pose = self.pose(row);
        pose.skeleton
            .locate(index, |bone| match self.has_stale_bones(row) {
                false => pose.worlds[bone],
                true => self.walk(row, bone),
            })
    }

    /// Multiplies down the chain that leads to a bone, in the order that a whole pose does.
    fn walk(&self, mut row: Row, mut bone: usize) -> Matrix {
        let mut chain: SmallVec<[Matrix; Skeleton::USUAL_DEPTH]> = SmallVec::new();
        let top = loop {
            work::count(1);
            if let Some((wearer, shared)) = self.graph.shared_bone(row, bone) {
                chain.extend(shared.offset);
                row = wearer;
                bone = shared.theirs;
                continue;
            }
            let pose = self.pose(row);
            let root = self.world(row);
            if let Some(known) = pose
                .known_world(bone, &root)
                .filter(|_| !self.is_unflattened)
            {
                break known;
            }
            chain.push(self.matrix_of(&pose.locals, bone));
            match pose.relative_to(bone) {
                Some(parent) => bone = parent,
                None => break root,
            }
        };
        chain
            .iter()
            .rev()
            .fold(top, |parent, local| &parent * local)
    }

    #[inline(always)]
    pub fn matrix_of(&self, locals: &Locals, index: usize) -> Matrix {
        if self.is_unflattened {
            locals.get(index).unflattened()
        } else {
            locals.matrices()[index]
        }
    }

    /// If the object is clothing: where each bone is that it takes from its wearer.
    #[inline]
    pub fn shared_bones(&self, row: Row) -> Option<impl Fn(usize) -> Option<Matrix>> {
        let full = self.graph.full_binder(row)?;
        let wearer = self.graph.tree.source(row)?;
        full.binder.shares_pose.then_some(move |bone: usize| {
            let shared = full.shared[bone].as_ref()?;
            Some(shared.place(&self.at(wearer, Some(shared.theirs))))
        })
    }

    /// What `read` gives if each scale of zero at or above `row` counts as 1. It tells the
    /// rotation that such a scale has wiped out, and costs the ancestors.
    #[cold]
    pub fn unflattened<T>(&self, row: Row, read: impl Fn(&Anchors) -> T) -> T {
        if self.is_unflattened {
            return read(self);
        }
        let unflattened = Anchors {
            is_unflattened: true,
            ..*self
        };
        let compute = |row, memo: &Memo<Matrix>| {
            Anchors {
                memo: Some(memo),
                ..unflattened
            }
            .place(row)
            .world
        };
        let memo = whole_ascent(self.graph).of_one(row, compute);
        read(&Anchors {
            memo: Some(&memo),
            ..unflattened
        })
    }
}
