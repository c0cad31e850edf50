//! Turning an object toward a point.

use glam::{Affine3A, Mat3A, Quat, Vec3A};

use crate::values::binder::Aim;
use crate::values::matrix::{axes_from, unit};
use crate::values::transform::Transform;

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
    } else if let (Some(from), Some(to)) = (unit(pointing), unit(offset)) {
        shortest_turn(from, to, world.y_axis)
    } else {
        return world;
    };
    Affine3A { matrix3: turn * world.matrix3, ..world }
}

/// Between unit vectors. Where they are opposite, it turns about what is nearest to `pivot`.
#[inline(always)]
fn shortest_turn(from: Vec3A, to: Vec3A, pivot: Vec3A) -> Mat3A {
    // The sum keeps its precision where one plus the dot product has none left.
    let sum = from + to;
    let square = sum.length_squared();
    let turn = if square > 1e-10 {
        from.cross(sum).extend(0.5 * square)
    } else {
        axes_from(from, pivot).map_or_else(|| from.any_orthonormal_vector(), |axes| axes.y_axis).extend(0.0)
    };
    Affine3A::from(Transform::from_rotation(Quat::from_vec4(turn))).matrix3
}
