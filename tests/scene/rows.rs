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
