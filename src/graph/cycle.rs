//! Finding the cycle that an edge would close.

use super::Graph;
use crate::store::{Row, RowSet};
use crate::work;

/// A breadth-first search that can be taken one edge at a time. Its memory is kept between uses.
#[derive(Default)]
pub(super) struct Search {
    seen: RowSet,
    /// Each row, and the place in this list of the one it was reached from.
    reached: Vec<(Row, Option<u32>)>,
}

impl Search {
    /// Yields the far end of each edge. On its first sight, that row is last in `reached`.
    fn edges<I: Iterator<Item = Row>>(
        &mut self,
        starts: &[Row],
        neighbours: impl Fn(Row) -> I,
    ) -> impl Iterator<Item = Row> {
        self.reached
            .drain(..)
            .for_each(|(row, _)| _ = self.seen.remove(row));
        self.reached.extend(
            starts
                .iter()
                .filter(|&&row| self.seen.insert(row))
                .map(|&row| (row, None)),
        );
        let (mut from, mut edges) = (0, neighbours(starts[0]));
        std::iter::from_fn(move || {
            loop {
                work::count(1);
                if let Some(row) = edges.next() {
                    if self.seen.insert(row) {
                        self.reached.push((row, Some(from)));
                    }
                    return Some(row);
                }
                from += 1;
                edges = neighbours(self.reached.get(from as usize)?.0);
            }
        })
    }

    /// From the row reached last back to a start.
    fn path(&self) -> Vec<Row> {
        let steps = std::iter::successors(self.reached.last(), |(_, from)| {
            self.reached.get((*from)? as usize)
        });
        steps.map(|&(row, _)| row).collect()
    }
}

impl Graph {
    /// If `object` may not depend on `sources`: the path from one of them up to `object`.
    #[inline]
    pub fn find_cycle(&mut self, object: Row, sources: &[Row]) -> Option<Vec<Row>> {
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
    #[inline(never)]
    fn search(&mut self, object: Row, sources: &[Row]) -> Option<Vec<Row>> {
        let mut searches = std::mem::take(&mut self.searches);
        let [up, down] = &mut searches;
        let met = (up.edges(sources, |row| self.sources(row)))
            .zip(down.edges(&[object], |row| self.dependents(row)))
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
