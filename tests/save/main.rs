//! Saving, loading and prefabs. Random round trips are in the model test.

#[path = "../common/mod.rs"]
mod common;

use bindery::glam::{Affine3A, Vec3, Vec4};
use bindery::*;
use serde_json::{Value, json};

use common::calls::{Centroid, Load, register};
use common::*;

/// Saved once by version 1, and never to be written again.
const JSON_V1: &str = include_str!("version-1.json");
const POSTCARD_V1: &[u8] = include_bytes!("version-1.postcard");

/// What those files hold: every field and variant of the format.
fn everything() -> Result<Scene> {
    register();
    let mut scene = Scene::new();
    let skeleton = limb(&[
        ("hip", at(0.0, 1.0, 0.0)),
        ("main gauche é", at(0.5, 0.5, 0.0)),
        ("", ORIGIN),
    ]);
    let skeleton = skeleton
        .to_builder()
        .socket("grip", 1, at(0.0, 0.25, 0.0))
        .build()?;
    let [early, dead] = spawn(&mut scene);
    let [hero, twin, coat] =
        [10.0, 20.0, 0.0].map(|x| character(&mut scene, at(x, 0.0, 0.0), &skeleton));
    scene.despawn(early)?;
    scene.set_bone(
        hero,
        2,
        scaled(0.0, 0.0, 0.0).with_rotation(glam::Quat::from_xyzw(0.0, 1.0, 0.0, 1.0)),
    )?;
    scene.set_model_pose(twin, &[Affine3A::from_translation(Vec3::Y); 3])?;
    scene.set_bone(twin, 1, at(1.0, 0.0, 0.0))?;
    scene.bind(
        coat,
        Binder::to(hero).share_pose().despawn_with_source(),
        Place::Snap,
    )?;
    let sword = attach(
        &mut scene,
        Binder::to(hero)
            .bone("grip")
            .also(Channels::of::<Material>()),
        at(0.0, 0.5, 0.0),
    );
    for follow in [
        Follow::Rigid,
        Follow::OwnerScale,
        Follow::Heading,
        Follow::Position,
    ] {
        attach(
            &mut scene,
            Binder::to(hero)
                .bone(2)
                .follow(follow)
                .except(Channels::of::<Load>() | Flags::VISIBLE),
            at(1.0, 0.0, 0.0),
        );
    }
    attach(
        &mut scene,
        Binder::blend([
            BlendSource::new(hero, 1.0).offset(at(0.0, 2.0, 0.0)),
            BlendSource::new((twin, "hip"), 3.0),
        ]),
        ORIGIN,
    );
    attach(
        &mut scene,
        Binder::custom(Centroid(2.0), [hero, twin]),
        ORIGIN,
    );
    let turret = attach(
        &mut scene,
        Binder::aiming(Aim::at(sword).axis(Vec3::X).up(Vec3::Y)),
        ORIGIN,
    );
    scene.bind_channels(sword, twin, Flags::HIGHLIGHT)?;
    scene.bind_channels_lasting(turret, hero, Channels::ATTRIBUTES)?;
    scene.hide(hero)?;
    scene.set_flags(twin, Flags::HIGHLIGHT | Flags::user::<25>(), true)?;
    let [
        shader,
        texture,
        normal_texture,
        metallic_roughness_texture,
        occlusion_texture,
        emissive_texture,
    ] = [u64::MAX, 1, 2, 3, 4, 5].map(|number| Some(Handle(number)));
    let handles = Material {
        shader,
        texture,
        normal_texture,
        metallic_roughness_texture,
        occlusion_texture,
        emissive_texture,
        ..Material::EMPTY
    };
    let (color, emissive, metallic, roughness, double_sided) = (
        Some(Vec4::X),
        Some(Vec3::Y),
        Some(0.25),
        Some(0.5),
        Some(true),
    );
    let material = Material {
        color,
        emissive,
        metallic,
        roughness,
        double_sided,
        tint: Vec4::splat(0.5),
        ..handles
    };
    for (object, mode) in [
        (hero, AlphaMode::Opaque),
        (twin, AlphaMode::Mask(0.5)),
        (coat, AlphaMode::Blend),
    ] {
        scene.set_attribute(
            object,
            Material {
                alpha_mode: Some(mode),
                ..material
            },
        )?;
    }
    scene.set_attribute(hero, Load(7))?;
    scene.set_attribute(hero, ViewDistance::FromSetter(50.0))?;
    scene.set_attribute(twin, ViewDistance::FromEach(40.0))?;
    scene.set_attribute(twin, ClipRect(Rect::from_xywh(0.0, 1.0, 2.0, 3.0)))?;
    scene.set_drawable(
        sword,
        Drawable::new(Handle(1 << 60))
            .layer(-1)
            .order(-2)
            .group(hero)
            .rect(Rect::from_xywh(0.0, 0.0, 1.0, 2.0)),
    )?;
    scene.despawn(dead)?;
    Ok(scene)
}

#[test]
fn files_of_version_1_load_whole() -> Test {
    let wanted = everything()?;
    for loaded in [
        Scene::from_json(JSON_V1)?,
        postcard::from_bytes(POSTCARD_V1)?,
    ] {
        assert_eq!(loaded.to_json()?, wanted.to_json()?);
        assert!(
            wanted
                .objects()
                .all(|id| bits(world(&loaded, id)) == bits(world(&wanted, id)))
        );
        let sword = ObjectId::from_bits(3 << 32);
        assert_at(&loaded, sword, [10.5, 2.25, 0.0]);
        assert_eq!(
            loaded.flags(sword)?,
            (Flags::DEFAULT - Flags::VISIBLE) | Flags::HIGHLIGHT
        );
        assert_eq!(loaded.attribute(sword)?, Some(Load(7)));
    }
    Ok(())
}

#[test]
fn dead_ids_stay_dead_and_a_skeleton_is_stored_once() -> Test {
    let mut scene = everything()?;
    let [dead] = spawn(&mut scene);
    scene.despawn(dead)?;
    let text = scene.to_json()?;
    assert_eq!(text.matches("\"sockets\"").count(), 1);
    let mut loaded = Scene::from_json(text)?;
    assert_eq!(spawn::<3>(&mut loaded), spawn(&mut scene));
    assert!(!loaded.contains(dead));
    Ok(())
}

#[test]
fn any_number_survives_text() -> Test {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
    let edges = [7.038531e-26, -0.0, f32::MAX, f32::MIN_POSITIVE, 1e-45];
    let numbers: Vec<_> = edges
        .into_iter()
        .chain((0..120_000).map(|_| f32::from_bits(rng.u32(..))))
        .filter(|x| x.is_finite())
        .collect();
    numbers
        .as_chunks()
        .0
        .iter()
        .try_for_each(|twelve| scene.spawn(Affine3A::from_cols_array(twelve)).map(drop))?;
    let loaded = Scene::from_json(scene.to_json()?)?;
    assert!(
        scene
            .objects()
            .all(|id| bits(loaded.local(id).unwrap()) == bits(scene.local(id).unwrap()))
    );
    Ok(())
}

#[test]
fn a_file_as_editors_leave_it_reads_like_the_clean_one() -> Test {
    let clean = everything()?.to_json()?;
    let mut json: Value = serde_json::from_str(JSON_V1)?;
    // How a user's own attribute reads its numbers is up to that type.
    json["objects"][0]["attributes"]
        .as_object_mut()
        .unwrap()
        .remove("load");
    for text in edited(&json) {
        let mut scene = Scene::from_json(text)?;
        scene.set_attribute(ObjectId::from_bits(1 << 32 | 2), Load(7))?;
        assert_eq!(scene.to_json()?, clean);
    }
    Ok(())
}

#[test]
fn links_point_into_each_copy() -> Test {
    let mut saved = Scene::new();
    let body = character(
        &mut saved,
        at(10.0, 0.0, 0.0),
        &limb(&[("hand", at(0.5, 1.4, 0.0))]),
    );
    let sword = attach(&mut saved, Binder::to(body).bone("hand"), at(0.0, 0.1, 0.0));
    let (prefab, mut scene) = (Prefab::from_json(saved.to_json()?)?, Scene::new());
    spawn::<3>(&mut scene);
    let (first, second) = (
        scene.add_prefab(&prefab)?.ids,
        scene.add_prefab(&prefab)?.ids,
    );
    scene.set_local(second[&body], at(20.0, 0.0, 0.0))?;
    assert_eq!(scene.len(), 7);
    assert_at(&scene, first[&sword], [10.5, 1.5, 0.0]);
    assert_at(&scene, second[&sword], [20.5, 1.5, 0.0]);
    Ok(())
}

#[test]
fn edges_that_led_outside_are_reported_and_can_be_made_again() -> Test {
    let mut scene = Scene::new();
    let [tank, enemy, team] = [1.0, 9.0, 0.0].map(|x| scene.spawn(at(x, 0.0, 0.0)).unwrap());
    let turret = attach(&mut scene, Binder::to(tank), at(0.0, 1.0, 0.0));
    let barrel = attach(&mut scene, Binder::to(turret).aim(Aim::at(enemy)), ORIGIN);
    attach(&mut scene, Binder::aiming(Aim::at(turret)), ORIGIN);
    scene.bind_channels(barrel, team, Flags::HIGHLIGHT)?;
    scene.set_drawable(barrel, Drawable::new(Handle(1)).group(tank))?;
    let text = Prefab::of_object(&scene, turret)?.to_json()?;
    assert_fails(Scene::from_json(&text), &["Prefab"]);

    // In a new scene, the copies take the very ids that were outside.
    let mut other = Scene::new();
    let added = other.add_prefab(&Prefab::from_json(&text)?)?;
    assert_eq!(
        other.binder(added.ids[&barrel])?,
        Some(Binder::to(added.ids[&turret]))
    );

    let Added { ids, cuts, .. } = scene.add_prefab(&Prefab::from_json(&text)?)?;
    assert_eq!((ids.len(), cuts.len()), (2, 2));
    assert_eq!(
        (cuts[1].channel_binders[0].source, cuts[1].group),
        (team, Some(tank))
    );
    cuts.into_iter()
        .try_for_each(|cut| scene.bind(cut.object, cut.binder.unwrap(), Place::KeepLocal))?;
    assert_eq!(world(&scene, ids[&barrel]), world(&scene, barrel));
    Ok(())
}

#[test]
fn saving_an_unregistered_type_fails_and_names_it() -> Test {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Secret;
    impl Attribute for Secret {
        fn resolve(&self, _: &Self) -> Resolved<Self> {
            Resolved::Own
        }
    }
    impl CustomBinder for Secret {
        fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
            anchors[0]
        }
    }
    type Use = fn(&mut Scene, [ObjectId; 2]) -> Result<()>;
    let uses: [Use; 3] = [
        |scene, [a, _]| scene.set_attribute(a, Secret),
        |scene, [a, b]| scene.bind_channels(a, b, Channels::of::<Secret>()),
        |scene, [a, b]| scene.bind(a, Binder::custom(Secret, [b]), Place::Snap),
    ];
    for apply in uses {
        let mut scene = Scene::new();
        let ids = spawn(&mut scene);
        apply(&mut scene, ids)?;
        assert_fails(scene.to_json(), &["Secret", "not registered"]);
        assert!(postcard::to_stdvec(&scene).is_err());
    }
    assert_fails(
        register_attribute::<Secret>("material"),
        &["Secret", "Material"],
    );
    Ok(())
}

#[track_caller]
fn assert_refused(path: &str, value: Value, parts: &[&str]) {
    register();
    let mut json: Value = serde_json::from_str(JSON_V1).unwrap();
    *json.pointer_mut(path).unwrap() = value;
    for text in edited(&json).iter().take(1).chain([&json.to_string()]) {
        assert_fails(Scene::from_json(text), parts);
        assert_fails(Prefab::from_json(text), parts);
    }
}

#[test]
fn a_broken_file_names_the_cause() {
    assert_refused("/bindery", json!(2), &["version 2 is newer"]);
    assert_fails(
        Scene::from_json(r#"{"objects": {"new": "shape"}, "bindery": 2}"#),
        &["version 2 is newer"],
    );
    assert_refused(
        "/objects/3/binder/base/anchor/object",
        json!("2v3"),
        &["0v3", "2v3", "not in the file"],
    );
    assert_refused(
        "/objects/3/binder/base/anchor/bone",
        json!({"name": "grap"}),
        &["0v3", "did you mean \"grip\""],
    );
    assert_refused(
        "/objects/0/binder",
        json!({"base": {"anchor": {"object": "0v3"}}}),
        &["cycle", "0v3 on 2v1"],
    );
    assert_refused(
        "/objects/0/local/0",
        Value::Null,
        &["objects[0].local", "null"],
    );
    for number in ["NaN", "-Infinity"] {
        assert_fails(
            Scene::from_json(JSON_V1.replacen("10.0", number, 1)),
            &["NaN or infinity at line"],
        );
    }
    assert_refused(
        "/objects/0/pose/skeleton",
        json!(1),
        &["2v1", "no skeleton 1"],
    );
    assert_refused("/objects/0/pose/bones", json!([]), &["2v1", "expected 3"]);
    assert_refused(
        "/objects/0/pose/bones/1/model_space",
        json!(true),
        &["2v1", "model space"],
    );
    assert_refused(
        "/objects/0/attributes",
        json!({"lode": 1}),
        &["\"lode\"", "not registered"],
    );
    assert_refused(
        "/objects/0/attributes/view_distance/from_setter",
        json!(-1),
        &["ViewDistance", "2v1"],
    );
    assert_refused(
        "/objects/1",
        json!({"id": "3v1", "locale": []}),
        &["objects[1]", "unknown field `locale`"],
    );
    assert_refused("/objects/1/id", json!("2v1"), &["two", "2v1"]);
    assert_refused(
        "/skeletons/0/bones/0/parent",
        json!(1),
        &["skeletons[0]", "cycle"],
    );
}

#[test]
fn nan_in_a_binary_file_is_refused_wherever_it_stands() {
    register();
    let mut tried = 0;
    for number in [10f32, 0.25, 0.5, 3.0, 50.0] {
        for at in (0..POSTCARD_V1.len())
            .filter(|&at| POSTCARD_V1[at..].starts_with(&number.to_le_bytes()))
        {
            let bytes = [
                &POSTCARD_V1[..at],
                &f32::NAN.to_le_bytes(),
                &POSTCARD_V1[at + 4..],
            ]
            .concat();
            assert!(
                postcard::from_bytes::<Scene>(&bytes).is_err(),
                "NaN for {number} at byte {at}"
            );
            tried += 1;
        }
    }
    assert!(tried > 20);
}

#[test]
fn a_file_cut_off_anywhere_is_an_error() {
    register();
    (0..JSON_V1.trim_end().len()).step_by(7).for_each(|length| {
        assert_fails(
            Scene::from_json(&JSON_V1.as_bytes()[..length]),
            &["cut off"],
        )
    });
    assert!(
        (0..POSTCARD_V1.len())
            .all(|length| postcard::from_bytes::<Scene>(&POSTCARD_V1[..length]).is_err())
    );
}

#[test]
fn a_small_file_cannot_claim_much_memory() {
    let peak = allocation_counter::measure(|| {
        let text = json!({"bindery": 1, "objects": [], "retired": ["4000000000v1"]}).to_string();
        assert_fails(Scene::from_json(text), &["4000000000v1", "larger scene"]);
        assert!(postcard::from_bytes::<Scene>(&[1, 0, 0xff, 0xff, 0xff, 0xff, 0x0f]).is_err());
    });
    assert!(peak.bytes_max < 2 << 20, "{peak:?}");
}
