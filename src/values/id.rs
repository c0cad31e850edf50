//! The names of objects.

use std::fmt;

use slotmap::{Key, KeyData};

use super::position::position;

/// The identity of an object, from spawn to despawn. After that it is an error for good.
///
/// It is a [`slotmap`] key, so a game can keep its own data in a
/// [`SecondaryMap`](slotmap::SecondaryMap). It prints as index and generation: `3v1`.
// Not from `new_key_type!`, whose `Deserialize` would leave a prefab no way to map ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ObjectId(KeyData);

impl From<KeyData> for ObjectId {
    #[inline]
    fn from(data: KeyData) -> Self {
        Self(data)
    }
}

// SAFETY: slotmap asks that a key act exactly as its `KeyData` does, and this one only wraps it.
#[allow(unsafe_code)]
unsafe impl Key for ObjectId {
    #[inline]
    fn data(&self) -> KeyData {
        self.0
    }
}

impl ObjectId {
    /// The id as a number, for an engine, a script or a network message.
    #[inline]
    pub fn to_bits(self) -> u64 {
        self.data().as_ffi()
    }

    /// The id that [`to_bits`](Self::to_bits) gave this number for. A number that it never gives,
    /// such as 0, becomes an id that no object has.
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        if bits >> 32 & 1 == 1 {
            KeyData::from_ffi(bits).into()
        } else {
            Self::null()
        }
    }

    #[inline]
    pub(crate) fn new(slot: Slot, version: u32) -> Self {
        KeyData::from_ffi(u64::from(version) << 32 | u64::from(slot.0)).into()
    }

    #[inline]
    pub(crate) fn slot(self) -> Slot {
        Slot(self.to_bits() as u32)
    }

    /// Always odd.
    #[inline]
    pub(crate) fn version(self) -> u32 {
        (self.to_bits() >> 32) as u32
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}v{}", self.slot().0, self.version()))
    }
}

position! {
    /// The index of an id, without its version. Another object may take it after a despawn.
    Slot
}
