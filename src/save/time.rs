//! An object's easing and its past, to the saved form and back.

use super::binders::bone_offsets;
use super::format::{self, Earlier};
use super::{build, describe, spelling};
use crate::eval::Easing;
use crate::math::local::{AnyTransform, Local};
use crate::math::matrix::Matrix;
use crate::scene::Scene;
use crate::store::Row;
use crate::values::error::{Error, Result};
use crate::values::id::ObjectId;

pub(super) fn easing(scene: &Scene, row: Row) -> Option<Box<format::Easing>> {
    let easing = scene.transforms.easing(row)?;
    let bones = easing.bones.iter().flat_map(|bones| bones.iter());
    Some(Box::new(format::Easing {
        start: easing.start.into(),
        duration: easing.duration,
        elapsed: easing.elapsed,
        past_share: easing.past_share,
        bones: bones.map(|offset| offset.map(Into::into)).collect(),
    }))
}

/// The object is bound.
pub(super) fn restore_easing(
    scene: &mut Scene,
    id: ObjectId,
    found: &format::Easing,
) -> Result<()> {
    let row = scene.row(id);
    let is_in_range = found.duration > 0.0
        && found.duration.is_finite()
        && (0.0..f64::INFINITY).contains(&found.elapsed)
        && (0.0..=1.0).contains(&found.past_share);
    if !is_in_range {
        return Err(Error::file("a time of its easing is out of range"));
    }
    let bones = bone_offsets(&found.bones, scene.skeleton_of(row), "bones in the easing")?;
    let easing = Easing {
        start: finite(found.start, "the start of the easing")?,
        goal: scene.transforms.local(row),
        duration: found.duration,
        elapsed: found.elapsed,
        past_share: found.past_share,
        bones: (!bones.is_empty()).then(|| bones.into()),
    };
    scene.transforms.set_easing(row, easing);
    Ok(())
}

pub(super) fn past(scene: &Scene, row: Row) -> Option<Box<format::Past>> {
    let transforms = &scene.transforms;
    transforms.step()?;
    let local = match transforms.past_local(row) {
        None => Earlier::Jumped,
        Some(past) if past.same_bits(&transforms.eased_local(row)) => Earlier::Same,
        Some(past) => Earlier::Was(past.into()),
    };
    let pose = match transforms
        .pose(row)
        .map(|pose| (pose.keeps_past(), pose.past()))
    {
        Some((false, _)) => Earlier::Jumped,
        Some((_, Some(past))) => Earlier::Was(describe::posture(past)),
        _ => Earlier::Same,
    };
    let past = format::Past {
        spawned: !transforms.has_past(row),
        local,
        pose,
        weights: transforms.past_weights(row).map(<[f32]>::to_vec),
        trail: transforms.trail(row).map(Into::into),
    };
    let is_same = matches!(
        past,
        format::Past {
            spawned: false,
            local: Earlier::Same,
            pose: Earlier::Same,
            weights: None,
            trail: None
        }
    );
    (!is_same).then(|| past.into())
}

/// The scene is in a step, and the object has its binder and its pose.
pub(super) fn restore_past(
    scene: &mut Scene,
    id: ObjectId,
    found: Option<&format::Past>,
) -> Result<()> {
    let Some(found) = found else {
        return Ok(());
    };
    let row = scene.row(id);
    let transforms = &mut scene.transforms;
    if found.spawned {
        transforms.count_as_spawned(row);
    }
    match found.local {
        Earlier::Same => {}
        Earlier::Jumped => transforms.set_past_local(row, None),
        Earlier::Was(local) => transforms.set_past_local(row, Some(finite(local, "its past")?)),
    }
    if let Some(pose) = transforms.pose(row) {
        match &found.pose {
            Earlier::Same => {}
            Earlier::Jumped => transforms.edit_pose(row, |pose| pose.set_past(None)),
            Earlier::Was(bones) => {
                let past = build::posture(bones, &pose.skeleton)?;
                transforms.edit_pose(row, |pose| pose.set_past(Some(past)));
            }
        }
    }
    if found.trail.is_some_and(|trail| !trail.is_finite()) {
        return Err(Error::not_finite(None, "its trail"));
    }
    transforms.set_trail(row, found.trail.map(Matrix::from));
    if let Some(weights) = &found.weights {
        scene.check_new_weights(id, weights)?;
        scene
            .transforms
            .keep_past_weights(row, weights.iter().copied());
    }
    Ok(())
}

fn finite(found: spelling::Local, what: &str) -> Result<Local> {
    let local = Local::from(AnyTransform::from(found));
    match local.matrix.is_finite() {
        true => Ok(local),
        false => Err(Error::not_finite(None, what)),
    }
}
