//! Values that text spells one way, and binary formats another.

use std::fmt;

use glam::{Affine3A, Quat, Vec3};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::math::local::{self, AnyTransform};
use crate::math::transform::Transform;
use crate::values::id::{ObjectId, Slot};
use crate::values::material::Handle;

/// `"3v1"` in text, where a 64-bit number would not survive every editor.
#[derive(Clone, Copy)]
pub(crate) struct Id(pub ObjectId);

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
        checked_id(index, version).map(Self)
    }
}

pub(crate) fn checked_id<E: serde::de::Error>(index: u32, version: u32) -> Result<ObjectId, E> {
    if version.is_multiple_of(2) {
        return Err(E::custom(format!(
            "{index}v{version} is not an id: the second number must be odd"
        )));
    }
    Ok(ObjectId::new(Slot(index), version))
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

/// A transform as it was written. Text tells the two kinds apart by their shape alone.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(remote = "Self", rename_all = "snake_case")]
pub(crate) enum Local {
    Matrix(Affine3A),
    Parts(Parts),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Parts {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl Default for Parts {
    fn default() -> Self {
        Transform::IDENTITY.into()
    }
}

impl From<Transform> for Parts {
    fn from(
        Transform {
            translation,
            rotation,
            scale,
        }: Transform,
    ) -> Self {
        Self {
            translation,
            rotation,
            scale,
        }
    }
}

impl From<Affine3A> for Local {
    fn from(matrix: Affine3A) -> Self {
        Self::Matrix(matrix)
    }
}

impl From<local::Local> for Local {
    fn from(local: local::Local) -> Self {
        match local.as_written() {
            Some(transform) => Self::Parts(transform.into()),
            None => Self::Matrix(local.matrix.into()),
        }
    }
}

impl From<Local> for AnyTransform {
    fn from(local: Local) -> Self {
        match local {
            Local::Matrix(matrix) => matrix.into(),
            Local::Parts(parts) => Transform::from(parts).into(),
        }
    }
}

impl From<Parts> for Transform {
    fn from(parts: Parts) -> Self {
        Self {
            translation: parts.translation,
            rotation: parts.rotation,
            scale: parts.scale,
        }
    }
}

impl Serialize for Local {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !serializer.is_human_readable() => Self::serialize(self, serializer),
            Self::Matrix(matrix) => matrix.to_cols_array()[..].serialize(serializer),
            Self::Parts(parts) => parts.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Local {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(LocalVisitor)
        } else {
            Self::deserialize(deserializer)
        }
    }
}

struct LocalVisitor;

impl<'de> Visitor<'de> for LocalVisitor {
    type Value = Local;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("12 numbers, or a translation, a rotation and a scale")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, numbers: A) -> Result<Local, A::Error> {
        Affine3A::deserialize(SeqAccessDeserializer::new(numbers)).map(Local::Matrix)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Local, A::Error> {
        Parts::deserialize(MapAccessDeserializer::new(fields)).map(Local::Parts)
    }
}
