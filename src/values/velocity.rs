//! How fast an object moves.

use glam::Vec3;

/// An object's motion over one step, in world axes: what a physics body takes when it is let go.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity {
    /// Of its origin, or of the point asked for, in units a second.
    pub linear: Vec3,
    /// The axis that it turns about, times radians a second. It takes the short way round.
    pub angular: Vec3,
}
