//! Numbers side by side: one, four, or eight where the processor has AVX2. Each lane sees the same
//! operations at any width, with no fused multiply-add, so the width changes no bit.

use std::ops::{Add, Div, Mul, Neg, Range, Sub};

use glam::{Mat4, Vec4, Vec4Swizzles};

#[cfg(target_arch = "x86_64")]
pub(crate) use super::avx2::{Wide, vectorised};

#[cfg(not(target_arch = "x86_64"))]
pub(crate) type Wide = Vec4;

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(crate) fn vectorised<R>(job: impl FnOnce(Option<Wide>) -> R) -> R {
    job(None)
}

/// A bit for each lane in which something holds, the first lane lowest.
pub(crate) type Mask = u64;

/// One number, or several side by side.
///
/// Whatever is generic over this must be `#[inline(always)]`, closures too: see [`vectorised`].
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const COUNT: usize;
    const ALL: Mask = (1 << Self::COUNT) - 1;

    /// `number` in each lane. It takes `self` as proof that the processor has this width.
    fn splat(self, number: f32) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// A NaN is below nothing, and nothing is below it.
    fn below(self, other: Self) -> Mask;
    /// `then` in the lanes that are [below](Self::below) `other`, and `otherwise` in the rest.
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self;

    /// `other` if either is NaN, on every processor.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.if_below(other, self, other)
    }

    /// `other` if either is NaN, on every processor.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        other.if_below(self, self, other)
    }

    /// Both ends are left out.
    #[inline(always)]
    fn within(self, range: Range<f32>) -> Mask {
        self.splat(range.start).below(self) & self.below(self.splat(range.end))
    }
}

/// What `compute` gives for a single lane, unless it finds that irregular.
///
/// A function with a parameter `regular` has no branch for special cases. It clears the bit of each
/// lane that is one, and what it returns for that lane means nothing.
#[inline(always)]
pub(crate) fn if_regular<T>(compute: impl FnOnce(&mut Mask) -> T) -> Option<T> {
    let mut regular = f32::ALL;
    let result = compute(&mut regular);
    (regular != 0).then_some(result)
}

/// One or two groups of four lanes. Nothing crosses from one group to the other.
pub(crate) trait Vector: Lanes {
    const GROUPS: usize = Self::COUNT / 4;

    /// Another vector of this width.
    fn pack(self, group: impl Fn(usize) -> Vec4) -> Self;
    fn group(self, index: usize) -> Vec4;
    fn transpose(vectors: [Self; 4]) -> [Self; 4];
    /// X, Y and Z each in all four lanes, and then W with zeros in the other three.
    fn spread(self) -> [Self; 4];
}

impl Lanes for f32 {
    const COUNT: usize = 1;

    #[inline(always)]
    fn splat(self, number: f32) -> Self {
        number
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn below(self, other: Self) -> Mask {
        Mask::from(self < other)
    }

    #[inline(always)]
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self < other { then } else { otherwise }
    }
}

impl Lanes for Vec4 {
    const COUNT: usize = 4;

    #[inline(always)]
    fn splat(self, number: f32) -> Self {
        Self::splat(number)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn below(self, other: Self) -> Mask {
        self.cmplt(other).bitmask().into()
    }

    #[inline(always)]
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self::select(self.cmplt(other), then, otherwise)
    }
}

impl Vector for Vec4 {
    #[inline(always)]
    fn pack(self, group: impl Fn(usize) -> Vec4) -> Self {
        group(0)
    }

    #[inline(always)]
    fn group(self, _: usize) -> Vec4 {
        self
    }

    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let m = Mat4::from_cols(a, b, c, d).transpose();
        [m.x_axis, m.y_axis, m.z_axis, m.w_axis]
    }

    #[inline(always)]
    fn spread(self) -> [Self; 4] {
        [
            self.xxxx(),
            self.yyyy(),
            self.zzzz(),
            Self::select(Self::W.cmpgt(Self::ZERO), self, Self::ZERO),
        ]
    }
}
