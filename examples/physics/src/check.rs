//! Judges the sword's path by what was drawn, and by nothing that bindery says about its motion.

use std::fmt;

use bindery::glam::{Affine3A, Quat, Vec3};

use crate::{FRAME, STEP, bodies};

/// In metres. Between steps the origin goes straight while the sword turns about it, so in flight
/// the centre of mass wavers, and a frame outruns its neighbours by up to 3 mm.
const MAX_JUMP: f32 = 0.005;
/// In m/s, a little above that of the landing. A jump that is spread over a step shows as speed.
const MAX_SPEED: f32 = 8.0;
/// In degrees: what moves the sword's ends about as far.
const MAX_TWIST: f32 = 0.5;
/// Some hundred roundings of a scale of 1.
const MAX_GROWTH: f32 = 1e-4;
/// In m/s. Gravity alone adds 0.33 in a step.
const MAX_KICK: f32 = 0.4;
/// In rad/s. Nothing turns a sword in flight, so this is only for the measuring.
const MAX_SPIN_KICK: f32 = 0.2;

/// A measurement, and the most that it may be.
pub struct Figure {
    name: String,
    found: f32,
    limit: f32,
}

impl Figure {
    fn new(name: impl Into<String>, found: f32, limit: f32) -> Self {
        let name = name.into();
        Self { name, found, limit }
    }

    pub fn passes(&self) -> bool {
        self.found <= self.limit
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, found, limit } = self;
        write!(f, "{name}: {found:.5} (at most {limit})")
    }
}

#[derive(Clone, Copy)]
struct Frame {
    time: f32,
    /// Of mass, since that is the point which flies evenly.
    centre: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl Frame {
    /// The axis times the angle, the short way round.
    fn turn_to(&self, later: &Self) -> Vec3 {
        let turn = later.rotation * self.rotation.inverse();
        let short = if turn.w < 0.0 { -turn } else { turn };
        short.to_scaled_axis()
    }
}

#[derive(Default)]
pub struct Path {
    frames: Vec<Frame>,
}

impl Path {
    pub fn push(&mut self, time: f32, world: Affine3A) {
        let (scale, rotation, _) = world.to_scale_rotation_translation();
        self.frames.push(Frame {
            time,
            centre: world.transform_point3(bodies::CENTRE),
            rotation,
            scale,
        });
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn figures(&self, released_at: Option<f32>) -> [Figure; 6] {
        let growths = self.frames.iter().map(|frame| frame.scale - Vec3::ONE);
        let growth = largest(growths.map(Vec3::length));
        let moves = self.changes(|from, to| from.centre.distance(to.centre));
        let turns = self.changes(|from, to| from.turn_to(to).length().to_degrees());
        let (jump, twist) = (largest_jump(&moves), largest_jump(&turns));
        let speed = largest(moves.into_iter()) / FRAME;

        // Without a release these are NaN, which fails.
        let release = released_at.unwrap_or(f32::NAN);
        let [held, held_spin] = self.motion_in_step(release - STEP);
        let [loose, loose_spin] = self.motion_in_step(release);
        let kick = format!(
            "change of velocity at the release, from {:.2} to {:.2} m/s",
            held.length(),
            loose.length()
        );
        let spin_kick = format!(
            "change of spin at the release, from {:.2} to {:.2} rad/s",
            held_spin.length(),
            loose_spin.length()
        );
        [
            Figure::new("change of size", growth, MAX_GROWTH),
            Figure::new("largest jump in place, m", jump, MAX_JUMP),
            Figure::new("largest jump in rotation, degrees", twist, MAX_TWIST),
            Figure::new("top speed, m/s", speed, MAX_SPEED),
            Figure::new(kick, held.distance(loose), MAX_KICK),
            Figure::new(spin_kick, held_spin.distance(loose_spin), MAX_SPIN_KICK),
        ]
    }

    /// From each frame to the next.
    fn changes(&self, distance: impl Fn(&Frame, &Frame) -> f32) -> Vec<f32> {
        let pairs = self.frames.windows(2);
        pairs.map(|pair| distance(&pair[0], &pair[1])).collect()
    }

    /// The velocity and the spin from the first to the last frame of the step that begins then.
    fn motion_in_step(&self, start: f32) -> [Vec3; 2] {
        let step = start..start + STEP;
        let frames = self.frames.iter();
        let mut within = frames.filter(|frame| step.contains(&frame.time));
        let (Some(first), Some(last)) = (within.next(), within.next_back()) else {
            return [Vec3::NAN; 2];
        };
        let seconds = last.time - first.time;
        [last.centre - first.centre, first.turn_to(last)].map(|change| change / seconds)
    }
}

/// The most that a frame changes beyond both the frame before it and the frame after it.
/// A step spans several frames, so a bounce or a change of speed is no jump.
fn largest_jump(changes: &[f32]) -> f32 {
    let excess = |three: &[f32]| three[1] - three[0].max(three[2]);
    largest(changes.windows(3).map(excess))
}

/// NaN if any of them is.
fn largest(numbers: impl Iterator<Item = f32>) -> f32 {
    numbers.fold(0.0, |most, number| match number > most || number.is_nan() {
        true => number,
        false => most,
    })
}
