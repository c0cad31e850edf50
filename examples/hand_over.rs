//! A smooth hand-over between two characters, and a blend for a crate carried in both hands.

use bindery::{Binder, BlendSource, Place, Result, Scene, Skeleton, Transform};

fn main() -> Result<()> {
    let at = Transform::from_xyz;
    let skeleton = Skeleton::builder()
        .bone("chest", None, at(0.0, 1.4, 0.0))
        .bone("left", Some("chest"), at(-0.3, -0.3, -0.4))
        .bone("right", Some("chest"), at(0.3, -0.3, -0.4))
        .build()?;
    let mut scene = Scene::new();
    let (giver, taker) = (
        scene.spawn(at(0.0, 0.0, 0.0))?,
        scene.spawn(at(1.0, 0.0, 0.0))?,
    );
    scene.set_skeleton(giver, &skeleton)?;
    scene.set_skeleton(taker, &skeleton)?;

    let torch = scene.spawn(Transform::IDENTITY)?;
    scene.bind(torch, Binder::to(giver).bone("right"), Place::Hold)?;

    // The torch is the taker's at once, and reaches that hand after a second of ticks.
    scene.bind(torch, Binder::to(taker).bone("left").over(1.0), Place::Hold)?;
    for step in 1..=4 {
        scene.tick(0.25)?;
        scene.update();
        let position = scene.world(torch)?.translation;
        println!("Step {step}: the torch is at {position:.2}.");
    }

    // Each hand says where the crate would be if it alone held it.
    let cargo = scene.spawn(Transform::IDENTITY)?;
    let left = BlendSource::new((giver, "left"), 1.0).offset(at(0.3, 0.0, 0.0));
    let right = BlendSource::new((giver, "right"), 1.0).offset(at(-0.3, 0.0, 0.0));
    scene.bind(cargo, Binder::blend([left, right]), Place::Snap)?;
    println!("The crate is at {:.2}.", scene.world(cargo)?.translation);
    scene.set_bone(giver, "right", at(0.3, 0.1, -0.4))?;
    println!(
        "One hand rises by 0.4, and the crate is at {:.2}.",
        scene.world(cargo)?.translation
    );
    Ok(())
}
