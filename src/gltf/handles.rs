//! The numbers by which a scene knows a model's textures, meshes and materials.

use crate::values::material::Handle;

/// Each kind has 2^30 handles. An item takes at least two bytes of the file, so no list is longer.
const INDEX_BITS: u32 = 30;

/// A model's handles are the 2^32 from this one on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Handles(pub u64);

impl Handles {
    pub fn texture(self, index: usize) -> Handle {
        self.nth(0, index)
    }

    /// `index` counts through the primitives of all meshes.
    pub fn primitive(self, index: usize) -> Handle {
        self.nth(1, index)
    }

    pub fn material(self, index: usize) -> Handle {
        self.nth(2, index)
    }

    fn nth(self, kind: u64, index: usize) -> Handle {
        let index = index as u64 % (1 << INDEX_BITS);
        Handle(self.0.wrapping_add(kind << INDEX_BITS | index))
    }
}
