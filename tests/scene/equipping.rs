//! Holding, grips, and binds that ease in.

use bindery::glam::{Affine3A, Vec3};
use bindery::*;

use crate::common::*;

fn hero(scene: &mut Scene, place: Transform) -> ObjectId {
    character(scene, place, &limb(&[("hand", at(1.0, 0.0, 0.0))]))
}

/// Its grip is half a metre below its origin.
fn sword(scene: &mut Scene, place: Transform) -> ObjectId {
    character(scene, place, &limb(&[("grip", at(0.0, -0.5, 0.0))]))
}

fn size(world: Affine3A) -> Vec3 {
    Vec3::from([world.x_axis, world.y_axis, world.z_axis].map(|axis| axis.length()))
}

#[test]
fn the_listing_of_the_design_runs() -> Test {
    let mut scene = Scene::new();
    let (hero, sword) = (hero(&mut scene, ORIGIN), sword(&mut scene, ORIGIN));
    let [camera, gun, hull] = spawn(&mut scene);
    let foe = scene.spawn(at(-1.0, 0.0, -1.0))?;

    scene.bind(
        sword,
        Binder::to(hero).bone("hand").by("grip").over(0.2),
        Place::Hold,
    )?;
    scene.bind(
        camera,
        Binder::to(hero).follow(Follow::Heading).lag(0.1),
        Place::KeepLocal,
    )?;
    scene.bind(
        gun,
        Binder::to(hull).aim(Aim::at(foe).hinge(Vec3::Y, -0.5..=1.5)),
        Place::Snap,
    )?;

    scene.tick(1.0 / 30.0)?;
    scene.teleport(hero, at(100.0, 0.0, 0.0))?;
    scene.update();
    let (past, speed) = (scene.previous_world(sword)?, scene.velocity(sword)?.linear);
    let frame = scene.between(0.5)?;
    let (drawn, hand) = (frame.world(sword)?, frame.bone_world(hero, "hand")?);

    // A sixth of the time closes 2/27 of the gap.
    let step = Vec3::new(1.0, 0.5, 0.0) * 2.0 / 27.0;
    assert_near(past.translation, [100.0, 0.0, 0.0]);
    assert_near(speed / 30.0, step.into());
    assert_near(drawn.translation, (Vec3::X * 100.0 + step / 2.0).into());
    assert_near(hand.translation, [101.0, 0.0, 0.0]);
    assert_at(&scene, camera, [100.0, 0.0, 0.0]);
    assert_same(world(&scene, gun), ORIGIN.with_rotation(ry(45.0)));
    Ok(())
}

#[test]
fn a_held_sword_keeps_its_size_through_a_hundred_holders() -> Test {
    let (mut scene, rng) = (Scene::new(), &mut fastrand::Rng::with_seed(1));
    let holders = [4.0, 0.6].map(|size| hero(&mut scene, scaled(size, size, size)));
    let sword = sword(&mut scene, scaled(0.5, 0.5, 0.5));
    for &holder in holders.iter().cycle().take(200) {
        scene.set_bone(
            holder,
            "hand",
            at(1.0, 0.0, 0.0).with_rotation(random_rotation(rng)),
        )?;
        scene.bind(
            sword,
            Binder::to(holder).bone("hand").by("grip"),
            Place::Hold,
        )?;
        let hand = scene.bone_world(holder, "hand")?.translation;
        assert_near(scene.bone_world(sword, "grip")?.translation, hand.into());
        assert_near(size(world(&scene, sword)), [0.5; 3]);
        scene.unbind(sword)?;
    }
    Ok(())
}

#[test]
fn a_held_sprite_flips_with_its_holder_without_taking_its_width() -> Test {
    for depth in [1.0, 0.0] {
        let mut scene = Scene::new();
        let holder = scene.spawn(scaled(3.0, 2.0, depth))?;
        let binder = Binder::to(holder).follow(Follow::RigidWithMirror);
        let shield = attach(&mut scene, binder, at(1.0, 0.0, 0.0));
        assert_same(world(&scene, shield), at(1.0, 0.0, 0.0));
        scene.tick(0.1)?;
        scene.set_local(holder, scaled(-3.0, 2.0, depth))?;
        let flipped = at(-1.0, 0.0, 0.0).with_scale(Vec3::new(-1.0, 1.0, 1.0));
        assert_same(world(&scene, shield), flipped);
        assert_same(frame_of(&scene, 0.5, shield), flipped);
    }
    Ok(())
}

#[test]
fn holding_takes_the_holders_mirror_unless_the_follow_leaves_it_out() -> Test {
    let mut scene = Scene::new();
    let holder = scene.spawn(scaled(-3.0, 2.0, 1.0))?;
    for (follow, width) in [
        (Follow::TrueSize, -0.5),
        (Follow::RigidWithMirror, -0.5),
        (Follow::Rigid, 0.5),
    ] {
        let shield = scene.spawn(scaled(0.5, 0.5, 0.5))?;
        scene.bind(shield, Binder::to(holder).follow(follow), Place::Hold)?;
        assert_same(world(&scene, shield), scaled(width, 0.5, 0.5));
    }
    Ok(())
}

#[test]
fn a_grip_stays_on_its_anchor_however_the_object_is_posed() -> Test {
    let mut scene = Scene::new();
    let (hero, sword) = (hero(&mut scene, ORIGIN), sword(&mut scene, ORIGIN));
    let offset = Place::At(at(0.0, 0.0, 2.0));
    scene.bind(sword, Binder::to(hero).bone("hand").by("grip"), offset)?;
    let gem = attach(&mut scene, Binder::to(sword), ORIGIN);
    scene.update();
    scene.tick(0.1)?;
    scene.set_bone(sword, "grip", at(0.0, -2.0, 0.0).with_rotation(rz(90.0)))?;
    assert_at(&scene, gem, [3.0, 0.0, 2.0]);
    assert_near(scene.previous_world(gem)?.translation, [1.0, 0.5, 2.0]);
    assert_eq!(sorted(scene.update().moved()), [sword, gem]);
    for fraction in [0.0, 0.3, 1.0] {
        assert_same(
            scene.between(fraction)?.bone_world(sword, "grip")?,
            at(1.0, 0.0, 2.0),
        );
    }
    assert_fails(
        scene.set_bone_world(sword, "grip", ORIGIN),
        &["carries the grip"],
    );
    Ok(())
}

#[test]
fn a_grip_moves_to_a_new_skeleton_by_name() -> Test {
    let mut scene = Scene::new();
    let (hero, sword) = (hero(&mut scene, ORIGIN), sword(&mut scene, ORIGIN));
    scene.bind(sword, Binder::to(hero).bone("hand").by("grip"), Place::Hold)?;
    scene.tick(0.1)?;
    assert_fails(
        scene.set_skeleton(sword, &limb(&[("blade", ORIGIN)])),
        &["grip"],
    );
    assert_at(&scene, sword, [1.0, 0.5, 0.0]);
    scene.set_skeleton(
        sword,
        &limb(&[("blade", ORIGIN), ("grip", at(0.0, -2.0, 0.0))]),
    )?;
    assert_at(&scene, sword, [1.0, 2.0, 0.0]);
    assert_eq!(scene.velocity(sword)?, Velocity::default());
    Ok(())
}

#[test]
fn a_bind_that_is_refused_changes_nothing() -> Test {
    let mut scene = Scene::new();
    let (hero, sword) = (
        hero(&mut scene, ORIGIN),
        sword(&mut scene, at(5.0, 0.0, 0.0)),
    );
    let flat = scene.spawn(scaled(1.0, 0.0, 1.0))?;
    scene.bind(sword, Binder::to(hero).over(1.0).lag(0.5), Place::Hold)?;
    scene.tick(0.25)?;
    scene.update();
    let mut untouched = scene.clone();
    let (to, aim) = (|| Binder::to(hero), || Aim::at(flat));
    let refused = [
        (to().over(-1.0), "negative"),
        (to().over(f32::NAN), "time to ease in"),
        (to().over(f32::INFINITY), "time to ease in"),
        (to().lag(-1.0), "negative"),
        (to().lag(f32::NAN), "half-life"),
        (to().lag(f32::INFINITY), "half-life"),
        (to().by("hilt"), "\"hilt\""),
        (to().by(7), "7"),
        (to().aim(aim().hinge(Vec3::Y, 1.0..=0.5)), "range is empty"),
        (to().aim(aim().hinge(Vec3::Y, f32::NAN..=0.5)), "limit"),
        (to().aim(aim().hinge(Vec3::ZERO, 0.0..=0.5)), "no length"),
        (
            to().aim(aim().axis(Vec3::Y).hinge(Vec3::Y, 0.0..=0.5)),
            "along its hinge",
        ),
        (to().aim(aim().cone(-0.1)), "cone is negative"),
        (Binder::to(flat), "flat or scaled to zero"),
        (Binder::to(flat).over(1.0), "flat or scaled to zero"),
    ];
    for (binder, cause) in refused {
        assert_fails(scene.bind(sword, binder, Place::Hold), &[cause]);
    }
    assert_fails(
        scene.bind(flat, to().by("grip"), Place::Snap),
        &["no skeleton"],
    );
    assert!(scene.update().is_empty());
    for _ in 0..3 {
        assert_eq!(history(&scene), history(&untouched));
        scene.tick(0.25)?;
        untouched.tick(0.25)?;
    }
    Ok(())
}

#[test]
fn an_easing_closes_the_gap_in_the_frame_of_an_anchor_that_moves() -> Test {
    let mut scene = Scene::new();
    let (hero, coin) = (hero(&mut scene, ORIGIN), scene.spawn(at(5.0, 0.0, 0.0))?);
    scene.hide(hero)?;
    scene.bind(coin, Binder::to(hero).bone("hand").over(1.0), Place::Snap)?;
    assert_at(&scene, coin, [5.0, 0.0, 0.0]);
    assert_same(scene.local(coin)?, ORIGIN);
    assert!(!scene.flags(coin)?.contains(Flags::VISIBLE));
    scene.tick(0.5)?;
    scene.set_local(hero, ORIGIN.with_rotation(rz(90.0)))?;
    assert_at(&scene, coin, [0.0, 3.0, 0.0]);
    scene.set_local(coin, at(2.0, 0.0, 0.0))?;
    assert_at(&scene, coin, [0.0, 4.0, 0.0]);
    scene.tick(0.5)?;
    assert_at(&scene, coin, [0.0, 3.0, 0.0]);
    Ok(())
}

#[test]
fn an_easing_is_interrupted_without_a_jump() -> Test {
    type Interruption = fn(&mut Scene, [ObjectId; 3]) -> Result<()>;
    let interruptions: [Interruption; 4] = [
        |scene, [coin, _, thief]| scene.bind(coin, Binder::to(thief).over(1.0), Place::Hold),
        |scene, [coin, _, thief]| scene.bind(coin, Binder::to(thief), Place::KeepWorld),
        |scene, [coin, ..]| scene.unbind(coin),
        |scene, [_, hero, _]| scene.despawn(hero).map(drop),
    ];
    for (interrupt, half_life) in interruptions
        .into_iter()
        .flat_map(|one| [(one, 0.0), (one, 0.3)])
    {
        let mut scene = Scene::new();
        let [coin, hero, thief] = [8.0, 0.0, -3.0].map(|x| scene.spawn(at(x, 0.0, 0.0)).unwrap());
        scene.bind(coin, Binder::to(hero).over(1.0).lag(half_life), Place::Hold)?;
        scene.tick(0.25)?;
        scene.tick(0.25)?;
        let path = |scene: &Scene| [0.0, 0.5, 1.0].map(|fraction| frame_of(scene, fraction, coin));
        let before = path(&scene);
        interrupt(&mut scene, [coin, hero, thief])?;
        for (now, then) in path(&scene).into_iter().zip(before) {
            assert_same(now, then);
        }
    }
    Ok(())
}

#[test]
fn an_easing_outlives_its_old_holder_and_its_aims_target() -> Test {
    let mut scene = Scene::new();
    let [old, new, foe] = [4.0, 0.0, -9.0].map(|x| scene.spawn(at(x, 0.0, 0.0)).unwrap());
    let gun = attach(&mut scene, Binder::to(old), ORIGIN);
    scene.bind(
        gun,
        Binder::to(new).aim(Aim::at(foe)).over(1.0),
        Place::Snap,
    )?;
    assert_same(world(&scene, gun), at(4.0, 0.0, 0.0));
    scene.despawn(old)?;
    scene.tick(0.5)?;
    let half_way = at(2.0, 0.0, 0.0).with_rotation(ry(45.0));
    assert_same(world(&scene, gun), half_way);
    scene.despawn(foe)?;
    assert_same(world(&scene, gun), half_way);
    scene.tick(0.5)?;
    assert_same(world(&scene, gun), ORIGIN);
    Ok(())
}

#[test]
fn the_bones_of_clothing_ease_onto_the_wearers() -> Test {
    let mut scene = Scene::new();
    let (hero, coat) = (
        hero(&mut scene, ORIGIN),
        hero(&mut scene, at(0.0, 0.0, 4.0)),
    );
    scene.set_bone(hero, "hand", at(1.0, 2.0, 0.0))?;
    let button = attach(&mut scene, Binder::to(coat).bone("hand"), ORIGIN);
    scene.bind(coat, Binder::to(hero).share_pose().over(1.0), Place::Snap)?;
    assert_at(&scene, button, [1.0, 0.0, 4.0]);
    scene.update();
    scene.tick(0.5)?;
    assert_at(&scene, button, [1.0, 1.0, 2.0]);
    assert_near(frame_of(&scene, 0.5, button).translation, [1.0, 0.5, 3.0]);
    scene.update();
    scene.tick(0.5)?;
    assert_at(&scene, button, [1.0, 2.0, 0.0]);
    assert_near(
        scene.previous_bone_world(coat, "hand")?.translation,
        [1.0, 1.0, 2.0],
    );
    Ok(())
}
