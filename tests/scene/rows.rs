//! Nothing that a user can see depends on where objects are stored.

use bindery::*;
use fastrand::Rng;

use crate::common::calls::{Dice, Load, Outcome};
use crate::common::*;

/// All that can be asked of an object, with each list in its order.
fn portrait(scene: &Scene, id: ObjectId) -> impl PartialEq + std::fmt::Debug {
    let finite_bits = |place: glam::Affine3A| place.is_finite().then(|| bits(place));
    let bones = scene.bone_worlds(id).into_iter().flatten();
    (
        finite_bits(scene.world(id).unwrap()),
        bones.map(finite_bits).collect::<Vec<_>>(),
        scene.flags(id).unwrap(),
        scene.attribute::<Load>(id).unwrap(),
        scene.attribute_supplier::<Material>(id).unwrap(),
        scene.sources(id).unwrap().collect::<Vec<_>>(),
        scene.all_dependents(id).unwrap().collect::<Vec<_>>(),
    )
}

fn drawn(scene: &Scene, list: &mut DrawList) -> Vec<ObjectId> {
    list.build(scene, Camera::default(), Pass::MAIN).unwrap();
    list.items().map(|item| item.object).collect()
}

/// Only an update moves rows.
#[test]
fn a_scene_that_is_updated_answers_as_one_that_never_is() {
    let rng = &mut Rng::with_seed(3);
    let [mut played, mut unmoved] = [Scene::new(), Scene::new()];
    let mut lists = [DrawList::new(), DrawList::new()];
    let mut ids = Vec::from(spawn::<1>(&mut played));
    spawn::<1>(&mut unmoved);
    for step in 1..=150_000 {
        let scene = &played;
        let call = Dice {
            rng,
            scene,
            ids: &ids,
        }
        .call(scene.len() < 1500);
        let outcome = call.clone().apply(&mut played);
        assert_eq!(outcome.is_ok(), call.apply(&mut unmoved).is_ok());
        if let Ok(Outcome::Spawned(id)) = outcome {
            ids.push(id);
        }
        if rng.u32(..40) == 0 {
            played.update();
        }
        if step % 5000 == 0 {
            played.update();
            played.check_invariants();
            ids.truncate(1);
            ids.extend(played.objects());
            assert_eq!(played.topological_order(), unmoved.topological_order());
            assert_eq!(
                drawn(&played, &mut lists[0]),
                drawn(&unmoved, &mut lists[1])
            );
            for id in unmoved.objects() {
                assert_eq!(portrait(&played, id), portrait(&unmoved, id), "{id}");
            }
            #[cfg(feature = "serde")]
            {
                crate::common::calls::register();
                let saved = played.to_json().unwrap();
                assert!(saved == unmoved.to_json().unwrap());
                assert!(saved == Scene::from_json(&saved).unwrap().to_json().unwrap());
            }
        }
    }
}

/// Writes that read keep results only where chains and skeletons are deep.
#[test]
fn deep_writes_between_updates_give_the_bits_of_those_right_after_one() -> Test {
    const DEPTH: usize = 60;
    let rng = &mut Rng::with_seed(5);
    let mut lazy = Scene::new();
    let rope = limb(&[("", at(0.0, 0.1, 0.0)); DEPTH]);
    let mut ids = vec![character(&mut lazy, ORIGIN, &rope)];
    for link in 1..DEPTH {
        let id = attach(&mut lazy, Binder::to(ids[link - 1]), at(0.1, 0.0, 0.0));
        lazy.set_skeleton(id, &rope)?;
        ids.push(id);
    }
    let mut eager = lazy.clone();
    for step in 1..=20_000 {
        let link = rng.usize(1..DEPTH);
        let (id, above, bone) = (ids[link], ids[link - 1], rng.usize(..DEPTH));
        let place = at(rng.f32(), rng.f32(), rng.f32()).with_rotation(random_rotation(rng));
        let binder = match rng.u32(..8) {
            0 => Binder::to(above).bone(bone),
            1 => Binder::to(above).share_pose(),
            _ => Binder::to(above),
        };
        let choice = rng.u32(..20);
        let outcomes = [&mut lazy, &mut eager].map(|scene| match choice {
            0 => scene.unbind(id),
            1..5 => scene.bind(id, binder.clone(), Place::KeepWorld),
            5 => scene.bind(id, binder.clone(), Place::KeepLocal),
            6..8 => scene.set_local(id, place),
            8..12 => scene.set_world(id, place),
            12..14 => scene.set_bone(id, bone, place),
            _ => scene.set_bone_world(id, bone, place),
        });
        assert_eq!(outcomes[0].is_ok(), outcomes[1].is_ok());
        eager.update();
        if rng.u32(..100) == 0 {
            lazy.update();
        }
        if step % 20 == 0 {
            assert_eq!(portrait(&lazy, id), portrait(&eager, id), "step {step}");
        }
    }
    lazy.check_invariants();
    Ok(())
}
