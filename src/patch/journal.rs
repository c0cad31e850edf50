//! Turning what was written into patches.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::compare::Side;
use super::describe::{Basis, Describer, Known, time_fields};
use super::format::{Change, Clock, Diff, Field, Kind};
use super::holders::Holders;
use super::plan::Plan;
use super::{Patch, new_stream};
use crate::eval::Epoch;
use crate::save::spelling::Id;
use crate::save::time;
use crate::scene::{Mark, Scene, Step, Writes};
use crate::store::SlotSet;
use crate::values::id::{ObjectId, Slot};
use crate::work;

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
    /// The scene sees by this that the journal is still there.
    token: Arc<()>,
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
        let mut journal = Self {
            token: Arc::default(),
            mark: Mark {
                stream: new_stream(),
                state: 0,
            },
            copy: scene.clone(),
            holders: Holders::default(),
            epoch: Epoch::begin(),
            in_step: SlotSet::default(),
            writes: Writes::default(),
        };
        scene.take_writes(
            &journal.token,
            Step::at(journal.mark),
            &mut Writes::default(),
        );
        journal.copy.transforms.drop_marks();
        for id in scene.objects() {
            journal.holders.note(&journal.copy, id);
        }
        if scene.transforms.step().is_some() {
            journal.in_step.add(scene.graph.ids.living());
        }
        journal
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
        scene.take_writes(&self.token, step, &mut writes);
        let (forward, backward) = self.catch_up(scene, &mut writes);
        writes.slots.clear();
        self.writes.slots = writes.slots;
        self.mark = step.end();
        self.epoch = Epoch::begin();
        Patch::new(step, forward, Some(backward))
    }

    /// Makes the copy what `scene` is, and returns the way there and the way back.
    fn catch_up(&mut self, scene: &Scene, writes: &mut Writes) -> (Diff, Diff) {
        let shown = self.widen(scene, writes);
        let reboned = self.reboned(scene, &writes.slots);
        let comparison = Comparison {
            writes,
            later: scene,
            since: if writes.is_rolled_back {
                Epoch::default()
            } else {
                self.epoch
            },
            reboned: &reboned,
        };
        let backward = comparison.backward(&self.copy, &self.in_step);
        let mut forward = comparison.forward(&self.copy, &shown, &self.holders);
        if self.mark.state == 0 && self.copy.is_empty() {
            forward.kind = Kind::First;
        }
        self.follow(scene, &forward);
        let corrections = self.add_time(scene, &mut forward, &shown);
        self.follow(scene, &corrections);
        forward.changes.retain(|change| !change.fields.is_empty());
        let changed = forward.changes.iter().map(|change| &change.id);
        for &Id(id) in forward.despawned.iter().chain(changed) {
            self.holders.note(&self.copy, id);
        }
        if writes.has_ticked {
            self.in_step.clear();
        }
        if scene.transforms.step().is_some() {
            self.in_step.add(&writes.slots);
        }
        (forward, backward)
    }

    /// Adds what may differ without a write, and returns the slots that must be sent whole.
    fn widen(&self, scene: &Scene, writes: &mut Writes) -> SlotSet {
        if writes.is_rolled_back {
            let slots = scene.graph.ids.slots().max(self.copy.graph.ids.slots());
            writes.slots.insert_range(Slot(0), slots);
            writes.has_ticked = true;
        }
        for side in [scene, &self.copy]
            .into_iter()
            .filter(|_| writes.has_ticked)
        {
            let timed = side.transforms.timed();
            writes
                .slots
                .extend(timed.map(|row| side.graph.ids.id(row).slot()));
        }
        let mut shown = SlotSet::default();
        shown.extend(writes.shown.iter().map(|&(slot, _)| slot));
        if writes.has_shown_all {
            shown.add(&writes.slots);
        }
        writes.slots.add(&shown);
        shown
    }

    fn reboned(&self, scene: &Scene, slots: &SlotSet) -> FxHashSet<ObjectId> {
        let objects = slots
            .iter()
            .filter_map(|slot| scene.graph.ids.occupant(slot));
        let is_reboned = |&id: &ObjectId| {
            let sides = Side::of(scene, id).zip(Side::of(&self.copy, id));
            sides.is_some_and(|(new, old)| !new.has_skeleton_of(old))
        };
        objects.filter(is_reboned).collect()
    }

    /// Applies to the copy what a receiver will apply.
    fn follow(&mut self, scene: &Scene, diff: &Diff) {
        match Plan::of_sound_diff(&self.copy, diff) {
            Ok(plan) => plan.write_to_copy(&mut self.copy),
            // An attribute can turn invalid behind a shared reference. Receivers refuse it as well.
            Err(_) => self.copy.clone_from(scene),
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
            let is_unsure = is_shown || has_trail || !fields.is_empty();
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

/// A scene, and what it has to be compared in with the journal's copy.
struct Comparison<'a> {
    later: &'a Scene,
    writes: &'a Writes,
    since: Epoch,
    reboned: &'a FxHashSet<ObjectId>,
}

impl Comparison<'_> {
    /// It has a change for each object that was written, also if nothing differs.
    fn forward(&self, copy: &Scene, shown: &SlotSet, holders: &Holders) -> Diff {
        let ids = &self.later.graph.ids;
        let mut describer = Describer::new(self.later);
        let mut diff = self.begin(copy, self.later);
        for slot in self.writes.slots.iter() {
            work::count(1);
            match ids.occupant(slot) {
                Some(id) if shown.contains(slot) => {
                    diff.changes.push(describer.change(id, Basis::Unknown))
                }
                Some(id) => diff
                    .changes
                    .push(describer.change(id, self.basis(copy, id))),
                None if ids.last_in(slot) == copy.graph.ids.last_in(slot) => {}
                None => diff.retired.0.extend(ids.last_in(slot)),
            }
        }
        let once_shown = self.writes.shown.iter().filter_map(|&(_, id)| id);
        let unknown_here = once_shown.filter(|&id| !self.later.contains(id) && !copy.contains(id));
        diff.despawned.extend(unknown_here.map(Id));
        diff.overlaps = !shown.is_clear();
        match diff.overlaps {
            true => describer.finish(diff, &Holders::default()),
            false => describer.finish(diff, holders),
        }
    }

    /// `in_step` holds the objects of the copy that have a past, which a tick has ended.
    fn backward(&self, copy: &Scene, in_step: &SlotSet) -> Diff {
        let mut describer = Describer::new(copy);
        let mut diff = self.begin(self.later, copy);
        let slots = &self.writes.slots;
        let ended = in_step.iter().take_while(|_| self.writes.has_ticked);
        for slot in slots
            .iter()
            .chain(ended.filter(|&slot| !slots.contains(slot)))
        {
            work::count(1);
            let Some(id) = copy.graph.ids.occupant(slot) else {
                continue;
            };
            let old = Side {
                scene: copy,
                row: copy.row(id),
            };
            let mut change = describer.change(id, self.basis(self.later, id));
            let is_same = |new: Side| {
                change.fields.is_empty() && new.has_easing_of(old) && new.has_past_of(old)
            };
            if self.writes.has_ticked || !Side::of(self.later, id).is_some_and(is_same) {
                change.fields.extend(time_fields(copy, old.row));
                diff.changes.push(change);
            }
        }
        describer.finish(diff, &Holders::default())
    }

    /// The clock and the despawns that lead from one scene to the other.
    fn begin(&self, from: &Scene, to: &Scene) -> Diff {
        let objects = self
            .writes
            .slots
            .iter()
            .filter_map(|slot| from.graph.ids.occupant(slot));
        let clock = match (from.transforms.step(), to.transforms.step()) {
            (_, Some(seconds)) if self.writes.has_ticked => Clock::Tick(seconds),
            (Some(_), None) => Clock::Stop,
            _ => Clock::Same,
        };
        Diff {
            clock,
            despawned: objects.filter(|&id| !to.contains(id)).map(Id).collect(),
            ..Diff::default()
        }
    }

    /// For a receiver that is as `old`.
    fn basis<'a>(&'a self, old: &'a Scene, id: ObjectId) -> Basis<'a> {
        match Side::of(old, id).zip(Side::of(self.later, id)) {
            Some((old, later)) => Basis::Known(Known {
                old,
                later,
                since: self.since,
                reboned: self.reboned,
            }),
            None => Basis::Blank,
        }
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Journal")
            .field("commits", &self.mark.state)
            .finish_non_exhaustive()
    }
}
