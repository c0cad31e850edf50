//! The names of rows that are no objects.

use crate::values::id::{ObjectId, Slot};
use crate::values::position::position;

position! {
    /// A binder on a bone. It has a row and edges as an object does, but takes no slot, so no id
    /// that a user sees depends on it. It stays the same when rows move.
    Node
}

impl Node {
    /// Set in the slot of each id that stands for a node. No object's slot gets this high.
    const MARK: u32 = 1 << 31;

    /// What its row has in place of an object's id.
    pub fn id(self) -> ObjectId {
        ObjectId::new(Slot(self.0 | Self::MARK), 1)
    }

    #[inline]
    pub fn of(id: ObjectId) -> Self {
        Self(id.slot().0 & !Self::MARK)
    }

    /// Whether the id stands for a node, or is null.
    #[inline(always)]
    pub fn is_in(id: ObjectId) -> bool {
        id.slot().0 & Self::MARK != 0
    }
}
