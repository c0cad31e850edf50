//! The physics engine's side: the ground, and the sword while nobody holds it.
//!
//! rapier3d uses the same version of glam as bindery, so vectors and rotations pass as they are.

use bindery::glam::Vec3;
use bindery::{Transform, Velocity};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle};

use crate::STEP;

/// The sword is a box, one metre long.
pub const HALF_SIZE: Vec3 = Vec3::new(0.015, 0.5, 0.04);
/// Its centre of mass, from its origin at the pommel.
pub const CENTRE: Vec3 = Vec3::new(0.0, HALF_SIZE.y, 0.0);
/// Wider than any throw, and too thick to pass through in a step.
const HALF_GROUND: Vec3 = Vec3::new(50.0, 1.0, 50.0);

pub struct Bodies {
    world: PhysicsWorld,
    sword: RigidBodyHandle,
}

impl Bodies {
    pub fn new(sword: Transform) -> Self {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = STEP;

        let below = RigidBodyBuilder::fixed().translation(Vec3::NEG_Y * HALF_GROUND.y);
        world.insert(below, cuboid(HALF_GROUND));

        // In one step, the sword moves many times its own thickness.
        let body = RigidBodyBuilder::dynamic().ccd_enabled(true);
        let blade = cuboid(HALF_SIZE).translation(CENTRE);
        let (sword, _) = world.insert(body.pose(pose(sword)), blade);
        Self { world, sword }
    }

    pub fn step(&mut self) {
        self.world.step();
    }

    /// Where the sword is, unless it is held.
    pub fn loose_sword(&self) -> Option<Transform> {
        let body = &self.world.bodies[self.sword];
        let world = Transform::from_translation(body.translation()).with_rotation(*body.rotation());
        body.is_enabled().then_some(world)
    }

    pub fn take_sword(&mut self) {
        self.world.bodies[self.sword].set_enabled(false);
    }

    /// `velocity` is that of the centre of mass.
    pub fn throw_sword(&mut self, world: Transform, velocity: Velocity) {
        let body = &mut self.world.bodies[self.sword];
        body.set_enabled(true);
        body.set_position(pose(world), true);
        body.set_linvel(velocity.linear, true);
        body.set_angvel(velocity.angular, true);
    }
}

fn cuboid(half: Vec3) -> ColliderBuilder {
    ColliderBuilder::cuboid(half.x, half.y, half.z)
}

fn pose(world: Transform) -> Pose {
    Pose::from_parts(world.translation, world.rotation)
}
