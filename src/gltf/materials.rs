//! How a model's parts look.

use glam::Vec4;

use super::handles::Handles;
use super::identity::Identity;
use super::schema::{self, Document, TextureInfo, fault, item};
use crate::values::attribute::Attribute;
use crate::values::error::Result;
use crate::values::material::{AlphaMode, Handle, Material};

/// Their handles are the file's plain indices, as a model's handles can change after it is read.
#[derive(Clone, Debug)]
pub(super) struct Materials {
    listed: Vec<Material>,
    /// For a primitive that names none.
    default: Material,
}

impl Materials {
    pub fn read(document: &Document, identity: &Identity) -> Result<Self> {
        let firsts = identity.first_equal_materials(document.materials.len());
        let mut listed = Vec::with_capacity(firsts.len());
        for (index, found) in document.materials.iter().enumerate() {
            listed.push(Material {
                source: Some(Handle(firsts[index] as u64)),
                ..material(found, document, &format!("materials[{index}]"))?
            });
        }
        let default = material(&schema::Material::default(), document, "materials")?;
        Ok(Self { listed, default })
    }

    /// The material with this index, or the default one, as it stands in a scene.
    pub fn get(&self, index: Option<usize>, handles: Handles) -> Material {
        let plain = index.map_or(self.default, |index| self.listed[index]);
        let texture = |index: Option<Handle>| Some(handles.texture(index?.0 as usize));
        Material {
            texture: texture(plain.texture),
            normal_texture: texture(plain.normal_texture),
            metallic_roughness_texture: texture(plain.metallic_roughness_texture),
            occlusion_texture: texture(plain.occlusion_texture),
            emissive_texture: texture(plain.emissive_texture),
            source: plain.source.map(|index| handles.material(index.0 as usize)),
            ..plain
        }
    }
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
