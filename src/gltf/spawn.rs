//! Putting a model into a scene.

use std::sync::Arc;

use crate::math::local::AnyTransform;

use super::Model;
use crate::math::transform::Transform;
use crate::scene::Scene;
use crate::values::binder::{Binder, Place};
use crate::values::bone::{Anchor, BoneRef};
use crate::values::channels::Channels;
use crate::values::drawable::Drawable;
use crate::values::error::{Error, Result, check_limit};
use crate::values::id::ObjectId;
use crate::values::limits::MAX_OBJECTS;
use crate::values::material::Material;

/// A model in a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// The object with the skeleton. Move, pose, hide or despawn this one.
    pub object: ObjectId,
    /// One for each primitive of each mesh node, in the file's order.
    pub parts: Vec<Part>,
}

/// One primitive of a mesh, as an object. The indices are the file's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// Its object. The drawable there has a handle that stands for `mesh` and `primitive`.
    pub object: ObjectId,
    /// The name of its node, or empty.
    pub name: Arc<str>,
    /// The index of its node.
    pub node: usize,
    /// The index of its mesh.
    pub mesh: usize,
    /// The index of its primitive within the mesh.
    pub primitive: usize,
    /// The index for [`Model::skin`], if it is skinned.
    pub skin: Option<usize>,
}

impl Instance {
    /// The parts of the node with this name: at least one, and one for each primitive.
    /// Fails if the name is unknown, suggesting near ones, or if several mesh nodes have it.
    pub fn parts_named(&self, name: &str) -> Result<&[Part]> {
        let nodes = || self.parts.chunk_by(|a, b| a.node == b.node);
        let named = || nodes().filter(|parts| *parts[0].name == *name);
        match (named().next(), named().nth(1)) {
            (Some(parts), None) => Ok(parts),
            (None, _) => Err(Error::not_found(
                "mesh node",
                name,
                nodes().map(|parts| &*parts[0].name),
            )),
            _ => Err(Error::ambiguous(
                "mesh node",
                name,
                named().map(|parts| parts[0].node),
            )),
        }
    }
}

impl Model {
    /// Spawns one object with the skeleton, and each mesh part as an object that is bound to it and
    /// despawned with it.
    ///
    /// A rigid leaf mesh that no clip moves hangs on its parent's bone, so it can be re-bound with
    /// its grip. Material fields that all parts share stand on the model's object, and reach each
    /// part by a [lasting](Scene::bind_channels_lasting) channel binder, wherever it is taken.
    pub fn spawn(&self, scene: &mut Scene, transform: impl Into<AnyTransform>) -> Result<Instance> {
        check_limit("objects", MAX_OBJECTS, scene.len() + 1 + self.parts.count)?;
        let model = scene.spawn(transform)?;
        scene.set_skeleton(model, &self.skeleton)?;
        self.set_material(scene, model, self.parts.shared)?;
        let mut parts = Vec::with_capacity(self.parts.count);
        for node in &self.parts.nodes {
            let (first, materials) = &self.parts.meshes[node.mesh];
            for (primitive, &material) in materials.iter().enumerate() {
                let object = scene.spawn(Transform::IDENTITY)?;
                let anchor = Anchor {
                    object: model,
                    bone: node.bone.map(BoneRef::Index),
                };
                scene.bind(
                    object,
                    Binder::to(anchor).despawn_with_source(),
                    Place::At(node.local),
                )?;
                scene.bind_channels_lasting(object, model, Channels::of::<Material>())?;
                self.set_material(
                    scene,
                    object,
                    self.parts.material(material).beyond(&self.parts.shared),
                )?;
                scene.set_drawable(object, Drawable::new(self.handle(first + primitive)))?;
                if node.hidden {
                    scene.hide(object)?;
                }
                parts.push(Part {
                    object,
                    name: node.name.clone(),
                    node: node.node,
                    mesh: node.mesh,
                    primitive,
                    skin: node.skin,
                });
            }
        }
        Ok(Instance {
            object: model,
            parts,
        })
    }

    fn set_material(
        &self,
        scene: &mut Scene,
        object: ObjectId,
        mut material: Material,
    ) -> Result<()> {
        let Material {
            texture,
            normal_texture,
            metallic_roughness_texture,
            occlusion_texture,
            emissive_texture,
            ..
        } = &mut material;
        for handle in [
            texture,
            normal_texture,
            metallic_roughness_texture,
            occlusion_texture,
            emissive_texture,
        ]
        .into_iter()
        .flatten()
        {
            *handle = self.texture_handle(handle.0 as usize);
        }
        if material == Material::EMPTY {
            Ok(())
        } else {
            scene.set_attribute(object, material)
        }
    }
}
