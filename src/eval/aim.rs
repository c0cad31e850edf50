//! Turning an object toward a point.

use glam::{Affine3A, Mat3A, Vec3A};

use crate::math::rotation::{axes_from, shortest_turn};
use crate::values::aim::Up;

/// An axis that leans less than this from Y, as a tangent, cannot keep Y as its up.
const ALONG_Y: f32 = 1e-3;

/// `world`, turned about its own position until `axis` points at `target`. Its scale and shear
/// stay. If it is too flat to tell where it points, `unflattened` is asked for its axes.
#[inline(always)]
pub(super) fn aimed(
    world: Affine3A,
    axis: Vec3A,
    up: Up,
    target: Vec3A,
    unflattened: impl FnOnce() -> Mat3A,
) -> Affine3A {
    let offset = target - world.translation;
    // Closer than rounding can tell apart, the direction would be noise.
    let noise = 2.0 * f32::EPSILON * target.abs().max_element();
    if !offset.is_finite() || offset.abs().max_element() <= noise {
        return world;
    }
    let is_along_y = axis.x.abs().max(axis.z.abs()) < ALONG_Y * axis.y.abs();
    let directions = |axes: Mat3A| {
        (
            axes * axis,
            if is_along_y { axes.z_axis } else { axes.y_axis },
        )
    };
    let (mut pointing, mut top) = directions(world.matrix3);
    let mut own = axes_from(pointing, top);
    if own.is_none() {
        (pointing, top) = directions(unflattened());
        own = axes_from(pointing, top);
    }
    let up = match up {
        Up::Own => Some(top),
        Up::World(up) => Some(up.into()),
        Up::Free => None,
    };
    let turn = if let Some(up) = up
        && let Some(wanted) = axes_from(offset, up)
        && let Some(own) = own
    {
        wanted * own.transpose()
    } else if let Some(turn) = shortest_turn(pointing, offset, top) {
        turn
    } else {
        return world;
    };
    Affine3A {
        matrix3: turn * world.matrix3,
        ..world
    }
}
