//! Transforms, matrices and vector kernels.
//!
//! Results must have the same bits on every build, and some of glam's do not: the cross product and
//! `lerp` of `Vec3A` may be fused, `Vec4` and `Quat` sum their products in an order that depends on
//! the processor, and its sines are the platform's. So the crate takes those from here or from
//! `libm`. glam's lane-wise arithmetic, `Vec3A::dot`, the products of `Mat3A` and all of its scalar
//! types are the same everywhere. `tests/same_bits` holds the proof.

#[cfg(target_arch = "x86_64")]
mod avx2;
pub(crate) mod bulk;
pub(crate) mod geometry;
pub(crate) mod limit;
pub(crate) mod local;
pub(crate) mod matrix;
pub(crate) mod mix;
pub(crate) mod quaternion;
pub(crate) mod reach;
pub(crate) mod rotation;
pub(crate) mod simd;
pub(crate) mod transform;

/// Each weight's part of their sum. They may be as small or as large as `f32` allows.
#[inline(always)]
pub(crate) fn shares(weights: impl Iterator<Item = f32> + Clone) -> impl Iterator<Item = f32> {
    let total: f64 = weights.clone().map(f64::from).sum();
    weights.map(move |weight| (f64::from(weight) / total) as f32)
}
