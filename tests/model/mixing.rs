//! A transform part of the way to another, by glam's `slerp` in `f64`.

use bindery::glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use bindery::*;

use crate::maths::{NEAR_POLE, axes, side};
use crate::naive::Own;
use crate::writes::require;

/// `None` near half a turn, where either way round is as short.
fn along_arc(from: DQuat, to: DQuat, share: f64) -> Option<DQuat> {
    (from.dot(to).abs() > NEAR_POLE).then(|| from.slerp(to, share).normalize())
}

pub fn rotation_of(matrix: DMat3) -> Option<DMat3> {
    axes(matrix.z_axis, matrix.y_axis)?
}

/// `from`, with the axis reversed that is most against that of `to` if just one of them mirrors.
pub fn mirrored_like(from: DMat3, to: DMat3) -> Option<DMat3> {
    if side(from)? == side(to)? {
        return Some(from);
    }
    let agreement = |axis: usize| from.col(axis).normalize().dot(to.col(axis).normalize());
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| agreement(a).total_cmp(&agreement(b)));
    require(agreement(order[1]) - agreement(order[0]) > NEAR_POLE)?;
    Some(from * DMat3::from_diagonal(1.0 - 2.0 * DVec3::AXES[order[0]]))
}

pub fn toward(from: DAffine3, to: DAffine3, share: f64) -> Option<DAffine3> {
    match share {
        0.0 => Some(from),
        1.0 => Some(to),
        _ => Some(DAffine3 {
            matrix3: axes_toward(from.matrix3, to.matrix3, share)?,
            translation: from.translation.lerp(to.translation, share),
        }),
    }
}

fn axes_toward(from: DMat3, to: DMat3, share: f64) -> Option<DMat3> {
    if from == to || from == DMat3::ZERO || to == DMat3::ZERO {
        return Some(from * (1.0 - share) + to * share);
    }
    let from = mirrored_like(from, to)?;
    let (own, theirs) = (rotation_of(from)?, rotation_of(to)?);
    let stretch = own.transpose() * from * (1.0 - share) + theirs.transpose() * to * share;
    let rotation = along_arc(DQuat::from_mat3(&own), DQuat::from_mat3(&theirs), share)?;
    Some(DMat3::from_quat(rotation) * stretch)
}

fn parts_toward(from: Transform, to: Transform, share: f32) -> Option<Transform> {
    let [own, theirs] = [from, to].map(|end| end.rotation.as_dquat().normalize());
    let flips = (from.scale * to.scale).cmplt(Vec3::ZERO);
    Some(Transform {
        translation: from.translation.lerp(to.translation, share),
        rotation: along_arc(own, theirs, share.into())?.as_quat(),
        scale: Vec3::select(flips, -from.scale, from.scale).lerp(to.scale, share),
    })
}

impl Own {
    pub fn toward(self, to: Self, share: f32) -> Self {
        if share == 0.0 || self == to {
            return self;
        }
        if let (Self::Written(from), Self::Written(to)) = (self, to) {
            return parts_toward(from, to, share).map_or(Self::Unknown, Self::Written);
        }
        let as_matrices = || {
            let (from, to) = (self.matrix(false)?, to.matrix(false)?);
            // A scene may keep a rotation with what is flat, which a matrix does not show.
            let has_rotations = rotation_of(from.matrix3)
                .and(rotation_of(to.matrix3))
                .is_some();
            require(has_rotations || from.matrix3 == to.matrix3)?;
            toward(from, to, share.into())
        };
        as_matrices().into()
    }
}
