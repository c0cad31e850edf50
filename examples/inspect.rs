//! Lists the bones and clips of a glTF model.

#[path = "common/cli.rs"]
mod cli;

use std::io::Write;
use std::path::PathBuf;

use bindery::gltf::Model;
use bindery::{Binder, Place, Scene, Transform};
use clap::Parser;

/// Lists the bones and clips of a glTF model.
#[derive(Parser)]
struct Arguments {
    /// A .gltf or .glb file
    model: PathBuf,
    /// Print the world transform of a prop on each node instead: x, y and z axes, then position
    #[arg(long)]
    json: bool,
    /// Pose the model with this clip, by name or index
    #[arg(long)]
    clip: Option<String>,
    /// The time in the clip, in seconds
    #[arg(
        long,
        default_value_t = 0.0,
        requires = "clip",
        allow_negative_numbers = true
    )]
    time: f32,
}

fn main() -> std::process::ExitCode {
    cli::report(inspect(&Arguments::parse(), &mut std::io::stdout().lock()))
}

fn inspect(arguments: &Arguments, out: &mut impl Write) -> cli::Result {
    let model = Model::load(&arguments.model)?;
    let skeleton = model.skeleton();
    let mut scene = Scene::new();
    let instance = model.spawn(&mut scene, Transform::IDENTITY)?;
    if let Some(clip) = &arguments.clip {
        let mut pose = skeleton.rest_pose().to_vec();
        cli::find_clip(&model, clip)?.sample(arguments.time, &mut pose)?;
        scene.set_pose(instance.object, &pose)?;
    }
    let mut props = Vec::new();
    for (node, bone) in model.node_bones() {
        let prop = scene.spawn(Transform::IDENTITY)?;
        scene.bind(prop, Binder::to(instance.object).bone(bone), Place::Snap)?;
        props.push((node, prop));
    }
    scene.update();

    if arguments.json {
        let mut worlds = serde_json::Map::new();
        for (node, prop) in props {
            worlds.insert(node.to_string(), scene.world(prop)?.to_cols_array().into());
        }
        return Ok(writeln!(out, "{}", serde_json::Value::from(worlds))?);
    }

    writeln!(
        out,
        "{} bones (index, name, position), {} mesh parts",
        skeleton.bone_count(),
        instance.parts.len()
    )?;
    let mut children = vec![Vec::new(); skeleton.bone_count()];
    let mut stack = Vec::new();
    for bone in (0..skeleton.bone_count()).rev() {
        match skeleton.parent(bone) {
            Some(parent) => children[parent].push(bone),
            None => stack.push((bone, 0)),
        }
    }
    while let Some((bone, depth)) = stack.pop() {
        let (name, position) = (
            &skeleton.names()[bone],
            scene.world(props[bone].1)?.translation,
        );
        writeln!(
            out,
            "{bone:5}  {:indent$}{name:?}  {position:.3}",
            "",
            indent = depth.min(40)
        )?;
        stack.extend(children[bone].iter().map(|&child| (child, depth + 1)));
    }
    writeln!(
        out,
        "{} clips (index, name, length)",
        model.clip_names().len()
    )?;
    for (index, name) in model.clip_names().iter().enumerate() {
        let length = model.clip_at(index).map_or_else(
            |error| error.to_string(),
            |clip| format!("{:.2} s", clip.duration()),
        );
        writeln!(out, "{index:5}  {name:?}  {length}")?;
    }
    Ok(())
}
