//! From the saved form of an object's own values to checked ones.

use std::sync::Arc;

use super::build::Assets;
use super::{format, spelling};
use crate::eval::AnyValue;
use crate::math::local::{AnyTransform, Local};
use crate::math::matrix::Matrix;
use crate::math::transform::Transform;
use crate::skeleton::{Posture, Skeleton, Skin};
use crate::values::drawable::Drawable;
use crate::values::error::{Error, Result, check_length};
use crate::values::flags::{Flags, OwnFlags};
use crate::values::id::ObjectId;
use crate::values::json::Whole;

/// `what` it is, for the error.
pub(crate) fn local(found: spelling::Local, what: &str) -> Result<Local> {
    let local = Local::from(AnyTransform::from(found));
    match local.matrix.is_finite() {
        true => Ok(local),
        false => Err(Error::not_finite(None, what)),
    }
}

pub(crate) fn flags(Whole(on): Whole<u32>, Whole(off): Whole<u32>) -> Result<OwnFlags> {
    if on & off != 0 {
        return Err(Error::file("a flag is both on and off"));
    }
    Ok(OwnFlags {
        on: Flags::from_bits_retain(on),
        off: Flags::from_bits_retain(off),
    })
}

pub(crate) fn check_attribute(object: ObjectId, value: &Arc<dyn AnyValue>) -> Result<()> {
    let attribute = value.key().type_name;
    match value.is_acceptable() {
        true => Ok(()),
        false => Err(Error::BadAttribute { object, attribute }),
    }
}

/// `group` is the new id of its leader.
pub(crate) fn drawable(found: &format::Drawable, group: Option<ObjectId>) -> Drawable {
    Drawable {
        mesh: found.mesh,
        layer: found.layer.0,
        order: found.order.0,
        group,
        rect: found.rect,
    }
}

pub(crate) fn skeleton(found: &format::Skeleton) -> Result<Skeleton> {
    let own = |bone: &format::Bone| Transform {
        translation: bone.translation,
        rotation: bone.rotation,
        scale: bone.scale,
    };
    let mut builder = Skeleton::builder();
    for bone in &found.bones {
        builder = builder.bone_by_index(&bone.name, bone.parent.map(|parent| parent.0), own(bone));
    }
    for socket in &found.sockets {
        let bone = socket
            .parent
            .ok_or_else(|| Error::file(format!("socket {:?} has no parent", socket.name)))?;
        builder = builder.socket(&socket.name, bone.0, own(socket));
    }
    for (alias, bone) in &found.aliases {
        builder = builder.alias(alias, bone.0);
    }
    if let Some(front) = found.front {
        builder = builder.front(front);
    }
    builder.build()
}

pub(crate) fn skin(found: &format::Skin, assets: &Assets) -> Result<Skin> {
    let joints = found
        .joints
        .iter()
        .map(|&(Whole(bone), inverse)| (bone, inverse));
    Skin::new(assets.skeleton(found.skeleton)?, joints)
}

pub(crate) fn posture(bones: &[format::PosedBone], skeleton: &Skeleton) -> Result<Posture> {
    check_length("bones in the pose", skeleton.bone_count(), bones.len())?;
    with_bones(
        Posture::at_rest(skeleton),
        skeleton,
        bones.iter().enumerate(),
    )
}

/// `posture`, with other transforms for some of its bones.
pub(crate) fn with_bones<'a>(
    mut posture: Posture,
    skeleton: &Skeleton,
    bones: impl Iterator<Item = (usize, &'a format::PosedBone)>,
) -> Result<Posture> {
    let count = skeleton.bone_count();
    posture.in_model_space.resize(count, false);
    for (bone, posed) in bones {
        if bone >= count {
            return Err(Error::file(format!(
                "the skeleton has no bone {bone} to pose"
            )));
        }
        posture.locals.set(bone, posed_bone(posed, bone)?);
        posture.in_model_space[bone] = posed.model_space;
    }
    let is_astray = |&bone: &usize| {
        let parent = skeleton
            .parent(bone)
            .filter(|_| posture.in_model_space[bone]);
        parent.is_some_and(|parent| !posture.in_model_space[parent])
    };
    if let Some(bone) = (0..count).find(is_astray) {
        return Err(Error::file(format!(
            "bone {bone} is in model space, and its parent is not"
        )));
    }
    if !posture.in_model_space.contains(&true) {
        posture.in_model_space.clear();
    }
    Ok(posture)
}

fn posed_bone(posed: &format::PosedBone, bone: usize) -> Result<Local> {
    let local = Local::from(AnyTransform::from(posed.local));
    let rotation = posed
        .rotation
        .map(|rotation| Matrix::from(&Transform::from_rotation(rotation)));
    if !local.matrix.is_finite() || rotation.is_some_and(|rotation| !rotation.is_finite()) {
        return Err(Error::not_finite(None, format!("bone {bone}")));
    }
    Ok(rotation.map_or(local, |rotation| Local::flat(local.matrix, rotation.axes())))
}
