//! VRM 0.x, VRM 1.0 and VRM animations.

use bindery::glam::{Quat, Vec3};
use bindery::gltf::{Clip, Model};
use serde_json::{Value, json};

use crate::common::*;
use crate::file::{File, posed};
use crate::parts::check_aim;

/// A chain of bones in T-pose, each with its place in a model that faces +Z.
const BODY: [(&str, [f32; 3]); 5] = [
    ("hips", [0.0, 1.0, 0.0]),
    ("upperChest", [0.0, 1.5, 0.0]),
    ("rightUpperArm", [0.0, 1.5, 0.0]),
    ("rightHand", [-0.5, 1.5, 0.0]),
    ("rightThumbMetacarpal", [-0.5, 1.5, 0.1]),
];

/// `axes` gives each bone's rest rotation in model space, and `fit` its place from that in `BODY`.
fn body(
    bones: &[(&str, [f32; 3])],
    axes: impl Fn(usize) -> Quat,
    fit: impl Fn(Vec3) -> Vec3,
) -> File {
    let mut file = File::new(&[0], json!([]));
    let (mut above, mut origin) = (Quat::IDENTITY, Vec3::ZERO);
    for (node, &(_, place)) in bones.iter().enumerate() {
        let place = fit(place.into());
        let translation = (above.inverse() * (place - origin)).to_array();
        let rotation = (above.inverse() * axes(node)).to_array();
        let children: Vec<_> = (node + 1..bones.len()).take(1).collect();
        file.push(
            "nodes",
            json!({"translation": translation, "rotation": rotation, "children": children}),
        );
        (above, origin) = (axes(node), place);
    }
    file
}

fn humanoid(bones: &[(&str, [f32; 3])]) -> Value {
    let pairs = bones
        .iter()
        .enumerate()
        .map(|(node, (name, _))| (*name, json!({"node": node})));
    json!({"humanoid": {"humanBones": pairs.collect::<Value>()}})
}

/// Twice as tall as the animation's, and with axes of its own.
fn vrm_1(bones: &[(&str, [f32; 3])]) -> File {
    let axes = |node| rz(70.0 * node as f32 + 10.0) * ry(33.0);
    body(bones, axes, |place| place * 2.0).with("extensions/VRMC_vrm", humanoid(bones))
}

fn vrm_0() -> File {
    let names = [
        "hips",
        "upperChest",
        "rightUpperArm",
        "rightHand",
        "rightThumbProximal",
    ];
    let mut bones: Vec<_> = (0..5)
        .map(|node| json!({"bone": names[node], "node": node}))
        .collect();
    bones.push(json!({"bone": "jaw", "node": -1}));
    let file = body(&BODY, |_| Quat::IDENTITY, |place| ry(180.0) * place);
    file.with("extensions/VRM/humanoid/humanBones", bones)
}

/// In a second, the hips go 1 m forward, the chest turns 90 degrees to the left, and the right arm
/// goes up by 30.
fn animation() -> bindery::Result<Clip> {
    let axes = |node| rx(50.0 * node as f32 + 90.0) * rz(20.0);
    let mut file = body(&BODY, axes, |place| place);
    file.animate(
        0,
        "translation",
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 1.0, 0.0, 0.0, 1.0, 1.0],
    );
    for (node, turn) in [(1, ry(90.0)), (2, rz(-30.0))] {
        let keys = [Quat::IDENTITY, turn]
            .map(|turn| (axes(node - 1).inverse() * turn * axes(node)).to_array());
        file.animate(node, "rotation", "LINEAR", &[0.0, 1.0], &keys.concat());
    }
    let file = file
        .merge_clips()
        .with("extensions/VRMC_vrm_animation", humanoid(&BODY));
    file.read()?.clip_at(0).cloned()
}

/// The places at the end of the animation, in a model like its own.
const HAND: Vec3 = Vec3::new(0.0, 1.75, 1.433_013);
const THUMB: Vec3 = Vec3::new(0.1, 1.75, 1.433_013);

#[track_caller]
fn assert_ends_right(clip: &Clip, fit: impl Fn(Vec3) -> Vec3) -> Test {
    for (bone, place) in [("rightHand", HAND), ("rightThumbMetacarpal", THUMB)] {
        assert_near(posed(clip, 1.0, bone)?.translation, fit(place).into());
    }
    assert_near(
        posed(clip, 0.0, "rightHand")?.translation,
        fit(BODY[3].1.into()).into(),
    );
    Ok(())
}

#[test]
fn humanoid_names_find_their_bones_in_every_version() -> Test {
    for model in [vrm_0().read()?, vrm_1(&BODY).read()?] {
        assert_eq!(model.skeleton().find("rightHand")?, 3);
        assert_eq!(model.skeleton().find("rightThumbMetacarpal")?, 4);
        assert_eq!(model.skeleton().aliases().count(), 5);
    }
    let middle = json!({"bone": "leftThumbIntermediate", "node": 2});
    let model = vrm_0()
        .with("extensions/VRM/humanoid/humanBones/5", middle)
        .read()?;
    assert_eq!(model.skeleton().find("leftThumbProximal")?, 2);
    Ok(())
}

#[test]
fn vrm_0_faces_the_other_way() -> Test {
    check_aim(&vrm_0().read()?, Vec3::NEG_Z)?;
    check_aim(&vrm_1(&BODY).read()?, Vec3::Z)
}

#[test]
fn an_animation_looks_the_same_on_a_model_with_other_axes_and_size() -> Test {
    assert_ends_right(&animation()?, |place| place)?;
    let clip = animation()?.for_skeleton(vrm_1(&BODY).read()?.skeleton())?;
    assert!(clip.unmatched().is_empty());
    assert_ends_right(&clip, |place| place * 2.0)
}

#[test]
fn an_animation_goes_forward_on_vrm_0() -> Test {
    let clip = animation()?.for_skeleton(vrm_0().read()?.skeleton())?;
    assert_ends_right(&clip, |place| ry(180.0) * place)
}

#[test]
fn the_turn_of_a_bone_that_the_model_lacks_goes_to_those_below() -> Test {
    let without_chest = [BODY[0], BODY[2], BODY[3], BODY[4]];
    let clip = animation()?.for_skeleton(vrm_1(&without_chest).read()?.skeleton())?;
    assert_eq!(clip.unmatched(), ["upperChest"]);
    assert_ends_right(&clip, |place| place * 2.0)?;
    let passed_on = clip.for_skeleton(vrm_0().read()?.skeleton())?;
    assert_ends_right(&passed_on, |place| ry(180.0) * place)
}

#[test]
fn springs_and_a_gaze_that_turns_bones_are_listed_as_skipped() -> Test {
    let skipped = |model: Model| model.skipped_extensions().join(" ");
    let old = vrm_0()
        .with("extensions/VRM/firstPerson/lookAtTypeName", "Bone")
        .with("extensions/VRM/secondaryAnimation/boneGroups", json!([{}]));
    assert_eq!(
        skipped(old.read()?),
        "VRM.firstPerson VRM.secondaryAnimation"
    );
    assert_eq!(skipped(vrm_0().read()?), "");
    let gazing = |kind: &str| {
        vrm_1(&BODY)
            .with("extensions/VRMC_vrm/lookAt/type", kind)
            .read()
    };
    assert_eq!(skipped(gazing("bone")?), "VRMC_vrm.lookAt");
    assert_eq!(skipped(gazing("expression")?), "");
    Ok(())
}

#[test]
fn a_humanoid_bone_without_its_node_is_named() {
    let file = vrm_1(&BODY).with("extensions/VRMC_vrm/humanoid/humanBones/head/node", 9);
    assert_fails(file.read(), &["VRMC_vrm", "\"head\"", "no node 9"]);
}
