//! Which meshes a model has, where they hang and how they look.

use std::sync::Arc;

use glam::Vec4;

use super::nodes::Nodes;
use super::schema::{self, Document, Path, TextureInfo, fault, item};
use crate::math::transform::Transform;
use crate::values::attribute::Attribute;
use crate::values::error::{Result, check_limit};
use crate::values::material::{AlphaMode, Handle, Material};

/// Nodes times primitives can be large in a small file, so this also bounds what spawning costs.
const MAX_PARTS: usize = 1 << 18;

/// A node with a mesh. Each of the mesh's primitives becomes an object.
#[derive(Clone, Debug)]
pub(super) struct MeshNode {
    pub node: usize,
    pub name: Arc<str>,
    pub mesh: usize,
    pub skin: Option<usize>,
    /// `None` for the model's object.
    pub bone: Option<usize>,
    pub local: Transform,
    pub hidden: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Parts {
    pub nodes: Vec<MeshNode>,
    /// For each mesh, the number of its first primitive among all, and each one's material.
    pub meshes: Vec<(usize, Vec<Option<usize>>)>,
    /// The file's, then the default one. Their handles are plain texture indices.
    materials: Vec<Material>,
    /// The fields that all parts agree on.
    pub shared: Material,
    pub count: usize,
}

impl Parts {
    pub fn read(document: &Document, nodes: &Nodes) -> Result<Self> {
        let default = schema::Material::default();
        let materials = document.materials.iter().chain([&default]).enumerate();
        let materials = materials
            .map(|(index, found)| material(found, document, &format!("materials[{index}]")));
        let mut parts = Self {
            materials: materials.collect::<Result<_>>()?,
            meshes: meshes(document)?,
            nodes: mesh_nodes(document, nodes)?,
            shared: Material::EMPTY,
            count: 0,
        };
        let primitives = |node: &MeshNode| &parts.meshes[node.mesh].1;
        let count = parts.nodes.iter().map(|node| primitives(node).len()).sum();
        check_limit("mesh parts in the model", MAX_PARTS, count)?;
        let used = parts
            .nodes
            .iter()
            .flat_map(primitives)
            .map(|&index| *parts.material(index));
        (parts.shared, parts.count) = (
            used.reduce(|all, next| all.shared_with(&next))
                .unwrap_or_default(),
            count,
        );
        Ok(parts)
    }

    pub fn material(&self, index: Option<usize>) -> &Material {
        &self.materials[index.unwrap_or(self.materials.len() - 1)]
    }
}

fn meshes(document: &Document) -> Result<Vec<(usize, Vec<Option<usize>>)>> {
    let (mut meshes, mut first) = (Vec::new(), 0);
    for (index, mesh) in document.meshes.iter().enumerate() {
        for material in mesh
            .primitives
            .iter()
            .filter_map(|primitive| primitive.material)
        {
            item(
                &document.materials,
                "material",
                material,
                format_args!("meshes[{index}]"),
            )?;
        }
        meshes.push((
            first,
            mesh.primitives
                .iter()
                .map(|primitive| primitive.material.map(|m| m.0))
                .collect(),
        ));
        first += mesh.primitives.len();
    }
    Ok(meshes)
}

fn mesh_nodes(document: &Document, nodes: &Nodes) -> Result<Vec<MeshNode>> {
    let channels = document
        .animations
        .iter()
        .flat_map(|animation| &animation.channels);
    let animated = channels
        .filter(|channel| channel.target.path != Path::Other)
        .filter_map(|channel| channel.target.node);
    let joints = document
        .skins
        .iter()
        .flat_map(|skin| skin.joints.iter().copied());
    let moving: std::collections::HashSet<_> = animated.chain(joints).map(|node| node.0).collect();
    let mut found = Vec::new();
    for (index, node) in document.nodes.iter().enumerate() {
        let (Some(mesh), Some(own)) = (node.mesh, nodes.bones[index]) else {
            continue;
        };
        item(
            &document.meshes,
            "mesh",
            mesh,
            format_args!("nodes[{index}].mesh"),
        )?;
        let (bone, local) = if let Some(skin) = node.skin {
            // The specification has a skinned mesh ignore its node's transform.
            item(
                &document.skins,
                "skin",
                skin,
                format_args!("nodes[{index}].skin"),
            )?;
            (None, Transform::IDENTITY)
        } else if node.children.is_empty() && !moving.contains(&index) {
            (nodes.skeleton.parent(own), nodes.skeleton.rest_pose()[own])
        } else {
            (Some(own), Transform::IDENTITY)
        };
        let (name, skin) = (
            node.name.as_deref().unwrap_or_default().into(),
            node.skin.map(|skin| skin.0),
        );
        found.push(MeshNode {
            node: index,
            name,
            mesh: mesh.0,
            skin,
            bone,
            local,
            hidden: nodes.hidden[index],
        });
    }
    Ok(found)
}

/// With the specification's defaults filled in.
fn material(found: &schema::Material, document: &Document, place: &str) -> Result<Material> {
    let texture = |info: Option<TextureInfo>| {
        info.map(|info| {
            item(&document.textures, "texture", info.index, place)
                .map(|_| Handle(info.index.0 as u64))
        })
        .transpose()
    };
    let pbr = &found.pbr_metallic_roughness;
    let material = Material {
        texture: texture(pbr.base_color_texture)?,
        normal_texture: texture(found.normal_texture)?,
        metallic_roughness_texture: texture(pbr.metallic_roughness_texture)?,
        occlusion_texture: texture(found.occlusion_texture)?,
        emissive_texture: texture(found.emissive_texture)?,
        color: Some(pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from)),
        emissive: Some(found.emissive_factor.into()),
        metallic: Some(pbr.metallic_factor.unwrap_or(1.0)),
        roughness: Some(pbr.roughness_factor.unwrap_or(1.0)),
        alpha_mode: Some(match found.alpha_mode {
            schema::AlphaMode::Opaque => AlphaMode::Opaque,
            schema::AlphaMode::Mask => AlphaMode::Mask(found.alpha_cutoff.unwrap_or(0.5)),
            schema::AlphaMode::Blend => AlphaMode::Blend,
        }),
        double_sided: Some(found.double_sided),
        ..Material::EMPTY
    };
    if material.is_valid() {
        Ok(material)
    } else {
        fault(place, "a factor is not finite")
    }
}
