//! Other people's models, which are not in the repository. `MODELS` names the folder that has
//! `rigs/`, `avatars/` and `constraints/`.

use std::path::Path;

use bindery::glam::Vec3;
use bindery::gltf::Model;
use bindery::{Binder, Flags, Place, Scene, Skeleton};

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
fn instances_are_spawned_and_constraints_are_listed() -> Test {
    let (scene, cubes) = spawned(&load("avatars/SimpleInstancing.glb")?)?;
    assert_eq!(cubes.parts.len(), 125);
    assert_at(&scene, cubes.parts[124].object, [10.0; 3]);
    assert!(
        load("constraints/cubes.gltf")?
            .skipped_extensions()
            .contains(&"VRMC_node_constraint")
    );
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
