//! Turning what was written into patches.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::compare::Side;
use super::difference::Difference;
use super::format::{Change, Clock, Diff, Field, Kind};
use super::holders::Holders;
use super::plan::Plan;
use super::{Patch, new_stream};
use crate::eval::Epoch;
use crate::save::time;
use crate::scene::{Mark, Scene, Shown, Step, Writes};
use crate::store::SlotSet;
use crate::values::id::Slot;

/// Records what is written to a scene, and gives it out as [`Patch`]es. A scene can have several.
///
/// It holds a copy of the scene as last committed, so it takes as much memory again. Writes cost no
/// more while it is open, and an update a little; once it is dropped, nothing does.
///
/// ```
/// use bindery::{Journal, Scene, Transform};
///
/// let mut scene = Scene::new();
/// let lamp = scene.spawn(Transform::IDENTITY)?;
/// let mut journal = Journal::new(&mut scene);
/// scene.despawn(lamp)?;
/// let patch = journal.commit(&mut scene);
/// scene.apply(&patch.inverse())?;
/// assert!(scene.contains(lamp));
/// # Ok::<(), bindery::Error>(())
/// ```
pub struct Journal {
    /// The scene also sees by this that the journal is still there.
    shown: Arc<Mutex<Shown>>,
    pub(super) mark: Mark,
    /// As of the last commit. Only its own values are kept up, never its results.
    pub(super) copy: Scene,
    holders: Holders,
    /// Of the last commit.
    epoch: Epoch,
    /// At least the objects of `copy` that have a past.
    in_step: SlotSet,
    /// Kept for its memory.
    writes: Writes,
}

impl Journal {
    /// Starts from the scene as it is. Costs the scene.
    pub fn new(scene: &mut Scene) -> Self {
        let shown = Arc::default();
        let mark = Mark {
            stream: new_stream(),
            state: 0,
        };
        scene.take_writes(&shown, Step::at(mark), &mut Writes::default());
        let mut copy = scene.clone();
        copy.transforms.drop_marks();
        let mut in_step = SlotSet::default();
        if scene.transforms.step().is_some() {
            in_step.add(scene.graph.ids.living());
        }
        Self {
            shown,
            mark,
            holders: Holders::of(&copy),
            copy,
            epoch: Epoch::begin(),
            in_step,
            writes: Writes::default(),
        }
    }

    /// What differs from the last commit: the own state of what was written, not of what was only
    /// carried along. It costs what was written since that commit, or since the last
    /// [`update`](Scene::update) if that was earlier.
    ///
    /// After a rollback, or given another scene, it compares every object. The patch still leads
    /// from the last commit to this scene.
    pub fn commit(&mut self, scene: &mut Scene) -> Patch {
        let Mark { stream, state } = self.mark;
        let step = Step {
            stream,
            from: state,
            to: state + 1,
        };
        let mut writes = std::mem::take(&mut self.writes);
        scene.take_writes(&self.shown, step, &mut writes);
        let (forward, backward) = self.catch_up(scene, &mut writes);
        writes.slots.clear();
        self.writes.slots = writes.slots;
        self.mark = step.end();
        self.epoch = Epoch::begin();
        Patch::new(step, forward, Some(backward))
    }

    /// Makes the copy what `scene` is, and returns the way there and the way back.
    fn catch_up(&mut self, scene: &Scene, writes: &mut Writes) -> (Diff, Diff) {
        let shown = self.take_shown();
        let shown = self.widen(scene, writes, shown);
        let difference = Difference {
            earlier: &self.copy,
            later: scene,
            writes,
            shown: &shown,
            in_step: &self.in_step,
            holders: &self.holders,
            since: match writes.is_rolled_back {
                true => Epoch::default(),
                false => self.epoch,
            },
        };
        let (mut forward, backward) = difference.describe();
        if self.mark.state == 0 && self.copy.is_empty() {
            forward.kind = Kind::First;
        }
        self.follow(scene, &forward);
        if scene.transforms.keeps_time() || self.copy.transforms.keeps_time() || forward.overlaps {
            let corrections = self.add_time(scene, &mut forward, &shown.slots);
            self.follow(scene, &corrections);
        }
        forward.changes.retain(|change| !change.fields.is_empty());
        self.holders.follow(&self.copy, &forward);
        if writes.has_ticked {
            self.in_step.clear();
        }
        if scene.transforms.step().is_some() {
            self.in_step.add(&writes.slots);
        }
        (forward, backward)
    }

    fn take_shown(&self) -> Shown {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut shown)
    }

    /// Adds to `writes` what may differ without a write. The slots of the result must be sent whole.
    fn widen(&self, scene: &Scene, writes: &mut Writes, mut shown: Shown) -> Shown {
        if writes.is_rolled_back {
            let slots = scene.graph.ids.slots().max(self.copy.graph.ids.slots());
            writes.slots.insert_range(Slot(0), slots);
            writes.has_ticked = true;
        }
        if writes.has_ticked {
            for side in [scene, &self.copy] {
                let timed = side.transforms.timed(&side.graph);
                writes
                    .slots
                    .extend(timed.map(|row| side.graph.ids.id(row).slot()));
            }
        }
        if shown.is_all {
            shown.slots.add(&writes.slots);
        }
        writes.slots.add(&shown.slots);
        shown
    }

    /// Applies to the copy what a receiver will apply.
    fn follow(&mut self, scene: &Scene, diff: &Diff) {
        match Plan::of_sound_diff(&self.copy, diff) {
            Ok(plan) => plan.write_to_copy(&mut self.copy),
            // An attribute can turn invalid behind a shared reference. Receivers refuse it as well.
            Err(_) => {
                self.copy.clone_from(scene);
                self.holders = Holders::of(&self.copy);
            }
        }
        self.copy.transforms.drop_marks();
    }

    /// Adds each easing and past that the receiver would not arrive at by itself, and returns those alone.
    fn add_time(&self, scene: &Scene, forward: &mut Diff, shown: &SlotSet) -> Diff {
        let mut corrections = Diff::default();
        for change in &mut forward.changes {
            let id = change.id.0;
            let Some((new, old)) = Side::of(scene, id).zip(Side::of(&self.copy, id)) else {
                continue;
            };
            let is_shown = shown.contains(id.slot());
            let mut fields = Vec::new();
            if is_shown || !new.has_easing_of(old) {
                fields.push(Field::Easing(time::easing(scene, new.row)));
            }
            // A tick takes a trail from results, which the copy lacks and a receiver's may differ in.
            let has_trail = forward.clock != Clock::Same && scene.graph.operation(new.row).lags();
            let is_unsure = has_trail || !fields.is_empty();
            if scene.transforms.step().is_some() && (is_unsure || !new.has_past_of(old)) {
                fields.push(Field::Past(time::past(scene, new.row)));
            }
            if !fields.is_empty() {
                change.fields.extend_from_slice(&fields);
                corrections.changes.push(Change {
                    id: change.id,
                    spawns: false,
                    fields,
                });
            }
        }
        corrections
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Journal")
            .field("commits", &self.mark.state)
            .finish_non_exhaustive()
    }
}
