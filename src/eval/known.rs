//! Results that were brought up to date ahead of the update.

use crate::graph::{ExtraEdges, Flow, Graph};
use crate::store::{Row, RowSet, clone_by_field};
use crate::work;

/// The objects whose stored result is right, whatever is marked above them. With each, all of its
/// ancestors are known.
///
/// A write that has to read, such as `set_world` or a despawn, stores what it computes on the way.
/// The next one stops there, so that working along a chain costs its length once.
#[derive(Default)]
pub(super) struct Known {
    rows: RowSet,
    /// The edges among `rows`, so that forgetting never looks at another object.
    edges: ExtraEdges,
    stack: Vec<Row>,
}

clone_by_field!(Known { rows, edges; stack });

impl Known {
    #[inline]
    pub fn rows(&self) -> &RowSet {
        &self.rows
    }

    /// Whether a read of `row` ends so soon that storing would cost more than it could save.
    #[inline]
    pub fn is_near(&self, graph: &Graph, flow: Flow, row: Row) -> bool {
        /// Storing an object costs about what reading this many does, in a large scene.
        const STEPS: usize = 12;
        for row in graph.tree.lineage(row).take(STEPS) {
            work::count(1);
            if self.rows.contains(row) {
                return true;
            }
            if graph.extra(flow).has_sources(row) {
                return false;
            }
            if graph.tree.source(row).is_none() {
                return true;
            }
        }
        false
    }

    /// Starts on `row` and its ancestors. [`next`](Self::next) must then be called until it ends.
    #[inline]
    pub fn learn(&mut self, row: Row) {
        if !self.rows.contains(row) {
            self.stack.push(row);
        }
    }

    /// An object whose sources are known. It now counts as known too, so the caller must make it right.
    #[inline]
    pub fn next(&mut self, graph: &Graph, flow: Flow) -> Option<Row> {
        loop {
            let row = *self.stack.last()?;
            work::count(1);
            let depth = self.stack.len();
            let sources = graph.sources_in(flow, row);
            self.stack
                .extend(sources.filter(|&source| !self.rows.contains(source)));
            if self.stack.len() > depth {
                continue;
            }
            self.stack.pop();
            if self.rows.insert(row) {
                self.edges.set_sources(row, graph.sources_in(flow, row));
                return Some(row);
            }
        }
    }

    /// For an object whose result may change, and with it that of all below.
    #[inline(always)]
    pub fn forget(&mut self, row: Row) {
        if !self.rows.is_clear() && self.rows.contains(row) {
            self.forget_below(row);
        }
    }

    #[cold]
    fn forget_below(&mut self, top: Row) {
        self.stack.push(top);
        while let Some(row) = self.stack.pop() {
            if self.rows.remove(row) {
                work::count(1);
                self.edges.set_sources(row, []);
                self.stack.extend(self.edges.dependents(row));
            }
        }
    }

    /// For an object that has lost its sources, and kept its result.
    #[inline]
    pub fn cut_loose(&mut self, row: Row) {
        if self.edges.has_sources(row) {
            self.edges.set_sources(row, []);
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        for row in self.rows.iter() {
            self.edges.set_sources(row, []);
        }
        self.rows.clear();
    }
}
