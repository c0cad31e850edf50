//! Stands in for a player and an animation system. Times are counted in steps.

use std::ops::Range;

use bindery::glam::Vec3;
use bindery::{ObjectId, Result, Scene, Skeleton, Transform};

use crate::rig::{self, Stance};

// One round. The second stops once the hero has stood up.
const WALK: Range<u32> = 0..60;
const CROUCH: Range<u32> = 60..75;
const RISE: Range<u32> = 90..110;
const WIND_UP: Range<u32> = 110..130;
const SWING: Range<u32> = 130..145;
/// Early in the swing, while the sword still goes up and forward.
const RELEASE: u32 = 135;
/// It leaves the sword three seconds to land and lie still.
const ROUND: u32 = RELEASE + 90;

/// Not 1, so that a sword which took the hero's size would show.
const SCALE: f32 = 1.2;
/// From the hero's feet to below the right hand, in a crouch.
const TO_HAND: Vec3 = Vec3::new(0.26, 0.0, -0.6);
/// Strides in a step, for about one a second.
const PACE: f32 = 0.03;

pub enum Deed {
    PickUp,
    LetGo,
}

pub struct Hero {
    pub object: ObjectId,
    skeleton: Skeleton,
    /// Where this round's walk starts and ends.
    route: [Vec3; 2],
}

impl Hero {
    pub fn spawn(scene: &mut Scene) -> Result<Self> {
        let skeleton = rig::skeleton()?;
        let object = scene.spawn(standing_at(Vec3::ZERO))?;
        scene.set_skeleton(object, &skeleton)?;
        Ok(Self {
            object,
            skeleton,
            route: [Vec3::ZERO; 2],
        })
    }

    pub fn is_done(step: u32) -> bool {
        step >= ROUND + RISE.end
    }

    /// Moves and poses the hero for this step, counted from 1. `hilt` is where the sword's is.
    pub fn act(&mut self, scene: &mut Scene, step: u32, hilt: Vec3) -> Result<Option<Deed>> {
        let step = step % ROUND;
        if step == WALK.start {
            self.route[0] = self.route[1];
        }
        if WALK.contains(&step) {
            self.route[1] = hilt.with_y(0.0) - TO_HAND;
        }
        let walked = ramp(step, WALK);
        let position = self.route[0].lerp(self.route[1], walked);
        scene.set_local(self.object, standing_at(position))?;

        let stance = Stance {
            step: step as f32 * PACE,
            // The legs swing most half-way, and not at all at the ends.
            walk: 4.0 * walked * (1.0 - walked),
            crouch: ramp(step, CROUCH) - ramp(step, RISE),
            reach_back: ramp(step, WIND_UP) - ramp(step, SWING),
            ..Stance::default()
        };
        scene.set_pose(self.object, &rig::pose(&self.skeleton, stance)?)?;

        Ok(match step {
            _ if step == CROUCH.end => Some(Deed::PickUp),
            RELEASE => Some(Deed::LetGo),
            _ => None,
        })
    }
}

fn standing_at(position: Vec3) -> Transform {
    Transform::from_translation(position).with_scale(Vec3::splat(SCALE))
}

/// Goes smoothly from 0 to 1 over these steps.
fn ramp(step: u32, steps: Range<u32>) -> f32 {
    let done = step.clamp(steps.start, steps.end) - steps.start;
    let share = done as f32 / steps.len() as f32;
    share * share * (3.0 - 2.0 * share)
}
