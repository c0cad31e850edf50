//! The way from a journal's copy to its scene, and the way back.

use rustc_hash::FxHashSet;

use super::compare::{Parts, Side};
use super::describe::{Basis, Describer, Known, add_time_fields};
use super::format::{Change, Clock, Diff, Field};
use super::holders::Holders;
use crate::eval::Epoch;
use crate::graph::{BoneNode, Fade, Flow};
use crate::save::spelling::Id;
use crate::save::time;
use crate::scene::{Scene, Shown, Writes};
use crate::store::SlotSet;
use crate::values::id::{ObjectId, Slot};
use crate::work;

/// Two scenes, and where they may differ.
pub(super) struct Difference<'a> {
    pub earlier: &'a Scene,
    pub later: &'a Scene,
    pub writes: &'a Writes,
    pub shown: &'a Shown,
    /// At least the objects of `earlier` that have a past, which a tick ends.
    pub in_step: &'a SlotSet,
    /// Of `earlier`.
    pub holders: &'a Holders,
    /// The attributes of `later` that were set before this are those of `earlier`.
    pub since: Epoch,
}

/// One direction, while it is described.
struct Way<'a> {
    describer: Describer<'a>,
    diff: Diff,
}

impl Way<'_> {
    fn add(&mut self, id: ObjectId, basis: Basis) {
        self.diff.changes.push(self.describer.change(id, basis));
    }
}

impl<'a> Difference<'a> {
    /// The way there has a change for each object that was written, also if nothing differs, and no
    /// easings or pasts. The way back is complete.
    pub fn describe(&self) -> (Diff, Diff) {
        let mut forward = self.begin(self.earlier, self.later);
        let mut backward = self.begin(self.later, self.earlier);
        let reboned = self.reboned();
        for slot in self.writes.slots.iter() {
            self.compare(slot, &reboned, &mut forward, &mut backward);
        }
        if self.writes.has_ticked {
            self.add_ended_pasts(&mut backward.diff);
        }
        self.include_latecomers(&mut forward.diff);
        // A latecomer may lack a holder, or have it with another skeleton.
        let none = Holders::default();
        let holders = if forward.diff.overlaps {
            &none
        } else {
            self.holders
        };
        (
            forward.describer.finish(forward.diff, holders),
            backward.describer.finish(backward.diff, &none),
        )
    }

    fn begin(&self, from: &Scene, to: &'a Scene) -> Way<'a> {
        let clock = match (from.transforms.step(), to.transforms.step()) {
            (_, Some(seconds)) if self.writes.has_ticked => Clock::Tick(seconds),
            (Some(_), None) => Clock::Stop,
            _ => Clock::Same,
        };
        Way {
            describer: Describer::new(to),
            diff: Diff {
                clock,
                ..Diff::default()
            },
        }
    }

    /// The objects that have another skeleton on each side.
    fn reboned(&self) -> FxHashSet<ObjectId> {
        let scenes = [self.earlier, self.later];
        if scenes
            .iter()
            .all(|scene| scene.transforms.skeletal().is_clear())
        {
            return FxHashSet::default();
        }
        let is_reboned = |&id: &ObjectId| {
            let sides = Side::of(self.earlier, id).zip(Side::of(self.later, id));
            sides.is_some_and(|(old, new)| !new.has_skeleton_of(old))
        };
        let slots = self.writes.slots.iter();
        let objects = slots.filter_map(|slot| self.later.graph.ids.occupant(slot));
        objects.filter(is_reboned).collect()
    }

    fn compare(
        &self,
        slot: Slot,
        reboned: &FxHashSet<ObjectId>,
        forward: &mut Way,
        backward: &mut Way,
    ) {
        work::count(1);
        let (old_ids, new_ids) = (&self.earlier.graph.ids, &self.later.graph.ids);
        let (old, new) = (old_ids.occupant(slot), new_ids.occupant(slot));
        let unless_shown = |basis| match self.shown.slots.contains(slot) {
            true => Basis::Unknown,
            false => basis,
        };
        if let Some(id) = new.filter(|_| old == new) {
            let [there, back] = self.bases(id, reboned);
            forward.add(id, unless_shown(Basis::Known(there)));
            let change = backward.describer.change(id, Basis::Known(back));
            if !change.fields.is_empty() || loses_time(there.old, back.old, backward.diff.clock) {
                self.push_with_time(change, &mut backward.diff);
            }
            return;
        }
        if let Some(id) = old {
            forward.diff.despawned.push(Id(id));
            let change = backward.describer.change(id, Basis::Blank);
            self.push_with_time(change, &mut backward.diff);
        }
        if let Some(id) = new {
            forward.add(id, unless_shown(Basis::Blank));
            backward.diff.despawned.push(Id(id));
        } else if new_ids.last_in(slot) != old_ids.last_in(slot) {
            forward.diff.retired.0.extend(new_ids.last_in(slot));
        }
    }

    /// For an object that both sides have: what a receiver has of it on the way there, and back.
    fn bases(&self, id: ObjectId, reboned: &FxHashSet<ObjectId>) -> [Known<'a>; 2] {
        let side = |scene: &'a Scene| Side {
            scene,
            row: scene.row(id),
        };
        let (earlier, later) = (side(self.earlier), side(self.later));
        let mut parts = later.other_parts(earlier);
        // Bones go by index, so equal binders on another skeleton are not the same.
        if !reboned.is_empty() && is_bound_with(later, reboned) {
            parts |= Parts::EDGES;
        }
        // What a tick or a new skeleton makes of them is not left to the receiver.
        let is_touched = |(node, fade): (&BoneNode, &Fade)| {
            let mut objects = node
                .binder
                .anchors()
                .map(|anchor| anchor.object)
                .chain([id]);
            self.writes.has_ticked && !fade.is_steady()
                || objects.any(|object| reboned.contains(&object))
        };
        if earlier.nodes().chain(later.nodes()).any(is_touched) {
            parts |= Parts::BONE_BINDERS;
        }
        let since = self.since;
        [earlier, later].map(|old| Known {
            old,
            later,
            since,
            parts,
        })
    }

    fn push_with_time(&self, mut change: Change, backward: &mut Diff) {
        let row = self.earlier.row(change.id.0);
        add_time_fields(self.earlier, row, &mut change.fields);
        backward.changes.push(change);
    }

    /// Of the objects that were written in the step before a tick, and not after it.
    fn add_ended_pasts(&self, backward: &mut Diff) {
        let slots = self.in_step.iter();
        let unwritten = slots.filter(|&slot| !self.writes.slots.contains(slot));
        for id in unwritten.filter_map(|slot| self.earlier.graph.ids.occupant(slot)) {
            work::count(1);
            if let Some(past) = time::past(self.earlier, self.earlier.row(id)) {
                backward.changes.push(Change {
                    id: Id(id),
                    spawns: false,
                    fields: vec![Field::Past(Some(past))],
                });
            }
        }
    }

    /// Takes back what whole patches have shown, and neither side has.
    fn include_latecomers(&self, forward: &mut Diff) {
        let is_gone = |&id: &ObjectId| !self.earlier.contains(id) && !self.later.contains(id);
        let gone = self.shown.objects.iter().copied().filter(is_gone);
        forward.despawned.extend(gone.map(Id));
        forward.overlaps = !self.shown.slots.is_clear();
        if self.shown.has_step && self.later.transforms.step().is_none() {
            forward.clock = Clock::Stop;
        }
    }
}

/// Whether the object has a placing binder, and it or one of that binder's sources is among `owners`.
fn is_bound_with(Side { scene, row }: Side, owners: &FxHashSet<ObjectId>) -> bool {
    let graph = &scene.graph;
    let mut rows = graph.sources_in(Flow::Place, row).chain([row]);
    graph.is_bound(row) && rows.any(|row| owners.contains(&graph.ids.id(row)))
}

/// Whether `clock` alone would leave `later` with another easing or past than `earlier` has.
fn loses_time(earlier: Side, later: Side, clock: Clock) -> bool {
    let is_timed = |Side { scene, row }| {
        scene.transforms.easing(row).is_some() || scene.graph.operation(row).lags()
    };
    match clock {
        Clock::Same => !earlier.has_easing_of(later) || !earlier.has_past_of(later),
        Clock::Stop => !earlier.has_easing_of(later),
        Clock::Tick(_) => {
            is_timed(earlier) || is_timed(later) || time::past(earlier.scene, earlier.row).is_some()
        }
    }
}
