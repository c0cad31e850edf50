//! The ids that are gone, in a few bytes each.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::spelling::{Id, checked_id};
use super::version::is_reading_version_1;
use crate::values::id::ObjectId;
use crate::values::json::Whole;

/// For each index that no object has, the last id that had it.
#[derive(Clone, Default)]
pub(crate) struct Retired(pub Vec<ObjectId>);

/// An index, and the last version of each index from there on.
#[derive(Serialize, Deserialize)]
struct Run(Whole<u32>, Vec<Whole<u32>>);

/// Version 1 lists single ids. Text may hold either, since an editor may have moved the version.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a retired id such as \"3v1\", or a run such as [3, [1, 1]]"
)]
enum Entry {
    Run(Run),
    One(Id),
}

impl Serialize for Retired {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let run = |ids: &[ObjectId]| {
            let versions = ids.iter().map(|id| Whole(id.version()));
            Run(Whole(ids[0].slot().0), versions.collect())
        };
        let neighbours = self
            .0
            .chunk_by(|a, b| a.slot().index() + 1 == b.slot().index());
        neighbours
            .map(run)
            .collect::<Vec<_>>()
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Retired {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entries: Vec<_> = if deserializer.is_human_readable() {
            Vec::deserialize(deserializer)?
        } else if is_reading_version_1() {
            Vec::deserialize(deserializer)?
                .into_iter()
                .map(Entry::One)
                .collect()
        } else {
            Vec::deserialize(deserializer)?
                .into_iter()
                .map(Entry::Run)
                .collect()
        };
        let mut ids = Vec::new();
        for entry in entries {
            match entry {
                Entry::One(id) => ids.push(id.0),
                Entry::Run(Run(first, versions)) => {
                    for (offset, version) in versions.into_iter().enumerate() {
                        let index = u32::try_from(u64::from(first.0) + offset as u64)
                            .map_err(D::Error::custom)?;
                        ids.push(checked_id(index, version.0)?);
                    }
                }
            }
        }
        Ok(Self(ids))
    }
}
