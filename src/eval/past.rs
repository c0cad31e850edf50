//! What was written when the step began.
//!
//! The past is a second set of own values on the same graph, and holds no results. So whatever moves
//! an object's past moves that of all it carries, and a tick costs only what was written.

use smallvec::SmallVec;

use super::between::Pool;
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
    /// By row, as long as the present's. Those of `jumped` objects mean nothing.
    pub(super) locals: Locals,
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

clone_by_field!(Past { seconds, locals, weights, jumped, spawned, written, posed, moved; pool });

impl Past {
    fn sets(&mut self) -> [&mut RowSet; 5] {
        [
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
        let Some(past) = self.past_mut() else {
            return;
        };
        let local = local.filter(|local| local.matrix.is_finite() && !past.spawned.contains(row));
        past.jumped.set(row, local.is_none());
        if local.is_none() {
            past.weights.remove(row);
        }
        if let Some(local) = local {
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

    /// To be called before the marks are spread.
    #[inline]
    pub(super) fn note_writes(&mut self) {
        if let Some(past) = self.time.as_mut().and_then(|time| time.past.as_mut()) {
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
        for (index, rows) in past.written.words() {
            crate::work::count(rows.count_ones() as usize);
            past.locals.copy_chosen(&self.locals, index * 64, rows);
        }
        for row in past.posed.iter() {
            if self.poses.owners().contains(row) {
                self.poses.of_owner(row).tick();
            }
        }
        past.seconds = seconds;
        past.weights.clear();
        past.sets().into_iter().for_each(RowSet::clear);
    }
}
