//! Writes small glTF files.

use std::path::PathBuf;

use bindery::glam::Affine3A;
use bindery::gltf::{Clip, Instance, Model};
use bindery::{Camera, DrawList, Pass, Result, Scene, Transform};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct File {
    pub json: Value,
    pub buffer: Vec<u8>,
}

pub fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect()
}

impl File {
    /// The default scene has these roots.
    pub fn new(roots: &[usize], nodes: Value) -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], "nodes": nodes, "buffers": [{}]});
        Self {
            json,
            buffer: Vec::new(),
        }
    }

    /// One node that moves from 0 to (2, 0, 0) in one second. Accessor 0 has the times, 1 the values.
    pub fn moving() -> Self {
        Self::animated(
            "translation",
            "LINEAR",
            &[0.0, 1.0],
            &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0],
        )
    }

    pub fn animated(path: &str, interpolation: &str, times: &[f32], values: &[f32]) -> Self {
        let mut file = Self::new(&[0], json!([{"name": "épaule gauche"}]));
        file.animate(0, path, interpolation, times, values);
        file
    }

    /// Adds a clip, which is named for its path.
    pub fn animate(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        times: &[f32],
        values: &[f32],
    ) {
        let input = self.accessor("SCALAR", 1, times);
        let output = if path == "rotation" {
            self.accessor("VEC4", 4, values)
        } else {
            self.accessor("VEC3", 3, values)
        };
        let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        self.push(
            "animations",
            json!({"name": path, "channels": [channel], "samplers": [sampler]}),
        );
    }

    /// Makes one clip of all that [`animate`](Self::animate) has added.
    pub fn merge_clips(self) -> Self {
        let mut channels = Vec::new();
        let mut samplers = Vec::new();
        for clip in self.json["animations"].as_array().unwrap() {
            channels
                .push(json!({"sampler": samplers.len(), "target": clip["channels"][0]["target"]}));
            samplers.push(clip["samplers"][0].clone());
        }
        self.with(
            "animations",
            json!([{"channels": channels, "samplers": samplers}]),
        )
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        self.json[list] = items.clone().into();
        items.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        self.buffer.extend(bytes);
        self.push(
            "bufferViews",
            json!({"buffer": 0, "byteOffset": self.buffer.len() - bytes.len(), "byteLength": bytes.len()}),
        )
    }

    pub fn accessor(&mut self, shape: &str, width: usize, numbers: &[f32]) -> usize {
        let view = self.view(&floats(numbers));
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5126, "type": shape, "count": numbers.len() / width}),
        )
    }

    /// Sets the value at a path such as `nodes/0/mesh`.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        let place = path
            .split('/')
            .fold(&mut self.json, |value, key| match key.parse::<usize>() {
                Ok(index) => &mut value[index],
                Err(_) => &mut value[key],
            });
        *place = value.into();
        self
    }

    pub fn glb(&self) -> Vec<u8> {
        glb(&[
            (b"JSON", self.json.to_string().as_bytes()),
            (b"BIN\0", &self.buffer),
        ])
    }

    pub fn read(&self) -> Result<Model> {
        Model::from_bytes(&self.glb())
    }
}

pub fn glb(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let body: Vec<_> = chunks
        .iter()
        .flat_map(|(kind, data)| [&(data.len() as u32).to_le_bytes(), &kind[..], data].concat())
        .collect();
    [
        &b"glTF\x02\0\0\0"[..],
        &(body.len() as u32 + 12).to_le_bytes(),
        &body,
    ]
    .concat()
}

/// The first bone in the first clip.
pub fn sample(model: &Model, time: f32) -> Transform {
    let mut pose = model.skeleton().rest_pose().to_vec();
    model.clip_at(0).unwrap().sample(time, &mut pose).unwrap();
    pose[0]
}

/// A new, empty folder.
pub fn folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// A hand that a clip moves, with two swords, and a skinned body of two materials.
pub fn small_knight() -> File {
    let nodes = json!([
        {"name": "handslot.r", "children": [1, 2]},
        {"name": "1H_Sword", "mesh": 0, "translation": [0, 0.1, 0]},
        {"name": "2H_Sword", "mesh": 0},
        {"name": "Body", "mesh": 1, "skin": 0, "translation": [9, 9, 9]},
    ]);
    let material = |texture| json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}, "roughnessFactor": 0.5}});
    let mut file = File::new(&[0, 3], nodes)
        .with("meshes", json!([{"primitives": [{"material": 0}]}, {"primitives": [{"material": 0}, {"material": 1}]}]))
        .with("materials", json!([material(0), material(1)]))
        .with("textures", json!([{}, {}]))
        .with("skins", json!([{"joints": [0]}]));
    file.animate(
        0,
        "translation",
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 1.0, 0.0, 1.0, 1.0, 0.0],
    );
    file
}

/// A model in a scene of its own, at the origin.
pub fn spawned(model: &Model) -> Result<(Scene, Instance)> {
    let mut scene = Scene::new();
    let instance = model.spawn(&mut scene, Transform::IDENTITY)?;
    Ok((scene, instance))
}

pub fn pose(clip: &Clip, time: f32) -> Result<Vec<Transform>> {
    let mut pose = clip.skeleton().rest_pose().to_vec();
    clip.sample(time, &mut pose)?;
    Ok(pose)
}

/// Where a clip puts a bone, in model space.
pub fn posed(clip: &Clip, time: f32, bone: &str) -> Result<Affine3A> {
    let mut scene = Scene::new();
    let object = crate::common::character(&mut scene, Transform::IDENTITY, clip.skeleton());
    scene.set_pose(object, &pose(clip, time)?)?;
    scene.bone_world(object, bone)
}

pub fn drawn(scene: &Scene) -> Result<DrawList> {
    let mut list = DrawList::new();
    list.build(scene, Camera::default(), Pass::MAIN)?;
    Ok(list)
}
