//! Other people's models, which are not in the repository. `MODELS` names the folder that has
//! `rigs/`, `avatars/` and `constraints/`.

use std::path::Path;

use bindery::glam::{Affine3A, Vec3};
use bindery::gltf::Model;
use bindery::{Aim, Binder, BoneBinder, Flags, ObjectId, Place, Reach, Scene, Skeleton, Transform};

use crate::common::*;
use crate::file::{pose, posed, spawned};
use crate::parts::*;

const KNIGHT: &str = "rigs/KayKit/Knight.glb";
const PACKED_KNIGHT: &str = "avatars/Knight-meshopt-ext.glb";
const LUMBERJACK: &str = "rigs/Lumberjack/lumberjack.glb";
const SINTEL: &str = "avatars/human-sintel.glb";

/// Each with its right hand.
const CHARACTERS: [(&str, &str); 4] = [
    (KNIGHT, "handslot.r"),
    (PACKED_KNIGHT, "handslot.r"),
    (LUMBERJACK, "DEF-hand.R_041"),
    (SINTEL, "hand_r"),
];

fn load(file: &str) -> bindery::Result<Model> {
    let folder = std::env::var_os("MODELS").expect("MODELS must name the folder of the models");
    Model::load(Path::new(&folder).join(file))
}

#[test]
#[ignore = "needs MODELS"]
fn a_knights_weapons_can_be_swapped_posed_and_looted() -> Test {
    for file in [KNIGHT, PACKED_KNIGHT] {
        let knight = load(file)?;
        swap_swords(
            &knight,
            &load("rigs/KayKit/sword_1handed.gltf")?,
            "Walking_A",
        )?;
        check_posing_moves(&knight, "handslot.r", "1H_Sword")?;
        check_loot(&knight, "1H_Sword")?;
        check_loot(&knight, "Round_Shield")?;
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn every_character_aims_takes_a_tint_and_is_drawn_at_its_joints() -> Test {
    for (file, _) in CHARACTERS {
        let model = load(file)?;
        check_aim(&model, Vec3::Z)?;
        check_tinting(&model)?;
        check_skinned_parts(&model)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn a_prop_and_a_knights_sword_keep_their_size_in_every_hand() -> Test {
    for owner in [KNIGHT, PACKED_KNIGHT] {
        let (mut scene, knight) = spawned(&load(owner)?)?;
        let sword = knight.parts_named("1H_Sword")?[0].object;
        let size = world(&scene, sword).y_axis.length();
        for (file, hand) in CHARACTERS {
            let holder = load(file)?.spawn(&mut scene, at(3.0, 0.0, 0.0))?.object;
            let prop = attach(&mut scene, Binder::to(holder).bone(hand), ORIGIN);
            scene.bind(sword, Binder::to(holder).bone(hand), Place::KeepLocal)?;
            assert_at(
                &scene,
                prop,
                scene.bone_world(holder, hand)?.translation.into(),
            );
            for (object, size) in [(prop, 1.0), (sword, size)] {
                // The lumberjack's hand rests stretched by 0.05%, which is no part of his unit.
                assert!((world(&scene, object).y_axis.length() / size - 1.0).abs() < 1e-3);
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn sintel_plays_a_clip_of_another_file() -> Test {
    let (sintel, source) = (load(SINTEL)?, load("avatars/m2m-sample-rig.glb")?);
    let own = source.clip_at(0)?;
    let clip = own.for_skeleton(sintel.skeleton())?;
    assert!(clip.unmatched().is_empty());
    for bone in ["hand_r", "head", "foot_l"] {
        assert_same(posed(&clip, 0.4, bone)?, posed(own, 0.4, bone)?);
    }
    assert_fails(own.for_skeleton(load(LUMBERJACK)?.skeleton()), &["head"]);
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn a_packed_knight_walks_as_the_plain_one_whose_bones_are_in_other_rows() -> Test {
    let (plain, packed) = (load(KNIGHT)?, load(PACKED_KNIGHT)?);
    let carried = plain.clip("Walking_A")?.for_skeleton(packed.skeleton())?;
    for (got, want) in pose(packed.clip("Walking_A")?, 0.5)?
        .iter()
        .zip(pose(&carried, 0.5)?)
    {
        // gltfpack keeps 12 bits of a rotation, and resamples the keys.
        assert!(got.translation.distance(want.translation) < 0.01);
        assert!(got.rotation.angle_between(want.rotation) < 0.02);
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn a_vrm_points_its_arm_where_the_animation_does() -> Test {
    let avatar = load("avatars/VRMC_materials_mtoon_UV_Animation_Test.vrm")?;
    let animation = load("avatars/test.vrma")?;
    let own = animation.clip_at(0)?;
    let clip = own.for_skeleton(avatar.skeleton())?;
    assert_eq!(clip.unmatched(), ["happy", "lookAt"]);
    assert_eq!(
        animation.skipped_extensions(),
        ["VRMC_vrm_animation.lookAt"]
    );
    let arm = |clip, time| -> bindery::Result<_> {
        let hand = posed(clip, time, "rightHand")?.translation;
        Ok((hand - posed(clip, time, "rightUpperArm")?.translation).normalize())
    };
    let mut swing = 0.0f32;
    for time in (0..10).map(|step| own.duration() * step as f32 / 10.0) {
        assert!(arm(&clip, time)?.distance(arm(own, time)?) < 0.01);
        swing = swing.max(arm(&clip, time)?.distance(arm(&clip, 0.0)?));
    }
    assert!(swing > 0.5);
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn instances_are_spawned_and_constraints_are_applied() -> Test {
    let (scene, cubes) = spawned(&load("avatars/SimpleInstancing.glb")?)?;
    assert_eq!(cubes.parts.len(), 125);
    assert_at(&scene, cubes.parts[124].object, [10.0; 3]);
    let constrained = load("constraints/cubes.gltf")?;
    assert!(constrained.skipped_extensions().is_empty());
    let (scene, cubes) = spawned(&constrained)?;
    assert_eq!(scene.bone_binders(cubes.object)?.count(), 2);
    Ok(())
}

/// Where a shoulder, an elbow and a hand are.
fn joints(scene: &Scene, object: ObjectId, arm: [&str; 3]) -> [Vec3; 3] {
    arm.map(|bone| scene.bone_world(object, bone).unwrap().translation.into())
}

fn reach_for(target: ObjectId, [upper, lower, _]: [&str; 3]) -> Reach {
    Reach::to(target).joints(upper, lower).with_rotation()
}

/// What the off hand did over a clip.
#[derive(Debug, Default)]
struct Hold {
    /// The part of the clip in which the grip was in reach.
    in_reach: f32,
    /// In metres, while it was.
    worst_distance: f32,
    /// In degrees, from one sample to the next: how far the elbow went round the line of the arm.
    worst_swivel: f32,
}

/// Plays a clip with the left hand reaching for the Knight's two-handed sword. A clip that swings
/// the arms needs `carries`, which brings the right hand before the chest.
fn hold_sword(knight: &Model, clip: &str, carries: bool) -> bindery::Result<Hold> {
    /// So many that a fast swing differs from a flip.
    const SAMPLES: usize = 400;
    const LEFT: [&str; 3] = ["upperarm.l", "lowerarm.l", "hand.l"];
    const RIGHT: [&str; 3] = ["upperarm.r", "lowerarm.r", "hand.r"];
    let (mut scene, instance) = spawned(knight)?;
    let (hero, sword) = (instance.object, instance.parts_named("2H_Sword")?[0].object);
    let right_palm = scene.bone_world(hero, "handslot.r")?;
    let mut hand_at = |palm: Affine3A, side: &str| {
        let slot = scene.bone_world(hero, format!("handslot.{side}").as_str())?;
        let hand = scene.bone_world(hero, format!("hand.{side}").as_str())?;
        scene.spawn(palm * slot.inverse() * hand)
    };
    // A blade runs along a slot's +Y. The fingers point along +X in the right one, and -X in the left.
    let before_chest = at(-0.05, 1.0, 0.5).with_rotation(rz(30.0) * ry(-70.0));
    let down_the_hilt = at(0.0, -0.2, 0.0).with_rotation(ry(140.0));
    let stance = hand_at(before_chest.into(), "r")?;
    let grip = hand_at(right_palm * Affine3A::from(down_the_hilt), "l")?;
    scene.bind(grip, Binder::to(sword), Place::KeepWorld)?;
    scene.bind(stance, Binder::to(hero).bone("chest"), Place::KeepWorld)?;
    scene.bind_bone(hero, "hand.l", BoneBinder::reach(reach_for(grip, LEFT)))?;
    if carries {
        scene.bind_bone(hero, "hand.r", BoneBinder::reach(reach_for(stance, RIGHT)))?;
    }

    let clip = knight.clip(clip)?;
    let mut hold = Hold::default();
    let mut last_bend: Option<Vec3> = None;
    for sample in 0..SAMPLES {
        let time = clip.duration() * sample as f32 / (SAMPLES - 1) as f32;
        scene.set_pose(hero, &pose(clip, time)?)?;
        let [shoulder, elbow, hand] = joints(&scene, hero, LEFT);
        let target = Vec3::from(scene.world(grip)?.translation);
        let length = shoulder.distance(elbow) + elbow.distance(hand);
        if shoulder.distance(target) <= length {
            hold.in_reach += 1.0 / SAMPLES as f32;
            hold.worst_distance = hold.worst_distance.max(hand.distance(target));
        }
        // An elbow within a centimetre of the line has no side to speak of.
        let bend = (elbow - shoulder).reject_from(hand - shoulder);
        let bend = (bend.length() > 0.01).then_some(bend);
        if let Some((last, now)) = last_bend.zip(bend) {
            hold.worst_swivel = hold.worst_swivel.max(last.angle_between(now).to_degrees());
        }
        last_bend = bend;
    }
    Ok(hold)
}

#[test]
#[ignore = "needs MODELS"]
fn a_knights_off_hand_stays_on_his_sword() -> Test {
    for file in [KNIGHT, PACKED_KNIGHT] {
        let knight = load(file)?;
        // The two attacks take the grip out of reach and back.
        for (clip, carries, least_in_reach) in [
            ("Walking_A", true, 0.99),
            ("Running_A", true, 0.99),
            ("2H_Melee_Attack_Stab", false, 0.4),
            ("2H_Melee_Attack_Chop", false, 0.2),
        ] {
            let hold = hold_sword(&knight, clip, carries)?;
            println!("{file}, {clip}: {hold:?}");
            assert!(hold.in_reach > least_in_reach);
            assert!(hold.worst_distance < 1e-3);
            assert!(hold.worst_swivel < 15.0);
        }
    }
    Ok(())
}

/// Each with its left arm and its head. The lumberjack has a unit of his own, and twist bones.
const BODIES: [(&str, [&str; 3], &str); 6] = [
    (KNIGHT, ["upperarm.l", "lowerarm.l", "hand.l"], "head"),
    (
        PACKED_KNIGHT,
        ["upperarm.l", "lowerarm.l", "hand.l"],
        "head",
    ),
    (
        LUMBERJACK,
        ["DEF-upper_arm.L_045", "DEF-forearm.L_047", "DEF-hand.L_049"],
        "DEF-head_051",
    ),
    (SINTEL, ["upperarm_l", "lowerarm_l", "hand_l"], "head"),
    (
        "rigs/CesiumMan/CesiumMan.glb",
        [
            "Skeleton_arm_joint_L__4_",
            "Skeleton_arm_joint_L__3_",
            "Skeleton_arm_joint_L__2_",
        ],
        "Skeleton_neck_joint_2",
    ),
    (
        "avatars/VRMC_materials_mtoon_UV_Animation_Test.vrm",
        ["leftUpperArm", "leftLowerArm", "leftHand"],
        "head",
    ),
];

/// Plain, mirrored, and in centimetres.
fn placements() -> [Transform; 3] {
    let scales = [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0), Vec3::splat(0.01)];
    scales.map(|scale| Transform::from_scale(scale).with_rotation(ry(40.0)))
}

#[test]
#[ignore = "needs MODELS"]
fn every_character_reaches_all_round_and_keeps_its_arms_length() -> Test {
    let mut rng = fastrand::Rng::with_seed(1);
    for (file, arm, _) in BODIES {
        let model = load(file)?;
        for placement in placements() {
            let mut scene = Scene::new();
            let hero = model.spawn(&mut scene, placement)?.object;
            if let Ok(clip) = model.clip_at(0) {
                scene.set_pose(hero, &pose(clip, 0.3)?)?;
            }
            let [shoulder, elbow, hand] = joints(&scene, hero, arm);
            let (upper, lower) = (shoulder.distance(elbow), elbow.distance(hand));
            let [target] = spawn(&mut scene);
            scene.bind_bone(hero, arm[2], BoneBinder::reach(reach_for(target, arm)))?;
            let mut worst = 0.0f32;
            let mut worst_in_reach = 0.0f32;
            // Of the arm. With his short forearm, the lumberjack cannot fold closer than half.
            for share in [0.6, 0.8, 0.98, 1.5f32].repeat(10) {
                let rotation = random_rotation(&mut rng);
                let whole = rotation * Vec3::X * (upper + lower);
                let place = Transform::from_translation(shoulder + whole * share);
                scene.set_local(target, place.with_rotation(rotation))?;
                let [_, elbow, hand] = joints(&scene, hero, arm);
                let miss = hand.distance(shoulder + whole * share.min(1.0));
                let stretch = (shoulder.distance(elbow) - upper).abs();
                worst = worst.max(miss.max(stretch) / (upper + lower));
                if share < 1.0 {
                    worst_in_reach = worst_in_reach.max(miss / (upper + lower));
                }
            }
            // The lumberjack's arm is scaled unevenly by 1%, so its length depends on how it is bent.
            let [allowed, in_reach] = if file == LUMBERJACK {
                [3e-3, 1e-4]
            } else {
                [1e-5; 2]
            };
            assert!(worst < allowed, "{file}: off by {worst} of the arm");
            assert!(
                worst_in_reach < in_reach,
                "{file}: misses by {worst_in_reach} of the arm"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn every_character_looks_with_its_face() -> Test {
    for (file, _, head) in BODIES {
        let model = load(file)?;
        for placement in placements() {
            let mut scene = Scene::new();
            let hero = model.spawn(&mut scene, placement)?.object;
            let body = scene.world(hero)?;
            let front = body.transform_vector3(model.skeleton().front());
            let face = scene
                .bone_world(hero, head)?
                .inverse()
                .transform_vector3(front);
            if let Ok(clip) = model.clip_at(0) {
                scene.set_pose(hero, &pose(clip, 0.3)?)?;
            }
            let place = body.transform_point3(Vec3::new(2.0, 3.0, 4.0));
            let bird = scene.spawn(Transform::from_translation(place))?;
            scene.bind_bone(hero, head, BoneBinder::aim(Aim::at(bird)))?;
            let aimed = scene.bone_world(hero, head)?;
            let wanted = (place - Vec3::from(aimed.translation)).normalize();
            let miss = aimed.transform_vector3(face).normalize().distance(wanted);
            assert!(miss < 1e-5, "{file}: off by {miss} radians");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn one_object_becomes_each_character_and_keeps_a_prop_for_every_hand() -> Test {
    let mut scene = Scene::new();
    let hero = scene.spawn(at(3.0, 0.0, 0.0))?;
    let props = CHARACTERS.map(|(_, hand)| {
        let prop = scene.spawn(scaled(0.5, 0.5, 0.5)).unwrap();
        let binder = Binder::to(hero).bone(hand).when_ready();
        scene.bind(prop, binder, Place::Hold).unwrap();
        prop
    });
    for index in [0, 1, 2, 3, 0, 2] {
        let (file, hand) = CHARACTERS[index];
        let instance = load(file)?.spawn_into(&mut scene, hero)?;
        assert_eq!(scene.len(), 1 + props.len() + instance.parts.len());
        let prop = props[index];
        assert!(scene.flags(prop)?.contains(Flags::VISIBLE));
        assert_at(
            &scene,
            prop,
            scene.bone_world(hero, hand)?.translation.into(),
        );
        assert!((world(&scene, prop).y_axis.length() - 0.5).abs() < 1e-3);
        scene.update();
        scene.check_invariants();
    }
    Ok(())
}

#[test]
#[ignore = "needs MODELS"]
fn a_prop_on_any_bone_stays_put_when_the_rig_loses_half_of_its_bones() -> Test {
    let others = ["rigs/Fox/Fox.gltf", "rigs/CesiumMan/CesiumMan.glb"];
    for file in CHARACTERS.map(|(file, _)| file).into_iter().chain(others) {
        let model = load(file)?;
        let full = model.skeleton();
        let mut scene = Scene::new();
        let hero = character(&mut scene, ORIGIN, full);
        let mut props = Vec::new();
        for bone in 0..full.bone_count() {
            let prop = attach(&mut scene, Binder::to(hero).bone(bone).when_ready(), ORIGIN);
            props.push((prop, scene.world(prop)?));
        }
        let check = |scene: &Scene| {
            for &(prop, at_rest) in &props {
                assert!(
                    scene.flags(prop).unwrap().contains(Flags::VISIBLE),
                    "{file}: {:?}",
                    scene.explain(prop)
                );
                assert_same(scene.world(prop).unwrap(), at_rest);
            }
        };
        scene.set_skeleton(hero, &upper_half(full)?)?;
        check(&scene);
        model.spawn_into(&mut scene, hero)?;
        check(&scene);
    }
    Ok(())
}

/// The bones that are nearest to a root.
fn upper_half(full: &Skeleton) -> bindery::Result<Skeleton> {
    let depth = |bone| std::iter::successors(Some(bone), |&bone| full.parent(bone)).count();
    let mut kept = Vec::from_iter(0..full.bone_count());
    kept.sort_by_key(|&bone| depth(bone));
    kept.truncate(kept.len() / 2);
    let mut builder = Skeleton::builder();
    for &bone in &kept {
        let parent = kept
            .iter()
            .position(|&other| Some(other) == full.parent(bone));
        // A bone without a name would be matched by its index, which is now another's.
        let name = Some(full.names()[bone].as_str()).filter(|name| !name.is_empty());
        builder = builder.bone_by_index(name.unwrap_or("unnamed"), parent, full.rest_pose()[bone]);
    }
    builder.build()
}
