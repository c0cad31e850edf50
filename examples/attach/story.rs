//! One sword goes from a back to a hand, to another hand, to the ground and up again.

use std::f32::consts::FRAC_PI_2;

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::{Binder, ObjectId, Place, Result, Scene, Transform};

use crate::cli;
use crate::film::{FRAMES_PER_SECOND, Film};
use crate::rig::{self, Stance};

/// Seconds for the sword to settle in a hand: less than any hand waits for it.
const GRASP_TIME: f32 = 0.25;
/// Seconds, about as a fall from a hand takes.
const FALL_TIME: f32 = 0.5;

pub fn play() -> Result<Film> {
    let skeleton = rig::skeleton()?;
    let mut scene = Scene::new();
    let mut spawn = || scene.spawn(Transform::IDENTITY);
    let (hero, friend, sword, ground) = (spawn()?, spawn()?, spawn()?, spawn()?);
    scene.set_skeleton(hero, &skeleton)?;
    scene.set_skeleton(friend, &skeleton)?;
    cli::say(format_args!(
        "The hero is {hero}, the friend is {friend} and the sword is {sword}.\n"
    ));

    let (mut film, mut caption) = (Film::new(0.25), String::new());
    let bones: Vec<_> = (0..skeleton.bone_count()).collect();
    let hand_of = |who| Binder::to(who).bone("grip").over(GRASP_TIME);
    for frame in 0..200 {
        let time = frame as f32 / FRAMES_PER_SECOND;
        scene.tick(1.0 / FRAMES_PER_SECOND)?;
        animate(&mut scene, [hero, friend], time)?;
        let event = match frame {
            0 => {
                scene.bind(sword, Binder::to(hero).bone("back"), Place::Hold)?;
                "The sword rides on the hero's back"
            }
            34 => {
                scene.bind(sword, hand_of(hero), Place::Hold)?;
                "The hero draws it"
            }
            84 => {
                scene.bind(sword, hand_of(friend), Place::Hold)?;
                "The friend takes it"
            }
            110 => {
                // Stands in for a game's physics. The `physics` example has the real thing.
                let lying = lying_below(scene.world(sword)?);
                scene.bind(sword, Binder::to(ground).over(FALL_TIME), Place::At(lying))?;
                "The friend drops it"
            }
            156 => {
                scene.bind(sword, hand_of(hero), Place::Hold)?;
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

/// A sword on the ground, below one that is here.
fn lying_below(sword: Affine3A) -> Transform {
    /// Metres, so that the guard rests on the ground.
    const HEIGHT: f32 = 0.05;
    let rotation = Quat::from_rotation_z(-FRAC_PI_2) * Quat::from_rotation_y(-FRAC_PI_2);
    let translation = Vec3::from(sword.translation).with_y(HEIGHT);
    Transform::from_translation(translation).with_rotation(rotation)
}
