//! The copies of a mesh that `EXT_mesh_gpu_instancing` asks for.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::accessor::{Reader, Usage};
use super::buffers::Unread;
use super::extensions::Instancing;
use super::schema::{Document, Node, fault, item};
use crate::math::transform::Transform;
use crate::values::error::Result;

/// The instances of one node, before their data is read.
pub(super) struct Instances<'a> {
    instancing: &'a Instancing,
    place: String,
    pub count: usize,
}

impl<'a> Instances<'a> {
    /// `None` if the node with this index has just its plain mesh.
    pub fn of(document: &'a Document, index: usize) -> Result<Option<Self>> {
        let Node {
            extensions, skin, ..
        } = &document.nodes[index];
        let instancing = extensions.as_ref().and_then(|all| all.instancing.as_ref());
        let Some(instancing) = instancing.filter(|_| skin.is_none()) else {
            return Ok(None);
        };
        let place = format!("nodes[{index}].extensions.EXT_mesh_gpu_instancing");
        let mut agreed = None;
        for (name, accessor) in &instancing.attributes {
            let count = item(&document.accessors, "accessor", *accessor, &place)?
                .count
                .0;
            let first = *agreed.get_or_insert(count);
            if count != first {
                return fault(
                    place,
                    format!("{name:?} has {count} instances, and others {first}"),
                );
            }
        }
        Ok(agreed.map(|count| Self {
            instancing,
            place,
            count,
        }))
    }

    /// Each instance, relative to the node.
    pub fn read(&self, reader: &mut Reader) -> Result<Vec<Transform>> {
        let translations = self.attribute("TRANSLATION", Usage::Vectors, reader)?;
        let rotations = self.attribute("ROTATION", Usage::Rotations, reader)?;
        let scales = self.attribute("SCALE", Usage::Vectors, reader)?;
        // Nodes may share accessors, or have only custom ones, so the count is a claim of its own.
        reader
            .buffers
            .budget
            .spend_numbers(self.count, &self.place)?;
        let vector = |numbers: &[f32], index: usize| {
            numbers
                .as_chunks()
                .0
                .get(index)
                .copied()
                .map(Vec3::from_array)
        };
        let rotations = rotations.as_chunks().0;
        let transform = |index| Transform {
            translation: vector(&translations, index).unwrap_or(Vec3::ZERO),
            rotation: rotations
                .get(index)
                .copied()
                .map_or(Quat::IDENTITY, Quat::from_array),
            scale: vector(&scales, index).unwrap_or(Vec3::ONE),
        };
        Ok((0..self.count).map(transform).collect())
    }

    /// Empty if the node lacks it.
    fn attribute(&self, name: &str, usage: Usage, reader: &mut Reader) -> Result<Arc<[f32]>> {
        let mut attributes = self.instancing.attributes.iter();
        let Some((_, accessor)) = attributes.find(|(own, _)| own == name) else {
            return Ok(Arc::default());
        };
        reader
            .read(*accessor, usage, &self.place)
            .map_err(Unread::into_error)
    }
}
