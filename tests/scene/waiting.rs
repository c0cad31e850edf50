//! Binders that wait for a skeleton.

use bindery::glam::{Affine3A, Vec3};
use bindery::*;

use crate::common::*;

/// The head rests at (0, 2, 0), the hand at (1, 1, 0), and the finger at (1, 1.5, 0).
pub fn body() -> Skeleton {
    let builder = Skeleton::builder()
        .bone("hips", None, at(0.0, 1.0, 0.0))
        .bone("head", Some("hips"), at(0.0, 1.0, 0.0))
        .bone(
            "hand",
            Some("hips"),
            at(1.0, 0.0, 0.0).with_rotation(rz(90.0)),
        )
        .bone("finger", Some("hand"), at(0.5, 0.0, 0.0))
        .socket("brim", "head", at(0.0, 0.0, 0.25));
    builder.build().unwrap()
}

pub fn on(source: ObjectId, bone: &str) -> Binder {
    Binder::to(source).bone(bone).when_ready()
}

/// Checks the invariants, and that an update would give the same answer.
#[track_caller]
pub fn is_shown(scene: &Scene, object: ObjectId) -> bool {
    let mut updated = scene.clone();
    updated.update();
    scene.check_invariants();
    updated.check_invariants();
    let flags = scene.flags(object).unwrap();
    assert_eq!(flags, updated.flags(object).unwrap());
    flags.contains(Flags::VISIBLE)
}

#[track_caller]
pub fn assert_shown_at(scene: &Scene, object: ObjectId, want: [f32; 3]) {
    assert!(is_shown(scene, object), "{:?}", scene.explain(object));
    assert_at(scene, object, want);
}

fn hero_at_ten() -> (Scene, ObjectId) {
    let mut scene = Scene::new();
    let hero = scene.spawn(at(10.0, 0.0, 0.0)).unwrap();
    (scene, hero)
}

#[test]
fn a_hat_waits_hidden_and_appears_on_the_head() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let hat = scene.spawn(scaled(3.0, 3.0, 3.0))?;
    scene.bind(hat, on(hero, "head"), Place::Hold)?;
    assert!(!is_shown(&scene, hat));
    assert_at(&scene, hat, [10.0, 0.0, 0.0]);
    assert_eq!(scene.binder(hat)?, Some(on(hero, "head")));
    assert!(scene.dependents(hero)?.eq([hat]));
    scene.update();

    scene.set_skeleton(hero, &body())?;
    assert_shown_at(&scene, hat, [10.0, 2.0, 0.0]);
    assert_near(world(&scene, hat).x_axis, [3.0, 0.0, 0.0]);
    assert_eq!(scene.binder(hat)?, Some(on(hero, "head")));
    let changes = scene.update();
    assert!(changes.changed().any(|id| id == hat));
    assert!(changes.moved().any(|id| id == hat));
    Ok(())
}

#[test]
fn each_place_applies_when_the_bone_comes() -> Test {
    let cases = [
        (Place::Snap, [11.0, 1.0, 0.0], 1.0),
        (Place::At(at(2.0, 0.0, 0.0)), [11.0, 3.0, 0.0], 1.0),
        (Place::KeepLocal, [11.0, 6.0, 0.0], 2.0),
        (Place::KeepWorld, [5.0, 0.0, 0.0], 2.0),
        (Place::Hold, [11.0, 1.0, 0.0], 2.0),
    ];
    for (place, position, size) in cases {
        let (mut scene, hero) = hero_at_ten();
        let prop = scene.spawn(at(5.0, 0.0, 0.0).with_scale(Vec3::splat(2.0)))?;
        scene.bind(prop, on(hero, "hand"), place)?;
        scene.set_skeleton(hero, &limb(&[("tail", ORIGIN)]))?;
        assert!(!is_shown(&scene, prop));
        scene.set_skeleton(hero, &body())?;
        assert_shown_at(&scene, prop, position);
        assert_near(world(&scene, prop).z_axis, [0.0, 0.0, size]);

        // It applies once, also if the object has to wait again.
        scene.set_local(prop, at(0.0, 0.0, 7.0))?;
        scene.set_skeleton(hero, &limb(&[("tail", ORIGIN)]))?;
        assert!(!is_shown(&scene, prop));
        scene.set_skeleton(hero, &body())?;
        assert_shown_at(&scene, prop, [11.0, 1.0, 7.0]);
    }
    Ok(())
}

#[test]
fn a_place_that_cannot_be_met_leaves_the_local() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let prop = scene.spawn(at(5.0, 0.0, 0.0))?;
    scene.bind(prop, on(hero, "hand"), Place::KeepWorld)?;
    let local = scene.local(prop)?;
    scene.set_local(hero, scaled(0.0, 0.0, 0.0))?;
    scene.set_skeleton(hero, &body())?;
    assert!(is_shown(&scene, prop));
    assert_eq!(scene.local(prop)?, local);
    assert_eq!(scene.binder(prop)?, Some(on(hero, "hand")));
    Ok(())
}

#[test]
fn places_are_met_sources_first_in_any_order_of_binding() -> Test {
    for is_hat_first in [false, true] {
        let (mut scene, hero) = hero_at_ten();
        let [hat, veil] = spawn(&mut scene);
        let sources = [
            BlendSource::new((hero, "hand"), 1.0),
            BlendSource::new(hat, 0.5),
        ];
        let mut binds = [(hat, on(hero, "head")), (veil, Binder::blend(sources))];
        if !is_hat_first {
            binds.reverse();
        }
        for (object, binder) in binds {
            scene.bind(object, binder.when_ready(), Place::KeepWorld)?;
        }
        let before = world(&scene, veil).translation;
        scene.set_skeleton(hero, &body())?;
        assert_shown_at(&scene, hat, [0.0; 3]);
        assert_shown_at(&scene, veil, before.into());
    }
    Ok(())
}

#[test]
fn only_a_name_is_waited_for_and_a_cycle_is_refused_at_once() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let by_index = Binder::to(hero).bone(1).when_ready();
    let hat = attach(&mut scene, on(hero, "brim"), ORIGIN);
    assert_fails(scene.bind(hat, by_index, Place::Snap), &["no skeleton"]);
    assert_fails(scene.bind(hero, on(hat, "top"), Place::Snap), &["cycle"]);
    let nowhere = Place::At(at(f32::NAN, 0.0, 0.0));
    assert_fails(scene.bind(hat, on(hero, "head"), nowhere), &["NaN"]);
    scene.set_skeleton(hero, &body())?;
    assert_shown_at(&scene, hat, [10.0, 2.0, 0.25]);
    Ok(())
}

#[test]
fn a_blend_and_a_rule_wait_for_all_of_their_bones() -> Test {
    struct Last;
    impl CustomBinder for Last {
        fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
            anchors[1]
        }
    }
    let (mut scene, hero) = hero_at_ten();
    let friend = scene.spawn(ORIGIN)?;
    let anchors = [(hero, "head"), (friend, "head")];
    let blend = Binder::blend(anchors.map(|anchor| BlendSource::new(anchor, 1.0)));
    let plank = attach(&mut scene, blend.when_ready(), ORIGIN);
    let bird = attach(
        &mut scene,
        Binder::custom(Last, anchors).when_ready(),
        ORIGIN,
    );
    scene.set_skeleton(hero, &body())?;
    scene.set_weights(plank, &[3.0, 1.0])?;
    assert!(!is_shown(&scene, plank) && !is_shown(&scene, bird));
    scene.set_skeleton(friend, &body())?;
    assert_shown_at(&scene, plank, [7.5, 2.0, 0.0]);
    assert_shown_at(&scene, bird, [0.0, 2.0, 0.0]);
    Ok(())
}

#[test]
fn an_aim_points_at_the_origin_until_its_bone_comes() -> Test {
    let mut scene = Scene::new();
    let target = scene.spawn(at(0.0, 0.0, -2.0))?;
    let binder = Binder::aiming(Aim::at((target, "head"))).when_ready();
    let gun = attach(&mut scene, binder, ORIGIN);
    assert!(is_shown(&scene, gun));
    assert_near(world(&scene, gun).z_axis, [0.0, 0.0, 1.0]);
    scene.update();
    scene.set_skeleton(target, &body())?;
    let half = 0.5_f32.sqrt();
    assert_near(world(&scene, gun).z_axis, [0.0, -half, half]);
    Ok(())
}

#[test]
fn a_grip_waits_for_both_skeletons_in_either_order() -> Test {
    for is_sword_first in [false, true] {
        let (mut scene, hero) = hero_at_ten();
        let sword = scene.spawn(ORIGIN)?;
        scene.bind(sword, on(hero, "head").by("hilt"), Place::Hold)?;
        let mut arrivals = [
            (sword, limb(&[("hilt", at(0.0, -0.5, 0.0))])),
            (hero, body()),
        ];
        if !is_sword_first {
            arrivals.reverse();
        }
        for (object, skeleton) in &arrivals {
            assert!(!is_shown(&scene, sword));
            scene.set_skeleton(*object, skeleton)?;
        }
        assert_shown_at(&scene, sword, [10.0, 2.5, 0.0]);
        scene.set_skeleton(sword, &limb(&[("blade", ORIGIN)]))?;
        assert!(!is_shown(&scene, sword));
        scene.set_skeleton(
            sword,
            &limb(&[("blade", ORIGIN), ("hilt", at(1.0, 0.0, 0.0))]),
        )?;
        assert_shown_at(&scene, sword, [9.0, 2.0, 0.0]);
    }
    Ok(())
}

#[test]
fn what_moves_an_anchor_is_found_with_it() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let glove = attach(&mut scene, on(hero, "hips").moved_by("head"), ORIGIN);
    let on_origin = Binder::to(hero).when_ready().moved_by("head");
    let halo = attach(&mut scene, on_origin, ORIGIN);
    let lost = attach(&mut scene, on(hero, "hips").moved_by("tail"), ORIGIN);
    assert!(!is_shown(&scene, glove) && is_shown(&scene, halo));
    scene.set_skeleton(hero, &body())?;
    scene.update();
    scene.set_bone(hero, "head", at(0.0, 1.0, 3.0))?;
    assert_shown_at(&scene, glove, [10.0, 1.0, 3.0]);
    assert_shown_at(&scene, halo, [10.0, 0.0, 3.0]);
    assert_shown_at(&scene, lost, [10.0, 1.0, 0.0]);
    assert_eq!(scene.binder(lost)?, Some(on(hero, "hips")));
    Ok(())
}

#[test]
fn clothing_waits_for_something_to_share() -> Test {
    let sleeve = limb(&[("hand", at(0.0, 5.0, 0.0)), ("finger", at(0.0, 0.0, 1.0))]);
    for is_coat_first in [false, true] {
        let (mut scene, hero) = hero_at_ten();
        let coat = attach(
            &mut scene,
            Binder::to(hero).share_pose().when_ready(),
            ORIGIN,
        );
        let button = attach(&mut scene, on(coat, "finger"), ORIGIN);
        let mut arrivals = [(coat, sleeve.clone()), (hero, body())];
        if !is_coat_first {
            arrivals.reverse();
        }
        for (object, skeleton) in &arrivals {
            assert!(!is_shown(&scene, coat) && !is_shown(&scene, button));
            scene.set_skeleton(*object, skeleton)?;
            scene.update();
        }
        assert_shown_at(&scene, button, [11.0, 1.5, 0.0]);
        scene.set_skeleton(hero, &limb(&[("hand", at(1.0, 0.0, 0.0))]))?;
        assert_shown_at(&scene, button, [11.0, 0.0, 1.0]);
        scene.set_skeleton(hero, &limb(&[("tail", at(1.0, 0.0, 0.0))]))?;
        assert!(!is_shown(&scene, coat));
        scene.set_skeleton(hero, &body())?;
        assert_shown_at(&scene, button, [11.0, 1.5, 0.0]);
    }
    Ok(())
}

#[test]
fn own_flags_are_kept_apart_from_the_wait() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let [forced, hidden, shown] = [(); 3].map(|()| attach(&mut scene, on(hero, "head"), ORIGIN));
    assert_eq!(scene.own_flags(hidden)?.off, Flags::empty());
    scene.set_flags(forced, Flags::VISIBLE | Flags::HIGHLIGHT, true)?;
    scene.hide(hidden)?;
    scene.hide(shown)?;
    scene.show(shown)?;
    assert!(!is_shown(&scene, forced) && !is_shown(&scene, shown));
    assert!(scene.flags(forced)?.contains(Flags::HIGHLIGHT));
    assert_eq!(
        scene.own_flags(forced)?.on,
        Flags::VISIBLE | Flags::HIGHLIGHT
    );
    assert_eq!(scene.own_flags(hidden)?.off, Flags::VISIBLE);

    scene.set_skeleton(hero, &body())?;
    let seen = |scene: &Scene| [forced, hidden, shown].map(|id| is_shown(scene, id));
    assert_eq!(seen(&scene), [true, false, true]);
    scene.hide(hero)?;
    assert_eq!(seen(&scene), [true, false, false]);
    Ok(())
}

#[test]
fn dependents_of_a_waiting_object_are_hidden_and_come_with_it() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let hat = attach(&mut scene, on(hero, "head"), ORIGIN);
    let plume = attach(&mut scene, Binder::to(hat), at(0.0, 1.0, 0.0));
    assert!(!is_shown(&scene, plume));
    assert_eq!(scene.flag_supplier(plume, Flags::VISIBLE)?, Some(hat));
    scene.update();
    scene.set_skeleton(hero, &body())?;
    assert_shown_at(&scene, plume, [10.0, 3.0, 0.0]);
    assert!(scene.update().changed().any(|id| id == plume));
    Ok(())
}

#[test]
fn the_wait_ends_with_the_binder() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let [friend, target] = spawn(&mut scene);
    let sources = [
        BlendSource::new((hero, "head"), 1.0),
        BlendSource::new(friend, 1.0),
    ];
    let binders = [
        on(hero, "head"),
        on(hero, "head"),
        on(hero, "head"),
        on(hero, "head").aim(Aim::at(target)),
        Binder::blend(sources).when_ready(),
        on(hero, "head").despawn_with_source(),
    ];
    let [unbound, rebound, dropped, gun, plank, hair] =
        binders.map(|binder| attach(&mut scene, binder, ORIGIN));
    scene.unbind(unbound)?;
    scene.bind(rebound, Binder::to(friend), Place::KeepWorld)?;
    assert_eq!(scene.despawn(hero)?.removed(), [hero, hair]);
    for object in [unbound, rebound, dropped, gun] {
        assert_shown_at(&scene, object, [10.0, 0.0, 0.0]);
    }
    assert_shown_at(&scene, plank, [5.0, 0.0, 0.0]);
    let heir = scene.spawn(ORIGIN)?;
    assert!(is_shown(&scene, heir));
    Ok(())
}

#[test]
fn the_wait_outlasts_other_sources_and_is_not_kept_as_a_lasting_value() -> Test {
    let (mut scene, hero) = hero_at_ten();
    let [team, target] = spawn(&mut scene);
    let hat = attach(&mut scene, on(hero, "head").aim(Aim::at(target)), ORIGIN);
    scene.bind_channels_lasting(hat, team, Channels::FLAGS)?;
    scene.despawn(target)?;
    scene.despawn(team)?;
    assert!(!is_shown(&scene, hat));
    scene.set_skeleton(hero, &body())?;
    assert_shown_at(&scene, hat, [10.0, 2.0, 0.0]);
    Ok(())
}

#[test]
fn it_appears_at_once_and_without_a_streak() -> Test {
    for place in [Place::Snap, Place::Hold, Place::KeepLocal] {
        for half_life in [0.0, 0.5] {
            let (mut scene, hero) = hero_at_ten();
            let hat = scene.spawn(ORIGIN)?;
            scene.bind(hat, on(hero, "head").over(9.0).lag(half_life), place)?;
            let tassel = attach(&mut scene, Binder::to(hat).lag(0.5), ORIGIN);
            scene.tick(0.1)?;
            scene.tick(0.1)?;
            scene.set_skeleton(hero, &body())?;
            for object in [hat, tassel] {
                assert_shown_at(&scene, object, [10.0, 2.0, 0.0]);
                assert_near(scene.velocity(object)?.linear, [0.0; 3]);
                assert_near(
                    scene.between(0.5)?.world(object)?.translation,
                    [10.0, 2.0, 0.0],
                );
            }
            scene.tick(0.5)?;
            scene.set_local(hero, at(12.0, 0.0, 0.0))?;
            let x = if half_life > 0.0 { 11.0 } else { 12.0 };
            assert_shown_at(&scene, hat, [x, 2.0, 0.0]);
        }
    }
    Ok(())
}

#[test]
fn with_its_bone_there_it_eases_in_as_any_binder() -> Test {
    let (mut scene, hero) = hero_at_ten();
    scene.set_skeleton(hero, &body())?;
    let hat = attach(&mut scene, on(hero, "head").over(1.0), ORIGIN);
    scene.tick(0.5)?;
    assert_shown_at(&scene, hat, [5.0, 1.0, 0.0]);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn the_wait_for_a_replicas_source_is_saved_and_is_cut_in_a_prefab() -> Test {
    let json = r#"{"bindery": 2, "objects": [{"id": "0v1", "local": {}, "awaits_source": true}]}"#;
    let mut scene = Scene::from_json(Scene::from_json(json)?.to_json()?)?;
    let passenger = scene.objects().next().unwrap();
    let added = scene.add_prefab(&Prefab::of_scene(&scene))?;
    assert!(!is_shown(&scene, passenger));
    assert!(is_shown(&scene, added.ids[&passenger]));
    assert!(added.cuts[0].anchors);
    Ok(())
}
