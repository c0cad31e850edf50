//! Snapshots and rollback.

use super::Scene;
use crate::values::id::Slot;

impl Clone for Scene {
    /// A snapshot. It has the same ids, and goes on exactly as this scene would.
    fn clone(&self) -> Self {
        let mut copy = Self {
            next: self.next.clone(),
            last: self.last.clone(),
            ..Self::default()
        };
        copy.copy_objects(self);
        copy
    }

    /// Rolls back to a snapshot, ids included. It allocates nothing once the capacities suffice,
    /// unless the user's attributes do when they are cloned.
    ///
    /// The next [`update`](Scene::update) reports, relative to this scene's last one, the objects
    /// that are gone as removed, those that are back as spawned, and all as moved and changed.
    fn clone_from(&mut self, snapshot: &Self) {
        self.record_rollback(snapshot);
        self.copy_objects(snapshot);
    }
}

impl Scene {
    fn copy_objects(&mut self, source: &Self) {
        let Self {
            slots,
            graph,
            transforms,
            flags,
            attributes,
            drawables,
            next: _,
            last: _,
        } = source;
        self.slots.clone_from(slots);
        self.graph.clone_from(graph);
        self.transforms.clone_from(transforms);
        self.flags.clone_from(flags);
        self.attributes.clone_from(attributes);
        self.drawables.clone_from(drawables);
    }

    fn record_rollback(&mut self, snapshot: &Self) {
        let (next, ours, theirs) = (&mut self.next, &self.slots, &snapshot.slots);
        for start in (0..ours.len().max(theirs.len())).step_by(64) {
            let stretch = start..start + 64;
            if ours
                .versions()
                .get(stretch.clone())
                .is_none_or(|ours| Some(ours) != theirs.versions().get(stretch.clone()))
            {
                for slot in stretch
                    .map(Slot::at)
                    .filter(|&slot| ours.occupant(slot) != theirs.occupant(slot))
                {
                    ours.occupant(slot)
                        .into_iter()
                        .for_each(|id| next.remove(id));
                    next.spawned.set(slot, theirs.occupant(slot).is_some());
                }
            }
            next.moved.insert_word(start / 64, u64::MAX);
            next.changed.insert_word(start / 64, u64::MAX);
        }
        // An object that comes back before any update has reported it gone was never away.
        next.removed
            .retain(|&id| !(theirs.contains(id) && next.spawned.remove(id.slot())));
        next.posed.clear();
        next.posed.add(snapshot.transforms.skeletal());
        next.failed.clear();
        next.failed.add(&snapshot.next.failed);
        self.last.clear();
    }
}
