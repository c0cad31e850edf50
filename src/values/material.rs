//! The material attribute.

use glam::{Vec3, Vec4};

use super::attribute::{Attribute, Resolved};

/// The engine's number for a mesh, texture or shader. It is compared, never interpreted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(pub u64);

/// What a material does with its alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum AlphaMode {
    /// Ignores it.
    Opaque,
    /// Discards what is below this value.
    Mask(f32),
    /// Blends with what is behind.
    Blend,
}

/// The attribute that says how an object looks. Each field that is `None` is inherited.
///
/// A placing binder carries it only on request, so that a sword does not take its holder's textures.
/// To colour or fade an object with all that it holds, set a [`Tint`](crate::Tint).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Material {
    /// The shader, or the engine's whole material.
    pub shader: Option<Handle>,
    /// The base colour texture.
    pub texture: Option<Handle>,
    /// The normal map.
    pub normal_texture: Option<Handle>,
    /// The metalness and roughness texture.
    pub metallic_roughness_texture: Option<Handle>,
    /// The ambient occlusion texture.
    pub occlusion_texture: Option<Handle>,
    /// The emission texture.
    pub emissive_texture: Option<Handle>,
    /// The base colour, as linear RGBA.
    pub color: Option<Vec4>,
    /// The emitted colour, as linear RGB.
    pub emissive: Option<Vec3>,
    /// The metalness factor.
    pub metallic: Option<f32>,
    /// The roughness factor.
    pub roughness: Option<f32>,
    /// How alpha is used.
    pub alpha_mode: Option<AlphaMode>,
    /// Whether back faces are drawn.
    pub double_sided: Option<bool>,
    /// The material in a model's file that it was read from. That may say more than the fields
    /// here, by extensions, so two materials that differ only in this do not share a batch.
    pub source: Option<Handle>,
}

/// Equal for equal materials, and fit for a hash map.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct MaterialKey([Option<Handle>; 7], [[u32; 4]; 3], [Option<bool>; 2]);

impl Material {
    /// Sets no field.
    pub const EMPTY: Self = Self {
        shader: None,
        texture: None,
        normal_texture: None,
        metallic_roughness_texture: None,
        occlusion_texture: None,
        emissive_texture: None,
        color: None,
        emissive: None,
        metallic: None,
        roughness: None,
        alpha_mode: None,
        double_sided: None,
        source: None,
    };

    pub(crate) fn key(&self) -> MaterialKey {
        let Self {
            shader,
            texture,
            normal_texture,
            metallic_roughness_texture,
            occlusion_texture,
            emissive_texture,
            color,
            emissive,
            metallic,
            roughness,
            alpha_mode,
            double_sided,
            source,
        } = *self;
        // No valid field is NaN, so that can stand for a missing one.
        let or_nan = |number: Option<f32>| number.unwrap_or(f32::NAN);
        let (mode, cutoff) = match alpha_mode {
            Some(AlphaMode::Mask(cutoff)) => (None, Some(cutoff)),
            mode => (mode.map(|mode| mode == AlphaMode::Blend), None),
        };
        let factors = Vec4::new(or_nan(metallic), or_nan(roughness), or_nan(cutoff), 0.0);
        let numbers = [
            color.unwrap_or(Vec4::NAN),
            emissive.unwrap_or(Vec3::NAN).extend(0.0),
            factors,
        ];
        MaterialKey(
            [
                shader,
                texture,
                normal_texture,
                metallic_roughness_texture,
                occlusion_texture,
                emissive_texture,
                source,
            ],
            numbers.map(|four| {
                four.to_array()
                    .map(|number| if number == 0.0 { 0 } else { number.to_bits() })
            }),
            [mode, double_sided],
        )
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Attribute for Material {
    const CARRIED: bool = false;
    const MAY_HOLD_IDS: bool = false;

    fn resolve(&self, inherited: &Self) -> Resolved<Self> {
        Resolved::Combined(Self {
            shader: self.shader.or(inherited.shader),
            texture: self.texture.or(inherited.texture),
            normal_texture: self.normal_texture.or(inherited.normal_texture),
            metallic_roughness_texture: self
                .metallic_roughness_texture
                .or(inherited.metallic_roughness_texture),
            occlusion_texture: self.occlusion_texture.or(inherited.occlusion_texture),
            emissive_texture: self.emissive_texture.or(inherited.emissive_texture),
            color: self.color.or(inherited.color),
            emissive: self.emissive.or(inherited.emissive),
            metallic: self.metallic.or(inherited.metallic),
            roughness: self.roughness.or(inherited.roughness),
            alpha_mode: self.alpha_mode.or(inherited.alpha_mode),
            double_sided: self.double_sided.or(inherited.double_sided),
            source: self.source.or(inherited.source),
        })
    }

    fn is_valid(&self) -> bool {
        let cutoff = if let Some(AlphaMode::Mask(cutoff)) = self.alpha_mode {
            Some(cutoff)
        } else {
            None
        };
        self.color.is_none_or(Vec4::is_finite)
            && self.emissive.is_none_or(Vec3::is_finite)
            && [self.metallic, self.roughness, cutoff]
                .into_iter()
                .flatten()
                .all(f32::is_finite)
    }
}
