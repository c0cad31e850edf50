//! Blends: a smooth hand-over between two characters, and a crate carried in both hands.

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

    // The weight moves from one hand to the other. Flags come from whichever has more of it.
    let torch = scene.spawn(Transform::IDENTITY)?;
    let hands = [
        BlendSource::new((giver, "right"), 1.0),
        BlendSource::new((taker, "left"), 0.0),
    ];
    scene.bind(torch, Binder::blend(hands), Place::Snap)?;
    for progress in [0.0, 0.25, 0.5, 0.75, 1.0] {
        scene.set_weights(torch, &[1.0 - progress, progress])?;
        scene.update();
        println!(
            "{progress:4.2}: torch at {:.2}",
            scene.world(torch)?.translation
        );
    }
    scene.bind(torch, Binder::to(taker).bone("left"), Place::KeepLocal)?;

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
