//! A small scene with every feature that a patch can carry. The fuzzer uses it too.

use bindery::*;

use crate::common::calls::{Centroid, Load, SKELETONS, SKINS, register};
use crate::common::{ORIGIN, at, attach, character, spawn};

/// It is in the middle of a step, and has a vacant slot.
pub fn stage() -> Result<Scene> {
    register();
    let mut scene = Scene::new();
    let hero = character(&mut scene, at(1.0, 0.0, 0.0), &SKELETONS[1]);
    let rival = character(&mut scene, at(0.0, 0.0, 4.0), &SKELETONS[2]);
    let coat = character(&mut scene, ORIGIN, &SKELETONS[0]);
    let gun = character(&mut scene, ORIGIN, &SKELETONS[4]);
    let [team, gone] = spawn(&mut scene);
    scene.bind(coat, Binder::to(hero).share_pose(), Place::KeepWorld)?;
    scene.bind(gun, Binder::to(rival).bone("hand").by("gun"), Place::Snap)?;
    scene.bind_channels_lasting(hero, team, Channels::of::<Tint>())?;

    let sources = [hero, rival, gone].map(|source| BlendSource::new(source, 1.0));
    let binders = [
        Binder::blend(sources),
        Binder::to(hero).bone("hand").despawn_with_source(),
        Binder::to(hero).aim(Aim::at(rival)).lag(0.2),
        Binder::to(hero).moved_by("hand").over(0.5),
        Binder::to(rival).bone("arm").when_ready(),
        Binder::to(team).bone("head").when_ready(),
        Binder::custom(Centroid(0.5), [hero, rival]),
    ];
    let [crate_, sword, ..] = binders.map(|binder| attach(&mut scene, binder, at(0.0, 1.0, 0.0)));
    scene.set_skeleton(rival, &SKELETONS[0])?;
    scene.despawn(gone)?;

    scene.set_name(hero, "hero")?;
    scene.hide(rival)?;
    scene.set_skin(coat, Some(&SKINS[0]))?;
    scene.set_attribute(team, Tint::NONE)?;
    scene.set_attribute(hero, Load(3))?;
    scene.set_drawable(coat, Drawable::new(Handle(1)))?;
    let mut in_group = Drawable::new(Handle(2));
    in_group.group = Some(coat);
    scene.set_drawable(sword, in_group)?;

    scene.tick(0.1)?;
    scene.set_local(hero, at(2.0, 0.0, 0.0))?;
    scene.set_bone(hero, "hand", at(0.0, 1.0, 0.0))?;
    scene.set_weights(crate_, &[1.0, 2.0, 1.0])?;
    scene.update();
    Ok(scene)
}
