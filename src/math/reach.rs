//! Bending a limb of two bones so that its end is on a target.

use glam::{Mat3A, Vec3A};

use super::mix::part_of_turn;
use super::rotation::{axes_from, cross, shortest_turn, unit};

/// The part of its length that a limb keeps between its ends. Folded flat it would have no
/// direction, and whip round as a target passed the shoulder. An elbow closes about this far.
const FOLDED: f32 = 0.15;
/// A limb that is bent by less than this part of its length leans to its usual bend, and a pole as
/// near to the line of the limb gives way to the pose. It is far above rounding, so neither flips
/// at one, and far below any bend that an animator means.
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

/// The direction of `wanted` across `line`. The less there is of that, the more `fallback` counts.
fn side(wanted: Vec3A, fallback: Vec3A, line: Vec3A) -> Option<Vec3A> {
    let lacking = (STRAIGHT - across(wanted, line).length()).max(0.0);
    let direction = unit(across(wanted + fallback * lacking, line))?;
    // What is left of a vector so near to the line has much of its rounding along it.
    unit(across(direction, line))
}

/// Where the elbow is, along the line of a limb of length 1 and out from it. The upper bone is
/// longer than the lower by `difference`. With a `span` of 1, it is exactly on the line.
fn elbow_for(span: f32, difference: f32) -> (f32, f32) {
    let along = (span + difference / span) / 2.0;
    // Heron's formula, for the height of a triangle.
    let slack = (1.0 - span) * (1.0 + span);
    let opening = (span - difference) * (span + difference);
    let out = (slack * opening).max(0.0).sqrt() / (2.0 * span);
    (along, out)
}

impl Limb {
    /// The whole turn of the upper bone, and that of the lower. `None` if either has no length,
    /// or the target has overflowed.
    pub fn turns(&self, target: Vec3A, pole: Option<Vec3A>) -> Option<[Mat3A; 2]> {
        let (upper, lower) = (self.elbow - self.shoulder, self.hand - self.elbow);
        let length = upper.length() + lower.length();
        // In parts of the whole length, so that the rig's unit makes no difference.
        let (upper, lower) = (upper / length, lower / length);
        let difference = upper.length() - lower.length();
        let line = unit(upper + lower).or_else(|| unit(cross(upper, self.usual_bend)))?;
        let bend = side(upper, self.usual_bend, line);
        let bend = bend.unwrap_or_else(|| line.any_orthonormal_vector());
        let hinge = cross(line, bend);

        let offset = (target - self.shoulder) / length;
        if !offset.is_finite() {
            return None;
        }
        let distance = offset.length();
        let nearest = difference.abs().max(FOLDED);
        let mut swing = shortest_turn(line, offset, hinge).unwrap_or(Mat3A::IDENTITY);
        if distance < nearest {
            swing = part_of_turn(swing, distance / nearest).rotation().into();
        }
        let (new_line, swung) = (swing * line, swing * bend);
        let to_pole = pole.and_then(|pole| unit(pole - self.shoulder));
        let toward_pole = to_pole.and_then(|to_pole| side(to_pole, swung, new_line));
        let new_bend = toward_pole.unwrap_or(swung);
        let new_hinge = cross(new_line, new_bend);

        let span = distance.max(nearest).min(1.0);
        let (along, out) = elbow_for(span, difference);
        let new_upper = new_line * along + new_bend * out;
        let new_lower = new_line * span - new_upper;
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
