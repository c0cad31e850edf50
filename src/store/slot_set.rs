//! A set of slots.

use super::clone_by_field;
use crate::values::id::Slot;

/// A bit set that skips empty stretches, so that listing or clearing it costs what it holds.
#[derive(Default)]
pub(crate) struct SlotSet {
    /// 64 words for each word of `summary`.
    words: Vec<u64>,
    /// A bit for each word. Where it is off, the word is zero.
    summary: Vec<u64>,
    /// If off, every word is zero.
    touched: bool,
}

clone_by_field!(SlotSet {
    words,
    summary,
    touched
});

/// The positions of the ones, lowest first.
#[inline]
pub(crate) fn bits(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

fn used(summary: &[u64]) -> impl Iterator<Item = usize> + Clone {
    summary
        .iter()
        .enumerate()
        .flat_map(|(group, &word)| bits(word).map(move |bit| group * 64 + bit))
}

impl SlotSet {
    /// Whether nothing was added since it was last cleared.
    #[inline]
    pub fn is_clear(&self) -> bool {
        !self.touched
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        self.word(slot.index() / 64) >> (slot.0 % 64) & 1 == 1
    }

    /// Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, slot: Slot) -> bool {
        let bit = 1 << (slot.0 % 64);
        self.insert_word(slot.index() / 64, bit) & bit == 0
    }

    /// Adds the slots of one word, and returns what the word held.
    #[inline]
    pub fn insert_word(&mut self, index: usize, slots: u64) -> u64 {
        if index >= self.words.len() {
            self.grow(index);
        }
        let old = self.words[index];
        self.words[index] = old | slots;
        self.summary[index / 64] |= 1 << (index % 64);
        self.touched = true;
        old
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.summary.resize(index / 64 + 1, 0);
        self.words.resize(self.summary.len() * 64, 0);
    }

    /// Returns whether it was there.
    #[inline]
    pub fn remove(&mut self, slot: Slot) -> bool {
        let (index, bit) = (slot.index() / 64, 1 << (slot.0 % 64));
        let found = self.word(index) & bit != 0;
        if found {
            self.words[index] &= !bit;
        }
        found
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, member: bool) {
        if member {
            self.insert(slot)
        } else {
            self.remove(slot)
        };
    }

    /// Removes the lowest slot, which must not be below `from`.
    #[inline]
    pub fn pop_first(&mut self, from: Slot) -> Option<Slot> {
        for group in from.index() / 4096..self.summary.len() {
            for bit in bits(self.summary[group]) {
                let word = &mut self.words[group * 64 + bit];
                if let Some(first) = bits(*word).next() {
                    *word &= *word - 1;
                    return Some(Slot::at(group * 4096 + bit * 64 + first));
                }
                self.summary[group] &= !(1 << bit);
            }
        }
        None
    }

    /// The words that may hold a slot, with their indices.
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> + Clone {
        used(if self.touched { &self.summary } else { &[] }).map(|index| (index, self.words[index]))
    }

    /// The words, for a caller that only removes slots, and the indices of those that may hold any.
    pub fn words_mut(&mut self) -> (&mut [u64], impl Iterator<Item = usize>) {
        (&mut self.words, used(&self.summary))
    }

    /// Lowest first.
    pub fn iter(&self) -> impl Iterator<Item = Slot> + Clone {
        self.words()
            .flat_map(|(index, word)| bits(word).map(move |bit| Slot::at(index * 64 + bit)))
    }

    pub fn count(&self) -> usize {
        self.words()
            .map(|(_, word)| word.count_ones() as usize)
            .sum()
    }

    pub fn add(&mut self, other: &Self) {
        other
            .words()
            .for_each(|(index, word)| _ = self.insert_word(index, word));
    }

    #[inline]
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.touched) {
            used(&self.summary).for_each(|index| self.words[index] = 0);
            self.summary.fill(0);
        }
    }
}
