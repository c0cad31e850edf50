//! Who depends on whom, and by which binder.
//!
//! A placing binder's source is the object's main edge. A binder with more to it than one anchor
//! also has a side edge from each of its anchors, as has each channel binder.

mod binders;
mod cycle;
mod side;
mod tree;
mod walk;

pub(crate) use binders::{Grip, Placing, RichBinder};
pub(crate) use side::SideEdges;
pub(crate) use tree::{Descent, Tree};
pub(crate) use walk::sources_first;

use std::sync::Arc;

use crate::store::{SlotSet, Table, clone_by_field};
use crate::values::channels::ChannelBinder;
use crate::values::id::Slot;

/// Which edges a walk follows. Both lanes have the main edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Those that transforms travel along.
    Place = 0,
    /// Those that flags and attributes may travel along.
    Inherit = 1,
}

/// The edges of all lanes form one DAG over the living objects.
#[derive(Default)]
pub(crate) struct Graph {
    pub tree: Tree,
    /// By lane.
    sides: [SideEdges; 2],
    /// By lane: the objects that do more than take their main source's value whole.
    unusual: [SlotSet; 2],
    grips: Vec<Grip>,
    /// Shared with snapshots, so that restoring one allocates nothing.
    rich: Table<Arc<RichBinder>>,
    channel_binders: Table<Arc<[ChannelBinder]>>,
    searches: [cycle::Search; 2],
}

clone_by_field!(Graph { tree, sides, unusual, grips, rich, channel_binders; searches });

impl Graph {
    /// Adds a slot.
    #[inline]
    pub fn push(&mut self) {
        self.tree.push();
        self.grips.push(Grip::default());
    }

    #[inline]
    pub fn side(&self, lane: Lane) -> &SideEdges {
        &self.sides[lane as usize]
    }

    #[inline]
    pub fn unusual(&self, lane: Lane) -> &SlotSet {
        &self.unusual[lane as usize]
    }

    /// The main source may come twice.
    #[inline]
    pub fn sources_in(&self, lane: Lane, slot: Slot) -> impl Iterator<Item = Slot> {
        self.tree
            .source(slot)
            .into_iter()
            .chain(self.side(lane).sources(slot))
    }

    /// In any lane. A source may come more than once.
    pub fn sources(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.sources_in(Lane::Place, slot)
            .chain(self.side(Lane::Inherit).sources(slot))
    }

    /// Each once.
    #[inline]
    pub fn dependents_in(&self, lane: Lane, slot: Slot) -> impl Iterator<Item = Slot> {
        let beside = self
            .side(lane)
            .dependents(slot)
            .filter(move |&other| self.tree.source(other) != Some(slot));
        self.tree.dependents(slot).chain(beside)
    }

    /// In any lane, each once.
    #[inline]
    pub fn dependents(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let unplaced = move |&other: &Slot| {
            self.sources_in(Lane::Place, other)
                .all(|source| source != slot)
        };
        self.dependents_in(Lane::Place, slot)
            .chain(self.side(Lane::Inherit).dependents(slot).filter(unplaced))
    }

    #[inline]
    pub fn has_dependents(&self, slot: Slot) -> bool {
        self.tree.links(slot).first != Slot::NONE
            || self.sides.iter().any(|side| side.has_dependents(slot))
    }
}
