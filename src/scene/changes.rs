//! Updating, and what an update reports.

use std::fmt;

use super::Scene;
use crate::eval::Record;
use crate::store::SlotSet;
use crate::values::id::ObjectId;

/// # Updating
impl Scene {
    /// Brings every stored result up to date, which makes reads O(1), and tells what has changed
    /// since the last update. Call it once a frame.
    ///
    /// It costs what was written and what depends on that. On one thread it allocates nothing once
    /// its buffers have grown.
    #[inline]
    pub fn update(&mut self) -> Changes<'_> {
        self.transforms.update(&self.graph, &mut self.next);
        self.flags.update(&self.graph, &mut self.next.changed);
        self.attributes.update(&self.graph, &mut self.next.changed);
        std::mem::swap(&mut self.next, &mut self.last);
        self.next.clear();
        self.changes()
    }

    /// What the last [`update`](Self::update) reported, without a mutable borrow.
    #[inline]
    pub fn changes(&self) -> Changes<'_> {
        Changes {
            scene: self,
            record: &self.last,
        }
    }
}

/// What a renderer must redo. Apply [`removed`](Self::removed) first.
///
/// Each list holds an object once, and costs what it holds. An object is listed if it was written
/// or depends on something that was, even if the value came out the same.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    scene: &'a Scene,
    record: &'a Record,
}

impl<'a> Changes<'a> {
    /// The scene, to read the new values from.
    pub fn scene(&self) -> &'a Scene {
        self.scene
    }

    /// The despawned objects, but for those that came and went within these changes.
    pub fn removed(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.record.removed.iter().copied()
    }

    /// The new objects. They are also in [`moved`](Self::moved).
    pub fn spawned(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.living(&self.record.spawned)
    }

    /// The objects with a new world transform.
    pub fn moved(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.living(&self.record.moved)
    }

    /// The objects whose bones have new world transforms, by a new pose or by moving.
    pub fn posed(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.living(&self.record.posed)
    }

    /// The objects with other flags, attributes, binders, skeleton or drawable. The members of a
    /// despawned sort group are not listed for that: the group is in [`removed`](Self::removed).
    pub fn changed(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.living(&self.record.changed)
    }

    /// The objects whose [`CustomBinder`](crate::CustomBinder) gave a result that is not finite.
    pub fn failed(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        self.living(&self.record.failed)
    }

    /// Whether every list is empty.
    pub fn is_empty(&self) -> bool {
        self.removed()
            .chain(self.moved())
            .chain(self.posed())
            .chain(self.changed())
            .next()
            .is_none()
    }

    /// Leaves out slots that were vacated or taken anew since the update.
    #[inline]
    fn living(&self, slots: &'a SlotSet) -> impl Iterator<Item = ObjectId> + use<'a> {
        let scene = self.scene;
        slots
            .iter()
            .filter(|&slot| !scene.next.spawned.contains(slot))
            .filter_map(|slot| scene.slots.occupant(slot))
    }
}

impl fmt::Debug for Changes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Record {
            spawned,
            moved,
            posed,
            changed,
            failed,
            removed,
        } = self.record;
        let mut lists = f.debug_struct("Changes");
        for (name, slots) in [
            ("spawned", spawned),
            ("moved", moved),
            ("posed", posed),
            ("changed", changed),
            ("failed", failed),
        ] {
            lists.field(name, &self.living(slots).collect::<Vec<_>>());
        }
        lists.field("removed", removed).finish()
    }
}

/// Gathers the changes of several updates into one, for a reader that runs less often.
///
/// ```
/// # let mut scene = bindery::Scene::new();
/// let mut log = bindery::ChangeLog::new();
/// for _physics_step in 0..3 {
///     scene.spawn(bindery::Transform::IDENTITY)?;
///     log.add(scene.update());
/// }
/// assert_eq!(log.changes(&scene).spawned().count(), 3);
/// log.clear();
/// # Ok::<(), bindery::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct ChangeLog(Record);

impl ChangeLog {
    /// An empty log.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the changes of one update. Add every update of the scene, once and in order.
    pub fn add(&mut self, changes: Changes) {
        self.0.append(changes.record);
    }

    /// All that was added, as if by one update of `scene`.
    pub fn changes<'a>(&'a self, scene: &'a Scene) -> Changes<'a> {
        Changes {
            scene,
            record: &self.0,
        }
    }

    /// Empties the log and keeps its memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl fmt::Debug for ChangeLog {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ChangeLog").finish_non_exhaustive()
    }
}
