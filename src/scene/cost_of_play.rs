//! Tests that count the steps of tidying, of single bones, and of writes that have to read.

use fastrand::Rng;

use super::Scene;
use super::cost::{STEP, bind, objects, orders};
use crate::skeleton::Skeleton;
use crate::values::binder::{Binder, Place};
use crate::values::channels::Channels;
use crate::values::flags::Flags;
use crate::values::id::ObjectId;
use crate::values::tint::Tint;
use crate::work::steps;

/// Bones without names, each on the parent that it is given.
fn rigged(bones: usize, parent: impl Fn(usize) -> Option<usize>) -> (Scene, ObjectId) {
    let mut builder = Skeleton::builder();
    for bone in 0..bones {
        builder = builder.bone_by_index("", parent(bone), STEP);
    }
    let mut scene = Scene::new();
    let owner = objects(&mut scene, 1)[0];
    scene
        .set_skeleton(owner, &builder.build().unwrap())
        .unwrap();
    (scene, owner)
}

fn prop_on_each_bone(scene: &mut Scene, owner: ObjectId, bones: usize) -> Vec<ObjectId> {
    let props = objects(scene, bones);
    for (bone, &prop) in props.iter().enumerate() {
        let binder = Binder::to(owner).bone(bone);
        scene.bind(prop, binder, Place::Snap).unwrap();
    }
    props
}

fn chain(links: usize) -> (Scene, Vec<ObjectId>) {
    let mut scene = Scene::new();
    let links = objects(&mut scene, links);
    for pair in links.windows(2) {
        bind(&mut scene, pair[1], pair[0]);
    }
    scene.update();
    (scene, links)
}

/// Ten times the size may cost twice that much more, for a logarithm.
#[track_caller]
fn assert_near_linear<const N: usize>(costs: impl Fn(usize) -> [usize; N]) {
    for (small, large) in costs(1000).into_iter().zip(costs(10_000)) {
        assert!(large <= 20 * small.max(1000), "{small} steps, then {large}");
    }
}

#[test]
fn tidying_costs_each_update_little_and_keeps_up() {
    const CHANGES: usize = 20;
    let mut rng = Rng::with_seed(1);
    let mut scene = Scene::new();
    let mut ids = objects(&mut scene, 40_000);
    // Trees of four. Only the leaves come, go and move.
    for tree in ids.chunks(4) {
        tree[1..]
            .iter()
            .for_each(|&leaf| bind(&mut scene, leaf, tree[0]));
    }
    scene.update();
    for _ in 0..10_000 {
        for change in 0..CHANGES {
            let [from, to] = [(); 2].map(|()| 4 * rng.usize(..ids.len() / 4));
            let leaf = from + rng.usize(1..4);
            if change % 2 == 0 {
                scene.despawn(ids[leaf]).unwrap();
                ids[leaf] = objects(&mut scene, 1)[0];
            }
            bind(&mut scene, ids[leaf], ids[to]);
        }
        let cost = steps(|| _ = scene.update());
        assert!(cost < 30 * CHANGES, "{cost}");
        assert!(scene.graph.ids.rows() < ids.len() * 3 / 2);
    }
    scene.check_invariants();
    assert_eq!(steps(|| _ = scene.update()), 0);
}

#[test]
fn a_scene_that_is_never_updated_uses_its_holes_again() {
    let mut scene = Scene::new();
    let mut ids = std::collections::VecDeque::from(objects(&mut scene, 100));
    for _ in 0..10_000 {
        scene.despawn(ids.pop_front().unwrap()).unwrap();
        ids.extend(objects(&mut scene, 1));
    }
    assert!(scene.graph.ids.rows() <= 200);
}

#[test]
fn one_bone_of_a_level_costs_its_branch() {
    const PARTS: usize = 50_000;
    const DOOR: usize = 30_000;
    let handle = DOOR + 1;
    let parent = |bone: usize| (bone > 0).then_some(if bone == handle { DOOR } else { 0 });
    let (mut scene, level) = rigged(PARTS, parent);
    let parts = prop_on_each_bone(&mut scene, level, PARTS);
    let sign = objects(&mut scene, 1)[0];
    scene.update();
    let open = |scene: &mut Scene, x: f32| {
        let place = crate::Transform::from_xyz(x, 0.0, 0.0);
        scene.set_bone(level, DOOR, place).unwrap();
        scene.update().moved().collect::<Vec<_>>()
    };
    open(&mut scene, 2.0);
    let cost = steps(|| assert_eq!(open(&mut scene, 3.0), parts[DOOR..=handle]));
    assert!(cost < 20, "{cost}");

    for (bone, moved) in [(handle, 3), (0, 2)] {
        let binder = Binder::to(level).bone(bone);
        scene.bind(sign, binder, Place::Snap).unwrap();
        scene.update();
        assert!(steps(|| assert_eq!(open(&mut scene, 4.0).len(), moved)) < 20);
    }
    assert_eq!(scene.world(parts[handle]).unwrap().translation.x, 7.0);
    scene.check_invariants();
}

#[test]
fn setting_each_link_of_a_chain_in_the_world_is_linear() {
    assert_near_linear(|size| {
        let (chain, links) = chain(size);
        let [down, up, _] = orders(&links);
        [down, up].map(|order| {
            let mut scene = chain.clone();
            steps(|| {
                order
                    .iter()
                    .for_each(|&link| scene.set_world(link, STEP).unwrap())
            })
        })
    });
}

#[test]
fn despawning_lasting_sources_that_were_just_edited_is_linear() {
    assert_near_linear(|size| {
        let (mut chain, links) = chain(size);
        let channels = Channels::of::<Tint>() | Channels::from(Flags::VISIBLE);
        for pair in links.windows(2) {
            let lent = channels.clone();
            chain.bind_channels_lasting(pair[1], pair[0], lent).unwrap();
        }
        orders(&links).map(|order| {
            let mut scene = chain.clone();
            let edit_and_despawn = |&link: &ObjectId| {
                scene.set_attribute(link, Tint::default()).unwrap();
                scene.hide(link).unwrap();
                scene.despawn(link).unwrap();
            };
            steps(|| order.iter().for_each(edit_and_despawn))
        })
    });
}

#[test]
fn setting_each_bone_of_a_rope_in_the_world_is_linear() {
    assert_near_linear(|size| {
        let (mut rope, owner) = rigged(size, |bone| bone.checked_sub(1));
        let mut in_model_space = rope.clone();
        let pose = vec![glam::Affine3A::IDENTITY; size];
        in_model_space.set_model_pose(owner, &pose).unwrap();
        rope.update();
        let [down, up, _] = orders(&(0..size).collect::<Vec<_>>());
        let cases = [(&rope, &down), (&rope, &up), (&in_model_space, &up)];
        cases.map(|(scene, order)| {
            let mut scene = scene.clone();
            let set = |&bone: &usize| scene.set_bone_world(owner, bone, STEP).unwrap();
            steps(|| order.iter().for_each(set)) + steps(|| _ = scene.update())
        })
    });
}

#[test]
fn despawning_a_rope_with_props_is_linear() {
    assert_near_linear(|size| {
        let (mut scene, owner) = rigged(size, |bone| bone.checked_sub(1));
        let props = prop_on_each_bone(&mut scene, owner, size);
        let cost = steps(|| _ = scene.despawn(owner));
        let tip = scene.world(props[size - 1]).unwrap();
        assert_eq!(tip.translation.x, size as f32 + 1.0);
        [cost]
    });
}
