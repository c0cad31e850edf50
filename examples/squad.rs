//! Channel binders: a squad takes its highlight from a selection group, while each member takes its
//! view distance from the room that it is in. Neither moves anyone.

use bindery::{Binder, Channels, Flags, ObjectId, Place, Result, Scene, Transform, ViewDistance};

fn main() -> Result<()> {
    let mut scene = Scene::new();
    let mut spawn = || scene.spawn(Transform::IDENTITY);
    let (selection, yard, cellar, rifle) = (spawn()?, spawn()?, spawn()?, spawn()?);
    let squad = [spawn()?, spawn()?, spawn()?];
    scene.set_attribute(yard, ViewDistance::FromEach(200.0))?;
    scene.set_attribute(cellar, ViewDistance::FromEach(15.0))?;
    scene.bind(rifle, Binder::to(squad[0]), Place::Snap)?;

    for member in squad {
        scene.bind_channels(member, selection, Flags::HIGHLIGHT)?;
        scene.bind_channels(member, yard, Channels::of::<ViewDistance>())?;
    }
    scene.set_flags(selection, Flags::HIGHLIGHT, true)?;
    report(&scene, "The squad is selected", rifle)?;

    scene.bind_channels(squad[0], cellar, Channels::of::<ViewDistance>())?;
    report(&scene, "The rifleman enters the cellar", rifle)?;

    scene.unbind_channels(squad[0], Flags::HIGHLIGHT)?;
    report(&scene, "He leaves the selection", rifle)?;
    println!(
        "{} are still selected.",
        scene.dependents_by(selection, Flags::HIGHLIGHT)?.len()
    );
    Ok(())
}

fn report(scene: &Scene, event: &str, rifle: ObjectId) -> Result<()> {
    let highlighted = scene.flags(rifle)?.contains(Flags::HIGHLIGHT);
    let limit = scene
        .attribute(rifle)?
        .map_or(f32::INFINITY, ViewDistance::limit);
    println!("{event}: the rifle's highlight is {highlighted}, and it is seen from {limit} m.");
    Ok(())
}
