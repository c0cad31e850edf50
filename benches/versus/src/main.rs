//! Times bindery beside Bevy and a plain loop, and prints the ratios.
//!
//! `cargo run --release --manifest-path benches/versus/Cargo.toml [-- [--no-threads] ROW...]`
//!
//! Threads are a compile-time choice in both libraries, so this builds and runs itself once more
//! with the feature `threads`. Bevy's figure is the best of its four configurations.

mod bevy;
mod heap;
mod measure;
mod ours;
mod plain;
mod report;
mod workloads;

use std::time::{Duration, Instant};

use bindery::glam::Affine3A;

use measure::{Figures, frames_of};
use report::Report;
use workloads::{Frame, ROWS};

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

/// The rows that were asked for, and those that their targets depend on.
fn rows_for(wanted: &[String]) -> Vec<&'static str> {
    for name in wanted {
        let is_known = name == "memory" || ROWS.iter().any(|(row, _)| row == name);
        assert!(is_known, "no row is called {name:?}");
    }
    let is_needed = |row: &str| {
        let mut fresh_rows = wanted.iter().filter_map(|name| report::fresh_row(name));
        wanted.iter().any(|name| name == row) || fresh_rows.any(|fresh| fresh == row)
    };
    let rows = ROWS.into_iter().map(|(row, _)| row);
    rows.filter(|row| wanted.is_empty() || is_needed(row))
        .collect()
}

fn main() {
    let mut wanted: Vec<_> = std::env::args().skip(1).collect();
    if cfg!(feature = "threads") {
        let rows: Vec<_> = wanted.iter().map(String::as_str).collect();
        for figures in measure::rows(&rows) {
            println!("{}", figures.to_line());
        }
        return;
    }
    let threads = !wanted.iter().any(|argument| argument == "--no-threads");
    wanted.retain(|argument| argument != "--no-threads");
    let rows = rows_for(&wanted);
    let mut report = Report::begin();
    for twins in rows.chunk_by(|a, b| frames_of(a) == frames_of(b)) {
        let alone = measure::rows(twins);
        let threaded: Vec<Figures> = if threads {
            measure::rows_with_threads(twins)
        } else {
            Vec::new()
        };
        for (index, figures) in alone.iter().enumerate() {
            report.print(figures, threaded.get(index));
        }
    }
    if wanted.is_empty() || wanted.iter().any(|name| name == "memory") {
        report.print(&measure::memory(), None);
    }
}
