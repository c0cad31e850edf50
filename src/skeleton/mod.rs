//! Bones, sockets, skins and poses. Nothing here knows of a scene.

mod builder;
mod pose;
mod skin;

pub use builder::SkeletonBuilder;
pub(crate) use pose::Pose;
pub use skin::Skin;

use std::sync::Arc;

use crate::values::bone::BoneRef;
use crate::values::error::{Error, Result};
use crate::values::matrix::Matrix;
use crate::values::transform::Transform;

/// Bones and sockets, shared by every character that uses them. Immutable, and O(1) to clone.
///
/// Bones have the indices `0..bone_count()` in the order declared, and are the rows of a pose.
/// Sockets have the indices after those, and can stand wherever a bone is read or bound to.
#[derive(Clone, Debug, PartialEq)]
pub struct Skeleton(Arc<Compiled>);

#[derive(Debug, PartialEq)]
struct Compiled {
    /// Of bones, then sockets, as are `parents`.
    names: Vec<String>,
    parents: Vec<Option<u32>>,
    /// Indices, sorted by name and then by index.
    by_name: Vec<u32>,
    rest: Vec<Transform>,
    /// Each socket's offset from its bone.
    offsets: Vec<Transform>,
    /// Each bone with its parent, by depth, so that neighbours seldom wait for each other's result.
    order: Vec<(u32, u32)>,
}

/// Stands for a missing parent in [`Compiled::order`].
const ROOT: u32 = u32::MAX;

impl Skeleton {
    /// Starts a skeleton without bones.
    pub fn builder() -> SkeletonBuilder {
        SkeletonBuilder::default()
    }

    /// A builder that holds this skeleton, to add sockets to. Poses, clips and skins stay valid.
    pub fn to_builder(&self) -> SkeletonBuilder {
        SkeletonBuilder::from_compiled(&self.0)
    }

    /// The length of a pose. Sockets do not count.
    #[inline]
    pub fn bone_count(&self) -> usize {
        self.0.rest.len()
    }

    /// Each bone's transform relative to its parent, when nothing is animated.
    pub fn rest_pose(&self) -> &[Transform] {
        &self.0.rest
    }

    /// The names of the bones and then the sockets, by index. An unnamed one is empty.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// The parent of a bone, or the bone of a socket. `None` for a root or an index out of range.
    #[inline]
    pub fn parent(&self, index: usize) -> Option<usize> {
        self.0.parents.get(index)?.map(|parent| parent as usize)
    }

    /// The index of a bone or socket, in O(log n). Fails if the name is unknown, suggesting near
    /// ones, or if several have it.
    #[inline]
    pub fn find<'a>(&self, bone: impl Into<BoneRef<'a>>) -> Result<usize> {
        self.0.find(&bone.into())
    }

    #[inline]
    pub(crate) fn index_of(&self, bone: &BoneRef) -> Result<usize> {
        self.0.find(bone)
    }

    /// The bone and offset of a socket; `None` for a bone.
    #[inline]
    pub(crate) fn socket(&self, index: usize) -> Option<(usize, &Transform)> {
        let offset = self.0.offsets.get(index.checked_sub(self.bone_count())?)?;
        Some((self.parent(index)?, offset))
    }

    /// The transform of a bone or socket, given a way to get that of a bone.
    #[inline(always)]
    pub(crate) fn locate(&self, index: usize, bone: impl FnOnce(usize) -> Matrix) -> Matrix {
        match self.socket(index) {
            Some((parent, offset)) => &bone(parent) * &offset.into(),
            None => bone(index),
        }
    }

    /// By name if that is unambiguous, and otherwise by index.
    pub(crate) fn bone_ref(&self, index: usize) -> BoneRef<'_> {
        let name = &self.0.names[index];
        if self.0.named(name).len() == 1 {
            name.into()
        } else {
            index.into()
        }
    }

    /// The bone of `other` that has this one's name. A shared or empty name must also have its index.
    pub(crate) fn counterpart(&self, index: usize, other: &Self) -> Option<usize> {
        let name = &self.0.names[index];
        match (self.0.named(name), other.0.named(name)) {
            ([_], &[only]) => Some(only as usize),
            _ => (other.0.names.get(index) == Some(name)).then_some(index),
        }
    }

    /// How a message names a bone.
    pub(crate) fn label(name: &str, index: usize) -> String {
        if name.is_empty() {
            format!("#{index}")
        } else {
            name.into()
        }
    }

    /// Equal for clones of one skeleton.
    #[cfg(feature = "serde")]
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }
}

impl Compiled {
    /// The indices that have this name.
    fn named(&self, name: &str) -> &[u32] {
        let name_at = |index: &u32| self.names[*index as usize].as_str();
        let from = &self.by_name[self.by_name.partition_point(|index| name_at(index) < name)..];
        let count = match from {
            _ if name.is_empty() => 0,
            [first, second, ..] if name_at(second) != name => usize::from(name_at(first) == name),
            _ => from.partition_point(|index| name_at(index) == name),
        };
        &from[..count]
    }

    #[inline]
    fn find(&self, bone: &BoneRef) -> Result<usize> {
        match bone {
            BoneRef::Index(index) if *index < self.names.len() => Ok(*index),
            BoneRef::Index(index) => Err(Error::not_found(
                "bone with index",
                &index.to_string(),
                [].into_iter(),
            )),
            BoneRef::Name(name) => self.find_name(name),
        }
    }

    fn find_name(&self, name: &str) -> Result<usize> {
        match self.named(name) {
            [] => Err(Error::not_found(
                "bone",
                name,
                self.names.iter().map(String::as_str),
            )),
            [index] => Ok(*index as usize),
            several => Err(Error::ambiguous(
                "bone",
                name,
                several.iter().map(|&index| index as usize),
            )),
        }
    }
}
