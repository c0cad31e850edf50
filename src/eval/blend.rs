//! The weighted mean of several transforms.

use glam::{Affine3A, DMat4, DVec4, Mat3A, Quat, Vec3A, Vec4};

use crate::values::binder::BlendSource;
use crate::values::matrix::{orientation, orientation_or_guess};

/// Each place is split into a translation, a rotation and the stretch that remains. The mean
/// rotation is the principal eigenvector of Σ w·qqᵀ, which knows neither order nor sign; the other
/// two are averaged. `anchor` gives a source's anchor, whole and with any collapse undone.
#[inline]
pub(super) fn blend(
    sources: &[BlendSource],
    anchor: impl Fn(&BlendSource) -> Affine3A,
    uncollapsed: impl Fn(&BlendSource) -> Mat3A,
) -> Affine3A {
    let total: f64 = sources.iter().map(|source| f64::from(source.weight)).sum();
    let (mut translation, mut stretch, mut rotations) = (Vec3A::ZERO, Mat3A::ZERO, Rotations::None);
    for source in sources.iter().filter(|source| source.weight > 0.0) {
        let weight = (f64::from(source.weight) / total) as f32;
        let place = anchor(source) * source.offset;
        if weight == 1.0 {
            return place;
        }
        let axes = orientation(place.matrix3)
            .unwrap_or_else(|| orientation_or_guess(uncollapsed(source) * source.offset.matrix3));
        translation += place.translation * weight;
        stretch += axes.transpose() * place.matrix3 * weight;
        rotations.add(Quat::from_mat3a(&axes).into(), weight);
    }
    Affine3A { matrix3: Mat3A::from_quat(Quat::from_vec4(rotations.mean().normalize())) * stretch, translation }
}

/// Quaternions with weights. Up to two are kept as they are, since their mean has a closed form.
enum Rotations {
    None,
    One((Vec4, f32)),
    Two((Vec4, f32), (Vec4, f32)),
    Sum(DMat4),
}

fn outer((quat, weight): (Vec4, f32)) -> DMat4 {
    let quat = quat.as_dvec4();
    let scaled = quat * f64::from(weight);
    DMat4::from_cols(scaled * quat.x, scaled * quat.y, scaled * quat.z, scaled * quat.w)
}

impl Rotations {
    #[inline]
    fn add(&mut self, quat: Vec4, weight: f32) {
        let new = (quat, weight);
        *self = match *self {
            Self::None => Self::One(new),
            Self::One(a) => Self::Two(a, new),
            Self::Two(a, b) => Self::Sum(outer(a) + outer(b) + outer(new)),
            Self::Sum(sum) => Self::Sum(sum + outer(new)),
        };
    }

    /// Of any length.
    #[inline]
    fn mean(&self) -> Vec4 {
        match *self {
            Self::None => Vec4::W,
            Self::One((quat, _)) => quat,
            Self::Two(a, b) => {
                let ((heavy, more), (light, less)) = if a.1 >= b.1 { (a, b) } else { (b, a) };
                let (lead, cosine) = (more - less, heavy.dot(light));
                let gap = (lead * lead + 4.0 * more * less * cosine * cosine).sqrt();
                if gap > 1e-7 {
                    heavy * (lead + gap) + light * (2.0 * less * cosine)
                } else {
                    principal(outer(a) + outer(b))
                }
            }
            Self::Sum(sum) => principal(sum),
        }
    }
}

/// Squares the matrix, whose trace is 1, until one eigenvector is left. If several tie, the result
/// is one of their mixes, and depends on the matrix alone.
#[inline(never)]
fn principal(mut matrix: DMat4) -> Vec4 {
    let diagonal = |m: &DMat4| DVec4::new(m.x_axis.x, m.y_axis.y, m.z_axis.z, m.w_axis.w);
    for _ in 0..26 {
        matrix *= matrix;
        let trace = diagonal(&matrix).element_sum();
        matrix *= trace.recip();
        if trace > 1.0 - 1e-5 && trace < 1.0 + 1e-5 {
            break;
        }
    }
    matrix.col(diagonal(&matrix).max_position()).as_vec4()
}
