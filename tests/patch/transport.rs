//! The ways in which a patch travels, and is tampered with.

use bindery::Patch;
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub enum Transport {
    Memory,
    Postcard,
    Json,
}

impl Transport {
    pub const ALL: [Self; 3] = [Self::Memory, Self::Postcard, Self::Json];

    pub fn carry(self, patch: &Patch) -> Patch {
        match self {
            Self::Memory => patch.clone(),
            Self::Postcard => postcard::from_bytes(&bytes(patch)).unwrap(),
            Self::Json => serde_json::from_str(&serde_json::to_string(patch).unwrap()).unwrap(),
        }
    }
}

pub fn bytes(patch: &Patch) -> Vec<u8> {
    postcard::to_stdvec(patch).unwrap()
}

/// `edit` is given the JSON of what the patch does.
pub fn tampered(patch: &Patch, edit: impl FnOnce(&mut Value)) -> serde_json::Result<Patch> {
    let mut json = serde_json::to_value(patch)?;
    edit(&mut json["forward"]);
    serde_json::from_value(json)
}

/// The patch with one more change, at its end.
pub fn with_change(patch: &Patch, change: Value) -> serde_json::Result<Patch> {
    tampered(patch, |diff| {
        diff["changes"].as_array_mut().unwrap().push(change);
    })
}
