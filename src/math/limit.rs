//! Keeping a turn within a hinge's angles, or within a cone.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use glam::{Mat3A, Vec2, Vec3A};

use super::rotation::{FLAT, axes_from, axes_unless_flat, unit};

/// The limit of an aim, with its sines taken.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Hinge(Hinge),
    Cone(Cone),
}

/// The cosine and the sine of an angle.
fn direction_at(angle: f64) -> Vec2 {
    let (sine, cosine) = libm::sincos(angle);
    Vec2::new(cosine as f32, sine as f32)
}

/// The directions within some angle of a middle one.
#[derive(Clone, Copy)]
pub(crate) struct Cone {
    /// The cosine and the sine of that angle, which is at most half a turn.
    edge: Vec2,
}

impl Cone {
    pub fn new(angle: f64) -> Self {
        let edge = match angle < PI {
            true => direction_at(angle),
            false => Vec2::NEG_X,
        };
        Self { edge }
    }

    /// Whether it holds a direction with this cosine to its middle and this sine, which is not negative.
    fn holds(&self, cosine: f32, sine: f32) -> bool {
        let is_behind = cosine < 0.0 && self.edge.x > 0.0;
        sine * self.edge.x <= cosine * self.edge.y && !is_behind
    }

    /// The direction on its edge that is nearest to `wanted`, or `None` if that is inside. The
    /// cone's middle is the Z of `axes`.
    pub fn nearest_on_edge(&self, axes: &Mat3A, wanted: Vec3A) -> Option<Vec3A> {
        let wanted = axes.transpose() * unit(wanted)?;
        let sine = wanted.truncate().length();
        if self.holds(wanted.z, sine) {
            return None;
        }
        // Right behind, every side is as near, and a head would turn rather than tip over.
        let side = match sine > FLAT {
            true => wanted.truncate() / sine,
            false => Vec2::X,
        };
        Some(*axes * Vec3A::from((side * self.edge.y).extend(self.edge.x)))
    }
}

/// Turns about one of an object's own axes.
#[derive(Clone, Copy)]
pub(crate) struct Hinge {
    /// In the object's axes, across the hinge: where it points, and a quarter turn on from there.
    ahead: Vec3A,
    aside: Vec3A,
    /// The angles that it may take are those of `spread` about this one.
    middle: Vec2,
    spread: Cone,
}

impl Hinge {
    /// `None` if the object points along the hinge, and so could not turn toward anything.
    pub fn new(axis: Vec3A, pointing: Vec3A, angles: &RangeInclusive<f32>) -> Option<Self> {
        let axes = axes_from(axis, pointing)?;
        let (least, most) = (f64::from(*angles.start()), f64::from(*angles.end()));
        Some(Self {
            ahead: axes.y_axis,
            aside: -axes.x_axis,
            middle: direction_at((least + most) / 2.0),
            spread: Cone::new((most - least) / 2.0),
        })
    }

    /// For an object with these axes: a rotation whose Z is ahead and whose Y is aside. It is made
    /// of those two, so a mirror reverses the hinge, and a sprite needs no depth.
    pub fn plane(&self, axes: &Mat3A) -> Option<Mat3A> {
        axes_unless_flat(*axes * self.ahead, *axes * self.aside)
    }

    /// The turn within `plane` toward `offset`, each of whose numbers may be off by `noise`.
    pub fn turn(&self, plane: &Mat3A, offset: Vec3A, noise: f32) -> Mat3A {
        let across = (plane.transpose() * offset).with_x(0.0);
        let size = |vector: Vec3A| vector.abs().max_element();
        let is_off_axis = size(across) > noise + FLAT * size(offset);
        let wanted = unit(across).filter(|_| is_off_axis);
        let wanted = wanted.map_or(Vec2::X, |wanted| Vec2::new(wanted.z, wanted.y));
        let Vec2 { x: cosine, y: sine } = self.allowed(wanted);
        let turned = Mat3A::from_cols(
            plane.x_axis,
            plane.y_axis * cosine - plane.z_axis * sine,
            plane.z_axis * cosine + plane.y_axis * sine,
        );
        turned * plane.transpose()
    }

    fn allowed(&self, wanted: Vec2) -> Vec2 {
        let cosine = self.middle.dot(wanted);
        let sine = self.middle.perp_dot(wanted);
        if self.spread.holds(cosine, sine.abs()) {
            return wanted;
        }
        let side = if sine < 0.0 { -1.0 } else { 1.0 };
        self.middle.rotate(self.spread.edge * Vec2::new(1.0, side))
    }
}
