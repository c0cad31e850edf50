//! Comparing every read of a scene with the naive model.

use std::collections::{BTreeMap, BTreeSet};

use bindery::glam::{Affine3A, Vec3};
use bindery::petgraph::algo::toposort;
use bindery::*;

use crate::common::calls::{CHANNELS, KINDS, Load, Mask, Value, channels};
use crate::common::{bits, sorted};
use crate::maths::{Eye, is_close, is_regular, resized};
use crate::naive::{Naive, Own, index, rest_between, rest_scale, shared, upward};
use crate::writes::anchors_mut;

/// All that a renderer could copy of one object, to the bit.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub world: [u32; 12],
    pub bones: Vec<[u32; 12]>,
    pub joints: Vec<[u32; 12]>,
    pub looks: Looks,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Looks {
    flags: Flags,
    values: [Option<Value>; KINDS],
    clip: Option<Rect>,
    drawable: Option<Drawable>,
    skin: Option<Skin>,
    weights: Vec<f32>,
}

pub type View = BTreeMap<ObjectId, Seen>;

fn values(scene: &Scene, id: ObjectId) -> [Option<(Value, ObjectId)>; KINDS] {
    fn one<T: Attribute>(
        scene: &Scene,
        id: ObjectId,
        wrap: fn(T) -> Value,
    ) -> Option<(Value, ObjectId)> {
        scene
            .attribute(id)
            .unwrap()
            .map(wrap)
            .zip(scene.attribute_supplier::<T>(id).unwrap())
    }
    [
        one(scene, id, Value::Load),
        one(scene, id, Value::Distance),
        one(scene, id, Value::Clip),
        one(scene, id, Value::Material),
        one(scene, id, Value::Tint),
        one(scene, id, Value::WorldClip),
    ]
}

pub fn view(scene: &Scene, naive: &Naive) -> View {
    let seen = |id| Seen {
        world: bits(scene.world(id).unwrap()),
        bones: scene
            .bone_worlds(id)
            .into_iter()
            .flatten()
            .map(bits)
            .collect(),
        joints: joints(scene, id).into_iter().flatten().map(bits).collect(),
        looks: Looks {
            flags: scene.flags(id).unwrap(),
            values: values(scene, id).map(|found| Some(found?.0)),
            clip: scene.clip(id).unwrap(),
            drawable: scene.drawable(id).unwrap(),
            skin: scene.skin(id).unwrap().cloned(),
            weights: match scene.binder(id).unwrap().map(|binder| binder.base) {
                Some(Base::Blend(sources)) => sources.iter().map(|source| source.weight).collect(),
                _ => Vec::new(),
            },
        },
    };
    naive.objects.keys().map(|&id| (id, seen(id))).collect()
}

fn joints(scene: &Scene, id: ObjectId) -> Option<Vec<Affine3A>> {
    Some(
        scene
            .skinning_matrices(id, scene.skin(id).unwrap()?)
            .ok()?
            .collect(),
    )
}

#[track_caller]
fn assert_lists(got: Result<impl Iterator<Item = ObjectId>>, want: BTreeSet<ObjectId>) {
    assert_eq!(sorted(got.unwrap()), Vec::from_iter(want));
}

/// `other` and `mask` are for the reads that take a second argument.
pub fn compare(scene: &Scene, naive: &Naive, other: ObjectId, mask: Mask) {
    scene.check_invariants();
    for &id in naive.objects.keys() {
        places(scene, naive, id, other);
        bones(scene, naive, id);
        skin(scene, naive, id);
        inheritance(scene, naive, id);
        edges(scene, naive, id, mask);
    }
    for order in [
        scene.topological_order(),
        toposort(scene.graph(), None).unwrap(),
    ] {
        assert_eq!(sorted(order.clone()), sorted(scene.objects()));
        let place = |id| order.iter().position(|&other| other == id);
        assert!(naive.objects.keys().all(|&id| {
            naive
                .sources(id)
                .into_iter()
                .all(|source| place(source) < place(id))
        }));
    }
}

fn places(scene: &Scene, naive: &Naive, id: ObjectId, other: ObjectId) {
    let (object, world) = (&naive.objects[&id], scene.world(id).unwrap());
    let eye = Eye::new(scene, naive);
    assert!(is_close(
        scene.local(id).unwrap(),
        object.local.matrix(false).unwrap()
    ));
    if let Own::Written(written) = object.local {
        assert_eq!(scene.local_transform(id), Ok(written));
    }
    let placed = eye.place(object);
    PLACES.set(PLACES.get().counting(placed.is_some()));
    assert!(
        placed.is_none_or(|placed| is_close(world, placed)),
        "{id} is at {world}, not {placed:?}, by {:?}",
        naive.binder(id)
    );

    match scene.world(other).map(|frame| frame.as_daffine3()) {
        Ok(frame) if is_regular(frame.matrix3) == Some(true) => {
            // At a pole, an aim or a blend may come out differently about another origin.
            let is_sure = |id: &ObjectId| eye.place(&naive.objects[id]).is_some();
            let relative = scene.relative(id, other);
            assert!(
                !naive.objects.keys().all(is_sure)
                    || is_close(relative.unwrap(), frame.inverse() * world.as_daffine3())
            );
        }
        Ok(frame) if is_regular(frame.matrix3).is_none() => {}
        _ => assert!(scene.relative(id, other).is_err()),
    }
}

fn bones(scene: &Scene, naive: &Naive, id: ObjectId) {
    let object = &naive.objects[&id];
    assert_eq!(scene.skeleton(id).unwrap(), object.skeleton.as_ref());
    let Some(skeleton) = &object.skeleton else {
        return assert!(scene.bone_worlds(id).is_err());
    };
    let all: Vec<_> = scene.bone_worlds(id).unwrap().collect();
    for bone in 0..skeleton.names().len() {
        let one = scene.bone_world(id, bone).unwrap();
        let placed = Eye::new(scene, naive).bone(id, bone);
        assert!(
            placed.is_none_or(|placed| is_close(one, placed)),
            "bone {bone} of {id} is at {one}, not {placed:?}"
        );
        assert!(all.get(bone).is_none_or(|&same| bits(same) == bits(one)));
    }
    for (bone, read) in scene.pose(id).unwrap().enumerate() {
        assert_eq!(scene.bone_transform(id, bone), Ok(read));
        assert!(!matches!(object.pose[bone], Own::Written(written) if written != read));
    }
}

fn skin(scene: &Scene, naive: &Naive, id: ObjectId) {
    assert_eq!(scene.skin(id).unwrap(), naive.objects[&id].skin.as_ref());
    let Some(skin) = &naive.objects[&id].skin else {
        return;
    };
    let (own, bone) = (skin.skeleton(), skin.bones()[0]);
    let joint = match naive.poser(id) {
        None => Some(scene.world(id).unwrap().as_daffine3() * rest_between(own, bone, None)),
        Some(poser) => {
            let theirs = naive.skeleton(poser).unwrap();
            shared(own, bone, theirs).map(|found| {
                let world = scene.bone_world(poser, found).unwrap().as_daffine3();
                resized(world, rest_scale(own, bone) / rest_scale(theirs, found))
            })
        }
    };
    let inverse_bind = Affine3A::from(crate::common::calls::turned()).as_daffine3();
    match (joints(scene, id), joint) {
        (Some(got), Some(want)) => assert!(is_close(got[0], want * inverse_bind)),
        (got, want) => assert!(got.is_none() && want.is_none()),
    }
}

fn inheritance(scene: &Scene, naive: &Naive, id: ObjectId) {
    let (object, flags, own) = (
        &naive.objects[&id],
        scene.flags(id).unwrap(),
        scene.own_flags(id).unwrap(),
    );
    for bit in 0..32 {
        let flag = Flags::from_bits_retain(1 << bit);
        assert_eq!(
            (flags.contains(flag), scene.flag_supplier(id, flag).unwrap()),
            naive.flag(id, bit)
        );
        assert_eq!(
            [own.on.contains(flag), own.off.contains(flag)],
            [true, false].map(|on| object.flags[bit] == Some(on))
        );
    }
    assert_eq!(
        values(scene, id),
        std::array::from_fn(|kind| naive.value(id, kind))
    );
    assert_eq!(
        scene
            .own_attribute::<Load>(id)
            .unwrap()
            .copied()
            .map(Value::Load),
        object.values[0]
    );
    assert_eq!(scene.drawable(id).unwrap(), object.drawable);
    match (scene.clip(id).unwrap(), clip(scene, naive, id)) {
        (Some(got), Some(want)) => {
            assert!(got.min.abs_diff_eq(want.min, 1e-2) && got.max.abs_diff_eq(want.max, 1e-2))
        }
        (got, want) => assert_eq!(got, want),
    }
}

fn clip(scene: &Scene, naive: &Naive, id: ObjectId) -> Option<Rect> {
    let inherits_from = std::iter::successors(Some(id), |&id| naive.inflow(id, 34));
    let moving = inherits_from.filter_map(|setter| {
        let Value::Clip(ClipRect(Rect { min, max })) = naive.objects[&setter].values[2]? else {
            unreachable!()
        };
        let world = scene.world(setter).unwrap();
        let corners = [min, max, min.with_x(max.x), min.with_y(max.y)]
            .map(|corner| world.transform_point3(corner.extend(0.0)).truncate());
        Some(Rect {
            min: corners.into_iter().reduce(glam::Vec2::min)?,
            max: corners.into_iter().reduce(glam::Vec2::max)?,
        })
    });
    let fixed = naive.value(id, 5).map(|(value, _)| match value {
        Value::WorldClip(clip) => clip.0,
        _ => unreachable!(),
    });
    moving.chain(fixed).reduce(Rect::intersection)
}

fn edges(scene: &Scene, naive: &Naive, id: ObjectId, mask: Mask) {
    let sources = |id| naive.sources(id);
    let direct = |sources: &dyn Fn(ObjectId) -> BTreeSet<ObjectId>| {
        naive.select(|other| sources(other).contains(&id))
    };
    assert_lists(scene.sources(id), sources(id));
    assert_lists(scene.dependents(id), direct(&sources));
    assert_lists(
        scene.all_dependents(id),
        naive.closure(direct(&sources), sources),
    );

    let placing = |id| {
        let pulling = naive.objects[&id]
            .pulling()
            .into_iter()
            .map(|(anchor, _)| anchor);
        let aim = naive.binder(id).and_then(|binder| binder.aim.as_ref());
        pulling
            .chain(aim.map(|aim| &aim.target))
            .map(|anchor| anchor.object)
            .collect()
    };
    assert_lists(
        scene.all_dependents_by(id, Channels::TRANSFORM),
        naive.closure(direct(&placing), placing),
    );
    let lending = |id| {
        (0..CHANNELS)
            .filter(|bit| mask >> bit & 1 == 1)
            .filter_map(|bit| naive.inflow(id, bit))
            .collect()
    };
    assert_lists(scene.dependents_by(id, channels(mask)), direct(&lending));
    assert_lists(
        scene.all_dependents_by(id, channels(mask)),
        naive.closure(direct(&lending), lending),
    );

    if let Some(skeleton) = naive.skeleton(id) {
        let bone = mask as usize % skeleton.names().len();
        let is_there = |on: usize| {
            on == bone || on >= skeleton.bone_count() && skeleton.parent(on) == Some(bone)
        };
        let held_where = |is_there: &dyn Fn(usize) -> bool| {
            naive.select(|other| {
                let moved_by = naive
                    .binder(other)
                    .and_then(|binder| binder.moved_by.clone());
                let is_moved = matches!(moved_by, Some(BoneRef::Index(bone)) if is_there(bone));
                let holds = |anchor: &Anchor| {
                    anchor.object == id && (is_moved || index(anchor).is_some_and(is_there))
                };
                naive.objects[&other]
                    .pulling()
                    .iter()
                    .any(|(anchor, _)| holds(anchor))
            })
        };
        let held = held_where(&is_there);
        assert_lists(scene.dependents_on(id, bone), held.clone());
        assert_lists(
            scene.all_dependents_on(id, bone),
            naive.closure(held, sources),
        );
        let below = held_where(&|on| upward(skeleton, on).any(|above| above == bone));
        assert_lists(scene.dependents_below(id, bone), below.clone());
        assert_lists(
            scene.all_dependents_below(id, bone),
            naive.closure(below, sources),
        );
    }

    let mut binder = scene.binder(id).unwrap();
    for anchor in binder.iter_mut().flat_map(anchors_mut) {
        anchor.bone = anchor.bone.take().map(|bone| {
            naive
                .skeleton(anchor.object)
                .unwrap()
                .find(bone)
                .unwrap()
                .into()
        });
    }
    if let Some(Binder {
        base: Base::Anchor(anchor),
        moved_by: Some(bone),
        ..
    }) = &mut binder
    {
        *bone = naive
            .skeleton(anchor.object)
            .unwrap()
            .find(bone.clone())
            .unwrap()
            .into();
    }
    // As text, because a loaded custom rule is a copy.
    assert_eq!(format!("{binder:?}"), format!("{:?}", naive.binder(id)));
    for (channel, lent) in naive.objects[&id].lent.iter().enumerate().skip(28).take(8) {
        let found = scene
            .channel_binders(id)
            .unwrap()
            .iter()
            .filter(|binder| binder.channels.contains(channels(1 << channel)));
        assert_eq!(
            found
                .map(|binder| (binder.source, binder.lasting))
                .collect::<Vec<_>>(),
            Vec::from_iter(*lent)
        );
    }
}

/// Checks that each listed object passes the flags, and that only a limit or a clip leaves one out.
pub fn drawn(scene: &Scene, naive: &Naive, list: &mut DrawList) -> String {
    list.build(scene, Camera::at(Vec3::ZERO), Pass::MAIN)
        .unwrap();
    for (&id, object) in &naive.objects {
        let in_range = match naive.value(id, 1) {
            Some((Value::Distance(ViewDistance::FromEach(limit)), _)) => {
                distance(scene, naive, [id].into(), id) <= limit
            }
            Some((Value::Distance(limit), setter)) => {
                let has_own =
                    naive.objects[&setter].skin.is_some() && joints(scene, setter).is_some();
                let skinned = naive.select(|part| {
                    if has_own {
                        part == setter
                    } else {
                        naive.poser(part) == Some(setter)
                    }
                });
                distance(scene, naive, skinned, setter) <= limit.limit()
            }
            _ => true,
        };
        let passes =
            object.drawable.is_some() && naive.flag(id, 0).0 && naive.flag(id, 1).0 && in_range;
        let batch = list
            .batches()
            .find(|batch| batch.items.iter().any(|item| item.object == id));
        assert!(
            batch.is_some() == passes || passes && clip(scene, naive, id).is_some(),
            "{id} at {:?} is wrongly drawn or left out, with {:?}",
            scene.world(id),
            scene.attribute::<ViewDistance>(id)
        );
        if let Some(batch) = batch {
            assert_eq!(
                Value::Material(*batch.material),
                naive
                    .value(id, 3)
                    .map_or(Value::Material(Material::EMPTY), |v| v.0)
            );
            assert_eq!(
                Value::Tint(batch.tint),
                naive.value(id, 4).map_or(Value::Tint(Tint::NONE), |v| v.0)
            );
            assert_eq!(batch.blends, batch.tint.opacity < 1.0);
            assert_eq!(batch.clip, scene.clip(id).unwrap());
        }
    }
    format!("{list:?}")
}

/// From the origin to the nearest joint of any of `skinned`, or without one, to `object`.
fn distance(scene: &Scene, naive: &Naive, skinned: BTreeSet<ObjectId>, object: ObjectId) -> f32 {
    let bind = Affine3A::from(crate::common::calls::turned()).inverse();
    let with_skin = skinned
        .into_iter()
        .filter(|id| naive.objects[id].skin.is_some());
    let joints = with_skin.filter_map(|id| Some(joints(scene, id)?[0] * bind));
    let nearest = joints
        .map(|joint| joint.translation.length())
        .reduce(f32::min);
    nearest.unwrap_or_else(|| scene.world(object).unwrap().translation.length())
}

/// How many places the model had an answer for, and how many it left as being at a pole.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub checked: usize,
    pub at_a_pole: usize,
}

impl Tally {
    fn counting(self, is_checked: bool) -> Self {
        Self {
            checked: self.checked + usize::from(is_checked),
            at_a_pole: self.at_a_pole + usize::from(!is_checked),
        }
    }
}

thread_local!(pub static PLACES: std::cell::Cell<Tally> = const { std::cell::Cell::new(Tally { checked: 0, at_a_pole: 0 }) });
