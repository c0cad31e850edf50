//! From objects to the fields of a patch.

use super::compare::{Parts, Side, other_bones};
use super::format::{Asset, Change, Clock, Diff, Edges, FREE_BONES, Field, Kind};
use super::holders::Holders;
use crate::eval::{Epoch, Wait};

use crate::save::describe::{self, Numbers};
use crate::save::registry::Values;
use crate::save::spelling::Id;
use crate::save::{bone_binders, time};
use crate::scene::Scene;
use crate::skeleton::{Posture, Skeleton};
use crate::store::Row;
use crate::values::attribute::AttributeKey;

use crate::values::id::ObjectId;
use crate::values::json::Whole;
use crate::work;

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
    /// Those that the receiver must be told.
    pub parts: Parts,
}

/// Describes the objects of one scene, for one direction of a patch.
pub(super) struct Describer<'a> {
    scene: &'a Scene,
    numbers: Numbers,
    /// Of the skeletons that it has given out, for each object anew.
    bones: usize,
}

impl<'a> Describer<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self {
            scene,
            numbers: Numbers::default(),
            bones: 0,
        }
    }

    /// These objects, for a receiver that may have any.
    pub fn whole(mut self, objects: impl Iterator<Item = ObjectId>) -> Diff {
        let step = self.scene.transforms.step();
        let changes = objects.map(|id| self.whole_object(id, Basis::Unknown));
        let diff = Diff {
            kind: Kind::Whole(Vec::new()),
            clock: step.map_or(Clock::Same, Clock::Tick),
            changes: changes.collect(),
            ..Diff::default()
        };
        self.finish(diff, &Holders::default())
    }

    /// With its easing and its past.
    pub fn whole_object(&mut self, id: ObjectId, basis: Basis) -> Change {
        let mut change = self.change(id, basis);
        add_time_fields(self.scene, self.scene.row(id), &mut change.fields);
        change
    }

    /// Adds the skeletons and skins that were met, but for those that `holders` have.
    pub fn finish(self, mut diff: Diff, holders: &Holders) -> Diff {
        let assets = self.numbers.assets;
        for skeleton in &assets.skeletons {
            diff.skeletons.push(match holders.find(skeleton.address()) {
                Some(holder) => Asset::Of(Id(holder)),
                None => Asset::Described(describe::skeleton(skeleton)),
            });
        }
        for (skin, described) in assets.skins.iter().zip(self.numbers.described_skins) {
            diff.skins.push(match holders.find(skin.address()) {
                Some(holder) => Asset::Of(Id(holder)),
                None => Asset::Described(described),
            });
        }
        diff.padding = " ".repeat(self.bones.saturating_sub(FREE_BONES));
        diff.assets = Some(assets.into());
        diff
    }

    /// All that differs, but for the easing and the past.
    pub fn change(&mut self, id: ObjectId, basis: Basis) -> Change {
        work::count(1);
        let (scene, row) = (self.scene, self.scene.row(id));
        let new = Side { scene, row };
        let parts = match basis {
            Basis::Blank => new.parts(),
            Basis::Unknown => Parts::all(),
            Basis::Known(known) => known.parts,
        };
        // One more for the easing, the past, or a pose.
        let count = parts.bits().count_ones() as usize;
        let mut fields = Vec::with_capacity(count + usize::from(count > 0));
        if parts.contains(Parts::CREATED) {
            fields.push(Field::Created(Whole(scene.graph.ids.created(row))));
        }
        if parts.contains(Parts::LOCAL) {
            fields.push(Field::Local(scene.transforms.local(row).into()));
        }
        if parts.contains(Parts::FLAGS) {
            let flags = scene.flags.own(row);
            let (on, off) = (Whole(flags.on.bits()), Whole(flags.off.bits()));
            fields.push(Field::Flags { on, off });
        }
        if parts.contains(Parts::EDGES) {
            fields.push(self.edges(row));
        }
        if parts.contains(Parts::SKELETON) {
            fields.push(self.skeleton(row));
        }
        if let Some(bones) = bones(new, basis, parts.contains(Parts::SKELETON)) {
            fields.push(bones);
        }
        if let Some(attributes) = attributes(new, basis) {
            fields.push(attributes);
        }
        if parts.contains(Parts::DRAWABLE) {
            fields.push(Field::Drawable(describe::drawable(scene, row)));
        }
        if parts.contains(Parts::SKIN) {
            fields.push(self.skin(row));
        }
        if parts.contains(Parts::NAME) {
            let name = scene.names.get(row);
            fields.push(Field::Name(name.map(|name| name.to_string())));
        }
        if parts.contains(Parts::BONE_BINDERS) {
            fields.push(Field::BoneBinders(bone_binders::described(scene, row)));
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
        self.bones += skeleton.map_or(0, Skeleton::bone_count);
        Field::Skeleton(skeleton.map(|skeleton| self.numbers.of_skeleton(skeleton)))
    }

    pub fn skin(&mut self, row: Row) -> Field {
        let skin = self.scene.skins.get(row);
        Field::Skin(skin.map(|skin| self.numbers.of_skin(skin)))
    }
}

/// Adds the object's easing, and its past if the scene has any.
pub(super) fn add_time_fields(scene: &Scene, row: Row, fields: &mut Vec<Field>) {
    fields.push(Field::Easing(time::easing(scene, row)));
    if scene.transforms.step().is_some() {
        fields.push(Field::Past(time::past(scene, row)));
    }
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
