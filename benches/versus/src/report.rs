//! The table, with each figure beside its target.

use std::collections::HashMap;

use crate::measure::{Figures, SLOWEST};
use crate::workloads::{ROWS, name_of};

/// Times Bevy's speed, for the slowest frame but two of play.
const SLOWEST_TARGET: f64 = 5.0;
/// Bevy's bytes over bindery's.
const MEMORY_TARGET: f64 = 1.3;
/// `parallel` should slow no row. It runs in a process of its own, and two of those differ by
/// about this factor on the same code.
const NOISE: f64 = 1.05;

fn listed_target(row: &str) -> Option<f64> {
    let &(_, target) = ROWS.iter().find(|&&(name, _)| name == row)?;
    Some(target)
}

/// The same row in a fresh scene, if this one's target is a share of its ratio.
pub fn fresh_row(row: &str) -> Option<String> {
    let is_share = listed_target(row)? < 1.0;
    is_share.then(|| row.replace(", worn", "").replace(", children first", ""))
}

/// The most time that a row should take with `parallel` on two cores, over the plain loop's.
fn parallel_target(row: &str) -> Option<f64> {
    match row {
        "dense" | "roots" | "roots, single calls" => Some(0.6),
        "play" | "play, worn" => Some(1.0),
        "crowd" => Some(0.5),
        _ => None,
    }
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

fn mark(is_missed: bool) -> &'static str {
    if is_missed { ", missed" } else { "" }
}

/// The cells for the build with threads.
fn parallel_cells(alone: &Figures, threaded: &Figures) -> [String; 3] {
    let mut time = figure(threaded.ours);
    if threaded.ours > alone.ours * NOISE {
        time += ", slower";
    }
    let ratio = threaded.ours / threaded.plain;
    let target = match parallel_target(&alone.row) {
        Some(target) => format!("{target}{}", mark(ratio > target)),
        None => "-".into(),
    };
    [time, figure(ratio), target]
}

pub struct Report {
    /// Times Bevy's speed, for each row so far.
    ratios: HashMap<String, f64>,
}

impl Report {
    /// Prints the head of the table.
    pub fn begin() -> Self {
        println!(
            "| Workload | Plain loop | Best Bevy | bindery | Times Bevy's speed | Target \
             | With `parallel` | Its time over the plain loop's | Target |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
        Self {
            ratios: HashMap::new(),
        }
    }

    fn target_cell(&self, row: &str, ratio: f64) -> String {
        let listed = match row {
            "memory" => MEMORY_TARGET,
            _ if row.ends_with(SLOWEST) => SLOWEST_TARGET,
            _ => listed_target(row).expect("every other row is listed"),
        };
        let Some(fresh) = fresh_row(row) else {
            return format!("{listed}{}", mark(ratio < listed));
        };
        let target = listed * self.ratios[&fresh];
        format!(
            "{} ({listed} of fresh){}",
            figure(target),
            mark(ratio < target)
        )
    }

    pub fn print(&mut self, alone: &Figures, threaded: Option<&Figures>) {
        let row = &alone.row;
        let bevy = threaded.map_or(alone.bevy, |threaded| threaded.bevy.min(alone.bevy));
        let ratio = bevy / alone.ours;
        let plain = if name_of(row) == "play" {
            f64::NAN
        } else {
            alone.plain
        };
        let figures = [plain, bevy, alone.ours, ratio].map(figure).join(" | ");
        let target = self.target_cell(row, ratio);
        let parallel = match threaded {
            Some(threaded) => parallel_cells(alone, threaded).join(" | "),
            None => ["-"; 3].join(" | "),
        };
        println!("| {row} | {figures} | {target} | {parallel} |");
        self.ratios.insert(row.clone(), ratio);
    }
}
