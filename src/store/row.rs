//! Where an object is stored.

use std::ops::{Index, IndexMut};

use crate::values::id::Slot;

/// An object's place in every column. An update may move the object to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Row(pub u32);

impl Row {
    /// Ends a list or stands for a missing source. It is above every real row.
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

impl<T> Index<Row> for Vec<T> {
    type Output = T;

    #[inline]
    fn index(&self, row: Row) -> &T {
        &self[row.index()]
    }
}

impl<T> IndexMut<Row> for Vec<T> {
    #[inline]
    fn index_mut(&mut self, row: Row) -> &mut T {
        &mut self[row.index()]
    }
}

/// A row or a slot.
pub(crate) trait Position: Copy + Eq + std::hash::Hash {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

impl Position for Row {
    #[inline]
    fn from_index(index: usize) -> Self {
        Self::at(index)
    }

    #[inline]
    fn to_index(self) -> usize {
        self.index()
    }
}

impl Position for Slot {
    #[inline]
    fn from_index(index: usize) -> Self {
        Self::at(index)
    }

    #[inline]
    fn to_index(self) -> usize {
        self.index()
    }
}

/// The cell of a column that grows only as far as it is written, filled with `vacant`.
#[inline]
pub(crate) fn reach<T>(
    column: &mut Vec<T>,
    position: impl Position,
    vacant: impl FnMut() -> T,
) -> &mut T {
    let index = position.to_index();
    if column.len() <= index {
        column.resize_with(index + 1, vacant);
    }
    &mut column[index]
}
