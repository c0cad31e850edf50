//! Times bindery beside Bevy and a plain loop, and prints the ratios.
//!
//! `cargo run --release --manifest-path benches/versus/Cargo.toml [-- [--no-threads] ROW...]`
//!
//! Threads are a compile-time choice in both libraries, so this builds and runs itself once more
//! with the feature `threads`. Bevy's figure is the best of its four configurations.

mod bevy;
mod heap;
mod ours;
mod plain;
mod workloads;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use bindery::glam::Affine3A;

use self::{bevy::Bevy, ours::Ours, plain::Plain};
use workloads::{Frame, ROWS, Workload, workload};

trait Contender {
    /// Plays a frame, and returns the time from its first write until every result is ready.
    fn play(&mut self, frame: &Frame) -> Duration;

    /// Of the world transforms, and of what is visible or was listed.
    fn checksum(&self) -> [f64; 2];
}

fn timed(job: impl FnOnce()) -> Duration {
    let start = Instant::now();
    job();
    start.elapsed()
}

fn weigh(worlds: impl Iterator<Item = Affine3A>) -> f64 {
    let size = |world: Affine3A| {
        world
            .to_cols_array()
            .iter()
            .zip(1..)
            .map(|(&number, weight)| f64::from(number.abs() * weight as f32))
            .sum::<f64>()
    };
    worlds
        .zip((1..8).cycle())
        .map(|(world, weight)| size(world) * f64::from(weight))
        .sum()
}

/// Median milliseconds of the plain loop, bindery, and the better of this build's two Bevys.
/// They take turns, each with frames to warm the caches and then frames that count.
fn measure(row: &str) -> [f64; 3] {
    let Workload {
        layout,
        mut next_frame,
    } = workload(row);
    let mut contenders: [Box<dyn Contender>; 4] = [
        Box::new(Plain::new(&layout)),
        Box::new(Ours::new(&layout).unwrap()),
        Box::new(Bevy::new(&layout, true)),
        Box::new(Bevy::new(&layout, false)),
    ];
    let (rounds, warm, counted) = match row {
        "hub" => (3, 0, 1),
        "big" => (4, 2, 4),
        _ => (4, 50, 30),
    };
    let mut times: [Vec<Duration>; 4] = Default::default();
    for _ in 0..rounds {
        let frames: Vec<_> = (0..warm + counted).map(&mut next_frame).collect();
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let played: Vec<_> = frames.iter().map(|frame| contender.play(frame)).collect();
            times.extend(&played[warm..]);
        }
    }
    let sums = contenders.map(|contender| contender.checksum());
    let tolerance = if row == "chain" || row == "hub" {
        2e-3
    } else {
        1e-6
    };
    let agrees =
        |sum: &[f64; 2]| (sum[0] / sums[0][0] - 1.0).abs() < tolerance && sum[1] == sums[0][1];
    assert!(
        sums.iter().all(agrees),
        "the contenders disagree on {row}: {sums:?}"
    );
    let [plain, ours, on, off] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    });
    [plain, ours, on.min(off)]
}

fn measure_with_threads(row: &str) -> [f64; 3] {
    let mut command = Command::new(env!("CARGO"));
    command.args([
        "run",
        "--quiet",
        "--release",
        "--features",
        "threads",
        "--target-dir",
        "target/threads",
        "--",
        row,
    ]);
    let output = command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let figures: Vec<f64> = String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .map(|figure| figure.parse().unwrap())
        .collect();
    figures.try_into().expect("the build with threads failed")
}

/// Heap bytes for each object of the forest, after two updates.
fn memory() -> [f64; 3] {
    let Workload {
        layout,
        mut next_frame,
    } = workload("roots");
    let frames = [next_frame(0), next_frame(1)];
    fn played<C: Contender>(frames: &[Frame], build: impl FnOnce() -> C) -> (C, usize) {
        heap::measured(|| {
            let mut contender = build();
            frames.iter().for_each(|frame| _ = contender.play(frame));
            contender
        })
    }
    let (ours, bevy) = (
        played(&frames, || Ours::new(&layout).unwrap()),
        played(&frames, || Bevy::new(&layout, true)),
    );
    let bytes = [
        played(&frames, || Plain::new(&layout)).1,
        ours.1 - ours.0.handle_bytes(),
        bevy.1 - bevy.0.handle_bytes(),
    ];
    bytes.map(|bytes| bytes as f64 / layout.parents.len() as f64)
}

/// Three significant digits, or a dash for what was not measured.
fn figure(number: f64) -> String {
    if number.is_normal() {
        format!(
            "{number:.*}",
            (2.0 - number.log10().floor()).max(0.0) as usize
        )
    } else {
        "-".into()
    }
}

fn main() {
    let mut wanted: Vec<_> = std::env::args().skip(1).collect();
    if cfg!(feature = "threads") {
        return measure(&wanted[0])
            .iter()
            .for_each(|figure| println!("{figure}"));
    }
    let threads = wanted
        .extract_if(.., |argument| argument == "--no-threads")
        .count()
        == 0;
    let is_wanted = |row: &str| wanted.is_empty() || wanted.iter().any(|name| name == row);
    println!(
        "| Workload | Plain loop | Best Bevy | bindery | Times Bevy's speed | Target | With `parallel` | Its time over the plain loop's |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let print = |row: &str,
                 target: f64,
                 [plain, ours, bevy]: [f64; 3],
                 [plain_again, parallel, threaded]: [f64; 3]| {
        let bevy = bevy.min(threaded);
        let [a, b, c, ratio, d, e] = [
            plain,
            bevy,
            ours,
            bevy / ours,
            parallel,
            parallel / plain_again,
        ]
        .map(figure);
        println!(
            "| {row} | {a} | {b} | {c} | {ratio} | {target}{} | {d} | {e} |",
            if bevy / ours < target { ", missed" } else { "" }
        );
    };
    for (row, target) in ROWS.into_iter().filter(|(row, _)| is_wanted(row)) {
        print(
            row,
            target,
            measure(row),
            if threads {
                measure_with_threads(row)
            } else {
                [f64::NAN; 3]
            },
        );
    }
    if is_wanted("memory") {
        print("memory", 1.3, memory(), [f64::NAN; 3]);
    }
}
