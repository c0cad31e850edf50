//! Tests that count the steps of journals and patches.

use super::Scene;
use super::cost::{STEP, bind, objects};
use crate::math::transform::Transform;
use crate::patch::{Interest, Journal, Patch, Replica};
use crate::skeleton::Skeleton;
use crate::values::id::ObjectId;
use crate::work::steps;

const ELSEWHERE: Transform = Transform::from_xyz(0.0, 2.0, 0.0);

/// A chain, whose first link carries all the others.
fn chain(count: usize, ticks: bool) -> (Scene, Vec<ObjectId>) {
    let mut scene = Scene::new();
    let links = objects(&mut scene, count);
    for pair in links.windows(2) {
        bind(&mut scene, pair[1], pair[0]);
    }
    if ticks {
        scene.tick(0.1).unwrap();
    }
    scene.update();
    (scene, links)
}

/// The steps that the writes of `frame` take to commit, to apply, to replicate and to undo.
fn costs(mut scene: Scene, frame: impl FnOnce(&mut Scene)) -> [usize; 4] {
    let mut journal = Journal::new(&mut scene);
    let (mut follower, mut client, mut replica) = (Scene::new(), Scene::new(), Replica::new());
    let whole = Patch::of_scene(&scene);
    follower.apply(&whole).unwrap();
    replica.apply(&mut client, &whole).unwrap();
    // The first tick after a beginning looks at every object's past.
    for _ in 0..2 {
        if let Some(seconds) = scene.transforms.step() {
            scene.tick(seconds).unwrap();
        }
        let patch = journal.commit(&mut scene);
        follower.apply(&patch).unwrap();
        replica.apply(&mut client, &patch).unwrap();
        follower.update();
        client.update();
    }
    frame(&mut scene);
    scene.update();
    let mut patch = None;
    let commit = steps(|| patch = Some(journal.commit(&mut scene)));
    let patch = patch.unwrap();
    assert!(!patch.is_empty());
    [
        commit,
        steps(|| follower.apply(&patch).unwrap()),
        steps(|| replica.apply(&mut client, &patch).unwrap()),
        steps(|| scene.apply(&patch.inverse()).unwrap()),
    ]
}

/// `cost` is given the size of its scene.
#[track_caller]
fn assert_ignores_size(cost: impl Fn(usize) -> [usize; 4]) {
    let (small, large) = (cost(100), cost(10_000));
    assert_eq!(small, large);
    assert!(
        small.iter().all(|steps| (1..40).contains(steps)),
        "{small:?}"
    );
}

#[test]
fn a_move_costs_neither_the_scene_nor_what_it_carries() {
    for ticks in [false, true] {
        assert_ignores_size(|count| {
            let (scene, links) = chain(count, ticks);
            costs(scene, |scene| {
                if ticks {
                    scene.tick(0.1).unwrap();
                }
                scene.set_local(links[0], ELSEWHERE).unwrap();
            })
        });
    }
}

#[test]
fn hiding_costs_nothing_for_those_that_inherit_it() {
    assert_ignores_size(|count| {
        let (scene, links) = chain(count, false);
        costs(scene, |scene| scene.hide(links[0]).unwrap())
    });
}

#[test]
fn a_new_prop_does_not_cost_its_ancestors() {
    assert_ignores_size(|count| {
        let (scene, links) = chain(count, false);
        costs(scene, |scene| {
            let prop = scene.spawn(STEP).unwrap();
            bind(scene, prop, links[count - 1]);
        })
    });
}

#[test]
fn applying_one_bone_does_not_cost_the_skeleton() {
    assert_ignores_size(|count| {
        let (mut scene, links) = chain(1, false);
        let bones = (0..count).fold(Skeleton::builder(), |builder, _| {
            builder.bone_by_index("", None, STEP)
        });
        scene
            .set_skeleton(links[0], &bones.build().unwrap())
            .unwrap();
        scene.update();
        costs(scene, |scene| {
            scene.set_bone(links[0], 7, ELSEWHERE).unwrap()
        })
    });
}

#[test]
fn turning_a_chain_round_in_one_patch_is_linear() {
    let (scene, links) = chain(10_000, false);
    let costs = costs(scene, |scene| {
        for pair in links.windows(2) {
            scene.unbind(pair[1]).unwrap();
            bind(scene, pair[0], pair[1]);
        }
    });
    assert!(
        costs.iter().all(|&cost| cost < 20 * links.len()),
        "{costs:?}"
    );
}

#[test]
fn narrowing_does_not_cost_what_is_out_of_view() {
    let cost = |count| {
        let (mut scene, links) = chain(count, false);
        let (mut journal, mut interest) = (Journal::new(&mut scene), Interest::new());
        [0..5, 2..7].map(|visible| {
            scene.set_local(links[3], ELSEWHERE).unwrap();
            let patch = journal.commit(&mut scene);
            steps(|| _ = interest.narrow(&journal, &patch, links[visible].to_vec()))
        })
    };
    assert_eq!(cost(100), cost(10_000));
    assert!(cost(100).iter().all(|&steps| steps > 0));
}
