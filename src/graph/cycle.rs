//! Finding the cycle that an edge would close.

use super::Graph;
use crate::store::{SlotSet, work};
use crate::values::id::Slot;

/// A breadth-first search that can be taken one edge at a time. Its memory is kept between uses.
#[derive(Default)]
pub(super) struct Search {
    seen: SlotSet,
    /// Each slot, and the place in this list of the one it was reached from.
    reached: Vec<(Slot, Option<u32>)>,
}

impl Search {
    /// Yields the far end of each edge. On its first sight, that slot is last in `reached`.
    fn edges<I: Iterator<Item = Slot>>(
        &mut self,
        starts: &[Slot],
        neighbours: impl Fn(Slot) -> I,
    ) -> impl Iterator<Item = Slot> {
        self.reached
            .drain(..)
            .for_each(|(slot, _)| _ = self.seen.remove(slot));
        self.reached.extend(
            starts
                .iter()
                .filter(|&&slot| self.seen.insert(slot))
                .map(|&slot| (slot, None)),
        );
        let (mut from, mut edges) = (0, neighbours(starts[0]));
        std::iter::from_fn(move || {
            loop {
                work::count(1);
                if let Some(slot) = edges.next() {
                    if self.seen.insert(slot) {
                        self.reached.push((slot, Some(from)));
                    }
                    return Some(slot);
                }
                from += 1;
                edges = neighbours(self.reached.get(from as usize)?.0);
            }
        })
    }

    /// From the slot reached last back to a start.
    fn path(&self) -> Vec<Slot> {
        let steps = std::iter::successors(self.reached.last(), |(_, from)| {
            self.reached.get((*from)? as usize)
        });
        steps.map(|&(slot, _)| slot).collect()
    }
}

impl Graph {
    /// If `object` may not depend on `sources`: the path from one of them up to `object`.
    #[inline]
    pub fn find_cycle(&mut self, object: Slot, sources: &[Slot]) -> Option<Vec<Slot>> {
        if sources.contains(&object) {
            Some(vec![object])
        } else if sources.is_empty() || !self.has_dependents(object) {
            None
        } else {
            self.search(object, sources)
        }
    }

    /// Searches up from the sources and down from the object by turns. The first to end decides,
    /// so the cost is that of the smaller side.
    fn search(&mut self, object: Slot, sources: &[Slot]) -> Option<Vec<Slot>> {
        let mut searches = std::mem::take(&mut self.searches);
        let [up, down] = &mut searches;
        let met = (up.edges(sources, |slot| self.sources(slot)))
            .zip(down.edges(&[object], |slot| self.dependents(slot)))
            .find(|(above, below)| *above == object || sources.contains(below));
        let path = met.map(|(above, _)| {
            if above == object {
                up.path().into_iter().rev().collect()
            } else {
                down.path()
            }
        });
        self.searches = searches;
        path
    }
}
