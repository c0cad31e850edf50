//! What follows from a skeleton's parents and rest pose.

use std::ops::Range;

use glam::Vec3;

use crate::math::matrix::Matrix;
use crate::math::transform::Transform;

/// Stands for a missing parent in [`Shape::order`].
pub(super) const ROOT: u32 = u32::MAX;

/// Each list but `order` and `by_rank` is by bone.
#[derive(Debug)]
pub(super) struct Shape {
    /// Each bone with its parent, by depth, so that neighbours seldom wait for each other's result.
    pub order: Vec<(u32, u32)>,
    /// Where the bone and all below it come in a depth-first walk. The bone is at the start.
    pub branches: Vec<Range<u32>>,
    /// The bones in the order of that walk.
    pub by_rank: Vec<u32>,
    /// The most bones that any has above it.
    pub depth: usize,
    pub rest_in_model_space: Vec<Matrix>,
    /// See [`Skeleton::rest_scale`](super::Skeleton::rest_scale).
    pub rest_scales: Vec<f32>,
    /// Whether the bone rests on the object's origin, as all above it do, and some below it do not.
    pub holds_from_origin: Vec<bool>,
}

impl Shape {
    /// Fails with a bone that no root leads to.
    pub fn new(parents: &[Option<u32>], rest: &[Transform]) -> Result<Self, usize> {
        let order = by_depth(parents)?;
        let branches = branches(&order);
        let mut by_rank = vec![0; branches.len()];
        for (bone, branch) in (0..).zip(&branches) {
            by_rank[branch.start as usize] = bone;
        }
        let deepest = order.last().map(|&(bone, _)| bone);
        let upward = std::iter::successors(deepest, |&bone| parents[bone as usize]);
        Ok(Self {
            depth: upward.skip(1).count(),
            branches,
            by_rank,
            rest_in_model_space: in_model_space(&order, rest),
            rest_scales: rest_scales(&order, rest),
            holds_from_origin: holds_from_origin(&order, rest),
            order,
        })
    }
}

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
    match children.iter().position(|left| !left.is_empty()) {
        Some(unreached) => Err(unreached),
        None => Ok(order),
    }
}

fn branches(order: &[(u32, u32)]) -> Vec<Range<u32>> {
    let mut sizes = vec![1; order.len()];
    for &(bone, parent) in order.iter().rev() {
        if parent != ROOT {
            sizes[parent as usize] += sizes[bone as usize];
        }
    }
    // Each branch begins with its own bone, and grows as its children take their places.
    let mut branches = vec![0..0; order.len()];
    let mut all = 0..0;
    for &(bone, parent) in order {
        let above = branches.get_mut(parent as usize).unwrap_or(&mut all);
        let start = above.end;
        above.end += sizes[bone as usize];
        branches[bone as usize] = start..start + 1;
    }
    branches
}

fn in_model_space(order: &[(u32, u32)], rest: &[Transform]) -> Vec<Matrix> {
    let mut matrices: Vec<_> = rest.iter().map(Matrix::from).collect();
    for &(bone, parent) in order.iter().filter(|(_, parent)| *parent != ROOT) {
        matrices[bone as usize] = &matrices[parent as usize] * &matrices[bone as usize];
    }
    matrices
}

fn rest_scales(order: &[(u32, u32)], rest: &[Transform]) -> Vec<f32> {
    let mut scales = vec![1.0f32; rest.len()];
    for &(bone, parent) in order {
        let above = scales.get(parent as usize).copied().unwrap_or(1.0);
        scales[bone as usize] = rest_scale_under(above, rest[bone as usize].scale);
    }
    scales
}

/// The rest scale of a bone that has `scale`, under one whose rest scale is `above`.
pub(crate) fn rest_scale_under(above: f32, scale: Vec3) -> f32 {
    let volume = scale.as_dvec3().element_product();
    let both = (f64::from(above) * libm::cbrt(volume.abs())) as f32;
    // A scale of zero hides a bone, and says nothing of its unit.
    if both.is_normal() && both.recip().is_normal() {
        both
    } else {
        above
    }
}

fn holds_from_origin(order: &[(u32, u32)], rest: &[Transform]) -> Vec<bool> {
    /// Exporters leave about this much of rounding in a position that should be zero.
    const ROUNDING: f32 = 1e-5;
    let mut on_origin = vec![false; rest.len()];
    for &(bone, parent) in order {
        let stays = rest[bone as usize].translation.abs().max_element() < ROUNDING;
        on_origin[bone as usize] = stays && (parent == ROOT || on_origin[parent as usize]);
    }
    let mut holds = vec![false; rest.len()];
    for &(bone, parent) in order.iter().rev() {
        if parent != ROOT && on_origin[parent as usize] {
            holds[parent as usize] |= holds[bone as usize] || !on_origin[bone as usize];
        }
    }
    holds
}
