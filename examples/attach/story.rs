//! One sword, two characters and five binders.

use std::f32::consts::{FRAC_PI_2, PI};

use bindery::glam::{Quat, Vec3};
use bindery::{Binder, ObjectId, Place, Result, Scene, Transform};

use crate::cli;
use crate::film::{FRAMES_PER_SECOND, Film};
use crate::rig::{self, Stance};

pub fn play() -> Result<Film> {
    let skeleton = rig::skeleton()?;
    let mut scene = Scene::new();
    let [hero, friend, sword] = [(); 3].map(|()| scene.spawn(Transform::IDENTITY));
    let (hero, friend, sword) = (hero?, friend?, sword?);
    scene.set_skeleton(hero, &skeleton)?;
    scene.set_skeleton(friend, &skeleton)?;
    cli::say(format_args!(
        "The hero is {hero}, the friend is {friend} and the sword is {sword}.\n"
    ));

    let (mut film, mut caption) = (Film::new(0.25), String::new());
    let bones: Vec<_> = (0..skeleton.bone_count()).collect();
    let mut released = Transform::IDENTITY;
    for frame in 0..200 {
        let time = frame as f32 / FRAMES_PER_SECOND;
        animate(&mut scene, [hero, friend], time)?;
        let event = match frame {
            0 => {
                scene.bind(sword, Binder::to(hero).bone("back"), Place::Snap)?;
                "The sword rides on the hero's back"
            }
            34 => {
                scene.bind(sword, Binder::to(hero).bone("grip"), Place::KeepLocal)?;
                "The hero draws it"
            }
            84 => {
                scene.bind(sword, Binder::to(friend).bone("grip"), Place::KeepWorld)?;
                "The friend takes it"
            }
            110 => {
                scene.unbind(sword)?;
                released = Transform::from_affine(scene.world(sword)?);
                "The friend drops it"
            }
            111..=120 => {
                scene.set_world(sword, falling(released, (frame - 110) as f32 / 10.0))?;
                ""
            }
            156 => {
                scene.bind(sword, Binder::to(hero).bone("grip"), Place::Snap)?;
                "The hero picks it up"
            }
            _ => "",
        };
        scene.update();
        if !event.is_empty() {
            caption = format!("{event} (sword {sword})");
            let holds = |who: ObjectId| {
                Ok::<_, bindery::Error>(
                    scene
                        .dependents(who)?
                        .map(|id| id.to_string())
                        .collect::<Vec<_>>()
                        .join(", "),
                )
            };
            cli::say(format_args!("{time:4.1} s  {event}."));
            let position = scene.world(sword)?.translation;
            cli::say(format_args!(
                "        sword {sword} at {position:.2}; dependents of the hero [{}], of the friend [{}]",
                holds(hero)?,
                holds(friend)?
            ));
        }
        film.shoot(
            &scene,
            &[(hero, &bones), (friend, &bones)],
            (sword, 0.9),
            &caption,
        )?;
    }
    Ok(film)
}

/// Goes smoothly from 0 to 1 between two times.
fn ramp(time: f32, from: f32, to: f32) -> f32 {
    let t = ((time - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Stands in for a game's animation system.
fn animate(scene: &mut Scene, [hero, friend]: [ObjectId; 2], time: f32) -> Result<()> {
    let during = |from: f32, to: f32| ramp(time, from, from + 0.5) - ramp(time, to - 0.5, to);
    let x = -3.0 + (time.min(3.4) / 3.4) * 3.0;
    let retreat = ramp(time, 6.0, 7.2);
    let ours = Stance {
        step: time * 0.9,
        walk: during(-0.5, 3.6),
        reach_back: during(1.2, 2.2),
        offer: during(3.5, 4.9),
        crouch: during(7.2, 8.5),
    };
    let theirs = Stance {
        step: -time * 0.9,
        walk: during(5.9, 7.3),
        offer: during(3.6, 6.0),
        ..Stance::default()
    };
    for (who, position, turn, stance) in [
        (hero, Vec3::X * x, -FRAC_PI_2, ours),
        (
            friend,
            Vec3::new(1.15 + retreat, 0.0, 0.44),
            FRAC_PI_2,
            theirs,
        ),
    ] {
        scene.set_local(
            who,
            Transform::from_translation(position).with_rotation(Quat::from_rotation_y(turn)),
        )?;
        let Some(skeleton) = scene.skeleton(who)? else {
            continue;
        };
        scene.set_pose(who, &rig::pose(skeleton, stance)?)?;
    }
    Ok(())
}

/// Stands in for a game's physics.
fn falling(from: Transform, progress: f32) -> Transform {
    let lying = Quat::from_rotation_z(-PI / 2.0) * Quat::from_rotation_y(-FRAC_PI_2);
    let translation = from
        .translation
        .lerp(from.translation.with_y(0.05), progress * progress);
    Transform::from_translation(translation).with_rotation(from.rotation.slerp(lying, progress))
}
