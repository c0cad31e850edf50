//! Inheritance of typed attributes.
//!
//! An object stores only who supplies its value, so inheriting copies four bytes whatever the type.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::memo::Memo;
use super::stale::Stale;
use super::sweep::Rule;
use crate::graph::{Graph, Lane};
use crate::math::simd::Wide;
use crate::store::{SlotSet, Table, clone_by_field, reach};
use crate::values::attribute::{Attribute, AttributeKey, Resolved};
use crate::values::id::Slot;

#[derive(Clone)]
struct Entry<T> {
    own: T,
    /// What the rule made of `own` and the inherited value, if it mixed them.
    combined: Option<T>,
}

impl<T> Entry<T> {
    #[inline]
    fn value(&self) -> &T {
        self.combined.as_ref().unwrap_or(&self.own)
    }
}

/// Tells apart the updates of all scenes, so that a reader can tell that a value is the one it saw.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    fn new() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

pub(crate) struct Column<T> {
    entries: Table<Entry<T>>,
    /// The keys of `entries`.
    setters: SlotSet,
    /// For each object, the setter whose value it has. Slots past the end have none.
    suppliers: Vec<Slot>,
    /// For each setter, the update that last resolved its value.
    stamps: Vec<Stamp>,
    stale: Stale,
}

clone_by_field!(Column<T> { entries, setters, suppliers, stamps, stale });

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self {
            entries: Table::default(),
            setters: SlotSet::default(),
            suppliers: Vec::new(),
            stamps: Vec::new(),
            stale: Stale::default(),
        }
    }
}

impl<T: Attribute> Column<T> {
    pub fn own(&self, slot: Slot) -> Option<&T> {
        self.entries.get(slot).map(|entry| &entry.own)
    }

    pub fn set(&mut self, slot: Slot, own: Option<T>) {
        if own.is_some() || self.setters.contains(slot) {
            self.setters.set(slot, own.is_some());
            match own {
                Some(own) => self.entries.insert(
                    slot,
                    Entry {
                        own,
                        combined: None,
                    },
                ),
                None => _ = self.entries.remove(slot),
            }
            self.stale.marks.insert(slot);
        }
    }

    fn renew(&mut self, objects: &SlotSet) {
        for (index, word) in objects.words() {
            let setters = word & self.setters.word(index);
            if setters != 0 {
                self.stale.marks.insert_word(index, setters);
            }
        }
    }

    /// Whether [`stored`](Self::stored) is right for every object.
    #[inline]
    pub fn is_current(&self) -> bool {
        self.stale.marks.is_clear()
    }

    /// The supplier and the value, as of the last update.
    #[inline]
    fn stored(&self, slot: Slot) -> Option<(Slot, &T)> {
        let supplier = *self.suppliers.get(slot.index())?;
        Some((supplier, self.entries.get(supplier)?.value()))
    }

    /// The supplier and its stamp, as of the last update. While both stay, so does the value.
    #[inline]
    pub fn stamp(&self, slot: Slot) -> Option<(Slot, Stamp)> {
        let supplier = *self.suppliers.get(slot.index())?;
        Some((supplier, *self.stamps.get(supplier.index())?))
    }

    /// The supplier and the value.
    #[inline]
    pub fn get(&self, graph: &Graph, slot: Slot) -> Option<(Slot, T)> {
        if self.is_current() {
            self.read(&Memo::default(), slot)
        } else {
            self.recompute(graph, slot)
        }
    }

    #[inline]
    fn read(&self, memo: &Memo<Option<(Slot, T)>>, slot: Slot) -> Option<(Slot, T)> {
        memo.get(slot).cloned().unwrap_or_else(|| {
            self.stored(slot)
                .map(|(supplier, value)| (supplier, value.clone()))
        })
    }

    fn recompute(&self, graph: &Graph, slot: Slot) -> Option<(Slot, T)> {
        let compute = |slot, memo: &Memo<_>| {
            let inherited = graph
                .attribute_source(slot, &AttributeKey::of::<T>())
                .and_then(|s| self.read(memo, s));
            let Some(own) = self.own(slot) else {
                return inherited;
            };
            match resolve(own, inherited.as_ref().map(|(_, value)| value)) {
                Resolved::Own => Some((slot, own.clone())),
                Resolved::Combined(value) => Some((slot, value)),
                Resolved::Inherited => inherited,
            }
        };
        self.read(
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
}

fn resolve<T: Attribute>(own: &T, inherited: Option<&T>) -> Resolved<T> {
    inherited.map_or(Resolved::Own, |inherited| own.resolve(inherited))
}

struct Update<'a, T> {
    graph: &'a Graph,
    entries: &'a mut Table<Entry<T>>,
    setters: &'a SlotSet,
    suppliers: &'a mut [Slot],
    stamps: &'a mut Vec<Stamp>,
    now: Stamp,
    changed: &'a mut SlotSet,
}

impl<T> Update<'_, T> {
    #[inline(always)]
    fn store(&mut self, slot: Slot, supplier: Slot) {
        let old = std::mem::replace(&mut self.suppliers[slot.index()], supplier);
        // Values cannot be compared, so one that was computed again counts as new.
        if supplier != old || supplier == slot || self.changed.contains(supplier) {
            self.changed.insert(slot);
        }
    }
}

impl<T: Attribute> Rule for Update<'_, T> {
    const LANE: Lane = Lane::Inherit;

    #[inline(always)]
    fn special(&self, word: usize) -> u64 {
        self.setters.word(word)
    }

    #[inline(always)]
    fn plain(&mut self, _: Option<Wide>) -> impl FnMut(usize, Option<usize>) {
        #[inline(always)]
        |row, source| {
            self.store(
                Slot::at(row),
                source
                    .filter(|_| T::CARRIED)
                    .map_or(Slot::NONE, |source| self.suppliers[source]),
            )
        }
    }

    fn any(&mut self, slot: Slot) {
        let source = self.graph.attribute_source(slot, &AttributeKey::of::<T>());
        let mut supplier = source.map_or(Slot::NONE, |source| self.suppliers[source.index()]);
        let verdict = self
            .entries
            .get(slot)
            .map(|entry| resolve(&entry.own, self.entries.get(supplier).map(Entry::value)));
        if let (Some(verdict), Some(entry)) = (verdict, self.entries.get_mut(slot)) {
            *reach(self.stamps, slot, Stamp::default) = self.now;
            (supplier, entry.combined) = match verdict {
                Resolved::Own => (slot, None),
                Resolved::Combined(value) => (slot, Some(value)),
                Resolved::Inherited => (supplier, None),
            };
        }
        self.store(slot, supplier);
    }
}

/// A value of any attribute.
pub(crate) trait AnyValue: Any + Send + Sync {
    #[cfg(feature = "serde")]
    fn key(&self) -> AttributeKey;
    #[cfg(feature = "serde")]
    fn is_acceptable(&self) -> bool;
    #[cfg(feature = "serde")]
    fn may_hold_ids(&self) -> bool;
    fn set_on(&self, attributes: &mut Attributes, slot: Slot);
}

impl<T: Attribute> AnyValue for T {
    #[cfg(feature = "serde")]
    fn key(&self) -> AttributeKey {
        AttributeKey::of::<T>()
    }

    #[cfg(feature = "serde")]
    fn is_acceptable(&self) -> bool {
        self.is_valid()
    }

    #[cfg(feature = "serde")]
    fn may_hold_ids(&self) -> bool {
        T::MAY_HOLD_IDS
    }

    fn set_on(&self, attributes: &mut Attributes, slot: Slot) {
        attributes.column_mut::<T>().set(slot, Some(self.clone()));
    }
}

/// The column of any attribute.
trait AnyColumn: Any + Send + Sync {
    fn mark(&mut self, slot: Slot);
    fn reset(&mut self, slot: Slot);
    fn update(&mut self, graph: &Graph, changed: &mut SlotSet);
    /// The resolved value if it could be set as an own one, or without a graph the object's own.
    fn value(&self, graph: Option<&Graph>, slot: Slot) -> Option<Arc<dyn AnyValue>>;
    fn duplicate(&self) -> Box<dyn AnyColumn>;
    /// Becomes a copy of a column of the same type, or empty.
    fn restore(&mut self, source: Option<&dyn AnyColumn>);
    fn check(&self);
}

impl<T: Attribute> AnyColumn for Column<T> {
    fn mark(&mut self, slot: Slot) {
        if !(self.entries.is_empty() && self.is_current()) {
            self.stale.marks.insert(slot);
        }
    }

    fn reset(&mut self, slot: Slot) {
        self.set(slot, None);
        if let Some(supplier) = self.suppliers.get_mut(slot.index()) {
            *supplier = Slot::NONE;
        }
    }

    fn update(&mut self, graph: &Graph, changed: &mut SlotSet) {
        if !self.is_current() {
            let Self {
                entries,
                setters,
                suppliers,
                stamps,
                stale,
            } = self;
            suppliers.resize(graph.tree.sources().len(), Slot::NONE);
            stale.spread(graph, Lane::Inherit, usize::MAX);
            stale.sweep(
                graph,
                &mut Update {
                    graph,
                    entries,
                    setters,
                    suppliers,
                    stamps,
                    now: Stamp::new(),
                    changed,
                },
            );
        }
    }

    fn value(&self, graph: Option<&Graph>, slot: Slot) -> Option<Arc<dyn AnyValue>> {
        Some(Arc::new(match graph {
            Some(graph) => Some(self.get(graph, slot)?.1).filter(T::is_valid)?,
            None => self.own(slot)?.clone(),
        }))
    }

    fn duplicate(&self) -> Box<dyn AnyColumn> {
        Box::new(self.clone())
    }

    fn restore(&mut self, source: Option<&dyn AnyColumn>) {
        self.clone_from(
            source
                .and_then(|source| (source as &dyn Any).downcast_ref())
                .unwrap_or(&Self::default()),
        );
    }

    fn check(&self) {
        assert_eq!(self.setters.count(), self.entries.iter().count());
        assert!(
            self.entries
                .iter()
                .all(|(slot, _)| self.setters.contains(slot))
        );
        assert!(
            !self.is_current()
                || self
                    .suppliers
                    .iter()
                    .filter_map(|s| s.some())
                    .all(|s| self.setters.contains(s))
        );
    }
}

/// A column for each attribute that has ever been set.
#[derive(Default)]
pub(crate) struct Attributes(Vec<(AttributeKey, Box<dyn AnyColumn>)>);

impl Attributes {
    #[inline]
    fn position(&self, key: &AttributeKey) -> Option<usize> {
        self.0
            .iter()
            .position(|(other, _)| other.type_id == key.type_id)
    }

    #[inline]
    pub fn column<T: Attribute>(&self) -> Option<&Column<T>> {
        (&*self.0[self.position(&AttributeKey::of::<T>())?].1 as &dyn Any).downcast_ref()
    }

    /// Counts the value of each of these objects as new, if it sets one.
    #[inline]
    pub fn renew<T: Attribute>(&mut self, objects: &SlotSet) {
        if !objects.is_clear() && self.column::<T>().is_some() {
            self.column_mut::<T>().renew(objects);
        }
    }

    pub fn column_mut<T: Attribute>(&mut self) -> &mut Column<T> {
        let key = AttributeKey::of::<T>();
        let position = self.position(&key).unwrap_or_else(|| {
            self.0.push((key, Box::<Column<T>>::default()));
            self.0.len() - 1
        });
        (&mut *self.0[position].1 as &mut dyn Any)
            .downcast_mut()
            .expect("a column has the type of its key")
    }

    /// The object's resolved values, or without a graph its own, of the attributes that are `wanted`.
    pub fn values(
        &self,
        graph: Option<&Graph>,
        slot: Slot,
        wanted: impl Fn(&AttributeKey) -> bool,
    ) -> Vec<Arc<dyn AnyValue>> {
        self.0
            .iter()
            .filter(|(key, _)| wanted(key))
            .filter_map(|(_, column)| column.value(graph, slot))
            .collect()
    }

    #[inline]
    pub fn mark(&mut self, slot: Slot) {
        self.0.iter_mut().for_each(|(_, column)| column.mark(slot));
    }

    #[inline]
    pub fn reset(&mut self, slot: Slot) {
        self.0.iter_mut().for_each(|(_, column)| column.reset(slot));
    }

    #[inline]
    pub fn update(&mut self, graph: &Graph, changed: &mut SlotSet) {
        self.0
            .iter_mut()
            .for_each(|(_, column)| column.update(graph, changed));
    }

    pub fn check(&self) {
        self.0.iter().for_each(|(_, column)| column.check());
    }
}

impl Clone for Attributes {
    fn clone(&self) -> Self {
        Self(
            self.0
                .iter()
                .map(|(key, column)| (*key, column.duplicate()))
                .collect(),
        )
    }

    fn clone_from(&mut self, source: &Self) {
        for (key, column) in &mut self.0 {
            column.restore(source.position(key).map(|position| &*source.0[position].1));
        }
        for (key, column) in &source.0 {
            if self.position(key).is_none() {
                self.0.push((*key, column.duplicate()));
            }
        }
    }
}
