//! Inheritance of the 32 flags.

use super::memo::Memo;
use super::stale::Stale;
use super::sweep::Rule;
use crate::graph::{Graph, Lane};
use crate::math::simd::Wide;
use crate::store::{SlotSet, clone_by_field};
use crate::values::flags::{Flags, OwnFlags};
use crate::values::id::Slot;

/// The low half holds the values, and the high half marks those that the object sets itself.
#[derive(Clone, Copy, PartialEq)]
struct Packed(u64);

impl Packed {
    const UNSET: Self = Self(Flags::DEFAULT.bits() as u64);

    #[inline]
    fn values(self) -> Flags {
        Flags::from_bits_retain(self.0 as u32)
    }

    #[inline]
    fn own(self) -> Flags {
        Flags::from_bits_retain((self.0 >> 32) as u32)
    }

    #[inline]
    fn new(values: Flags, own: Flags) -> Self {
        Self(u64::from(own.bits()) << 32 | u64::from(values.bits()))
    }

    #[inline]
    fn inheriting(self, inherited: Flags) -> Self {
        Self::new(overlay(inherited, self.values(), self.own()), self.own())
    }
}

#[inline]
fn overlay(under: Flags, over: Flags, mask: Flags) -> Flags {
    (under - mask) | (over & mask)
}

#[inline]
fn inherited(graph: &Graph, slot: Slot, of: impl Fn(Slot) -> Flags) -> Flags {
    graph
        .inflows(slot)
        .fold(Flags::DEFAULT, |flags, (source, channels)| {
            overlay(flags, of(source), channels.flags)
        })
}

#[derive(Default)]
pub(crate) struct FlagColumn {
    packed: Vec<Packed>,
    stale: Stale,
}

clone_by_field!(FlagColumn { packed, stale });

impl FlagColumn {
    #[inline]
    pub fn push(&mut self) {
        self.packed.push(Packed::UNSET);
    }

    #[inline]
    pub fn reset(&mut self, slot: Slot) {
        self.packed[slot] = Packed::UNSET;
    }

    /// For an object whose edges have changed.
    #[inline(always)]
    pub fn mark(&mut self, graph: &Graph, slot: Slot) {
        // Most edges change no flag. If the source's are stale, spreading will reach this object.
        let (packed, source) = (self.packed[slot], graph.tree.source(slot));
        let inherited = source.map_or(Flags::DEFAULT, |source| self.packed[source].values());
        if packed.inheriting(inherited) != packed || graph.unusual(Lane::Inherit).contains(slot) {
            self.stale.marks.insert(slot);
        }
    }

    pub fn own(&self, slot: Slot) -> OwnFlags {
        let packed = self.packed[slot];
        OwnFlags {
            on: packed.own() & packed.values(),
            off: packed.own() - packed.values(),
        }
    }

    /// Makes the flags in `mask` the object's own with these values, or with `None` gives them up.
    /// Returns whether that made a difference.
    #[inline]
    pub fn set(&mut self, slot: Slot, mask: Flags, values: Option<Flags>) -> bool {
        let old = self.packed[slot];
        let new = match values {
            Some(values) => Packed::new(overlay(old.values(), values, mask), old.own() | mask),
            None => Packed::new(old.values(), old.own() - mask),
        };
        if new != old {
            self.packed[slot] = new;
            self.stale.marks.insert(slot);
        }
        new != old
    }

    #[inline]
    pub fn get(&self, graph: &Graph, slot: Slot) -> Flags {
        if self.stale.marks.is_clear() {
            self.packed[slot].values()
        } else {
            self.recompute(graph, slot)
        }
    }

    fn recompute(&self, graph: &Graph, slot: Slot) -> Flags {
        let read = |memo: &Memo<Flags>, slot| {
            memo.get(slot)
                .copied()
                .unwrap_or(self.packed[slot].values())
        };
        let compute = |slot: Slot, memo: &Memo<Flags>| {
            self.packed[slot]
                .inheriting(inherited(graph, slot, |source| read(memo, source)))
                .values()
        };
        read(
            &Memo::of_one(
                graph,
                Lane::Inherit,
                slot,
                |slot| self.stale.marks.contains(slot),
                compute,
            ),
            slot,
        )
    }

    /// The nearest object that sets a single flag, on the way that `slot` inherits it.
    pub fn supplier(&self, graph: &Graph, slot: Slot, flag: Flags) -> Option<Slot> {
        let source = |&slot: &Slot| {
            graph
                .inflows(slot)
                .filter(|(_, by)| by.flags.contains(flag))
                .last()
                .map(|(s, _)| s)
        };
        std::iter::successors(Some(slot), source)
            .find(|&slot| self.packed[slot].own().contains(flag))
    }

    #[inline]
    pub fn update(&mut self, graph: &Graph, changed: &mut SlotSet) {
        if !self.stale.marks.is_clear() {
            self.stale.spread(graph, Lane::Inherit, usize::MAX);
            self.stale.sweep(
                graph,
                &mut Update {
                    graph,
                    packed: &mut self.packed,
                    changed,
                },
            );
        }
    }

    pub fn check(&self, graph: &Graph) {
        for slot in (0..self.packed.len())
            .map(Slot::at)
            .filter(|&slot| !self.stale.marks.contains(slot))
        {
            let settled = graph
                .inflows(slot)
                .all(|(source, _)| !self.stale.marks.contains(source));
            let right = self.packed[slot].inheriting(inherited(graph, slot, |source| {
                self.packed[source].values()
            }));
            assert!(
                !settled || self.packed[slot] == right,
                "the flags of {slot:?} are stale and not marked"
            );
        }
    }
}

struct Update<'a> {
    graph: &'a Graph,
    packed: &'a mut [Packed],
    changed: &'a mut SlotSet,
}

impl Update<'_> {
    #[inline(always)]
    fn store(&mut self, slot: Slot, inherited: Flags) {
        let old = self.packed[slot.index()];
        let new = old.inheriting(inherited);
        if new != old {
            self.packed[slot.index()] = new;
            self.changed.insert(slot);
        }
    }
}

impl Rule for Update<'_> {
    const LANE: Lane = Lane::Inherit;

    #[inline(always)]
    fn special(&self, _: usize) -> u64 {
        0
    }

    #[inline(always)]
    fn plain(&mut self, _: Option<Wide>) -> impl FnMut(usize, Option<usize>) {
        #[inline(always)]
        |row, source| {
            self.store(
                Slot::at(row),
                source.map_or(Flags::DEFAULT, |source| self.packed[source].values()),
            )
        }
    }

    fn any(&mut self, slot: Slot) {
        self.store(
            slot,
            inherited(self.graph, slot, |source| {
                self.packed[source.index()].values()
            }),
        );
    }
}
