//! Visiting stale objects, each after its sources.
//!
//! No order is stored, so a re-bind has none to repair. The sweep goes in slot order, which suits
//! the cache, and an object whose source is still to come pulls that in first.

use std::ops::Range;

use crate::graph::{Descent, Graph, Lane};
use crate::math::simd::{Wide, vectorised};
use crate::store::work;
use crate::values::id::Slot;

/// What to compute for each object.
pub(super) trait Rule {
    const LANE: Lane;

    /// The slots of a word that need [`any`](Self::any) although their binder is plain.
    fn special(&self, word: usize) -> u64;

    /// The common case of `any`: an object that takes its one source, or none, whole. Both are
    /// given as rows, which count from the start of the sweep.
    fn plain(&mut self, wide: Option<Wide>) -> impl FnMut(usize, Option<usize>);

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
    pub descent: &'a mut Descent,
}

/// A share that has left this many objects is in a scene that does not split by slot, and stops.
const PATIENCE: usize = 512;

impl Sweep<'_> {
    /// `words` are indices into `pending`, rising.
    #[inline(always)]
    pub fn run<R: Rule>(mut self, words: impl Iterator<Item = usize>, rule: &mut R) {
        let (start, sources) = (
            self.slots.start,
            &self.graph.tree.sources()[self.slots.clone()],
        );
        // Every row from here up to the current one is up to date.
        let mut floor = 0;
        let mut left = 0;
        for word in words {
            let special = self.special(start / 64 + word, rule);
            let (mut ahead, mut skipped) = (self.pending[word], 0);
            while ahead != 0 {
                let (bit, row) = (
                    ahead & ahead.wrapping_neg(),
                    word * 64 + ahead.trailing_zeros() as usize,
                );
                let source = sources[row];
                let is_ready = |source: Slot| {
                    source == Slot::NONE || (start + floor..start + row).contains(&source.index())
                };
                if special & bit == 0 && is_ready(source) {
                    let stops = special & ahead;
                    let run = ahead & stops.wrapping_sub(1) & !stops;
                    ahead ^= run ^ in_order(rule, sources, start, floor, word, run);
                    continue;
                }
                let slot = Slot::at(start + row);
                if !self.is_share
                    && is_ready(source)
                    && self.graph.side(R::LANE).sources(slot).all(is_ready)
                {
                    work::count(1);
                    rule.any(slot);
                    ahead ^= bit;
                    continue;
                }
                self.pending[word] = ahead | skipped;
                if self.is_outside(source) || !self.pull(slot, rule) {
                    (floor, skipped, left) = (row + 1, skipped | bit, left + 1);
                    if left > PATIENCE {
                        return;
                    }
                }
                ahead = self.pending[word] & !skipped;
            }
            self.pending[word] = skipped;
        }
    }

    #[inline(always)]
    fn special<R: Rule>(&self, word: usize, rule: &R) -> u64 {
        self.graph.unusual(R::LANE).word(word) | rule.special(word)
    }

    #[inline(always)]
    fn is_outside(&self, source: Slot) -> bool {
        source != Slot::NONE && !self.slots.contains(&source.index())
    }

    #[inline(always)]
    fn is_pending(&self, slot: Slot) -> bool {
        let word = self
            .pending
            .get(slot.index().wrapping_sub(self.slots.start) / 64);
        word.is_some_and(|word| word >> (slot.0 % 64) & 1 == 1)
    }

    /// Evaluates `first` and its pending ancestors, unless they reach outside this share.
    #[inline(never)]
    fn pull<R: Rule>(&mut self, first: Slot, rule: &mut R) -> bool {
        let (graph, start) = (self.graph, self.slots.start);
        let mut slot = first;
        loop {
            work::count(1);
            let source = graph.tree.sources()[slot.index()];
            let is_plain = self.special(slot.index() / 64, rule) >> (slot.0 % 64) & 1 == 0;
            let mut waits_for = self.is_pending(source).then_some(source);
            let was_left = waits_for.is_some_and(|source| source < first);
            if self.is_share && (self.is_outside(source) || was_left || graph.rich(slot).is_some())
            {
                self.stack.clear();
                return false;
            }
            if !is_plain && waits_for.is_none() {
                waits_for = graph
                    .side(R::LANE)
                    .sources(slot)
                    .find(|&source| self.is_pending(source));
            }
            if let Some(source) = waits_for {
                self.stack.push(slot);
                slot = source;
                continue;
            }
            if is_plain {
                rule.plain(None)(
                    slot.index() - start,
                    source.some().map(|source| source.index() - start),
                );
            } else {
                rule.any(slot);
            }
            self.pending[(slot.index() - start) / 64] &= !(1 << (slot.0 % 64));
            if slot != first && !self.is_share {
                self.descend(slot, rule);
            }
            loop {
                let Some(waiting) = self.stack.pop() else {
                    return true;
                };
                if self.is_pending(waiting) {
                    break slot = waiting;
                }
            }
        }
    }

    /// Evaluates the plain objects below one that came out of order, as they likely would too.
    #[inline(never)]
    fn descend<R: Rule>(&mut self, top: Slot, rule: &mut R) {
        let Self {
            graph,
            pending,
            descent,
            ..
        } = self;
        descent.clear();
        descent.push(graph.tree.links(top).first);
        descent.run(&graph.tree, usize::MAX, |slot| {
            let (word, bit) = (slot.index() / 64, 1 << (slot.0 % 64));
            // Below an object that was only posed, some are not stale.
            let waiting = pending.get(word).copied().unwrap_or(0);
            let is_due =
                waiting & !(graph.unusual(R::LANE).word(word) | rule.special(word)) & bit != 0;
            if is_due {
                rule.plain(None)(
                    slot.index(),
                    Some(graph.tree.sources()[slot.index()].index()),
                );
                pending[word] &= !bit;
            }
            is_due
        });
    }
}

/// Evaluates plain objects of one word until one has a source that may not be ready, and returns
/// the bits from that one on. Most of a frame is spent here, so it gets the registers to itself.
#[inline(never)]
fn in_order(
    rule: &mut impl Rule,
    sources: &[Slot],
    start: usize,
    floor: usize,
    word: usize,
    mut run: u64,
) -> u64 {
    vectorised(
        #[inline(always)]
        move |wide| {
            let mut plain = rule.plain(wide);
            while run != 0 {
                let row = word * 64 + run.trailing_zeros() as usize;
                let source = sources[row].index().wrapping_sub(start);
                if source < row && source >= floor {
                    plain(row, Some(source));
                } else if sources[row] == Slot::NONE {
                    plain(row, None);
                } else {
                    break;
                }
                work::count(1);
                run &= run - 1;
            }
            run
        },
    )
}
