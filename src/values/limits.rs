//! The sizes past which a call is refused.

/// The most objects in a scene.
pub(crate) const MAX_OBJECTS: usize = 1 << 24;
/// The most bones and sockets in a skeleton, and joints in a skin.
pub(crate) const MAX_BONES: usize = 1 << 16;
/// The most anchors of one binder.
pub(crate) const MAX_ANCHORS: usize = 1 << 10;
/// The most binders on the bones of one object. Each new one is checked against all the others.
pub(crate) const MAX_BONE_BINDERS: usize = 1 << 8;
