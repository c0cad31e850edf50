//! Rectangles, for 2D bounds and clipping.

use glam::Vec2;

use super::attribute::{Attribute, Resolved};

/// A rectangle along the X and Y axes. It is empty unless `min` is below `max` on both.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Rect {
    /// The corner with the least coordinates.
    pub min: Vec2,
    /// The corner with the greatest coordinates.
    pub max: Vec2,
}

impl Rect {
    /// From the least corner and the size.
    pub const fn from_xywh(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self {
            min: Vec2::new(x, y),
            max: Vec2::new(x + width, y + height),
        }
    }

    /// The part in both. It may be empty.
    #[inline]
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
        }
    }

    /// Whether they share some area. Touching is not overlapping.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        let both = self.intersection(other);
        both.min.cmplt(both.max).all()
    }

    pub(crate) fn is_finite(self) -> bool {
        self.min.is_finite() && self.max.is_finite()
    }
}

/// The attribute that limits drawing to a rectangle in world X and Y. Nested clips intersect.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct ClipRect(pub Rect);

impl Attribute for ClipRect {
    fn resolve(&self, inherited: &Self) -> Resolved<Self> {
        match Self(self.0.intersection(inherited.0)) {
            both if both == *inherited => Resolved::Inherited,
            both => Resolved::Combined(both),
        }
    }

    fn is_valid(&self) -> bool {
        self.0.is_finite()
    }
}
