//! What a scene knows of journals and patches.
//!
//! No write looks here. Each leaves a mark for the next update anyway, and the marks are noted
//! before that spreads them.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use serde::{Deserialize, Serialize};

use super::Scene;
use crate::store::SlotSet;
use crate::values::error::{Error, Result};
use crate::values::id::{ObjectId, Slot};

/// One state in a stream of patches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// Drawn at random, to tell one stream from another.
    pub stream: u32,
    pub state: u64,
}

/// From which state of its stream a patch leads to which.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    pub stream: u32,
    pub from: u64,
    pub to: u64,
}

impl Step {
    pub fn start(self) -> Mark {
        Mark {
            stream: self.stream,
            state: self.from,
        }
    }

    pub fn end(self) -> Mark {
        Mark {
            stream: self.stream,
            state: self.to,
        }
    }

    /// The step that leads to `mark` from nowhere else.
    pub fn at(mark: Mark) -> Self {
        Self {
            stream: mark.stream,
            from: mark.state,
            to: mark.state,
        }
    }
}

/// What has happened to a scene since a journal last looked.
#[derive(Default)]
pub(crate) struct Writes {
    /// At least those whose object was spawned, despawned or written.
    pub slots: SlotSet,
    pub has_ticked: bool,
    /// Whether anything at all may have changed.
    pub is_rolled_back: bool,
    /// The slots that a whole patch has shown before their writes were committed, each with the id
    /// that it had then. Some receivers have seen them so, and others have not.
    pub shown: Vec<(Slot, Option<ObjectId>)>,
    /// Whether a whole patch has shown a rollback before it was committed.
    pub has_shown_all: bool,
}

struct Tracker {
    /// It ends with the journal.
    journal: Weak<()>,
    mark: Mark,
    /// A whole patch adds to it through `&Scene`.
    writes: Mutex<Writes>,
}

impl Tracker {
    fn writes(&mut self) -> &mut Writes {
        self.writes
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Tracking {
    trackers: Vec<Tracker>,
    /// The last step that the scene has taken in each of a few streams, the latest last, and
    /// whether the stream is that of its own journal.
    steps: Vec<(Step, bool)>,
    spare: SlotSet,
}

impl Tracking {
    #[inline]
    pub(super) fn note_despawn(&mut self, id: ObjectId) {
        for tracker in &mut self.trackers {
            tracker.writes().slots.insert(id.slot());
        }
    }

    pub(super) fn note_tick(&mut self) {
        for tracker in &mut self.trackers {
            tracker.writes().has_ticked = true;
        }
    }

    pub(super) fn roll_back(&mut self, snapshot: &Self) {
        for tracker in &mut self.trackers {
            tracker.writes().is_rolled_back = true;
        }
        self.steps.clear();
        self.steps
            .extend(snapshot.steps.iter().map(|&(step, _)| (step, false)));
    }

    /// A scene may undo and redo its own patches in any order, since its journal also numbers the
    /// undoing. Those of another scene must come one after another.
    pub fn check_order(&self, step: Step) -> Result<()> {
        let Some(&(last, is_own)) = self
            .steps
            .iter()
            .find(|(last, _)| last.stream == step.stream)
        else {
            return Ok(());
        };
        let is_own = is_own
            || self
                .trackers
                .iter()
                .any(|tracker| tracker.mark.stream == step.stream);
        if last.to == step.from || is_own && last != step {
            return Ok(());
        }
        Err(Error::OutOfOrder {
            found: step.from,
            reached: Some(last.to),
        })
    }

    pub fn note_step(&mut self, step: Step, mut is_own: bool) {
        /// More than the journals of an editor and a server together.
        const STREAMS: usize = 8;
        if let Some(index) = self
            .steps
            .iter()
            .position(|(last, _)| last.stream == step.stream)
        {
            is_own |= self.steps.remove(index).1;
        }
        if self.steps.len() == STREAMS {
            self.steps.remove(0);
        }
        self.steps.push((step, is_own));
    }
}

impl Scene {
    /// To be called before the marks of writes are spread or cleared.
    #[inline]
    pub(super) fn track_writes(&mut self) {
        if !self.tracking.trackers.is_empty() {
            self.track_pending_writes();
        }
    }

    #[inline(never)]
    fn track_pending_writes(&mut self) {
        let Tracking {
            mut trackers,
            steps,
            mut spare,
        } = std::mem::take(&mut self.tracking);
        trackers.retain(|tracker| tracker.journal.strong_count() > 0);
        for tracker in &mut trackers {
            self.add_pending(&mut tracker.writes().slots, &mut spare);
        }
        self.tracking = Tracking {
            trackers,
            steps,
            spare,
        };
    }

    /// Adds what was written since the last update.
    fn add_pending(&self, slots: &mut SlotSet, spare: &mut SlotSet) {
        slots.add(&self.next.spawned);
        slots.add(&self.next.changed);
        self.transforms.add_written(&self.graph, slots, spare);
    }

    /// Swaps `writes`, which are empty, for those since the journal took `step.from`. If the scene
    /// has not seen that, it counts as rolled back. It is then tracked from `step.to` on.
    pub(crate) fn take_writes(&mut self, journal: &Arc<()>, step: Step, writes: &mut Writes) {
        self.track_writes();
        let journal = Arc::downgrade(journal);
        let trackers = &mut self.tracking.trackers;
        match trackers
            .iter_mut()
            .find(|tracker| tracker.journal.ptr_eq(&journal))
        {
            Some(tracker) => {
                std::mem::swap(tracker.writes(), writes);
                writes.is_rolled_back |= tracker.mark != step.start();
                tracker.mark = step.end();
            }
            None => {
                writes.is_rolled_back = true;
                trackers.push(Tracker {
                    journal,
                    mark: step.end(),
                    writes: Mutex::default(),
                });
            }
        }
        self.tracking.note_step(step, true);
    }

    /// For a patch of the whole scene: has each journal note what that shows ahead of its next
    /// commit, and returns where they stand.
    pub(crate) fn show_to_latecomer(&self) -> Vec<Mark> {
        let show = |tracker: &Tracker| {
            let mut writes = tracker
                .writes
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let mut slots = writes.slots.clone();
            self.add_pending(&mut slots, &mut SlotSet::default());
            if writes.has_ticked {
                slots.extend(
                    self.transforms
                        .timed()
                        .map(|row| self.graph.ids.id(row).slot()),
                );
            }
            if writes.is_rolled_back {
                slots.add(self.graph.ids.living());
                writes.has_shown_all = true;
            }
            let shown = slots
                .iter()
                .map(|slot| (slot, self.graph.ids.occupant(slot)));
            writes.shown.extend(shown);
            writes.shown.sort_unstable();
            writes.shown.dedup();
            tracker.mark
        };
        let trackers = self.tracking.trackers.iter();
        trackers
            .filter(|tracker| tracker.journal.strong_count() > 0)
            .map(show)
            .collect()
    }
}
