//! A turret on a moving ship aims and fires in the same frame: no read waits for an update.

use bindery::glam::Quat;
use bindery::{Aim, Binder, Place, Result, Scene, Transform};

fn main() -> Result<()> {
    let at = Transform::from_xyz;
    let mut scene = Scene::new();
    let (ship, enemy) = (
        scene.spawn(Transform::IDENTITY)?,
        scene.spawn(Transform::IDENTITY)?,
    );
    let (turret, muzzle) = (
        scene.spawn(at(0.0, 2.0, 5.0))?,
        scene.spawn(at(0.0, 0.0, -1.5))?,
    );
    // The aim keeps the turret's up, so it stays square to the deck.
    scene.bind(
        turret,
        Binder::to(ship).aim(Aim::at(enemy)),
        Place::KeepLocal,
    )?;
    scene.bind(muzzle, Binder::to(turret), Place::KeepLocal)?;

    for frame in 0..3 {
        let time = frame as f32;
        scene.set_local(
            ship,
            at(0.0, 0.0, -8.0 * time).with_rotation(Quat::from_rotation_y(0.5 * time)),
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
        "The enemy is gone. The turret still points along {:.2}.",
        -scene.world(turret)?.z_axis
    );
    Ok(())
}
