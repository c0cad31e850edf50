//! Writing to the transform and pose columns. Each write marks what it makes stale.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::transforms::Transforms;
use crate::graph::Graph;
use crate::math::bulk;
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::math::simd::{Wide, vectorised};
use crate::math::transform::Transform;
use crate::skeleton::Pose;
use crate::store::{SlotSet, Slots, Split, share_out, threads_for};
use crate::values::id::{ObjectId, Slot};

impl Transforms {
    #[inline]
    pub fn push(&mut self) {
        self.locals.push(Local::IDENTITY);
        self.worlds.push(Matrix::IDENTITY);
    }

    /// For a new object. Nothing depends on it yet, so nothing goes stale.
    #[inline]
    pub fn start(&mut self, slot: Slot, local: Local) {
        self.locals.set(slot.index(), local);
        self.worlds[slot] = local.matrix;
    }

    #[inline]
    pub fn reset(&mut self, slot: Slot) {
        self.poses.remove(slot);
        self.start(slot, Local::IDENTITY);
    }

    #[inline]
    pub fn mark(&mut self, slot: Slot) {
        self.stale.marks.insert(slot);
    }

    #[inline]
    pub fn set_local(&mut self, slot: Slot, local: Local) {
        self.locals.set(slot.index(), local);
        self.mark(slot);
    }

    /// For an object that no longer has a binder. If it stays where it was, and nothing could take a
    /// flat object's rotation from above it, nothing goes stale.
    #[inline]
    pub fn set_loose(&mut self, graph: &Graph, slot: Slot, world: Local) {
        self.locals.set(slot.index(), world);
        let is_read = graph.has_rich_binders() && graph.has_dependents(slot)
            || self.poses.owners().contains(slot);
        if is_read || !world.matrix.same_bits(&self.worlds[slot]) {
            self.mark(slot);
        }
    }

    pub fn set_pose(&mut self, slot: Slot, pose: &Pose) {
        self.poses.insert(slot, pose);
        self.posed.insert(slot);
    }

    /// Does nothing to an object without a skeleton.
    #[inline]
    pub fn edit_pose(&mut self, slot: Slot, edit: impl FnOnce(&mut Pose)) {
        if let Some(Some(pose)) = self.poses.column_mut().0.get_mut(slot.index()) {
            edit(pose);
            self.posed.insert(slot);
        }
    }

    /// Writes all or nothing, and returns which. The slices are of one length.
    pub fn set_locals(&mut self, slots: &Slots, ids: &[ObjectId], locals: &[Transform]) -> bool {
        let batch = Batch {
            ids,
            values: locals,
            threads: threads_for(ids.len()),
        };
        let Some(rising) = batch.check(
            slots,
            #[inline(always)]
            |wide, _, locals| bulk::check(wide, locals).is_ok(),
        ) else {
            return false;
        };
        batch.write(
            rising,
            self.locals.stretch(),
            #[inline(always)]
            |wide, stretch, start, ids, locals| {
                stretch.write(wide, locals, |index| ids[index].slot().index() - start)
            },
        );
        batch.mark(rising, &mut self.stale.marks);
        true
    }

    /// Writes all or nothing, and returns which. The slices are of one length.
    pub fn set_poses<P: AsRef<[Transform]> + Sync>(
        &mut self,
        slots: &Slots,
        ids: &[ObjectId],
        poses: &[P],
    ) -> bool {
        let batch = Batch {
            ids,
            values: poses,
            threads: threads_for(ids.len() * self.poses.mean_bones()),
        };

        let rising = batch.check(
            slots,
            #[inline(always)]
            |wide, ids, poses| {
                for (id, pose) in ids.iter().zip(poses) {
                    let fits = self
                        .poses
                        .get(id.slot())
                        .is_some_and(|old| old.locals.len() == pose.as_ref().len());
                    if !fits || bulk::check(wide, pose.as_ref()).is_err() {
                        return false;
                    }
                }
                true
            },
        );
        let Some(rising) = rising else {
            return false;
        };
        batch.write(
            rising,
            self.poses.column_mut().0,
            #[inline(always)]
            |wide, column, start, ids, poses| {
                for (id, new) in ids.iter().zip(poses) {
                    if let Some(pose) = &mut column[id.slot().index() - start] {
                        pose.set_locals(wide, new.as_ref());
                    }
                }
            },
        );
        batch.mark(rising, &mut self.posed);
        true
    }
}

/// A value for each of many objects.
struct Batch<'a, V> {
    ids: &'a [ObjectId],
    values: &'a [V],
    threads: usize,
}

impl<'a, V: Sync> Batch<'a, V> {
    #[inline]
    fn pieces(&self) -> impl Iterator<Item = (&'a [ObjectId], &'a [V])> + Send + use<'a, V> {
        let size = if self.threads == 1 {
            self.ids.len().max(1)
        } else {
            self.ids.len().div_ceil(self.threads * 16)
        };
        self.ids.chunks(size).zip(self.values.chunks(size))
    }

    /// If every id is alive and every piece `is_valid`: whether the slots rise strictly.
    #[inline]
    fn check(
        &self,
        slots: &Slots,
        is_valid: impl Fn(Option<Wide>, &[ObjectId], &[V]) -> bool + Sync,
    ) -> Option<bool> {
        let (valid, rising) = (AtomicBool::new(true), AtomicBool::new(true));
        share_out(self.threads, self.pieces(), |(ids, values)| {
            vectorised(
                #[inline(always)]
                |wide| {
                    let (alive, rises) = slots.survey(ids);
                    if !(alive && is_valid(wide, ids, values)) {
                        valid.store(false, Relaxed);
                    }
                    if !rises {
                        rising.store(false, Relaxed);
                    }
                },
            );
        });
        let joints_rise = || {
            self.pieces()
                .zip(self.pieces().skip(1))
                .all(|((a, _), (b, _))| a[a.len() - 1].slot() < b[0].slot())
        };
        valid
            .into_inner()
            .then(|| rising.into_inner() && (self.threads == 1 || joints_rise()))
    }

    /// Calls `write` with a stretch of the column, its first slot, and the values that fall in it.
    /// Only rising slots split the column; any others are written by one thread, in order.
    #[inline]
    fn write<C: Split + Send>(
        &self,
        rising: bool,
        mut column: C,
        write: impl Fn(Option<Wide>, C, usize, &[ObjectId], &[V]) + Sync,
    ) {
        let batch = Self {
            threads: if rising { self.threads } else { 1 },
            ..*self
        };
        let mut end = 0;
        let pieces = batch.pieces().map(|(ids, values)| {
            let start = end;
            end = if rising {
                ids[ids.len() - 1].slot().index() + 1
            } else {
                column.len()
            };
            (column.split_front(end - start), start, ids, values)
        });
        share_out(batch.threads, pieces, |(stretch, start, ids, values)| {
            vectorised(
                #[inline(always)]
                |wide| write(wide, stretch, start, ids, values),
            );
        });
    }

    #[inline]
    fn mark(&self, rising: bool, marks: &mut SlotSet) {
        for ids in self.ids.chunks(64) {
            let (first, last) = (ids[0].slot().index(), ids[ids.len() - 1].slot().index());
            if rising && last - first == 63 && ids.len() == 64 {
                marks.insert_word(first / 64, u64::MAX << (first % 64));
                marks.insert_word(last / 64, u64::MAX >> (63 - last % 64));
            } else {
                ids.iter().for_each(|id| _ = marks.insert(id.slot()));
            }
        }
    }
}
