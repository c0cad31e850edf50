//! What tells one model from another: a hash of what its files say, however they are formatted.
//!
//! Handles are made from it and end up in saved scenes, so it is the same on every platform, and
//! must stay the same in every release.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use twox_hash::XxHash64;

use super::container;
use super::limits::MAX_ITEMS;

#[derive(Default)]
pub(super) struct Identity {
    /// Of the JSON, and of all that has been added.
    pub hash: u64,
    /// For each material, a hash of all but its name.
    materials: Vec<u64>,
    /// Of those names. An engine may choose a material by its name, so they count for the model.
    material_names: u64,
    /// Of the buffers and images that are files of their own.
    uris: Vec<String>,
}

impl Identity {
    pub fn of_json(text: &[u8]) -> Self {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut identity = Self::default();
        let root = Value {
            place: Place::Root,
            identity: &mut identity,
        };
        match root.deserialize(&mut serde_json::Deserializer::from_slice(text)) {
            Ok(hash) => identity.hash = chain(hash, identity.material_names),
            // What the reader skips may have no value to hash, such as a string in Latin-1.
            Err(_) => identity.hash = hash(Kind::Bytes, text),
        }
        identity
    }

    /// Counts the bytes of a chunk or a buffer in.
    pub fn add(&mut self, bytes: &[u8]) {
        self.hash = chain(self.hash, hash(Kind::Bytes, bytes));
    }

    /// Counts in the files that the model at `path` refers to. One that cannot be read is left out:
    /// that is for the renderer to report.
    pub fn add_files(&mut self, path: &Path) {
        let mut by_file = HashMap::new();
        self.uris.sort_unstable();
        for uri in &self.uris {
            let uri = percent_decode_str(uri).decode_utf8_lossy();
            let Ok(file) = container::beside(path, &uri) else {
                continue;
            };
            let known = by_file.entry(file);
            if let Some(hash) = known.or_insert_with_key(|file| hash_file(file).ok()) {
                self.hash = chain(self.hash, *hash);
            }
        }
    }

    /// For each of the file's `count` materials, the first that is equal to it in all but its name.
    pub fn first_equal_materials(&self, count: usize) -> Vec<usize> {
        let mut firsts = HashMap::new();
        let first = |index| match self.materials.get(index) {
            Some(hash) => *firsts.entry(hash).or_insert(index),
            None => index,
        };
        (0..count).map(first).collect()
    }
}

/// Seeds the hash, so that values of different kinds differ.
#[derive(Clone, Copy)]
enum Kind {
    Null = 0,
    Boolean = 1,
    Number = 2,
    Bytes = 3,
    List = 4,
    Object = 5,
}

fn hash(kind: Kind, bytes: &[u8]) -> u64 {
    XxHash64::oneshot(kind as u64, bytes)
}

/// A hash of two, in which their order counts.
fn chain(first: u64, second: u64) -> u64 {
    XxHash64::oneshot(first, &second.to_le_bytes())
}

fn hash_file(path: &Path) -> io::Result<u64> {
    /// Large enough that reading costs little more than copying.
    const CHUNK: usize = 1 << 16;
    let mut file = container::open(path)?;
    let mut hasher = XxHash64::with_seed(Kind::Bytes as u64);
    let mut chunk = vec![0; CHUNK];
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(hasher.finish()),
            length => hasher.write(&chunk[..length]),
        }
    }
}

/// Where a value is in the document, as far as that matters here.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    Materials,
    Material,
    /// The list of buffers or of images.
    Files,
    File,
    Uri,
    Other,
}

/// A JSON value, which is read as its hash.
struct Value<'a> {
    place: Place,
    identity: &'a mut Identity,
}

impl Value<'_> {
    fn inner(&mut self, place: Place) -> Value<'_> {
        Value {
            place,
            identity: self.identity,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = u64;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u64, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_> {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<u64, E> {
        Ok(hash(Kind::Null, &[]))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<u64, E> {
        Ok(hash(Kind::Boolean, &[value.into()]))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<u64, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<u64, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<u64, E> {
        // Formatters drop the sign of a zero, and so does adding zero.
        Ok(hash(Kind::Number, &(number + 0.0).to_le_bytes()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        let is_file = self.place == Place::Uri && !text.starts_with("data:");
        if is_file && self.identity.uris.len() < MAX_ITEMS {
            self.identity.uris.push(text.into());
        }
        Ok(hash(Kind::Bytes, text.as_bytes()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<u64, A::Error> {
        let place = match self.place {
            Place::Materials => Place::Material,
            Place::Files => Place::File,
            _ => Place::Other,
        };
        let mut all = Kind::List as u64;
        while let Some(item) = list.next_element_seed(self.inner(place))? {
            all = chain(all, item);
            if place == Place::Material {
                self.identity.materials.push(item);
            }
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<u64, A::Error> {
        let key = |name: &str| hash(Kind::Bytes, name.as_bytes());
        // A sum does not depend on the order of the fields.
        let mut sum = 0u64;
        while let Some(name) = map.next_key_seed(self.inner(Place::Other))? {
            let place = match self.place {
                Place::Root if name == key("materials") => Place::Materials,
                Place::Root if name == key("buffers") || name == key("images") => Place::Files,
                Place::File if name == key("uri") => Place::Uri,
                Place::Material if name == key("name") => {
                    let label = map.next_value_seed(self.inner(Place::Other))?;
                    self.identity.material_names = chain(self.identity.material_names, label);
                    continue;
                }
                _ => Place::Other,
            };
            let value = map.next_value_seed(self.inner(place))?;
            sum = sum.wrapping_add(chain(name, value));
        }
        Ok(chain(Kind::Object as u64, sum))
    }
}
