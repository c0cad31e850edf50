//! Visiting stale objects, each after its sources.
//!
//! No order is stored, so a re-bind has none to repair. The sweep goes in slot order, which suits
//! the cache, and an object whose source is still to come pulls that in first.

use std::ops::Range;

use crate::graph::{Graph, Lane};
use crate::store::work;
use crate::values::id::Slot;

/// What to compute for each object.
pub(super) trait Rule {
    const LANE: Lane;

    /// The slots of a word that need [`any`](Self::any) although their binder is plain.
    fn special(&self, word: usize) -> u64;

    /// The common case of `any`: an object that takes its one source, or none, whole.
    fn plain(&mut self, slot: Slot, source: Option<Slot>);

    fn any(&mut self, slot: Slot);
}

/// A stretch of slots, all of the scene or one thread's share of it.
pub(super) struct Sweep<'a> {
    pub graph: &'a Graph,
    /// Starts at a multiple of 64.
    pub slots: Range<usize>,
    pub is_share: bool,
    /// A bit for each of `slots` that is still to be evaluated. A share leaves on those of objects
    /// that need something outside it.
    pub pending: &'a mut [u64],
    pub stack: &'a mut Vec<Slot>,
}

/// A share that has left this many objects is in a scene that does not split by slot, and stops.
const PATIENCE: usize = 512;

impl Sweep<'_> {
    /// `words` are indices into `pending`, rising.
    #[inline(always)]
    pub fn run<R: Rule>(mut self, words: impl Iterator<Item = usize>, rule: &mut R) {
        let sources = self.graph.tree.sources();
        // Every slot from here up to the current one is up to date.
        let mut floor = self.slots.start as u32;
        let mut left = 0;
        for word in words {
            let index = self.slots.start / 64 + word;
            let special = self.graph.unusual(R::LANE).word(index) | rule.special(index);
            let (mut ahead, mut skipped) = (self.pending[word], 0);
            while ahead != 0 {
                work::count(1);
                let bit = ahead & ahead.wrapping_neg();
                let slot = Slot::at(index * 64 + ahead.trailing_zeros() as usize);
                let source = sources[slot.index()];
                if special & bit == 0 && source.0.wrapping_sub(floor) < slot.0 - floor {
                    rule.plain(slot, Some(source));
                    ahead ^= bit;
                } else if special & bit == 0 && source == Slot::NONE {
                    rule.plain(slot, None);
                    ahead ^= bit;
                } else {
                    self.pending[word] = ahead | skipped;
                    if !self.pull(slot, rule) {
                        (floor, skipped, left) = (slot.0 + 1, skipped | bit, left + 1);
                        if left > PATIENCE {
                            return;
                        }
                    }
                    ahead = self.pending[word] & !skipped;
                }
            }
            self.pending[word] = skipped;
        }
    }

    #[inline]
    fn is_pending(&self, slot: Slot) -> bool {
        self.pending.get((slot.index() - self.slots.start) / 64).is_some_and(|word| word >> (slot.0 % 64) & 1 == 1)
    }

    /// Evaluates `first` and its pending ancestors, unless they reach outside this share.
    #[inline(never)]
    fn pull<R: Rule>(&mut self, first: Slot, rule: &mut R) -> bool {
        let graph = self.graph;
        let mut slot = first;
        loop {
            work::count(1);
            let source = graph.tree.source(slot);
            if self.is_share {
                let out_of_reach =
                    |source: Slot| !self.slots.contains(&source.index()) || source < first && self.is_pending(source);
                if source.is_some_and(out_of_reach) || graph.rich(slot).is_some() {
                    self.stack.clear();
                    return false;
                }
            }
            let pending = |source: &Slot| self.is_pending(*source);
            if let Some(source) = source.filter(pending).or_else(|| graph.side(R::LANE).sources(slot).find(pending)) {
                self.stack.push(slot);
                slot = source;
                continue;
            }
            if (graph.unusual(R::LANE).word(slot.index() / 64) | rule.special(slot.index() / 64)) >> (slot.0 % 64) & 1
                == 0
            {
                rule.plain(slot, source);
            } else {
                rule.any(slot);
            }
            self.pending[(slot.index() - self.slots.start) / 64] &= !(1 << (slot.0 % 64));
            match self.stack.pop() {
                Some(waiting) => slot = waiting,
                None => return true,
            }
        }
    }
}
