//! Allocations, counted.

use allocation_counter::measure;
use bindery::*;
use fastrand::Rng;

use crate::common::calls::{Call, Centroid, Dice, Load, Outcome, SKELETONS};
use crate::common::*;

/// Uses every kind of storage. Returns a character, a prop and a blend.
fn furnished(scene: &mut Scene) -> [ObjectId; 3] {
    let [hero, coat] = [0, 2].map(|skeleton| character(scene, ORIGIN, &SKELETONS[skeleton]));
    scene
        .bind(coat, Binder::to(hero).share_pose(), Place::Snap)
        .unwrap();
    let sword = attach(scene, Binder::to(hero).bone("grip"), ORIGIN);
    let blend = attach(
        scene,
        Binder::blend([hero, coat, sword].map(|id| BlendSource::new(id, 1.0))),
        ORIGIN,
    );
    let custom = attach(
        scene,
        Binder::custom(Centroid(1.0), [blend; 20]).aim(Aim::at(hero)),
        ORIGIN,
    );
    scene
        .bind_channels(custom, sword, Channels::of::<Load>())
        .unwrap();
    scene
        .set_drawable(custom, Drawable::new(Handle(1)))
        .unwrap();
    [hero, sword, blend]
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut scene = Scene::new();
    let groups: Vec<_> = (0..100).map(|_| furnished(&mut scene)).collect();
    let mut frame = |number: usize| -> Result<()> {
        for &[hero, sword, blend] in &groups[..if number.is_multiple_of(2) { 100 } else { 2 }] {
            scene.set_locals(&[hero], &[at(number as f32, 0.0, 0.0)])?;
            scene.set_pose(hero, SKELETONS[0].rest_pose())?;
            scene.bind(sword, Binder::to(hero).bone(number % 3), Place::KeepWorld)?;
            scene.set_weights(blend, &[1.0, (number % 3) as f32, 1.0])?;
            scene.set_flags(hero, Flags::VISIBLE, number % 4 < 2)?;
            scene.set_attribute(hero, Load(number as i32))?;
            let spark = attach(&mut scene, Binder::to(sword), ORIGIN);
            scene.world(spark)?;
            scene.despawn(spark)?;
        }
        assert!(scene.update().moved().count() > 0);
        Ok(())
    };
    (0..12).try_for_each(&mut frame).unwrap();
    assert_eq!(
        measure(|| (12..24).try_for_each(&mut frame).unwrap()).count_total,
        0
    );
}

#[test]
fn a_rollback_allocates_nothing_once_capacities_suffice() {
    let mut scene = Scene::new();
    let groups: Vec<_> = (0..100).map(|_| furnished(&mut scene)).collect();
    scene.set_attribute(groups[0][0], Material::EMPTY).unwrap();
    let snapshot = scene.clone();
    for round in 0..4 {
        scene.update();
        for &[hero, _, blend] in groups.iter().step_by(3) {
            scene.set_weights(blend, &[1.0, 2.0, 3.0]).unwrap();
            scene.set_attribute(blend, Load(1)).unwrap();
            scene.despawn(hero).unwrap();
        }
        furnished(&mut scene);
        scene.update();
        let allocations = measure(|| scene.clone_from(&snapshot)).count_total;
        assert!(
            round < 2 || allocations == 0,
            "{allocations} in round {round}"
        );
    }
}

/// `SOAK_CALLS=10000000 cargo test --release --test scene soak -- --nocapture` is the full run.
#[test]
fn a_soak_of_random_calls_keeps_the_invariants_and_memory_flat() {
    let calls = std::env::var("SOAK_CALLS").map_or(400_000, |calls| calls.parse().unwrap());
    let rng = &mut Rng::with_seed(7);
    let (mut scene, mut snapshot, mut list) = (Scene::new(), Scene::new(), DrawList::new());
    let mut ids = Vec::from(spawn::<1>(&mut scene));
    let mut run = |calls: usize| {
        for step in 1..=calls {
            let call = Dice {
                rng,
                scene: &scene,
                ids: &ids,
            }
            .call(scene.len() < 300);
            if let Ok(Outcome::Spawned(id)) = Call::apply(call, &mut scene) {
                ids.push(id);
            }
            match rng.u32(..5000) {
                0 => snapshot.clone_from(&scene),
                1 if !snapshot.is_empty() => scene.clone_from(&snapshot),
                2..40 => _ = scene.update(),
                40..50 => list.build(&scene, Camera::default(), Pass::MAIN).unwrap(),
                _ => {}
            }
            if step % 1000 == 0 {
                scene.check_invariants();
                ids.truncate(1);
                ids.extend(scene.objects());
            }
        }
    };
    let first = measure(|| run(calls / 4)).bytes_current;
    let rest = measure(|| run(calls - calls / 4)).bytes_current;
    println!("{first} bytes after a quarter of {calls} calls, and {rest} more after the rest");
    assert!(rest < first / 2);
}

#[test]
fn a_scene_that_has_shrunk_holds_a_few_bytes_for_each_retired_id() {
    let held_after = |objects: usize| {
        let mut scene = Scene::new();
        let live = || {
            let groups: Vec<_> = (0..objects / 5).map(|_| furnished(&mut scene)).collect();
            scene.update();
            let newest_kept = groups[200][0];
            let leaving: Vec<_> = scene.objects().filter(|&id| id >= newest_kept).collect();
            for &id in leaving.iter().rev() {
                scene.despawn(id).unwrap();
            }
            scene.update();
            scene.update();
        };
        let bytes = measure(live).bytes_current;
        scene.check_invariants();
        assert_eq!(scene.len(), 1000);
        bytes as usize
    };
    let (small, shrunk) = (held_after(1005), held_after(200_000));
    assert!(shrunk < 2 * small + 12 * 200_000, "{small} and {shrunk}");
}
