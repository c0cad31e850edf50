//! Bending a limb of two bones so that its end is on a target.

use glam::{Mat3A, Vec3A};

use super::mix::part_of_turn;
use super::rotation::{axes_from, cross, shortest_turn, unit};

/// The part of its length that a limb keeps between its ends. Folded flat it would have no
/// direction, and whip round as a target passed the shoulder. An elbow closes about this far.
const FOLDED: f32 = 0.15;
/// A limb that is bent by less than this part of its length bends as it does at rest. A pole as
/// near to the line of the limb gives way to the pose. So neither flips at a rounding.
const STRAIGHT: f32 = 2e-3;

/// Where the joints of a limb are.
pub(crate) struct Limb {
    pub shoulder: Vec3A,
    pub elbow: Vec3A,
    pub hand: Vec3A,
    /// Where the elbow goes if the limb is straight. It is of length 1.
    pub usual_bend: Vec3A,
}

/// The part of `vector` that is across `direction`, which is of length 1.
pub(crate) fn across(vector: Vec3A, direction: Vec3A) -> Vec3A {
    vector - direction * vector.dot(direction)
}

impl Limb {
    /// The whole turn of the upper bone, and that of the lower. `None` if either has no length.
    pub fn turns(&self, target: Vec3A, pole: Option<Vec3A>) -> Option<[Mat3A; 2]> {
        let (upper, lower) = (self.elbow - self.shoulder, self.hand - self.elbow);
        let length = upper.length() + lower.length();
        // In parts of the whole length, so that the rig's unit makes no difference.
        let (upper, lower) = (upper / length, lower / length);
        let (upper_length, lower_length) = (upper.length(), lower.length());
        let line = unit(upper + lower).or_else(|| unit(cross(upper, self.usual_bend)))?;
        let bend = unit(across(upper + self.usual_bend * STRAIGHT, line));
        let bend = bend.unwrap_or_else(|| line.any_orthonormal_vector());

        let offset = (target - self.shoulder) / length;
        let distance = offset.length();
        let nearest = (upper_length - lower_length).abs().max(FOLDED);
        let swing = shortest_turn(line, offset, cross(line, bend)).unwrap_or(Mat3A::IDENTITY);
        let swing = match distance < nearest {
            true => part_of_turn(swing, distance / nearest).rotation().into(),
            false => swing,
        };
        let (new_line, swung) = (swing * line, swing * bend);
        let to_pole = pole.and_then(|pole| unit(pole - self.shoulder));
        let new_bend = to_pole.and_then(|pole| unit(across(pole + swung * STRAIGHT, new_line)));
        let new_bend = new_bend.unwrap_or(swung);

        // The law of cosines.
        let span = distance.max(nearest).min(1.0);
        let along = (span + (upper_length - lower_length) / span) / 2.0;
        let out = ((upper_length - along) * (upper_length + along))
            .max(0.0)
            .sqrt();
        let new_upper = new_line * along + new_bend * out;
        let new_lower = new_line * span - new_upper;
        let (hinge, new_hinge) = (cross(line, bend), cross(new_line, new_bend));
        Some([
            turn_between([upper, hinge], [new_upper, new_hinge])?,
            turn_between([lower, hinge], [new_lower, new_hinge])?,
        ])
    }
}

/// Each is a bone's direction, and the axis of the elbow.
fn turn_between([bone, hinge]: [Vec3A; 2], [new_bone, new_hinge]: [Vec3A; 2]) -> Option<Mat3A> {
    Some(axes_from(new_bone, new_hinge)? * axes_from(bone, hinge)?.transpose())
}
