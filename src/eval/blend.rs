//! The weighted mean of several transforms.
//!
//! Each is split into a translation, a rotation and the stretch that remains. Translations and
//! stretches are averaged. The mean rotation is the principal eigenvector of Σ w·qqᵀ, which knows
//! neither order nor sign. As qqᵀ is linear in the rotation matrix, Σ w·R holds all that is needed.

use glam::{Affine3A, DMat3, DMat4, DQuat, DVec4, Mat3A, Vec3A};

use crate::values::binder::BlendSource;

pub(super) struct Blend {
    /// Makes the weights add up to 1.
    factor: f64,
    count: usize,
    last: Affine3A,
    translation: Vec3A,
    /// The stretch is the sum of these two. Most places need only the first.
    scale: f32,
    stretch: Option<Mat3A>,
    rotations: Mat3A,
    /// The same sum, for three sources or more: in `f32`, their order would decide a tie.
    exact: Option<DMat3>,
}

impl Blend {
    #[inline(always)]
    pub fn new(sources: &[BlendSource]) -> Self {
        let factor = sources
            .iter()
            .map(|source| f64::from(source.weight))
            .sum::<f64>()
            .recip();
        let (zero, exact) = (Mat3A::ZERO, (sources.len() > 2).then_some(DMat3::ZERO));
        Self {
            factor,
            count: 0,
            last: Affine3A::ZERO,
            translation: Vec3A::ZERO,
            scale: 0.0,
            stretch: None,
            rotations: zero,
            exact,
        }
    }

    /// Takes each source whose weight is above zero. `rotation` finds the one in a stretched place.
    #[inline(always)]
    pub fn add(&mut self, place: Affine3A, weight: f32, rotation: impl FnOnce() -> Mat3A) {
        let share = (f64::from(weight) * self.factor) as f32;
        (self.count, self.last) = (self.count + 1, place);
        self.translation += place.translation * share;
        let weighted = if let Some(scale) = even_scale(place.matrix3) {
            self.scale += scale * share;
            place.matrix3 * (share / scale)
        } else {
            let weighted = rotation() * share;
            *self.stretch.get_or_insert(Mat3A::ZERO) += weighted.transpose() * place.matrix3;
            weighted
        };
        self.rotations += weighted;
        if let Some(exact) = &mut self.exact {
            *exact += weighted.as_dmat3();
        }
    }

    #[inline(always)]
    pub fn mean(&self) -> Affine3A {
        if self.count == 1 {
            return self.last;
        }
        // The sum of two is the mean rotation, after a squeeze by `gap` across the axis that
        // turns one into the other. The right mix with its cofactors undoes that.
        let Mat3A {
            x_axis: x,
            y_axis: y,
            z_axis: z,
        } = self.rotations;
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let gap = x.dot(cofactors.x_axis).sqrt();
        let rotation = if self.count == 2 && gap > 0.01 {
            (self.rotations * gap + cofactors) * (gap * (1.0 + gap)).recip()
        } else {
            principal(self.exact.unwrap_or_else(|| self.rotations.as_dmat3()))
        };
        let scaled = rotation * self.scale;
        Affine3A {
            matrix3: self
                .stretch
                .map_or(scaled, |stretch| scaled + rotation * stretch),
            translation: self.translation,
        }
    }
}

/// The scale of a matrix that, within rounding, only rotates and scales evenly.
#[inline(always)]
fn even_scale(
    Mat3A {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    }: Mat3A,
) -> Option<f32> {
    let square = z.length_squared();
    let scale = square.sqrt();
    let error = (x.cross(y) - z * scale).abs() + (y.cross(z) - x * scale).abs();
    (error.cmplt(Vec3A::splat(4e-6 * square)).all() && square > 1e-20).then_some(scale)
}

/// Squares Σ w·qqᵀ, whose trace is 1, until one eigenvector is left. If several tie, the result is
/// one of their mixes.
#[inline(never)]
fn principal(
    DMat3 {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    }: DMat3,
) -> Mat3A {
    let (xy, xz, yz, xw, yw, zw) = (
        x.y + y.x,
        x.z + z.x,
        y.z + z.y,
        y.z - z.y,
        z.x - x.z,
        x.y - y.x,
    );
    let mut matrix = 0.25
        * DMat4::from_cols_array_2d(&[
            [1.0 + x.x - y.y - z.z, xy, xz, xw],
            [xy, 1.0 - x.x + y.y - z.z, yz, yw],
            [xz, yz, 1.0 - x.x - y.y + z.z, zw],
            [xw, yw, zw, 1.0 + x.x + y.y + z.z],
        ]);
    let diagonal = |m: &DMat4| DVec4::new(m.x_axis.x, m.y_axis.y, m.z_axis.z, m.w_axis.w);
    for _ in 0..13 {
        matrix *= matrix;
        let purity = diagonal(&matrix).element_sum();
        matrix *= matrix;
        matrix *= diagonal(&matrix).element_sum().recip();
        if purity > 0.98 {
            break;
        }
    }
    let quat = matrix.col(diagonal(&matrix).max_position());
    Mat3A::from_quat(DQuat::from_vec4(quat.normalize_or(DVec4::W)).as_quat())
}
