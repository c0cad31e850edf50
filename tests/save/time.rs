//! Saving in the middle of a step.

use bindery::glam::Vec3;
use bindery::*;
use serde_json::{Value, json};

use crate::common::*;

/// Every kind of past. The objects are the hero, a sword, a camera, a coat, a gun and a spark.
fn in_mid_step() -> Result<(Scene, [ObjectId; 6])> {
    let mut scene = Scene::new();
    let body = limb(&[("hand", at(1.0, 0.0, 0.0))]);
    let hero = character(&mut scene, ORIGIN, &body);
    let sword = character(
        &mut scene,
        at(4.0, 0.0, 0.0),
        &limb(&[("grip", at(0.0, -0.5, 0.0))]),
    );
    scene.bind(
        sword,
        Binder::to(hero).bone("hand").by("grip").over(1.0),
        Place::Hold,
    )?;
    let both = Binder::blend([hero, sword].map(|id| BlendSource::new(id, 1.0)));
    let camera = attach(
        &mut scene,
        both.aim(Aim::at(hero).cone(0.5)).lag(0.2),
        at(0.0, 1.0, 5.0),
    );
    let coat = character(&mut scene, at(0.0, 3.0, 0.0), &body);
    scene.bind(coat, Binder::to(hero).share_pose().over(0.7), Place::Snap)?;
    let aim = Aim::at(sword).hinge(Vec3::Y, -0.5..=1.5);
    let gun = attach(
        &mut scene,
        Binder::to(hero).follow(Follow::RigidWithMirror).aim(aim),
        ORIGIN,
    );
    scene.tick(0.1)?;
    scene.tick(0.2)?;
    scene.set_local(hero, at(1.0, 0.0, 0.0).with_rotation(ry(30.0)))?;
    scene.set_bone(hero, "hand", at(1.0, 1.0, 0.0))?;
    scene.set_weights(camera, &[1.0, 3.0])?;
    let [spark] = spawn(&mut scene);
    Ok((scene, [hero, sword, camera, coat, gun, spark]))
}

#[test]
fn a_scene_saved_in_mid_step_goes_on_with_the_same_bits() -> Test {
    let (scene, [hero, .., spark]) = in_mid_step()?;
    let play = |mut scene: Scene| -> Result<Vec<_>> {
        let mut seen = vec![history(&scene)];
        for step in 0..12 {
            scene.set_local(spark, at(0.0, step as f32, 0.0))?;
            scene.set_bone(hero, "hand", at(step as f32, 0.0, 0.0))?;
            seen.push(history(&scene));
            scene.tick(0.1)?;
        }
        Ok(seen)
    };
    let from_text = play(Scene::from_json(scene.to_json()?)?)?;
    let from_bytes = play(postcard::from_bytes(&postcard::to_stdvec(&scene)?)?)?;
    let unsaved = play(scene)?;
    assert!(from_text == unsaved && from_bytes == unsaved);
    Ok(())
}

#[test]
fn a_copy_of_a_prefab_has_no_past_and_goes_on_easing() -> Test {
    let (mut saved, [_, sword, camera, ..]) = in_mid_step()?;
    let mut scene = Scene::new();
    scene.tick(0.5)?;
    let ids = scene.add_prefab(&Prefab::from_json(saved.to_json()?)?)?.ids;
    for &copy in ids.values() {
        assert_eq!(frame_of(&scene, 0.0, copy), world(&scene, copy));
    }
    assert_eq!(scene.binder(ids[&camera])?.unwrap().half_life, 0.2);
    for _ in 0..3 {
        assert_eq!(world(&scene, ids[&sword]), world(&saved, sword));
        scene.tick(0.3)?;
        saved.tick(0.3)?;
    }
    Ok(())
}

#[test]
fn a_bad_value_about_time_is_an_error() -> Test {
    let clean: Value = serde_json::from_str(&in_mid_step()?.0.to_json()?)?;
    let too_large = json!(1e39);
    let faults = [
        ("/step", json!(-1.0), "seconds of a step"),
        ("/step", too_large.clone(), ""),
        ("/objects/0/past/pose/was", json!([]), "bones"),
        ("/objects/0/past/weights", json!([1.0]), "no blend"),
        ("/objects/0/past/local/was", json!("there"), ""),
        ("/objects/1/easing/duration", json!(0.0), "out of range"),
        ("/objects/1/easing/duration", json!(-1.0), "out of range"),
        ("/objects/1/easing/elapsed", json!(-1.0), "out of range"),
        ("/objects/1/easing/past_share", json!(1.5), "out of range"),
        ("/objects/1/binder/grip", json!({"name": "hilt"}), ""),
        ("/objects/2/binder/half_life", json!(-1.0), "negative"),
        (
            "/objects/2/binder/aim/limit/cone/angle",
            json!(-1.0),
            "negative",
        ),
        ("/objects/2/past/weights", json!([1.0]), "weights"),
        ("/objects/2/past/weights", json!([0.0, 0.0]), "above zero"),
        ("/objects/2/past/weights", json!([-1.0, 1.0]), "negative"),
        ("/objects/2/past/trail/0", too_large, ""),
        (
            "/objects/3/easing/bones",
            json!([null, null]),
            "bones in the easing",
        ),
        (
            "/objects/4/binder/aim/limit/hinge/least",
            json!(2.0),
            "range is empty",
        ),
        (
            "/objects/4/binder/aim/limit/hinge/axis",
            json!([0, 0, 0]),
            "no length",
        ),
    ];
    for (path, value, cause) in faults {
        let mut json = clean.clone();
        let (parent, key) = path.rsplit_once('/').unwrap();
        match json.pointer_mut(parent).expect(path) {
            Value::Array(items) => items[key.parse::<usize>()?] = value,
            fields => fields[key] = value,
        }
        let loaded = Scene::from_json(json.to_string());
        assert!(loaded.is_err(), "{path} was taken");
        assert_fails(loaded, &[cause]);
    }
    Ok(())
}
