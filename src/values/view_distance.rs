//! How far away an object is still drawn.

use super::attribute::{Attribute, Resolved};

/// The attribute that stops drawing beyond a distance from the camera.
///
/// The smaller limit wins, with its way of measuring; of two equal ones, the inherited.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum ViewDistance {
    /// Measured to each object that inherits it: the statues in a room.
    FromEach(f32),
    /// Measured to the object that set it: a tower and its lamps vanish together.
    FromSetter(f32),
}

impl ViewDistance {
    /// The greatest distance at which the object is drawn.
    pub fn limit(self) -> f32 {
        let (Self::FromEach(limit) | Self::FromSetter(limit)) = self;
        limit
    }
}

impl Attribute for ViewDistance {
    const MAY_HOLD_IDS: bool = false;

    fn resolve(&self, inherited: &Self) -> Resolved<Self> {
        if self.limit() < inherited.limit() {
            Resolved::Own
        } else {
            Resolved::Inherited
        }
    }

    fn is_valid(&self) -> bool {
        (0.0..f32::INFINITY).contains(&self.limit())
    }
}
