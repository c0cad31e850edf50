//! Vertices and images: the engine's side, which bindery knows only by handle.

use std::collections::HashMap;
use std::path::Path;

use bindery::glam::{Vec2, Vec3};
use bindery::gltf::{Instance, Model};
use bindery::{Handle, ObjectId, Scene, Skin};

use crate::cli;

#[derive(Clone, Copy, Default)]
pub struct Corner {
    pub position: Vec3,
    pub uv: Vec2,
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

#[derive(Default)]
pub struct Meshes {
    /// Three corners to a triangle.
    pub triangles: HashMap<Handle, Vec<Corner>>,
    /// Width, height and RGBA bytes.
    pub images: HashMap<Handle, (u16, u16, Vec<u8>)>,
    /// For each skinned part, its skin and the object that has the pose.
    pub skins: HashMap<ObjectId, (Skin, ObjectId)>,
}

impl Meshes {
    /// Adds a mesh made of boxes, each given by its centre and size.
    pub fn add_boxes(&mut self, boxes: &[([f32; 3], [f32; 3])]) -> Handle {
        let mut corners = Vec::new();
        for (&(centre, size), axis, side) in boxes
            .iter()
            .flat_map(|one| (0..6).map(move |face| (one, face / 2, [-0.5, 0.5][face % 2])))
        {
            for [u, v] in [
                [-0.5, -0.5],
                [0.5, -0.5],
                [0.5, 0.5],
                [-0.5, -0.5],
                [0.5, 0.5],
                [-0.5, 0.5],
            ] {
                let unit = Vec3::AXES[axis] * side
                    + Vec3::AXES[(axis + 1) % 3] * u * side * 2.0
                    + Vec3::AXES[(axis + 2) % 3] * v;
                corners.push(Corner {
                    position: Vec3::from(centre) + Vec3::from(size) * unit,
                    ..Corner::default()
                });
            }
        }
        let handle = Handle(self.triangles.len() as u64);
        self.triangles.insert(handle, corners);
        handle
    }

    /// Reads what a spawned model's parts need. An image that cannot be read is left out.
    pub fn add_model(
        &mut self,
        path: &Path,
        model: &Model,
        instance: &Instance,
        scene: &Scene,
    ) -> cli::Result {
        let file = gltf::Gltf::from_slice(&std::fs::read(path)?)
            .map_err(|error| format!("cannot read the vertices of {path:?}: {error}"))?;
        let buffers = gltf::import_buffers(&file.document, path.parent(), file.blob.clone())?;
        for part in &instance.parts {
            let primitive = file
                .meshes()
                .nth(part.mesh)
                .and_then(|mesh| mesh.primitives().nth(part.primitive));
            if let (Some(primitive), Some(drawable)) = (primitive, scene.drawable(part.object)?) {
                self.triangles.insert(
                    drawable.mesh,
                    corners(&primitive, &buffers).unwrap_or_default(),
                );
            }
            if let Some(skin) = part.skin {
                self.skins
                    .insert(part.object, (model.skin(skin)?.clone(), instance.object));
            }
        }
        for texture in file.textures() {
            let Ok(image) =
                gltf::image::Data::from_source(texture.source().source(), path.parent(), &buffers)
            else {
                continue;
            };
            if let size @ 3..=4 = image.pixels.len() / (image.width * image.height).max(1) as usize
            {
                let rgba = image
                    .pixels
                    .chunks(size)
                    .flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255])
                    .collect();
                self.images.insert(
                    model.texture_handle(texture.index()),
                    (image.width.try_into()?, image.height.try_into()?, rgba),
                );
            }
        }
        Ok(())
    }
}

fn corners(primitive: &gltf::Primitive, buffers: &[gltf::buffer::Data]) -> Option<Vec<Corner>> {
    (primitive.mode() == gltf::mesh::Mode::Triangles).then_some(())?;
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
    let mut vertices: Vec<_> = reader
        .read_positions()?
        .map(|position| Corner {
            position: position.into(),
            ..Corner::default()
        })
        .collect();
    vertices
        .iter_mut()
        .zip(
            reader
                .read_tex_coords(0)
                .into_iter()
                .flat_map(|all| all.into_f32()),
        )
        .for_each(|(v, uv)| v.uv = uv.into());
    vertices
        .iter_mut()
        .zip(
            reader
                .read_joints(0)
                .into_iter()
                .flat_map(|all| all.into_u16()),
        )
        .for_each(|(v, joints)| v.joints = joints);
    vertices
        .iter_mut()
        .zip(
            reader
                .read_weights(0)
                .into_iter()
                .flat_map(|all| all.into_f32()),
        )
        .for_each(|(v, weights)| v.weights = weights);
    match reader.read_indices() {
        Some(indices) => indices
            .into_u32()
            .map(|index| vertices.get(index as usize).copied())
            .collect(),
        None => Some(vertices),
    }
}
