//! Turning an object toward a point.

use glam::{Affine3A, Mat3A, Vec3A};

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
    Affine3A { matrix3: turn * world.matrix3, ..world }
}

/// From one direction to another, unless either has no length. Where they are opposite, it turns
/// about what is nearest to `pivot`.
#[inline(always)]
fn shortest_turn(mut from: Vec3A, mut to: Vec3A, pivot: Vec3A) -> Option<Mat3A> {
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    // A quaternion of any length.
    let (mut axis, mut w) = (from.cross(to), lengths + from.dot(to));
    if !((1e-9..1e9).contains(&lengths) && w > 0.02 * lengths) {
        // Near a half turn, `w` has no precision left, but the sum of the unit vectors has.
        (from, to) = (unit(from)?, unit(to)?);
        (axis, w) = (from.cross(from + to), 0.5 * (from + to).length_squared());
        if w < 5e-11 {
            (axis, w) = (axes_from(from, pivot).map_or_else(|| from.any_orthonormal_vector(), |axes| axes.y_axis), 0.0);
        }
    }
    let twice = axis * (2.0 / (axis.length_squared() + w * w));
    let (turned, diagonal) = (twice * w, 1.0 - twice.dot(axis));
    let column = |own: Vec3A, along: f32| twice * along + own * diagonal + turned.cross(own);
    Some(Mat3A::from_cols(column(Vec3A::X, axis.x), column(Vec3A::Y, axis.y), column(Vec3A::Z, axis.z)))
}
