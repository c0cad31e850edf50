//! Compiling declared bones into a skeleton.

use std::sync::Arc;

use super::{Compiled, ROOT, Skeleton};
use crate::values::bone::BoneRef;
use crate::values::error::{Error, Result, check_limit};
use crate::values::limits::MAX_BONES;
use crate::values::matrix::Matrix;
use crate::values::transform::Transform;

/// Collects bones and sockets, in any order, for a [`Skeleton`]. Names may repeat or be empty;
/// such bones are then reached by index.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SkeletonBuilder {
    bones: Vec<Declared>,
    sockets: Vec<Declared>,
}

#[derive(Clone, Debug)]
struct Declared {
    name: String,
    parent: Option<BoneRef<'static>>,
    transform: Transform,
}

impl SkeletonBuilder {
    pub(super) fn from_compiled(from: &Compiled) -> Self {
        let mut bones: Vec<_> = (from
            .names
            .iter()
            .zip(&from.parents)
            .zip(from.rest.iter().chain(&from.offsets)))
        .map(|((name, parent), &transform)| Declared {
            name: name.clone(),
            parent: parent.map(|parent| BoneRef::Index(parent as usize)),
            transform,
        })
        .collect();
        Self {
            sockets: bones.split_off(from.rest.len()),
            bones,
        }
    }

    /// Adds a bone, with the name of its parent and its rest pose relative to that.
    pub fn bone(mut self, name: impl Into<String>, parent: Option<&str>, rest: Transform) -> Self {
        let parent = parent.map(|parent| BoneRef::from(parent).into_owned());
        self.bones.push(Declared {
            name: name.into(),
            parent,
            transform: rest,
        });
        self
    }

    /// Adds a bone, with the index of its parent.
    pub fn bone_by_index(
        mut self,
        name: impl Into<String>,
        parent: Option<usize>,
        rest: Transform,
    ) -> Self {
        self.bones.push(Declared {
            name: name.into(),
            parent: parent.map(BoneRef::Index),
            transform: rest,
        });
        self
    }

    /// Adds a socket: a named place at a fixed offset from a bone.
    pub fn socket<'a>(
        mut self,
        name: impl Into<String>,
        bone: impl Into<BoneRef<'a>>,
        offset: Transform,
    ) -> Self {
        self.sockets.push(Declared {
            name: name.into(),
            parent: Some(bone.into().into_owned()),
            transform: offset,
        });
        self
    }

    /// Fails if a parent is unknown, ambiguous or a socket, if parents form a cycle, if a transform
    /// is not finite, or past 65,536 bones and sockets.
    pub fn build(self) -> Result<Skeleton> {
        let all = || self.bones.iter().chain(&self.sockets);
        check_limit("bones and sockets", MAX_BONES, all().count())?;
        let mut by_name: Vec<u32> = (0..all().count() as u32).collect();
        let names: Vec<_> = all().map(|declared| declared.name.clone()).collect();
        by_name.sort_by_key(|&index| &names[index as usize]);
        let rest = self
            .bones
            .iter()
            .map(Declared::normalised)
            .collect::<Result<_>>()?;
        let offsets = self
            .sockets
            .iter()
            .map(Declared::normalised)
            .collect::<Result<_>>()?;
        let mut compiled = Compiled {
            names,
            by_name,
            rest,
            offsets,
            parents: Vec::new(),
            order: Vec::new(),
        };
        let find_bone = |parent: &BoneRef| match compiled.find(parent)? {
            index if index < self.bones.len() => Ok(index as u32),
            _ => Err(Error::not_found(
                "bone (only a socket)",
                &parent.to_string(),
                [].into_iter(),
            )),
        };
        let parents = all().map(|declared| declared.parent.as_ref().map(find_bone).transpose());
        compiled.parents = parents.collect::<Result<_>>()?;
        compiled.order = by_depth(&compiled.parents[..self.bones.len()])
            .map_err(|bone| Error::BoneCycle(Skeleton::label(&compiled.names[bone], bone)))?;
        Ok(Skeleton(Arc::new(compiled)))
    }
}

impl Declared {
    /// Leaves a unit rotation alone, so that building again changes no bit.
    fn normalised(&self) -> Result<Transform> {
        if !Matrix::from(&self.transform).is_finite() {
            return Err(Error::not_finite(None, format!("bone {:?}", self.name)));
        }
        let rotation = self.transform.rotation;
        let is_unit = (rotation.length_squared() - 1.0).abs() < 1e-6;
        Ok(self.transform.with_rotation(if is_unit {
            rotation
        } else {
            rotation.normalize()
        }))
    }
}

/// Each bone with its parent, roots first, or a bone that no root leads to.
fn by_depth(parents: &[Option<u32>]) -> Result<Vec<(u32, u32)>, usize> {
    let mut children = vec![Vec::new(); parents.len()];
    let mut order = Vec::with_capacity(parents.len());
    for (bone, parent) in (0..).zip(parents) {
        match *parent {
            Some(parent) => children[parent as usize].push((bone, parent)),
            None => order.push((bone, ROOT)),
        }
    }
    let mut cursor = 0;
    while let Some(&(bone, _)) = order.get(cursor) {
        order.append(&mut children[bone as usize]);
        cursor += 1;
    }
    children
        .iter()
        .position(|left| !left.is_empty())
        .map_or(Ok(order), Err)
}
