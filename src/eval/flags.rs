//! Inheritance of the 32 flags.

use super::memo::Memo;
use super::stale::Stale;
use crate::graph::{Flow, Graph};
use crate::store::{Moves, Row, SlotSet, Table, bits, clone_by_field, reach};
use crate::values::flags::{Flags, OwnFlags};
use crate::work;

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

    /// Makes the flags in `mask` its own with these values, or with `None` gives them up.
    #[inline]
    fn setting(self, mask: Flags, values: Option<Flags>) -> Self {
        match values {
            Some(values) => Self::new(overlay(self.values(), values, mask), self.own() | mask),
            None => Self::new(self.values(), self.own() - mask),
        }
    }

    /// The same, but as `other` in whether it is visible.
    fn as_visible_as(self, other: Self) -> Self {
        let own = other.own().contains(Flags::VISIBLE).then(|| other.values());
        self.setting(Flags::VISIBLE, own)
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
fn inherited(graph: &Graph, row: Row, of: impl Fn(Row) -> Flags) -> Flags {
    graph
        .inflows(row)
        .fold(Flags::DEFAULT, |flags, (source, channels)| {
            overlay(flags, of(source), channels.flags)
        })
}

#[derive(Default)]
pub(crate) struct FlagColumn {
    packed: Vec<Packed>,
    stale: Stale,
    /// In `packed`, each of these hides itself.
    waiting: Table<Waiting>,
}

clone_by_field!(FlagColumn {
    packed,
    stale,
    waiting
});

/// What an object is hidden for until it comes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    /// A bone, or a skeleton to share a pose with.
    Bone,
    /// An object that a replica has not been sent. The one that waits has no edges meanwhile.
    #[cfg(feature = "serde")]
    Source,
}

#[derive(Clone, Copy)]
struct Waiting {
    wait: Wait,
    /// The object's own flags, of which only `VISIBLE` counts.
    own: Packed,
}

impl FlagColumn {
    /// For a new object, whose row may be a new last one.
    #[inline]
    pub fn start(&mut self, row: Row) {
        *reach(&mut self.packed, row, || Packed::UNSET) = Packed::UNSET;
    }

    /// For an object that is despawned.
    #[inline]
    pub fn remove(&mut self, row: Row) {
        self.stale.remove(row);
        self.waiting.remove(row);
    }

    pub fn rearrange(&mut self, moves: &Moves) {
        moves.apply(&mut self.packed, || Packed::UNSET);
        self.stale.rearrange(moves);
        self.waiting.rearrange(moves);
    }

    /// For an object whose edges have changed.
    #[inline(always)]
    pub fn mark(&mut self, graph: &Graph, row: Row) {
        // Most edges change no flag. If the source's are stale, spreading will reach this object.
        let (packed, source) = (self.packed[row], graph.tree.source(row));
        let inherited = source.map_or(Flags::DEFAULT, |source| self.packed[source].values());
        if packed.inheriting(inherited) != packed || graph.not_plain(Flow::Inherit).contains(row) {
            self.stale.marks.insert(row);
        }
        self.stale.known.forget(row);
    }

    #[inline]
    pub fn wait(&self, row: Row) -> Option<Wait> {
        Some(self.waiting.get(row)?.wait)
    }

    /// Hides an object while it waits, and leaves its own flags as they are.
    #[inline(always)]
    pub fn set_wait(&mut self, row: Row, wait: Option<Wait>) {
        if (wait.is_some() || !self.waiting.is_empty()) && self.wait(row) != wait {
            self.change_wait(row, wait);
        }
    }

    #[cold]
    fn change_wait(&mut self, row: Row, wait: Option<Wait>) {
        let own = self.as_written(row);
        self.waiting.remove(row);
        self.packed[row] = own;
        if let Some(wait) = wait {
            self.waiting.insert(row, Waiting { wait, own });
            self.packed[row] = own.setting(Flags::VISIBLE, Some(Flags::empty()));
        }
        self.stale.mark(row);
    }

    fn as_written(&self, row: Row) -> Packed {
        let packed = self.packed[row];
        self.waiting
            .get(row)
            .map_or(packed, |waiting| packed.as_visible_as(waiting.own))
    }

    pub fn own(&self, row: Row) -> OwnFlags {
        let packed = self.as_written(row);
        OwnFlags {
            on: packed.own() & packed.values(),
            off: packed.own() - packed.values(),
        }
    }

    /// Makes the flags in `mask` the object's own with these values, or with `None` gives them up.
    /// Returns whether that may have made a difference.
    #[inline]
    pub fn set(&mut self, row: Row, mask: Flags, values: Option<Flags>) -> bool {
        let old = self.packed[row];
        let mut new = old.setting(mask, values);
        if let Some(waiting) = self.waiting.get_mut(row) {
            std::hint::cold_path();
            waiting.own = waiting.own.setting(mask, values);
            new = new.as_visible_as(old);
            self.packed[row] = new;
            self.stale.mark(row);
            return true;
        }
        if new != old {
            self.packed[row] = new;
            self.stale.mark(row);
        }
        new != old
    }

    #[inline]
    pub fn get(&self, graph: &Graph, row: Row) -> Flags {
        if self.stale.marks.is_clear() {
            self.packed[row].values()
        } else {
            self.recompute(graph, row)
        }
    }

    /// As [`get`](Self::get), but as if the object itself did not wait.
    pub fn apart_from_wait(&self, graph: &Graph, row: Row) -> Flags {
        if self.wait(row).is_none() {
            return self.get(graph, row);
        }
        let inherited = inherited(graph, row, |source| self.get(graph, source));
        self.as_written(row).inheriting(inherited).values()
    }

    fn recompute(&self, graph: &Graph, row: Row) -> Flags {
        let read =
            |memo: &Memo<Flags>, row| memo.get(row).copied().unwrap_or(self.packed[row].values());
        let compute = |row: Row, memo: &Memo<Flags>| {
            self.packed[row]
                .inheriting(inherited(graph, row, |source| read(memo, source)))
                .values()
        };
        read(&self.stale.ascent(graph).of_one(row, compute), row)
    }

    /// The nearest object that sets a single flag, on the way that `row` inherits it.
    pub fn supplier(&self, graph: &Graph, row: Row, flag: Flags) -> Option<Row> {
        let source = |&row: &Row| {
            graph
                .inflows(row)
                .filter(|(_, by)| by.flags.contains(flag))
                .last()
                .map(|(s, _)| s)
        };
        std::iter::successors(Some(row), source).find(|&row| self.packed[row].own().contains(flag))
    }

    /// Stores the flags of an object and its ancestors, for a write that is about to read them.
    pub fn refresh(&mut self, graph: &Graph, row: Row, changed: &mut SlotSet) {
        if !self.stale.marks.is_clear() {
            self.stale.known.learn(row);
            while let Some(row) = self.stale.next_to_refresh(graph, Flow::Inherit) {
                resolve(&mut self.packed, graph, row, false, changed);
            }
        }
    }

    /// The graph must be arranged.
    #[inline]
    pub fn update(&mut self, graph: &Graph, changed: &mut SlotSet) {
        if !self.stale.marks.is_clear() {
            self.update_stale(graph, changed);
        }
    }

    fn update_stale(&mut self, graph: &Graph, changed: &mut SlotSet) {
        let spread = self.stale.spread(graph, Flow::Inherit);
        work::count(spread.count);
        for (index, stale) in self.stale.marks.words() {
            let not_plain = graph.not_plain(Flow::Inherit).word(index);
            for bit in bits(stale) {
                let is_plain = not_plain >> bit & 1 == 0;
                resolve(
                    &mut self.packed,
                    graph,
                    Row::at(index * 64 + bit),
                    is_plain,
                    changed,
                );
            }
        }
        self.stale.marks.clear();
    }

    pub fn check(&self, graph: &Graph) {
        for row in graph
            .ids
            .occupied()
            .filter(|&row| !self.stale.marks.contains(row))
        {
            let settled = graph
                .inflows(row)
                .all(|(source, _)| !self.stale.marks.contains(source));
            let right = self.packed[row]
                .inheriting(inherited(graph, row, |source| self.packed[source].values()));
            assert!(
                !settled || self.packed[row] == right,
                "the flags of {row:?} are stale and not marked"
            );
        }
    }
}

/// Stores the flags of an object whose sources' are right. `is_plain` allows a short cut.
#[inline(always)]
fn resolve(packed: &mut [Packed], graph: &Graph, row: Row, is_plain: bool, changed: &mut SlotSet) {
    let of = |source: Row| packed[source.index()].values();
    let inherited = match is_plain {
        true => graph.tree.source(row).map_or(Flags::DEFAULT, of),
        false => inherited(graph, row, of),
    };
    let old = packed[row.index()];
    let new = old.inheriting(inherited);
    if new != old {
        packed[row.index()] = new;
        changed.insert(graph.ids.id(row).slot());
    }
}
