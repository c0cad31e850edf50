//! Ids, the rows that they point to, and containers that go by row.

mod bit_set;
mod ids;
mod locals;
mod moves;
mod node;
mod row;
mod split;
mod table;

pub(crate) use bit_set::{RowSet, SlotSet, bits};
pub(crate) use ids::Ids;
pub(crate) use locals::Locals;
pub(crate) use moves::{Moves, is_oversized};
pub(crate) use node::Node;
pub(crate) use row::{Row, reach};
pub(crate) use split::Split;
pub(crate) use table::Table;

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
