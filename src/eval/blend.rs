//! The weighted mean of several transforms.
//!
//! Each is split into a translation, a rotation and the stretch that remains. Translations and
//! stretches are averaged, once all agree on whether they mirror. Rotations are averaged as
//! quaternions, once all agree on a sign.

use super::mean_rotation::{Turn, mean_rotation};
use crate::math::geometry::{Affine, Axes, Triple};
use crate::math::matrix::Matrix;
use crate::math::quaternion::Quaternion;
use crate::math::rotation::FLAT;
use crate::math::shares;
use crate::math::simd::{Lanes, Mask};

/// One source's say in a mean.
#[derive(Clone, Copy)]
pub(super) struct Pull<F> {
    pub place: Affine<F>,
    /// The rotation in `place`, where a mirror counts as a scale along X.
    pub rotation: Axes<F>,
    /// Its part of all the weight: see [`shares`].
    pub share: F,
}

impl<F: Lanes> Pull<F> {
    /// Negative if it mirrors, and zero if it has no width to tell by.
    #[inline(always)]
    fn width(&self) -> F {
        let width = self.place.axes.x.dot(self.rotation.x);
        let noise = width.splat(FLAT) * self.place.axes.x.extent();
        noise.if_below(width.abs(), width, width.splat(0.0))
    }
}

/// The pulls that have been added to a mean so far, apart from their rotations.
pub(super) struct Sum<F> {
    translation: Triple<F>,
    stretch: Axes<F>,
    mirrored: Mask,
    unmirrored: Mask,
}

impl<F: Lanes> Sum<F> {
    #[inline(always)]
    pub fn new(zero: F) -> Self {
        let none = Triple::new(zero, zero, zero);
        Self {
            translation: none,
            stretch: Axes::new(none, none, none),
            mirrored: 0,
            unmirrored: 0,
        }
    }

    /// Returns what is left of the pull for [`mean`](Self::mean).
    #[inline(always)]
    pub fn add(&mut self, pull: &Pull<F>) -> Turn<F> {
        let zero = pull.share.splat(0.0);
        let width = pull.width();
        self.mirrored |= width.below(zero);
        self.unmirrored |= zero.below(width);
        let stretch = pull.rotation.transposed().times(&pull.place.axes);
        self.stretch.x = self.stretch.x + stretch.x * pull.share;
        self.stretch.y = self.stretch.y + stretch.y * pull.share;
        self.stretch.z = self.stretch.z + stretch.z * pull.share;
        self.translation = self.translation + pull.place.translation * pull.share;
        Turn::new(Quaternion::from_rotation(&pull.rotation), pull.share)
    }

    /// The lanes in which no pull mirrors while another does not. Only those have a mean.
    #[inline(always)]
    pub fn agrees_on_mirror(&self) -> Mask {
        F::ALL & !(self.mirrored & self.unmirrored)
    }

    /// `rotation` is the [`mean_rotation`] of what [`add`](Self::add) returned.
    #[inline(always)]
    pub fn mean(&self, rotation: Quaternion<F>) -> Affine<F> {
        Affine {
            axes: rotation.rotation().times(&self.stretch),
            translation: self.translation,
        }
    }
}

/// The pulls of one blend. It is kept from one blend to the next for its memory.
#[derive(Default)]
pub(super) struct Pulls {
    pulls: Vec<Pull<f32>>,
    weights: Vec<f32>,
    turns: Vec<Turn<f32>>,
}

impl Pulls {
    pub fn clear(&mut self) {
        self.pulls.clear();
        self.weights.clear();
    }

    /// `weight` is above zero.
    #[inline(always)]
    pub fn push(&mut self, place: Matrix, rotation: Axes<f32>, weight: f32) {
        self.pulls.push(Pull {
            place: place.into(),
            rotation,
            share: 0.0,
        });
        self.weights.push(weight);
    }

    /// The mean of none is the identity.
    pub fn mean(&mut self) -> Matrix {
        match &self.pulls[..] {
            [] => return Matrix::IDENTITY,
            [only] => return only.place.into(),
            _ => {}
        }
        let shares = shares(self.weights.iter().copied());
        for (pull, share) in self.pulls.iter_mut().zip(shares) {
            pull.share = share;
        }
        let mut sum = self.sum();
        if sum.agrees_on_mirror() == 0 {
            self.agree_on_mirror();
            sum = self.sum();
        }
        sum.mean(mean_rotation(&mut self.turns)).into()
    }

    #[inline(always)]
    fn sum(&mut self) -> Sum<f32> {
        let mut sum = Sum::new(0.0);
        self.turns.clear();
        for pull in &self.pulls {
            self.turns.push(sum.add(pull));
        }
        sum
    }

    /// The side with more weight decides, and in a tie there is no mirror. A place on the other side
    /// has its X reversed, unless reversing Y or Z brings it into line with one on this side.
    #[cold]
    fn agree_on_mirror(&mut self) {
        let weight_of = |side: f32| -> f64 {
            let all = self.pulls.iter().zip(&self.weights);
            let on_side = all.filter(|(pull, _)| pull.width() * side > 0.0);
            on_side.map(|(_, &weight)| f64::from(weight)).sum()
        };
        let side = if weight_of(-1.0) > weight_of(1.0) {
            -1.0
        } else {
            1.0
        };
        let mut agreeing = 0;
        for index in 0..self.pulls.len() {
            if self.pulls[index].width() * side >= 0.0 {
                self.pulls.swap(agreeing, index);
                self.weights.swap(agreeing, index);
                agreeing += 1;
            }
        }
        let (agreeing, others) = self.pulls.split_at_mut(agreeing);
        for pull in others {
            let choices = pull.flips();
            let is_in_line =
                |choice: &&Pull<f32>| agreeing.iter().any(|other| choice.is_near(other));
            *pull = *choices.iter().find(is_in_line).unwrap_or(&choices[0]);
        }
    }
}

impl Pull<f32> {
    /// The same with its X, its Y or its Z reversed, which adds a mirror or takes one away.
    fn flips(&self) -> [Self; 3] {
        [[-1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [1.0, 1.0, -1.0]].map(|[x, y, z]| {
            let mut flipped = *self;
            flipped.place.axes = self.place.axes.scaled(Triple::new(x, y, z));
            flipped.rotation = self.rotation.scaled(Triple::new(-x, y, z));
            flipped
        })
    }

    /// Whether their rotations are within 60 degrees, where the trace of the turn between is 2.
    fn is_near(&self, other: &Self) -> bool {
        let (own, theirs) = (self.rotation, other.rotation);
        own.x.dot(theirs.x) + own.y.dot(theirs.y) + own.z.dot(theirs.z) > 2.0
    }
}
