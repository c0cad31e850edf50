//! `VRMC_node_constraint`.

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::gltf::Model;
use bindery::{Binder, BoneBinder, ObjectId, Reach, Result, Scene, Transform};
use serde_json::{Value, json};

use crate::common::*;
use crate::file::{File, spawned};

const NAME: &str = "VRMC_node_constraint";

/// "driver" is node 1, and "driven" is node 2: a leaf with a mesh. Node 3 is outside the scene.
fn pair() -> File {
    let nodes = json!([
        {"name": "root", "children": [1, 2], "rotation": rz(25.0).to_array()},
        {"name": "driver", "translation": [1, 2, 3], "rotation": driver_rest().to_array()},
        {"name": "driven", "translation": [0, 1, 0], "rotation": driven_rest().to_array(), "mesh": 0},
        {"name": "stray"},
    ]);
    File::new(&[0], nodes).with("meshes", json!([{"primitives": [{}]}]))
}

fn driver_rest() -> Quat {
    rx(30.0) * ry(10.0)
}

fn driven_rest() -> Quat {
    ry(-50.0) * rz(20.0)
}

fn extended(file: File, node: usize, extension: Value) -> File {
    file.with(&format!("nodes/{node}/extensions/{NAME}"), extension)
}

fn constrained(file: File, node: usize, constraint: Value) -> File {
    let extension = json!({"specVersion": "1.0", "constraint": constraint});
    extended(file, node, extension)
}

fn copying(source: i64) -> Value {
    json!({"rotation": {"source": source}})
}

fn turn(scene: &mut Scene, object: ObjectId, bone: &str, rotation: Quat) -> Result<()> {
    let turned = scene.bone_transform(object, bone)?.with_rotation(rotation);
    scene.set_bone(object, bone, turned)
}

/// Where "driven" is with this rotation of its own.
fn driven_with(rotation: Quat) -> Affine3A {
    Affine3A::from_quat(rz(25.0)) * Affine3A::from_rotation_translation(rotation, Vec3::Y)
}

/// With the driver at `driver`, the bone and its mesh are `weight` of the way from rest to `whole`.
fn check(kind: &str, fields: Value, driver: Quat, whole: Quat) -> Test {
    for weight in [None, Some(0.4), Some(0.0)] {
        let mut fields = fields.clone();
        if let Some(weight) = weight {
            fields["weight"] = json!(weight);
        }
        let model = constrained(pair(), 2, json!({kind: fields})).read()?;
        assert!(model.skipped_extensions().is_empty());
        let (mut scene, instance) = spawned(&model)?;
        turn(&mut scene, instance.object, "driver", driver)?;
        // A constraint starts from the rest rotation, whatever a clip says.
        turn(&mut scene, instance.object, "driven", rx(70.0))?;
        let want = driven_with(driven_rest().slerp(whole, weight.unwrap_or(1.0)));
        assert_same(scene.bone_world(instance.object, "driven")?, want);
        assert_same(world(&scene, instance.parts[0].object), want);
    }
    Ok(())
}

#[test]
fn a_rotation_is_copied_from_local_axes_to_local_axes() -> Test {
    let change = rz(65.0) * rx(-20.0);
    let (driver, driven) = (driver_rest() * change, driven_rest() * change);
    check("rotation", json!({"source": 1}), driver, driven)
}

#[test]
fn a_roll_takes_the_twist_about_its_axis_and_leaves_the_swing() -> Test {
    for (name, axis) in [("X", Vec3::X), ("Y", Vec3::Y), ("Z", Vec3::Z)] {
        let twist = Quat::from_axis_angle(axis, 1.1);
        let swing = Quat::from_axis_angle(axis.any_orthonormal_vector(), 0.6);
        let in_parent = driven_rest() * swing * twist * driven_rest().inverse();
        let (driver, driven) = (in_parent * driver_rest(), driven_rest() * twist);
        let fields = json!({"source": 1, "rollAxis": name});
        check("roll", fields, driver, driven)?;
    }
    Ok(())
}

#[test]
fn an_aim_takes_the_shortest_turn_from_rest() -> Test {
    let to_driver = Vec3::new(1.0, 1.0, 3.0).normalize();
    for (letter, axis) in [("X", Vec3::X), ("Y", Vec3::Y), ("Z", Vec3::Z)] {
        for (sign, axis) in [("Positive", axis), ("Negative", -axis)] {
            let arc = Quat::from_rotation_arc(driven_rest() * axis, to_driver);
            let fields = json!({"source": 1, "aimAxis": format!("{sign}{letter}")});
            check("aim", fields, driver_rest(), arc * driven_rest())?;
        }
    }
    Ok(())
}

#[test]
fn a_constraint_sees_the_result_of_one_on_a_later_node() -> Test {
    let nodes = json!([{"name": "last"}, {"name": "middle"}, {"name": "first"}]);
    let file = constrained(File::new(&[0, 1, 2], nodes), 0, copying(1));
    let (mut scene, instance) = spawned(&constrained(file, 1, copying(2)).read()?)?;
    turn(&mut scene, instance.object, "first", ry(40.0))?;
    let last = scene.bone_world(instance.object, "last")?;
    assert_same(last, Affine3A::from_quat(ry(40.0)));
    Ok(())
}

#[test]
fn a_source_is_a_node_whatever_its_bones_index_and_name() -> Test {
    let nodes = json!([{"name": "stray"}, {}, {}]);
    let beta = json!({"specVersion": "1.0-beta", "constraint": copying(1)});
    let (mut scene, instance) = spawned(&extended(File::new(&[1, 2], nodes), 2, beta).read()?)?;
    let turned = Transform::from_rotation(ry(40.0));
    scene.set_bone(instance.object, 0, turned)?;
    assert_same(scene.bone_world(instance.object, 1)?, turned);
    Ok(())
}

#[test]
fn a_twist_bone_rolls_with_a_hand_that_reaches() -> Test {
    let nodes = json!([
        {"name": "upper", "children": [1]},
        {"name": "lower", "translation": [1, 0, 0], "children": [2, 3]},
        {"name": "hand", "translation": [1, 0, 0]},
        {"name": "twist"},
    ]);
    let roll = json!({"roll": {"source": 2, "rollAxis": "X", "weight": 0.5}});
    let (mut scene, instance) = spawned(&constrained(File::new(&[0], nodes), 3, roll).read()?)?;
    let grip = scene.spawn(at(3.0, 0.0, 0.0).with_rotation(rx(80.0)))?;
    let reach = BoneBinder::reach(Reach::to(grip).with_rotation());
    scene.bind_bone(instance.object, "hand", reach)?;
    let twist = scene.bone_world(instance.object, "twist")?;
    assert_same(twist, at(1.0, 0.0, 0.0).with_rotation(rx(40.0)));
    Ok(())
}

/// The model loads with this many constraints, and says why it lacks one more.
fn assert_skips(file: File, kept: usize, words: &[&str]) -> Test {
    let model = file.read()?;
    assert_eq!(model.skipped_extensions(), [NAME]);
    assert_eq!(model.skipped_constraints().len(), 1);
    assert_fails(Err::<(), _>(&model.skipped_constraints()[0]), words);
    let (scene, instance) = spawned(&model)?;
    let binders = scene.bone_binders(instance.object)?;
    let active: Vec<_> = binders.map(|bound| bound.is_active).collect();
    assert_eq!(active, vec![true; kept]);
    Ok(())
}

#[test]
fn a_bad_constraint_is_left_out_with_its_node_and_the_cause() -> Test {
    let both = json!({"rotation": {"source": 1}, "roll": {"source": 1, "rollAxis": "X"}});
    let cases = [
        (copying(4), "source 4, and the file has 4 nodes"),
        (copying(-1), "source -1"),
        (copying(2), "its own node"),
        (copying(3), "outside the scene"),
        (json!({"rotation": {}}), "no source"),
        (json!({}), "exactly one"),
        (Value::Null, "exactly one"),
        (both, "exactly one"),
        (json!({"roll": {"source": 1}}), "no rollAxis"),
        (json!({"roll": {"source": 1, "rollAxis": "W"}}), "\"W\""),
        (json!({"aim": {"source": 1, "aimAxis": "X"}}), "aimAxis"),
        (json!({"rotation": {"source": 1, "weight": 1.5}}), "1.5"),
        (json!({"rotation": {"source": 1, "weight": -1}}), "weight"),
    ];
    for (constraint, cause) in cases {
        let file = constrained(pair(), 0, copying(1));
        let file = constrained(file, 2, constraint);
        assert_skips(file, 1, &["nodes[2]", "driven", cause])?;
    }
    for version in [json!("1.0-draft"), json!("2.0"), Value::Null] {
        let extension = json!({"specVersion": version, "constraint": copying(1)});
        let file = extended(pair(), 2, extension);
        assert_skips(file, 0, &["nodes[2]", "specVersion"])?;
    }
    Ok(())
}

#[test]
fn the_constraint_that_closes_a_cycle_is_left_out() -> Test {
    let mutual = constrained(constrained(pair(), 1, copying(2)), 2, copying(1));
    let path = r#"cycle: "driven" -> "driver" -> "driven""#;
    assert_skips(mutual, 1, &["nodes[2]", path])?;

    let at_child = json!({"aim": {"source": 1, "aimAxis": "PositiveX"}});
    assert_skips(constrained(pair(), 0, at_child), 0, &["nodes[0]", "cycle"])
}

/// Each node but the first copies that one.
fn fan(constraints: usize) -> File {
    let roots: Vec<_> = (0..=constraints).collect();
    let nodes = roots.iter().map(|node| json!({"name": format!("n{node}")}));
    let file = File::new(&roots, nodes.collect());
    (1..=constraints).fold(file, |file, node| constrained(file, node, copying(0)))
}

#[test]
fn constraints_past_the_limit_are_left_out() -> Test {
    assert_skips(fan(257), 256, &["nodes[257]", "limit of 256"])?;

    let mut scene = Scene::new();
    let [hero, target] = spawn(&mut scene);
    scene.bind_bone(hero, "n0", BoneBinder::follow(target).when_ready())?;
    fan(256).read()?.spawn_into(&mut scene, hero)?;
    assert_eq!(scene.bone_binders(hero)?.count(), 256);
    Ok(())
}

#[test]
fn a_value_of_the_wrong_type_is_refused_with_its_place() {
    let file = constrained(pair(), 2, json!({"rotation": {"source": "driver"}}));
    assert_fails(file.read(), &["nodes[2]", "rotation.source"]);
}

#[test]
fn a_constraint_outside_the_scene_is_not_missed() -> Test {
    let model = constrained(pair(), 3, copying(9)).read()?;
    assert!(model.skipped_extensions().is_empty());
    Ok(())
}

fn copier() -> Result<Model> {
    constrained(pair(), 2, copying(1)).read()
}

fn bound_bones(scene: &Scene, object: ObjectId) -> Result<Vec<(String, bool)>> {
    let binders = scene.bone_binders(object)?;
    let listed = binders.map(|bound| (bound.bone.to_string(), bound.is_active));
    Ok(listed.collect())
}

#[test]
fn a_swap_of_models_swaps_their_constraints() -> Test {
    let (mut scene, instance) = spawned(&copier()?)?;
    let hero = instance.object;
    let reversed = constrained(pair(), 1, copying(2)).read()?;
    reversed.spawn_into(&mut scene, hero)?;
    assert_eq!(bound_bones(&scene, hero)?, [("driver".into(), true)]);
    pair().read()?.spawn_into(&mut scene, hero)?;
    assert_eq!(bound_bones(&scene, hero)?, []);
    Ok(())
}

#[test]
fn a_swap_that_fails_keeps_the_constraints() -> Test {
    let (mut scene, instance) = spawned(&fan(1).read()?)?;
    let hero = instance.object;
    attach(&mut scene, Binder::to(hero).bone("n1"), ORIGIN);
    assert_fails(copier()?.spawn_into(&mut scene, hero), &["n1"]);
    assert_eq!(bound_bones(&scene, hero)?, [("n1".into(), true)]);
    Ok(())
}

#[test]
fn the_games_binder_on_a_bone_outlasts_a_models_constraint() -> Test {
    let (mut scene, instance) = spawned(&copier()?)?;
    let (hero, target) = (instance.object, scene.spawn(at(5.0, 0.0, 0.0))?);
    scene.bind_bone(hero, "driven", BoneBinder::follow(target))?;
    copier()?.spawn_into(&mut scene, hero)?;
    assert_eq!(bound_bones(&scene, hero)?, [("driven".into(), true)]);
    assert_same(scene.bone_world(hero, "driven")?, at(5.0, 0.0, 0.0));
    Ok(())
}

#[test]
fn a_constraint_that_would_form_a_cycle_with_the_games_binder_is_idle() -> Test {
    let (mut scene, instance) = spawned(&pair().read()?)?;
    let hero = instance.object;
    scene.bind_bone(hero, "driver", BoneBinder::rotation((hero, "driven")))?;
    let instance = copier()?.spawn_into(&mut scene, hero)?;
    let want = [("driver".into(), true), ("driven".into(), false)];
    assert_eq!(bound_bones(&scene, hero)?, want);
    assert_eq!(instance.parts.len(), 1);
    Ok(())
}

#[test]
fn an_unbound_constraint_gives_the_bone_back_to_its_pose() -> Test {
    let (mut scene, instance) = spawned(&copier()?)?;
    turn(&mut scene, instance.object, "driven", rx(70.0))?;
    scene.unbind_bone(instance.object, "driven")?;
    let mesh = world(&scene, instance.parts[0].object);
    assert_same(mesh, driven_with(rx(70.0)));
    Ok(())
}

#[test]
#[cfg(feature = "serde")]
fn a_saved_constraint_still_works_and_still_goes_with_its_model() -> Test {
    let (scene, instance) = spawned(&copier()?)?;
    let hero = instance.object;
    let mut scene = Scene::from_json(scene.to_json()?)?;
    turn(&mut scene, hero, "driver", driver_rest() * rx(40.0))?;
    let mesh = world(&scene, instance.parts[0].object);
    assert_same(mesh, driven_with(driven_rest() * rx(40.0)));
    pair().read()?.spawn_into(&mut scene, hero)?;
    assert_eq!(bound_bones(&scene, hero)?, []);
    Ok(())
}
