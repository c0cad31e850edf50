//! Spawning a model into an object that is there already, and swapping it for another.

use bindery::gltf::{Instance, Model};
use bindery::*;
use serde_json::json;

use crate::common::*;
use crate::file::{File, drawn, small_knight, spawned};

/// A figure with a mesh on each of these bones, each a step above the last, in this unit.
fn figure(bones: &[&str], unit: f32) -> Model {
    let mut nodes = vec![json!({"name": "rig", "scale": [unit, unit, unit], "children": [1]})];
    for (index, name) in bones.iter().enumerate() {
        let mut node = json!({"name": name, "mesh": 0, "translation": [0, 1.0 / unit, 0]});
        if index + 1 < bones.len() {
            node["children"] = json!([index + 2]);
        }
        nodes.push(node);
    }
    let file = File::new(&[0], nodes.into()).with("meshes", json!([{"primitives": [{}]}]));
    file.read().unwrap()
}

fn parts(instance: &Instance) -> Vec<ObjectId> {
    instance.parts.iter().map(|part| part.object).collect()
}

fn is_drawn(scene: &Scene, object: ObjectId) -> bool {
    let list = drawn(scene).unwrap();
    list.items().any(|item| item.object == object)
}

#[test]
fn a_hat_waits_for_its_model_and_stays_on_through_two_swaps() -> Test {
    let mut scene = Scene::new();
    let hero = scene.spawn(at(10.0, 0.0, 0.0))?;
    let hat = scene.spawn(scaled(2.0, 2.0, 2.0))?;
    scene.set_name(hero, "hero")?;
    scene.set_drawable(hat, Drawable::new(Handle(0)))?;
    scene.bind(hat, Binder::to(hero).bone("head").when_ready(), Place::Hold)?;
    assert!(!is_drawn(&scene, hat));

    let models = [
        (figure(&["hips", "neck", "head"], 0.01), 3.0),
        (figure(&["hips"], 1.0), 3.0),
        (figure(&["hips", "head"], 1.0), 2.0),
    ];
    for (model, height) in models {
        #[cfg(feature = "serde")]
        {
            scene = Scene::from_json(scene.to_json()?)?;
        }
        let instance = model.spawn_into(&mut scene, hero)?;
        assert_eq!((instance.object, scene.name(hero)?), (hero, Some("hero")));
        let mut all = parts(&instance);
        all.extend([hero, hat]);
        assert_eq!(sorted(scene.objects()), sorted(all));
        assert!(is_drawn(&scene, hat));
        assert_at(&scene, hat, [10.0, height, 0.0]);
        assert_near(world(&scene, hat).y_axis, [0.0, 2.0, 0.0]);
        scene.check_invariants();
    }
    Ok(())
}

#[test]
fn parts_have_the_names_of_their_nodes() -> Test {
    let (scene, knight) = spawned(&small_knight().read()?)?;
    let body = knight.parts_named("Body")?.iter().map(|part| part.object);
    assert_eq!(sorted(scene.objects_named("Body")), sorted(body));
    assert_eq!(scene.name(knight.object)?, None);
    Ok(())
}

#[test]
fn a_swap_takes_the_old_parts_and_leaves_what_the_game_has_bound() -> Test {
    let model = small_knight().read()?;
    let (mut scene, old) = spawned(&model)?;
    let hero = old.object;
    let kept = old.parts_named("1H_Sword")?[0].object;
    let lost = old.parts_named("2H_Sword")?[0].object;
    let in_hand = Binder::to(hero).bone("handslot.r");
    scene.bind(kept, in_hand.clone(), Place::KeepLocal)?;
    let torch = attach(&mut scene, in_hand.despawn_with_source(), ORIGIN);
    let gem = attach(&mut scene, Binder::to(lost), at(0.0, 3.0, 0.0));
    let like_a_part = scene.binder(lost)?.unwrap();
    let axe = attach(&mut scene, like_a_part.clone(), ORIGIN);
    scene.bind(lost, like_a_part, Place::KeepLocal)?;
    let pet = model.spawn(&mut scene, ORIGIN)?;
    scene.bind(pet.object, Binder::to(hero), Place::Snap)?;
    scene.update();

    let new = model.spawn_into(&mut scene, hero)?;
    let mut all = vec![hero, kept, torch, gem, axe, pet.object];
    all.extend(parts(&new));
    all.extend(parts(&pet));
    assert_eq!(sorted(scene.objects()), sorted(all));
    assert_eq!(scene.binder(gem)?, None);
    assert_at(&scene, gem, [0.0, 3.0, 0.0]);
    let gone = parts(&old).into_iter().filter(|&part| part != kept);
    assert_eq!(sorted(scene.update().removed()), sorted(gone));
    Ok(())
}

#[test]
fn a_swap_that_fails_changes_nothing() -> Test {
    let (mut scene, old) = spawned(&figure(&["hips", "head"], 1.0))?;
    let hat = attach(&mut scene, Binder::to(old.object).bone("head"), ORIGIN);
    scene.set_name(hat, "hat")?;
    let gone = scene.spawn(ORIGIN)?;
    scene.despawn(gone)?;
    scene.update();
    let mut before = scene.clone();

    let far = figure(&["hips"], 1.0);
    assert_fails(
        far.spawn_into(&mut scene, old.object),
        &["\"head\"", "\"hat\""],
    );
    assert_fails(far.spawn_into(&mut scene, gone), &["not in the scene"]);
    assert_eq!(sorted(scene.objects()), sorted(before.objects()));
    assert_at(&scene, hat, [0.0, 2.0, 0.0]);
    let changes = scene.update();
    assert_eq!(changes.changed().count() + changes.moved().count(), 0);
    assert_eq!(scene.spawn(ORIGIN)?, before.spawn(ORIGIN)?);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn the_model_of_a_prefabs_copy_can_be_swapped() -> Test {
    let (mut scene, original) = spawned(&figure(&["hips", "neck", "head"], 1.0))?;
    let added = scene.add_prefab(&Prefab::of_scene(&scene))?;
    figure(&["hips"], 1.0).spawn_into(&mut scene, added.ids[&original.object])?;
    for part in parts(&original) {
        assert!(scene.contains(part) && !scene.contains(added.ids[&part]));
    }
    Ok(())
}
