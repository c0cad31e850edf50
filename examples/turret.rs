//! A turret on a moving ship aims and fires in the same frame: no read waits for an update.

use std::ops::RangeInclusive;

use bindery::glam::{Quat, Vec3};
use bindery::{Aim, Binder, Place, Result, Scene, Transform};

fn main() -> Result<()> {
    let at = Transform::from_xyz;
    let mut scene = Scene::new();
    let (ship, enemy) = (
        scene.spawn(Transform::IDENTITY)?,
        scene.spawn(Transform::IDENTITY)?,
    );
    let turret = scene.spawn(at(0.0, 2.0, 5.0))?;
    let barrel = scene.spawn(Transform::IDENTITY)?;
    let muzzle = scene.spawn(at(0.0, 0.0, -1.5))?;

    // The turret turns on the deck, but not to the stern. The barrel rises, and hardly dips.
    let traverse = Aim::at(enemy).hinge(Vec3::Y, degrees(-120.0, 120.0));
    let elevation = Aim::at(enemy).hinge(Vec3::X, degrees(-5.0, 60.0));
    scene.bind(turret, Binder::to(ship).aim(traverse), Place::KeepLocal)?;
    scene.bind(barrel, Binder::to(turret).aim(elevation), Place::KeepLocal)?;
    scene.bind(muzzle, Binder::to(barrel), Place::KeepLocal)?;

    // In the last frame the enemy is astern, and the turret stops at its limit.
    for frame in 0..5 {
        let time = frame as f32;
        scene.set_local(
            ship,
            at(0.0, 0.0, -8.0 * time).with_rotation(Quat::from_rotation_y(-0.3 * time)),
        )?;
        scene.set_local(enemy, at(40.0 - 30.0 * time, 20.0, -50.0))?;

        let shot = scene.world(muzzle)?;
        let shell = scene.spawn(shot)?;
        let to_enemy = scene.world(enemy)?.translation - shot.translation;
        let miss = to_enemy.cross(shot.z_axis).length();
        println!(
            "Shell {shell} leaves {:.1} toward {:.2}, and will miss by {miss:.3}.",
            shot.translation, -shot.z_axis
        );
        scene.update();
    }

    scene.despawn(enemy)?;
    println!(
        "The enemy is gone. The barrel still points along {:.2}.",
        -scene.world(barrel)?.z_axis
    );
    Ok(())
}

fn degrees(least: f32, most: f32) -> RangeInclusive<f32> {
    least.to_radians()..=most.to_radians()
}
