//! Points, axes and transforms whose numbers are [`Lanes`]: one of each, or several side by side.

use std::ops::{Add, Div, Mul, Sub};

use glam::{Affine3A, Mat3A, Vec3A, Vec4};

use super::matrix::Matrix;
use super::simd::{Lanes, Vector};

/// A point or a direction.
#[derive(Clone, Copy)]
pub(crate) struct Triple<F> {
    pub x: F,
    pub y: F,
    pub z: F,
}

/// The columns of a matrix of three by three.
#[derive(Clone, Copy)]
pub(crate) struct Axes<F> {
    pub x: Triple<F>,
    pub y: Triple<F>,
    pub z: Triple<F>,
}

/// A transform.
#[derive(Clone, Copy)]
pub(crate) struct Affine<F> {
    pub axes: Axes<F>,
    pub translation: Triple<F>,
}

impl<F: Lanes> Triple<F> {
    #[inline(always)]
    pub fn new(x: F, y: F, z: F) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline(always)]
    pub fn length_squared(self) -> F {
        self.dot(self)
    }

    #[inline(always)]
    pub fn length(self) -> F {
        self.length_squared().sqrt()
    }

    /// The largest of its numbers, whatever their signs.
    #[inline(always)]
    pub fn extent(self) -> F {
        self.x.abs().greater(self.y.abs()).greater(self.z.abs())
    }

    /// As [`Lanes::if_below`].
    #[inline(always)]
    pub fn if_below(number: F, limit: F, then: Self, otherwise: Self) -> Self {
        Self {
            x: number.if_below(limit, then.x, otherwise.x),
            y: number.if_below(limit, then.y, otherwise.y),
            z: number.if_below(limit, then.z, otherwise.z),
        }
    }
}

impl<F: Lanes> Add for Triple<F> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<F: Lanes> Sub for Triple<F> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<F: Lanes> Mul<F> for Triple<F> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl<F: Lanes> Div<F> for Triple<F> {
    type Output = Self;

    #[inline(always)]
    fn div(self, divisor: F) -> Self {
        Self::new(self.x / divisor, self.y / divisor, self.z / divisor)
    }
}

impl<F: Lanes> Axes<F> {
    #[inline(always)]
    pub fn new(x: Triple<F>, y: Triple<F>, z: Triple<F>) -> Self {
        Self { x, y, z }
    }

    /// The product with a column.
    #[inline(always)]
    pub fn apply(&self, to: Triple<F>) -> Triple<F> {
        self.x * to.x + self.y * to.y + self.z * to.z
    }

    #[inline(always)]
    pub fn times(&self, other: &Self) -> Self {
        Self {
            x: self.apply(other.x),
            y: self.apply(other.y),
            z: self.apply(other.z),
        }
    }

    #[inline(always)]
    pub fn transposed(&self) -> Self {
        let Self { x, y, z } = self;
        Self {
            x: Triple::new(x.x, y.x, z.x),
            y: Triple::new(x.y, y.y, z.y),
            z: Triple::new(x.z, y.z, z.z),
        }
    }

    /// Each axis times its own factor.
    #[inline(always)]
    pub fn scaled(&self, scale: Triple<F>) -> Self {
        Self::new(self.x * scale.x, self.y * scale.y, self.z * scale.z)
    }
}

impl<F: Lanes> Affine<F> {
    #[inline(always)]
    pub fn from_rows([x, y, z]: [[F; 4]; 3]) -> Self {
        Self {
            axes: Axes {
                x: Triple::new(x[0], y[0], z[0]),
                y: Triple::new(x[1], y[1], z[1]),
                z: Triple::new(x[2], y[2], z[2]),
            },
            translation: Triple::new(x[3], y[3], z[3]),
        }
    }

    #[inline(always)]
    fn rows(&self) -> [[F; 4]; 3] {
        let Axes { x, y, z } = self.axes;
        [
            [x.x, y.x, z.x, self.translation.x],
            [x.y, y.y, z.y, self.translation.y],
            [x.z, y.z, z.z, self.translation.z],
        ]
    }
}

/// Four vectors: one with the X that `four` gives for each lane, one with the Y, and so on.
#[inline(always)]
pub(crate) fn load_four<V: Vector>(zero: V, four: impl Fn(usize) -> Vec4) -> [V; 4] {
    let mut vectors = [zero; 4];
    for (lane, vector) in vectors.iter_mut().enumerate() {
        *vector = zero.pack(
            #[inline(always)]
            |group| four(4 * group + lane),
        );
    }
    V::transpose(vectors)
}

impl<V: Vector> Affine<V> {
    /// The first of `matrices`, one to a lane.
    #[inline(always)]
    pub fn load(zero: V, matrices: &[Matrix]) -> Self {
        let matrices = &matrices[..V::COUNT];
        Self::from_rows([
            load_four(zero, |lane| matrices[lane].0[0]),
            load_four(zero, |lane| matrices[lane].0[1]),
            load_four(zero, |lane| matrices[lane].0[2]),
        ])
    }

    /// Calls `take` with each lane and its matrix, in order.
    #[inline(always)]
    pub fn unpack(&self, mut take: impl FnMut(usize, Matrix)) {
        let [x, y, z] = self.rows();
        // Left to see through the shuffles, the compiler redoes them lane by lane, at twice the cost.
        let rows = [V::transpose(x), V::transpose(y), V::transpose(z)];
        let [x, y, z] = std::hint::black_box(&rows);
        for group in 0..V::GROUPS {
            let matrix = |lane: usize| {
                Matrix([
                    x[lane].group(group),
                    y[lane].group(group),
                    z[lane].group(group),
                ])
            };
            take(4 * group, matrix(0));
            take(4 * group + 1, matrix(1));
            take(4 * group + 2, matrix(2));
            take(4 * group + 3, matrix(3));
        }
    }

    /// Writes the first of `matrices`, one from each lane.
    #[inline(always)]
    pub fn store(&self, matrices: &mut [Matrix]) {
        let matrices = &mut matrices[..V::COUNT];
        self.unpack(|lane, matrix| matrices[lane] = matrix);
    }
}

impl From<Vec3A> for Triple<f32> {
    #[inline(always)]
    fn from(vector: Vec3A) -> Self {
        Self::new(vector.x, vector.y, vector.z)
    }
}

impl From<Triple<f32>> for Vec3A {
    #[inline(always)]
    fn from(Triple { x, y, z }: Triple<f32>) -> Self {
        Self::new(x, y, z)
    }
}

impl From<Mat3A> for Axes<f32> {
    #[inline(always)]
    fn from(axes: Mat3A) -> Self {
        Self::new(axes.x_axis.into(), axes.y_axis.into(), axes.z_axis.into())
    }
}

impl From<Axes<f32>> for Mat3A {
    #[inline(always)]
    fn from(Axes { x, y, z }: Axes<f32>) -> Self {
        Self::from_cols(x.into(), y.into(), z.into())
    }
}

impl From<Affine3A> for Affine<f32> {
    #[inline(always)]
    fn from(affine: Affine3A) -> Self {
        Self {
            axes: affine.matrix3.into(),
            translation: affine.translation.into(),
        }
    }
}

impl From<Matrix> for Affine<f32> {
    #[inline(always)]
    fn from(Matrix([x, y, z]): Matrix) -> Self {
        Self::from_rows([x.into(), y.into(), z.into()])
    }
}

impl From<Affine<f32>> for Matrix {
    #[inline(always)]
    fn from(affine: Affine<f32>) -> Self {
        let [x, y, z] = affine.rows();
        Self([x.into(), y.into(), z.into()])
    }
}
