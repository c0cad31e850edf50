//! Lists the bones and clips of a glTF model.

#[path = "common/cli.rs"]
mod cli;

use std::io::Write;
use std::path::PathBuf;

use bindery::glam::Vec3A;
use bindery::gltf::Model;
use bindery::{Binder, Follow, Place, Scene, Skeleton, Transform};
use clap::Parser;

/// Lists the bones and clips of a glTF model.
#[derive(Parser)]
struct Arguments {
    /// A .gltf, .glb, .vrm or .vrma file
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
    for cause in model.skipped_constraints() {
        eprintln!("warning: {cause}");
    }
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
        // The node's own transform, with the scale that the rig's unit gives it.
        let binder = Binder::to(instance.object).bone(bone).follow(Follow::Whole);
        scene.bind(prop, binder, Place::Snap)?;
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

    let (bones, parts) = (skeleton.bone_count(), instance.parts.len());
    writeln!(
        out,
        "{bones} bones (index, name, position), {parts} mesh parts"
    )?;
    let positions = scene
        .bone_worlds(instance.object)?
        .map(|world| world.translation);
    list_bones(skeleton, &positions.collect::<Vec<_>>(), out)?;
    list_clips(&model, out)?;
    let constraints = scene.bone_binders(instance.object)?.count();
    if constraints > 0 {
        writeln!(out, "{constraints} node constraints are applied")?;
    }
    if !model.skipped_extensions().is_empty() {
        let skipped = model.skipped_extensions().join(", ");
        writeln!(out, "Skipped, although they would move nodes: {skipped}")?;
    }

    Ok(())
}

/// As a tree.
fn list_bones(skeleton: &Skeleton, positions: &[Vec3A], out: &mut impl Write) -> cli::Result {
    /// A long chain would otherwise run off the screen.
    const MAX_INDENT: usize = 40;
    let mut aliases = vec![String::new(); skeleton.bone_count()];
    for (alias, bone) in skeleton.aliases() {
        aliases[bone] += &format!(" or {alias:?}");
    }
    let mut children = vec![Vec::new(); skeleton.bone_count()];
    let mut stack = Vec::new();
    for bone in (0..skeleton.bone_count()).rev() {
        match skeleton.parent(bone) {
            Some(parent) => children[parent].push(bone),
            None => stack.push((bone, 0)),
        }
    }
    while let Some((bone, depth)) = stack.pop() {
        let indent = " ".repeat(depth.min(MAX_INDENT));
        let name = &skeleton.names()[bone];
        let (alias, position) = (&aliases[bone], positions[bone]);
        writeln!(out, "{bone:5}  {indent}{name:?}{alias}  {position:.3}")?;
        stack.extend(children[bone].iter().map(|&child| (child, depth + 1)));
    }
    Ok(())
}

fn list_clips(model: &Model, out: &mut impl Write) -> cli::Result {
    let names = model.clip_names();
    writeln!(out, "{} clips (index, name, length)", names.len())?;
    for (index, name) in names.iter().enumerate() {
        let length = match model.clip_at(index) {
            Ok(clip) => format!("{:.2} s", clip.duration()),
            Err(error) => error.to_string(),
        };
        writeln!(out, "{index:5}  {name:?}  {length}")?;
    }
    Ok(())
}
