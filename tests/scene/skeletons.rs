//! Bones, sockets, poses and clothing.

use bindery::glam::Affine3A;
use bindery::*;

use crate::common::*;

const UP: Transform = Transform::from_xyz(0.0, 1.0, 0.0);

#[test]
fn a_bone_index_does_not_go_stale() -> Test {
    let mut scene = Scene::new();
    let body = character(&mut scene, ORIGIN, &limb(&[("hip", UP), ("hand", UP)]));
    let sword = attach(&mut scene, Binder::to(body).bone(1), ORIGIN);
    scene.set_skeleton(body, &limb(&[("hip", UP), ("tail", UP), ("hand", UP)]))?;
    assert_at(&scene, sword, [0.0, 3.0, 0.0]);
    assert_fails(
        scene.set_skeleton(body, &limb(&[("hip", UP)])),
        &[&format!("object {sword}"), "\"hand\""],
    );
    assert_at(&scene, sword, [0.0, 3.0, 0.0]);
    Ok(())
}

#[test]
fn awkward_bone_names_stay_reachable() -> Test {
    let mut scene = Scene::new();
    let skeleton = limb(&["tip", "tip", "", "rig:Hand.R"].map(|name| (name, UP)));
    let body = character(&mut scene, ORIGIN, &skeleton);
    let props = [0, 1, 2, 3].map(|bone| attach(&mut scene, Binder::to(body).bone(bone), ORIGIN));
    scene.set_skeleton(body, &skeleton.to_builder().socket("grip", 2, UP).build()?)?;
    props
        .into_iter()
        .zip([1.0, 2.0, 3.0, 4.0])
        .for_each(|(prop, y)| assert_at(&scene, prop, [0.0, y, 0.0]));
    assert_near(
        scene.bone_world(body, "rig:Hand.R")?.translation,
        [0.0, 4.0, 0.0],
    );
    assert_fails(scene.bone_world(body, "tip"), &["ambiguous", "0 or 1"]);
    assert_fails(
        scene.bone_world(body, "rig:hand.r"),
        &["did you mean \"rig:Hand.R\""],
    );
    assert_fails(scene.bone_world(body, ""), &["no bone"]);
    Ok(())
}

#[test]
fn the_builder_takes_any_order_and_names_what_is_wrong() -> Test {
    let base = || {
        Skeleton::builder()
            .socket("grip", "hand", UP)
            .bone("hand", Some("hip"), UP)
    };
    let skeleton = base().bone("hip", None, UP).build()?;
    assert_eq!(skeleton.names(), ["hand", "hip", "grip"]);
    assert_eq!(
        [0, 1, 2].map(|bone| skeleton.parent(bone)),
        [Some(1), None, Some(0)]
    );
    assert_fails(
        base().bone("hips", None, UP).build(),
        &["\"hip\"", "did you mean \"hips\""],
    );
    assert_fails(base().bone("hip", Some("hand"), UP).build(), &["cycle"]);
    assert_fails(
        base().bone("hip", Some("grip"), UP).build(),
        &["socket", "grip"],
    );
    assert_fails(
        base().bone("hip", None, at(f32::NAN, 0.0, 0.0)).build(),
        &["\"hip\"", "NaN"],
    );
    assert_fails(
        (0..65_537)
            .fold(Skeleton::builder(), |b, _| b.bone("", None, UP))
            .build(),
        &["limit is 65536"],
    );
    Ok(())
}

#[test]
fn all_three_ways_to_pose_agree_and_mix() -> Test {
    let mut scene = Scene::new();
    let skeleton = limb(&[("hip", UP), ("arm", UP), ("hand", UP)]);
    let [by_local, by_model, by_bone] =
        [(); 3].map(|()| character(&mut scene, at(5.0, 0.0, 0.0), &skeleton));
    let bent = UP.with_rotation(rz(90.0));
    scene.set_pose(by_local, &[UP, bent, UP])?;
    scene.set_model_pose(by_model, &[1.0, 2.0, 3.0].map(|y| at(0.0, y, 0.0).into()))?;
    assert_near(
        scene.bone_world(by_model, "hand")?.translation,
        [5.0, 3.0, 0.0],
    );
    for body in [by_model, by_bone] {
        scene.set_bone(body, "arm", bent)?;
    }
    let skin = Skin::new(
        &skeleton,
        [(2, at(0.0, -3.0, 0.0).into()), (0, Affine3A::IDENTITY)],
    )?;
    for body in [by_local, by_model, by_bone] {
        assert_same(
            scene.bone_world(body, "hand")?,
            at(4.0, 2.0, 0.0).with_rotation(rz(90.0)),
        );
        let joints: Vec<_> = scene.skinning_matrices(body, &skin)?.collect();
        assert_near(
            joints[0].transform_point3([0.0, 3.0, 0.0].into()),
            [4.0, 2.0, 0.0],
        );
        assert_near(joints[1].translation, [5.0, 1.0, 0.0]);
    }
    assert_fails(
        Skin::new(&skeleton, [(3, Affine3A::IDENTITY)]),
        &["no bone", "3"],
    );
    Ok(())
}

#[test]
fn a_hand_lists_what_is_on_it_and_on_its_sockets() -> Test {
    let mut scene = Scene::new();
    let body = character(
        &mut scene,
        ORIGIN,
        &limb(&[("hip", UP), ("hand", UP)])
            .to_builder()
            .socket("grip", "hand", UP)
            .build()?,
    );
    let [_, ring, sword] =
        ["hip", "hand", "grip"].map(|bone| attach(&mut scene, Binder::to(body).bone(bone), ORIGIN));
    let gem = attach(&mut scene, Binder::to(sword), ORIGIN);
    attach(&mut scene, Binder::aiming(Aim::at((body, "hand"))), ORIGIN);
    assert_eq!(sorted(scene.dependents_on(body, "grip")?), [sword]);
    assert_eq!(sorted(scene.dependents_on(body, "hand")?), [ring, sword]);
    assert_eq!(
        sorted(scene.all_dependents_on(body, "hand")?),
        [ring, sword, gem]
    );
    Ok(())
}

#[test]
fn an_arm_lists_what_is_on_any_bone_below_it_and_a_hand_only_what_it_holds_up() -> Test {
    let mut scene = Scene::new();
    let body = character(
        &mut scene,
        ORIGIN,
        &limb(&[("hip", UP), ("arm", UP), ("hand", UP), ("handslot", UP)]),
    );
    let [belt, sword] =
        ["hip", "handslot"].map(|bone| attach(&mut scene, Binder::to(body).bone(bone), ORIGIN));
    let gem = attach(&mut scene, Binder::to(sword), ORIGIN);
    let sources = [
        BlendSource::new((body, "hip"), 1.0),
        BlendSource::new((body, "hand"), 0.0),
    ];
    let torch = attach(&mut scene, Binder::blend(sources), ORIGIN);
    assert_eq!(sorted(scene.dependents_below(body, "arm")?), [sword]);
    assert_eq!(
        sorted(scene.all_dependents_below(body, "arm")?),
        [sword, gem]
    );
    assert_eq!(
        sorted(scene.dependents_below(body, "hip")?),
        [belt, sword, torch]
    );
    assert_eq!(sorted(scene.dependents_on(body, "hand")?), []);
    scene.set_weights(torch, &[1.0, 0.1])?;
    assert_eq!(sorted(scene.dependents_on(body, "hand")?), [torch]);
    Ok(())
}

#[test]
fn a_suggestion_begins_with_the_bone_that_only_has_a_prefix_more() {
    let fingers = ["Ring1", "Ring2", "Ring3", "Thumb1", "Index1", ""]
        .map(|finger| format!("mixamorig:RightHand{finger}"));
    let skeleton = limb(&fingers.each_ref().map(|name| (name.as_str(), UP)));
    for wanted in [
        "RightHand",
        "right_hand",
        "mixamorig1:RightHand",
        "mixamorigRightHand",
    ] {
        assert_fails(
            skeleton.find(wanted),
            &["did you mean \"mixamorig:RightHand\""],
        );
    }
}

#[test]
fn an_alias_finds_a_bone_and_matches_it_across_skeletons() -> Test {
    let rig = |name| {
        limb(&[("rightHand", ORIGIN), (name, UP)])
            .to_builder()
            .alias("rightHand", 1)
            .build()
    };
    let mut scene = Scene::new();
    let body = character(&mut scene, ORIGIN, &rig("J_Bip_R_Hand")?);
    let sword = attach(&mut scene, Binder::to(body).bone("rightHand"), ORIGIN);
    scene.set_skeleton(body, &rig("hand.R")?)?;
    assert_at(&scene, sword, [0.0, 1.0, 0.0]);
    let unnamed = |alias| limb(&[("", UP)]).to_builder().alias(alias, 0).build();
    let other = character(&mut scene, ORIGIN, &unnamed("chest")?);
    attach(&mut scene, Binder::to(other).bone("chest"), ORIGIN);
    assert_fails(
        scene.set_skeleton(other, &unnamed("rightUpperArm")?),
        &["lacks"],
    );
    assert_fails(
        rig("hand.R")?.to_builder().alias("rightHand", 0).build(),
        &["ambiguous"],
    );
    Ok(())
}

#[test]
fn a_skin_finds_its_joints_by_name_in_any_order_and_unit() -> Test {
    let mut scene = Scene::new();
    let skeleton = limb(&[("hip", UP), ("hand", at(2.6, 0.0, 0.0))]);
    let skin = Skin::new(&skeleton, [(1, Affine3A::IDENTITY)])?;
    let body = character(&mut scene, ORIGIN, &skeleton);
    for unit in [1.0, 0.01] {
        let reordered = Skeleton::builder().bone("hand", Some("hip"), at(2.6 / unit, 0.0, 0.0));
        scene.set_skeleton(
            body,
            &reordered
                .bone("hip", None, UP.with_scale(glam::Vec3::splat(unit)))
                .build()?,
        )?;
        assert_same(
            scene.skinning_matrices(body, &skin)?.next().unwrap(),
            at(2.6, 1.0, 0.0),
        );
    }
    scene.set_skeleton(body, &limb(&[("hip", UP), ("paw", UP)]))?;
    assert_fails(
        scene.skinning_matrices(body, &skin),
        &["\"hand\"", &body.to_string()],
    );
    Ok(())
}

#[test]
fn a_leaf_bone_moves_a_part_that_still_hangs_on_the_bone_above() -> Test {
    let mut scene = Scene::new();
    let hub = at(1.0, 0.0, 0.0).with_rotation(rx(30.0));
    let car = character(&mut scene, ORIGIN, &limb(&[("body", UP), ("wheel", hub)]));
    let wheel = attach(
        &mut scene,
        Binder::to(car).bone("body").moved_by("wheel"),
        hub,
    );
    scene.update();
    scene.set_bone(car, "wheel", hub.with_rotation(ry(90.0)))?;
    assert_same(
        world(&scene, wheel),
        at(1.0, 1.0, 0.0).with_rotation(ry(90.0)),
    );
    for bone in ["body", "wheel"] {
        assert_eq!(sorted(scene.dependents_on(car, bone)?), [wheel]);
    }
    assert_fails(
        scene.bind(
            wheel,
            Binder::to(car).bone("wheel").moved_by("body"),
            Place::Snap,
        ),
        &["below"],
    );
    scene.set_skeleton(car, &limb(&[("body", UP)]))?;
    assert_at(&scene, wheel, [1.0, 1.0, 0.0]);
    Ok(())
}
