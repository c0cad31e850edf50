//! Skeletons, clips, skins and materials from glTF 2 files. Images and vertices are never read.
//! Needs the feature `gltf`, which is on by default.
//!
//! [`Model::load`] a file, [`Model::spawn`] it, and [`Clip::sample`] its clips into poses.

mod accessor;
mod clip;
mod container;
mod nodes;
mod parts;
mod schema;
mod spawn;

pub use clip::Clip;
pub use spawn::{Instance, Part};

use std::io;
use std::path::Path;

use glam::{Affine3A, Vec3A};

use self::accessor::{Reader, Unread, Usage};
use self::nodes::Nodes;
use self::parts::Parts;
use self::schema::{Asset, Document, Header, fault, item};
use crate::skeleton::{Skeleton, Skin};
use crate::values::error::{Error, Result};
use crate::values::json;
use crate::values::material::Handle;

/// What a glTF file says of its default scene. It can be spawned any number of times.
#[derive(Clone, Debug)]
pub struct Model {
    skeleton: Skeleton,
    /// By node.
    bones: Vec<Option<usize>>,
    parts: Parts,
    clip_names: Vec<String>,
    /// An error here is for whoever asks for that clip or skin.
    clips: Vec<Result<Clip>>,
    skins: Vec<Result<Skin>>,
    handle_prefix: u32,
}

impl Model {
    /// Reads a `.gltf` or `.glb` file, and the buffers that its clips and skins need. Those must be
    /// in its folder or below. An error names the file and the place in it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let in_file = |error: &Error| Error::File {
            path: Some(path.into()),
            cause: error.to_string(),
        };
        let bytes = container::read(path).map_err(|error| in_file(&Error::file(error)))?;
        let beside = |uri: &str| container::read_within(path.parent().unwrap_or(path), uri);
        let mut model = Self::from_bytes_with(&bytes, beside).map_err(|error| in_file(&error))?;
        let hidden = model
            .clips
            .iter_mut()
            .filter_map(|clip| clip.as_mut().err());
        hidden
            .chain(
                model
                    .skins
                    .iter_mut()
                    .filter_map(|skin| skin.as_mut().err()),
            )
            .for_each(|error| *error = in_file(error));
        Ok(model)
    }

    /// Reads a model that holds its own buffers, as a GLB does. It opens no file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(bytes, |_| {
            Err(io::Error::other(
                "use `Model::load` or `Model::from_bytes_with`",
            ))
        })
    }

    /// Reads a model whose other buffers come from `resolve`, which is given each percent-decoded
    /// URI once. That is text from the file: `resolve` decides what it may reach.
    pub fn from_bytes_with(
        bytes: &[u8],
        mut resolve: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Self> {
        let (text, binary) = container::split(bytes)?;
        let document: Document = json::parse(text).or_else(|error| {
            // glTF 1 has other shapes, and its version is the better message.
            json::parse(text).map_or(Ok(()), |header: Header| check_version(&header.asset))?;
            Err(error)
        })?;
        check_version(&document.asset)?;
        let nodes = Nodes::read(&document)?;
        let parts = Parts::read(&document, &nodes)?;
        let reader = &mut Reader::new(&document, bytes.len(), binary, &mut resolve);
        let clips = document.animations.iter().enumerate();
        let clips = clips
            .map(|(index, found)| Unread::defer(Clip::read(index, found, &nodes, reader)))
            .collect::<Result<_>>()?;
        let skins = document.skins.iter().enumerate();
        let skins = skins
            .map(|(index, found)| Unread::defer(skin(index, found, &nodes, reader)))
            .collect::<Result<_>>()?;
        let clip_names = document
            .animations
            .iter()
            .map(|found| found.name.clone().unwrap_or_default())
            .collect();
        let handle_prefix = fingerprint(text);
        Ok(Self {
            skeleton: nodes.skeleton,
            bones: nodes.bones,
            parts,
            clip_names,
            clips,
            skins,
            handle_prefix,
        })
    }

    /// Every node of the default scene is a bone, in the order of the nodes' indices.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// The index of each node in the scene, with that of its bone.
    pub fn node_bones(&self) -> impl Iterator<Item = (usize, usize)> {
        self.bones
            .iter()
            .enumerate()
            .filter_map(|(node, bone)| Some((node, (*bone)?)))
    }

    /// The bone of a node, if the node is in the scene.
    pub fn bone_of_node(&self, node: usize) -> Option<usize> {
        *self.bones.get(node)?
    }

    /// The name of each clip, by index. An unnamed one is empty.
    pub fn clip_names(&self) -> &[String] {
        &self.clip_names
    }

    /// The clip with this name. Fails if it is unknown or ambiguous, or if an extension hides its data.
    pub fn clip(&self, name: &str) -> Result<&Clip> {
        let named = || (0..self.clips.len()).filter(|&index| self.clip_names[index] == name);
        match (named().next(), named().nth(1)) {
            (Some(index), None) => self.clip_at(index),
            (None, _) => Err(Error::not_found(
                "clip",
                name,
                self.clip_names.iter().map(String::as_str),
            )),
            _ => Err(Error::ambiguous("clip", name, named())),
        }
    }

    /// The clip with this index in the file.
    pub fn clip_at(&self, index: usize) -> Result<&Clip> {
        deferred(&self.clips, "clip with index", index)
    }

    /// The skin with this index in the file, with its joints in the file's order. Fails if a joint is
    /// outside the scene, or if an extension hides its data.
    pub fn skin(&self, index: usize) -> Result<&Skin> {
        deferred(&self.skins, "skin with index", index)
    }

    /// What the materials of spawned parts call the file's texture with this index.
    pub fn texture_handle(&self, texture: usize) -> Handle {
        self.handle(texture)
    }

    /// Sets the high 32 bits of the model's mesh and texture handles, which keep different models out
    /// of each other's batches. By default they are a hash of the file's JSON, so set them where two
    /// files differ only in their images, or where saved scenes must outlive a re-export.
    #[must_use]
    pub fn with_handle_prefix(self, handle_prefix: u32) -> Self {
        Self {
            handle_prefix,
            ..self
        }
    }

    fn handle(&self, index: usize) -> Handle {
        Handle(u64::from(self.handle_prefix) << 32 | u64::from(index as u32))
    }
}

fn deferred<'a, T>(list: &'a [Result<T>], kind: &'static str, index: usize) -> Result<&'a T> {
    let found = list
        .get(index)
        .ok_or_else(|| Error::not_found(kind, &index.to_string(), [].into_iter()))?;
    found.as_ref().map_err(Error::clone)
}

fn check_version(Asset { version }: &Asset) -> Result<()> {
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("") => fault("asset.version", "it is missing, so this is not a glTF file"),
        _ => fault(
            "asset.version",
            format!("it is {version:?}; only glTF 2 can be read"),
        ),
    }
}

/// FNV-1a, which is the same on every platform and in every release. White space does not count,
/// so a checkout that changes line ends changes no handle.
fn fingerprint(text: &[u8]) -> u32 {
    let visible = text.iter().filter(|byte| byte.is_ascii_graphic());
    visible.fold(0x811c_9dc5, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

fn skin(
    index: usize,
    found: &schema::Skin,
    nodes: &Nodes,
    reader: &mut Reader,
) -> Result<Skin, Unread> {
    let place = format!("skins[{index}]");
    let mut bones = Vec::new();
    for &joint in &found.joints {
        let outside = || {
            Unread::Hidden(Error::file(format!(
                "{place}: joint node {} is not in the scene",
                joint.0
            )))
        };
        bones.push(item(&nodes.bones, "node", joint, &place)?.ok_or_else(outside)?);
    }
    let Some(accessor) = found.inverse_bind_matrices else {
        return Ok(Skin::new(
            &nodes.skeleton,
            bones.into_iter().map(|bone| (bone, Affine3A::IDENTITY)),
        )?);
    };
    let numbers = reader.read(accessor, Usage::Matrices, &place)?;
    let matrices = numbers.as_chunks::<16>().0;
    if matrices.len() < bones.len() {
        fault(
            &place,
            format!(
                "it has {} joints but {} inverse bind matrices",
                bones.len(),
                matrices.len()
            ),
        )?;
    }
    let affine = |m: &[f32; 16]| {
        let [x, y, z, w] = [0, 4, 8, 12].map(|at| Vec3A::from_slice(&m[at..]));
        Affine3A::from_cols(x, y, z, w)
    };
    Ok(Skin::new(
        &nodes.skeleton,
        bones.into_iter().zip(matrices.iter().map(affine)),
    )?)
}
