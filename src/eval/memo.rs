//! Results computed for one read, without changing what is stored.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::{Graph, Lane, sources_first};
use crate::store::work;
use crate::values::id::Slot;

/// The right values of an object and of the sources that it reads, where the stored ones are stale.
pub(super) struct Memo<V> {
    /// On a chain of single sources, each value is needed only by the next.
    last: Option<(Slot, V)>,
    kept: FxHashMap<Slot, V>,
}

impl<V> Default for Memo<V> {
    #[inline]
    fn default() -> Self {
        Self {
            last: None,
            kept: FxHashMap::default(),
        }
    }
}

impl<V> Memo<V> {
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&V> {
        match &self.last {
            Some((last, value)) if *last == slot => Some(value),
            _ if self.kept.is_empty() => None,
            _ => self.kept.get(&slot),
        }
    }

    /// For one object. `compute` gets each ancestor that is marked or below a marked one, once.
    #[inline]
    pub fn of_one(
        graph: &Graph,
        lane: Lane,
        slot: Slot,
        is_marked: impl Fn(Slot) -> bool,
        compute: impl Fn(Slot, &Self) -> V,
    ) -> Self {
        let mut memo = Self::default();
        let mut chain: SmallVec<[Slot; 32]> = SmallVec::new();
        let mut stale = 0;
        for slot in graph.tree.lineage(slot) {
            work::count(1);
            if graph.side(lane).has_sources(slot) {
                memo = Self::of_all(graph, lane, [slot], &is_marked, &compute);
                stale = if memo.get(slot).is_some() {
                    chain.len()
                } else {
                    stale
                };
                break;
            }
            chain.push(slot);
            stale = if is_marked(slot) { chain.len() } else { stale };
        }
        for &slot in chain[..stale].iter().rev() {
            memo.last = Some((slot, compute(slot, &memo)));
        }
        memo
    }

    /// For several objects and all their ancestors.
    pub fn of_all(
        graph: &Graph,
        lane: Lane,
        slots: impl IntoIterator<Item = Slot>,
        is_marked: impl Fn(Slot) -> bool,
        compute: impl Fn(Slot, &Self) -> V,
    ) -> Self {
        let mut memo = Self::default();
        for slot in sources_first(slots, |slot| graph.sources_in(lane, slot)) {
            if is_marked(slot)
                || graph
                    .sources_in(lane, slot)
                    .any(|source| memo.get(source).is_some())
            {
                memo.kept.insert(slot, compute(slot, &memo));
            }
        }
        memo
    }
}
