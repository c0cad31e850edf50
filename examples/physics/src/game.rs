//! One step of the game, and how the sword passes between bindery and the physics engine.

use bindery::glam::{Quat, Vec3};
use bindery::{Binder, ObjectId, Place, Scene, Skeleton, Transform};

use crate::bodies::{self, Bodies};
use crate::hero::{Deed, Hero};
use crate::{Result, STEP};

/// The sword's origin is its pommel, and a hand holds it this far up.
const GRIP: Transform = Transform::from_xyz(0.0, 0.1, 0.0);
/// Seconds from the ground to the hand: a little less than the hero stays down.
const PICK_UP_TIME: f32 = 0.4;
/// In metres. A sword is picked up from no further, so one that has not landed fails the run.
const REACH: f32 = 0.5;

/// Ways to get it wrong, which the check must notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    DrawingThePresent,
    NoEasing,
    SnapForHold,
    OriginForCentre,
    NoSpin,
}

impl Mistake {
    pub const ALL: [Self; 5] = [
        Self::DrawingThePresent,
        Self::NoEasing,
        Self::SnapForHold,
        Self::OriginForCentre,
        Self::NoSpin,
    ];
}

pub struct Game {
    pub scene: Scene,
    pub sword: ObjectId,
    pub steps: u32,
    /// The time at which the sword left the hand, once it has.
    pub released_at: Option<f32>,
    pub events: Vec<(f32, String)>,
    hero: Hero,
    bodies: Bodies,
    mistake: Option<Mistake>,
}

impl Game {
    pub fn new(mistake: Option<Mistake>) -> Result<Self> {
        let mut scene = Scene::new();
        let hero = Hero::spawn(&mut scene)?;

        let on_its_flat = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2);
        let lying = Transform::from_xyz(0.5, bodies::HALF_SIZE.x, -2.0).with_rotation(on_its_flat);
        let sword = scene.spawn(lying)?;
        let skeleton = Skeleton::builder().bone("hilt", None, GRIP).build()?;
        scene.set_skeleton(sword, &skeleton)?;

        Ok(Self {
            scene,
            sword,
            steps: 0,
            released_at: None,
            events: Vec::new(),
            hero,
            bodies: Bodies::new(lying),
            mistake,
        })
    }

    /// At the end of the latest step.
    pub fn time(&self) -> f32 {
        self.steps as f32 * STEP
    }

    pub fn is_over(&self) -> bool {
        Hero::is_done(self.steps)
    }

    pub fn step(&mut self) -> Result {
        self.scene.tick(STEP)?;
        self.steps += 1;

        self.bodies.step();
        if let Some(world) = self.bodies.loose_sword() {
            self.scene.set_world(self.sword, world)?;
        }
        let hilt = self.scene.bone_world(self.sword, "hilt")?.translation;
        let deed = self.hero.act(&mut self.scene, self.steps, hilt.into())?;

        // These come last, so that the velocity is that of the whole step.
        match deed {
            Some(Deed::PickUp) => self.pick_up()?,
            Some(Deed::LetGo) => self.let_go()?,
            None => {}
        }
        self.scene.update();
        Ok(())
    }

    fn pick_up(&mut self) -> Result {
        let hilt = self.scene.bone_world(self.sword, "hilt")?.translation;
        let hand = self.scene.bone_world(self.hero.object, "grip")?.translation;
        let gap = hilt.distance(hand);
        if gap > REACH {
            return Err(format!("the sword is at {hilt:.2}, {gap:.2} m from the hand").into());
        }

        let (seconds, place) = match self.mistake {
            Some(Mistake::NoEasing) => (0.0, Place::Hold),
            Some(Mistake::SnapForHold) => (PICK_UP_TIME, Place::Snap),
            _ => (PICK_UP_TIME, Place::Hold),
        };
        let in_hand = Binder::to(self.hero.object).bone("grip").by("hilt");
        self.scene.bind(self.sword, in_hand.over(seconds), place)?;
        self.bodies.take_sword();

        self.note(format!(
            "The hero picks the sword up at {hilt:.2}, {gap:.2} m from the hand."
        ));
        Ok(())
    }

    fn let_go(&mut self) -> Result {
        // A body takes the velocity of its centre of mass.
        let point = match self.mistake {
            Some(Mistake::OriginForCentre) => Vec3::ZERO,
            _ => bodies::CENTRE,
        };
        let mut velocity = self.scene.velocity_at(self.sword, point)?;
        let now = self.scene.world(self.sword)?;
        self.scene.unbind(self.sword)?;

        if self.mistake == Some(Mistake::NoSpin) {
            velocity.angular = Vec3::ZERO;
        }
        let world = Transform::from_affine(now);
        self.bodies.throw_sword(world, velocity);

        self.released_at = Some(self.time());
        self.note(format!(
            "The hero lets go at {:.2} m/s and {:.2} rad/s.",
            velocity.linear.length(),
            velocity.angular.length()
        ));
        Ok(())
    }

    fn note(&mut self, event: String) {
        self.events.push((self.time(), event));
    }
}
