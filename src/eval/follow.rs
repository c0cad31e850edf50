//! The ways to follow that leave out an anchor's scale.

use glam::Vec4;

use crate::math::geometry::{Axes, Triple};
use crate::math::matrix::Matrix;
use crate::math::rotation::{MODERATE, heading};
use crate::math::simd::{Lanes, Mask};
use crate::values::binder::Follow;

/// Whether it goes through [`axes_taken`].
#[inline(always)]
pub(super) fn takes_rotation(follow: Follow) -> bool {
    matches!(
        follow,
        Follow::Rigid | Follow::RigidWithMirror | Follow::OwnerScale | Follow::Heading
    )
}

/// What [`Follow::Position`] takes.
#[inline(always)]
pub(super) fn position_of(Matrix([x, y, z]): &Matrix) -> Matrix {
    let is_translation = Vec4::W.cmpgt(Vec4::ZERO);
    Matrix([
        Vec4::select(is_translation, *x, Vec4::X),
        Vec4::select(is_translation, *y, Vec4::Y),
        Vec4::select(is_translation, *z, Vec4::Z),
    ])
}

/// The axes that a rigid follow, a heading or the owner's scale makes of an anchor's rotation.
/// `side` is below zero if the anchor mirrors.
#[inline(always)]
pub(super) fn axes_taken<F: Lanes>(
    follow: Follow,
    rotation: &Axes<F>,
    side: F,
    owner_scale: impl FnOnce() -> Triple<F>,
) -> Axes<F> {
    match follow {
        Follow::Heading => heading(rotation),
        Follow::OwnerScale => rotation.scaled(owner_scale()),
        Follow::RigidWithMirror => {
            let x = Triple::if_below(
                side,
                side.splat(0.0),
                rotation.x * side.splat(-1.0),
                rotation.x,
            );
            Axes { x, ..*rotation }
        }
        _ => *rotation,
    }
}

/// The lengths of the axes, with a mirror along X if `side` is below zero.
#[inline(always)]
pub(super) fn scale_of<F: Lanes>(axes: &Axes<F>, side: F) -> Triple<F> {
    let width = axes.x.length();
    let signed_width = side.if_below(side.splat(0.0), -width, width);
    Triple::new(signed_width, axes.y.length(), axes.z.length())
}

/// Below zero where [`Matrix::is_mirrored`] holds, for axes that are far from flat.
#[inline(always)]
pub(super) fn regular_side<F: Lanes>(axes: &Axes<F>, regular: &mut Mask) -> F {
    /// The square of a sine that is a thousand times `FLAT`, so that no rounding decides the side.
    const CLEAR: f32 = 1e-4;
    let xx = axes.x.length_squared();
    let yy = axes.y.length_squared();
    let zz = axes.z.length_squared();
    let volume = axes.y.cross(axes.z).dot(axes.x);
    *regular &= xx.within(MODERATE) & yy.within(MODERATE) & zz.within(MODERATE);
    *regular &= (xx * yy * zz * xx.splat(CLEAR)).below(volume * volume);
    volume
}
