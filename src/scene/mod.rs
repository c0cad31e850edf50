//! The public face. Each call checks all of its input, and only then hands it down.

mod binding;
mod changes;
#[cfg(test)]
mod cost;
mod despawn;
mod graph_view;
mod inheritance;
mod poses;
mod queries;
mod snapshot;
mod transforms;

pub use changes::{ChangeLog, Changes};
pub use despawn::Despawned;
pub use graph_view::{Link, SceneGraph};

use std::fmt;

use glam::Affine3A;

use crate::eval::{Attributes, FlagColumn, Record, Transforms};
use crate::graph::Graph;
use crate::math::matrix::Matrix;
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
/// - **The same calls give the same bits,** before and after `update`, at any thread count.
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
    /// What the next update will report.
    next: Record,
    /// What the last update reported.
    last: Record,
}

impl Scene {
    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an object at a [`Transform`](crate::Transform) or an `Affine3A`, bound to nothing.
    /// Fails if that is not finite, or past 16,777,216 objects.
    #[inline]
    pub fn spawn(&mut self, transform: impl Into<Affine3A>) -> Result<ObjectId> {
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
            .for_each(|id| scene.start(id.slot(), Matrix::IDENTITY));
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
    fn start(&mut self, slot: Slot, local: Matrix) {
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

    /// Makes the object drawn, or with `None` not drawn. Fails if the rectangle is not finite, or if
    /// the group is not in the scene.
    pub fn set_drawable(
        &mut self,
        object: ObjectId,
        drawable: impl Into<Option<Drawable>>,
    ) -> Result<()> {
        let slot = self.slots.find(object)?;
        match drawable.into() {
            Some(drawable) if drawable.rect.is_some_and(|rect| !rect.is_finite()) => {
                return Err(Error::not_finite(object, "the rectangle"));
            }
            Some(drawable) => {
                drawable
                    .group
                    .map(|leader| self.slots.find(leader))
                    .transpose()?;
                self.drawables.insert(slot, drawable);
            }
            None => _ = self.drawables.remove(slot),
        }
        self.next.changed.insert(slot);
        Ok(())
    }

    /// What the object draws. A group that has been despawned reads as none.
    pub fn drawable(&self, object: ObjectId) -> Result<Option<Drawable>> {
        let drawable = self.drawables.get(self.slots.find(object)?);
        Ok(drawable.map(|&own| Drawable {
            group: own.group.filter(|&leader| self.contains(leader)),
            ..own
        }))
    }

    /// Panics if an internal invariant is broken. For the crate's tests; O(n log n).
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        self.slots.check();
        self.graph.check(&self.slots);
        self.transforms.check(&self.graph);
        self.flags.check(&self.graph);
        self.attributes.check();
        let mut occupied = self
            .drawables
            .iter()
            .map(|(slot, _)| slot)
            .chain(self.transforms.skeletal().iter());
        assert!(occupied.all(|slot| self.slots.occupant(slot).is_some()));
        // After a rollback, an id that was removed can be given out again.
        assert!(
            self.next
                .removed
                .iter()
                .all(|&id| !self.contains(id) || self.next.spawned.contains(id.slot()))
        );
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Scene")
            .field("objects", &self.len())
            .finish_non_exhaustive()
    }
}

#[inline]
fn checked(object: impl Into<Option<ObjectId>>, transform: Affine3A) -> Result<Matrix> {
    let matrix = Matrix::from(transform);
    if matrix.is_finite() {
        Ok(matrix)
    } else {
        Err(Error::not_finite(object, "the transform"))
    }
}

/// The `local` that puts `object` at `world` relative to `frame`.
fn solve(object: ObjectId, frame: &Matrix, world: &Matrix) -> Result<Matrix> {
    let local = frame.solve(world);
    match local {
        Some(local) if local.is_finite() => Ok(local),
        None if frame.is_finite() => Err(Error::Singular(object)),
        _ => Err(Error::Overflow(object)),
    }
}
