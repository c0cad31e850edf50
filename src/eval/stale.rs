//! Finding everything that depends on what was written.

use super::sweep::{Rule, Sweep};
use crate::graph::{Descent, Graph, Lane};
use crate::math::simd::vectorised;
use crate::store::{SlotSet, bits, clone_by_field, work};
use crate::values::id::Slot;

/// The objects whose stored result is wrong. Until it is spread, so are their dependents'.
#[derive(Default)]
pub(super) struct Stale {
    pub marks: SlotSet,
    /// How many marks the last spread began with, if it reached much of the scene.
    wide_from: Option<usize>,
    descent: Descent,
    /// Marked, with dependents still to be marked.
    seeds: Vec<Slot>,
    stack: Vec<Slot>,
}

clone_by_field!(Stale { marks, wide_from; descent, seeds, stack });

/// Past one object in this many, a pass over all slots beats following the lists.
const WIDE: usize = 3;

impl Stale {
    /// Marks every dependent of a marked object, and returns how many are marked. It gives up
    /// rather than take many more than `budget` steps; what it has marked by then does no harm.
    pub fn spread(&mut self, graph: &Graph, lane: Lane, budget: usize) -> Option<usize> {
        let slots = graph.tree.sources().len();
        let (written, wide) = (self.marks.count(), slots / WIDE);
        // A wrong guess costs one pass, which the wide frame before it has paid for.
        let looks_wide = written > wide || self.wide_from.is_some_and(|from| written * 2 > from);
        let can_pass = budget >= slots && (graph.tree.is_mostly_forward() || written > slots / 2);
        let followed = !(looks_wide && can_pass) && written <= budget && {
            self.seeds.clear();
            self.marks.iter().for_each(|slot| self.seeds.push(slot));
            self.follow_lists(graph, lane, if can_pass { wide } else { budget })
        };
        if !followed {
            can_pass.then(|| self.pass_over_all(graph, lane))?;
        }
        let marked = self.marks.count();
        self.wide_from = (marked > wide).then_some(written);
        Some(marked)
    }

    /// Evaluates the marked objects, which must have been spread, and clears the marks.
    #[inline(always)]
    pub fn sweep(&mut self, graph: &Graph, rule: &mut impl Rule) {
        let (pending, words) = self.marks.words_mut();
        Sweep {
            graph,
            slots: 0..graph.tree.sources().len(),
            is_share: false,
            pending,
            stack: &mut self.stack,
            descent: &mut self.descent,
        }
        .run(words, rule);
        self.marks.clear();
    }

    /// Marks all below `seeds`, unless that takes more than `limit` steps.
    fn follow_lists(&mut self, graph: &Graph, lane: Lane, mut limit: usize) -> bool {
        let Self {
            marks,
            descent,
            seeds,
            ..
        } = self;
        let (tree, side) = (&graph.tree, graph.side(lane));
        descent.clear();
        while !seeds.is_empty() {
            while let Some(seed) = seeds.pop() {
                work::count(1);
                descent.push(tree.links(seed).first);
                side.dependents(seed)
                    .filter(|&slot| marks.insert(slot))
                    .for_each(|slot| seeds.push(slot));
                let Some(left) = limit.checked_sub(1) else {
                    return false;
                };
                limit = left;
            }
            let finished = if side.is_empty() {
                descent.run(tree, limit, |slot| marks.insert(slot))
            } else {
                descent.run(tree, limit, |slot| {
                    let (new, forks) = (marks.insert(slot), side.has_dependents(slot));
                    if new && forks {
                        seeds.push(slot);
                    }
                    new && !forks
                })
            };
            if !finished {
                return false;
            }
        }
        true
    }

    /// Carries marks along the main edges that run in slot order, and leaves the others to the lists.
    fn pass_over_all(&mut self, graph: &Graph, lane: Lane) {
        let sources = graph.tree.sources();
        work::count(sources.len());
        let mut irregular = std::mem::take(&mut self.stack);
        // Every slot from here up to the current word is marked.
        let mut run = 0;
        for (index, sources) in sources.chunks(64).enumerate() {
            let (base, all) = (index * 64, u64::MAX >> (64 - sources.len()));
            let mut word = self.marks.word(index);
            if word != all
                && word
                    | vectorised(
                        #[inline(always)]
                        |_| sourced_from(run, base, sources),
                    )
                    == all
            {
                word = all;
            }
            let unusual = graph.unusual(lane).word(index);
            for bit in bits(all & !word) {
                let (slot, source) = (Slot::at(base + bit), sources[bit]);
                let theirs = if source.index() / 64 == index {
                    word
                } else {
                    self.marks.word(source.index() / 64)
                };
                let reached = theirs >> (source.0 % 64) & 1;
                word |= reached << bit;
                if (source > slot && source != Slot::NONE || unusual >> bit & 1 == 1)
                    && reached == 0
                {
                    irregular.push(slot);
                }
            }
            if word != 0 {
                self.marks.insert_word(index, word);
            }
            if word != all {
                run = base + 64 - word.leading_ones() as usize;
            }
        }
        self.seeds.clear();
        for slot in irregular.drain(..) {
            if graph
                .sources_in(lane, slot)
                .any(|source| self.marks.contains(source))
            {
                self.marks.insert(slot);
                self.seeds.push(slot);
            }
        }
        self.stack = irregular;
        self.follow_lists(graph, lane, usize::MAX);
    }
}

/// A bit for each slot from `base` on whose source lies between `from` and itself. If those and
/// the marked ones fill a word, all of it is stale, by induction; and this test is one of vectors.
#[inline(always)]
fn sourced_from(from: usize, base: usize, sources: &[Slot]) -> u64 {
    let Ok(sources) = <&[Slot; 64]>::try_from(sources) else {
        return 0;
    };
    let (from, room) = (from as u32, (base - from) as u32);
    let mut halves = [0u32; 2];
    for (half, mask) in halves.iter_mut().enumerate() {
        for bit in 0..32 {
            let offset = half as u32 * 32 + bit;
            *mask |=
                u32::from(sources[offset as usize].0.wrapping_sub(from) < room + offset) << bit;
        }
    }
    u64::from(halves[1]) << 32 | u64::from(halves[0])
}
