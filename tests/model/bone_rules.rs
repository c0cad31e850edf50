//! What binders make of bones, by angles and quaternions in `f64`.

use std::cell::Cell;

use bindery::glam::{DAffine3, DMat3, DQuat, DVec3};
use bindery::*;

use crate::aims::{own_directions, turn_to_aim};
use crate::bone_binders::OnBone;
use crate::maths::{Eye, NEAR_POLE, is_regular};
use crate::mixing::{rotation_of, toward};
use crate::naive::{Object, Own, index, rest_between, upward};
use crate::reads::Tally;
use crate::time::relative;
use crate::writes::require;

/// The part of its length that a limb keeps between its ends, as `BoneBinder::reach` says.
const FOLDED: f64 = 0.15;

thread_local! {
    /// Of the bones that a binder turns, at any moment.
    pub static BOUND_BONES: Cell<Tally> = const { Cell::new(Tally::NONE) };
}

fn with_axes(matrix: DAffine3, matrix3: DMat3) -> DAffine3 {
    DAffine3 { matrix3, ..matrix }
}

fn rest_rotation(skeleton: &Skeleton, bone: usize) -> DQuat {
    skeleton.rest_pose()[bone].rotation.as_dquat().normalize()
}

fn quat_of(matrix: DMat3) -> Option<DQuat> {
    Some(DQuat::from_mat3(&rotation_of(matrix)?))
}

/// `None` near half a turn, where either way round is as short.
fn part_of(turn: DQuat, share: f64) -> Option<DQuat> {
    require(share == 1.0 || turn.w.abs() > NEAR_POLE)?;
    Some(DQuat::IDENTITY.slerp(turn, share).normalize())
}

/// Between directions of length 1. `None` if they are nearly opposite.
fn arc(from: DVec3, to: DVec3) -> Option<DQuat> {
    require((from + to).length() > NEAR_POLE)?;
    let axis = from.cross(to).try_normalize().unwrap_or(DVec3::X);
    Some(DQuat::from_axis_angle(
        axis,
        from.cross(to).length().atan2(from.dot(to)),
    ))
}

/// The direction of `vector` across `line`, if there is clearly one.
fn across(vector: DVec3, line: DVec3) -> Option<DVec3> {
    let side = vector.reject_from(line);
    (side.length() > NEAR_POLE).then(|| side.normalize())
}

/// The whole turn of the upper bone, and that of the lower. All is relative to the shoulder.
fn turns_of_limb(
    [elbow, hand]: [DVec3; 2],
    target: DVec3,
    pole: Option<DVec3>,
) -> Option<[DQuat; 2]> {
    let length = elbow.length() + elbow.distance(hand);
    let [upper, lower, target] = [elbow, hand - elbow, target].map(|vector| vector / length);
    let (a, b) = (upper.length(), lower.length());
    require(a.min(b).min((upper + lower).length()) > NEAR_POLE)?;
    let line = hand.normalize();
    let bend = across(upper, line)?;

    let nearest = (a - b).abs().max(FOLDED);
    require(target.length() > NEAR_POLE)?;
    let swing = arc(line, target.normalize())?;
    let mut carry = part_of(swing, (target.length() / nearest).min(1.0))?;
    if let Some(pole) = pole {
        require(pole.length() > NEAR_POLE)?;
        let (line, from) = (carry * line, carry * bend);
        let to = across(pole.normalize(), line)?;
        carry = DQuat::from_axis_angle(line, from.cross(to).dot(line).atan2(from.dot(to))) * carry;
    }

    let span = target.length().clamp(nearest, 1.0);
    let angle_opposite = |far: f64, near: f64| {
        let cosine = (near * near + span * span - far * far) / (2.0 * near * span);
        cosine.clamp(-1.0, 1.0).acos()
    };
    let turn = |bone: DVec3, angle: f64| {
        let posed = bone.dot(bend).atan2(bone.dot(line));
        carry * DQuat::from_axis_angle(line.cross(bend), angle - posed)
    };
    Some([
        turn(upper, angle_opposite(b, a)),
        turn(lower, -angle_opposite(a, b)),
    ])
}

impl Eye<'_> {
    /// Where a bone is that a binder turns or has above it, if this is one. It is `None` inside where
    /// rounding decides.
    pub fn bound_bone(self, object: &Object, bone: usize) -> Option<Option<DAffine3>> {
        let skeleton = object.skeleton.as_ref()?;
        upward(skeleton, bone).find_map(|above| self.naive.turner(object.id, above))?;
        let parent = self.at(object.id, skeleton.parent(bone));
        let local = self.on_parent(object, bone);
        if self.naive.turner(object.id, bone).is_some() && !self.unflattened {
            BOUND_BONES.set(BOUND_BONES.get().counting(local.is_some()));
        }
        Some(parent.zip(local).map(|(parent, local)| parent * local))
    }

    /// The bone's transform as it was written, relative to its parent.
    fn written(self, object: &Object, bone: usize) -> Own {
        let skeleton = object.skeleton.as_ref().unwrap();
        let (own, above) = self.posed(object, bone);
        let Some(parent) = skeleton.parent(bone).filter(|_| above.is_none()) else {
            return own;
        };
        let parent = self.posed(object, parent).0.matrix(false);
        match parent.and_then(|parent| is_regular(parent.matrix3)) {
            Some(false) => Own::Written(skeleton.rest_pose()[bone]),
            _ => relative(parent, own.matrix(false)),
        }
    }

    fn written_matrix(self, object: &Object, bone: usize) -> Option<DAffine3> {
        self.written(object, bone).matrix(self.unflattened)
    }

    /// The same, once a binder has turned it.
    fn on_parent(self, object: &Object, bone: usize) -> Option<DAffine3> {
        let Some((_, one)) = self.naive.turner(object.id, bone) else {
            return self.written_matrix(object, bone);
        };
        let weight = match self.moment.filter(|_| object.past.was_there) {
            Some((part, _)) => one.past_weight + (one.weight() - one.past_weight) * f64::from(part),
            None => one.weight(),
        };
        let skeleton = object.skeleton.as_ref()?;
        let is_reach = matches!(one.binder.rule, BoneRule::Reach(_));
        let posed = match one.binder.starts_at_rest && !is_reach {
            true => self.turned_to(object, bone, rest_rotation(skeleton, bone))?,
            false => self.written_matrix(object, bone)?,
        };
        if weight == 0.0 {
            return Some(posed);
        }
        if one.copies_a_turn() {
            let rotation = self.copied(one, rest_rotation(skeleton, bone))?;
            return toward(posed, self.turned_to(object, bone, rotation)?, weight);
        }

        let claimed = one.claimed(skeleton)?;
        let above = self.at(object.id, skeleton.parent(claimed[0]))?;
        if !is_regular(above.matrix3)? {
            return Some(posed);
        }
        let solved = match &one.binder.rule {
            BoneRule::Reach(reach) => {
                let turns = self.reached(object, reach, &claimed, above)?;
                let turn = turns[claimed.iter().position(|&joint| joint == bone)?];
                let turn = DMat3::from_quat(part_of(turn, weight)?);
                return Some(with_axes(posed, turn * posed.matrix3));
            }
            BoneRule::Aim(aim) => self.bone_aimed(object, bone, aim, [above, posed])?,
            _ => {
                let own = (above * posed).matrix3;
                let turn = self.rotation_at(one.target())? * rotation_of(own)?.transpose();
                above.inverse() * with_axes(self.spot(one.target())?, turn * own)
            }
        };
        toward(posed, solved, weight)
    }

    fn spot(self, anchor: &Anchor) -> Option<DAffine3> {
        self.at(anchor.object, index(anchor))
    }

    fn rotation_at(self, anchor: &Anchor) -> Option<DMat3> {
        self.rotation(|eye| eye.spot(anchor))
    }

    /// The bone's own transform, with another rotation.
    fn turned_to(self, object: &Object, bone: usize, rotation: DQuat) -> Option<DAffine3> {
        let own = self.written(object, bone);
        let matrix = own.matrix(self.unflattened)?;
        let scale = match own {
            Own::Written(parts) if !self.unflattened => parts.scale.as_dvec3(),
            _ if matrix.matrix3 == DMat3::ZERO => DVec3::ZERO,
            _ => {
                let stretch = rotation_of(matrix.matrix3)?.transpose() * matrix.matrix3;
                DVec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z)
            }
        };
        Some(DAffine3::from_scale_rotation_translation(
            scale,
            rotation,
            matrix.translation,
        ))
    }

    /// The rotation that a roll or a rotation gives a bone, in the steps of VRM's specification.
    fn copied(self, one: &OnBone, rest: DQuat) -> Option<DQuat> {
        let (mut id, mut bone) = (one.target().object, index(one.target())?);
        while let Some((wearer, theirs, _)) = self.naive.worn_on(id, bone) {
            (id, bone) = (wearer, theirs);
        }
        let source = &self.naive.objects[&id];
        let source_rest = rest_rotation(source.skeleton.as_ref()?, bone);
        let rotation = match self.written(source, bone) {
            Own::Written(parts) if self.naive.turner(id, bone).is_none() => {
                parts.rotation.as_dquat().normalize()
            }
            _ => quat_of(self.on_parent(source, bone)?.matrix3)?,
        };
        let delta = source_rest.inverse() * rotation;
        let BoneRule::Roll { axis, .. } = one.binder.rule else {
            return Some(rest * delta);
        };
        let in_parent = source_rest * delta * source_rest.inverse();
        let in_bone = rest.inverse() * in_parent * rest;
        let axis = axis.as_dvec3().normalize();
        Some(rest * arc(axis, in_bone * axis)?.inverse() * in_bone)
    }

    /// In the space of the parent, which is at `above`.
    fn bone_aimed(
        self,
        object: &Object,
        bone: usize,
        aim: &Aim,
        [above, posed]: [DAffine3; 2],
    ) -> Option<DAffine3> {
        let target = self.spot(&aim.target)?.translation;
        let offset = above.inverse().transform_point3(target) - posed.translation;
        let noise = NEAR_POLE * (1.0 + posed.translation.length());
        require(offset.length() > noise)?;
        let mut aim = aim.clone();
        if let Up::World(up) = &mut aim.up {
            *up = (above.matrix3.inverse() * up.as_dvec3()).as_vec3();
        }
        let mut shape = posed.matrix3;
        if aim.axis.is_none() {
            shape *= rest_between(object.skeleton.as_ref()?, bone, None)
                .matrix3
                .inverse();
        }
        // No turn shows on a bone of no size.
        if shape == DMat3::ZERO {
            return Some(posed);
        }
        let turn = turn_to_aim(&aim, own_directions(object, &aim)?, shape, offset, noise)?;
        Some(with_axes(posed, turn * posed.matrix3))
    }

    /// The turn of each of the three `joints`, in its parent's space.
    fn reached(
        self,
        object: &Object,
        reach: &Reach,
        joints: &[usize],
        above: DAffine3,
    ) -> Option<[DQuat; 3]> {
        let skeleton = object.skeleton.as_ref()?;
        let between = |top: usize, bone: usize| {
            let bones = upward(skeleton, bone).skip(1);
            let mut bones = bones.take_while(|&bone| bone != top);
            bones.try_fold(DAffine3::IDENTITY, |below, bone| {
                Some(self.on_parent(object, bone)? * below)
            })
        };
        let upper = self.written_matrix(object, joints[0])?;
        if upper.matrix3 == DMat3::ZERO {
            return Some([DQuat::IDENTITY; 3]);
        }
        let over_lower = upper * between(joints[0], joints[1])?;
        let lower = over_lower * self.written_matrix(object, joints[1])?;
        let over_end = lower * between(joints[1], joints[2])?;
        let end = self.written_matrix(object, joints[2])?;
        if over_end.matrix3 == DMat3::ZERO && lower.matrix3 == DMat3::ZERO {
            return Some([DQuat::IDENTITY; 3]);
        }

        let from_shoulder = |anchor| {
            let world = self.spot(anchor)?.translation;
            Some(above.inverse().transform_point3(world) - upper.translation)
        };
        let pole = match &reach.pole {
            Some(pole) => Some(from_shoulder(pole)?),
            None => None,
        };
        let limb = [lower, over_end * end].map(|joint| joint.translation - upper.translation);

        // The elbow bends in its parent's axes, which may mirror.
        let side = crate::maths::side(over_lower.matrix3)?;
        let axes =
            rotation_of(over_lower.matrix3)? * DMat3::from_diagonal(DVec3::new(side, 1.0, 1.0));
        let turns_toward = |goal| {
            let [upper, lower] = turns_of_limb(limb, goal, pole)?;
            let bend = axes.transpose() * DMat3::from_quat(upper.inverse() * lower) * axes;
            Some((upper, lower, bend))
        };
        // Where those axes are uneven, the hand lands elsewhere, and the goal is moved once by as much.
        let goal = from_shoulder(&reach.target)?;
        let (upper_turn, lower_turn, bend) = turns_toward(goal)?;
        let mut miss = DVec3::ZERO;
        if is_regular(over_lower.matrix3)? {
            let forearm = limb[1] - limb[0];
            let bent = over_lower.matrix3 * bend * over_lower.matrix3.inverse() * forearm;
            miss = upper_turn * bent - lower_turn * forearm;
        }
        let (upper_turn, lower_turn, bend) = turns_toward(goal - miss)?;
        let mut end_turn = DQuat::IDENTITY;
        if reach.takes_rotation {
            let parent = above.matrix3 * DMat3::from_quat(lower_turn) * over_end.matrix3;
            require(is_regular(parent)?)?;
            let wanted = parent.inverse() * self.rotation_at(&reach.target)?;
            end_turn = quat_of(wanted)? * quat_of(end.matrix3)?.inverse();
        }
        Some([upper_turn, DQuat::from_mat3(&bend), end_turn])
    }
}
