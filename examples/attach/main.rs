//! Attaches a sword to an animated skeleton, and writes a film of it.

#[path = "../common/cli.rs"]
mod cli;
mod film;
#[path = "../common/rig.rs"]
mod rig;
mod story;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bindery::glam::Vec3A;
use bindery::gltf::Model;
use bindery::{Binder, Place, Scene, Transform};
use clap::Parser;

use film::{FRAMES_PER_SECOND, Film};

/// Keeps the film of a long clip to a size that a browser plays.
const MAX_SECONDS: f32 = 30.0;

/// Attaches a sword to an animated skeleton, prints what happens and writes an animated SVG.
///
/// Without a model, two built-in characters draw, hand over, drop and pick up the sword.
#[derive(Parser)]
struct Arguments {
    /// A .gltf, .glb or .vrm file
    #[arg(requires = "bone")]
    model: Option<PathBuf>,
    /// The bone that holds the sword, by name or index; the `inspect` example lists them
    #[arg(long, requires = "model")]
    bone: Option<String>,
    #[command(flatten)]
    clip: cli::ClipChoice,
    /// The sword's length, in metres
    #[arg(long, default_value_t = 0.9, requires = "model", value_parser = cli::length)]
    length: f32,
    /// Where to write the film
    #[arg(long, default_value = "attach.svg")]
    out: PathBuf,
}

fn main() -> std::process::ExitCode {
    cli::report(attach(&Arguments::parse()))
}

fn attach(arguments: &Arguments) -> cli::Result {
    let film = match (&arguments.model, &arguments.bone) {
        (Some(model), Some(bone)) => on_model(model, bone, &arguments.clip, arguments.length)?,
        _ => story::play()?,
    };
    let out = &arguments.out;
    std::fs::write(out, film.to_svg()).map_err(|error| format!("cannot write {out:?}: {error}"))?;
    cli::say(format_args!(
        "\nWrote {}; open it in a browser.",
        out.display()
    ));
    Ok(())
}

fn on_model(path: &Path, bone: &str, clip: &cli::ClipChoice, length: f32) -> cli::Result<Film> {
    let model = Model::load(path)?;
    let skeleton = model.skeleton();
    let index = cli::find_bone(&model, bone)?;
    let clip = clip.clip_for(&model)?;

    let mut scene = Scene::new();
    let instance = model.spawn(&mut scene, Transform::IDENTITY)?;
    let (character, sword) = (instance.object, scene.spawn(Transform::IDENTITY)?);
    let held: Vec<_> = scene.dependents_on(character, index)?.collect();
    let held: Vec<_> = instance
        .parts
        .iter()
        .filter(|part| held.contains(&part.object))
        .map(|part| &part.name)
        .collect();
    cli::say(format_args!(
        "Bone {bone:?} of object {character} holds {held:?}, and now the sword {sword}."
    ));
    scene.bind(sword, Binder::to(character).bone(index), Place::Hold)?;

    let positions = scene.bone_worlds(character)?.map(|world| world.translation);
    let shown = figure(&model, &positions.collect::<Vec<_>>(), index);
    let seconds = clip
        .as_ref()
        .map_or(0.0, |clip| clip.duration().min(MAX_SECONDS));
    let frames = ((seconds * FRAMES_PER_SECOND).ceil() as usize).max(1);
    let caption = format!("A sword on {bone}");
    let mut film = Film::new(0.9);
    let mut pose = skeleton.rest_pose().to_vec();
    for frame in 0..frames {
        let time = frame as f32 / FRAMES_PER_SECOND;
        // The first pose is there before time begins, so the sword does not rush in from the rest pose.
        if frame > 0 {
            scene.tick(1.0 / FRAMES_PER_SECOND)?;
        }
        if let Some(clip) = &clip {
            clip.sample(time, &mut pose)?;
        }
        scene.set_pose(character, &pose)?;
        scene.update();
        if frame % frames.div_ceil(5) == 0 {
            let world = scene.world(sword)?;
            let (position, length) = (world.translation, world.y_axis.length() * length);
            let speed = scene.velocity(sword)?.linear.length();
            cli::say(format_args!(
                "{time:5.2} s  sword {sword} at {position:.3}, {length:.3} m long, at {speed:.2} m/s"
            ));
        }
        film.shoot(&scene, &[(character, &shown)], (sword, length), &caption)?;
    }
    Ok(film)
}

/// The bones that make a stick figure of the model, sorted. `hand` is always among them.
fn figure(model: &Model, positions: &[Vec3A], hand: usize) -> Vec<usize> {
    // A skinned model's other nodes are mostly meshes at its origin, which would clutter the picture.
    let mut bones: BTreeSet<_> = match model.skin(0) {
        Ok(skin) => skin.bones().iter().copied().collect(),
        Err(_) => (0..positions.len()).collect(),
    };
    // Nor are control bones part of the figure: they hang from a root on the floor, and carry nothing.
    let reach = bones
        .iter()
        .map(|&bone| positions[bone].length())
        .fold(0.0, f32::max);
    bones.retain(|&bone| positions[bone].length() > 0.01 * reach);
    bones.insert(hand);

    let mut ends = BTreeSet::from([hand]);
    for &bone in &bones {
        let parent = model.skeleton().parent(bone);
        if let Some(parent) = parent.filter(|parent| bones.contains(parent)) {
            ends.extend([bone, parent]);
        }
    }
    ends.into_iter().collect()
}
