//! How much a file may claim. Each limit is checked before the memory is taken.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use super::schema::fault;
use crate::values::error::Result;

/// The most bytes of a model's file and its buffers together, and of what they unpack to.
pub(super) const MAX_BYTES: usize = 1 << 31;

/// Nodes times instances times primitives can be large in a small file, so this bounds what
/// spawning costs.
pub(super) const MAX_PARTS: usize = 1 << 18;

/// The most items of a list. An item can be three bytes of text and a few hundred in memory, so this
/// keeps a list to tens of megabytes. It leaves room for four scenes of the largest size.
pub(super) const MAX_ITEMS: usize = 1 << 18;

/// The most accessors, and buffer views. Exporters write several for each bone of each clip.
pub(super) const MAX_ACCESSORS: usize = 1 << 20;

/// Accessors may overlap or have no data at all. They may decode to this many numbers for each byte
/// that the file really has, and one more for each byte that is unpacked from it.
const NUMBERS_PER_BYTE: usize = 16;

/// What a file may unpack to, for each of its bytes. Real ones stay below half of this.
const UNPACKED_PER_BYTE: usize = 16;

/// What any file may unpack to besides. Constant data shrinks a thousandfold, and this holds the
/// transforms of the most instances that a model can have.
const UNPACKED_ALLOWANCE: usize = 16 << 20;

/// Keeps the memory that reading takes in proportion to the bytes that were read.
#[derive(Default)]
pub(super) struct Budget {
    bytes: usize,
    unpacked: usize,
    numbers: usize,
}

impl Budget {
    /// Counts bytes that the file or one of its buffers really has.
    pub fn earn(&mut self, bytes: usize, place: &str) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            return fault(place, "the model is larger than the limit of 2 GiB");
        }
        Ok(())
    }

    pub fn spend_bytes(&mut self, unpacked: usize, place: &str) -> Result<()> {
        self.unpacked = self.unpacked.saturating_add(unpacked);
        let earned = self.bytes.saturating_mul(UNPACKED_PER_BYTE);
        let limit = earned.saturating_add(UNPACKED_ALLOWANCE).min(MAX_BYTES - 1);
        if self.unpacked > limit {
            let cause = format!("the file unpacks to more than its limit of {limit} bytes");
            return fault(place, cause);
        }
        Ok(())
    }

    pub fn spend_numbers(&mut self, numbers: usize, place: &str) -> Result<()> {
        self.numbers = self.numbers.saturating_add(numbers);
        if self.numbers.saturating_sub(self.unpacked) / NUMBERS_PER_BYTE > self.bytes {
            let limit = format!("the limit of {NUMBERS_PER_BYTE} numbers for each of its bytes");
            return fault(place, format!("the file claims more than {limit}"));
        }
        Ok(())
    }
}

/// Fails if `count` is past [`MAX_ITEMS`].
pub(super) fn check_items<E: de::Error>(count: usize) -> Result<(), E> {
    if count > MAX_ITEMS {
        return Err(E::custom(format!(
            "too many items: the limit is {MAX_ITEMS}"
        )));
    }
    Ok(())
}

/// Reads a list inside another, and stops at [`MAX_ITEMS`].
pub(super) fn bounded<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    deserializer.deserialize_seq(Bounded(PhantomData))
}

struct Bounded<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Bounded<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            check_items(items.len() + 1)?;
            items.push(item);
        }
        // There may be many short lists, and each starts with room for four.
        items.shrink_to_fit();
        Ok(items)
    }
}
