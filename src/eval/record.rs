//! What has changed.

use crate::store::{SlotSet, clone_by_field, is_oversized};
use crate::values::id::ObjectId;

/// The sets may hold slots that are vacant by now; readers skip those.
#[derive(Default)]
pub(crate) struct Record {
    pub spawned: SlotSet,
    pub moved: SlotSet,
    pub posed: SlotSet,
    pub changed: SlotSet,

    /// Without the objects that were also spawned within this record.
    pub removed: Vec<ObjectId>,
}

clone_by_field!(Record {
    spawned,
    moved,
    posed,
    changed,
    removed
});

impl Record {
    #[inline]
    fn sets(&mut self) -> [&mut SlotSet; 4] {
        [
            &mut self.spawned,
            &mut self.moved,
            &mut self.posed,
            &mut self.changed,
        ]
    }

    #[inline]
    pub fn remove(&mut self, id: ObjectId) {
        if !self.spawned.contains(id.slot()) {
            self.removed.push(id);
        }
        self.sets()
            .into_iter()
            .for_each(|set| _ = set.remove(id.slot()));
    }

    /// Adds what happened afterwards.
    pub fn append(&mut self, later: &Self) {
        later.removed.iter().for_each(|&id| self.remove(id));
        let theirs = [&later.spawned, &later.moved, &later.posed, &later.changed];
        self.sets()
            .into_iter()
            .zip(theirs)
            .for_each(|(set, theirs)| set.add(theirs));
    }

    #[inline]
    pub fn clear(&mut self) {
        self.sets().into_iter().for_each(SlotSet::clear);
        self.removed.clear();
        if is_oversized(self.removed.capacity(), 0) {
            self.removed = Vec::new();
        }
    }
}
