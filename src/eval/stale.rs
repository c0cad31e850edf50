//! Finding everything that depends on what was written.

use super::known::Known;
use super::memo::Ascent;
use crate::graph::{Descent, Flow, Graph};
use crate::store::{Moves, Row, RowSet, bits, clone_by_field};
use crate::work;

/// Past one object in this many, a scan of all rows is faster than following the lists.
const STALE_FOR_A_SCAN: usize = 6;

/// The objects whose stored result is wrong. Until it is spread, so are their dependents'.
#[derive(Default)]
pub(super) struct Stale {
    /// No hole is marked.
    pub marks: RowSet,
    pub known: Known,
    /// How many marks the last spread began with, if it reached enough for a scan.
    scanned_from: Option<usize>,
    descent: Descent,
    /// Marked, with dependents still to be marked.
    seeds: Vec<Row>,
}

clone_by_field!(Stale { marks, known, scanned_from; descent, seeds });

/// How many objects were marked before a spread, and after it.
pub(super) struct Spread {
    pub written: usize,
    pub count: usize,
}

impl Stale {
    #[inline(always)]
    pub fn mark(&mut self, row: Row) {
        self.marks.insert(row);
        self.known.forget(row);
    }

    /// For an object that is despawned.
    #[inline]
    pub fn remove(&mut self, row: Row) {
        self.marks.remove(row);
        self.known.forget(row);
    }

    pub fn rearrange(&mut self, moves: &Moves) {
        self.known.clear();
        self.marks.rearrange(moves);
        if moves.has_shrunk {
            *self = Self {
                marks: std::mem::take(&mut self.marks),
                ..Self::default()
            };
        }
    }

    /// For a read of flags or attributes.
    #[inline]
    pub fn ascent<'a>(&'a self, graph: &'a Graph) -> Ascent<'a, impl Fn(Row) -> bool> {
        Ascent {
            graph,
            flow: Flow::Inherit,
            known: self.known.rows(),
            is_marked: |row| self.marks.contains(row),
        }
    }

    /// The next of the objects being [learned](Known::learn) that is stale. It is marked.
    pub fn next_to_refresh(&mut self, graph: &Graph, flow: Flow) -> Option<Row> {
        loop {
            let row = self.known.next(graph, flow)?;
            let mut sources = graph.sources_in(flow, row);
            if self.marks.contains(row) || sources.any(|source| self.marks.contains(source)) {
                self.marks.insert(row);
                return Some(row);
            }
        }
    }

    /// Marks every dependent of a marked object. The graph must be arranged.
    pub fn spread(&mut self, graph: &Graph, flow: Flow) -> Spread {
        self.known.clear();
        let written = self.marks.count();
        let many = graph.ids.rows() / STALE_FOR_A_SCAN;
        // A wrong guess costs one scan, which the frame before it has paid for.
        let is_like_last_time = self.scanned_from.is_some_and(|from| written * 2 > from);
        if written > many || is_like_last_time || !self.follow_lists(graph, flow, many) {
            self.scan(graph, flow);
        }
        let count = self.marks.count();
        self.scanned_from = (count > many).then_some(written);
        Spread { written, count }
    }

    /// Marks what is below the marks, unless that takes more than `limit` steps.
    fn follow_lists(&mut self, graph: &Graph, flow: Flow, limit: usize) -> bool {
        let Self {
            marks,
            descent,
            seeds,
            ..
        } = self;
        let (tree, extra) = (&graph.tree, graph.extra(flow));
        descent.clear();
        seeds.clear();
        marks.iter().for_each(|row| seeds.push(row));
        while !seeds.is_empty() {
            while let Some(seed) = seeds.pop() {
                work::count(1);
                descent.push(tree.links(seed).first);
                let newly_marked = extra.dependents(seed).filter(|&row| marks.insert(row));
                newly_marked.for_each(|row| seeds.push(row));
            }
            let has_finished = if extra.is_empty() {
                descent.run(tree, limit, |row| marks.insert(row))
            } else {
                descent.run(tree, limit, |row| {
                    let (is_new, forks) = (marks.insert(row), extra.has_dependents(row));
                    if is_new && forks {
                        seeds.push(row);
                    }
                    is_new && !forks
                })
            };
            if !has_finished {
                return false;
            }
        }
        true
    }

    /// Marks each row that has a marked source, in one pass.
    fn scan(&mut self, graph: &Graph, flow: Flow) {
        work::count(graph.ids.rows());
        // Every object from this row up to the current word is marked.
        let mut marked_from = 0;
        for (index, sources) in graph.tree.sources().chunks(64).enumerate() {
            let base = index * 64;
            let objects = u64::MAX >> (64 - sources.len()) & !graph.ids.holes().word(index);
            let mut word = self.marks.word(index);
            if word == objects {
                continue;
            }
            // If each object is marked or has its source in that stretch, all are stale.
            if word | graph.tree.sourced_in(marked_from..base + 64, base) == objects {
                word = objects;
            }
            let extra = graph.extra(flow);
            for bit in bits(objects & !word) {
                let mark_of = |source: Row| {
                    let theirs = match source.index() / 64 {
                        same if same == index => word,
                        other => self.marks.word(other),
                    };
                    theirs >> (source.0 % 64) & 1
                };
                let others = extra.sources(Row::at(base + bit)).map(mark_of);
                word |= others.fold(mark_of(sources[bit]), |any, mark| any | mark) << bit;
            }
            if word != 0 {
                self.marks.insert_word(index, word);
            }
            if word != objects {
                marked_from = base + 64 - (objects & !word).leading_zeros() as usize;
            }
        }
    }
}
