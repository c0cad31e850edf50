//! Snapshots and rollback.

use super::Scene;
use super::changes::Version;

impl Clone for Scene {
    /// A snapshot. It has the same ids, and goes on exactly as this scene would, except that its
    /// first [`update`](Scene::update) lists every object as moved, posed and changed.
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// As `*self = snapshot.clone()`: a rollback, ids included. It allocates nothing once the
    /// capacities suffice, unless the user's attributes do when they are cloned.
    ///
    /// A [`ChangeReader`](crate::ChangeReader) tells a renderer what is gone, and what is back.
    fn clone_from(&mut self, snapshot: &Self) {
        let Self {
            graph,
            transforms,
            flags,
            attributes,
            drawables,
            groups,
            skins,
            names,
            next,
            last,
            version: _,
            moves: _,
            #[cfg(feature = "serde")]
            tracking,
        } = snapshot;
        self.graph.clone_from(graph);
        self.transforms.clone_from(transforms);
        self.flags.clone_from(flags);
        self.attributes.clone_from(attributes);
        self.drawables.clone_from(drawables);
        self.groups.clone_from(groups);
        self.skins.clone_from(skins);
        self.names.clone_from(names);
        self.next.clone_from(next);
        self.last.clone_from(last);
        #[cfg(feature = "serde")]
        self.tracking.roll_back(tracking);
        self.version = Version::default();
        snapshot.list_everything(&mut self.next);
    }
}
