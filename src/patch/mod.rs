//! What was written to a scene, as data that can be sent, and taken back.
//!
//! A [`Journal`] compares the objects that were written with its own copy of them, and describes
//! what differs as a saved scene would. Applying is in two parts: [`plan`] checks all of a patch
//! against the scene as it will be, and [`write`] then cannot fail.

mod compare;
mod cycles;
mod describe;
mod difference;
mod format;
mod holders;
mod interest;
mod journal;
mod omit;
mod plan;
mod rehearsal;
mod replica;
mod unpack;
mod write;

pub use interest::Interest;
pub use journal::Journal;
pub use omit::Omit;
pub use replica::Replica;

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::describe::Describer;
use self::format::{Clock, Diff, Kind, Wire};
use self::plan::Plan;
use crate::save::spelling::Id;
use crate::save::version::{self, Version};
use crate::scene::{Scene, Step};
use crate::values::error::{Error, Result};
use crate::values::id::ObjectId;

/// The own state of the objects that were written, and what undoes it. It is [`Serialize`] and
/// [`Deserialize`]; attributes and custom binders must be [registered](crate::register_attribute) for that.
///
/// A [`Journal`] makes patches. [`Scene::apply`] applies one with the same ids, and a [`Replica`]
/// with ids of its own.
#[derive(Clone)]
pub struct Patch(Wire);

impl Patch {
    /// All of a scene, for a client that joins late. The next patch of each of the scene's journals
    /// follows on it, also if something was written since their last commit. That of a journal which
    /// begins later does not, since nothing has recorded the writes in between. Costs the scene.
    pub fn of_scene(scene: &Scene) -> Self {
        let mut forward = Describer::new(scene).whole(scene.objects());
        forward.retired.0 = scene.graph.ids.retired().collect();
        forward.kind = Kind::Whole(scene.show_to_latecomer());
        let backward = Diff {
            despawned: scene.objects().map(Id).collect(),
            ..Diff::default()
        };
        let step = Step {
            stream: new_stream(),
            from: 0,
            to: 1,
        };
        Self::new(step, forward, Some(backward))
    }

    fn new(step: Step, forward: Diff, backward: Option<Diff>) -> Self {
        Self(Wire {
            bindery: Version::PRESENT,
            step,
            forward: Some(forward),
            backward,
        })
    }

    /// The patch that takes this one back: the same ids, edges and bits. Its own inverse does it
    /// again. If [`Omit::UNDO`] was left out, applying it fails. Costs the patch.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let Wire {
            bindery,
            step,
            forward,
            backward,
        } = self.0.clone();
        Self(Wire {
            bindery,
            step: Step {
                from: step.to,
                to: step.from,
                ..step
            },
            forward: backward,
            backward: forward,
        })
    }

    /// Whether it changes nothing. A replica still needs it, or would see a gap.
    pub fn is_empty(&self) -> bool {
        let has_clock = self
            .0
            .forward
            .as_ref()
            .is_some_and(|diff| diff.clock != Clock::Same);
        !has_clock && self.objects().next().is_none()
    }

    /// The objects that it spawns, despawns or writes, by the sender's ids.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.0.forward.iter().flat_map(|diff| {
            let changed = diff.changes.iter().map(|change| change.id.0);
            diff.despawned.iter().map(|id| id.0).chain(changed)
        })
    }

    fn forward(&self) -> Result<&Diff> {
        let missing = || Error::file("the patch cannot be undone: what that needs was left out");
        self.0.forward.as_ref().ok_or_else(missing)
    }
}

/// # Patches
impl Scene {
    /// Applies a patch with its own ids: to undo or redo, or to follow another scene exactly. It
    /// applies whole, so objects may swap roles in it. If the sender has ticked, so does this scene.
    ///
    /// Fails if the patch refers to an object that is not here, spawns one whose slot is taken,
    /// would close a cycle, or holds what a call would refuse. Also if it repeats the last, or is
    /// another scene's and does not follow on the last. Costs the patch, and the ancestors of what
    /// it binds.
    pub fn apply(&mut self, patch: &Patch) -> Result<()> {
        let (step, diff) = (patch.0.step, patch.forward()?);
        self.tracking.check_order(step)?;
        Plan::new(self, diff, None)?.write(self);
        if let Kind::Whole(marks) = &diff.kind {
            for &mark in marks {
                self.tracking.note_step(Step::at(mark), false);
            }
        }
        self.tracking.note_step(step, false);
        Ok(())
    }
}

fn new_stream() -> u32 {
    RandomState::new().hash_one(()) as u32
}

impl fmt::Debug for Patch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Patch")
            .field("from", &self.0.step.from)
            .field("to", &self.0.step.to)
            .field("objects", &self.objects().count())
            .finish_non_exhaustive()
    }
}

impl Serialize for Patch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Patch {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wire = version::reading(|| Wire::deserialize(deserializer))?;
        match wire.bindery == Version::FIRST {
            true => Err(D::Error::custom("format version 1 has no patches")),
            false => Ok(Self(wire)),
        }
    }
}
