//! From a saved binder to the values that a user would have written.

use glam::Affine3A;

use super::describe::FOLLOWS;
use super::format;
use crate::math::matrix::Matrix;
use crate::skeleton::Skeleton;

use crate::values::aim::{Aim, AimLimit, Up};
use crate::values::binder::{Base, Binder};
use crate::values::blend::{BlendSource, Presence};
use crate::values::bone::{Anchor, BoneRef};
use crate::values::channels::Channels;
use crate::values::error::{Error, Result, check_length};
use crate::values::flags::Flags;

/// None, or one for each bone of `skeleton`.
pub(super) fn bone_offsets(
    found: &[Option<Affine3A>],
    skeleton: Option<&Skeleton>,
    what: &'static str,
) -> Result<Vec<Option<Matrix>>> {
    if !found.is_empty() {
        let bones = skeleton.map_or(0, Skeleton::bone_count);
        check_length(what, bones, found.len())?;
    }
    if found.iter().flatten().any(|offset| !offset.is_finite()) {
        return Err(Error::not_finite(None, format!("one of the {what}")));
    }
    Ok(found
        .iter()
        .map(|offset| offset.map(Matrix::from))
        .collect())
}

/// With the ids as they were saved.
pub(super) fn binder(found: &format::Binder) -> Binder {
    let base = match &found.base {
        format::Base::World => Base::World,
        format::Base::Anchor(found) => Base::Anchor(anchor(found)),
        format::Base::Blend(sources) => Base::Blend(sources.iter().map(blend_source).collect()),
        format::Base::Custom { rule, anchors } => {
            Base::Custom(rule.0.clone(), anchors.iter().map(anchor).collect())
        }
    };
    Binder {
        base,
        follow: FOLLOWS[found.follow as usize].0,
        aim: found.aim.as_deref().map(aim),
        channels: found.channels.as_ref().map_or(Channels::DEFAULT, |found| {
            channels(found) | Channels::TRANSFORM
        }),
        despawns_with_source: found.despawns_with_source,
        shares_pose: found.shares_pose,
        moved_by: found.moved_by.as_ref().map(bone_ref),
        grip: found.grip.as_ref().map(bone_ref),
        easing_time: 0.0,
        half_life: found.half_life,
    }
}

fn blend_source(found: &format::BlendSource) -> BlendSource {
    let source = match &found.anchor {
        Some(on) => BlendSource {
            presence: Presence::Here { bears: found.bears },
            ..BlendSource::new(anchor(on), found.weight)
        },
        None => BlendSource::gone(found.weight),
    };
    source.offset(found.offset)
}

fn aim(found: &format::Aim) -> Aim {
    let up = match found.up {
        Some(up) => Up::World(up),
        None if found.shortest_turn => Up::Free,
        None => Up::Own,
    };
    Aim {
        target: anchor(&found.target),
        axis: found.axis,
        up,
        limit: found.limit.map(|limit| match limit {
            format::AimLimit::Hinge { axis, least, most } => AimLimit::Hinge {
                axis,
                angles: least..=most,
            },
            format::AimLimit::Cone { angle } => AimLimit::Cone { angle },
        }),
    }
}

fn anchor(found: &format::Anchor) -> Anchor {
    Anchor {
        object: found.object.0,
        bone: found.bone.as_ref().map(bone_ref),
    }
}

fn bone_ref(found: &format::BoneRef) -> BoneRef<'static> {
    match found {
        format::BoneRef::Index(index) => BoneRef::Index(index.0),
        format::BoneRef::Name(name) => name.clone().into(),
    }
}

pub(super) fn channels(found: &format::Channels) -> Channels {
    let base = Channels::new(
        false,
        Flags::from_bits_retain(found.flags.0),
        found.default_attributes,
    );
    let with = found
        .with
        .iter()
        .fold(base, |all, name| all | Channels::of_key(name.0));
    found
        .without
        .iter()
        .fold(with, |all, name| all - Channels::of_key(name.0))
}
