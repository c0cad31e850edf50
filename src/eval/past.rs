//! What was written when the step began.
//!
//! The past is a second set of own values on the same graph, and holds no results. So whatever moves
//! an object's past moves that of all it carries, and a tick costs only what was written.
//!
//! A tick trades the two columns of `local`s. That leaves old values in the present's, for the
//! objects that the last step wrote. Those are *behind* until they are written again, as most will
//! be, or an update copies their value back. Until then, it is read from the past's column.

use std::ops::Range;

use smallvec::SmallVec;

use super::between::Pool;
use super::time::Time;
use super::transforms::Transforms;
use crate::graph::Graph;
use crate::math::local::Local;
use crate::store::{Locals, Moves, Row, RowSet, Table, clone_by_field};

type Weights = SmallVec<[f32; 4]>;

/// Each pose keeps its own past. No set holds a hole.
#[derive(Default)]
pub(crate) struct Past {
    /// The length of the step.
    pub(super) seconds: f32,
    /// By row, as long as the present's. Those of `jumped` objects are no past.
    pub(super) locals: Locals,
    /// The objects whose present `local` is only in `locals`. An update that places anything leaves none.
    behind: RowSet,
    /// Of the blends that were given others in this step.
    weights: Table<Weights>,
    /// The objects whose `local` counts as having always been what it is.
    pub(super) jumped: RowSet,
    /// Those of them that are new.
    spawned: RowSet,
    /// Up to the last update, at least those whose `local` was written in this step,
    pub(super) written: RowSet,
    /// those whose pose was,
    posed: RowSet,
    /// and all that moved or were posed for any reason.
    pub(super) moved: RowSet,
    pub(super) pool: Pool,
}

clone_by_field!(Past { seconds, locals, behind, weights, jumped, spawned, written, posed, moved; pool });

impl Past {
    fn sets(&mut self) -> [&mut RowSet; 6] {
        [
            &mut self.behind,
            &mut self.jumped,
            &mut self.spawned,
            &mut self.written,
            &mut self.posed,
            &mut self.moved,
        ]
    }

    pub(super) fn rearrange(&mut self, moves: &Moves) {
        self.locals.rearrange(moves);
        self.weights.rearrange(moves);
        self.sets().into_iter().for_each(|set| set.rearrange(moves));
        if moves.has_shrunk {
            self.pool = Pool::default();
        }
    }

    #[inline(never)]
    pub(super) fn start(&mut self, row: Row) {
        if row.index() == self.locals.len() {
            self.locals.push(Local::IDENTITY);
        }
        self.jumped.insert(row);
        self.spawned.insert(row);
    }

    /// To be called when the object's entry in the present's column is written.
    #[inline(always)]
    pub(super) fn note_local(&mut self, row: Row) {
        self.behind.remove(row);
    }

    /// [`note_local`](Self::note_local) for each of `rows`.
    pub(super) fn note_locals(&mut self, rows: Range<usize>) {
        let indices = rows.start / 64..rows.end.div_ceil(64);
        for (index, word) in indices.clone().zip(self.behind.words_mut(indices)) {
            let before = rows.start.saturating_sub(index * 64);
            let after = (index * 64 + 64).saturating_sub(rows.end);
            *word &= !(u64::MAX << before & u64::MAX >> after);
        }
    }

    #[inline]
    pub(super) fn has_weights(&self) -> bool {
        !self.weights.is_empty()
    }

    /// Leaves no object behind.
    fn catch_up(&mut self, present: &mut Locals) {
        for (index, rows) in self.behind.words() {
            crate::work::count(rows.count_ones() as usize);
            present.copy_chosen(&self.locals, index * 64, rows);
        }
        self.behind.clear();
    }

    pub(super) fn remove(&mut self, row: Row) {
        self.weights.remove(row);
        self.sets().into_iter().for_each(|set| _ = set.remove(row));
    }

    pub(super) fn check(&self, transforms: &Transforms, graph: &Graph) {
        assert_eq!(self.locals.len(), graph.ids.rows());
        for row in graph
            .ids
            .occupied()
            .filter(|&row| !self.jumped.contains(row))
        {
            let past = self.locals.get(row.index());
            let is_noted = self.written.contains(row) || transforms.stale.marks.contains(row);
            assert!(past.matrix.is_finite());
            assert!(is_noted || past.same_bits(&transforms.eased_local(row)));
        }
    }
}

/// The column that has the object's present `local`: `present`, unless it is behind.
#[inline(always)]
pub(super) fn column_of<'a>(present: &'a Locals, time: Option<&'a Time>, row: Row) -> &'a Locals {
    match time.and_then(|time| time.past.as_ref()) {
        Some(past) if past.behind.contains(row) => &past.locals,
        _ => present,
    }
}

impl Transforms {
    #[inline(always)]
    pub(super) fn past(&self) -> Option<&Past> {
        self.time.as_ref()?.past.as_ref()
    }

    #[inline(always)]
    pub(super) fn past_mut(&mut self) -> Option<&mut Past> {
        self.time.as_mut()?.past.as_mut()
    }

    /// The length of the step. `None` before the first tick.
    pub fn step(&self) -> Option<f32> {
        Some(self.past()?.seconds)
    }

    /// Whether the object was there when the step began.
    pub fn has_past(&self, row: Row) -> bool {
        self.past().is_some_and(|past| !past.spawned.contains(row))
    }

    /// `None` if it counts as having always been what it is.
    pub fn past_local(&self, row: Row) -> Option<Local> {
        let past = self.past().filter(|past| !past.jumped.contains(row))?;
        Some(past.locals.get(row.index()))
    }

    /// For an object that has a new binder or has jumped: see [`past_local`](Self::past_local).
    #[inline]
    pub fn set_past_local(&mut self, row: Row, local: Option<Local>) {
        let Some(past) = self.time.as_mut().and_then(|time| time.past.as_mut()) else {
            return;
        };
        let local = local.filter(|local| local.matrix.is_finite() && !past.spawned.contains(row));
        past.jumped.set(row, local.is_none());
        if local.is_none() {
            past.weights.remove(row);
        }
        if let Some(local) = local {
            if past.behind.remove(row) {
                self.locals.copy_one(&past.locals, row.index());
            }
            past.locals.set(row.index(), local);
        }
        self.mark(row);
    }

    #[cfg(feature = "serde")]
    pub fn set_spawned(&mut self, row: Row, is_spawned: bool) {
        if let Some(past) = self.past_mut() {
            past.spawned.set(row, is_spawned);
        }
    }

    /// Of a blend that was given others in this step.
    pub fn past_weights(&self, row: Row) -> Option<&[f32]> {
        Some(self.past()?.weights.get(row)?)
    }

    /// To be called with the weights of a blend, before it is given others.
    pub fn keep_past_weights(&mut self, row: Row, weights: impl Iterator<Item = f32>) {
        if let Some(past) = self.past_mut()
            && !past.jumped.contains(row)
            && past.weights.get(row).is_none()
        {
            past.weights.insert(row, weights.collect());
        }
    }

    /// For an object whose blend ends, or has new offsets.
    #[inline]
    pub fn forget_past_weights(&mut self, row: Row) {
        if let Some(past) = self.past_mut() {
            past.weights.remove(row);
        }
    }

    /// To be called before the marks are spread. The present's column is then whole.
    #[inline]
    pub(super) fn note_writes(&mut self) {
        if let Some(past) = self.time.as_mut().and_then(|time| time.past.as_mut()) {
            past.catch_up(&mut self.locals);
            past.written.add(&self.stale.marks);
            past.posed.add(&self.posed);
        }
    }

    /// To be called when the marks hold all that an update places.
    #[inline]
    pub(super) fn note_moves(&mut self) {
        if let Some(past) = self.time.as_mut().and_then(|time| time.past.as_mut()) {
            past.moved.add(&self.stale.marks);
        }
    }

    /// What is now becomes the past.
    pub fn renew_past(&mut self, seconds: f32) {
        self.note_writes();
        let time = self.time.get_or_insert_default();
        let past = time.past.get_or_insert_with(|| Past {
            locals: self.locals.clone(),
            posed: self.poses.owners().clone(),
            ..Past::default()
        });
        past.written.add(&past.jumped);
        std::mem::swap(&mut past.locals, &mut self.locals);
        std::mem::swap(&mut past.behind, &mut past.written);
        crate::work::count(past.posed.count());
        for row in past.posed.iter() {
            if self.poses.owners().contains(row) {
                self.poses.of_owner(row).tick();
            }
        }
        past.seconds = seconds;
        past.weights.clear();
        let [_behind, of_the_step @ ..] = past.sets();
        of_the_step.into_iter().for_each(RowSet::clear);
    }
}
