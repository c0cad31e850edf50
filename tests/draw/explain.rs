//! What `explain` says, and that it agrees with the draw list.

use bindery::glam::{Affine3A, Vec3};
use bindery::*;
use fastrand::Rng;

use crate::common::*;
use crate::{MESH, objects};

fn named<const N: usize>(scene: &mut Scene, names: [&str; N]) -> [ObjectId; N] {
    names.map(|name| {
        let object = scene.spawn(ORIGIN).unwrap();
        scene.set_name(object, name).unwrap();
        scene.set_drawable(object, MESH).unwrap();
        object
    })
}

/// For the main pass from the origin. Checks that an update would change no word, too.
#[track_caller]
fn explained(scene: &Scene, object: ObjectId) -> String {
    let explain = |scene: &Scene| scene.explain_drawing(object, Camera::default(), Pass::MAIN);
    let mut updated = scene.clone();
    updated.update();
    assert_eq!(explain(scene), explain(&updated));
    let text = explain(scene).unwrap().to_string();
    assert!(text.starts_with(&scene.explain(object).unwrap().to_string()));
    text
}

#[track_caller]
fn assert_says(scene: &Scene, object: ObjectId, parts: &[&str]) {
    let text = explained(scene, object);
    for part in parts {
        assert!(text.contains(part), "{text}\ndoes not say {part}");
    }
}

/// Divides by its anchor's x.
struct Reciprocal;

impl CustomBinder for Reciprocal {
    fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
        Affine3A::from_translation(Vec3::X / anchors[0].translation.x)
    }
}

#[test]
fn a_hidden_grandparent_is_named() -> Test {
    let mut scene = Scene::new();
    let [horse, rider, lance] = named(&mut scene, ["horse", "rider", "lance"]);
    scene.set_skeleton(rider, &limb(&[("hand", at(0.5, 0.0, 0.0))]))?;
    scene.bind(rider, Binder::to(horse), Place::At(at(0.0, 2.0, 0.0)))?;
    scene.bind(lance, Binder::to(rider).bone("hand"), Place::Snap)?;
    scene.set_attribute(rider, Tint::opacity(0.5))?;
    scene.set_flags(lance, Flags::user::<3>(), true)?;
    assert_says(&scene, lance, &["\n  drawn in layer 0"]);
    scene.hide(horse)?;
    let want = r#"2v1 "lance" is at [0.5, 2, 0]
  2v1 "lance" is on bone "hand" of 1v1 "rider"
  1v1 "rider" is on 0v1 "horse"
  0v1 "horse" is bound to nothing
  VISIBLE is off, set by 0v1 "horse"
  user flag 3 is on, set by 2v1 "lance"
  Tint comes from 1v1 "rider"
  not drawn: VISIBLE is off, set by 0v1 "horse""#;
    assert_eq!(explained(&scene, lance), want);
    Ok(())
}

#[test]
fn a_missing_bone_is_named_with_near_ones() -> Test {
    let mut scene = Scene::new();
    let [hero, hat, plume] = named(&mut scene, ["hero", "hat", "plume"]);
    scene.bind(hat, Binder::to(hero).bone("head").when_ready(), Place::Hold)?;
    scene.bind(plume, Binder::to(hat), Place::Snap)?;
    let bare = r#"1v1 "hat" waits for a bone: 0v1 "hero" has no skeleton"#;
    assert_says(&scene, hat, &[bare, "not drawn: VISIBLE is off while it"]);

    scene.set_skeleton(hero, &limb(&[("mixamorig:Head", ORIGIN)]))?;
    let near = r#"no bone "head" of object 0v1 "hero"; did you mean "mixamorig:Head"?"#;
    let verdict = format!(r#"not drawn: VISIBLE is off while 1v1 "hat" waits for a bone: {near}"#);
    assert_says(&scene, plume, &[&verdict]);

    scene.set_skeleton(hero, &limb(&[("head", ORIGIN), ("head", ORIGIN)]))?;
    scene.hide(hat)?;
    assert_says(&scene, hat, &["ambiguous", r#"off, set by 1v1 "hat""#]);
    Ok(())
}

#[test]
fn grips_wearers_targets_and_stand_ins_are_named() -> Test {
    let mut scene = Scene::new();
    let [hero, prop] = named(&mut scene, ["hero", "prop"]);
    let on_hero = Binder::to(hero).when_ready();
    scene.bind(prop, on_hero.clone().by("hilt"), Place::Snap)?;
    let grip = r#"waits for its grip: 1v1 "prop" has no skeleton"#;
    assert_says(&scene, prop, &[grip, r#"held by its own bone "hilt""#]);

    scene.set_skeleton(prop, &limb(&[("tail", at(0.0, 1.0, 0.0))]))?;
    scene.bind(prop, on_hero.clone().share_pose(), Place::Snap)?;
    assert_says(&scene, prop, &[r#"to be worn: 0v1 "hero" has no skeleton"#]);
    scene.set_skeleton(hero, &limb(&[("hand", ORIGIN), ("finger", ORIGIN)]))?;
    assert_says(&scene, prop, &["to be worn: it shares no bone"]);

    let aiming = Binder::aiming(Aim::at((hero, "head"))).when_ready();
    scene.bind(prop, aiming, Place::Snap)?;
    assert_says(&scene, prop, &["origin for now: no bone", "\n  drawn"]);

    scene.bind(prop, on_hero.bone("finger"), Place::Snap)?;
    scene.set_skeleton(hero, &limb(&[("hand", ORIGIN)]))?;
    let riding = r#"rides bone "hand" in place of the missing bone "finger" of 0v1 "hero""#;
    assert_says(&scene, prop, &[riding, "\n  drawn"]);
    assert!(!explained(&scene, prop).contains("waits"));
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_source_that_a_replica_lacks_is_the_cause() -> Test {
    let (mut server, mut client) = (Scene::new(), Scene::new());
    let mut journal = Journal::new(&mut server);
    let [bus, passenger] = named(&mut server, ["bus", "passenger"]);
    server.bind(passenger, Binder::to(bus), Place::Snap)?;
    let patch = journal.commit(&mut server);
    let narrowed = Interest::new().narrow(&journal, &patch, [passenger]);
    let mut replica = Replica::new();
    replica.apply(&mut client, &narrowed)?;
    let copy = replica.local(passenger).unwrap();
    assert_says(&client, copy, &["waits for a source", "not drawn"]);
    Ok(())
}

#[test]
fn too_great_a_distance_is_given_with_its_limit() -> Test {
    let mut scene = Scene::new();
    let [tower, lamp] = named(&mut scene, ["tower", "lamp"]);
    scene.set_local(tower, at(30.0, 0.0, 0.0))?;
    scene.bind(lamp, Binder::to(tower), Place::At(at(0.0, 40.0, 0.0)))?;
    scene.set_attribute(tower, ViewDistance::FromEach(45.0))?;
    let each = r#"it is 50 from the camera, past the view distance of 45 from 0v1 "tower""#;
    assert_says(&scene, lamp, &[each]);
    scene.set_attribute(tower, ViewDistance::FromSetter(45.0))?;
    assert_says(&scene, lamp, &["\n  drawn"]);
    scene.set_attribute(tower, ViewDistance::FromSetter(20.0))?;
    assert_says(&scene, lamp, &[r#"not drawn: 0v1 "tower" is 30 from"#]);
    Ok(())
}

#[test]
fn a_clip_is_given_with_its_setter() -> Test {
    let mut scene = Scene::new();
    let [window, cell] = named(&mut scene, ["window", "cell"]);
    scene.set_local(window, at(10.0, 0.0, 0.0))?;
    scene.set_attribute(window, ClipRect(Rect::from_xywh(0.0, 0.0, 4.0, 4.0)))?;
    scene.set_drawable(cell, MESH.rect(Rect::from_xywh(0.0, 0.0, 1.0, 1.0)))?;
    scene.bind(cell, Binder::to(window), Place::At(at(0.0, 5.0, 0.0)))?;
    let outside = "not drawn: it is outside its clip, [10, 0] to [14, 4]";
    let setter = r#"ClipRect comes from 0v1 "window""#;
    assert_says(&scene, cell, &[outside, setter]);
    scene.set_attribute(cell, WorldClipRect(Rect::from_xywh(0.0, 0.0, 1.0, 1.0)))?;
    assert_says(&scene, cell, &["not drawn: its clip is empty"]);
    Ok(())
}

#[test]
fn a_rule_is_said_to_fail_just_while_it_does() -> Test {
    let mut scene = Scene::new();
    let [post, flag, other, kite] = named(&mut scene, ["post", "flag", "other", "kite"]);
    scene.bind(flag, Binder::custom(Reciprocal, [post]), Place::Snap)?;
    let sources = [BlendSource::new(flag, 1.0), BlendSource::new(other, 3.0)];
    scene.bind(kite, Binder::blend(sources), Place::Snap)?;
    let failure = r#"the rule of 1v1 "flag" has failed"#;
    assert_says(&scene, flag, &["the rule Reciprocal from 0v1", failure]);
    assert_says(&scene, kite, &[r#"2v1 "other" (weight 3)"#, failure]);
    scene.update();
    scene.set_local(post, at(2.0, 0.0, 0.0))?;
    assert!(!explained(&scene, kite).contains("failed"));
    Ok(())
}

#[test]
fn options_of_a_binder_are_listed() -> Test {
    let mut scene = Scene::new();
    let [car, gun, plane] = named(&mut scene, ["car", "gun", "plane"]);
    scene.set_skeleton(car, &limb(&[("wheel", ORIGIN)]))?;
    let aim = Aim::at(plane).cone(1.0);
    let binder = Binder::to(car).moved_by("wheel").follow(Follow::Rigid);
    scene.bind(gun, binder.aim(aim).over(1.0).lag(0.5), Place::Snap)?;
    scene.tick(0.25)?;
    let parts = [
        r#"with Follow::Rigid, moved by bone "wheel", aiming at 2v1 "plane" within a cone"#,
        "easing in for another 0.75 s, lagging with a half-life of 0.5 s",
    ];
    assert_says(&scene, gun, &parts);
    Ok(())
}

#[test]
fn a_pass_an_overflow_and_a_missing_drawable_are_causes() -> Test {
    let mut scene = Scene::new();
    let [giant, flea] = named(&mut scene, ["giant", "flea"]);
    let pass = Pass::HIGHLIGHT.without(Flags::CAST_SHADOW);
    let text = scene.explain_drawing(flea, Camera::default(), pass)?;
    let causes = "not drawn: CAST_SHADOW is on by default; HIGHLIGHT is off by default";
    assert!(text.to_string().ends_with(causes));

    scene.set_local(giant, scaled(1e30, 1e30, 1e30))?;
    scene.bind(flea, Binder::to(giant), Place::At(at(1e30, 0.0, 0.0)))?;
    assert_says(&scene, flea, &["is nowhere", "not drawn: its transform"]);
    scene.set_drawable(flea, None)?;
    assert_says(&scene, flea, &["not drawn: it has no drawable"]);

    let lost = Camera::at(Vec3::NAN);
    assert_fails(scene.explain_drawing(flea, lost, pass), &["camera"]);
    scene.despawn(flea)?;
    assert_fails(scene.explain(flea), &["not in the scene"]);
    Ok(())
}

#[test]
fn a_long_rope_and_a_wide_blend_take_a_few_short_lines() -> Test {
    let mut scene = Scene::new();
    let [post, hook] = named(&mut scene, ["post", "hook"]);
    let mut rope = vec![hook];
    scene.bind(hook, Binder::to(post).bone("top").when_ready(), Place::Snap)?;
    for index in 0..5_000 {
        rope.push(attach(&mut scene, Binder::to(rope[index]), ORIGIN));
    }
    let sources = rope[4_000..].iter().map(|&id| BlendSource::new(id, 1.0));
    let end = attach(&mut scene, Binder::blend(sources), ORIGIN);
    let parts = ["997 more", r#"up to 0v1 "post""#, r#""hook" waits"#];
    assert_says(&scene, end, &parts);
    let text = explained(&scene, end);
    assert!(text.lines().count() <= 10 && text.len() < 1_000, "{text}");
    Ok(())
}

/// Each test of a draw list drops some of its objects.
fn random_scene(rng: &mut Rng) -> Result<Scene> {
    let skeleton = limb(&[("hand", at(6.0, 0.0, 0.0))]);
    let skin = Skin::new(&skeleton, [(0, Affine3A::IDENTITY)])?;
    let (mut scene, mut ids) = (Scene::new(), Vec::new());
    for _ in 0..30 {
        let mut number = || rng.f32() * 10.0 - 5.0;
        let object = scene.spawn(at(number(), number(), number()))?;
        let rect = Rect::from_xywh(number(), number(), 4.0, 4.0);
        let limit = number() + 8.0;
        if let Some(&source) = rng.choice(&ids).filter(|_| rng.bool()) {
            let mut binder = Binder::to(source).when_ready();
            if rng.u32(..4) == 0 {
                binder = binder.bone("hand");
            }
            scene.bind(object, binder, Place::KeepLocal)?;
        }
        let drawable = [None, Some(MESH), Some(MESH.rect(rect))][rng.usize(..8).min(2)];
        scene.set_drawable(object, drawable)?;
        for _ in 0..2 {
            let flag = Flags::from_bits_retain(1 << rng.u32(..5));
            match rng.u32(..14) {
                0 => scene.set_flags(object, flag, rng.bool())?,
                1 => scene.set_attribute(object, ViewDistance::FromEach(limit))?,
                2 => scene.set_attribute(object, ViewDistance::FromSetter(limit))?,
                3 => scene.set_attribute(object, ClipRect(rect))?,
                4 => scene.set_attribute(object, WorldClipRect(rect))?,
                5 => scene.set_local(object, scaled(1e30, 1e30, 1e30))?,
                6 | 7 => scene.set_skeleton(object, &skeleton)?,
                8 | 9 => scene.set_skin(object, Some(&skin))?,
                10 => _ = scene.update(),
                _ => {}
            }
        }
        ids.push(object);
    }
    Ok(scene)
}

#[test]
fn it_says_drawn_just_when_the_list_has_the_object() -> Test {
    let mut verdicts = String::new();
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let scene = random_scene(&mut rng)?;
        let camera = Camera::at(Vec3::X * rng.f32() * 5.0);
        let passes = [Pass::MAIN, Pass::SHADOW.without(Flags::HIGHLIGHT)];
        let pass = passes[rng.usize(..2)];
        let mut list = DrawList::new();
        list.set_sort(0, [Sort::Material, Sort::Painter][rng.usize(..2)]);
        list.build(&scene, camera, pass)?;
        let listed = objects(&list);
        for object in scene.objects() {
            let text = scene.explain_drawing(object, camera, pass)?.to_string();
            let verdict = text.lines().last().unwrap();
            let says_drawn = verdict.starts_with("  drawn");
            assert_eq!(says_drawn, listed.contains(&object), "seed {seed}: {text}");
            verdicts.push_str(verdict);
        }
    }
    let kinds = [
        "in layer",
        "no drawable",
        "set by",
        "waits",
        "overflowed",
        "past the",
        "outside",
    ];
    for kind in kinds {
        assert!(verdicts.contains(kind), "no scene had the case {kind:?}");
    }
    Ok(())
}

#[test]
fn a_binder_on_a_bone_is_named_with_its_target_and_with_why_it_is_idle() -> Result<()> {
    let mut scene = Scene::new();
    let hero = scene.spawn(Transform::IDENTITY)?;
    let bird = scene.spawn(Transform::from_xyz(1.0, 2.0, -3.0))?;
    let hat = scene.spawn(Transform::IDENTITY)?;
    let with_bone = |name| {
        Skeleton::builder()
            .bone(name, None, Transform::IDENTITY)
            .build()
    };
    scene.set_name(bird, "bird")?;
    scene.set_skeleton(hero, &with_bone("head")?)?;
    scene.bind(hat, Binder::to(hero).bone("head").when_ready(), Place::Snap)?;
    scene.bind_bone(hero, "head", BoneBinder::aim(Aim::at(bird)).weight(0.5))?;
    let text = scene.explain(hat)?.to_string();
    assert!(
        text.contains(r#""head" aiming at 1v1 "bird", with a weight of 0.5"#),
        "{text}"
    );
    assert!(!text.contains("idle"), "{text}");

    scene.set_skeleton(hero, &with_bone("skull")?)?;
    let text = scene.explain(hat)?.to_string();
    assert!(text.contains(r#"idle: no bone "head""#), "{text}");
    scene.bind_bone(hero, 99, BoneBinder::follow(bird).when_ready())?;
    assert!(
        scene
            .explain(hero)?
            .to_string()
            .contains("bone 99 following")
    );
    Ok(())
}
