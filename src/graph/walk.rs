//! Walks over many objects. None recurses, and none costs more than what it visits.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Descent, Graph, Lane, SideEdges};
use crate::store::work;
use crate::values::id::Slot;

/// `starts` and all their ancestors, each once and after its sources.
pub(crate) fn sources_first<I: Iterator<Item = Slot>>(
    starts: impl IntoIterator<Item = Slot>,
    sources: impl Fn(Slot) -> I,
) -> impl Iterator<Item = Slot> {
    let mut starts = starts.into_iter();
    let mut seen = FxHashSet::with_capacity_and_hasher(
        starts.size_hint().1.unwrap_or(0).max(14),
        Default::default(),
    );
    let mut stack: SmallVec<[(Slot, bool); 32]> = SmallVec::new();
    std::iter::from_fn(move || {
        loop {
            work::count(1);
            let (slot, entered) = stack.pop().or_else(|| Some((starts.next()?, false)))?;
            if entered {
                return Some(slot);
            }
            if seen.insert(slot) {
                stack.push((slot, true));
                stack.extend(
                    sources(slot)
                        .filter(|source| !seen.contains(source))
                        .map(|source| (source, false)),
                );
            }
        }
    })
}

impl Graph {
    /// Whether `slot` has more than about `steps` ancestors along placing edges. Costs no more than that.
    #[inline]
    pub fn is_deeper_than(&self, slot: Slot, steps: usize) -> bool {
        let mut stack: SmallVec<[Slot; 16]> = smallvec![slot];
        // Ways can meet again only above a fork, so a plain chain needs no set.
        let mut seen = FxHashSet::default();
        for _ in 0..steps {
            let Some(slot) = stack.pop() else {
                return false;
            };
            work::count(1);
            if seen.is_empty() && !self.side(Lane::Place).has_sources(slot) {
                stack.extend(self.tree.source(slot));
            } else {
                stack.extend(
                    self.sources_in(Lane::Place, slot)
                        .filter(|&source| seen.insert(source)),
                );
            }
        }
        true
    }

    /// Everything that depends on `slot`, each once.
    #[inline]
    pub fn descendants(&self, slot: Slot) -> Vec<Slot> {
        if self.sides.iter().all(SideEdges::is_empty) {
            let mut descent = Descent::default();
            descent.push(self.tree.links(slot).first);
            descent.run(&self.tree, usize::MAX, |_| true);
            descent.into_reached()
        } else {
            self.reach_down(self.dependents(slot).collect(), |_, _| true)
        }
    }

    /// Adds to `reached` all that depends on it by edges that `follow(source, dependent)` accepts.
    pub fn reach_down(
        &self,
        mut reached: Vec<Slot>,
        follow: impl Fn(Slot, Slot) -> bool,
    ) -> Vec<Slot> {
        let mut seen: FxHashSet<_> = reached.iter().copied().collect();
        let mut cursor = 0;
        while let Some(&source) = reached.get(cursor) {
            work::count(1);
            reached.extend(
                self.dependents(source)
                    .filter(|&slot| follow(source, slot) && seen.insert(slot)),
            );
            cursor += 1;
        }
        reached
    }
}
