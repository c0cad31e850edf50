//! Objects that share a pose.

use bindery::glam::Vec3;
use bindery::*;

use crate::common::*;

const UP: Transform = Transform::from_xyz(0.0, 1.0, 0.0);

fn wear(scene: &mut Scene, wearer: ObjectId, skeleton: &Skeleton) -> ObjectId {
    let clothing = character(scene, ORIGIN, skeleton);
    scene
        .bind(clothing, Binder::to(wearer).share_pose(), Place::Snap)
        .unwrap();
    clothing
}

#[test]
fn clothing_with_fewer_bones_in_another_order_shares_the_pose() -> Test {
    let mut scene = Scene::new();
    let coat = Skeleton::builder()
        .bone("tassel", Some("hand"), UP)
        .bone("hand", Some("hip"), ORIGIN)
        .bone("hip", None, ORIGIN);
    let coat = character(&mut scene, ORIGIN, &coat.build()?);
    let body = character(
        &mut scene,
        at(5.0, 0.0, 0.0),
        &limb(&[("hip", UP), ("arm", UP), ("hand", UP)]),
    );
    scene.bind(coat, Binder::to(body).share_pose(), Place::Snap)?;
    let bell = attach(&mut scene, Binder::to(coat).bone("tassel"), ORIGIN);
    scene.update();
    scene.set_bone(body, "arm", UP.with_rotation(rz(90.0)))?;
    assert_eq!(
        scene.bone_world(coat, "hand")?,
        scene.bone_world(body, "hand")?
    );
    assert_at(&scene, bell, [3.0, 2.0, 0.0]);
    assert_eq!(sorted(scene.update().posed()), [coat, body]);

    assert_fails(
        scene.set_skeleton(body, &limb(&[("hip", UP)])),
        &[&format!("object {coat}"), "\"hand\""],
    );
    assert_fails(
        scene.set_skeleton(coat, &limb(&[("tassel", UP)])),
        &["shares no bone"],
    );
    scene.unbind(coat)?;
    assert_at(&scene, bell, [5.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn the_bones_above_the_first_shared_one_move_with_it() -> Test {
    let hand = ("hand", at(0.5, 1.5, 0.0));
    let holder = ("Armature", ORIGIN);
    let guns = [
        limb(&[("gun", ORIGIN), ("hand", ORIGIN)]),
        limb(&[holder, ("gun", ORIGIN), ("hand", ORIGIN)]),
    ];
    for gun in guns {
        let mut scene = Scene::new();
        let hero = character(&mut scene, at(10.0, 0.0, 0.0), &limb(&[holder, hand]));
        let gun = wear(&mut scene, hero, &gun);
        let muzzle = attach(&mut scene, Binder::to(gun).bone("gun"), at(0.0, 0.0, -1.0));
        assert_at(&scene, muzzle, [10.5, 1.5, -1.0]);
        scene.set_bone(hero, "hand", hand.1.with_rotation(ry(90.0)))?;
        assert_at(&scene, muzzle, [9.5, 1.5, 0.0]);
    }
    Ok(())
}

#[test]
fn a_merged_model_keeps_its_shape_around_the_shared_bone() {
    let mut scene = Scene::new();
    let hero = character(&mut scene, ORIGIN, &limb(&[("hand", at(0.5, 1.5, 0.0))]));
    let gun = limb(&[("gun", at(7.0, 0.0, 0.0)), ("hand", at(0.0, -0.1, 0.3))]);
    let gun = gun
        .to_builder()
        .bone("sight", Some("gun"), at(0.0, 0.2, 0.0))
        .build()
        .unwrap();
    let gun = wear(&mut scene, hero, &gun);
    let sight = attach(&mut scene, Binder::to(gun).bone("sight"), ORIGIN);
    assert_at(&scene, sight, [0.5, 1.8, -0.3]);
}

#[test]
fn clothing_that_is_put_on_in_place_stays_and_then_follows() -> Test {
    let mut scene = Scene::new();
    let body = limb(&[("hip", UP), ("chest", at(0.0, 0.4, 0.0))]);
    let coat = limb(&[
        ("hip", UP),
        ("chest", at(0.0, 0.4, 0.0).with_rotation(rx(17.0))),
    ]);
    let [hero, twin, worn] =
        [&body, &body, &coat].map(|skeleton| character(&mut scene, ORIGIN, skeleton));
    let button = attach(
        &mut scene,
        Binder::to(worn).bone("chest"),
        at(0.0, 0.1, 0.16),
    );
    let start = world(&scene, button);

    scene.bind(worn, Binder::to(hero).share_pose(), Place::KeepWorld)?;
    assert_same(world(&scene, button), start);
    let turn = ORIGIN.with_rotation(ry(90.0));
    scene.set_bone(hero, "hip", UP.with_rotation(turn.rotation))?;
    assert_same(world(&scene, button), glam::Affine3A::from(turn) * start);

    // The fit is part of how it is held, as its offset is.
    scene.bind(worn, Binder::to(twin).share_pose(), Place::KeepLocal)?;
    scene.set_skeleton(
        worn,
        &coat.to_builder().socket("pocket", "hip", UP).build()?,
    )?;
    assert_same(world(&scene, button), start);
    scene.bind(worn, Binder::to(twin).share_pose(), Place::Snap)?;
    assert_at(&scene, button, [0.0, 1.5, 0.16]);
    Ok(())
}

#[test]
fn rigs_that_share_only_what_holds_them_are_refused_with_the_bones_that_failed() -> Test {
    for holder in [("Armature", UP), ("RootNode", ORIGIN)] {
        let mut scene = Scene::new();
        let hero = character(
            &mut scene,
            ORIGIN,
            &limb(&[holder, ("hips", UP), ("spine", UP)]),
        );
        let foreign = limb(&[holder, ("mixamorig:Hips", UP), ("mixamorig:Spine", UP)]);
        let coat = character(&mut scene, ORIGIN, &foreign);
        let names = ["\"mixamorig:Hips\"", "\"mixamorig:Spine\""];
        assert_fails(
            scene.bind(coat, Binder::to(hero).share_pose(), Place::Snap),
            &names,
        );
        let belt = wear(&mut scene, hero, &limb(&[holder, ("hips", UP)]));
        assert_fails(scene.set_skeleton(belt, &foreign), &names);
    }
    Ok(())
}

#[test]
fn clothing_fits_a_wearer_in_another_unit() {
    let in_unit = |unit: f32, top| {
        limb(&[
            (top, scaled(unit, unit, unit)),
            ("chest", at(0.0, 1.4 / unit, 0.0)),
            (top, at(0.0, 0.0, 0.2 / unit)),
        ])
    };
    for (own, theirs) in [(1.0, 0.01), (0.01, 1.0), (100.0, 0.01)] {
        let mut scene = Scene::new();
        let hero = character(&mut scene, ORIGIN, &in_unit(theirs, "body"));
        let coat = wear(&mut scene, hero, &in_unit(own, "coat"));
        let button = attach(&mut scene, Binder::to(coat).bone(2), ORIGIN);
        assert_same(
            world(&scene, button),
            at(0.0, 1.4, 0.2).with_scale(Vec3::ONE),
        );
    }
}
