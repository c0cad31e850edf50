//! Finding the custom rules that fail, without an update.

use std::cell::RefCell;

use super::anchors::Anchors;
use super::memo::{Memo, whole_ascent};
use super::transforms::Transforms;
use crate::graph::Graph;
use crate::math::matrix::Matrix;
use crate::store::Row;

impl Transforms {
    /// Of `row` and all that its place depends on, those whose rule gives no finite frame, sources
    /// first. Costs the ancestors.
    pub fn failing_rules(&self, graph: &Graph, row: Row) -> Vec<Row> {
        let failing = RefCell::new(Vec::new());
        let stored = self.stored(graph);
        whole_ascent(graph).of_all([row], |row, memo: &Memo<Matrix>| {
            let memo = Some(memo);
            let placed = Anchors { memo, ..stored }.place(row);
            if placed.has_failed {
                failing.borrow_mut().push(row);
            }
            placed.world
        });
        failing.into_inner()
    }
}
