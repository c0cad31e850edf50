//! Who lives in which slot.

use super::{SlotSet, clone_by_field};
use crate::values::error::{Error, Result};
use crate::values::id::{ObjectId, Slot};

/// Hands out ids. A new object takes the lowest free slot, so the next id follows from the ids
/// given so far and not from the order of despawns: a loaded scene goes on as the saved one would.
#[derive(Default)]
pub(crate) struct Slots {
    /// Odd while the slot is in use. A slot whose version has wrapped to 0 is never used again.
    versions: Vec<u32>,
    /// The rank of each object's spawn, which breaks ties.
    created: Vec<u64>,
    spawns: u64,
    free: SlotSet,
    /// No free slot is below this.
    first_free: u32,
    living: usize,
}

clone_by_field!(Slots {
    versions,
    created,
    spawns,
    free,
    first_free,
    living
});

impl Slots {
    /// The length of the columns.
    #[inline]
    pub fn len(&self) -> usize {
        self.versions.len()
    }

    pub fn living(&self) -> usize {
        self.living
    }

    #[inline]
    pub fn contains(&self, id: ObjectId) -> bool {
        self.versions.get(id.slot().index()) == Some(&id.version())
    }

    #[inline]
    pub fn find(&self, id: ObjectId) -> Result<Slot> {
        if self.contains(id) {
            Ok(id.slot())
        } else {
            Err(Error::NoSuchObject(id))
        }
    }

    /// Whether all are alive, and whether their slots rise strictly.
    #[inline(always)]
    pub fn survey(&self, ids: &[ObjectId]) -> (bool, bool) {
        let first = ids.first().map_or(0, |id| id.slot().index());
        // Objects that were spawned together have consecutive slots, which vectors can check.
        let consecutive = self
            .versions
            .get(first..first + ids.len())
            .is_some_and(|versions| {
                let wanted = (first as u64..)
                    .zip(versions)
                    .map(|(slot, &version)| u64::from(version) << 32 | slot);
                ids.iter().zip(wanted).fold(0, |differences, (id, wanted)| {
                    differences | (id.to_bits() ^ wanted)
                }) == 0
            });
        if consecutive {
            return (true, true);
        }
        (
            ids.iter().all(|&id| self.contains(id)),
            ids.is_sorted_by(|a, b| a.slot() < b.slot()),
        )
    }

    /// The id of a slot that is in use.
    #[inline]
    pub fn id(&self, slot: Slot) -> ObjectId {
        ObjectId::new(slot, self.versions[slot])
    }

    #[inline]
    pub fn occupant(&self, slot: Slot) -> Option<ObjectId> {
        let version = *self.versions.get(slot.index())?;
        (version % 2 == 1).then(|| ObjectId::new(slot, version))
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + Clone {
        (0..self.len()).filter_map(|index| self.occupant(Slot::at(index)))
    }

    /// The ids that the next objects will get, in order.
    #[cfg(feature = "serde")]
    pub fn upcoming(&self) -> impl Iterator<Item = ObjectId> {
        let reused = self
            .free
            .iter()
            .map(|slot| ObjectId::new(slot, self.versions[slot] + 1));
        reused.chain((self.len()..).map(|index| ObjectId::new(Slot::at(index), 1)))
    }

    #[inline]
    pub fn created(&self, slot: Slot) -> u64 {
        self.created[slot]
    }

    #[inline]
    pub fn insert(&mut self) -> ObjectId {
        let reused = if self.living < self.len() {
            self.free.pop_first(Slot(self.first_free))
        } else {
            None
        };
        let slot = reused.unwrap_or_else(|| {
            self.versions.push(0);
            self.created.push(0);
            Slot::at(self.len() - 1)
        });
        self.first_free = slot.0 + 1;
        self.versions[slot] += 1;
        self.created[slot] = self.spawns;
        self.spawns += 1;
        self.living += 1;
        self.id(slot)
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        self.versions[slot] = self.versions[slot].wrapping_add(1);
        self.living -= 1;
        if self.versions[slot] != 0 {
            self.free.insert(slot);
            self.first_free = self.first_free.min(slot.0);
        }
    }

    /// For each vacant slot, the last id that had it.
    #[cfg(feature = "serde")]
    pub fn retired(&self) -> impl Iterator<Item = ObjectId> {
        let vacant = (0..self.len())
            .map(Slot::at)
            .filter(|&slot| self.occupant(slot).is_none());
        vacant.map(|slot| ObjectId::new(slot, self.versions[slot].wrapping_sub(1)))
    }

    /// From the living, oldest first, and the [`retired`](Self::retired). A slot in neither is never
    /// used, since its past is unknown. Fails with an id whose slot is taken twice.
    #[cfg(feature = "serde")]
    pub fn restored(
        living: &[ObjectId],
        retired: impl Iterator<Item = ObjectId>,
    ) -> Result<Self, ObjectId> {
        let (mut slots, mut taken) = (Self::default(), SlotSet::default());
        for (id, is_living) in living
            .iter()
            .map(|&id| (id, true))
            .chain(retired.map(|id| (id, false)))
        {
            taken.insert(id.slot()).then_some(()).ok_or(id)?;
            *super::reach(&mut slots.versions, id.slot(), || 0) = id.version();
            *super::reach(&mut slots.created, id.slot(), || 0) = slots.spawns;
            (slots.spawns, slots.living) = (slots.spawns + 1, slots.living + 1);
            if !is_living {
                slots.remove(id.slot());
            }
        }
        Ok(slots)
    }

    pub fn check(&self) {
        assert_eq!(self.ids().count(), self.living);
        for (index, &version) in self.versions.iter().enumerate() {
            let free = self.free.contains(Slot::at(index));
            assert_eq!(free, version % 2 == 0 && version != 0);
            assert!(!free || index >= self.first_free as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_retires_before_its_ids_would_repeat() {
        let mut slots = Slots::default();
        let first = slots.insert();
        slots.versions[0] = u32::MAX;
        slots.remove(first.slot());
        assert_eq!(slots.insert().slot(), Slot(1));
        assert!(!slots.contains(first));
        slots.check();
    }
}
