//! The ways to follow, worked out the slow way in `f64`.
//!
//! `None` means that the input is so near a tie or a collapse that rounding decides. Those have
//! tests of their own.

use bindery::glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, DVec4};
use bindery::*;

pub fn is_close(got: Affine3A, want: DAffine3) -> bool {
    let size = want
        .to_cols_array()
        .iter()
        .fold(1.0f64, |size, number| size.max(number.abs()));
    got.as_daffine3().abs_diff_eq(want, 2e-3 * size)
}

/// `Some(true)` if it is plainly regular, and `Some(false)` if plainly singular.
pub fn is_regular(matrix: DMat3) -> Option<bool> {
    let size = [matrix.x_axis, matrix.y_axis, matrix.z_axis]
        .map(DVec3::length)
        .into_iter()
        .fold(0.0, f64::max);
    if size == 0.0 {
        Some(false)
    } else {
        (matrix.determinant().abs() > 0.02 * size.powi(3)).then_some(true)
    }
}

fn rotation(matrix: DMat3) -> Option<DMat3> {
    is_regular(matrix).filter(|&regular| regular)?;
    let z = matrix.z_axis.normalize();
    let y = matrix.y_axis.reject_from(z).normalize();
    Some(DMat3::from_cols(y.cross(z), y, z))
}

fn anchor(scene: &Scene, anchor: &Anchor) -> DAffine3 {
    anchor
        .bone
        .clone()
        .map_or_else(
            || scene.world(anchor.object),
            |bone| scene.bone_world(anchor.object, bone),
        )
        .unwrap()
        .as_daffine3()
}

fn followed(scene: &Scene, on: &Anchor, follow: Follow) -> Option<DAffine3> {
    let whole = anchor(scene, on);
    let matrix3 = match follow {
        Follow::Rigid => rotation(whole.matrix3)?,
        Follow::Position => DMat3::IDENTITY,
        Follow::Heading => {
            let back = rotation(whole.matrix3)?.z_axis;
            (back.y.abs() < 0.999).then(|| DMat3::from_rotation_y(back.x.atan2(back.z)))?
        }
        Follow::OwnerScale => {
            let owner = scene.world(on.object).unwrap().as_daffine3().matrix3;
            is_regular(owner)?;
            let scale = DVec3::new(
                owner.x_axis.length().copysign(owner.determinant()),
                owner.y_axis.length(),
                owner.z_axis.length(),
            );
            rotation(whole.matrix3)? * DMat3::from_diagonal(scale)
        }
        _ => whole.matrix3,
    };
    Some(DAffine3 { matrix3, ..whole })
}

fn blend(places: &[(DAffine3, f64)]) -> Option<DAffine3> {
    let total: f64 = places.iter().map(|(_, weight)| weight).sum();
    let (mut mean, mut quats) = (DAffine3::ZERO, Vec::new());
    for &(place, weight) in places {
        let turn = rotation(place.matrix3)?;
        mean.translation += place.translation * (weight / total);
        mean.matrix3 += turn.transpose() * place.matrix3 * (weight / total);
        quats.push((DVec4::from(DQuat::from_mat3(&turn)), weight));
    }
    // A mirrored place and a plain one can cancel, and leave an axis of rounding errors.
    is_regular(mean.matrix3)?;
    // Power iteration, which settles only if one eigenvalue stands out.
    let step = |v: DVec4| {
        quats
            .iter()
            .map(|&(q, weight)| q * q.dot(v) * weight)
            .sum::<DVec4>()
            .normalize()
    };
    let ends = DVec4::AXES.map(|axis| (0..200).fold(axis + 0.1, |v, _| step(v)));
    let a = ends[0];
    ends.iter()
        .all(|end| a.dot(*end).abs() > 1.0 - 1e-10)
        .then(|| DAffine3 {
            matrix3: DMat3::from_quat(DQuat::from_vec4(a)) * mean.matrix3,
            ..mean
        })
}

pub fn frame(scene: &Scene, binder: &Binder) -> Option<DAffine3> {
    let followed = |anchor| followed(scene, anchor, binder.follow);
    match &binder.base {
        Base::Anchor(anchor) => followed(anchor),
        Base::Blend(sources) => {
            let place = |source: &'_ BlendSource| {
                Some((
                    self::followed(scene, &source.anchor, binder.follow)?
                        * source.offset.as_daffine3(),
                    source.weight.into(),
                ))
            };
            blend(
                &sources
                    .iter()
                    .filter(|source| source.weight > 0.0)
                    .map(place)
                    .collect::<Option<Vec<_>>>()?,
            )
        }
        Base::Custom(rule, anchors) if !anchors.is_empty() => Some(
            rule.frame(
                &anchors
                    .iter()
                    .map(|on| anchor(scene, on).as_affine3a())
                    .collect::<Vec<_>>(),
            )
            .as_daffine3(),
        ),
        _ => Some(DAffine3::IDENTITY),
    }
}

pub fn place(scene: &Scene, binder: &Binder, local: Affine3A) -> Option<DAffine3> {
    let world = frame(scene, binder)? * local.as_daffine3();
    let Some(aim) = &binder.aim else {
        return Some(world);
    };
    is_regular(world.matrix3).filter(|&regular| regular)?;
    let offset = anchor(scene, &aim.target).translation - world.translation;
    let (from, to) = (
        (world.matrix3 * aim.axis.as_dvec3()).normalize(),
        offset.normalize(),
    );
    (offset.length() > 0.01 * (1.0 + world.translation.length()) && from.dot(to) > -0.99)
        .then_some(())?;
    let mut turn = DQuat::from_rotation_arc(from, to);
    if let Some(up) = aim.up {
        let own = turn
            * if aim.axis.y != 0.0 {
                world.matrix3.z_axis
            } else {
                world.matrix3.y_axis
            };
        let [own, up] = [own, up.as_dvec3()].map(|direction| direction.normalize().reject_from(to));
        (up.length() > 0.05).then_some(())?;
        turn = DQuat::from_axis_angle(to, own.cross(up).dot(to).atan2(own.dot(up))) * turn;
    }
    Some(DAffine3 {
        matrix3: DMat3::from_quat(turn) * world.matrix3,
        ..world
    })
}
