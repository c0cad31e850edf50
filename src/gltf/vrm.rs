//! VRM 0.x, VRM 1.0 and VRM animations: which node is which bone of a humanoid.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::extensions::bounded_fields;
use super::limits::bounded;
use super::schema::{Document, fault, item};
use crate::values::error::Result;
use crate::values::json::Whole;

/// The bone that every humanoid has, and the only one whose position a VRM animation sets.
pub(super) const HIPS: &str = "hips";

/// VRM 1.0 names 55 bones. This leaves room for later versions, and bounds the work of matching.
const MAX_HUMAN_BONES: usize = 128;

/// The extension `VRM`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Vrm0 {
    humanoid: Option<Humanoid0>,
    first_person: Option<FirstPerson>,
    secondary_animation: Option<SecondaryAnimation>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Humanoid0 {
    #[serde(deserialize_with = "bounded")]
    human_bones: Vec<HumanBone>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HumanBone {
    /// Only in VRM 0.x. Later, the name is the key.
    bone: String,
    /// Exporters write -1 for a bone that the model lacks.
    node: Option<Whole<isize>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FirstPerson {
    look_at_type_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SecondaryAnimation {
    bone_groups: Option<Vec<IgnoredAny>>,
}

/// The extension `VRMC_vrm`, or `VRMC_vrm_animation`, which has the same shape.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Vrm1 {
    humanoid: Option<Humanoid1>,
    look_at: Option<LookAt>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Humanoid1 {
    #[serde(deserialize_with = "bounded_fields")]
    human_bones: Vec<(String, Option<HumanBone>)>,
}

#[derive(Deserialize)]
struct LookAt {
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// The name of a humanoid bone, with what the file says of it.
type Named<'a> = (&'a str, &'a HumanBone);

impl Vrm0 {
    /// Whether its gaze turns bones, and not morph targets.
    pub fn turns_eyes(&self) -> bool {
        let gaze = self.first_person.as_ref();
        gaze.is_some_and(|gaze| gaze.look_at_type_name.as_deref() != Some("BlendShape"))
    }

    pub fn has_springs(&self) -> bool {
        let springs = self.secondary_animation.as_ref();
        let groups = springs.and_then(|springs| springs.bone_groups.as_ref());
        groups.is_some_and(|groups| !groups.is_empty())
    }

    fn bones(&self) -> Vec<Named<'_>> {
        let bones = self.humanoid.iter().flat_map(|all| &all.human_bones);
        bones.map(|bone| (bone.bone.as_str(), bone)).collect()
    }
}

impl Vrm1 {
    /// Whether its gaze turns bones, and not morph targets.
    pub fn turns_eyes(&self) -> bool {
        let gaze = self.look_at.as_ref();
        gaze.is_some_and(|gaze| gaze.kind.as_deref() != Some("expression"))
    }

    fn bones(&self) -> Vec<Named<'_>> {
        let bones = self.humanoid.iter().flat_map(|all| &all.human_bones);
        let present = bones.filter_map(|(name, bone)| Some((name.as_str(), bone.as_ref()?)));
        present.collect()
    }
}

/// The newest of the extensions that a file has.
enum Version<'a> {
    Old(&'a Vrm0),
    New(&'static str, &'a Vrm1),
}

fn version<'a>(document: &'a Document) -> Option<Version<'a>> {
    let root = document.extensions.as_ref()?;
    match (&root.vrm_1, &root.vrm_animation) {
        (Some(model), _) => Some(Version::New("VRMC_vrm", model)),
        (None, Some(animation)) => Some(Version::New("VRMC_vrm_animation", animation)),
        (None, None) => root.vrm_0.as_ref().map(Version::Old),
    }
}

/// Which way the model faces.
pub(super) fn front(document: &Document) -> Vec3 {
    match version(document) {
        Some(Version::Old(_)) => Vec3::NEG_Z,
        _ => Vec3::Z,
    }
}

/// The node of each humanoid bone, under the name that VRM 1.0 has for it.
pub(super) fn humanoid_nodes<'a>(document: &'a Document) -> Result<BTreeMap<&'a str, usize>> {
    let (extension, bones, has_old_names) = match version(document) {
        None => return Ok(BTreeMap::new()),
        Some(Version::Old(vrm)) => ("VRM", vrm.bones(), true),
        Some(Version::New(extension, vrm)) => {
            let bones = vrm.bones();
            // Drafts of 1.0 kept the old names.
            let is_draft = bones
                .iter()
                .any(|(name, _)| name.ends_with("ThumbIntermediate"));
            (extension, bones, is_draft)
        }
    };
    let place = format!("extensions.{extension}.humanoid.humanBones");
    if bones.len() > MAX_HUMAN_BONES {
        return fault(
            place,
            format!("too many bones: the limit is {MAX_HUMAN_BONES}"),
        );
    }
    let mut nodes = BTreeMap::new();
    for (name, bone) in bones {
        let node = bone.node.and_then(|node| usize::try_from(node.0).ok());
        let Some(node) = node.filter(|_| !name.is_empty()) else {
            continue;
        };
        item(
            &document.nodes,
            "node",
            Whole(node),
            format_args!("{place}, {name:?}"),
        )?;
        let name = if has_old_names { renamed(name) } else { name };
        nodes.entry(name).or_insert(node);
    }
    Ok(nodes)
}

/// VRM 1.0 gave the first two joints of a thumb their anatomical names.
fn renamed(old: &str) -> &str {
    match old {
        "leftThumbProximal" => "leftThumbMetacarpal",
        "leftThumbIntermediate" => "leftThumbProximal",
        "rightThumbProximal" => "rightThumbMetacarpal",
        "rightThumbIntermediate" => "rightThumbProximal",
        same => same,
    }
}
