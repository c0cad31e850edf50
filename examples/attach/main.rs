//! Attaches a sword to an animated skeleton, and writes a film of it.

#[path = "../common/cli.rs"]
mod cli;
mod film;
#[path = "../common/rig.rs"]
mod rig;
mod story;

use std::path::{Path, PathBuf};

use bindery::glam::Vec3A;
use bindery::gltf::Model;
use bindery::{Binder, Follow, Place, Scene, Transform};
use clap::Parser;

use film::{FRAMES_PER_SECOND, Film};

/// Attaches a sword to an animated skeleton, prints what happens and writes an animated SVG.
///
/// Without a model, two built-in characters draw, hand over, drop and pick up the sword.
#[derive(Parser)]
struct Arguments {
    /// A .gltf or .glb file
    #[arg(requires = "bone")]
    model: Option<PathBuf>,
    /// The bone that holds the sword, by name or index; the `inspect` example lists them
    #[arg(long, requires = "model")]
    bone: Option<String>,
    /// The clip to play, by name or index [default: the first]
    #[arg(long, requires = "model")]
    clip: Option<String>,
    /// Where to write the film
    #[arg(long, default_value = "attach.svg")]
    out: PathBuf,
}

fn main() -> std::process::ExitCode {
    cli::report(attach(&Arguments::parse()))
}

fn attach(
    Arguments {
        model,
        bone,
        clip,
        out,
    }: &Arguments,
) -> cli::Result {
    let film = match (model, bone) {
        (Some(model), Some(bone)) => on_model(model, bone, clip.as_deref())?,
        _ => story::play()?,
    };
    std::fs::write(out, film.to_svg()).map_err(|error| format!("cannot write {out:?}: {error}"))?;
    println!("\nWrote {}; open it in a browser.", out.display());
    Ok(())
}

fn on_model(path: &Path, bone: &str, clip: Option<&str>) -> cli::Result<Film> {
    let model = Model::load(path)?;
    let skeleton = model.skeleton();
    let (index, clip) = (
        cli::find_bone(&model, bone)?,
        cli::clip_or_first(&model, clip)?,
    );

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
    println!("Bone {bone:?} of object {character} holds {held:?}, and now the sword {sword}.");
    // The rig's own unit, whatever it is, must not change the sword's size.
    scene.bind(
        sword,
        Binder::to(character).bone(index).follow(Follow::OwnerScale),
        Place::Snap,
    )?;

    // A skinned model's other nodes are mostly meshes at its origin, which would clutter the picture.
    let mut shown = model.skin(0).map_or_else(
        |_| (0..skeleton.bone_count()).collect(),
        |skin| skin.bones().to_vec(),
    );
    shown.push(index);
    shown.sort_unstable();
    let positions: Vec<_> = scene
        .bone_worlds(character)?
        .map(|world| world.translation)
        .collect();
    let (min, max) = shown
        .iter()
        .fold((Vec3A::MAX, Vec3A::MIN), |(min, max), &b| {
            (min.min(positions[b]), max.max(positions[b]))
        });
    let length = Some(0.5 * (max - min).max_element())
        .filter(|&length| length > 0.0)
        .unwrap_or(1.0);

    // Nor are control bones part of the figure: they hang from a root on the floor, and carry nothing.
    shown.retain(|&bone| bone == index || positions[bone].length() > 0.01 * length);
    let limbs: Vec<_> = shown
        .iter()
        .filter_map(|&bone| {
            Some([
                bone,
                skeleton
                    .parent(bone)
                    .filter(|p| shown.binary_search(p).is_ok())?,
            ])
        })
        .collect();
    shown = limbs.into_iter().flatten().chain([index]).collect();
    shown.sort_unstable();
    shown.dedup();

    let frames = clip.map_or(1, |clip| {
        (clip.duration().min(30.0) * FRAMES_PER_SECOND)
            .ceil()
            .max(1.0) as usize
    });
    let (mut film, mut pose) = (Film::new(0.9), skeleton.rest_pose().to_vec());
    for frame in 0..frames {
        let time = frame as f32 / FRAMES_PER_SECOND;
        clip.map(|clip| clip.sample(time, &mut pose)).transpose()?;
        scene.set_pose(character, &pose)?;
        scene.update();
        if frame % frames.div_ceil(5) == 0 {
            println!(
                "{time:5.2} s  sword {sword} at {:.3}",
                scene.world(sword)?.translation
            );
        }
        film.shoot(
            &scene,
            &[(character, &shown)],
            (sword, length),
            &format!("A sword on {bone}"),
        )?;
    }
    Ok(film)
}
