//! Version 1 of the saved form, as `docs/saving.md` describes it.
//!
//! Binary formats go by position. So no field or variant here may move, be skipped or be added
//! without a new version; nor may those of the built-in attributes.

use glam::{Affine3A, Quat, Vec3};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::registry::{AttributeName, Rule, Values};
use crate::values::error::{Error, Result};
use crate::values::id::{ObjectId, Slot};
use crate::values::json::Whole;
use crate::values::material::Handle;
use crate::values::rect::Rect;

const VERSION: u32 = 1;

pub(super) fn check_version(version: u32) -> Result<()> {
    match version {
        VERSION => Ok(()),
        0 => Err(Error::file("there is no format version 0")),
        _ => Err(Error::file(format!(
            "format version {version} is newer than this bindery, which reads version {VERSION}"
        ))),
    }
}

#[derive(Deserialize)]
pub(super) struct Header {
    pub bindery: Whole<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub bindery: Version,
    #[serde(default)]
    pub skeletons: Vec<Skeleton>,
    /// Oldest first.
    pub objects: Vec<Object>,
    /// For each index that no object has, the last id that had it.
    #[serde(default)]
    pub retired: Vec<Id>,
    /// The objects that a prefab refers to and does not hold.
    #[serde(default)]
    pub outside: Vec<Id>,
}

pub(super) struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(VERSION)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        check_version(Whole::deserialize(deserializer)?.0)
            .map(|()| Self)
            .map_err(D::Error::custom)
    }
}

/// `"3v1"` in text, where a 64-bit number would not survive every editor.
#[derive(Clone, Copy)]
pub(super) struct Id(pub ObjectId);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&self.0)
        } else {
            (self.0.slot().0, self.0.version()).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (index, version): (u32, u32) = if deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            let parts = text
                .split_once('v')
                .and_then(|(index, version)| Some((index.parse().ok()?, version.parse().ok()?)));
            parts
                .ok_or_else(|| D::Error::custom(format!("{text:?} is not an id such as \"3v1\"")))?
        } else {
            Deserialize::deserialize(deserializer)?
        };
        if version % 2 == 0 {
            return Err(D::Error::custom(format!(
                "{index}v{version} is not an id: the second number must be odd"
            )));
        }
        Ok(Self(ObjectId::new(Slot(index), version)))
    }
}

/// Hexadecimal digits in text, where a 64-bit number would not survive every editor.
impl Serialize for Handle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("{:x}", self.0))
        } else {
            serializer.serialize_u64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return u64::deserialize(deserializer).map(Self);
        }
        let text = String::deserialize(deserializer)?;
        u64::from_str_radix(&text, 16)
            .map(Self)
            .map_err(|_| D::Error::custom(format!("{text:?} is not a hexadecimal handle")))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Skeleton {
    pub bones: Vec<Bone>,
    #[serde(default)]
    pub sockets: Vec<Bone>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bone {
    pub name: String,
    pub parent: Option<Whole<usize>>,
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Object {
    pub id: Id,
    pub local: Affine3A,
    #[serde(default)]
    pub on: Whole<u32>,
    #[serde(default)]
    pub off: Whole<u32>,
    pub binder: Option<Box<Binder>>,
    #[serde(default)]
    pub channel_binders: Vec<ChannelBinder>,
    pub pose: Option<Box<Pose>>,
    #[serde(default)]
    pub attributes: Values,
    pub drawable: Option<Box<Drawable>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pose {
    pub skeleton: Whole<usize>,
    pub bones: Vec<PosedBone>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PosedBone {
    pub matrix: Affine3A,
    #[serde(default)]
    pub model_space: bool,
    /// Only where a scale of zero has wiped it out of the matrix.
    pub rotation: Option<Quat>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Binder {
    pub base: Base,
    #[serde(default)]
    pub follow: Follow,
    pub aim: Option<Box<Aim>>,
    /// `None` for the default.
    pub channels: Option<Box<Channels>>,
    #[serde(default)]
    pub despawns_with_source: bool,
    #[serde(default)]
    pub shares_pose: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Base {
    World,
    Anchor(Anchor),
    Blend(Vec<BlendSource>),
    Custom { rule: Rule, anchors: Vec<Anchor> },
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Follow {
    #[default]
    Whole,
    Rigid,
    OwnerScale,
    Heading,
    Position,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Anchor {
    pub object: Id,
    pub bone: Option<BoneRef>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum BoneRef {
    Index(Whole<usize>),
    Name(String),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BlendSource {
    pub anchor: Anchor,
    pub offset: Affine3A,
    pub weight: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Aim {
    pub target: Anchor,
    pub axis: Vec3,
    pub up: Option<Vec3>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Channels {
    pub flags: Whole<u32>,
    pub default_attributes: bool,
    pub with: Vec<AttributeName>,
    pub without: Vec<AttributeName>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChannelBinder {
    pub source: Id,
    pub channels: Channels,
    #[serde(default)]
    pub lasting: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Drawable {
    pub mesh: Handle,
    #[serde(default)]
    pub layer: Whole<i16>,
    #[serde(default)]
    pub order: Whole<i32>,
    pub group: Option<Id>,
    pub rect: Option<Rect>,
}
