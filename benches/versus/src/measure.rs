//! Plays the same frames on every contender, and checks that they agree.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::bevy::Bevy;
use crate::ours::Ours;
use crate::plain::Plain;
use crate::workloads::{Frame, Workload, name_of, workload};
use crate::{Contender, heap};

/// Ends the name of the row that play gets for its slow frames.
pub const SLOWEST: &str = ", slowest frame but two";

/// One row, in milliseconds a frame.
pub struct Figures {
    pub row: String,
    /// The plain loop cannot play, so there this is its frame of "roots".
    pub plain: f64,
    pub ours: f64,
    /// The better of this build's two configurations.
    pub bevy: f64,
}

impl Figures {
    pub fn to_line(&self) -> String {
        format!("{}\t{}\t{}\t{}", self.row, self.plain, self.ours, self.bevy)
    }

    fn from_line(line: &str) -> Option<Self> {
        let mut cells = line.split('\t');
        Some(Self {
            row: cells.next()?.into(),
            plain: cells.next()?.parse().ok()?,
            ours: cells.next()?.parse().ok()?,
            bevy: cells.next()?.parse().ok()?,
        })
    }
}

/// A row without the variants that only choose bindery's calls. Rows that agree in it are twins.
pub fn frames_of(row: &str) -> &str {
    row.trim_end_matches(", single calls")
        .trim_end_matches(", by name")
}

/// How contenders take turns, so that a busy moment hits all.
struct Turns {
    rounds: usize,
    /// The frames that refill the caches at the start of a turn.
    warm: usize,
    counted: usize,
}

fn turns(row: &str) -> Turns {
    let (rounds, warm, counted) = match name_of(row) {
        // Bevy takes over a second a frame.
        "hub" => (3, 0, 1),
        // No cache holds it.
        "big" => (4, 2, 4),
        // 600 count. Few do not, so that they cannot hide a pause for tidying.
        "play" => (3, 4, 200),
        _ => (4, 20, 20),
    };
    Turns {
        rounds,
        warm,
        counted,
    }
}

/// For each contender, the times of its counted frames, from the fastest to the slowest.
fn play(row: &str, contenders: &mut [Box<dyn Contender>]) -> Vec<Vec<Duration>> {
    let Turns {
        rounds,
        warm,
        counted,
    } = turns(row);
    let mut next_frame = workload(row).next_frame;
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        let frames: Vec<_> = (0..warm + counted).map(&mut next_frame).collect();
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let played: Vec<_> = frames.iter().map(|frame| contender.play(frame)).collect();
            times.extend(&played[warm..]);
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    times
}

fn check_agreement(row: &str, contenders: &[Box<dyn Contender>]) {
    let sums: Vec<_> = contenders
        .iter()
        .map(|contender| contender.checksum())
        .collect();
    // Rounding adds up along a chain, and each time that Bevy takes a matrix apart to unbind.
    let tolerance = match name_of(row) {
        "chain" | "hub" => 2e-3,
        _ => 1e-6,
    };
    let agrees =
        |sum: &[f64; 2]| (sum[0] / sums[0][0] - 1.0).abs() < tolerance && sum[1] == sums[0][1];
    assert!(
        sums.iter().all(agrees),
        "the contenders disagree on {row}: {sums:?}"
    );
}

fn median(times: &[Duration]) -> f64 {
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn slowest_but_two(times: &[Duration]) -> f64 {
    times[times.len() - 3].as_secs_f64() * 1e3
}

fn plain_alone(row: &str) -> f64 {
    let plain = Plain::new(&workload(row).layout);
    median(&play(row, &mut [Box::new(plain)])[0])
}

/// Measures rows that are twins. They share Bevy's figure and the plain loop's.
pub fn rows(twins: &[&str]) -> Vec<Figures> {
    let shared = frames_of(twins[0]);
    let layout = workload(shared).layout;
    let mut contenders: Vec<Box<dyn Contender>> = vec![Box::new(Plain::new(&layout))];
    for row in twins {
        contenders.push(Box::new(Ours::new(&workload(row).layout).unwrap()));
    }
    contenders.push(Box::new(Bevy::new(&layout, true)));
    contenders.push(Box::new(Bevy::new(&layout, false)));
    let times = play(shared, &mut contenders);
    check_agreement(shared, &contenders);

    let [plain, ours @ .., optimized, unoptimized] = &times[..] else {
        unreachable!("there are at least four contenders");
    };
    let is_play = name_of(shared) == "play";
    let plain = if is_play {
        plain_alone(&shared.replace("play", "roots"))
    } else {
        median(plain)
    };
    let mut all = Vec::new();
    for (row, ours) in twins.iter().zip(ours) {
        let figures = |row: String, pick: fn(&[Duration]) -> f64| Figures {
            row,
            plain,
            ours: pick(ours),
            bevy: pick(optimized).min(pick(unoptimized)),
        };
        all.push(figures(row.to_string(), median));
        if is_play {
            all.push(figures(format!("{row}{SLOWEST}"), slowest_but_two));
        }
    }
    all
}

/// As [`rows`], in a build with the feature `threads`.
pub fn rows_with_threads(twins: &[&str]) -> Vec<Figures> {
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--release", "--features", "threads"])
        .args(["--target-dir", "target/threads", "--"])
        .args(twins)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success(), "the build with threads failed");
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| Figures::from_line(line).expect("a line of figures"))
        .collect()
}

/// Heap bytes for each object of the forest, after two updates.
pub fn memory() -> Figures {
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
    let [plain, ours, bevy] = bytes.map(|bytes| bytes as f64 / layout.parents.len() as f64);
    Figures {
        row: "memory".into(),
        plain,
        ours,
        bevy,
    }
}
