//! A car with wheels, a passenger who gets in and out, and a chase camera that trails and never tilts.

use bindery::glam::Quat;
use bindery::{Binder, Follow, Place, Result, Scene, Transform};

/// Seconds. It is long, so that the camera's lag shows in steps of a whole second.
const CAMERA_HALF_LIFE: f32 = 0.5;

fn main() -> Result<()> {
    let at = Transform::from_xyz;
    let mut scene = Scene::new();
    let car = scene.spawn(Transform::IDENTITY)?;

    // The wheels are part of the car, and go when it does.
    let hubs = [
        at(-0.8, 0.3, -1.2),
        at(0.8, 0.3, -1.2),
        at(-0.8, 0.3, 1.2),
        at(0.8, 0.3, 1.2),
    ];
    let wheels = hubs
        .into_iter()
        .map(|hub| scene.spawn(hub))
        .collect::<Result<Vec<_>>>()?;
    for &wheel in &wheels {
        scene.bind(
            wheel,
            Binder::to(car).despawn_with_source(),
            Place::KeepLocal,
        )?;
    }

    let camera = scene.spawn(Transform::IDENTITY)?;
    scene.bind(
        camera,
        Binder::to(car)
            .follow(Follow::Heading)
            .lag(CAMERA_HALF_LIFE),
        Place::At(at(0.0, 2.0, 6.0)),
    )?;

    // The passenger only rides: rigidly, so that a dented, squashed car does not squash them.
    let passenger = scene.spawn(at(2.0, 0.0, 0.0))?;
    scene.bind(
        passenger,
        Binder::to(car).follow(Follow::Rigid),
        Place::At(at(0.4, 0.6, 0.0)),
    )?;

    for second in 1..=4 {
        scene.tick(1.0)?;
        let time = second as f32;
        let bumpy = Quat::from_rotation_y(0.2 * time) * Quat::from_rotation_z(0.3 * time.sin());
        scene.set_local(
            car,
            at(-time * time, 0.0, -10.0 * time).with_rotation(bumpy),
        )?;
        scene.set_locals(
            &wheels,
            &hubs.map(|hub| hub.with_rotation(Quat::from_rotation_x(-33.0 * time))),
        )?;
        if second == 3 {
            let speed = scene.velocity(passenger)?.linear.length();
            scene.set_local(passenger, at(1.5, 0.0, 0.0))?;
            scene.unbind(passenger)?;
            println!("The passenger gets out, at {speed:.1} m/s.");
        }
        scene.update();
        let (car, passenger, camera) = (
            scene.world(car)?,
            scene.world(passenger)?,
            scene.world(camera)?,
        );
        println!(
            "car {:.1}, passenger {:.1}, camera {:.1} with its up {:.1}",
            car.translation, passenger.translation, camera.translation, camera.y_axis
        );
    }

    let wreck = scene.despawn(car)?;
    println!(
        "The wreck removes {} objects and lets go of the camera, {}.",
        wreck.removed().len(),
        wreck.released()[0]
    );
    Ok(())
}
