//! Copies of objects that can be added to any scene.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::format::{Document, Id};
use crate::math::transform::Transform;
use crate::scene::Scene;
use crate::skeleton::Skeleton;
use crate::values::binder::Binder;
use crate::values::channels::ChannelBinder;
use crate::values::error::{Result, check_limit};
use crate::values::id::ObjectId;
use crate::values::limits::MAX_OBJECTS;

/// Objects with their binders, to be added to a scene any number of times. O(1) to clone.
///
/// It has the format of a scene, so any saved scene can be read as one.
#[derive(Clone)]
pub struct Prefab {
    /// Known to build without an error.
    document: Arc<Document>,
    skeletons: Arc<[Skeleton]>,
}

/// What [`Scene::add_prefab`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Added {
    /// From each object's id in the scene that the prefab was taken from to that of its copy.
    pub ids: HashMap<ObjectId, ObjectId>,
    /// The copies that lack something which led outside the prefab.
    pub cuts: Vec<Cut>,
}

/// What one copy lacks. Ids outside the prefab are those of the scene that it was taken from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cut {
    /// The copy. It has the original's `local`, and those of its anchors that are inside.
    pub object: ObjectId,
    /// Its whole placing binder, if any anchor is outside. Bind it with
    /// [`Place::KeepLocal`](crate::Place::KeepLocal) to make the edge again.
    pub binder: Option<Binder>,
    /// Its channel binders from outside.
    pub channel_binders: Vec<ChannelBinder>,
    /// Its sort group, if that is outside.
    pub group: Option<ObjectId>,
}

impl Prefab {
    /// Copies every object.
    pub fn of_scene(scene: &Scene) -> Self {
        Self::of_objects(scene, scene.objects().collect())
    }

    /// Copies an object and all that is placed on it, directly or not. What only aims at it, or
    /// only takes channels from it, stays behind.
    pub fn of_object(scene: &Scene, object: ObjectId) -> Result<Self> {
        let is_placed_on = |source, slot| scene.graph.is_placed_on(slot, source, |_| true);
        let slots = scene
            .graph
            .reach_down(vec![scene.slots.find(object)?], is_placed_on);
        Ok(Self::of_objects(
            scene,
            slots.into_iter().map(|slot| scene.slots.id(slot)).collect(),
        ))
    }

    fn of_objects(scene: &Scene, ids: Vec<ObjectId>) -> Self {
        let mut listed: FxHashSet<_> = ids.iter().copied().collect();
        let (mut document, skeletons) = Document::of_objects(scene, ids);
        let groups = document
            .objects
            .iter()
            .filter_map(|object| Some(object.drawable.as_ref()?.group?.0));
        let mentioned = document
            .objects
            .iter()
            .flat_map(|object| object.sources())
            .chain(groups);
        document.outside = mentioned.filter(|&id| listed.insert(id)).map(Id).collect();
        Self {
            document: document.into(),
            skeletons: skeletons.into(),
        }
    }

    /// As [`Scene::to_json`].
    pub fn to_json(&self) -> Result<String> {
        self.document.to_json()
    }

    /// Reads a saved prefab or scene, and checks all of it.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        Self::checked(Document::from_json(json.as_ref())?)
    }

    fn checked(document: Document) -> Result<Self> {
        let prefab = Self {
            skeletons: document.build_skeletons()?.into(),
            document: document.into(),
        };
        Scene::new().add_prefab(&prefab)?;
        Ok(prefab)
    }
}

/// # Prefabs
impl Scene {
    /// Adds a copy of each of the prefab's objects, with a new id and in their order of creation.
    /// Fails only past the limit on objects.
    pub fn add_prefab(&mut self, prefab: &Prefab) -> Result<Added> {
        let objects = &prefab.document.objects;
        check_limit("objects", MAX_OBJECTS, self.len() + objects.len())?;
        let ids = objects
            .iter()
            .map(|_| self.spawn(Transform::IDENTITY))
            .collect::<Result<Vec<_>>>()?;
        let cuts = prefab.document.build(self, &prefab.skeletons, &ids)?;
        Ok(Added {
            ids: objects.iter().map(|object| object.id.0).zip(ids).collect(),
            cuts,
        })
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Prefab")
            .field("objects", &self.document.objects.len())
            .finish_non_exhaustive()
    }
}

impl Serialize for Prefab {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.document.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Prefab {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::checked(Document::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
