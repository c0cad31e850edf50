//! The extensions that are read, and the list of those that would move nodes and are not.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::constraints::{self, Constraints};
use super::limits::check_items;
use super::meshopt::{self, Compression};
use super::schema::{Document, Index};
use super::vrm::{Vrm0, Vrm1};

#[derive(Deserialize)]
pub(super) struct RootExtensions {
    #[serde(rename = "VRM")]
    pub vrm_0: Option<Vrm0>,
    #[serde(rename = "VRMC_vrm")]
    pub vrm_1: Option<Vrm1>,
    #[serde(rename = "VRMC_vrm_animation")]
    pub vrm_animation: Option<Vrm1>,
}

#[derive(Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Option<Visibility>,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(rename = "VRMC_node_constraint")]
    pub constraint: Option<Box<constraints::Extension>>,
}

#[derive(Deserialize)]
pub(super) struct Visibility {
    pub visible: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Instancing {
    /// The accessor of each.
    #[serde(deserialize_with = "bounded_fields")]
    pub attributes: Vec<(String, Index)>,
}

/// Of an animation channel's target.
#[derive(Deserialize)]
pub(super) struct TargetExtensions {
    #[serde(rename = "KHR_animation_pointer")]
    animation_pointer: Option<Pointer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pointer {
    pointer: String,
}

/// Of an accessor, a buffer view or a buffer.
#[derive(Default)]
pub(super) struct DataExtensions {
    /// With the name that the file has for it.
    pub meshopt: Option<(&'static str, Compression)>,
    /// The names of all others.
    pub unknown: Vec<String>,
}

impl<'de> Deserialize<'de> for DataExtensions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for DataExtensions {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            if let Some(known) = meshopt::NAMES.into_iter().find(|&known| known == name) {
                self.meshopt = Some((known, map.next_value()?));
            } else {
                map.next_value::<IgnoredAny>()?;
                check_items(self.unknown.len() + 1)?;
                self.unknown.push(name);
            }
        }
        Ok(self)
    }
}

/// Reads the fields of an object in the order of their names, and stops at the limit for a list.
pub(super) fn bounded_fields<'de, D, T>(deserializer: D) -> Result<Vec<(String, T)>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    deserializer.deserialize_map(Fields(PhantomData))
}

struct Fields<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
    type Value = Vec<(String, T)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some((name, value)) = map.next_entry()? {
            check_items(fields.len() + 1)?;
            fields.insert(name, value);
        }
        Ok(fields.into_iter().collect())
    }
}

/// Extensions that move nodes, and of which nothing is read.
const MOVERS: [&str; 13] = [
    "AGI_articulations",
    "EXT_property_animation",
    "KHR_interactivity",
    "KHR_physics_rigid_bodies",
    "KHR_rigid_bodies",
    "MSFT_physics",
    "MSFT_rigid_bodies",
    "OMI_physics_body",
    "OMI_physics_joint",
    "OMI_vehicle_body",
    "VRMC_springBone",
    "VRMC_springBone_extended_collider",
    "VRMC_springBone_limit",
];

/// What in the file would move nodes and is skipped, sorted.
pub(super) fn skipped(document: &Document, constraints: &Constraints) -> Vec<&'static str> {
    let root = document.extensions.as_ref();
    let vrm_0 = root.and_then(|root| root.vrm_0.as_ref());
    let vrm_1 = root.and_then(|root| root.vrm_1.as_ref());
    let vrm_animation = root.and_then(|root| root.vrm_animation.as_ref());
    let in_part = [
        ("KHR_animation_pointer", points_at_a_transform(document)),
        ("EXT_mesh_gpu_instancing", instances_a_skin(document)),
        (constraints::NAME, !constraints.skipped.is_empty()),
        ("VRM.firstPerson", vrm_0.is_some_and(Vrm0::turns_eyes)),
        (
            "VRM.secondaryAnimation",
            vrm_0.is_some_and(Vrm0::has_springs),
        ),
        ("VRMC_vrm.lookAt", vrm_1.is_some_and(Vrm1::turns_eyes)),
        (
            "VRMC_vrm_animation.lookAt",
            vrm_animation.is_some_and(Vrm1::turns_eyes),
        ),
    ];
    let whole = MOVERS.map(|name| (name, document.uses(name)));
    let found = whole.into_iter().chain(in_part).filter(|&(_, found)| found);
    let mut names: Vec<_> = found.map(|(name, _)| name).collect();
    names.sort_unstable();
    names
}

fn points_at_a_transform(document: &Document) -> bool {
    let channels = document.animations.iter().flat_map(|clip| &clip.channels);
    let extensions = channels.filter_map(|channel| channel.target.extensions.as_ref());
    let mut pointers = extensions.filter_map(|all| all.animation_pointer.as_ref());
    pointers.any(|Pointer { pointer }| {
        let steps: Vec<_> = pointer.splitn(4, '/').collect();
        matches!(
            steps[..],
            [
                "",
                "nodes",
                _,
                "translation" | "rotation" | "scale" | "matrix"
            ]
        )
    })
}

/// Joints alone place a skinned mesh, so its instances have nowhere to go.
fn instances_a_skin(document: &Document) -> bool {
    let skinned = document.nodes.iter().filter(|node| node.skin.is_some());
    let mut extensions = skinned.filter_map(|node| node.extensions.as_ref());
    extensions.any(|all| all.instancing.is_some())
}
