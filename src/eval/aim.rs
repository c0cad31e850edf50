//! Turning an object toward a point.

use glam::{Affine3A, Mat3A, Quat, Vec3A};

use crate::values::binder::Aim;
use crate::values::matrix::{axes_from, unit};

/// `world`, turned about its own position. Its scale and shear stay.
#[inline]
pub(super) fn aimed(world: Affine3A, aim: &Aim, target: Vec3A) -> Affine3A {
    let offset = target - world.translation;
    // Closer than rounding can tell apart, the direction would be noise.
    if offset.abs().max_element() <= 2.0 * f32::EPSILON * target.abs().max_element() {
        return world;
    }
    let axis = Vec3A::from(aim.axis);
    let pointing = world.matrix3 * axis;
    let upright = aim.up.and_then(|up| {
        let along_y = axis.x.abs().max(axis.z.abs()) < 1e-3 * axis.y.abs();
        let own_up = if along_y { world.matrix3.z_axis } else { world.matrix3.y_axis };
        Some(axes_from(offset, up.into())? * axes_from(pointing, own_up)?.transpose())
    });
    match upright.or_else(|| Some(shortest_turn(unit(pointing)?, unit(offset)?, world.matrix3.y_axis))) {
        Some(turn) => Affine3A { matrix3: turn * world.matrix3, ..world },
        None => world,
    }
}

/// Between unit vectors. Where they are opposite, it turns about what is nearest to `pivot`.
#[inline]
fn shortest_turn(from: Vec3A, to: Vec3A, pivot: Vec3A) -> Mat3A {
    // The sum keeps its precision where one plus the dot product has none left.
    let sum = from + to;
    let square = sum.length_squared();
    let turn = if square > 1e-10 {
        from.cross(sum).extend(0.5 * square)
    } else {
        axes_from(from, pivot).map_or_else(|| from.any_orthonormal_vector(), |axes| axes.y_axis).extend(0.0)
    };
    Mat3A::from_quat(Quat::from_vec4(turn.normalize()))
}
