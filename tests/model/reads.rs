//! Comparing every read of a scene with the naive model.

use std::collections::{BTreeMap, BTreeSet};

use bindery::glam::{Affine3A, Vec3};
use bindery::petgraph::algo::toposort;
use bindery::*;

use crate::common::calls::{CHANNELS, Load, Mask, Value, channels};
use crate::common::{bits, sorted};
use crate::maths::{self, is_close, is_regular};
use crate::naive::{Naive, base_anchors, index};
use crate::writes::anchors_mut;

/// All that a renderer could copy of one object, to the bit.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub world: [u32; 12],
    pub bones: Vec<[u32; 12]>,
    pub looks: (Flags, [Option<Value>; 4], Option<Handle>),
}

pub type View = BTreeMap<ObjectId, Seen>;

fn values(scene: &Scene, id: ObjectId) -> [Option<(Value, ObjectId)>; 4] {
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
        looks: (
            scene.flags(id).unwrap(),
            values(scene, id).map(|v| Some(v?.0)),
            scene.drawable(id).unwrap().map(|d| d.mesh),
        ),
    };
    naive.objects.keys().map(|&id| (id, seen(id))).collect()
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
    assert!(is_close(
        scene.local(id).unwrap(),
        object.local.as_daffine3()
    ));
    assert!(
        is_close(world, naive.world(scene, id)),
        "{id} is at {world}, not {}",
        naive.world(scene, id)
    );
    let placed = naive
        .binder(id)
        .and_then(|binder| maths::place(scene, binder, object.local));
    assert!(
        placed.is_none_or(|placed| is_close(world, placed)),
        "{id} is at {world}, not {placed:?}, by {:?}",
        naive.binder(id)
    );

    match scene.world(other).map(|frame| frame.as_daffine3()) {
        Ok(frame) if is_regular(frame.matrix3) == Some(true) => {
            // An aim or a blend near a tie may come out differently about another origin.
            let is_sure = |&id: &ObjectId| {
                naive
                    .binder(id)
                    .is_none_or(|b| maths::place(scene, b, naive.objects[&id].local).is_some())
            };
            let relative = scene.relative(id, other);
            assert!(
                !naive.objects.keys().all(is_sure)
                    || is_close(relative.unwrap(), frame.inverse() * world.as_daffine3())
            );
        }
        Ok(frame) if is_regular(frame.matrix3).is_none() => {}
        _ => assert!(scene.relative(id, other).is_err()),
    }

    assert_eq!(scene.skeleton(id).unwrap(), object.skeleton.as_ref());
    let Some(skeleton) = &object.skeleton else {
        return assert!(scene.bone_worlds(id).is_err());
    };
    let all: Vec<_> = scene.bone_worlds(id).unwrap().collect();
    for bone in 0..skeleton.names().len() {
        let one = scene.bone_world(id, bone).unwrap();
        assert!(
            is_close(one, naive.bone(scene, id, bone)),
            "bone {bone} of {id}"
        );
        assert!(all.get(bone).is_none_or(|&same| bits(same) == bits(one)));
    }
    let inverse = Affine3A::from_translation(Vec3::X);
    let skin = Skin::new(skeleton, [(all.len() - 1, inverse)]).unwrap();
    assert!(is_close(
        scene.skinning_matrices(id, &skin).unwrap().next().unwrap(),
        (all[all.len() - 1] * inverse).as_daffine3()
    ));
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
        [0, 1, 2, 3].map(|kind| naive.value(id, kind))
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

    let placing = |id| naive.placing_sources(id);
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
        let holds = |binder| {
            base_anchors(binder)
                .iter()
                .any(|anchor| anchor.object == id && index(anchor).is_some_and(is_there))
        };
        let held = naive.select(|other| naive.binder(other).is_some_and(holds));
        assert_lists(scene.dependents_on(id, bone), held.clone());
        assert_lists(
            scene.all_dependents_on(id, bone),
            naive.closure(held, sources),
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
                scene.world(id).unwrap().translation.length() <= limit
            }
            Some((Value::Distance(distance), setter)) => {
                scene.world(setter).unwrap().translation.length() <= distance.limit()
            }
            _ => true,
        };
        let passes =
            object.drawable.is_some() && naive.flag(id, 0).0 && naive.flag(id, 1).0 && in_range;
        let batch = list
            .batches()
            .find(|batch| batch.items.iter().any(|item| item.object == id));
        assert!(batch.is_some() == passes || passes && naive.value(id, 2).is_some());
        if let Some(batch) = batch {
            assert_eq!(
                Value::Material(*batch.material),
                naive
                    .value(id, 3)
                    .map_or(Value::Material(Material::EMPTY), |v| v.0)
            );
            assert_eq!(
                batch.clip.map(|rect| Value::Clip(ClipRect(rect))),
                naive.value(id, 2).map(|v| v.0)
            );
        }
    }
    format!("{list:?}")
}
