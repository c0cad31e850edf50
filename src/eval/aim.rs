//! Turning an object toward a point.

use glam::{Affine3A, Mat3A, Quat, Vec3A};

use crate::values::binder::Aim;
use crate::values::matrix::{axes_from, unit};

/// `world`, turned about its own position. Its scale and shear stay.
#[inline(always)]
pub(super) fn aimed(world: Affine3A, aim: &Aim, target: Vec3A) -> Affine3A {
    let offset = target - world.translation;
    // Closer than rounding can tell apart, the direction would be noise.
    if offset.abs().max_element() <= 2.0 * f32::EPSILON * target.abs().max_element() {
        return world;
    }
    let axis = Vec3A::from(aim.axis);
    let pointing = world.matrix3 * axis;
    let along_y = axis.x.abs().max(axis.z.abs()) < 1e-3 * axis.y.abs();
    let turn = if let Some(up) = aim.up
        && let Some(wanted) = axes_from(offset, up.into())
        && let Some(own) = axes_from(pointing, if along_y { world.z_axis } else { world.y_axis })
    {
        wanted * own.transpose()
    } else if let Some(turn) = shortest_turn(pointing, offset, world.y_axis) {
        turn
    } else {
        return world;
    };
    Affine3A {
        matrix3: turn * world.matrix3,
        ..world
    }
}

/// From one direction to another, unless either has no length. Where they are opposite, it turns
/// about what is nearest to `pivot`.
#[inline(always)]
fn shortest_turn(from: Vec3A, to: Vec3A, pivot: Vec3A) -> Option<Mat3A> {
    let (lengths, along, across) = (
        (from.length_squared() * to.length_squared()).sqrt(),
        from.dot(to),
        from.cross(to),
    );
    if !((1e-9..1e9).contains(&lengths) && along > -0.98 * lengths) {
        return careful_turn(unit(from)?, unit(to)?, pivot).into();
    }
    // Rodrigues' formula.
    let (cosine, sines, bend) = (
        along / lengths,
        across / lengths,
        across / (lengths * (lengths + along)),
    );
    Some(Mat3A::from_cols(
        bend * across.x + Vec3A::new(cosine, sines.z, -sines.y),
        bend * across.y + Vec3A::new(-sines.z, cosine, sines.x),
        bend * across.z + Vec3A::new(sines.y, -sines.x, cosine),
    ))
}

/// Near a half turn, one plus the cosine has no precision left, but the sum of the unit vectors has.
#[cold]
fn careful_turn(from: Vec3A, to: Vec3A, pivot: Vec3A) -> Mat3A {
    let (sum, about) = (from + to, || {
        axes_from(from, pivot).map_or_else(|| from.any_orthonormal_vector(), |axes| axes.y_axis)
    });
    let quat = if sum.length_squared() > 1e-10 {
        from.cross(sum).extend(0.5 * sum.length_squared())
    } else {
        about().extend(0.0)
    };
    Mat3A::from_quat(Quat::from_vec4(quat.normalize()))
}
