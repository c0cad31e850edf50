//! Aims and their limits, by angles in `f64`.

use std::f64::consts::{PI, TAU};
use std::ops::RangeInclusive;

use bindery::glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use bindery::*;

use crate::maths::{Eye, NEAR_POLE, axes};
use crate::naive::{Object, Own};
use crate::writes::require;

/// The object's own axis that points, and a second one across it: its top, or on a hinge, where a
/// quarter turn takes the first. `None` if the aim is not valid.
pub fn own_directions(object: &Object, aim: &Aim) -> Option<[DVec3; 2]> {
    let front = object
        .skeleton
        .as_ref()
        .map_or(Vec3::NEG_Z, Skeleton::front);
    let axis = aim.axis.unwrap_or(front).as_dvec3().try_normalize()?;
    match &aim.limit {
        Some(AimLimit::Hinge {
            axis: hinge,
            angles,
        }) => {
            require(angles.start().is_finite() && !angles.is_empty())?;
            let hinge = hinge.as_dvec3().normalize();
            let across = |axis: DVec3| axis.reject_from(hinge).try_normalize();
            let ahead = across(axis).or(across(DVec3::X).filter(|_| aim.axis.is_none()))?;
            Some([ahead, hinge.cross(ahead)])
        }
        Some(AimLimit::Cone { angle }) if !(0.0..f32::INFINITY).contains(angle) => None,
        _ => Some([axis, if axis.y == 0.0 { DVec3::Y } else { DVec3::Z }]),
    }
}

impl Eye<'_> {
    /// What `unaimed` gives, turned about its own position.
    pub fn aimed(
        self,
        object: &Object,
        aim: &Aim,
        unaimed: impl Fn(Self) -> Option<DAffine3>,
    ) -> Option<DAffine3> {
        let world = unaimed(self)?;
        let offset = self.anchor(object, &aim.target)?.translation - world.translation;
        // The model's own solves have more digits than the scene's, and may cancel where those do not.
        let is_solved = self.moment.is_some() && !matches!(self.local(object), Own::Written(_));
        let is_exact = !is_solved && object.easing.is_none() && object.grip().is_none();
        require(offset != DVec3::ZERO || is_exact)?;
        let is_hinged = matches!(aim.limit, Some(AimLimit::Hinge { .. }));
        if offset == DVec3::ZERO && !is_hinged {
            return Some(world);
        }
        let noise = NEAR_POLE * (1.0 + world.translation.length());
        require(offset == DVec3::ZERO || offset.length() > noise)?;

        let [axis, top] = own_directions(object, aim)?;
        let own_axes = |matrix: DAffine3| axes(matrix.matrix3 * axis, matrix.matrix3 * top);
        let shape = match own_axes(world)? {
            Some(_) => world,
            None => unaimed(Self {
                unflattened: true,
                ..self
            })?,
        };
        let turn = turn_to_aim(aim, [axis, top], shape.matrix3, offset, noise)?;
        Some(DAffine3 {
            matrix3: turn * world.matrix3,
            ..world
        })
    }
}

/// The turn that points `axis` of what has the axes `shape` along `offset`, as far as the aim lets it.
pub fn turn_to_aim(
    aim: &Aim,
    [axis, top]: [DVec3; 2],
    shape: DMat3,
    offset: DVec3,
    noise: f64,
) -> Option<DMat3> {
    let own = axes(shape * axis, shape * top)??;
    let toward = |direction: DVec3| {
        let up = match aim.up {
            Up::Own => shape * top,
            Up::World(up) => up.as_dvec3(),
            _ => {
                require(own.z_axis.dot(direction) > NEAR_POLE - 1.0)?;
                DQuat::from_rotation_arc(own.z_axis, direction) * own.y_axis
            }
        };
        Some(axes(direction, up)?? * own.transpose())
    };
    Some(match &aim.limit {
        Some(AimLimit::Hinge { angles, .. }) => on_hinge(own, offset, angles, noise)?,
        Some(AimLimit::Cone { angle }) => toward(in_cone(own.z_axis, offset, (*angle).into())?)?,
        _ => toward(offset.normalize())?,
    })
}

/// The turn from the Z of `own` toward its Y.
fn on_hinge(own: DMat3, offset: DVec3, angles: &RangeInclusive<f32>, noise: f64) -> Option<DMat3> {
    let (ahead, aside) = (offset.dot(own.z_axis), offset.dot(own.y_axis));
    let wanted = match offset == DVec3::ZERO {
        true => 0.0,
        false => (ahead.hypot(aside) > noise).then(|| aside.atan2(ahead))?,
    };
    let (least, most) = (f64::from(*angles.start()), f64::from(*angles.end()));
    let past_least = (wanted - least).rem_euclid(TAU);
    let (beyond, short) = (past_least - (most - least), TAU - past_least);
    let angle = if beyond <= 0.0 {
        wanted
    } else {
        require((beyond - short).abs() > NEAR_POLE)?;
        if beyond < short { most } else { least }
    };
    Some(DMat3::from_axis_angle(own.z_axis.cross(own.y_axis), angle))
}

fn in_cone(middle: DVec3, offset: DVec3, limit: f64) -> Option<DVec3> {
    let wanted = middle.angle_between(offset);
    if wanted <= limit {
        return Some(offset.normalize());
    }
    require(wanted < PI - NEAR_POLE)?;
    let side = offset.reject_from(middle).normalize_or_zero();
    Some(middle * limit.cos() + side * limit.sin())
}
