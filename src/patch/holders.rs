//! Which objects a receiver has that hold each skeleton and skin, so that none is sent twice.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::format::{Diff, Field};
use crate::scene::Scene;
use crate::values::id::ObjectId;

/// It goes by addresses, so the scene that it is told of must keep those skeletons and skins alive.
#[derive(Clone, Default)]
pub(super) struct Holders {
    by_address: BTreeSet<(usize, ObjectId)>,
    by_object: FxHashMap<ObjectId, [Option<usize>; 2]>,
}

impl Holders {
    pub fn of(scene: &Scene) -> Self {
        let mut holders = Self::default();
        let skinned = scene.skins.iter().map(|(row, _)| row);
        for row in scene.transforms.skeletal().iter().chain(skinned) {
            holders.note(scene, scene.graph.ids.id(row));
        }
        holders
    }

    /// `scene` is as `diff` leaves it.
    pub fn follow(&mut self, scene: &Scene, diff: &Diff) {
        for id in &diff.despawned {
            self.remove(id.0);
        }
        let is_asset = |field: &Field| matches!(field, Field::Skeleton(_) | Field::Skin(_));
        for change in &diff.changes {
            if change.fields.iter().any(is_asset) {
                self.note(scene, change.id.0);
            }
        }
    }

    pub fn find(&self, address: usize) -> Option<ObjectId> {
        let lowest = ObjectId::from_bits(1 << 32);
        let &(found, holder) = self.by_address.range((address, lowest)..).next()?;
        (found == address).then_some(holder)
    }

    /// The object is now as in `scene`, which may lack it.
    fn note(&mut self, scene: &Scene, object: ObjectId) {
        self.remove(object);
        let Ok(row) = scene.graph.ids.find(object) else {
            return;
        };
        let skeleton = scene.skeleton_of(row).map(|skeleton| skeleton.address());
        let addresses = [skeleton, scene.skins.get(row).map(|skin| skin.address())];
        if addresses != [None; 2] {
            self.by_object.insert(object, addresses);
            let held = addresses.into_iter().flatten();
            self.by_address
                .extend(held.map(|address| (address, object)));
        }
    }

    fn remove(&mut self, object: ObjectId) {
        let addresses = self.by_object.remove(&object).unwrap_or_default();
        for address in addresses.into_iter().flatten() {
            self.by_address.remove(&(address, object));
        }
    }
}
