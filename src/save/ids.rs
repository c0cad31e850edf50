//! Mapping the ids inside users' values. A value is saved and loaded, and each id changes as it loads.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use slotmap::{Key, KeyData};

use super::embedding::Embedded;
use super::registry::{Entry, Erased, Registry};
use crate::values::error::{Error, Result};
use crate::values::id::ObjectId;

/// Each id that was read, with what it became.
type Replacements = FxHashMap<ObjectId, ObjectId>;

thread_local! {
    /// Set while a value loads for [`with_mapped_ids`].
    static REPLACEMENTS: RefCell<Option<Replacements>> = const { RefCell::new(None) };
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.data().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = Self::from(KeyData::deserialize(deserializer)?);
        Ok(
            REPLACEMENTS.with_borrow_mut(|replacements| match replacements {
                Some(replacements) if !id.is_null() => *replacements.entry(id).or_insert(id),
                _ => id,
            }),
        )
    }
}

/// A copy of `value` with each id that it holds mapped, or `None` if it holds none.
pub(crate) fn with_mapped_ids<V: Erased>(
    registry: &Registry<V>,
    value: &V,
    mut map: impl FnMut(ObjectId) -> ObjectId,
) -> Result<Option<V>> {
    if !value.may_hold_ids() || size_of_val(value.as_any()) < size_of::<ObjectId>() {
        return Ok(None);
    }
    let entry = registry.of_value(value).map_err(|error| {
        Error::file(format!(
            "a prefab or a replica must map the ids in its values, but {error}, or say that it holds none"
        ))
    })?;
    let saved = Embedded::new(&entry, value).map_err(Error::file)?;
    let (_, mut replacements) = load(&entry, &saved, Replacements::default())?;
    if replacements.is_empty() {
        return Ok(None);
    }
    for (&old, new) in &mut replacements {
        *new = map(old);
    }
    Ok(Some(load(&entry, &saved, replacements)?.0))
}

fn load<V>(
    entry: &Entry<V>,
    saved: &Embedded,
    replacements: Replacements,
) -> Result<(V, Replacements)> {
    /// Ends the replacing, also if the user's type panics.
    struct End;

    impl Drop for End {
        fn drop(&mut self) {
            REPLACEMENTS.set(None);
        }
    }

    REPLACEMENTS.set(Some(replacements));
    let _end = End;
    let value = saved.value(entry).map_err(Error::file)?;
    Ok((value, REPLACEMENTS.take().unwrap_or_default()))
}
