//! The vector of eight lanes, for x86 processors that have AVX2.

use std::arch::x86_64::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Level, f32x8, kernel};
use glam::Vec4;

use super::simd::{Lanes, Mask, Vector};

/// Having one proves that the processor can run it.
#[derive(Clone, Copy)]
pub(crate) struct Wide(f32x8<Avx2>);

/// Runs `job`. If it gets a vector, it was compiled for AVX2, with all that is inlined into it. In a
/// function that is not inlined, each operation on that vector is a call.
///
/// Keep jobs to tight loops. Such code copies structs 32 bytes at a time, which stalls on any
/// that were just written 16 at a time.
#[inline(always)]
pub(crate) fn vectorised<R>(job: impl FnOnce(Option<Wide>) -> R) -> R {
    match Level::new().as_avx2() {
        Some(avx2) => avx2.vectorize(
            #[inline(always)]
            move || job(Some(Wide(f32x8::splat(avx2, 0.0)))),
        ),
        None => without_avx2(job),
    }
}

/// Inlined into an unoptimised caller, it would take as much stack again as the job itself.
#[inline(never)]
fn without_avx2<R>(job: impl FnOnce(Option<Wide>) -> R) -> R {
    job(None)
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Wide {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Wide {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Lanes for Wide {
    const COUNT: usize = 8;

    #[inline(always)]
    fn splat(self, number: f32) -> Self {
        Self(f32x8::splat(self.0.simd, number))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn below(self, other: Self) -> Mask {
        self.0.simd_lt(other.0).to_bitmask()
    }

    #[inline(always)]
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_lt(other.0).select(then.0, otherwise.0))
    }
}

impl Vector for Wide {
    #[inline(always)]
    fn pack(self, group: impl Fn(usize) -> Vec4) -> Self {
        let avx2 = self.0.simd;
        let low = group(0).to_array().simd_into(avx2);
        let high = group(1).to_array().simd_into(avx2);
        Self(avx2.combine_f32x4(low, high))
    }

    #[inline(always)]
    fn group(self, index: usize) -> Vec4 {
        let (low, high) = self.0.split();
        Vec4::from_array([low, high][index].into())
    }

    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let avx2 = a.0.simd;
        let registers = [a.0.into(), b.0.into(), c.0.into(), d.0.into()];
        wrap(avx2, transpose(avx2, registers))
    }

    #[inline(always)]
    fn spread(self) -> [Self; 4] {
        let avx2 = self.0.simd;
        wrap(avx2, spread(avx2, self.0.into()))
    }
}

#[inline(always)]
fn wrap(avx2: Avx2, [a, b, c, d]: [__m256; 4]) -> [Wide; 4] {
    [
        Wide(a.simd_into(avx2)),
        Wide(b.simd_into(avx2)),
        Wide(c.simd_into(avx2)),
        Wide(d.simd_into(avx2)),
    ]
}

// The two shuffles name their instructions. Written lane by lane, they halve the speed of bulk writes.

kernel!(
    #[inline(always)]
    fn transpose(_avx2: Avx2, registers: [__m256; 4]) -> [__m256; 4] {
        let [a, b, c, d] = registers;
        let low = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
        let high = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(low.0, low.1),
            _mm256_shuffle_ps::<0xee>(low.0, low.1),
            _mm256_shuffle_ps::<0x44>(high.0, high.1),
            _mm256_shuffle_ps::<0xee>(high.0, high.1),
        ]
    }
);

kernel!(
    #[inline(always)]
    fn spread(_avx2: Avx2, register: __m256) -> [__m256; 4] {
        [
            _mm256_permute_ps::<0x00>(register),
            _mm256_permute_ps::<0x55>(register),
            _mm256_permute_ps::<0xaa>(register),
            _mm256_blend_ps::<0x88>(_mm256_setzero_ps(), register),
        ]
    }
);
