//! The weighted mean of several transforms.
//!
//! Each is split into a translation, a rotation and the stretch that remains. Translations and
//! stretches are averaged, once all agree on whether they mirror. Rotations are averaged as
//! quaternions, once all agree on a sign.

use glam::{Affine3A, DMat4, DVec4, Mat3A, Quat, Vec3A, Vec4};

use crate::math::rotation::{FLAT, dot, normalised};

/// One source's say in a mean.
#[derive(Clone, Copy)]
pub(super) struct Pull {
    place: Affine3A,
    /// The rotation in `place`, where a mirror counts as a scale along X.
    rotation: Mat3A,
    /// Above zero.
    weight: f32,
    /// The rotation again, and its share, whose sign goes with it. [`mean`] fills them in.
    quat: Vec4,
    signed_share: f32,
}

impl Pull {
    #[inline(always)]
    pub fn new(place: Affine3A, rotation: Mat3A, weight: f32) -> Self {
        Self {
            place,
            rotation,
            weight,
            quat: Vec4::W,
            signed_share: 0.0,
        }
    }

    /// Negative if it mirrors, and zero if it has no width to tell by.
    #[inline(always)]
    fn width(&self) -> f32 {
        let width = self.place.x_axis.dot(self.rotation.x_axis);
        let is_flat = width.abs() <= FLAT * self.place.x_axis.abs().max_element();
        if is_flat { 0.0 } else { width }
    }

    /// The same with one of its axes reversed, which adds a mirror or takes one away.
    fn flipped(mut self, axis: usize) -> Self {
        *self.place.matrix3.col_mut(axis) *= -1.0;
        if axis != 0 {
            *self.rotation.col_mut(axis) *= -1.0;
            self.rotation.x_axis *= -1.0;
        }
        self
    }

    /// Whether their rotations are within 60 degrees, where the trace of the turn between is 2.
    fn is_near(&self, other: &Self) -> bool {
        let along = |axis| self.rotation.col(axis).dot(other.rotation.col(axis));
        along(0) + along(1) + along(2) > 2.0
    }
}

/// The mean of none is the identity.
#[inline(always)]
pub(super) fn mean(pulls: &mut [Pull]) -> Affine3A {
    match pulls {
        [] => return Affine3A::IDENTITY,
        [only] => return only.place,
        _ => {}
    }
    if pulls.iter().any(|pull| pull.width() < 0.0) {
        agree_on_mirror(pulls);
    }
    // Weights may be as small or as large as `f32` allows.
    let total: f64 = pulls.iter().map(|pull| f64::from(pull.weight)).sum();
    let mut translation = Vec3A::ZERO;
    let mut stretch = Mat3A::ZERO;
    for pull in &mut *pulls {
        let share = (f64::from(pull.weight) / total) as f32;
        translation += pull.place.translation * share;
        stretch += pull.rotation.transpose() * pull.place.matrix3 * share;
        pull.quat = Quat::from_mat3a(&pull.rotation).into();
        pull.signed_share = share;
    }
    agree_on_signs(pulls);
    Affine3A {
        matrix3: Mat3A::from_quat(mean_rotation(pulls)) * stretch,
        translation,
    }
}

/// The side with more weight decides, and in a tie there is no mirror. A place on the other side
/// has its X reversed, unless reversing Y or Z brings it into line with one on this side.
#[cold]
fn agree_on_mirror(pulls: &mut [Pull]) {
    let weight_of = |side: f32| -> f64 {
        let on_side = pulls.iter().filter(|pull| pull.width() * side > 0.0);
        on_side.map(|pull| f64::from(pull.weight)).sum()
    };
    let side = if weight_of(-1.0) > weight_of(1.0) {
        -1.0
    } else {
        1.0
    };
    let mut agreeing = 0;
    for index in 0..pulls.len() {
        if pulls[index].width() * side >= 0.0 {
            pulls.swap(agreeing, index);
            agreeing += 1;
        }
    }
    let (agreeing, others) = pulls.split_at_mut(agreeing);
    for pull in others {
        let choices = [0, 1, 2].map(|axis| pull.flipped(axis));
        let is_in_line = |choice: &&Pull| agreeing.iter().any(|other| choice.is_near(other));
        *pull = *choices.iter().find(is_in_line).unwrap_or(&choices[0]);
    }
}

/// The plain sum of the quaternions lags near each source and hurries between them, by up to 27%.
/// Summing again with each weighted by about angle / sin(angle) from there evens that out.
#[inline(always)]
fn mean_rotation(pulls: &[Pull]) -> Quat {
    let mut rough = Vec4::ZERO;
    for pull in pulls {
        rough += pull.quat * pull.signed_share;
    }
    let length = dot(rough, rough).sqrt();
    let mut even = Vec4::ZERO;
    for pull in pulls {
        let along = dot(pull.quat, rough).abs();
        even += pull.quat * (pull.signed_share / (2.0 * length + along));
    }
    normalised(even)
}

/// A quaternion, as signs are chosen by it.
///
/// Two rotations half a turn apart, as of characters who face each other, have no shorter way
/// between them, and rounding would pick one anew in each frame. Leaning all quaternions toward
/// one line decides it the same way each time, whatever their order or sign.
#[inline(always)]
fn leaning(quat: Vec4) -> Vec4 {
    /// Well away from a right angle to the quaternion of any quarter or half turn.
    const LINE: Vec4 = Vec4::new(0.13, 0.27, 0.53, 0.79);
    /// A thousand times the rounding, and it moves the tie by under a quarter of a degree.
    const LEAN: f32 = 2e-3;
    quat + LINE * (LEAN * dot(quat, LINE))
}

/// Gives each share the sign that takes the short way to every other rotation, if there are such
/// signs. They do not depend on the weights, so no change of weights makes the mean jump.
#[inline(always)]
fn agree_on_signs(pulls: &mut [Pull]) {
    let first = leaning(pulls[0].quat);
    let mut least_along_first = 1.0f32;
    for pull in &mut pulls[1..] {
        let along = dot(first, leaning(pull.quat));
        if along < 0.0 {
            pull.quat = -pull.quat;
        }
        least_along_first = least_along_first.min(along.abs());
    }
    // Two that are each within an eighth of a circle from a third are within a quarter of each other.
    const WITHIN_AN_EIGHTH: f32 = 0.72;
    if pulls.len() > 2 && least_along_first < WITHIN_AN_EIGHTH && !all_agree(&pulls[1..]) {
        weigh_signs(pulls);
    }
}

fn all_agree(pulls: &[Pull]) -> bool {
    pulls.iter().enumerate().all(|(index, pull)| {
        let own = leaning(pull.quat);
        pulls[..index]
            .iter()
            .all(|other| dot(own, leaning(other.quat)) >= 0.0)
    })
}

/// For rotations that go all the way round, such as thirds of a circle, no signs suit every pair.
/// The others then vote on each one's sign, and its share counts as far as they agree. So a sign
/// changes by way of zero, and the mean can jump only where `main_axis` does, at a tie of its own.
#[inline(never)]
fn weigh_signs(pulls: &mut [Pull]) {
    let main = main_axis(pulls);
    for index in 0..pulls.len() {
        let own = pulls[index].quat.as_dvec4();
        let mut sum = 0.0;
        let mut size = 0.0;
        for other in pulls[..index].iter().chain(&pulls[index + 1..]) {
            let theirs = other.quat.as_dvec4();
            let vote = f64::from(other.weight) * theirs.dot(main) * theirs.dot(own);
            sum += vote;
            size += vote.abs();
        }
        let sign = if size > 0.0 {
            sum / size
        } else {
            own.dot(main).signum()
        };
        pulls[index].signed_share *= sign as f32;
    }
}

/// The line that the quaternions lie nearest to, whatever their signs: the main eigenvector of
/// Σ w·qqᵀ, found by squaring that until only one is left.
fn main_axis(pulls: &[Pull]) -> DVec4 {
    /// Each round raises to the fourth power, so these tell apart what differs by 10⁻⁷.
    const ROUNDS: usize = 14;
    /// Past this, the round that follows leaves under 10⁻⁷ of the others.
    const PURE: f64 = 0.98;
    let mut matrix = DMat4::ZERO;
    for pull in pulls {
        let quat = pull.quat.as_dvec4();
        let weighted = quat * f64::from(pull.weight);
        matrix += DMat4::from_cols(
            weighted * quat.x,
            weighted * quat.y,
            weighted * quat.z,
            weighted * quat.w,
        );
    }
    for _ in 0..ROUNDS {
        matrix *= matrix.diagonal().element_sum().recip();
        matrix *= matrix;
        let purity = matrix.diagonal().element_sum();
        matrix *= matrix;
        if purity > PURE {
            break;
        }
    }
    matrix
        .col(matrix.diagonal().max_position())
        .normalize_or(DVec4::W)
}
