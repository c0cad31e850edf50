//! Edges beside the main one, for the few objects that have several sources.

use crate::store::{clone_by_field, reach};
use crate::values::id::Slot;

const END: u32 = u32::MAX;

/// Any number of edges into an object, at most one from each source. Free until it is used.
#[derive(Default)]
pub(crate) struct SideEdges {
    heads: Vec<Heads>,
    edges: Vec<Edge>,
    free: Vec<u32>,
}

clone_by_field!(SideEdges { heads, edges, free });

#[derive(Clone, Copy)]
struct Heads {
    outgoing: u32,
    incoming: u32,
}

const NO_EDGES: Heads = Heads {
    outgoing: END,
    incoming: END,
};

#[derive(Clone, Copy)]
struct Edge {
    source: Slot,
    dependent: Slot,
    /// Neighbours among the edges out of `source`.
    previous: u32,
    next: u32,
    /// The next edge into `dependent`. They are replaced together, so one link is enough.
    next_incoming: u32,
}

impl SideEdges {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.edges.len() == self.free.len()
    }

    #[inline]
    fn heads(&self, slot: Slot) -> Heads {
        self.heads.get(slot.index()).copied().unwrap_or(NO_EDGES)
    }

    #[inline]
    pub fn has_sources(&self, slot: Slot) -> bool {
        self.heads(slot).incoming != END
    }

    #[inline]
    pub fn has_dependents(&self, slot: Slot) -> bool {
        self.heads(slot).outgoing != END
    }

    #[inline]
    fn list(&self, head: u32, link: impl Fn(&Edge) -> u32) -> impl Iterator<Item = &Edge> {
        std::iter::successors(self.edges.get(head as usize), move |edge| {
            self.edges.get(link(edge) as usize)
        })
    }

    #[inline]
    pub fn sources(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.list(self.heads(slot).incoming, |edge| edge.next_incoming)
            .map(|edge| edge.source)
    }

    #[inline]
    pub fn dependents(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.list(self.heads(slot).outgoing, |edge| edge.next)
            .map(|edge| edge.dependent)
    }

    /// Replaces the edges into `dependent`. Repeats among `sources` count once.
    pub fn set_sources(&mut self, dependent: Slot, sources: impl IntoIterator<Item = Slot>) {
        while self.has_sources(dependent) {
            let index = self.heads[dependent].incoming;
            let Edge {
                source,
                previous,
                next,
                next_incoming,
                ..
            } = self.edges[index as usize];
            match self.edges.get_mut(previous as usize) {
                Some(edge) => edge.next = next,
                None => self.heads[source].outgoing = next,
            }
            if let Some(edge) = self.edges.get_mut(next as usize) {
                edge.previous = previous;
            }
            self.heads[dependent].incoming = next_incoming;
            self.free.push(index);
        }
        for source in sources {
            // New edges go to the front, so a repeat finds its twin there.
            if self.dependents(source).next() == Some(dependent) {
                continue;
            }
            reach(&mut self.heads, source.max(dependent), || NO_EDGES);
            let index = self.free.pop().unwrap_or(self.edges.len() as u32);
            let next = std::mem::replace(&mut self.heads[source].outgoing, index);
            let next_incoming = std::mem::replace(&mut self.heads[dependent].incoming, index);
            if let Some(edge) = self.edges.get_mut(next as usize) {
                edge.previous = index;
            }
            let edge = Edge {
                source,
                dependent,
                previous: END,
                next,
                next_incoming,
            };
            match self.edges.get_mut(index as usize) {
                Some(place) => *place = edge,
                None => self.edges.push(edge),
            }
        }
    }

    pub fn check(&self) {
        let slots = || (0..self.heads.len()).map(Slot::at);
        let mut down: Vec<_> = slots()
            .flat_map(|s| self.dependents(s).map(move |d| (s, d)))
            .collect();
        let mut up: Vec<_> = slots()
            .flat_map(|d| self.sources(d).map(move |s| (s, d)))
            .collect();
        down.sort_unstable();
        up.sort_unstable();
        up.dedup();
        assert_eq!(down, up);
        assert_eq!(down.len() + self.free.len(), self.edges.len());
    }
}
