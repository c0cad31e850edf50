//! The part of a column that one thread sees.

use std::ops::Range;

use crate::store::Row;

/// The rows from `start` on that are its `own`, to read or write, and some from 0 on, to read.
pub(super) struct Window<'a, T, Own = &'a mut [T]> {
    pub before: &'a [T],
    pub start: usize,
    pub own: Own,
}

pub(super) type Reading<'a, T> = Window<'a, T, &'a [T]>;

impl<T, Own> Window<'_, T, Own> {
    #[inline(always)]
    pub fn whole(column: Own) -> Self {
        Self {
            before: &[],
            start: 0,
            own: column,
        }
    }
}

impl<'a, T> Window<'a, T> {
    /// One for each `size` of `rows`, which can all read the rows before those. Past the column's
    /// end they are empty.
    pub fn shares(
        column: &'a mut [T],
        rows: &Range<usize>,
        size: usize,
    ) -> impl Iterator<Item = Self> + use<'a, T> {
        let end = rows.end.min(column.len());
        let (before, rest) = column[..end].split_at_mut(rows.start.min(end));
        let before = &*before;
        let mut chunks = rest.chunks_mut(size);
        rows.clone().step_by(size).map(move |start| Self {
            before,
            start,
            own: chunks.next().unwrap_or_default(),
        })
    }

    #[inline(always)]
    pub fn at(&mut self, row: Row) -> &mut T {
        &mut self.own[row.index() - self.start]
    }

    #[inline(always)]
    pub fn reading(&self) -> Reading<'_, T> {
        Window {
            before: self.before,
            start: self.start,
            own: self.own,
        }
    }
}

impl<'a, T> Reading<'a, T> {
    #[inline(always)]
    pub fn get(&self, row: Row) -> &'a T {
        let own = self.own.get(row.index().wrapping_sub(self.start));
        own.unwrap_or_else(|| &self.before[row.index()])
    }
}

impl<T> Copy for Reading<'_, T> {}

impl<T> Clone for Reading<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}
