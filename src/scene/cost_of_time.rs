//! Tests that count the steps of ticks, jumps and frames in between.

use super::Scene;
use super::cost::{STEP, bind, objects};
use crate::math::transform::Transform;
use crate::skeleton::Skeleton;
use crate::values::binder::{Binder, Place};
use crate::values::id::ObjectId;
use crate::work::steps;

const AWAY: Transform = Transform::from_xyz(9.0, 0.0, 0.0);

/// Characters with a prop each, at rest in a scene that ticks.
fn crowd(count: usize) -> (Scene, Vec<ObjectId>) {
    let skeleton = Skeleton::builder()
        .bone("hand", None, STEP)
        .build()
        .unwrap();
    let mut scene = Scene::new();
    let heroes = objects(&mut scene, count);
    for (prop, &hero) in objects(&mut scene, count).into_iter().zip(&heroes) {
        scene.set_skeleton(hero, &skeleton).unwrap();
        bind(&mut scene, prop, hero);
    }
    for _ in 0..2 {
        scene.update();
        scene.tick(0.1).unwrap();
    }
    (scene, heroes)
}

fn follower(scene: &mut Scene, binder: Binder) -> ObjectId {
    let object = scene.spawn(AWAY).unwrap();
    scene.bind(object, binder, Place::Snap).unwrap();
    object
}

/// A hundred times the scene may cost twice as much, for the words of its sets.
#[track_caller]
fn assert_flat<const N: usize>(costs: impl Fn(usize) -> [usize; N]) {
    for (small, large) in costs(500).into_iter().zip(costs(50_000)) {
        assert!(
            small > 0 && large <= 2 * small,
            "{small} steps, then {large}"
        );
    }
}

#[test]
fn a_step_costs_what_moves_in_it() {
    assert_flat(|count| {
        let (mut scene, heroes) = crowd(count);
        follower(&mut scene, Binder::to(heroes[0]).lag(0.1));
        follower(&mut scene, Binder::to(heroes[1]).over(1.0));
        scene.update();
        scene.tick(0.1).unwrap();
        for &hero in &heroes[..10] {
            scene.set_local(hero, AWAY).unwrap();
            scene.set_bone(hero, "hand", AWAY).unwrap();
        }
        [
            steps(|| scene.teleport(heroes[0], STEP).unwrap()),
            steps(|| _ = scene.between(0.5).unwrap()),
            steps(|| _ = scene.update()),
            steps(|| _ = scene.between(0.5).unwrap()),
            steps(|| _ = scene.velocity(heroes[3]).unwrap()),
            steps(|| scene.tick(0.1).unwrap()),
        ]
    });
}

#[test]
fn a_scene_that_has_come_to_rest_costs_nothing() {
    let (mut scene, heroes) = crowd(5000);
    scene
        .set_locals(&heroes, &vec![AWAY; heroes.len()])
        .unwrap();
    scene.update();
    scene.tick(0.1).unwrap();
    // What a step wrote is copied one step later, unless it is written again.
    scene.tick(0.1).unwrap();
    let cost = steps(|| {
        scene.update();
        scene.between(0.5).unwrap();
        scene.tick(0.1).unwrap();
    });
    assert!(cost < 10, "{cost} steps");
}

#[test]
fn what_has_settled_is_neither_placed_nor_listed() {
    let (mut scene, heroes) = crowd(500);
    for &hero in &heroes {
        follower(&mut scene, Binder::to(hero).lag(0.1));
        follower(&mut scene, Binder::to(hero).over(1.0));
    }
    scene.tick(0.1).unwrap();
    scene
        .set_locals(&heroes, &vec![AWAY; heroes.len()])
        .unwrap();
    for _ in 0..40 {
        scene.update();
        scene.tick(0.1).unwrap();
    }
    for seconds in [0.1, 0.0, 0.07] {
        scene.tick(seconds).unwrap();
        let cost = steps(|| {
            assert_eq!(scene.update().moved().count(), 0);
            scene.between(0.5).unwrap();
        });
        assert!(cost < 10, "{cost} steps");
    }
}

#[test]
fn a_teleport_above_a_lagging_chain_costs_its_length_once() {
    let cost = |links: usize| {
        let mut scene = Scene::new();
        let top = objects(&mut scene, 1)[0];
        (0..links).fold(top, |above, _| {
            follower(&mut scene, Binder::to(above).lag(0.1))
        });
        scene.tick(0.1).unwrap();
        steps(|| scene.teleport(top, AWAY).unwrap())
    };
    let (short, long) = (cost(200), cost(2000));
    assert!(long <= 20 * short, "{short} steps, then {long}");
}
