//! Where an object is stored.

use crate::values::position::{Position, position};

position! {
    /// An object's place in every column. An update may move the object to another.
    Row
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
