//! What is checked before a document is read: its version, and the lengths of its lists.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::limits::{MAX_ACCESSORS, MAX_ITEMS};
use super::schema::{Document, fault};
use crate::values::error::Result;
use crate::values::json;
use crate::values::limits::MAX_BONES;

/// Its items have no size, so it counts them without allocating.
type Counted = Vec<IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    asset: Asset,
    extensions_used: Option<Counted>,
    extensions_required: Counted,
    scenes: Counted,
    nodes: Counted,
    meshes: Counted,
    materials: Counted,
    skins: Counted,
    animations: Counted,
    accessors: Counted,
    buffer_views: Counted,
    buffers: Counted,
}

/// What every version of glTF has in common.
#[derive(Default, Deserialize)]
#[serde(default)]
struct AnyVersion {
    asset: Asset,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Asset {
    version: String,
    min_version: Option<String>,
}

/// Reads a document of glTF 2.0 that is within the limits.
pub(super) fn parse(text: &[u8]) -> Result<Document<'_>> {
    let header: Header = json::parse(text).or_else(|error| {
        // Other versions have other shapes, and the version is the better message.
        json::parse(text).map_or(Ok(()), |any: AnyVersion| any.asset.check())?;
        Err(error)
    })?;
    header.asset.check()?;
    header.check_lengths()?;
    json::parse(text)
}

impl Header {
    fn check_lengths(self) -> Result<()> {
        if self.nodes.len() > MAX_ITEMS {
            let limit = format!("{MAX_ITEMS} in a file, and {MAX_BONES} in its scene");
            return fault("nodes", format!("too many nodes: the limit is {limit}"));
        }
        let used = self.extensions_used.unwrap_or_default();
        let lists = [
            ("extensionsUsed", used, MAX_ITEMS),
            ("extensionsRequired", self.extensions_required, MAX_ITEMS),
            ("scenes", self.scenes, MAX_ITEMS),
            ("meshes", self.meshes, MAX_ITEMS),
            ("materials", self.materials, MAX_ITEMS),
            ("skins", self.skins, MAX_ITEMS),
            ("animations", self.animations, MAX_ITEMS),
            ("accessors", self.accessors, MAX_ACCESSORS),
            ("bufferViews", self.buffer_views, MAX_ACCESSORS),
            ("buffers", self.buffers, MAX_ITEMS),
        ];
        for (name, list, limit) in lists {
            if list.len() > limit {
                return fault(name, format!("too many items: the limit is {limit}"));
            }
        }
        Ok(())
    }
}

impl Asset {
    fn check(&self) -> Result<()> {
        let version = &self.version;
        match version.split('.').next() {
            Some("2") => {}
            Some("") => fault("asset.version", "it is missing, so this is not a glTF file")?,
            _ => fault(
                "asset.version",
                format!("it is {version:?}; only glTF 2 can be read"),
            )?,
        }
        let Some(needed) = &self.min_version else {
            return Ok(());
        };
        if major_and_minor(needed).is_none_or(|needed| needed > (2, 0)) {
            let cause = format!("it is {needed:?}; only glTF 2.0 can be read");
            return fault("asset.minVersion", cause);
        }
        Ok(())
    }
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}
