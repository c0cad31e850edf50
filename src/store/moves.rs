//! The rows that one update has moved, for each column to follow.

use super::Row;

/// A list of moves, each into a hole and leaving one, and the number of rows that remain.
#[derive(Default)]
pub(crate) struct Moves {
    /// From where, and to where, in order.
    pub steps: Vec<(Row, Row)>,
    /// The most rows that there were on the way.
    pub most_rows: usize,
    /// All rows from here on have ended as holes.
    pub rows: usize,
    /// Whether so few are left that scratch space should be given back.
    pub has_shrunk: bool,
}

impl Moves {
    /// Makes the moves in a column whose holes hold `vacant`. One that is empty stays so.
    #[inline]
    pub fn apply<T>(&self, column: &mut Vec<T>, vacant: impl FnMut() -> T) {
        if !self.steps.is_empty() && !column.is_empty() {
            column.resize_with(self.most_rows, vacant);
            for &(from, to) in &self.steps {
                column.swap(from.index(), to.index());
            }
        }
        self.cut(column);
    }

    /// Drops the holes at the end of a column, and gives back memory that it is far from needing.
    #[inline]
    pub fn cut<T>(&self, column: &mut Vec<T>) {
        column.truncate(self.rows);
        if is_oversized(column.capacity(), self.rows) {
            column.shrink_to_fit();
        }
    }
}

/// Whether room for `capacity` objects should be given back, now that `needed` are left.
#[inline]
pub(crate) fn is_oversized(capacity: usize, needed: usize) -> bool {
    /// A list that has just doubled is half full, so it has to halve again first.
    const FACTOR: usize = 4;
    /// Waves of this many come and go without allocating, and hold under 3 MB in between.
    const ALWAYS_KEPT: usize = 16_384;
    capacity > ALWAYS_KEPT && capacity / FACTOR > needed
}
