//! A transform part of the way from one to another.
//!
//! Positions and sizes go in a straight line, and rotations along the shorter arc at an even pace.
//! A mirror is taken on at once, since a sprite that flips must not shrink through nothing. What is
//! the same at both ends keeps its bits. Each `share` lies between 0 and 1.

use glam::{Affine3A, DVec3, Mat3A, Quat, Vec3, Vec3A};

use super::geometry::{Affine, Axes, Triple};
use super::local::Local;
use super::matrix::Matrix;
use super::quaternion::Quaternion;
use super::rotation::{orientation_or_guess, regular_axes};
use super::simd::{Lanes, Mask, if_regular};
use super::transform::Transform;

/// Axes that differ by less than this part of their size count as the same. It is some dozens of
/// roundings, so what closes in on a rotation gets there.
const SAME_AXES: f32 = 1e-5;

#[inline(always)]
fn along_line<F: Lanes>(from: Triple<F>, to: Triple<F>, share: F) -> Triple<F> {
    to - (to - from) * (share.splat(1.0) - share)
}

/// Between two quaternions of length 1. It is off by up to 0.005 degrees over half a turn,
/// and only by rounding over a quarter.
#[inline(always)]
fn along_arc<F: Lanes>(from: Quaternion<F>, to: Quaternion<F>, share: F) -> Quaternion<F> {
    let (zero, one) = (share.splat(0.0), share.splat(1.0));
    let cosine = from.dot(to);
    let gap = cosine.abs() - one;
    let left = arc_weight(one - share, gap);
    from * cosine.if_below(zero, -left, left) + to * arc_weight(share, gap)
}

/// sin(share × angle) / sin(angle), by its series in `gap`, which is cos(angle) - 1. Sines would
/// not fit in lanes.
#[inline(always)]
fn arc_weight<F: Lanes>(share: F, gap: F) -> F {
    /// Each is under half of the one before, and over a quarter turn under a sixth.
    const TERMS: [f32; 6] = [6.0, 5.0, 4.0, 3.0, 2.0, 1.0];
    /// The last term counts this many times, for those left out. It gives the least error over half a turn.
    const TAIL: f32 = 1.84;
    let one = share.splat(1.0);
    let square = share * share;
    let mut sum = share.splat(TAIL);
    for term in TERMS {
        let factor =
            (square - one.splat(term * term)) * one.splat(1.0 / (term * (2.0 * term + 1.0)));
        sum = one + factor * gap * sum;
    }
    share * sum
}

/// `share` of a turn, the short way.
pub(crate) fn part_of_turn(turn: Mat3A, share: f32) -> Quaternion<f32> {
    let whole = Quaternion::from_rotation(&turn.into());
    match share < 1.0 {
        true => along_arc(Quaternion([0.0, 0.0, 0.0, 1.0]), whole, share),
        false => whole,
    }
}

/// How far what eases over `duration` seconds has come. It starts and stops without a jolt.
#[inline]
pub(crate) fn eased_share(elapsed: f64, duration: f32) -> f32 {
    let progress = (elapsed / f64::from(duration)).min(1.0);
    (progress * progress * (3.0 - 2.0 * progress)) as f32
}

/// A [`Transform`] in lanes.
#[derive(Clone, Copy)]
pub(crate) struct Parts<F> {
    pub rotation: Quaternion<F>,
    pub translation: Triple<F>,
    pub scale: Triple<F>,
}

impl<F: Lanes> Parts<F> {
    /// It is regular unless a rotation is zero, which stands for one that was not written.
    #[inline(always)]
    pub fn regular_toward(&self, to: &Self, share: F, regular: &mut Mask) -> Self {
        let (zero, one) = (share.splat(0.0), share.splat(1.0));
        let own_square = self.rotation.dot(self.rotation);
        let their_square = to.rotation.dot(to.rotation);
        *regular &= zero.below(own_square) & zero.below(their_square);
        let own = self.rotation * (one / own_square.sqrt());
        let theirs = to.rotation * (one / their_square.sqrt());
        let change = own + theirs * -one;
        let turned = along_arc(own, theirs, share);
        let scale = Triple::new(
            with_side_of(self.scale.x, to.scale.x),
            with_side_of(self.scale.y, to.scale.y),
            with_side_of(self.scale.z, to.scale.z),
        );
        Self {
            rotation: Quaternion::if_below(zero, change.dot(change), turned, to.rotation),
            translation: along_line(self.translation, to.translation, share),
            scale: along_line(scale, to.scale, share),
        }
    }

    #[inline(always)]
    pub fn affine(&self) -> Affine<F> {
        Affine {
            axes: self.rotation.rotation().scaled(self.scale),
            translation: self.translation,
        }
    }
}

#[inline(always)]
fn with_side_of<F: Lanes>(scale: F, other: F) -> F {
    (scale * other).if_below(scale.splat(0.0), -scale, scale)
}

impl From<Transform> for Parts<f32> {
    fn from(transform: Transform) -> Self {
        Self {
            rotation: Quaternion(transform.rotation.to_array()),
            translation: Vec3A::from(transform.translation).into(),
            scale: Vec3A::from(transform.scale).into(),
        }
    }
}

impl From<Parts<f32>> for Transform {
    fn from(parts: Parts<f32>) -> Self {
        Self {
            rotation: Quat::from_array(parts.rotation.0),
            translation: Vec3A::from(parts.translation).into(),
            scale: Vec3A::from(parts.scale).into(),
        }
    }
}

impl Local {
    /// By their parts if both were written so, which keeps the rotation of what is flat.
    pub fn toward(&self, to: &Self, share: f32) -> Self {
        if share == 0.0 {
            return *self;
        }
        let (Some(from), Some(goal)) = (self.as_written(), to.as_written()) else {
            return self.matrix.toward(&to.matrix, share).into();
        };
        let parts = Parts::from(from).regular_toward(&goal.into(), share, &mut 0);
        Self::from(&Transform::from(parts))
    }
}

impl<F: Lanes> Axes<F> {
    /// The largest of its numbers, whatever their signs.
    #[inline(always)]
    pub fn extent(&self) -> F {
        let across = self.x.extent().greater(self.y.extent());
        across.greater(self.z.extent())
    }
}

impl<F: Lanes> Affine<F> {
    /// It is regular unless either is flat or of extreme size, just one is mirrored, or `share` is
    /// at an end.
    #[inline(always)]
    pub fn regular_toward(&self, to: &Self, share: F, regular: &mut Mask) -> Self {
        /// Far enough below the largest `f32` that no difference overflows.
        const FAR: f32 = 1e30;
        let own = regular_axes(self.axes.z, self.axes.y, regular);
        let theirs = regular_axes(to.axes.z, to.axes.y, regular);
        let widths = self.axes.x.dot(own.x) * to.axes.x.dot(theirs.x);
        let reach = (to.translation - self.translation).extent();
        *regular &= widths.within(0.0..FAR) & reach.below(reach.splat(FAR));
        *regular &= share.within(0.0..1.0);
        self.toward_with(to, [&own, &theirs], share)
    }

    /// Each is split into its rotation, which is given, and the stretch that remains.
    #[inline(always)]
    fn toward_with(&self, to: &Self, [own, theirs]: [&Axes<F>; 2], share: F) -> Self {
        let own_stretch = own.transposed().times(&self.axes);
        let their_stretch = theirs.transposed().times(&to.axes);
        let stretch = Axes {
            x: along_line(own_stretch.x, their_stretch.x, share),
            y: along_line(own_stretch.y, their_stretch.y, share),
            z: along_line(own_stretch.z, their_stretch.z, share),
        };
        let own = Quaternion::from_rotation(own);
        let theirs = Quaternion::from_rotation(theirs);
        let axes = along_arc(own, theirs, share).rotation().times(&stretch);
        let change = Axes {
            x: to.axes.x - self.axes.x,
            y: to.axes.y - self.axes.y,
            z: to.axes.z - self.axes.z,
        };
        let (change, noise) = (change.extent(), to.axes.extent() * share.splat(SAME_AXES));
        Self {
            axes: Axes {
                x: Triple::if_below(noise, change, axes.x, to.axes.x),
                y: Triple::if_below(noise, change, axes.y, to.axes.y),
                z: Triple::if_below(noise, change, axes.z, to.axes.z),
            },
            translation: along_line(self.translation, to.translation, share),
        }
    }
}

impl Matrix {
    /// Either end comes back to the bit, and `to` does wherever the way there would overflow.
    pub fn toward(&self, to: &Self, share: f32) -> Self {
        let (from, goal) = (Affine::from(*self), Affine::from(*to));
        match if_regular(|regular| from.regular_toward(&goal, share, regular)) {
            Some(mixed) => mixed.into(),
            None if share <= 0.0 => *self,
            None if share >= 1.0 => *to,
            None => self.carefully_toward(to, share),
        }
    }

    #[cold]
    fn carefully_toward(&self, to: &Self, share: f32) -> Self {
        let (flip, rotations) = self.flip_and_rotations(to);
        let from = self * &Affine3A::from_scale(flip).into();
        let [own, theirs] = rotations.map(Axes::from);
        let mixed = Affine::from(from).toward_with(&(*to).into(), [&own, &theirs], share);
        Some(Self::from(mixed))
            .filter(Self::is_finite)
            .unwrap_or(*to)
    }

    /// The scale that makes it mirror just if `to` does, and the rotations of both after that.
    fn flip_and_rotations(&self, to: &Self) -> (Vec3, [Mat3A; 2]) {
        let own = completed(self.axes(), to.axes());
        let theirs = completed(to.axes(), self.axes());
        let flip = flip_between(&own, &theirs);
        let flipped = own * Mat3A::from_diagonal(flip);
        (flip, [flipped, theirs].map(orientation_or_guess))
    }

    /// The axis times the angle of the shorter turn from this to `to`. A flip is no turn.
    pub fn turn_to(&self, to: &Self) -> Vec3 {
        if self.axes() == to.axes() {
            return Vec3::ZERO;
        }
        let (_, [own, theirs]) = self.flip_and_rotations(to);
        let Quaternion([x, y, z, w]) =
            Quaternion::from_rotation(&(theirs * own.transpose()).into());
        let axis = Vec3::new(x, y, z) * w.signum();
        axis.normalize_or_zero() * (2.0 * libm::atan2f(axis.length(), w.abs()))
    }
}

fn direction(axes: &Mat3A, axis: usize) -> DVec3 {
    axes.col(axis).as_dvec3().normalize_or_zero()
}

/// What a scale of zero has wiped out of `own` is taken from `other`, so that shrinking to nothing
/// is neither a turn nor a flip.
fn completed(mut own: Mat3A, other: Mat3A) -> Mat3A {
    if own == Mat3A::ZERO {
        return other;
    }
    for axis in 0..3 {
        if own.col(axis) == Vec3A::ZERO && other.col(axis) != Vec3A::ZERO {
            let [next, last] = [1, 2].map(|step| own.col((axis + step) % 3).as_dvec3());
            let normal = next.cross(last).try_normalize();
            let guide = direction(&other, axis);
            let across = normal.map_or(guide, |normal| normal * normal.dot(guide).signum());
            *own.col_mut(axis) = (across * next.length().max(last.length())).as_vec3a();
        }
    }
    own
}

/// If just one of them mirrors, it reverses the axis of `own` that is most against the other's.
fn flip_between(own: &Mat3A, theirs: &Mat3A) -> Vec3 {
    /// The cosine within which a sprite counts as lying in the plane of X and Y: about 8 degrees.
    const IN_PLANE: f64 = 0.99;
    // Sprites without depth have no side in space, but do in their plane.
    let is_mirrored = |axes: &Mat3A| match axes.z_axis == Vec3A::ZERO {
        true => {
            direction(axes, 0)
                .cross(direction(axes, 1))
                .normalize_or_zero()
                .z
                < -IN_PLANE
        }
        false => Matrix::from(Affine3A::from_mat3((*axes).into())).is_mirrored(),
    };
    let mut flip = Vec3::ONE;
    if is_mirrored(own) != is_mirrored(theirs) {
        let agreement = |axis| match own.col(axis) == Vec3A::ZERO {
            true => f64::INFINITY,
            false => direction(own, axis).dot(direction(theirs, axis)),
        };
        flip[DVec3::from([0, 1, 2].map(agreement)).min_position()] = -1.0;
    }
    flip
}
