//! Loading, spawning and animating real models: `cargo bench --bench models -- FILE...`

mod common;

use bindery::gltf::Model;
use bindery::{Scene, Transform};
use common::*;

const CROWD: usize = 200;

fn main() {
    println!(
        "| Model | Bones | Parts | Load, ms | Spawn, µs | Sample, ns a bone | Pose and update, ns a bone |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for path in arguments().into_iter().map(std::path::PathBuf::from) {
        let model = Model::load(&path).unwrap_or_else(|error| panic!("{error}"));
        let crowd = |scene: &mut Scene| {
            (0..CROWD)
                .map(|_| model.spawn(scene, Transform::IDENTITY).unwrap().object)
                .collect::<Vec<_>>()
        };
        let (mut scene, mut pose) = (Scene::new(), model.skeleton().rest_pose().to_vec());
        let (ids, poses, clip) = (
            crowd(&mut scene),
            vec![pose.clone(); CROWD],
            model.clip_at(0).ok(),
        );
        let (bones, parts) = (pose.len(), scene.len() / CROWD - 1);
        let [load, spawn, sample, frame] = medians([
            &mut || seconds(|| Model::load(&path)),
            &mut || seconds(|| crowd(&mut Scene::new())),
            &mut || {
                seconds(|| {
                    clip.map(|clip| {
                        (0..CROWD).try_for_each(|step| {
                            clip.sample(clip.duration() * step as f32 / CROWD as f32, &mut pose)
                        })
                    })
                })
            },
            &mut || seconds(|| (scene.set_poses(&ids, &poses), scene.update().is_empty())),
        ]);
        let [sample, frame] = [sample, frame].map(|time| time * 1e9 / (CROWD * bones) as f64);
        let name = path.file_stem().unwrap_or_default().display();
        println!(
            "| {name} | {bones} | {parts} | {:.2} | {:.1} | {sample:.1} | {frame:.1} |",
            load * 1e3,
            spawn * 1e6 / CROWD as f64
        );
    }
}
