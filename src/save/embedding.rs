//! Users' values as text that is known to give them back.
//!
//! No format holds every type. JSON has no infinity and cannot tell `Some(None)` from `None`, and
//! postcard cannot read an untagged enum or a struct that skips a field. So each value is tried.

use serde::{Deserialize, Serialize};

use super::registry::{Entry, Erased};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Embedded {
    Json(String),
    /// For what JSON would lose.
    Ron(String),
}

impl Embedded {
    /// Fails, naming the type, if the value would not load again.
    pub fn new<V: Erased>(entry: &Entry<V>, value: &V) -> Result<Self, String> {
        if let Some(json) = Self::as_json(entry, value) {
            return Ok(json);
        }
        let checked = as_ron(entry, value).map(Self::Ron).and_then(|ron| {
            match ron.value(entry)?.is_valid() {
                true => Ok(ron),
                false => Err("what is saved of it is not valid".into()),
            }
        });
        checked.map_err(|cause| format!("a {} would not load again: {cause}", value.type_name()))
    }

    fn as_json<V: Erased>(entry: &Entry<V>, value: &V) -> Option<Self> {
        let text = serde_json::to_string(entry.writable(value)).ok()?;
        if is_too_deep(&text) {
            return None;
        }
        // All that JSON loses without an error, it writes as null.
        let may_have_lost = text.contains("null");
        let json = Self::Json(text);
        let back = json.value(entry).ok().filter(V::is_valid)?;
        (!may_have_lost || as_ron(entry, &back) == as_ron(entry, value)).then_some(json)
    }

    pub fn value<V>(&self, entry: &Entry<V>) -> Result<V, String> {
        use erased_serde::Deserializer;
        let value = match self {
            Self::Json(text) => {
                let mut reader = serde_json::Deserializer::from_str(text);
                (entry.read)(&mut <dyn Deserializer>::erase(&mut reader))
            }
            Self::Ron(text) => {
                let mut reader =
                    ron::Deserializer::from_str(text).map_err(|error| error.to_string())?;
                (entry.read)(&mut <dyn Deserializer>::erase(&mut reader))
            }
        };
        value.map_err(|error| error.to_string())
    }
}

fn as_ron<V: Erased>(entry: &Entry<V>, value: &V) -> Result<String, String> {
    ron::to_string(entry.writable(value)).map_err(|error| error.to_string())
}

/// Whether serde_json, which reads 128 levels, would refuse it inside a document.
fn is_too_deep(json: &str) -> bool {
    /// Text this short has no room for 100 levels.
    const SHALLOW: usize = 200;
    // A custom binder's rule, which stands deepest, has seven levels around it.
    let in_document = || format!("[[[[[[[{json}]]]]]]]");
    json.len() > SHALLOW && serde_json::from_str::<serde_json::Value>(&in_document()).is_err()
}
