//! Checking and converting many transforms, four to a vector.

use glam::{BVec4A, Mat4, Vec4};

use super::matrix::Matrix;
use super::transform::{Transform, USABLE, compose, length_squared};

/// A scale below this is taken to have wiped out its axis.
pub(crate) const COLLAPSED: f32 = 1e-6;

#[inline(always)]
fn transpose([a, b, c, d]: [Vec4; 4]) -> [Vec4; 4] {
    let m = Mat4::from_cols(a, b, c, d).transpose();
    [m.x_axis, m.y_axis, m.z_axis, m.w_axis]
}

/// The translation, then the X scale.
#[inline(always)]
fn front(t: &Transform) -> Vec4 {
    t.translation.extend(t.scale.x)
}

/// The Z translation, then the scale.
#[inline(always)]
fn back(t: &Transform) -> Vec4 {
    Vec4::new(t.translation.z, t.scale.x, t.scale.y, t.scale.z)
}

#[inline(always)]
fn rotations([a, b, c, d]: &[Transform; 4]) -> [Vec4; 4] {
    transpose([a.rotation.into(), b.rotation.into(), c.rotation.into(), d.rotation.into()])
}

/// Whether any transform has a collapsed axis, or the index of the first that gives no finite matrix.
#[inline(always)]
pub(crate) fn check(transforms: &[Transform]) -> Result<bool, usize> {
    let (fours, rest) = transforms.as_chunks::<4>();
    let (mut usable, mut size, mut least) = (BVec4A::TRUE, Vec4::ZERO, Vec4::ONE);
    for four in fours {
        let length = length_squared(rotations(four));
        usable &= length.cmpge(Vec4::splat(*USABLE.start())) & length.cmple(Vec4::splat(*USABLE.end()));
        let (mut sum, mut min) = (Vec4::ZERO, Vec4::ONE);
        for transform in four {
            sum += front(transform).abs() + back(transform).abs();
            min = min.min(back(transform).abs());
        }
        size += sum;
        least = least.min(min);
    }
    // NaN fails this too. Whatever the quick test cannot vouch for is converted to find out.
    let doubtful = if usable.all() && size.cmplt(Vec4::splat(1e37)).all() { rest } else { transforms };
    match doubtful.iter().position(|transform| !Matrix::from(transform).is_finite()) {
        Some(index) => Err(transforms.len() - doubtful.len() + index),
        None => Ok(least.with_x(1.0).min_element() < COLLAPSED || rest.iter().any(is_collapsed)),
    }
}

#[inline]
pub(crate) fn is_collapsed(transform: &Transform) -> bool {
    transform.scale.abs().min_element() < COLLAPSED
}

/// Calls `store` with the index and matrix of each transform, in order. They must have passed [`check`].
#[inline(always)]
pub(crate) fn convert(transforms: &[Transform], mut store: impl FnMut(usize, Matrix)) {
    let (fours, rest) = transforms.as_chunks::<4>();
    for (index, four @ [a, b, c, d]) in fours.iter().enumerate() {
        let [tx, ty, tz, sx] = transpose([front(a), front(b), front(c), front(d)]);
        let [_, _, sy, sz] = transpose([back(a), back(b), back(c), back(d)]);
        let [x, y, z] = compose([tx, ty, tz], rotations(four), [sx, sy, sz], Vec4::ONE, Vec4::splat(2.0));
        let (x, y, z) = (transpose(x), transpose(y), transpose(z));
        for lane in 0..4 {
            store(index * 4 + lane, Matrix([x[lane], y[lane], z[lane]]));
        }
    }
    for (index, transform) in rest.iter().enumerate() {
        store(fours.len() * 4 + index, transform.into());
    }
}
