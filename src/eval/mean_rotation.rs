//! The weighted mean of several rotations, and the signs that their quaternions need for it.

use crate::math::quaternion::Quaternion;
use crate::math::simd::Lanes;

/// One rotation's say in a mean.
#[derive(Clone, Copy)]
pub(super) struct Turn<F> {
    quat: Quaternion<F>,
    share: F,
    /// The share, or what a vote on the sign of `quat` has made of it.
    signed_share: F,
}

impl<F: Lanes> Turn<F> {
    /// `quat` is of length 1, and the shares of a mean add up to 1.
    #[inline(always)]
    pub fn new(quat: Quaternion<F>, share: F) -> Self {
        Self {
            quat,
            share,
            signed_share: share,
        }
    }
}

/// The mean of two or more, not of length 1.
///
/// The plain sum of the quaternions lags near each source and hurries between them, by up to 27%.
/// Summing again with each weighted by about angle / sin(angle) from there evens that out.
#[inline(always)]
pub(super) fn mean_rotation<F: Lanes>(turns: &mut [Turn<F>]) -> Quaternion<F> {
    agree_on_signs(turns);
    let zero = turns[0].share.splat(0.0);
    let mut rough = Quaternion([zero; 4]);
    for turn in &*turns {
        rough = rough + turn.quat * turn.signed_share;
    }
    let length = rough.dot(rough).sqrt();
    let mut even = Quaternion([zero; 4]);
    for turn in &*turns {
        let along = turn.quat.dot(rough).abs();
        even = even + turn.quat * (turn.signed_share / (length + length + along));
    }
    even
}

/// A quaternion, as signs are chosen by it.
///
/// Two rotations half a turn apart, as of characters who face each other, have no shorter way
/// between them, and rounding would pick one anew in each frame. Leaning all quaternions toward
/// one line decides it the same way each time, whatever their order or sign.
#[inline(always)]
fn leaning<F: Lanes>(quat: Quaternion<F>) -> Quaternion<F> {
    /// Well away from a right angle to the quaternion of any quarter or half turn.
    const LINE: [f32; 4] = [0.13, 0.27, 0.53, 0.79];
    /// A thousand times the rounding, and it moves the tie by under a quarter of a degree.
    const LEAN: f32 = 2e-3;
    let any = quat.0[0];
    let [x, y, z, w] = LINE;
    let line = Quaternion([any.splat(x), any.splat(y), any.splat(z), any.splat(w)]);
    quat + line * (any.splat(LEAN) * quat.dot(line))
}

/// -1 below zero, and otherwise 1.
#[inline(always)]
fn sign_of<F: Lanes>(number: F) -> F {
    number.if_below(number.splat(0.0), number.splat(-1.0), number.splat(1.0))
}

/// Gives each quaternion the sign that takes the short way to every other, if there are such signs.
/// They do not depend on the weights, so no change of weights makes the mean jump.
#[inline(always)]
fn agree_on_signs<F: Lanes>(turns: &mut [Turn<F>]) {
    /// Two that are each within an eighth of a circle from a third are within a quarter of each other.
    const WITHIN_AN_EIGHTH: f32 = 0.72;
    let zero = turns[0].share.splat(0.0);
    let first = leaning(turns[0].quat);
    let mut far_from_first = 0;
    for turn in &mut turns[1..] {
        let along = first.dot(leaning(turn.quat));
        turn.quat = turn.quat * sign_of(along);
        far_from_first |= along.abs().below(zero.splat(WITHIN_AN_EIGHTH));
    }
    if turns.len() == 2 || far_from_first == 0 {
        return;
    }
    let agreement = least_agreement(&turns[1..]);
    if agreement.below(zero) == 0 {
        return;
    }
    let main = main_axis(turns, agreement);
    for index in 0..turns.len() {
        let sign = voted_sign(turns, index, main);
        let turn = &mut turns[index];
        turn.signed_share = agreement.if_below(zero, turn.share * sign, turn.share);
    }
}

/// Below zero if the way between any two is the long one. It stops once that holds in every lane.
#[inline(always)]
fn least_agreement<F: Lanes>(turns: &[Turn<F>]) -> F {
    let zero = turns[0].share.splat(0.0);
    let mut least = zero;
    for index in 1..turns.len() {
        let own = leaning(turns[index].quat);
        for other in &turns[..index] {
            least = own.dot(leaning(other.quat)).lesser(least);
        }
        if least.below(zero) == F::ALL {
            break;
        }
    }
    least
}

/// For rotations that go all the way round, such as thirds of a circle, no signs suit every pair.
/// The others then vote on each one's sign, and its share counts as far as they agree. So a sign
/// changes by way of zero, and the mean can jump only where `main` does, at a tie of its own.
#[inline(always)]
fn voted_sign<F: Lanes>(turns: &[Turn<F>], index: usize, main: Quaternion<F>) -> F {
    let own = turns[index].quat;
    let zero = own.0[0].splat(0.0);
    let mut sum = zero;
    let mut size = zero;
    for (voter, other) in turns.iter().enumerate() {
        if voter != index {
            let vote = other.share * other.quat.dot(main) * other.quat.dot(own);
            sum = sum + vote;
            size = size + vote.abs();
        }
    }
    zero.if_below(size, sum / size, sign_of(own.dot(main)))
}

/// Along the line that the quaternions lie nearest to, whatever their signs: the main eigenvector of
/// Σ w·qqᵀ, found by squaring that until only one is left. It is found only in the lanes whose
/// `agreement` is below zero, and each takes the rounds that it would take alone.
#[inline(always)]
fn main_axis<F: Lanes>(turns: &[Turn<F>], agreement: F) -> Quaternion<F> {
    /// Each round raises to the fourth power, so these tell apart what differs by 10⁻⁷.
    const ROUNDS: usize = 14;
    /// Past this, the squaring that follows leaves under 10⁻⁷ of the others.
    const PURE: f32 = 0.98;
    let zero = agreement.splat(0.0);
    let one = zero.splat(1.0);
    let pure = zero.splat(PURE);
    let mut matrix = Symmetric([Quaternion([zero; 4]); 4]);
    for turn in turns {
        matrix.add_square_of(turn.quat, turn.share);
    }
    let mut main = Quaternion([zero; 4]);
    let mut purity = agreement.if_below(zero, zero, one);
    for _ in 0..ROUNDS {
        let trace = matrix.trace();
        let squared = matrix.squared_times(one / (trace * trace));
        matrix = squared.squared_times(one);
        main = Quaternion::if_below(purity, pure, matrix.main_column(), main);
        purity = squared.trace().greater(purity);
        if purity.below(pure) == 0 {
            break;
        }
    }
    main
}

/// The columns of a matrix that is its own transpose.
struct Symmetric<F>([Quaternion<F>; 4]);

impl<F: Lanes> Symmetric<F> {
    #[inline(always)]
    fn add_square_of(&mut self, quat: Quaternion<F>, share: F) {
        let weighted = quat * share;
        for (column, number) in self.0.iter_mut().zip(quat.0) {
            *column = *column + weighted * number;
        }
    }

    #[inline(always)]
    fn trace(&self) -> F {
        let [x, y, z, w] = self.0;
        (x.0[0] + y.0[1]) + (z.0[2] + w.0[3])
    }

    #[inline(always)]
    fn squared_times(&self, factor: F) -> Self {
        let [x, y, z, w] = self.0;
        let (xy, xz, xw) = (x.dot(y), x.dot(z), x.dot(w));
        let (yz, yw, zw) = (y.dot(z), y.dot(w), z.dot(w));
        Self([
            Quaternion([x.dot(x), xy, xz, xw]) * factor,
            Quaternion([xy, y.dot(y), yz, yw]) * factor,
            Quaternion([xz, yz, z.dot(z), zw]) * factor,
            Quaternion([xw, yw, zw, w.dot(w)]) * factor,
        ])
    }

    /// The first with the largest number on the diagonal.
    #[inline(always)]
    fn main_column(&self) -> Quaternion<F> {
        let [x, y, z, w] = self.0;
        let (xx, yy, zz, ww) = (x.0[0], y.0[1], z.0[2], w.0[3]);
        let x_or_y = Quaternion::if_below(xx, yy, y, x);
        let z_or_w = Quaternion::if_below(zz, ww, w, z);
        Quaternion::if_below(xx.greater(yy), zz.greater(ww), z_or_w, x_or_y)
    }
}
