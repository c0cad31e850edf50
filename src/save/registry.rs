//! The names under which users' types are saved.
//!
//! They are global, because `Deserialize` has nowhere to be told of them.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use serde::de::{DeserializeOwned, DeserializeSeed, Error as _, MapAccess, Visitor};
use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::eval::AnyValue;
use crate::values::attribute::{Attribute, AttributeKey};
use crate::values::binder::CustomBinder;
use crate::values::error::{Error, Result};
use crate::values::material::Material;
use crate::values::rect::ClipRect;
use crate::values::view_distance::ViewDistance;

/// Lets scenes save and load an attribute under `name`, which must stay the same for as long as
/// such files should load. Registering again is harmless; it fails if the name or the type has
/// another registration.
///
/// An [`ObjectId`](crate::ObjectId) inside the value is saved as it is, and a prefab does not map it.
pub fn register_attribute<T: Attribute + Serialize + DeserializeOwned>(
    name: &'static str,
) -> Result<()> {
    ATTRIBUTES.add(attribute::<T>(name))
}

/// As [`register_attribute`], for a custom binder's rule.
pub fn register_binder<T: CustomBinder + Serialize + DeserializeOwned>(
    name: &'static str,
) -> Result<()> {
    RULES.add(Entry::new::<T>(name, None, |from| {
        Ok(Arc::new(erased_serde::deserialize::<T>(from)?))
    }))
}

fn attribute<T: Attribute + Serialize + DeserializeOwned>(
    name: &'static str,
) -> Entry<Arc<dyn AnyValue>> {
    Entry::new::<T>(name, Some(AttributeKey::of::<T>()), |from| {
        Ok(Arc::new(erased_serde::deserialize::<T>(from)?))
    })
}

static ATTRIBUTES: LazyLock<Registry<Arc<dyn AnyValue>>> = LazyLock::new(|| {
    let built_in = vec![
        attribute::<Material>("material"),
        attribute::<ViewDistance>("view_distance"),
        attribute::<ClipRect>("clip_rect"),
    ];
    Registry {
        kind: "attribute",
        entries: RwLock::new(built_in),
    }
});

static RULES: Registry<Arc<dyn CustomBinder>> = Registry {
    kind: "binder",
    entries: RwLock::new(Vec::new()),
};

type Read<V> = fn(&mut dyn erased_serde::Deserializer) -> erased_serde::Result<V>;

#[derive(Clone)]
struct Entry<V> {
    name: &'static str,
    type_id: TypeId,
    type_name: &'static str,
    key: Option<AttributeKey>,
    write: fn(&dyn Any) -> Option<&dyn erased_serde::Serialize>,
    read: Read<V>,
}

impl<V> Entry<V> {
    fn new<T: Any + Serialize>(
        name: &'static str,
        key: Option<AttributeKey>,
        read: Read<V>,
    ) -> Self {
        Self {
            name,
            type_id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
            key,
            write: |any| Some(any.downcast_ref::<T>()?),
            read,
        }
    }
}

impl<'de, V> DeserializeSeed<'de> for Entry<V> {
    type Value = V;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V, D::Error> {
        (self.read)(&mut <dyn erased_serde::Deserializer>::erase(deserializer))
            .map_err(D::Error::custom)
    }
}

struct Registry<V> {
    kind: &'static str,
    entries: RwLock<Vec<Entry<V>>>,
}

impl<V: Clone> Registry<V> {
    fn add(&self, new: Entry<V>) -> Result<()> {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        match entries
            .iter()
            .find(|old| old.name == new.name || old.type_id == new.type_id)
        {
            Some(old) if (old.name, old.type_id) == (new.name, new.type_id) => {}
            Some(Entry {
                name, type_name, ..
            }) => {
                return Err(Error::file(format!(
                    "cannot register {} as {:?}: {type_name} is registered as {name:?}",
                    new.type_name, new.name
                )));
            }
            None => entries.push(new),
        }
        Ok(())
    }

    fn find(
        &self,
        wanted: impl Fn(&&Entry<V>) -> bool,
        what: fmt::Arguments,
    ) -> Result<Entry<V>, String> {
        let (entries, kind) = (
            self.entries.read().unwrap_or_else(PoisonError::into_inner),
            self.kind,
        );
        entries.iter().find(wanted).cloned().ok_or_else(|| {
            format!("the {kind} {what} is not registered; call `register_{kind}` first")
        })
    }

    fn by_type(&self, type_id: TypeId, type_name: &str) -> Result<Entry<V>, String> {
        self.find(
            |entry| entry.type_id == type_id,
            format_args!("{type_name}"),
        )
    }

    fn by_name(&self, name: &str) -> Result<Entry<V>, String> {
        self.find(|entry| entry.name == name, format_args!("{name:?}"))
    }

    /// A map from names to values. It is sorted, so that equal scenes give equal files.
    fn write<'a, S: Serializer>(
        &self,
        values: impl Iterator<Item = (&'a dyn Any, &'static str)>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let named = values.map(|(value, type_name)| {
            self.by_type(value.type_id(), type_name)
                .map(|entry| (entry.name, (entry.write)(value)))
        });
        let mut named: Vec<_> = named.collect::<Result<_, _>>().map_err(S::Error::custom)?;
        named.sort_unstable_by_key(|(name, _)| *name);
        let mut map = serializer.serialize_map(Some(named.len()))?;
        for (name, value) in named {
            map.serialize_entry(name, value.expect("an entry is found by its own type"))?;
        }
        map.end()
    }
}

impl<'de, V: Clone> Visitor<'de> for &Registry<V> {
    type Value = Vec<V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a map from {} names to values", self.kind)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<V>, A::Error> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        while let Some(name) = map.next_key::<String>()? {
            let entry = self.by_name(&name).map_err(A::Error::custom)?;
            if names.contains(&entry.name) {
                return Err(A::Error::duplicate_field(entry.name));
            }
            names.push(entry.name);
            values.push(map.next_value_seed(entry)?);
        }
        Ok(values)
    }
}

/// An object's own attributes.
#[derive(Default)]
pub(super) struct Values(pub Vec<Arc<dyn AnyValue>>);

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ATTRIBUTES.write(
            self.0
                .iter()
                .map(|value| (&**value as &dyn Any, value.key().type_name)),
            serializer,
        )
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(&*ATTRIBUTES).map(Self)
    }
}

/// A custom binder's rule, as a map with one entry.
pub(super) struct Rule(pub Arc<dyn CustomBinder>);

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RULES.write(
            std::iter::once((&*self.0 as &dyn Any, self.0.type_name())),
            serializer,
        )
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let [rule] = deserializer
            .deserialize_map(&RULES)?
            .try_into()
            .map_err(|_| D::Error::custom("a custom binder has one rule"))?;
        Ok(Self(rule))
    }
}

/// An attribute among a set of channels.
pub(super) struct AttributeName(pub AttributeKey);

impl Serialize for AttributeName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(
            ATTRIBUTES
                .by_type(self.0.type_id, self.0.type_name)
                .map_err(S::Error::custom)?
                .name,
        )
    }
}

impl<'de> Deserialize<'de> for AttributeName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = ATTRIBUTES
            .by_name(&String::deserialize(deserializer)?)
            .map_err(D::Error::custom)?;
        Ok(Self(
            entry
                .key
                .expect("every attribute is registered with its key"),
        ))
    }
}
