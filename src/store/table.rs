//! A column for values that few objects have.

use super::{clone_by_field, reach};
use crate::values::id::Slot;

/// A map from slots to values, which keeps the order of insertion and is free until it is used.
pub(crate) struct Table<T> {
    /// For each slot, its place in `entries`, or `VACANT`.
    places: Vec<u32>,
    /// Removal leaves a hole, until half are holes.
    entries: Vec<(Slot, Option<T>)>,
    holes: usize,
}

const VACANT: u32 = u32::MAX;

clone_by_field!(Table<T> { places, entries, holes });

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            places: Vec::new(),
            entries: Vec::new(),
            holes: 0,
        }
    }
}

impl<T> Table<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.len() == self.holes
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&T> {
        self.entries
            .get(*self.places.get(slot.index())? as usize)?
            .1
            .as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut T> {
        self.entries
            .get_mut(*self.places.get(slot.index())? as usize)?
            .1
            .as_mut()
    }

    pub fn insert(&mut self, slot: Slot, value: T) {
        match reach(&mut self.places, slot, || VACANT) {
            place @ &mut VACANT => {
                *place = self.entries.len() as u32;
                self.entries.push((slot, Some(value)));
            }
            place => self.entries[*place as usize].1 = Some(value),
        }
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) -> Option<T> {
        self.get(slot)?;
        let place = std::mem::replace(&mut self.places[slot], VACANT);
        let value = self.entries[place as usize].1.take();
        self.holes += 1;
        if self.holes * 2 > self.entries.len() {
            self.close_holes();
        }
        value
    }

    fn close_holes(&mut self) {
        self.entries.retain(|(_, value)| value.is_some());
        self.holes = 0;
        for (place, (slot, _)) in self.entries.iter().enumerate() {
            self.places[*slot] = place as u32;
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        self.entries
            .iter()
            .filter_map(|(slot, value)| Some((*slot, value.as_ref()?)))
    }
}
