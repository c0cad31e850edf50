//! Saving, loading and rolling back the forest, beside a frame in which all of it is written.

mod common;

use bindery::{Prefab, Scene};
use common::*;
use fastrand::Rng;

fn main() {
    let names = [
        "dense frame",
        "`clone_from`",
        "`to_json`",
        "`from_json`",
        "save, postcard",
        "load, postcard",
        "`add_prefab`",
    ];
    let [small, large] = [100_000, 1_000_000].map(|count| {
        let rng = &mut Rng::with_seed(1);
        let (scene, ids) = forest(rng, count);
        let (json, bytes, prefab) = (
            scene.to_json().unwrap(),
            postcard::to_stdvec(&scene).unwrap(),
            Prefab::of_scene(&scene),
        );
        let mut running = scene.clone();
        let [frame, rollback] = medians([&mut writing(rng, scene.clone(), ids), &mut || {
            seconds(|| running.clone_from(&scene))
        }]);
        let others = medians([
            &mut || seconds(|| scene.to_json().unwrap()),
            &mut || seconds(|| Scene::from_json(&json).unwrap()),
            &mut || seconds(|| postcard::to_stdvec(&scene).unwrap()),
            &mut || seconds(|| postcard::from_bytes::<Scene>(&bytes).unwrap()),
            &mut || seconds(|| Scene::new().add_prefab(&prefab).unwrap()),
        ]);
        [&[frame, rollback][..], &others].concat()
    });
    println!("| Call | ms at 100,000 | ms at 1,000,000 | Growth |\n|---|--:|--:|--:|");
    for ((name, small), large) in names.iter().zip(&small).zip(&large) {
        println!(
            "| {name} | {:.2} | {:.1} | {:.1} |",
            small * 1e3,
            large * 1e3,
            large / small
        );
    }
    println!(
        "| `clone_from`, in dense frames | {} | {} | |",
        against(small[1] / small[0], 2.0),
        against(large[1] / large[0], 2.0)
    );
}
