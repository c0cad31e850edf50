//! The public face. Each call checks all of its input, and only then hands it down.

mod binding;
mod changes;
#[cfg(test)]
mod cost;
mod despawn;
mod drawables;
mod graph_view;
mod inheritance;
mod placing;
mod poses;
mod queries;
mod reader;
mod skeletons;
mod skins;
mod snapshot;
mod transforms;

pub use changes::{ChangeLog, Changes};
pub use despawn::Despawned;
pub use graph_view::{Link, SceneGraph};
#[cfg(feature = "serde")]
pub(crate) use placing::adapt_binder;
pub use reader::ChangeReader;

use std::fmt;

use self::changes::Version;

use crate::eval::{Attributes, FlagColumn, Record, Transforms};
use crate::graph::{Graph, SideEdges};
use crate::math::local::{AnyTransform, Local};
use crate::math::matrix::Matrix;
use crate::skeleton::Skin;
use crate::store::{Slots, Table};
use crate::values::drawable::Drawable;
use crate::values::error::{Error, Result, check_limit};
use crate::values::id::{ObjectId, Slot};
use crate::values::limits::MAX_OBJECTS;

/// A flat set of objects, and the binders between them.
///
/// - **No read is stale.** Reads are right after any write. After [`update`](Self::update) they
///   cost O(1); before it, at most the object's ancestors.
/// - **Identity is stable.** Binding changes no id, own flag, attribute or draw order.
/// - **A call that fails changes nothing,** and no input panics. Every call that takes an id fails
///   with [`Error::NoSuchObject`] if the object is gone.
/// - **Cost follows change.** `update` works on what was written and what depends on that.
/// - **The same calls give the same bits,** before and after `update`, at any thread count, on any build.
///
/// A clone is a snapshot, and [`clone_from`](Self::clone_from) rolls back to one.
#[derive(Default)]
pub struct Scene {
    pub(crate) slots: Slots,
    pub(crate) graph: Graph,
    pub(crate) transforms: Transforms,
    pub(crate) flags: FlagColumn,
    pub(crate) attributes: Attributes,
    pub(crate) drawables: Table<Drawable>,
    /// An edge from the leader of each sort group to each of its other members. They form a forest.
    pub(crate) groups: SideEdges,
    pub(crate) skins: Table<Skin>,
    /// What the next update will report.
    next: Record,
    /// What the last update reported.
    last: Record,
    version: Version,
}

impl Scene {
    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an object at a [`Transform`](crate::Transform) or an `Affine3A`, bound to nothing.
    /// Fails if that is not finite, or past 16,777,216 objects.
    #[inline]
    pub fn spawn(&mut self, transform: impl Into<AnyTransform>) -> Result<ObjectId> {
        let local = checked(None, transform.into())?;
        check_limit("objects", MAX_OBJECTS, self.len() + 1)?;
        let slots = self.slots.len();
        let id = self.slots.insert();
        if self.slots.len() > slots {
            self.push_slot();
        }
        self.start(id.slot(), local);
        Ok(id)
    }

    /// A blank object for each id that is alive in `slots`.
    #[cfg(feature = "serde")]
    pub(crate) fn with_slots(slots: Slots) -> Self {
        let mut scene = Self::default();
        (0..slots.len()).for_each(|_| scene.push_slot());
        slots
            .ids()
            .for_each(|id| scene.start(id.slot(), Local::IDENTITY));
        Self { slots, ..scene }
    }

    /// Lengthens every column.
    #[inline]
    fn push_slot(&mut self) {
        self.graph.push();
        self.transforms.push();
        self.flags.push();
    }

    #[inline]
    fn start(&mut self, slot: Slot, local: Local) {
        self.transforms.start(slot, local);
        self.next.spawned.insert(slot);
        self.next.moved.insert(slot);
    }

    /// Whether the object is alive.
    #[inline]
    pub fn contains(&self, object: ObjectId) -> bool {
        self.slots.contains(object)
    }

    /// The number of objects. Bones are not objects.
    #[inline]
    pub fn len(&self) -> usize {
        self.slots.living()
    }

    /// Whether there are no objects.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every object, in no promised order.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + Clone {
        self.slots.ids()
    }

    /// Panics if an internal invariant is broken. For the crate's tests; O(n log n).
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        self.slots.check();
        self.graph.check(&self.slots);
        self.transforms.check(&self.graph);
        self.flags.check(&self.graph);
        self.attributes.check();
        self.groups.check();
        let drawn = self.drawables.iter().map(|(slot, _)| slot);
        let skinned = self.skins.iter().map(|(slot, _)| slot);
        let mut occupied = drawn
            .chain(skinned)
            .chain(self.transforms.skeletal().iter());
        assert!(occupied.all(|slot| self.slots.occupant(slot).is_some()));
        for slot in (0..self.slots.len()).map(Slot::at) {
            let group = self.drawables.get(slot).and_then(|drawable| drawable.group);
            let leader = self
                .leader_of(slot)
                .and_then(|leader| self.slots.occupant(leader));
            assert_eq!(leader, group.filter(|leader| leader.slot() != slot));
        }
        assert!(self.next.removed.iter().all(|&id| !self.contains(id)));
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scene")
            .field("objects", &self.len())
            .finish_non_exhaustive()
    }
}

#[inline(always)]
fn checked(object: impl Into<Option<ObjectId>>, transform: AnyTransform) -> Result<Local> {
    let local = Local::from(transform);
    if local.matrix.is_finite() {
        Ok(local)
    } else {
        Err(Error::not_finite(object, "the transform"))
    }
}

/// The `local` that puts `object` at `world` relative to `frame`.
fn solve(object: ObjectId, frame: &Matrix, world: &Local) -> Result<Local> {
    match world.relative_to(frame) {
        Some(local) if local.matrix.is_finite() => Ok(local),
        None if frame.is_finite() => Err(Error::Singular(object)),
        _ => Err(Error::Overflow(object)),
    }
}
