//! A small humanoid, built and animated in code. It faces -Z.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bindery::glam::{Quat, Vec3};
use bindery::{Result, Skeleton, Transform};

/// A sword's blade runs along its +Y, so the sockets turn that axis.
pub fn skeleton() -> Result<Skeleton> {
    let at = Transform::from_xyz;
    let mut builder = Skeleton::builder()
        .bone("hips", None, at(0.0, 0.95, 0.0))
        .bone("chest", Some("hips"), at(0.0, 0.5, 0.0))
        .bone("head", Some("chest"), at(0.0, 0.25, 0.0));
    for (side, x) in [("l", -1.0), ("r", 1.0)] {
        let name = |bone: &str| format!("{bone}.{side}");
        builder = builder
            .bone(name("shoulder"), Some("chest"), at(0.22 * x, 0.0, 0.0))
            .bone(name("elbow"), Some(&name("shoulder")), at(0.0, -0.3, 0.0))
            .bone(name("hand"), Some(&name("elbow")), at(0.0, -0.3, 0.0))
            .bone(name("thigh"), Some("hips"), at(0.11 * x, 0.0, 0.0))
            .bone(name("knee"), Some(&name("thigh")), at(0.0, -0.47, 0.0))
            .bone(name("foot"), Some(&name("knee")), at(0.0, -0.47, 0.0));
    }
    builder
        .socket(
            "grip",
            "hand.r",
            Transform::from_rotation(Quat::from_rotation_x(-FRAC_PI_2)),
        )
        .socket(
            "grip.l",
            "hand.l",
            Transform::from_rotation(Quat::from_rotation_x(-FRAC_PI_2)),
        )
        .socket(
            "back",
            "chest",
            at(0.2, 0.2, 0.2).with_rotation(Quat::from_rotation_z(PI - 0.4)),
        )
        .build()
}

/// What the body is doing. All but `step` run from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Stance {
    /// Strides walked so far.
    pub step: f32,
    pub walk: f32,
    /// The right hand goes over the shoulder.
    pub reach_back: f32,
    /// The right hand goes forward.
    pub offer: f32,
    /// The right hand goes to the ground.
    pub crouch: f32,
}

pub fn pose(skeleton: &Skeleton, stance: Stance) -> Result<Vec<Transform>> {
    let Stance {
        step,
        walk,
        reach_back,
        offer,
        crouch,
    } = stance;
    let mut pose = skeleton.rest_pose().to_vec();
    let mut bend = |bone: &str, angle: f32| -> Result<()> {
        pose[skeleton.find(bone)?].rotation *= Quat::from_rotation_x(angle);
        Ok(())
    };
    for (side, phase) in [("l", 0.0), ("r", PI)] {
        let (swing, lift) = (step * TAU + phase).sin_cos();
        bend(&format!("thigh.{side}"), 0.5 * swing * walk + 2.3 * crouch)?;
        bend(
            &format!("knee.{side}"),
            -0.8 * lift.max(0.0) * walk - 2.2 * crouch,
        )?;
        bend(
            &format!("shoulder.{side}"),
            -0.4 * swing * walk * (1.0 - reach_back),
        )?;
        bend(&format!("elbow.{side}"), 0.3 * (1.0 - crouch))?;
    }
    bend("hips", -1.1 * crouch)?;
    bend("shoulder.r", 2.7 * reach_back + 1.0 * offer + 1.2 * crouch)?;
    bend("elbow.r", 1.8 * reach_back + 0.2 * offer)?;
    pose[0].translation -= Vec3::Y * (0.52 * crouch + 0.03 * walk * (step * TAU).sin().powi(2));
    Ok(pose)
}
