//! Quaternions whose numbers are [`Lanes`].

use std::ops::{Add, Mul};

use super::geometry::{Axes, Triple};
use super::simd::Lanes;

/// X, Y, Z and W, of any length.
#[derive(Clone, Copy)]
pub(crate) struct Quaternion<F>(pub [F; 4]);

impl<F: Lanes> Quaternion<F> {
    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        let [x, y, z, w] = self.0;
        (x * other.0[0] + y * other.0[1]) + (z * other.0[2] + w * other.0[3])
    }

    /// As [`Lanes::if_below`].
    #[inline(always)]
    pub fn if_below(number: F, limit: F, then: Self, otherwise: Self) -> Self {
        Self([
            number.if_below(limit, then.0[0], otherwise.0[0]),
            number.if_below(limit, then.0[1], otherwise.0[1]),
            number.if_below(limit, then.0[2], otherwise.0[2]),
            number.if_below(limit, then.0[3], otherwise.0[3]),
        ])
    }

    /// Of length 1, for axes that are a rotation.
    #[inline(always)]
    pub fn from_rotation(&Axes { x, y, z }: &Axes<F>) -> Self {
        let zero = x.x.splat(0.0);
        let one = zero.splat(1.0);
        // Each name stands for four times that product of the quaternion's numbers.
        let (xy, xz, yz) = (x.y + y.x, x.z + z.x, y.z + z.y);
        let (wx, wy, wz) = (y.z - z.y, z.x - x.z, x.y - y.x);
        let (difference, sum) = (y.y - x.x, y.y + x.x);
        let (xx, yy) = (one - z.z - difference, one - z.z + difference);
        let (zz, ww) = (one + z.z - sum, one + z.z + sum);
        // So each of these four is a multiple of it. One whose square is at least 1 has all digits.
        let by_x_or_y = Self::if_below(xx, yy, Self([xy, yy, yz, wy]), Self([xx, xy, xz, wx]));
        let by_z_or_w = Self::if_below(zz, ww, Self([wx, wy, wz, ww]), Self([xz, yz, zz, wz]));
        let multiple = Self::if_below(zero, z.z, by_z_or_w, by_x_or_y);
        let square = zero.if_below(z.z, ww.greater(zz), yy.greater(xx));
        multiple * (zero.splat(0.5) / square.sqrt())
    }

    /// Dividing by the squared length normalises without a square root.
    #[inline(always)]
    pub fn rotation(self) -> Axes<F> {
        let [x, y, z, w] = self.0;
        let one = x.splat(1.0);
        let factor = x.splat(2.0) / self.dot(self);
        let (x2, y2, z2) = (x * factor, y * factor, z * factor);
        let (xx, yy, zz) = (x * x2, y * y2, z * z2);
        let (xy, xz, yz) = (x * y2, x * z2, y * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        Axes {
            x: Triple::new(one - (yy + zz), xy + wz, xz - wy),
            y: Triple::new(xy - wz, one - (xx + zz), yz + wx),
            z: Triple::new(xz + wy, yz - wx, one - (xx + yy)),
        }
    }
}

impl<F: Lanes> Add for Quaternion<F> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z, w]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z, self.0[3] + w])
    }
}

impl<F: Lanes> Mul<F> for Quaternion<F> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        let [x, y, z, w] = self.0;
        Self([x * factor, y * factor, z * factor, w * factor])
    }
}
