//! Containers indexed by slot, and the means to run over them fast.

mod locals;
mod slot_set;
mod slots;
mod table;
mod threads;
pub(crate) mod work;

pub(crate) use locals::Locals;
pub(crate) use slot_set::{SlotSet, bits};
pub(crate) use slots::Slots;
pub(crate) use table::Table;
pub(crate) use threads::{Split, share_out, threads_for};

/// Implements `Clone` field by field, so that `clone_from` reuses memory; a derived one does not.
/// Fields after the semicolon are scratch space, which is not copied.
macro_rules! clone_by_field {
    ($name:ident $(<$param:ident>)? { $($field:ident),* $(; $($scratch:ident),*)? }) => {
        impl $(<$param: Clone>)? Clone for $name $(<$param>)? {
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone(),)* $($($scratch: Default::default(),)*)? }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
pub(crate) use clone_by_field;

use crate::values::id::Slot;

/// The cell of a column that grows only as far as it is written, filled with `vacant`.
#[inline]
pub(crate) fn reach<T>(column: &mut Vec<T>, slot: Slot, vacant: impl FnMut() -> T) -> &mut T {
    if column.len() <= slot.index() {
        column.resize_with(slot.index() + 1, vacant);
    }
    &mut column[slot]
}
