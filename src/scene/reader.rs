//! Changes as one reader needs them, whatever has become of the scene.

use std::fmt;

use super::Scene;
use super::changes::{Changes, Version};
use crate::eval::Record;
use crate::store::reach;
use crate::values::id::{ObjectId, Slot};

/// Tells a renderer what has changed since it last looked. Keep one beside each copy of a scene.
///
/// A scene knows only its own updates. A reader also notices when it has missed one, and when the
/// scene was replaced: by a rollback, an assignment or a load. It then lists what is gone as removed,
/// what is new as spawned, and all the rest as moved, posed and changed.
///
/// ```
/// use bindery::{ChangeReader, Scene, Transform};
///
/// let (mut scene, mut reader) = (Scene::new(), ChangeReader::new());
/// let snapshot = scene.clone();
/// let shell = scene.spawn(Transform::IDENTITY)?;
/// scene.update();
/// assert!(reader.read(&scene).spawned().eq([shell]));
///
/// scene = snapshot;
/// scene.update();
/// assert!(reader.read(&scene).removed().eq([shell]));
/// # Ok::<(), bindery::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct ChangeReader {
    /// By slot: the objects that it has listed as spawned, and not yet as removed.
    known: Vec<Option<ObjectId>>,
    seen: Option<Version>,
    record: Record,
}

impl ChangeReader {
    /// A reader that knows no object yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// What has changed from the last read to the scene's last [`update`](Scene::update). If just
    /// that update lies between, it costs what that listed, and otherwise the whole scene.
    pub fn read<'a>(&'a mut self, scene: &'a Scene) -> Changes<'a> {
        self.record.clear();
        match self.seen.replace(scene.version) {
            Some(seen) if seen == scene.version => {}
            Some(seen) if seen.next() == scene.version => self.follow(scene),
            _ => self.catch_up(scene),
        }
        Changes::new(scene, &self.record)
    }

    fn follow(&mut self, scene: &Scene) {
        let Self { known, record, .. } = self;
        record.append(&scene.last);
        record.removed.retain(|&id| {
            let cell = known.get_mut(id.slot().index());
            cell.is_some_and(|cell| cell.take_if(|known| *known == id).is_some())
        });
        for id in scene.changes().spawned() {
            *reach(known, id.slot(), || None) = Some(id);
        }
    }

    fn catch_up(&mut self, scene: &Scene) {
        self.known
            .resize(self.known.len().max(scene.graph.ids.slots()), None);
        for (index, known) in self.known.iter_mut().enumerate() {
            let slot = Slot::at(index);
            let present = scene.reported_occupant(slot);
            if *known != present {
                self.record.removed.extend(*known);
                self.record.spawned.set(slot, present.is_some());
                *known = present;
            }
        }
        scene.list_everything(&mut self.record);
    }
}

impl fmt::Debug for ChangeReader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ChangeReader").finish_non_exhaustive()
    }
}
