//! Random calls, with more of the names and the waiting that patches must carry.

use bindery::*;
use fastrand::Rng;

use crate::common::calls::{Call, Dice, Outcome, SKELETONS};

#[derive(Clone, Debug)]
pub enum Write {
    Call(Call),
    SetName(ObjectId, &'static str),
}

impl Write {
    /// `ids` are alive or not, and not empty.
    pub fn random(rng: &mut Rng, scene: &Scene, ids: &[ObjectId]) -> Self {
        /// Few enough that calls meet on the same objects.
        const OBJECTS: usize = 12;
        let living: Vec<_> = scene.objects().collect();
        let mut any = || rng.choice(&living).copied().unwrap_or_default();
        let (object, source) = (any(), any());
        let bone = pick(rng, &["hand", "hip", "grip", "arm", "tip", "tail", "main"]);
        let place = pick(rng, &[Place::Hold, Place::KeepWorld, Place::KeepLocal]);
        let waiting =
            |binder: Binder| Self::Call(Call::Bind(object, binder.when_ready(), 0, place));
        match rng.u32(..40) {
            0 => Self::SetName(object, pick(rng, &["", "hat", "a \"b\"\n"])),
            1 | 2 => Self::Call(Call::Tick(pick(rng, &[0.0, 0.02, 0.1, 0.1]))),
            3 | 4 => waiting(Binder::to(source).bone(bone)),
            5 => waiting(Binder::to(source).share_pose()),
            6 => waiting(Binder::to(source).by(bone)),
            7..10 => Self::Call(Call::SetSkeleton(object, rng.usize(..SKELETONS.len()))),
            choice => {
                let mut call = Dice { rng, scene, ids }.call(scene.len() < OBJECTS);
                if let Call::Bind(_, binder, ..) = &mut call {
                    binder.waits |= choice % 3 == 0;
                    binder.easing_time = pick(rng, &[binder.easing_time, 0.0, 0.15]);
                    binder.half_life = pick(rng, &[binder.half_life, 0.0, 0.0, 0.1]);
                }
                Self::Call(call)
            }
        }
    }

    pub fn is_tick(&self) -> bool {
        matches!(self, Self::Call(Call::Tick(_)))
    }

    /// Returns the object that it has spawned. A call may fail, as it may in a game.
    pub fn apply(self, scene: &mut Scene) -> Option<ObjectId> {
        let outcome = match self {
            Self::Call(call) => call.apply(scene),
            Self::SetName(id, name) => scene.set_name(id, name).map(|()| Outcome::Done),
        };
        match outcome {
            Ok(Outcome::Spawned(id)) => Some(id),
            _ => None,
        }
    }
}

pub fn pick<T: Copy>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())]
}
