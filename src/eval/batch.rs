//! Placing several objects at a time.

use super::update::Update;
use crate::store::{Row, bits};

impl Update<'_> {
    /// Places the objects, but not their bones, whose rows are `base` plus a bit of `batch`. None
    /// of them depends on another, and all that they depend on is in place.
    pub fn place_batch(&mut self, base: usize, batch: u64) {
        for bit in bits(batch) {
            let row = Row::at(base + bit);
            let placed = self.anchors().place(row);
            *self.worlds.at(row) = placed.world;
            self.failing.set(row, placed.has_failed);
        }
    }
}
