//! Directions, and the rotations that are made from them.

use std::ops::Range;

use glam::{Mat3A, Quat, Vec3A, Vec3Swizzles, Vec4};

use super::geometry::{Axes, Triple};
use super::simd::{Lanes, Mask, if_regular};

/// The cross product, never fused.
#[inline(always)]
pub(crate) fn cross(a: Vec3A, b: Vec3A) -> Vec3A {
    (a.zxy() * b - a * b.zxy()).zxy()
}

/// The dot product of two quaternions, always summed in one order.
#[inline(always)]
pub(crate) fn dot(a: Vec4, b: Vec4) -> f32 {
    let product = a * b;
    (product.x + product.z) + (product.y + product.w)
}

/// A quaternion of usable length, at length 1.
#[inline(always)]
pub(crate) fn normalised(quat: Vec4) -> Quat {
    Quat::from_vec4(quat / Vec4::splat(dot(quat, quat).sqrt()))
}

/// `vector` at length 1, however small or large it is, unless it is zero or not finite.
#[inline(always)]
pub(crate) fn unit(vector: Vec3A) -> Option<Vec3A> {
    /// The squares that `f32` holds with all of their digits.
    const EXACT: Range<f32> = 1e-30..1e30;
    let square = vector.length_squared();
    if EXACT.contains(&square) {
        Some(vector / square.sqrt())
    } else {
        let unit = vector.as_dvec3().try_normalize()?;
        Some(unit.as_vec3a())
    }
}

/// Directions count as parallel where the sine between them, squared, is below this. Nearer than
/// that, their cross product is mostly rounding.
const PARALLEL: f32 = 1e-10;

/// Three axes count as lying in one plane where one leans out of it by less than this, as a sine.
/// Rounding leaves about a tenth of that, to either side.
pub(crate) const FLAT: f32 = 1e-5;

/// The squared lengths of which two, times `PARALLEL`, or three have a product within `f32`.
pub(crate) const MODERATE: Range<f32> = 1e-12..1e12;

/// The square of a ratio between two axes. Below it, the shorter may be only what rounding has left
/// of a scale of zero, and its direction means nothing.
const NOISE: f32 = 4e-12;

/// The right-handed axes with Z along `z` and Y nearest to `y`, unless the two are parallel or zero.
#[inline(always)]
pub(crate) fn axes_from(z: Vec3A, y: Vec3A) -> Option<Mat3A> {
    let axes = if_regular(|regular| regular_axes(z.into(), y.into(), regular));
    axes.or_else(|| careful_axes(z, y)).map(Mat3A::from)
}

#[cold]
fn careful_axes(z: Vec3A, y: Vec3A) -> Option<Axes<f32>> {
    let (z, y) = (unit(z)?, unit(y)?);
    if_regular(|regular| regular_axes(z.into(), y.into(), regular))
}

/// [`axes_from`], for directions of moderate length that are not parallel.
#[inline(always)]
pub(crate) fn regular_axes<F: Lanes>(z: Triple<F>, y: Triple<F>, regular: &mut Mask) -> Axes<F> {
    let x = y.cross(z);
    let (xx, yy, zz) = (x.length_squared(), y.length_squared(), z.length_squared());
    *regular &= yy.within(MODERATE) & zz.within(MODERATE);
    *regular &= (yy.splat(NOISE) * yy).below(zz) & (zz.splat(NOISE) * zz).below(yy);
    *regular &= (yy.splat(PARALLEL) * yy * zz).below(xx);
    let x = x / xx.sqrt();
    let z = z / zz.sqrt();
    Axes::new(x, z.cross(x), z)
}

/// The rotation in a matrix. X is not looked at, so a mirror counts as a scale along it.
#[inline(always)]
pub(crate) fn orientation(matrix: Mat3A) -> Option<Mat3A> {
    axes_unless_flat(matrix.z_axis, matrix.y_axis)
}

/// [`axes_from`] two axes of one object, unless either is only what rounding has left of it.
#[inline(always)]
pub(crate) fn axes_unless_flat(z: Vec3A, y: Vec3A) -> Option<Mat3A> {
    let [height, depth] = [y, z].map(|axis| axis.abs().max_element());
    let ratio = height.min(depth) / height.max(depth);
    // The lengths are in at most twice this ratio, so nothing regular is refused here.
    if 4.0 * ratio * ratio < NOISE {
        return None;
    }
    axes_from(z, y)
}

/// As [`orientation`], but a flat matrix gives a rotation that agrees with the axes it still has.
pub(crate) fn orientation_or_guess(matrix: Mat3A) -> Mat3A {
    let axes = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let [x, y, z] = axes.map(|axis| unit(axis).unwrap_or(Vec3A::ZERO));
    axes_from(z, y)
        .or_else(|| axes_from(z, cross(z, x)))
        .or_else(|| axes_from(cross(x, y), y))
        .or_else(|| shortest_turn(Vec3A::Z, z, Vec3A::Y))
        .or_else(|| shortest_turn(Vec3A::Y, y, Vec3A::Z))
        .or_else(|| shortest_turn(Vec3A::X, x, Vec3A::Y))
        .unwrap_or(Mat3A::IDENTITY)
}

/// The turn about +Y that faces the way `rotation` does. Facing straight up or down, the top of
/// the head tells.
#[inline(always)]
pub(crate) fn heading<F: Lanes>(rotation: &Axes<F>) -> Axes<F> {
    let back = rotation.z;
    let zero = back.x.splat(0.0);
    let reach = back.x * back.x + back.z * back.z;
    let level = Triple::if_below(zero.splat(PARALLEL), reach, back, rotation.y * -back.y);
    let length = (level.x * level.x + level.z * level.z).sqrt();
    let (sine, cosine) = (level.x / length, level.z / length);
    Axes {
        x: Triple::new(cosine, zero, -sine),
        y: Triple::new(zero, zero.splat(1.0), zero),
        z: Triple::new(sine, zero, cosine),
    }
}

/// From one direction to another, unless either has no length. Where they are opposite, it turns
/// about what is nearest to `pivot`.
pub(crate) fn shortest_turn(from: Vec3A, to: Vec3A, pivot: Vec3A) -> Option<Mat3A> {
    match if_regular(|regular| regular_turn(from.into(), to.into(), regular)) {
        Some(turn) => Some(turn.into()),
        None => Some(careful_turn(unit(from)?, unit(to)?, pivot)),
    }
}

/// [`shortest_turn`], for directions of moderate length that are not nearly opposite.
#[inline(always)]
pub(crate) fn regular_turn<F: Lanes>(
    from: Triple<F>,
    to: Triple<F>,
    regular: &mut Mask,
) -> Axes<F> {
    /// The products of lengths whose squares `f32` holds with room to spare.
    const ROOMY: Range<f32> = 1e-9..1e9;
    /// Below this cosine, adding 1 to it leaves fewer than six digits.
    const NEARLY_OPPOSITE: f32 = -0.98;
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    let along = from.dot(to);
    *regular &= lengths.within(ROOMY);
    *regular &= (lengths.splat(NEARLY_OPPOSITE) * lengths).below(along);
    // Rodrigues' formula.
    let across = from.cross(to);
    let cosine = along / lengths;
    let sines = across / lengths;
    let bend = across / (lengths * (lengths + along));
    Axes {
        x: bend * across.x + Triple::new(cosine, sines.z, -sines.y),
        y: bend * across.y + Triple::new(-sines.z, cosine, sines.x),
        z: bend * across.z + Triple::new(sines.y, -sines.x, cosine),
    }
}

/// Near a half turn, one plus the cosine has no precision left, but the sum of the unit vectors has.
#[cold]
fn careful_turn(from: Vec3A, to: Vec3A, pivot: Vec3A) -> Mat3A {
    let sum = from + to;
    let quat = if sum.length_squared() > PARALLEL {
        cross(from, sum).extend(0.5 * sum.length_squared())
    } else {
        let about = axes_from(from, pivot).map(|axes| axes.y_axis);
        let about = about.unwrap_or_else(|| from.any_orthonormal_vector());
        about.extend(0.0)
    };
    Mat3A::from_quat(normalised(quat))
}
