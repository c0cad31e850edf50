//! The main edges: at most one into each object, so they form a forest.

use crate::store::clone_by_field;
use crate::values::id::Slot;

/// The dependents of each object are a doubly linked list, so an edge comes and goes in O(1).
#[derive(Default)]
pub(crate) struct Tree {
    sources: Vec<Slot>,
    links: Vec<Links>,
    /// The sibling before; apart from `links` because no traversal reads it.
    previous: Vec<Slot>,
    /// How many sources have a higher slot than their dependent.
    backward: usize,
}

clone_by_field!(Tree {
    sources,
    links,
    previous,
    backward
});

#[derive(Clone, Copy)]
pub(crate) struct Links {
    /// The object's first dependent.
    pub first: Slot,
    /// The next dependent of the object's source.
    pub next: Slot,
}

impl Tree {
    #[inline]
    pub fn push(&mut self) {
        self.sources.push(Slot::NONE);
        self.links.push(Links {
            first: Slot::NONE,
            next: Slot::NONE,
        });
        self.previous.push(Slot::NONE);
    }

    #[inline]
    pub fn sources(&self) -> &[Slot] {
        &self.sources
    }

    #[inline]
    pub fn source(&self, slot: Slot) -> Option<Slot> {
        self.sources[slot].some()
    }

    /// Whether a pass in slot order meets most sources before their dependents.
    pub fn is_mostly_forward(&self) -> bool {
        self.backward <= self.sources.len() / 4
    }

    #[inline]
    pub fn links(&self, slot: Slot) -> Links {
        self.links[slot]
    }

    #[inline]
    pub fn dependents(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(self.links[slot].first.some(), |&sibling| {
            self.links[sibling].next.some()
        })
    }

    /// `slot`, its source, and so on up to a root.
    pub fn lineage(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |&slot| self.source(slot))
    }

    #[inline(always)]
    pub fn set_source(&mut self, slot: Slot, source: Slot) {
        let old = std::mem::replace(&mut self.sources[slot], source);
        if old == source {
            return;
        }
        let is_backward = |source: Slot| usize::from((source > slot) & (source != Slot::NONE));
        self.backward = self.backward + is_backward(source) - is_backward(old);
        if old != Slot::NONE {
            let (previous, next) = (self.previous[slot], self.links[slot].next);
            match previous.some() {
                Some(previous) => self.links[previous].next = next,
                None => self.links[old].first = next,
            }
            if next != Slot::NONE {
                self.previous[next] = previous;
            }
        }
        let next = source.some().map_or(Slot::NONE, |source| {
            std::mem::replace(&mut self.links[source].first, slot)
        });
        (self.previous[slot], self.links[slot].next) = (Slot::NONE, next);
        if next != Slot::NONE {
            self.previous[next] = slot;
        }
    }

    pub fn check(&self) {
        let mut listed = 0;
        for source in (0..self.sources.len()).map(Slot::at) {
            let mut previous = Slot::NONE;
            for dependent in self.dependents(source) {
                assert_eq!(
                    (self.sources[dependent], self.previous[dependent]),
                    (source, previous)
                );
                previous = dependent;
                listed += 1;
            }
        }
        assert_eq!(
            self.backward,
            (0..)
                .zip(&self.sources)
                .filter(|(slot, source)| (slot + 1..u32::MAX).contains(&source.0))
                .count()
        );
        assert_eq!(
            listed,
            self.sources
                .iter()
                .filter_map(|source| source.some())
                .count()
        );
    }
}

/// A breadth-first walk down the lists, with no branch that depends on the tree's shape.
/// Random trees defeat branch prediction, which makes the obvious loop three times slower.
#[derive(Default)]
pub(crate) struct Descent {
    /// `queue[..end]` holds the slots reached; the rest is room to write into blindly.
    queue: Vec<Slot>,
    cursor: usize,
    end: usize,
}

impl Descent {
    #[inline]
    pub fn clear(&mut self) {
        (self.cursor, self.end) = (0, 0);
    }

    /// Queues a list of siblings by its first member, which may be `NONE`.
    #[inline(always)]
    pub fn push(&mut self, first: Slot) {
        if self.end >= self.queue.len() {
            self.grow();
        }
        self.queue[self.end] = first;
        self.end += usize::from(first != Slot::NONE);
    }

    #[cold]
    fn grow(&mut self) {
        self.queue
            .resize((self.queue.len() * 2).max(128), Slot::NONE);
    }

    /// Goes on until the queue is empty or `limit` slots were reached in all, and returns whether
    /// it is empty. It goes below a slot if `enter` says so.
    #[inline(always)]
    pub fn run(&mut self, tree: &Tree, limit: usize, mut enter: impl FnMut(Slot) -> bool) -> bool {
        let (mut cursor, mut end) = (self.cursor, self.end);
        while cursor < end.min(limit) {
            if end + 2 > self.queue.len() {
                self.grow();
            }
            let slot = self.queue[cursor];
            let Links { first, next } = tree.links[slot];
            let below = enter(slot);
            self.queue[end] = next;
            end += usize::from(next != Slot::NONE);
            self.queue[end] = first;
            end += usize::from((first != Slot::NONE) & below);
            cursor += 1;
        }
        crate::store::work::count(cursor - self.cursor);
        (self.cursor, self.end) = (cursor, end);
        cursor == end
    }

    pub fn into_reached(mut self) -> Vec<Slot> {
        self.queue.truncate(self.end);
        self.queue
    }
}
