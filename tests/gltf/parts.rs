//! What a model's parts do in a scene. The checks that are public also run on real models.

use bindery::glam::{Affine3A, Vec3, Vec4};
use bindery::gltf::Model;
use bindery::*;
use serde_json::json;

use crate::common::*;
use crate::file::{File, drawn, small_knight, spawned};

/// Lists what the right hand holds, hides it, and equips, drops and picks up another sword.
pub fn swap_swords(knight: &Model, sword: &Model, clip: &str) -> Test {
    let mut scene = Scene::new();
    let (body, blade) = (
        knight.spawn(&mut scene, at(5.0, 0.0, 0.0))?,
        sword.spawn(&mut scene, ORIGIN)?,
    );
    let held = sorted(scene.dependents_on(body.object, "handslot.r")?);
    assert_eq!(
        held,
        sorted([
            body.parts_named("1H_Sword")?[0].object,
            body.parts_named("2H_Sword")?[0].object
        ])
    );
    held.iter().try_for_each(|&weapon| scene.hide(weapon))?;
    let mut list = DrawList::new();
    list.build(&scene, Camera::default(), Pass::MAIN)?;
    assert_eq!(
        list.items().count(),
        body.parts.len() + blade.parts.len() - 2
    );

    let (grip, mut pose) = (
        Binder::to(body.object).bone("handslot.r"),
        knight.skeleton().rest_pose().to_vec(),
    );
    let mut play = |scene: &mut Scene, time| -> Result<_> {
        knight.clip(clip)?.sample(time, &mut pose)?;
        scene.set_pose(body.object, &pose)?;
        scene.bone_world(body.object, "handslot.r")
    };
    scene.bind(blade.object, grip.clone(), Place::Snap)?;
    let dropped_at = play(&mut scene, 0.2)?;
    assert_same(world(&scene, blade.parts[0].object), dropped_at);
    scene.unbind(blade.object)?;
    let later = play(&mut scene, 0.6)?;
    assert!(later.translation.distance(dropped_at.translation) > 0.01);
    assert_same(world(&scene, blade.object), dropped_at);
    scene.bind(blade.object, grip, Place::Snap)?;
    assert_same(world(&scene, blade.object), later);

    assert_eq!(scene.despawn(body.object)?.released(), [blade.object]);
    scene.despawn(blade.object)?;
    assert!(scene.is_empty());
    Ok(())
}

#[test]
fn a_held_weapon_can_be_swapped_dropped_and_picked_up() -> Test {
    let sword = File::new(&[0], json!([{"mesh": 0}])).with("meshes", json!([{"primitives": [{}]}]));
    swap_swords(&small_knight().read()?, &sword.read()?, "translation")
}

/// Turning the bone of a held mesh turns the mesh, which is still what its holder holds.
pub fn check_posing_moves(model: &Model, holder: &str, mesh: &str) -> Test {
    let (mut scene, instance) = spawned(model)?;
    let part = &instance.parts_named(mesh)?[0];
    let node = model.bone_of_node(part.node).unwrap();
    let before = world(&scene, part.object);
    assert_same(before, scene.bone_world(instance.object, node)?);
    let rest = model.skeleton().rest_pose()[model.skeleton().find(mesh)?];
    scene.set_bone(
        instance.object,
        mesh,
        rest.with_rotation(rest.rotation * ry(90.0)),
    )?;
    let after = world(&scene, part.object);
    assert_same(after, scene.bone_world(instance.object, node)?);
    assert_near(
        after.x_axis.normalize(),
        (-before.z_axis.normalize()).into(),
    );
    assert!(
        scene
            .dependents_on(instance.object, holder)?
            .any(|held| held == part.object)
    );
    Ok(())
}

fn car() -> File {
    let nodes = json!([
        {"name": "body", "children": [1]},
        {"name": "wheel", "mesh": 0, "translation": [1, 0, 0]},
    ]);
    File::new(&[0], nodes).with("meshes", json!([{"primitives": [{}]}]))
}

#[test]
fn posing_the_bone_of_a_leaf_mesh_turns_it() -> Test {
    check_posing_moves(&car().read()?, "body", "wheel")
}

#[test]
fn a_leaf_mesh_that_rests_at_scale_zero_can_be_posed_into_view() -> Test {
    let (mut scene, car) = spawned(&car().with("nodes/1/scale", json!([0, 0, 0])).read()?)?;
    scene.set_bone(car.object, "wheel", at(2.0, 0.0, 0.0))?;
    assert_same(world(&scene, car.parts[0].object), at(2.0, 0.0, 0.0));
    Ok(())
}

/// As gltfpack leaves it: the mesh is on an unnamed child, whose scale undoes the quantization.
fn packed_car() -> File {
    let mut file = car()
        .with("nodes/1/mesh", ())
        .with("nodes/1/children", json!([2]));
    file.push("nodes", json!({"mesh": 0, "scale": [0.001, 0.001, 0.001]}));
    file.with("extensionsUsed", json!(["KHR_mesh_quantization"]))
}

#[test]
fn a_quantized_mesh_has_the_name_and_the_holder_of_the_node_above_it() -> Test {
    check_posing_moves(&packed_car().read()?, "body", "wheel")?;
    let mut animated = packed_car();
    animated.animate(1, "translation", "STEP", &[0.0], &[0.0; 3]);
    check_posing_moves(&animated.read()?, "wheel", "wheel")
}

#[test]
fn an_unnamed_mesh_of_a_plain_file_is_held_by_its_parent() -> Test {
    let (scene, car) = spawned(&packed_car().with("extensionsUsed", json!([])).read()?)?;
    assert_eq!(
        sorted(scene.dependents_on(car.object, "wheel")?),
        [car.parts[0].object]
    );
    Ok(())
}

#[test]
fn a_weapon_keeps_its_size_and_grip_on_a_rig_in_another_unit() -> Test {
    let nodes = json!([
        {"name": "root", "scale": [0.01, 0.01, 0.01], "children": [1]},
        {"name": "hand", "translation": [50, 140, 0], "children": [2, 3]},
        {"name": "sword", "mesh": 0, "translation": [0, 10, 0], "scale": [100, 100, 100]},
        {"name": "flail", "mesh": 0, "scale": [200, 200, 200], "children": [4]},
        {},
    ]);
    let model = File::new(&[0], nodes)
        .with("meshes", json!([{"primitives": [{}]}]))
        .read()?;
    let (mut scene, owner) = spawned(&model)?;
    let [sword, flail] = [0, 1].map(|index| owner.parts[index].object);
    let doubled = Vec3::splat(2.0);
    assert_same(world(&scene, sword), at(0.5, 1.5, 0.0));
    assert_same(world(&scene, flail), at(0.5, 1.4, 0.0).with_scale(doubled));

    let thief = character(&mut scene, ORIGIN, &limb(&[("hand", at(5.0, 0.0, 0.0))]));
    for weapon in [sword, flail] {
        scene.bind(weapon, Binder::to(thief).bone("hand"), Place::KeepLocal)?;
    }
    assert_same(world(&scene, sword), at(5.0, 0.1, 0.0));
    assert_same(world(&scene, flail), at(5.0, 0.0, 0.0).with_scale(doubled));
    Ok(())
}

/// A dropped part owes nothing to the model that it came from.
pub fn check_loot(model: &Model, name: &str) -> Test {
    let (mut scene, owner) = spawned(model)?;
    let loot = owner.parts_named(name)?[0].object;
    let look: Material = scene.attribute(loot)?.unwrap();
    assert_eq!(look.texture, Some(model.texture_handle(0)));
    scene.unbind(loot)?;
    assert_eq!(scene.own_attribute(loot)?, Some(&look));
    assert!(
        !scene
            .all_dependents(owner.object)?
            .any(|other| other == loot)
    );

    scene.bind(owner.object, Binder::to(loot), Place::KeepWorld)?;
    scene.set_attribute(owner.object, Tint::opacity(0.0))?;
    scene.despawn(owner.object)?;
    let list = drawn(&scene)?;
    let batches: Vec<_> = list.batches().collect();
    assert_eq!(list.items().count(), 1);
    assert_eq!(
        (batches[0].material.texture, batches[0].tint.opacity),
        (look.texture, 1.0)
    );
    Ok(())
}

#[test]
fn a_dropped_part_has_its_whole_look_and_no_edge() -> Test {
    check_loot(&small_knight().read()?, "1H_Sword")
}

pub fn check_tinting(model: &Model) -> Test {
    let (mut scene, instance) = spawned(model)?;
    let looks = |scene: &Scene| -> Result<Vec<Option<Material>>> {
        let parts = instance.parts.iter();
        parts.map(|part| scene.attribute(part.object)).collect()
    };
    let before = looks(&scene)?;
    assert!(before.iter().any(|look| look.unwrap().texture.is_some()));
    let red = Vec4::new(1.0, 0.0, 0.0, 1.0);
    scene.set_attribute(instance.object, Tint::color(red))?;
    scene.set_attribute(instance.object, Material::EMPTY)?;
    assert_eq!(looks(&scene)?, before);
    scene.inherit_attribute::<Material>(instance.object)?;
    assert_eq!(looks(&scene)?, before);
    let list = drawn(&scene)?;
    assert_eq!(list.items().count(), instance.parts.len());
    assert!(list.batches().all(|batch| batch.tint.color == red));
    Ok(())
}

#[test]
fn no_call_on_the_model_loses_the_material_of_a_part() -> Test {
    check_tinting(&small_knight().read()?)
}

#[test]
fn a_shader_on_the_model_reaches_its_parts() -> Test {
    let model = small_knight().read()?;
    let (mut scene, knight) = spawned(&model)?;
    let shader = Some(Handle(9));
    scene.set_attribute(
        knight.object,
        Material {
            shader,
            ..Material::EMPTY
        },
    )?;
    let look: Material = scene
        .attribute(knight.parts_named("Body")?[1].object)?
        .unwrap();
    assert_eq!(
        (look.shader, look.texture),
        (shader, Some(model.texture_handle(1)))
    );
    Ok(())
}

/// `front` is the way that the model faces in its own axes.
pub fn check_aim(model: &Model, front: Vec3) -> Test {
    let (mut scene, instance) = spawned(model)?;
    let [ground] = spawn(&mut scene);
    let foe = scene.spawn(at(10.0, 0.0, 0.0))?;
    scene.bind(
        instance.object,
        Binder::to(ground).aim(Aim::at(foe)),
        Place::Snap,
    )?;
    assert_near(
        world(&scene, instance.object).transform_vector3(front),
        [1.0, 0.0, 0.0],
    );
    Ok(())
}

#[test]
fn a_model_aims_with_its_front() -> Test {
    check_aim(&small_knight().read()?, Vec3::Z)
}

/// Each skinned item leads to its matrices, and is culled where its joints are.
pub fn check_skinned_parts(model: &Model) -> Test {
    let (mut scene, instance) = spawned(model)?;
    let skinned: Vec<_> = instance
        .parts
        .iter()
        .filter(|part| part.skin.is_some())
        .collect();
    assert!(!skinned.is_empty());
    let mut pose = model.skeleton().rest_pose().to_vec();
    for (bone, transform) in pose.iter_mut().enumerate() {
        if model.skeleton().parent(bone).is_none() {
            transform.translation.x += 30.0;
        }
    }
    scene.set_pose(instance.object, &pose)?;
    scene.set_attribute(instance.object, ViewDistance::FromEach(20.0))?;
    assert_eq!(
        drawn(&scene)?
            .items()
            .filter(|item| item.object == skinned[0].object)
            .count(),
        0
    );

    let mut list = DrawList::new();
    list.build(&scene, Camera::at(Vec3::new(30.0, 0.0, 2.0)), Pass::MAIN)?;
    for part in skinned {
        assert!(list.items().any(|item| item.object == part.object));
        let skin = scene.skin(part.object)?.unwrap();
        let own: Vec<Affine3A> = scene.skinning_matrices(part.object, skin)?.collect();
        let files = model.skin(part.skin.unwrap())?;
        assert_eq!(
            own,
            scene
                .skinning_matrices(instance.object, files)?
                .collect::<Vec<_>>()
        );
    }
    Ok(())
}

#[test]
fn a_skinned_part_is_drawn_where_its_joints_are() -> Test {
    check_skinned_parts(&small_knight().read()?)
}

#[test]
fn a_part_tells_its_indices() -> Test {
    let (scene, knight) = spawned(&small_knight().read()?)?;
    let body = knight.parts_named("Body")?;
    let indices = body.iter().map(|part| {
        (
            part.mesh,
            part.primitive,
            part.skin,
            part.material,
            part.instance,
        )
    });
    assert_eq!(
        indices.collect::<Vec<_>>(),
        [
            (1, 0, Some(0), Some(0), None),
            (1, 1, Some(0), Some(1), None)
        ]
    );
    assert_at(&scene, body[0].object, [0.0; 3]);
    Ok(())
}
