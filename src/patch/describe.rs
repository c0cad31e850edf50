//! From objects to the fields of a patch.

use rustc_hash::FxHashSet;

use super::compare::{Side, other_bones};
use super::format::{Asset, Change, Clock, Diff, Edges, Field, Kind};
use super::holders::Holders;
use crate::eval::{Epoch, Wait};
use crate::graph::Flow;
use crate::save::describe::{self, Numbers};
use crate::save::registry::Values;
use crate::save::spelling::Id;
use crate::save::time;
use crate::scene::Scene;
use crate::skeleton::Posture;
use crate::store::Row;
use crate::values::attribute::AttributeKey;
use crate::values::flags::Flags;
use crate::values::id::ObjectId;
use crate::values::json::Whole;

/// What the receiver has of an object.
#[derive(Clone, Copy)]
pub(super) enum Basis<'a> {
    /// Nothing.
    Blank,
    /// Anything or nothing.
    Unknown,
    Known(Known<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub old: Side<'a>,
    /// The later of the two sides. Its attributes differ if they were set from `since` on.
    pub later: Side<'a>,
    pub since: Epoch,
    /// The objects that have another skeleton on each side.
    pub reboned: &'a FxHashSet<ObjectId>,
}

/// Describes the objects of one scene, for one direction of a patch.
pub(super) struct Describer<'a> {
    scene: &'a Scene,
    numbers: Numbers,
}

impl<'a> Describer<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let numbers = Numbers::default();
        Self { scene, numbers }
    }

    /// These objects, for a receiver that may have any.
    pub fn whole(mut self, objects: impl Iterator<Item = ObjectId>) -> Diff {
        let diff = Diff {
            kind: Kind::Whole(Vec::new()),
            clock: self
                .scene
                .transforms
                .step()
                .map_or(Clock::Same, Clock::Tick),
            changes: objects
                .map(|id| self.whole_object(id, Basis::Unknown))
                .collect(),
            ..Diff::default()
        };
        self.finish(diff, &Holders::default())
    }

    /// With its easing and its past.
    pub fn whole_object(&mut self, id: ObjectId, basis: Basis) -> Change {
        let mut change = self.change(id, basis);
        change
            .fields
            .extend(time_fields(self.scene, self.scene.row(id)));
        change
    }

    /// Adds the skeletons and skins that were met, but for those that `holders` have.
    pub fn finish(self, diff: Diff, holders: &Holders) -> Diff {
        let Numbers {
            assets,
            described_skins,
            ..
        } = self.numbers;
        let skeletons =
            assets
                .skeletons
                .iter()
                .map(|skeleton| match holders.find(skeleton.address()) {
                    Some(holder) => Asset::Of(Id(holder)),
                    None => Asset::Described(describe::skeleton(skeleton)),
                });
        let skins = assets
            .skins
            .iter()
            .zip(described_skins)
            .map(|(skin, described)| match holders.find(skin.address()) {
                Some(holder) => Asset::Of(Id(holder)),
                None => Asset::Described(described),
            });
        Diff {
            skeletons: skeletons.collect(),
            skins: skins.collect(),
            assets: Some(assets.into()),
            ..diff
        }
    }

    /// All that differs, but for the easing and the past.
    pub fn change(&mut self, id: ObjectId, basis: Basis) -> Change {
        let (scene, row) = (self.scene, self.scene.row(id));
        let new = Side { scene, row };
        // `is_set` tells whether the object differs from a blank one.
        let differs = |is_set: bool, is_same: &dyn Fn(Side, Row) -> bool| match basis {
            Basis::Blank => is_set,
            Basis::Unknown => true,
            Basis::Known(known) => !is_same(known.old, known.old.row),
        };
        let mut fields = Vec::new();
        let created = scene.graph.ids.created(row);
        if differs(true, &|old, at| old.scene.graph.ids.created(at) == created) {
            fields.push(Field::Created(Whole(created)));
        }
        let local = scene.transforms.local(row);
        if differs(true, &|old, at| {
            old.scene.transforms.local(at).same_bits(&local)
        }) {
            fields.push(Field::Local(local.into()));
        }
        let flags = scene.flags.own(row);
        if differs(flags.on | flags.off != Flags::empty(), &|old, at| {
            old.scene.flags.own(at) == flags
        }) {
            let (on, off) = (Whole(flags.on.bits()), Whole(flags.off.bits()));
            fields.push(Field::Flags { on, off });
        }
        let has_edges = scene.graph.sources(row).next().is_some()
            || scene.graph.is_bound(row)
            || scene.flags.wait(row).is_some();
        if differs(has_edges, &|old, _| old.has_edges_of(new)) || is_reboned(new, basis) {
            fields.push(self.edges(row));
        }
        let has_skeleton = scene.skeleton_of(row).is_some();
        let is_reset = differs(has_skeleton, &|old, _| old.has_skeleton_of(new));
        fields.extend(is_reset.then(|| self.skeleton(row)));
        fields.extend(bones(new, basis, is_reset));
        fields.extend(attributes(new, basis));
        let drawable = scene.drawables.get(row);
        if differs(drawable.is_some(), &|old, at| {
            old.scene.drawables.get(at) == drawable
        }) {
            fields.push(Field::Drawable(describe::drawable(scene, row)));
        }
        let skin = scene.skins.get(row);
        if differs(skin.is_some(), &|old, at| old.scene.skins.get(at) == skin) {
            fields.push(self.skin(row));
        }
        let name = scene.names.get(row);
        if differs(name.is_some(), &|old, at| old.scene.names.get(at) == name) {
            fields.push(Field::Name(name.map(|name| name.to_string())));
        }
        Change {
            id: Id(id),
            spawns: !matches!(basis, Basis::Known(_)),
            fields,
        }
    }

    pub fn edges(&mut self, row: Row) -> Field {
        let id = self.scene.graph.ids.id(row);
        Field::Edges(Edges {
            binder: describe::placing_binder(self.scene, id, &mut self.numbers),
            channel_binders: describe::channel_binders(self.scene, row),
            awaits_source: self.scene.flags.wait(row) == Some(Wait::Source),
        })
    }

    pub fn skeleton(&mut self, row: Row) -> Field {
        let skeleton = self.scene.skeleton_of(row);
        Field::Skeleton(skeleton.map(|skeleton| self.numbers.of_skeleton(skeleton)))
    }

    pub fn skin(&mut self, row: Row) -> Field {
        Field::Skin(
            self.scene
                .skins
                .get(row)
                .map(|skin| self.numbers.of_skin(skin)),
        )
    }
}

/// The object's easing, and its past if the scene has any.
pub(super) fn time_fields(scene: &Scene, row: Row) -> impl Iterator<Item = Field> {
    let past = scene
        .transforms
        .step()
        .map(|_| Field::Past(time::past(scene, row)));
    [Field::Easing(time::easing(scene, row))]
        .into_iter()
        .chain(past)
}

/// Whether the object's binder is on another skeleton than the receiver has, or it has another itself.
fn is_reboned(new: Side, basis: Basis) -> bool {
    let (graph, Basis::Known(known)) = (&new.scene.graph, basis) else {
        return false;
    };
    let mut owners = graph.sources_in(Flow::Place, new.row).chain([new.row]);
    graph.is_bound(new.row) && owners.any(|owner| known.reboned.contains(&graph.ids.id(owner)))
}

/// `is_reset` tells that the receiver's pose will be at rest.
fn bones(new: Side, basis: Basis, is_reset: bool) -> Option<Field> {
    let pose = new.scene.transforms.pose(new.row)?;
    let at_rest;
    let old = match basis {
        Basis::Known(known) if !is_reset => known.old.posture()?,
        _ => {
            at_rest = Posture::at_rest(&pose.skeleton);
            &at_rest
        }
    };
    let described = |bone| (Whole(bone), describe::posed_bone(&pose.own, bone));
    let bones: Vec<_> = other_bones(&pose.own, old).map(described).collect();
    (!bones.is_empty()).then_some(Field::Bones(bones))
}

fn attributes(new: Side, basis: Basis) -> Option<Field> {
    let written = |side: Side<'_>, key: &AttributeKey| {
        let mut own = side.scene.attributes.written(side.row);
        own.find(|(other, _)| other == key).map(|(_, epoch)| epoch)
    };
    let are_all = match basis {
        Basis::Blank => false,
        Basis::Unknown => true,
        Basis::Known(Known { old, .. }) => {
            let mut keys = old.scene.attributes.written(old.row);
            keys.any(|(key, _)| written(new, &key).is_none())
        }
    };
    let is_wanted = |key: &AttributeKey| match basis {
        Basis::Known(known) if !are_all && written(known.old, key).is_some() => {
            written(known.later, key) >= Some(known.since)
        }
        _ => true,
    };
    let values = Values(new.scene.attributes.values(None, new.row, is_wanted));
    (are_all || !values.0.is_empty()).then_some(Field::Attributes { values, are_all })
}
