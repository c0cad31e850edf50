//! The columns of all attributes, whatever their types.

use std::any::Any;
use std::sync::Arc;

use super::attribute::Column;
use crate::graph::Graph;
use crate::store::{Moves, Row, RowSet, SlotSet};
use crate::values::attribute::{Attribute, AttributeKey};

/// A value of any attribute.
pub(crate) trait AnyValue: Any + Send + Sync {
    #[cfg(feature = "serde")]
    fn key(&self) -> AttributeKey;
    #[cfg(feature = "serde")]
    fn is_acceptable(&self) -> bool;
    #[cfg(feature = "serde")]
    fn may_hold_ids(&self) -> bool;
    fn set_on(&self, attributes: &mut Attributes, row: Row);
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

    fn set_on(&self, attributes: &mut Attributes, row: Row) {
        attributes.column_mut::<T>().set(row, Some(self.clone()));
    }
}

/// The column of any attribute.
trait AnyColumn: Any + Send + Sync {
    fn mark(&mut self, row: Row);
    fn remove(&mut self, row: Row);
    fn rearrange(&mut self, moves: &Moves);
    fn refresh(&mut self, graph: &Graph, row: Row, changed: &mut SlotSet);
    fn update(&mut self, graph: &Graph, changed: &mut SlotSet);
    /// The resolved value if it could be set as an own one, or without a graph the object's own.
    fn value(&self, graph: Option<&Graph>, row: Row) -> Option<Arc<dyn AnyValue>>;
    fn supplier(&self, graph: &Graph, row: Row) -> Option<Row>;
    #[cfg(feature = "serde")]
    fn written(&self, row: Row) -> Option<super::Epoch>;
    #[cfg(feature = "serde")]
    fn inherit(&mut self, row: Row);
    fn duplicate(&self) -> Box<dyn AnyColumn>;
    /// Becomes a copy of a column of the same type, or empty.
    fn restore(&mut self, source: Option<&dyn AnyColumn>);
    fn check(&self, graph: &Graph);
}

impl<T: Attribute> AnyColumn for Column<T> {
    fn mark(&mut self, row: Row) {
        Column::mark(self, row);
    }

    fn remove(&mut self, row: Row) {
        Column::remove(self, row);
    }

    fn rearrange(&mut self, moves: &Moves) {
        Column::rearrange(self, moves);
    }

    fn refresh(&mut self, graph: &Graph, row: Row, changed: &mut SlotSet) {
        Column::refresh(self, graph, row, changed);
    }

    fn update(&mut self, graph: &Graph, changed: &mut SlotSet) {
        Column::update(self, graph, changed);
    }

    fn value(&self, graph: Option<&Graph>, row: Row) -> Option<Arc<dyn AnyValue>> {
        Some(Arc::new(match graph {
            Some(graph) => Some(self.get(graph, row)?.1).filter(T::is_valid)?,
            None => self.own(row)?.clone(),
        }))
    }

    fn supplier(&self, graph: &Graph, row: Row) -> Option<Row> {
        Some(self.get(graph, row)?.0)
    }

    #[cfg(feature = "serde")]
    fn written(&self, row: Row) -> Option<super::Epoch> {
        Column::written(self, row)
    }

    #[cfg(feature = "serde")]
    fn inherit(&mut self, row: Row) {
        self.set(row, None);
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

    fn check(&self, graph: &Graph) {
        Column::check(self, graph);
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
    pub fn renew<T: Attribute>(&mut self, objects: &RowSet) {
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
        row: Row,
        wanted: impl Fn(&AttributeKey) -> bool,
    ) -> Vec<Arc<dyn AnyValue>> {
        self.0
            .iter()
            .filter(|(key, _)| wanted(key))
            .filter_map(|(_, column)| column.value(graph, row))
            .collect()
    }

    /// Each attribute that the object has a value of, with the object that supplied it.
    pub fn suppliers(&self, graph: &Graph, row: Row) -> impl Iterator<Item = (AttributeKey, Row)> {
        self.0
            .iter()
            .filter_map(move |(key, column)| Some((*key, column.supplier(graph, row)?)))
    }

    /// The attributes that the object sets itself, and when it did.
    #[cfg(feature = "serde")]
    pub fn written(&self, row: Row) -> impl Iterator<Item = (AttributeKey, super::Epoch)> + Clone {
        self.0
            .iter()
            .filter_map(move |(key, column)| Some((*key, column.written(row)?)))
    }

    /// Gives up all of the object's own values.
    #[cfg(feature = "serde")]
    pub fn inherit_all(&mut self, row: Row) {
        self.0
            .iter_mut()
            .for_each(|(_, column)| column.inherit(row));
    }

    #[inline]
    pub fn mark(&mut self, row: Row) {
        self.0.iter_mut().for_each(|(_, column)| column.mark(row));
    }

    #[inline]
    pub fn remove(&mut self, row: Row) {
        self.0.iter_mut().for_each(|(_, column)| column.remove(row));
    }

    pub fn rearrange(&mut self, moves: &Moves) {
        self.0
            .iter_mut()
            .for_each(|(_, column)| column.rearrange(moves));
    }

    /// Stores the values of an object and its ancestors, for a write that is about to read them.
    pub fn refresh(&mut self, graph: &Graph, row: Row, changed: &mut SlotSet) {
        self.0
            .iter_mut()
            .for_each(|(_, column)| column.refresh(graph, row, changed));
    }

    #[inline]
    pub fn update(&mut self, graph: &Graph, changed: &mut SlotSet) {
        self.0
            .iter_mut()
            .for_each(|(_, column)| column.update(graph, changed));
    }

    pub fn check(&self, graph: &Graph) {
        self.0.iter().for_each(|(_, column)| column.check(graph));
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
