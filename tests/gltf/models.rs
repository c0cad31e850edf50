//! Nodes, skins, parts and materials.

use bindery::glam::{Mat4, Vec3, Vec4};
use bindery::gltf::Model;
use bindery::*;
use serde_json::json;

use crate::common::*;
use crate::file::File;

/// Lists what the right hand holds, hides it, and equips, drops and picks up another sword.
fn swap_swords(knight: &Model, sword: &Model, clip: &str) -> Test {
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

fn small_knight() -> File {
    let nodes = json!([
        {"name": "handslot.r", "children": [1, 2]},
        {"name": "1H_Sword", "mesh": 0, "translation": [0, 0.1, 0]},
        {"name": "2H_Sword", "mesh": 0},
        {"name": "Body", "mesh": 1, "skin": 0, "translation": [9, 9, 9]},
    ]);
    let material = |texture| json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}, "roughnessFactor": 0.5}});
    let mut file = File::new(&[0, 3], nodes)
        .with("meshes", json!([{"primitives": [{"material": 0}]}, {"primitives": [{"material": 0}, {"material": 1}]}]))
        .with("materials", json!([material(0), material(1)]))
        .with("textures", json!([{}, {}]))
        .with("skins", json!([{"joints": [0]}]));
    file.animate(
        0,
        "translation",
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 1.0, 0.0, 1.0, 1.0, 0.0],
    );
    file
}

#[test]
fn a_held_weapon_can_be_swapped_dropped_and_picked_up() -> Test {
    let sword = File::new(&[0], json!([{"mesh": 0}])).with("meshes", json!([{"primitives": [{}]}]));
    swap_swords(&small_knight().read()?, &sword.read()?, "translation")
}

#[test]
#[ignore = "needs the KayKit Adventurers models, in the folder that KAYKIT names"]
fn the_kaykit_knight_can_swap_swords() -> Test {
    let folder = std::path::PathBuf::from(std::env::var("KAYKIT")?);
    swap_swords(
        &Model::load(folder.join("Knight.glb"))?,
        &Model::load(folder.join("sword_1handed.gltf"))?,
        "Walking_A",
    )
}

#[test]
fn shared_fields_stand_once_and_a_part_keeps_its_looks_wherever_it_goes() -> Test {
    let (model, mut scene) = (small_knight().read()?, Scene::new());
    let (knight, [chest]) = (model.spawn(&mut scene, ORIGIN)?, spawn(&mut scene));
    let (body, sword) = (
        knight.parts_named("Body")?,
        knight.parts_named("1H_Sword")?[0].object,
    );
    assert_eq!(
        body.iter()
            .map(|part| (part.mesh, part.primitive, part.skin))
            .collect::<Vec<_>>(),
        [(1, 0, Some(0)), (1, 1, Some(0))]
    );
    assert_at(&scene, body[0].object, [0.0; 3]);
    assert_eq!(
        scene.own_attribute(body[1].object)?,
        Some(&Material {
            texture: Some(model.texture_handle(1)),
            ..Material::EMPTY
        })
    );

    let looks: Material = scene.attribute(sword)?.unwrap();
    assert_eq!(
        (looks.texture, looks.roughness, looks.color),
        (Some(model.texture_handle(0)), Some(0.5), Some(Vec4::ONE))
    );
    scene.bind(sword, Binder::to(chest), Place::KeepLocal)?;
    assert_eq!(scene.attribute(sword)?, Some(looks));
    scene.despawn(knight.object)?;
    assert_eq!(scene.attribute(sword)?, Some(looks));
    assert_at(&scene, sword, [0.0, 0.1, 0.0]);
    Ok(())
}

#[test]
fn tinting_a_model_keeps_the_fields_that_its_parts_share() -> Test {
    let mut scene = Scene::new();
    let knight = small_knight().read()?.spawn(&mut scene, ORIGIN)?;
    let before: Material = scene.attribute(knight.parts[0].object)?.unwrap();
    scene.edit_attribute(knight.object, |own: &mut Material| own.tint = Vec4::X)?;
    assert_eq!(
        scene.attribute(knight.parts[0].object)?,
        Some(Material {
            tint: Vec4::X,
            ..before
        })
    );
    Ok(())
}

#[test]
fn different_models_do_not_share_handles() -> Test {
    let (one, other) = (
        small_knight().read()?,
        small_knight().with("nodes/3/name", "Robe").read()?,
    );
    assert_ne!(one.texture_handle(0), other.texture_handle(0));
    assert_eq!(
        other.with_handle_prefix(7).texture_handle(1),
        Handle(7 << 32 | 1)
    );
    Ok(())
}

#[test]
fn a_socket_on_an_imported_rig_leaves_clips_and_skins_valid() -> Test {
    let (model, mut scene) = (small_knight().read()?, Scene::new());
    let knight = model.spawn(&mut scene, ORIGIN)?.object;
    let skeleton = model
        .skeleton()
        .to_builder()
        .socket("torch", "handslot.r", at(0.0, 0.0, 1.0))
        .build()?;
    scene.set_skeleton(knight, &skeleton)?;
    let mut pose = skeleton.rest_pose().to_vec();
    model.clip_at(0)?.sample(1.0, &mut pose)?;
    scene.set_pose(knight, &pose)?;
    assert_near(
        scene.bone_world(knight, "torch")?.translation,
        [1.0, 1.0, 1.0],
    );
    assert_same(
        scene
            .skinning_matrices(knight, model.skin(0)?)?
            .next()
            .unwrap(),
        at(1.0, 1.0, 0.0),
    );
    Ok(())
}

#[test]
fn parts_under_a_hidden_node_are_spawned_hidden() -> Test {
    let visible = |on| json!({"KHR_node_visibility": {"visible": on}});
    let model = small_knight()
        .with("nodes/0/extensions", visible(false))
        .with("nodes/1/extensions", visible(true))
        .read()?;
    let mut scene = Scene::new();
    let parts = model.spawn(&mut scene, ORIGIN)?.parts;
    let own: Vec<_> = parts
        .iter()
        .map(|part| {
            scene
                .own_flags(part.object)
                .map(|own| (own.on, own.off))
                .unwrap()
        })
        .collect();
    let (hidden, inherits) = (
        (Flags::empty(), Flags::VISIBLE),
        (Flags::empty(), Flags::empty()),
    );
    assert_eq!(own, [hidden, hidden, inherits, inherits]);
    Ok(())
}

#[test]
fn an_untidy_joint_list_keeps_its_order() -> Test {
    let nodes = json!([
        {"translation": [0, 2, 0]},
        {"translation": [1, 0, 0], "rotation": rz(90.0).to_array(), "children": [0]},
        {"translation": [0, 1, 0], "children": [1]},
        {"translation": [0, 0, 5], "children": [2, 4]},
        {"translation": [0, 0, -1]},
    ]);
    let mut file = File::new(&[3], nodes);
    let inverse_binds = file.accessor(
        "MAT4",
        16,
        &Mat4::from_translation(Vec3::X).to_cols_array().repeat(2),
    );
    let model = file
        .with(
            "skins",
            json!([{"joints": [0, 4, 2]}, {"joints": [4], "inverseBindMatrices": inverse_binds}]),
        )
        .read()?;
    let mut scene = Scene::new();
    let object = model.spawn(&mut scene, ORIGIN)?.object;
    let joints: Vec<_> = scene
        .skinning_matrices(object, model.skin(0)?)?
        .chain(scene.skinning_matrices(object, model.skin(1)?)?)
        .collect();
    let wanted = [
        [-1.0, 1.0, 5.0],
        [0.0, 0.0, 4.0],
        [0.0, 1.0, 5.0],
        [1.0, 0.0, 4.0],
    ];
    assert_eq!(joints.len(), wanted.len());
    joints
        .into_iter()
        .zip(wanted)
        .for_each(|(joint, want)| assert_near(joint.translation, want));
    Ok(())
}

#[test]
fn a_mirrored_or_flat_matrix_places_its_children_as_it_says() -> Test {
    let mirror = Mat4::from_cols_array(
        &[0, 2, 0, 0, -2, 0, 0, 0, 0, 0, -2, 0, 1, 2, 3, 1].map(|number| number as f32),
    );
    for axes in 0..8 {
        let matrix = mirror
            * Mat4::from_scale(Vec3::from(
                [4, 2, 1].map(|bit| if axes & bit == 0 { 1.0 } else { 0.0 }),
            ));
        let model =
            File::new(&[0], json!([{"matrix": matrix.to_cols_array(), "children": [1]}, {"translation": [1, 0, 1]}]))
                .read()?;
        let mut scene = Scene::new();
        let object = model.spawn(&mut scene, ORIGIN)?.object;
        let child = scene.bone_world(object, 1)?;
        assert_same(
            child,
            glam::Affine3A::from_mat4(matrix * Mat4::from_translation(Vec3::new(1.0, 0.0, 1.0))),
        );
        if axes == 0 {
            assert_near(child.translation, [1.0, 4.0, 1.0]);
            assert!((child.matrix3.determinant() + 8.0).abs() < 1e-4);
        }
    }
    Ok(())
}

#[test]
fn the_default_scene_need_not_be_the_first_and_names_may_repeat() -> Test {
    let nodes =
        json!([{"name": "other"}, {"name": "twin", "mesh": 0}, {"name": "twin", "mesh": 0}]);
    let file = File::new(&[0], nodes)
        .with("scenes", json!([{"nodes": [0]}, {"nodes": [2, 1]}]))
        .with("scene", 1);
    let model = file
        .with("meshes", json!([{"primitives": [{}]}]))
        .with("skins", json!([{"joints": [0]}]))
        .read()?;
    assert_eq!(
        [0, 1, 2, 3].map(|node| model.bone_of_node(node)),
        [None, Some(0), Some(1), None]
    );
    assert_fails(model.skeleton().find("twin"), &["ambiguous"]);
    assert_fails(
        model.spawn(&mut Scene::new(), ORIGIN)?.parts_named("twin"),
        &["ambiguous", "1 or 2"],
    );
    assert_fails(model.skin(0), &["skins[0]", "not in the scene"]);
    Ok(())
}
