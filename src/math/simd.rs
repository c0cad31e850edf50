//! Vectors of four numbers, or of eight where the processor has AVX2. It holds all of the crate's
//! `unsafe`. Each lane sees the same operations at any width, with no fused multiply-add, so the
//! width changes no bit.

use std::ops::{Add, Div, Mul, Sub};

use glam::{Mat4, Vec4};

/// One number, or several side by side.
pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>> Lanes for T {}

/// One or two groups of four lanes. Nothing crosses from one group to the other.
pub(crate) trait Vector: Lanes {
    const GROUPS: usize;

    /// Another vector of this width.
    fn pack(self, group: impl Fn(usize) -> Vec4) -> Self;
    fn group(self, index: usize) -> Vec4;
    fn abs(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn transpose(vectors: [Self; 4]) -> [Self; 4];
    /// X, Y and Z each in all four lanes, and then W with zeros in the other three.
    fn spread(self) -> [Self; 4];
}

impl Vector for Vec4 {
    const GROUPS: usize = 1;

    #[inline(always)]
    fn pack(self, group: impl Fn(usize) -> Vec4) -> Self {
        group(0)
    }

    #[inline(always)]
    fn group(self, _: usize) -> Vec4 {
        self
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let m = Mat4::from_cols(a, b, c, d).transpose();
        [m.x_axis, m.y_axis, m.z_axis, m.w_axis]
    }

    #[inline(always)]
    fn spread(self) -> [Self; 4] {
        use glam::Vec4Swizzles;
        [
            self.xxxx(),
            self.yyyy(),
            self.zzzz(),
            Self::select(Self::W.cmpgt(Self::ZERO), self, Self::ZERO),
        ]
    }
}

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::{Wide, vectorised};

#[cfg(not(target_arch = "x86_64"))]
pub(crate) type Wide = Vec4;

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(crate) fn vectorised<R>(job: impl FnOnce(Option<Wide>) -> R) -> R {
    job(None)
}

// SAFETY, for every block here: the intrinsics require only AVX2. A `Wide` is made only by
// `vectorised`, after detecting that, or from another `Wide`.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use std::arch::x86_64::*;

    use super::*;

    #[derive(Clone, Copy)]
    pub(crate) struct Wide(__m256);

    /// Runs `job`. If it gets a vector, it was compiled for AVX2, with all that is inlined into it.
    ///
    /// Keep jobs to tight loops. Such code copies structs 32 bytes at a time, which stalls on any
    /// that were just written 16 at a time.
    #[inline(always)]
    pub(crate) fn vectorised<R>(job: impl FnOnce(Option<Wide>) -> R) -> R {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(job: impl FnOnce(Option<Wide>) -> R) -> R {
            job(Some(Wide(_mm256_setzero_ps())))
        }
        if is_x86_feature_detected!("avx2") {
            unsafe { with_avx2(job) }
        } else {
            job(None)
        }
    }

    macro_rules! operators {
        ($($name:ident $method:ident $intrinsic:ident),*) => {$(
            impl $name for Wide {
                type Output = Self;

                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    Self(unsafe { $intrinsic(self.0, other.0) })
                }
            }
        )*};
    }

    operators!(Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);

    impl Vector for Wide {
        const GROUPS: usize = 2;

        #[inline(always)]
        fn pack(self, group: impl Fn(usize) -> Vec4) -> Self {
            let [low, high] = [group(0), group(1)];
            Self(unsafe {
                _mm256_setr_ps(low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w)
            })
        }

        #[inline(always)]
        fn group(self, index: usize) -> Vec4 {
            // Any 32 bytes are eight valid numbers.
            Vec4::from_array(unsafe { std::mem::transmute::<__m256, [[f32; 4]; 2]>(self.0) }[index])
        }

        #[inline(always)]
        fn abs(self) -> Self {
            Self(unsafe { _mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0) })
        }

        #[inline(always)]
        fn min(self, other: Self) -> Self {
            Self(unsafe { _mm256_min_ps(self.0, other.0) })
        }

        #[inline(always)]
        fn transpose([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [Self; 4] {
            unsafe {
                let (low, high) = (
                    (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)),
                    (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)),
                );
                let (x, y) = (
                    _mm256_shuffle_ps::<0x44>(low.0, low.1),
                    _mm256_shuffle_ps::<0xee>(low.0, low.1),
                );
                let (z, w) = (
                    _mm256_shuffle_ps::<0x44>(high.0, high.1),
                    _mm256_shuffle_ps::<0xee>(high.0, high.1),
                );
                [Self(x), Self(y), Self(z), Self(w)]
            }
        }

        #[inline(always)]
        fn spread(self) -> [Self; 4] {
            unsafe {
                let (x, y, z) = (
                    _mm256_permute_ps::<0x00>(self.0),
                    _mm256_permute_ps::<0x55>(self.0),
                    _mm256_permute_ps::<0xaa>(self.0),
                );
                [
                    Self(x),
                    Self(y),
                    Self(z),
                    Self(_mm256_blend_ps::<0x88>(_mm256_setzero_ps(), self.0)),
                ]
            }
        }
    }
}
