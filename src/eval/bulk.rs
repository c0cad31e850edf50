//! Checking and writing a value for each of many objects, on as many threads as pay.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::threads::share_out;
use crate::math::simd::{Wide, vectorised};
use crate::store::{Ids, Row, RowSet, Split};
use crate::values::id::ObjectId;

/// Enough that a thread which starts late holds up the others little.
const PIECES_FOR_A_THREAD: usize = 16;

pub(super) struct Bulk<'a, V> {
    pub ids: &'a Ids,
    pub objects: &'a [ObjectId],
    /// One for each of `objects`.
    pub values: &'a [V],
    pub threads: usize,
}

/// How the rows of the objects lie.
#[derive(Clone, Copy)]
pub(super) enum Rows {
    /// One after another, from this one on, as those of objects that were spawned together are.
    Neighbours(Row),
    Rising,
    Scattered,
}

impl<'a, V: Sync> Bulk<'a, V> {
    /// Each with the index that it starts at.
    #[inline]
    fn pieces(&self, threads: usize) -> impl Iterator<Item = (usize, &'a [ObjectId], &'a [V])> {
        let pieces = if threads == 1 {
            1
        } else {
            threads * PIECES_FOR_A_THREAD
        };
        let size = self.objects.len().div_ceil(pieces).max(1);
        let pieces = self.objects.chunks(size).zip(self.values.chunks(size));
        let numbered = pieces.enumerate();
        numbered.map(move |(number, (objects, values))| (number * size, objects, values))
    }

    /// `None` unless every object is alive and every piece `is_valid`.
    #[inline]
    pub fn check(
        &self,
        is_valid: impl Fn(Option<Wide>, &[ObjectId], &[V]) -> bool + Sync,
    ) -> Option<Rows> {
        let ids = self.ids;
        let first = self.objects.first().map_or(Row(0), |&id| ids.row(id));
        let are_valid = AtomicBool::new(true);
        let are_neighbours = AtomicBool::new(true);
        share_out(
            self.threads,
            self.pieces(self.threads),
            |(start, objects, values)| {
                vectorised(
                    #[inline(always)]
                    |wide| {
                        let mut are_alive = true;
                        if !ids.are_in_rows_from(first.index() + start, objects) {
                            are_neighbours.store(false, Relaxed);
                            are_alive = objects.iter().all(|&id| ids.contains(id));
                        }
                        if !(are_alive && is_valid(wide, objects, values)) {
                            are_valid.store(false, Relaxed);
                        }
                    },
                );
            },
        );
        let rise = || self.objects.is_sorted_by(|&a, &b| ids.row(a) < ids.row(b));
        are_valid
            .into_inner()
            .then(|| match are_neighbours.into_inner() {
                true => Rows::Neighbours(first),
                false if self.threads > 1 && rise() => Rows::Rising,
                false => Rows::Scattered,
            })
    }

    /// Calls `write` with a stretch of the column, its first row, and the values that fall in it.
    /// Scattered rows do not split the column, and one thread writes them, in order.
    #[inline]
    pub fn write<C: Split + Send>(
        &self,
        rows: Rows,
        mut column: C,
        write: impl Fn(Option<Wide>, C, usize, &[ObjectId], &[V]) + Sync,
    ) {
        let (threads, mut end) = match rows {
            Rows::Neighbours(first) => (self.threads, first.index()),
            Rows::Rising => (self.threads, 0),
            Rows::Scattered => (1, 0),
        };
        column.split_front(end);
        let pieces = self.pieces(threads).map(|(_, objects, values)| {
            let start = end;
            end = match rows {
                Rows::Scattered => column.len(),
                _ => self.ids.row(objects[objects.len() - 1]).index() + 1,
            };
            (column.split_front(end - start), start, objects, values)
        });
        share_out(threads, pieces, |(stretch, start, objects, values)| {
            vectorised(
                #[inline(always)]
                |wide| write(wide, stretch, start, objects, values),
            );
        });
    }

    #[inline]
    pub fn mark(&self, rows: Rows, marks: &mut RowSet) {
        match rows {
            Rows::Neighbours(first) => marks.insert_range(first, self.objects.len()),
            _ => self
                .objects
                .iter()
                .for_each(|&id| _ = marks.insert(self.ids.row(id))),
        }
    }
}
