//! Nodes and skins.

use bindery::glam::{Mat4, Vec3};
use bindery::*;
use serde_json::json;

use crate::common::*;
use crate::file::{File, small_knight};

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
