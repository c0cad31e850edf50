//! From the fields of one change to checked values, with the receiver's ids.

use std::sync::Arc;

use smallvec::SmallVec;

use super::compare::Side;
use super::format::{self, Change, Field};
use super::plan::Outlook;
use crate::eval::{AnyValue, Easing};
use crate::graph::Kept;
use crate::math::local::Local;
use crate::save::build::Assets;
use crate::save::ids::with_mapped_ids;
use crate::save::registry::{ATTRIBUTES, RULES};
use crate::save::{binders, bone_binders, format as saved, time, values};
use crate::scene::{check_rect, check_saved_binder};
use crate::skeleton::{Posture, Skeleton, Skin};
use crate::values::binder::{Base, Binder};
use crate::values::channels::ChannelBinder;
use crate::values::drawable::Drawable;
use crate::values::error::{Error, Result};
use crate::values::flags::OwnFlags;
use crate::values::id::ObjectId;
use crate::values::json::Whole;
use crate::work;

/// What one object is given. Each `None` leaves that part as it is.
#[derive(Default)]
pub(super) struct Write {
    pub object: ObjectId,
    pub created: Option<u32>,
    pub local: Option<Local>,
    pub flags: Option<OwnFlags>,
    pub edges: Option<Box<Edges>>,
    pub skeleton: Option<Option<Skeleton>>,
    pub pose: Option<Box<NewPose>>,
    /// With whether they are all that it has.
    pub attributes: Option<(Vec<Arc<dyn AnyValue>>, bool)>,
    pub drawable: Option<Option<Drawable>>,
    pub skin: Option<Option<Skin>>,
    pub name: Option<Arc<str>>,
    pub easing: Option<Option<Box<Easing>>>,
    pub past: Option<Box<time::Past>>,
    pub bone_binders: Option<Vec<bone_binders::Checked>>,
}

pub(super) enum NewPose {
    Whole(Posture),
    /// Each is relative to its parent, as are all that stay.
    Bones(Vec<(usize, Local)>),
}

impl Write {
    /// The other object in whose sort group its new drawable is.
    pub fn leader(&self) -> Option<ObjectId> {
        self.drawable??
            .group
            .filter(|&leader| leader != self.object)
    }
}

#[derive(Default)]
pub(super) struct Edges {
    pub binder: Option<(Binder, Kept)>,
    pub channel_binders: Vec<ChannelBinder>,
    pub awaits_source: bool,
}

impl Edges {
    pub fn sources(&self) -> impl Iterator<Item = ObjectId> {
        let anchors = self.binder.iter().flat_map(|(binder, _)| binder.anchors());
        let lenders = self.channel_binders.iter().map(|binder| binder.source);
        anchors.map(|anchor| anchor.object).chain(lenders)
    }
}

pub(super) struct Unpacker<'a> {
    pub outlook: &'a Outlook<'a>,
    pub assets: &'a Assets,
    pub is_narrowed: bool,
    pub lacks_poses: bool,
}

impl Unpacker<'_> {
    /// `object` is the scene's id for it.
    pub fn write(&self, change: &Change, object: ObjectId) -> Result<Write> {
        let mut write = Write {
            object,
            ..Write::default()
        };
        let mut bones: &[(Whole<usize>, saved::PosedBone)] = &[];
        let mut kinds: SmallVec<[_; 16]> = SmallVec::new();
        // From the end, so that of two of a kind the one that counts is the only one paid for.
        for field in change.fields.iter().rev() {
            let kind = std::mem::discriminant(field);
            if kinds.contains(&kind) {
                continue;
            }
            kinds.push(kind);
            if let Field::Bones(posed) = field {
                bones = posed;
            }
            self.unpack(field, &mut write)
                .map_err(|error| blame(error, object))?;
        }
        // Another skeleton comes at rest anyway.
        let is_reset = matches!(write.skeleton, Some(Some(_))) && !self.lacks_poses;
        if is_reset || !bones.is_empty() {
            let pose = self.pose(&write, bones);
            write.pose = Some(pose.map_err(|error| blame(error, object))?.into());
        }
        Ok(write)
    }

    fn unpack(&self, field: &Field, write: &mut Write) -> Result<()> {
        work::count(1);
        let object = write.object;
        let skeleton = || self.outlook.skeleton(object);
        match field {
            Field::Created(rank) => write.created = Some(rank.0),
            Field::Local(local) => write.local = Some(values::local(*local, "the transform")?),
            Field::Flags { on, off } => write.flags = Some(values::flags(*on, *off)?),
            Field::Edges(edges) => write.edges = Some(self.edges(object, edges)?.into()),
            Field::Skeleton(_) => write.skeleton = Some(skeleton().cloned()),
            Field::BoneBinders(found) => {
                let map = |sent| match self.is_out_of_view(sent) {
                    true => Ok(None),
                    false => self.object(sent).map(Some),
                };
                write.bone_binders = Some(bone_binders::checked(object, found, map)?);
            }
            // They need to know of a new skeleton first.
            Field::Bones(_) => {}
            Field::Attributes { values, are_all } => {
                let values = values.0.iter().map(|value| self.attribute(object, value));
                write.attributes = Some((values.collect::<Result<_>>()?, *are_all));
            }
            Field::Drawable(found) => {
                let drawable = found
                    .as_ref()
                    .map(|found| self.drawable(found))
                    .transpose()?;
                check_rect(object, drawable)?;
                write.drawable = Some(drawable);
            }
            Field::Skin(index) => {
                let skin = index.map(|index| self.assets.skin(index)).transpose()?;
                write.skin = Some(skin.cloned());
            }
            Field::Name(name) => write.name = Some(name.as_deref().unwrap_or_default().into()),
            Field::Easing(found) => {
                let easing = found
                    .as_ref()
                    .map(|found| time::checked_easing(found, skeleton()));
                write.easing = Some(easing.transpose()?.map(Box::new));
            }
            Field::Past(found) => {
                let past = found
                    .as_ref()
                    .map(|found| time::checked_past(object, found, skeleton()));
                write.past = Some(past.transpose()?.unwrap_or_default().into());
            }
        }
        Ok(())
    }

    fn object(&self, sent: ObjectId) -> Result<ObjectId> {
        self.outlook.after(sent).ok_or(Error::NoSuchObject(sent))
    }

    /// Whether the receiver lacks the object, and may.
    fn is_out_of_view(&self, sent: ObjectId) -> bool {
        self.is_narrowed && self.outlook.after(sent).is_none()
    }

    /// Inside a value, an id of an object that the receiver lacks becomes one that no object has.
    fn id_in_value(&self, sent: ObjectId) -> ObjectId {
        self.outlook.after(sent).unwrap_or_default()
    }

    fn pose(&self, write: &Write, bones: &[(Whole<usize>, saved::PosedBone)]) -> Result<NewPose> {
        let skeleton = self.outlook.skeleton(write.object);
        let skeleton = skeleton.ok_or(Error::NoSkeleton(write.object))?;
        let old = match write.skeleton {
            Some(_) => None,
            None => Side::of(self.outlook.scene, write.object).and_then(Side::posture),
        };
        let count = skeleton.bone_count();
        let bones = bones.iter().map(|(index, posed)| (index.0, posed));
        let is_plain =
            |(index, posed): (usize, &saved::PosedBone)| index < count && !posed.model_space;
        // From half of the bones on, it is faster to place them all than branch by branch.
        let are_few = 2 * bones.len() <= count;
        if are_few
            && old.is_some_and(|old| old.in_model_space.is_empty())
            && bones.clone().all(is_plain)
        {
            let checked =
                bones.map(|(index, posed)| Ok((index, values::local(posed.local, "a bone")?)));
            return checked.collect::<Result<_>>().map(NewPose::Bones);
        }
        work::count(count);
        let posture = old.map_or_else(|| Posture::at_rest(skeleton), Posture::clone);
        values::with_bones(posture, skeleton, bones).map(NewPose::Whole)
    }

    fn attribute(&self, object: ObjectId, value: &Arc<dyn AnyValue>) -> Result<Arc<dyn AnyValue>> {
        let mapped = match self.outlook.maps_ids() {
            true => with_mapped_ids(&ATTRIBUTES, value, |sent| self.id_in_value(sent))?,
            false => None,
        };
        let value = mapped.unwrap_or_else(|| value.clone());
        values::check_attribute(object, &value)?;
        Ok(value)
    }

    fn drawable(&self, found: &saved::Drawable) -> Result<Drawable> {
        let leader = found.group.filter(|leader| !self.is_out_of_view(leader.0));
        let leader = leader.map(|leader| self.object(leader.0)).transpose()?;
        Ok(values::drawable(found, leader))
    }

    /// An object that lacks only the target of its aim does not wait for that.
    fn edges(&self, object: ObjectId, found: &format::Edges) -> Result<Edges> {
        let bases = found.binder.iter().flat_map(|binder| binder.base.anchors());
        let lenders = found.channel_binders.iter().map(|binder| binder.source);
        let mut sources = bases.map(|anchor| anchor.object).chain(lenders);
        if sources.any(|source| self.is_out_of_view(source.0)) {
            return Ok(Edges {
                awaits_source: true,
                ..Edges::default()
            });
        }
        let lent = |found: &saved::ChannelBinder| {
            Ok(binders::channel_binder(found, self.object(found.source.0)?))
        };
        Ok(Edges {
            binder: found
                .binder
                .as_deref()
                .map(|found| self.binder(object, found))
                .transpose()?
                .flatten(),
            channel_binders: found
                .channel_binders
                .iter()
                .map(lent)
                .collect::<Result<_>>()?,
            awaits_source: found.awaits_source && found.binder.is_none(),
        })
    }

    fn binder(&self, object: ObjectId, found: &saved::Binder) -> Result<Option<(Binder, Kept)>> {
        let mut binder = binders::binder(found);
        let lacks_target = binder
            .aim
            .take_if(|aim| self.is_out_of_view(aim.target.object))
            .is_some();
        if lacks_target && binder.base == Base::World {
            return Ok(None);
        }
        for anchor in binder.anchors_mut() {
            anchor.object = self.object(anchor.object)?;
        }
        if let Base::Custom(rule, _) = &mut binder.base
            && self.outlook.maps_ids()
            && let Some(mapped) = with_mapped_ids(&RULES, rule, |sent| self.id_in_value(sent))?
        {
            *rule = mapped;
        }
        let own = self.outlook.skeleton(object);
        let kept = binders::kept(found, own, self.assets, |sent| self.outlook.after(sent))?;
        check_saved_binder(object, &mut binder, &kept, &|id| self.outlook.skeleton(id))?;
        Ok(Some((binder, kept)))
    }
}

/// Names the object in an error that does not name any.
fn blame(error: Error, object: ObjectId) -> Error {
    match error {
        Error::File { path: None, cause } => {
            Error::file(format!("object {object} of the patch: {cause}"))
        }
        Error::NotFinite { object: None, .. } | Error::WrongLength { object: None, .. } => {
            error.on(object)
        }
        _ => error,
    }
}
