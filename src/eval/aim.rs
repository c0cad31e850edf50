//! Turning an object toward a point.

use glam::{Affine3A, Vec3A};

use crate::math::rotation::{axes_from, shortest_turn};
use crate::values::binder::Aim;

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
