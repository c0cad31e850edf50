//! Timing, scale, precision and bad numbers.

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::*;

use crate::common::*;

#[test]
fn a_prop_does_not_trail_by_a_frame() -> Test {
    let mut scene = Scene::new();
    let [gem, sword, body] = spawn(&mut scene);
    scene.set_skeleton(body, &limb(&[("hand", at(0.5, 1.0, 0.0))]))?;
    scene.bind(
        sword,
        Binder::to(body).bone("hand"),
        Place::At(at(0.0, 0.2, 0.0)),
    )?;
    scene.bind(gem, Binder::to(sword), Place::At(at(0.0, 1.0, 0.0)))?;
    scene.update();
    scene.set_local(body, at(0.1, 0.0, 0.0))?;
    scene.set_pose(body, &[at(0.5, 1.0, 0.0).with_rotation(rz(90.0))])?;
    assert_at(&scene, sword, [0.4, 1.0, 0.0]);
    assert_at(&scene, gem, [-0.6, 1.0, 0.0]);
    Ok(())
}

#[test]
fn a_prop_is_placed_before_any_pose_is_set() {
    let mut scene = Scene::new();
    let body = character(
        &mut scene,
        at(10.0, 0.0, 0.0),
        &limb(&[("hip", at(0.0, 1.0, 0.0)), ("hand", at(0.5, 0.4, 0.0))]),
    );
    let sword = attach(&mut scene, Binder::to(body).bone("hand"), ORIGIN);
    assert_at(&scene, sword, [10.5, 1.4, 0.0]);
}

#[test]
fn keeping_the_world_never_reads_an_old_transform() -> Test {
    let mut scene = Scene::new();
    let [the_crate] = spawn(&mut scene);
    scene.set_local(the_crate, at(5.0, 0.0, 3.0).with_rotation(ry(90.0)))?;
    let [unbound, released] =
        [(); 2].map(|()| attach(&mut scene, Binder::to(the_crate), at(1.0, 0.0, 0.0)));
    scene.unbind(unbound)?;
    assert_eq!(scene.despawn(the_crate)?.released(), [released]);
    for shard in [unbound, released] {
        assert_same(
            world(&scene, shard),
            at(5.0, 0.0, 2.0).with_rotation(ry(90.0)),
        );
    }
    Ok(())
}

#[test]
fn an_ik_target_is_ready_in_the_same_frame() -> Test {
    let skeleton = Skeleton::builder()
        .bone("right", None, ORIGIN)
        .bone("left", None, ORIGIN)
        .build()?;
    let mut scene = Scene::new();
    let body = character(&mut scene, ORIGIN, &skeleton);
    let rifle = attach(&mut scene, Binder::to(body).bone("right"), ORIGIN);
    let foregrip = attach(&mut scene, Binder::to(rifle), at(0.0, 0.0, -0.4));
    let watch = attach(
        &mut scene,
        Binder::to(body).bone("left"),
        at(0.0, 0.05, 0.0),
    );
    scene.update();
    scene.set_bone(body, "right", at(0.3, 1.4, 0.0).with_rotation(ry(90.0)))?;
    let target = scene.world(foregrip)?.translation;
    scene.set_bone_world(body, "left", Transform::from_translation(target.into()))?;
    assert_at(&scene, foregrip, [-0.1, 1.4, 0.0]);
    assert_at(&scene, watch, [-0.1, 1.45, 0.0]);
    Ok(())
}

#[test]
fn keeping_the_world_keeps_shear() -> Test {
    let mut scene = Scene::new();
    let (source, mirror) = (
        scene.spawn(scaled(2.0, 1.0, 1.0))?,
        scene.spawn(scaled(-3.0, 1.0, 0.5).with_rotation(rx(30.0)))?,
    );
    let prop = attach(
        &mut scene,
        Binder::to(source),
        ORIGIN.with_rotation(rz(45.0)),
    );
    let check = |scene: &Scene| {
        let root = std::f32::consts::SQRT_2;
        assert_near(
            world(scene, prop).transform_point3(Vec3::X),
            [root, root / 2.0, 0.0],
        );
        assert_near(
            world(scene, prop).transform_point3(Vec3::Y),
            [-root, root / 2.0, 0.0],
        );
    };
    scene.unbind(prop)?;
    check(&scene);
    scene.bind(prop, Binder::to(mirror), Place::KeepWorld)?;
    check(&scene);
    Ok(())
}

#[test]
fn a_bone_scaled_to_zero_keeps_its_rotation_and_refuses_a_solve() -> Test {
    let gone = at(0.0, 1.0, 0.0)
        .with_rotation(ry(90.0))
        .with_scale(Vec3::ZERO);
    let bones = ["bone", "a", "b", "c", "tip"].map(|name| (name, ORIGIN));
    type Way = fn(&mut Scene, ObjectId, Transform) -> Result<()>;
    let ways: [Way; 3] = [
        |scene, body, gone| scene.set_skeleton(body, &limb(&[("bone", gone), ("tip", ORIGIN)])),
        |scene, body, gone| scene.set_pose(body, &[gone, ORIGIN, ORIGIN, ORIGIN, ORIGIN]),
        |scene, body, gone| scene.set_bone(body, "bone", gone),
    ];
    for (collapse, bone) in ways
        .into_iter()
        .flat_map(|way| [(way, "bone"), (way, "tip")])
    {
        let mut scene = Scene::new();
        let body = character(&mut scene, ORIGIN, &limb(&bones));
        collapse(&mut scene, body, gone)?;
        let whole = attach(&mut scene, Binder::to(body).bone(bone), at(1.0, 0.0, 0.0));
        let rigid = attach(
            &mut scene,
            Binder::to(body).bone(bone).follow(Follow::Rigid),
            at(1.0, 0.0, 0.0),
        );
        assert_same(world(&scene, whole), gone);
        assert_eq!(
            scene.bind(rigid, Binder::to(body).bone(bone), Place::KeepWorld),
            Err(Error::Singular(rigid))
        );
        assert_same(
            world(&scene, rigid),
            at(0.0, 1.0, -1.0).with_rotation(ry(90.0)),
        );
    }
    Ok(())
}

#[test]
fn singular_is_judged_by_shape_and_not_by_size() -> Test {
    let mut scene = Scene::new();
    let prop = scene.spawn(at(1.0, 2.0, 3.0))?;
    for size in [1e-15, 1e-4, 1e15] {
        let (regular, flat) = (
            scene.spawn(scaled(size, size, size))?,
            scene.spawn(scaled(size, size, size * 1e-9))?,
        );
        scene.bind(prop, Binder::to(regular), Place::KeepWorld)?;
        assert_eq!(
            scene.bind(prop, Binder::to(flat), Place::KeepWorld),
            Err(Error::Singular(prop))
        );
        assert_same(world(&scene, prop), at(1.0, 2.0, 3.0));
    }
    Ok(())
}

#[test]
fn a_rigs_unit_does_not_leak_into_props() {
    let mut scene = Scene::new();
    let body = character(
        &mut scene,
        scaled(2.0, 2.0, 2.0),
        &limb(&[
            ("root", scaled(0.01, 0.01, 0.01)),
            ("hand", at(50.0, 140.0, 0.0)),
        ]),
    );
    for (follow, y, length) in [
        (Follow::default(), 3.0, 2.0),
        (Follow::Whole, 2.802, 0.02),
        (Follow::OwnerScale, 3.0, 2.0),
        (Follow::Rigid, 2.9, 1.0),
    ] {
        let sword = attach(
            &mut scene,
            Binder::to(body).bone("hand").follow(follow),
            at(0.0, 0.1, 0.0),
        );
        assert_same(
            world(&scene, sword),
            at(1.0, y, 0.0).with_scale(Vec3::splat(length)),
        );
    }
}

#[test]
fn detail_is_not_lost_far_away() -> Test {
    let mut scene = Scene::new();
    let ship = scene.spawn(at(100_000.0, 0.0, 0.0).with_rotation(ry(20.0)))?;
    let sight = attach(&mut scene, Binder::to(ship), at(0.003, 0.0, 0.0));
    for follow in [Follow::Whole, Follow::Rigid] {
        let camera = attach(&mut scene, Binder::to(ship).follow(follow), ORIGIN);
        assert!(
            scene
                .relative(sight, camera)?
                .abs_diff_eq(at(0.003, 0.0, 0.0).into(), 1e-6)
        );
    }
    Ok(())
}

#[test]
fn nan_is_refused_by_name_and_changes_nothing() -> Test {
    let mut scene = Scene::new();
    let skeleton = limb(&["a", "b", "c", "d", "e"].map(|name| (name, at(1.0, 0.0, 0.0))));
    let [other, body] = [(); 2].map(|()| character(&mut scene, ORIGIN, &skeleton));
    let prop = attach(
        &mut scene,
        Binder::blend([
            BlendSource::new((body, "e"), 1.0),
            BlendSource::new((other, "a"), 1.0),
        ]),
        ORIGIN,
    );
    scene.update();
    let no_length = ORIGIN.with_rotation(Quat::from_array([0.0; 4]));
    for bad in [
        at(f32::NAN, 0.0, 0.0),
        scaled(1.0, 1.0, f32::INFINITY),
        ORIGIN.with_rotation(Quat::NAN),
        no_length,
    ] {
        let name = &[&*body.to_string(), "NaN"];
        assert_fails(scene.spawn(bad), &["NaN"]);
        assert_fails(scene.set_local(body, bad), name);
        assert_fails(scene.set_world(body, bad), name);
        assert_fails(scene.set_bone(body, "a", bad), name);
        assert_fails(scene.bind(body, Binder::to(other), Place::At(bad)), name);
        for place in 0..5 {
            let (mut five, mut ids) = ([ORIGIN; 5], [prop; 5]);
            (five[place], ids[place]) = (bad, body);
            assert_fails(scene.set_locals(&ids, &five), name);
            assert_fails(scene.set_poses(&[other, body], &[[ORIGIN; 5], five]), name);
            assert_fails(
                scene.set_model_pose(body, &five.map(Affine3A::from)),
                &[name[0], &skeleton.names()[place]],
            );
        }
    }
    assert_fails(
        scene.set_weights(prop, &[1.0, f32::NAN]),
        &[&prop.to_string(), "NaN"],
    );
    assert!(scene.update().is_empty());
    assert_at(&scene, prop, [3.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn bulk_writes_normalise_and_give_the_bits_of_single_ones() -> Test {
    let mut scene = Scene::new();
    let (bulk, [single]) = (spawn::<7>(&mut scene), spawn(&mut scene));
    let locals = [1e-12, 0.3, 1.0, -1.0, 7.0, 1e12, 2.0]
        .map(|length| at(1.0, 2.0, f32::MAX).with_rotation(rx(50.0) * ry(10.0) * length));
    scene.set_locals(&bulk, &locals)?;
    for (id, local) in bulk.into_iter().zip(locals) {
        scene.set_local(single, local)?;
        assert_eq!(bits(scene.world(id)?), bits(scene.world(single)?));
        assert_same(scene.world(id)?, locals[2]);
    }
    Ok(())
}

#[test]
fn looking_at_points_forward_or_leaves_the_rotation() {
    let eye = at(1.0, 0.0, 0.0).with_rotation(rx(10.0));
    assert_same(
        eye.looking_at(Vec3::ZERO, Vec3::Y).into(),
        eye.with_rotation(ry(90.0)),
    );
    assert_eq!(eye.looking_at(Vec3::X, Vec3::Y), eye);
}

#[test]
fn an_overflow_is_never_stored_as_a_local() -> Test {
    let mut scene = Scene::new();
    let (huge, tiny) = (
        scene.spawn(scaled(1e30, 1e30, 1e30))?,
        scene.spawn(scaled(1e-30, 1e-30, 1e-30))?,
    );
    let prop = attach(&mut scene, Binder::to(huge), at(1e30, 0.0, 0.0));
    assert_eq!(scene.unbind(prop), Err(Error::Overflow(prop)));
    assert_eq!(
        scene.bind(huge, Binder::to(tiny), Place::KeepWorld),
        Err(Error::Overflow(huge))
    );
    scene.despawn(huge)?;
    assert_same(scene.local(prop)?, at(1e30, 0.0, 0.0));
    Ok(())
}

#[test]
fn only_the_rest_scale_is_left_out_of_a_bones_anchor() -> Test {
    let mut scene = Scene::new();
    let hand = at(50.0, 140.0, 0.0);
    let skeleton = limb(&[
        ("root", scaled(0.01, 0.01, 0.01)),
        ("hand", hand),
        ("hidden", scaled(0.0, 0.0, 0.0)),
    ]);
    let skeleton = skeleton
        .to_builder()
        .socket(
            "grip",
            "hand",
            at(0.0, 10.0, 0.0).with_scale(Vec3::splat(3.0)),
        )
        .build()?;
    let body = character(&mut scene, ORIGIN, &skeleton);
    let [ring, sword, claw] = ["hand", "grip", "hidden"]
        .map(|bone| attach(&mut scene, Binder::to(body).bone(bone), ORIGIN));
    let both = ["hand", "hand"].map(|bone| BlendSource::new((body, bone), 1.0));
    let blended = attach(&mut scene, Binder::blend(both), ORIGIN);
    let size = |scene: &Scene, id| world(scene, id).matrix3.y_axis.length();
    assert_near(
        [ring, sword, claw].map(|id| size(&scene, id)),
        [1.0, 3.0, 0.0],
    );
    assert_at(&scene, sword, [0.5, 1.5, 0.0]);

    scene.set_bone(body, "hand", hand.with_scale(Vec3::splat(1.5)))?;
    scene.set_bone(body, "hidden", ORIGIN)?;
    assert_near(
        [blended, sword, claw].map(|id| size(&scene, id)),
        [1.5, 4.5, 1.5],
    );
    assert_near(scene.bone_world(body, "hand")?.y_axis, [0.0, 0.015, 0.0]);
    Ok(())
}

#[test]
fn an_object_scaled_to_zero_keeps_its_rotation_wherever_it_goes() -> Test {
    let mut scene = Scene::new();
    let turned = ORIGIN.with_rotation(ry(90.0));
    let (ship, dock) = (
        scene.spawn(turned)?,
        scene.spawn(ORIGIN.with_rotation(rx(30.0)))?,
    );
    let seat = attach(&mut scene, Binder::to(ship), ORIGIN);
    let cameras = [
        (ship, Follow::Rigid),
        (seat, Follow::Rigid),
        (seat, Follow::Heading),
    ]
    .map(|(on, follow)| attach(&mut scene, Binder::to(on).follow(follow), at(0.0, 0.0, 5.0)));
    let check = |scene: &Scene| {
        cameras
            .iter()
            .for_each(|&camera| assert_at(scene, camera, [5.0, 0.0, 0.0]))
    };
    scene.set_local(ship, turned.with_scale(Vec3::ZERO))?;
    check(&scene);
    scene.bind(seat, Binder::to(dock), Place::KeepWorld)?;
    check(&scene);
    scene.set_world(seat, turned.with_scale(Vec3::ZERO))?;
    check(&scene);
    scene.despawn(dock)?;
    check(&scene);
    assert_same(
        scene.local_transform(seat)?.with_scale(Vec3::ONE).into(),
        turned,
    );
    Ok(())
}

#[test]
fn an_hour_of_reading_turning_and_writing_leaves_the_scale_as_it_was() -> Test {
    let mut scene = Scene::new();
    let start = scaled(1.0, -1.0, 1.0);
    let body = character(&mut scene, start, &limb(&[("hand", start)]));
    let turned = |own: Transform| own.with_rotation(own.rotation * ry(1.0) * rx(0.3));
    for _ in 0..60 * 3600 {
        scene.set_local(body, turned(scene.local_transform(body)?))?;
        scene.set_bone(body, 0, turned(scene.bone_transform(body, 0)?))?;
    }
    assert_eq!(
        [
            scene.local_transform(body)?.scale,
            scene.bone_transform(body, 0)?.scale
        ],
        [start.scale; 2]
    );
    assert!((scene.world(body)?.matrix3.determinant() + 1.0).abs() < 1e-5);
    Ok(())
}

#[test]
fn what_overflows_is_listed_as_failed_also_after_a_rollback_and_is_never_drawn() -> Test {
    let mut scene = Scene::new();
    let link = scaled(10.0, 10.0, 10.0);
    let mut chain = vec![scene.spawn(link)?];
    for index in 0..49 {
        chain.push(attach(&mut scene, Binder::to(chain[index]), link));
    }
    let rope = character(&mut scene, ORIGIN, &limb(&[("", link); 50]));
    for &id in &chain {
        scene.set_drawable(id, Drawable::new(Handle(0)))?;
    }
    // 10³⁹ is past `f32`.
    let failed = [&chain[38..], &[rope]].concat();
    assert_eq!(sorted(scene.update().failed()), failed);
    let mut list = DrawList::new();
    list.build(&scene, Camera::default(), Pass::MAIN)?;
    assert_eq!(sorted(list.items().map(|item| item.object)), chain[..38]);

    let snapshot = scene.clone();
    scene.set_local(chain[0], scaled(1e-20, 1e-20, 1e-20))?;
    assert_eq!(scene.update().failed().count(), 0);
    scene.clone_from(&snapshot);
    assert_eq!(sorted(scene.update().failed()), failed);
    Ok(())
}

#[test]
fn a_rigid_prop_keeps_the_turn_of_a_flat_bone_that_moves_its_anchor() -> Test {
    let mut scene = Scene::new();
    let car = character(&mut scene, ORIGIN, &limb(&[("wheel", ORIGIN)]));
    let binder = Binder::to(car).moved_by("wheel").follow(Follow::Rigid);
    let valve = attach(&mut scene, binder, at(1.0, 0.0, 0.0));
    scene.set_bone(car, "wheel", scaled(0.0, 0.0, 0.0).with_rotation(rz(90.0)))?;
    assert_at(&scene, valve, [0.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn the_bone_that_moves_an_anchor_is_not_looked_for_on_an_aims_target() -> Test {
    let mut scene = Scene::new();
    let car = character(
        &mut scene,
        ORIGIN,
        &limb(&[("axle", ORIGIN), ("wheel", ORIGIN)]),
    );
    let foe = character(&mut scene, at(0.0, 0.0, 5.0), &limb(&[("head", ORIGIN)]));
    attach(
        &mut scene,
        Binder::to(car).moved_by("wheel").aim(Aim::at(foe)),
        ORIGIN,
    );
    assert_eq!(scene.dependents_below(foe, "head")?.count(), 0);
    scene.set_bone(foe, "head", at(1.0, 0.0, 0.0))?;
    assert_eq!(scene.update().posed().count(), 2);
    Ok(())
}

#[test]
fn rounding_is_not_taken_for_the_axis_of_something_flat() -> Test {
    let mut scene = Scene::new();
    let turn = rx(20.0) * ry(50.0);
    let pancake = scene.spawn(scaled(1.0, 0.0, 1.0).with_rotation(turn))?;
    let there = attach(
        &mut scene,
        Binder::to(pancake),
        ORIGIN.with_rotation(rz(40.0) * rx(10.0)),
    );
    let back = attach(
        &mut scene,
        Binder::to(there),
        ORIGIN.with_rotation(rx(-10.0) * rz(-40.0)),
    );
    let camera = attach(&mut scene, Binder::to(back).follow(Follow::Rigid), ORIGIN);
    assert_same(world(&scene, camera), ORIGIN.with_rotation(turn));
    Ok(())
}
