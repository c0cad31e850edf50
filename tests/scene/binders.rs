//! The ways to follow, and what happens when a source goes.

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::*;

use crate::common::calls::Centroid;
use crate::common::*;

fn blend_of(rotations: &[Quat]) -> Affine3A {
    let mut scene = Scene::new();
    let sources: Vec<_> = rotations
        .iter()
        .map(|&turn| BlendSource::new(scene.spawn(ORIGIN.with_rotation(turn)).unwrap(), 1.0))
        .collect();
    let blended = attach(&mut scene, Binder::blend(sources), ORIGIN);
    world(&scene, blended)
}

#[test]
fn a_blend_does_not_depend_on_order_or_sign() {
    let diagonal = Quat::from_axis_angle(Vec3::ONE.normalize(), 60f32.to_radians());
    for (turns, mean) in [
        ([rx(90.0), ry(90.0), rz(90.0)], diagonal),
        ([rz(0.0), rz(100.0), rz(200.0)], rz(100.0)),
    ] {
        for [a, b, c] in [
            [0, 1, 2],
            [0, 2, 1],
            [1, 0, 2],
            [1, 2, 0],
            [2, 0, 1],
            [2, 1, 0],
        ] {
            assert_same(
                blend_of(&[turns[a], -turns[b], turns[c]]),
                ORIGIN.with_rotation(mean),
            );
        }
    }
}

#[test]
fn a_blend_of_opposite_rotations_is_one_rotation_in_either_order() {
    let half_turn = Quat::from_xyzw(0.0, 0.0, 1.0, 0.0);
    let blended = blend_of(&[Quat::IDENTITY, half_turn]);
    assert_same(blend_of(&[half_turn, Quat::IDENTITY]), blended);
    assert!((blended.matrix3.determinant() - 1.0).abs() < 1e-4);
}

#[test]
fn a_blend_takes_the_short_way() {
    assert_same(
        blend_of(&[rz(170.0), rz(-170.0)]),
        ORIGIN.with_rotation(rz(180.0)),
    );
}

#[test]
fn weights_are_normalised_and_bad_ones_refused() -> Test {
    let mut scene = Scene::new();
    let (left, right) = (
        scene.spawn(ORIGIN)?,
        scene.spawn(at(4.0, 0.0, 0.0).with_scale(Vec3::splat(5.0)))?,
    );
    let prop = attach(
        &mut scene,
        Binder::blend([BlendSource::new(left, 1.0), BlendSource::new(right, 0.0)]),
        ORIGIN,
    );
    for unit in [1.0, 1e-40, 1e38] {
        scene.set_weights(prop, &[3.0 * unit, unit])?;
        assert_same(
            world(&scene, prop),
            at(1.0, 0.0, 0.0).with_scale(Vec3::splat(2.0)),
        );
    }
    assert_fails(scene.set_weights(prop, &[1.0, -1.0]), &["negative"]);
    assert_fails(scene.set_weights(prop, &[0.0, 0.0]), &["above zero"]);
    assert_fails(scene.set_weights(prop, &[1.0]), &["expected 2 weights"]);
    assert_fails(scene.set_weights(left, &[1.0]), &["no blend"]);
    assert_fails(
        scene.bind(
            prop,
            Binder::blend(vec![BlendSource::new(left, 1.0); 1025]),
            Place::Snap,
        ),
        &["limit is 1024"],
    );
    Ok(())
}

#[test]
fn a_blend_carries_on_while_any_weight_is_left() -> Test {
    let mut scene = Scene::new();
    let [giver, taker, bystander] = [0.0, 2.0, 9.0].map(|x| scene.spawn(at(x, 0.0, 0.0)).unwrap());
    let sources = [(giver, 1.0), (taker, 1.0), (bystander, 0.0)]
        .map(|(id, weight)| BlendSource::new(id, weight));
    let prop = attach(
        &mut scene,
        Binder::blend(sources).despawn_with_source(),
        ORIGIN,
    );
    assert_eq!(scene.despawn(giver)?.released(), [prop]);
    assert_at(&scene, prop, [1.0, 0.0, 0.0]);
    scene.set_local(taker, at(2.0, 1.0, 0.0))?;
    assert_at(&scene, prop, [1.0, 1.0, 0.0]);
    assert_eq!(scene.despawn(taker)?.removed(), [taker, prop]);
    Ok(())
}

#[test]
fn aiming_along_up_or_at_itself_gives_no_nan() -> Test {
    let mut scene = Scene::new();
    let target = scene.spawn(at(0.0, 5.0, 0.0))?;
    let own = ORIGIN.with_rotation(ry(30.0));
    let turret = attach(&mut scene, Binder::aiming(Aim::at(target).up(Vec3::Y)), own);
    assert_near(-world(&scene, turret).z_axis, [0.0, 1.0, 0.0]);
    assert!(world(&scene, turret).is_finite());
    scene.set_local(target, ORIGIN)?;
    assert_same(world(&scene, turret), own);
    Ok(())
}

#[test]
fn aiming_allows_for_a_turned_base() -> Test {
    let mut scene = Scene::new();
    let (base, target) = (
        scene.spawn(ORIGIN.with_rotation(ry(90.0)))?,
        scene.spawn(at(0.0, 0.0, -6.0))?,
    );
    for aim in [Aim::at(target), Aim::at(target).up(Vec3::Y)] {
        let turret = attach(&mut scene, Binder::to(base).aim(aim), at(1.0, 0.0, 0.0));
        assert_same(world(&scene, turret), at(0.0, 0.0, -1.0));
    }
    Ok(())
}

#[test]
fn aiming_straight_behind_turns_about_the_own_up() -> Test {
    let mut scene = Scene::new();
    let [target] = spawn(&mut scene);
    let turret = attach(&mut scene, Binder::aiming(Aim::at(target)), ORIGIN);
    for x in [0.0, 1e-7, 1e-4, 1e-3, 1e-2] {
        scene.set_local(target, at(x, 0.0, 1.0))?;
        assert_near(-world(&scene, turret).z_axis, [x, 0.0, 1.0]);
        assert_near(world(&scene, turret).y_axis, [0.0, 1.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_turret_outlives_its_target_and_stays_as_it_pointed() -> Test {
    let mut scene = Scene::new();
    let (base, target) = (scene.spawn(ORIGIN)?, scene.spawn(at(5.0, 0.0, 0.0))?);
    let turret = attach(
        &mut scene,
        Binder::to(base).aim(Aim::at(target)).despawn_with_source(),
        ORIGIN,
    );
    scene.hide(target)?;
    assert!(scene.flags(turret)?.contains(Flags::VISIBLE));
    scene.despawn(target)?;
    assert_near(-world(&scene, turret).z_axis, [1.0, 0.0, 0.0]);
    assert_eq!(
        scene.binder(turret)?,
        Some(Binder::to(base).despawn_with_source())
    );
    Ok(())
}

#[test]
fn heading_never_tilts_and_position_never_turns() -> Test {
    let mut scene = Scene::new();
    let [car] = spawn(&mut scene);
    let [camera, plate] = [Follow::Heading, Follow::Position]
        .map(|way| attach(&mut scene, Binder::to(car).follow(way), at(0.0, 0.0, 5.0)));
    for tilt in [rx(20.0) * rz(-35.0), rx(90.0), rx(-90.0)] {
        scene.set_local(
            car,
            at(1.0, 2.0, 3.0)
                .with_rotation(ry(90.0) * tilt)
                .with_scale(Vec3::new(-2.0, 2.0, 2.0)),
        )?;
        assert_same(
            world(&scene, camera),
            at(6.0, 2.0, 3.0).with_rotation(ry(90.0)),
        );
        assert_same(world(&scene, plate), at(1.0, 2.0, 8.0));
    }
    Ok(())
}

#[test]
fn a_rigid_binder_counts_a_mirror_as_a_scale_along_x() -> Test {
    let mut scene = Scene::new();
    let mirror = scene.spawn(scaled(-2.0, 3.0, 4.0).with_rotation(rx(30.0)))?;
    let rider = attach(&mut scene, Binder::to(mirror).follow(Follow::Rigid), ORIGIN);
    assert_same(world(&scene, rider), ORIGIN.with_rotation(rx(30.0)));
    Ok(())
}

#[test]
fn a_custom_binder_that_gives_nan_poisons_nothing_and_is_reported() -> Test {
    let mut scene = Scene::new();
    let source = scene.spawn(at(9.0, 9.0, 9.0))?;
    let broken = attach(
        &mut scene,
        Binder::custom(Centroid(f32::NAN), [source]),
        at(1.0, 0.0, 0.0),
    );
    let prop = attach(&mut scene, Binder::to(broken), at(0.0, 1.0, 0.0));
    assert_at(&scene, prop, [1.0, 1.0, 0.0]);
    assert_eq!(sorted(scene.update().failed()), [broken]);
    assert_eq!(scene.update().failed().count(), 0);
    Ok(())
}

#[test]
fn only_a_placing_binder_carries_the_transform() {
    let mut scene = Scene::new();
    let [source, prop] = spawn(&mut scene);
    assert_fails(
        scene.bind(
            prop,
            Binder::to(source).except(Channels::TRANSFORM),
            Place::Snap,
        ),
        &["must carry"],
    );
    assert_fails(
        scene.bind_channels(prop, source, Channels::DEFAULT),
        &["cannot carry"],
    );
}
