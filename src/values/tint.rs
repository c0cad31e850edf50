//! The attribute that colours and fades.

use glam::Vec4;

use super::attribute::{Attribute, Resolved};

/// The attribute that colours or fades an object, and all that it holds for as long as it does.
///
/// Tints multiply, and leave the [`Material`](crate::Material) as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Tint {
    /// A factor on the material's colour, as linear RGBA. Its alpha counts as the material's does.
    pub color: Vec4,
    /// From 0 to 1. Below 1, the object blends with what is behind it, whatever its material.
    pub opacity: f32,
}

impl Tint {
    /// Changes nothing.
    pub const NONE: Self = Self {
        color: Vec4::ONE,
        opacity: 1.0,
    };

    /// A colour alone.
    pub const fn color(color: Vec4) -> Self {
        Self {
            color,
            ..Self::NONE
        }
    }

    /// An opacity alone.
    pub const fn opacity(opacity: f32) -> Self {
        Self {
            opacity,
            ..Self::NONE
        }
    }
}

impl Default for Tint {
    fn default() -> Self {
        Self::NONE
    }
}

impl Attribute for Tint {
    const MAY_HOLD_IDS: bool = false;

    fn resolve(&self, inherited: &Self) -> Resolved<Self> {
        Resolved::Combined(Self {
            color: (self.color * inherited.color).clamp(Vec4::MIN, Vec4::MAX),
            opacity: self.opacity * inherited.opacity,
        })
    }

    fn is_valid(&self) -> bool {
        self.color.is_finite() && (0.0..=1.0).contains(&self.opacity)
    }
}
