//! One character's bones.

use glam::{Affine3A, Quat};

use super::Skeleton;
use super::shape::ROOT;
use crate::math::bulk;
use crate::math::matrix::Matrix;
use crate::math::simd::{Wide, vectorised};
use crate::math::transform::Transform;
use crate::store::{clone_by_field, work};

/// Writes take values that have been checked, one for each bone.
pub(crate) struct Pose {
    pub skeleton: Skeleton,
    /// Relative to the parent bone, or to the object for a root or a bone in model space.
    pub locals: Vec<Matrix>,
    /// Empty if no bone is. The parent of a bone in model space is in model space too.
    pub in_model_space: Vec<bool>,
    /// Sorted. The rotations of the bones whose scale has wiped them out of `locals`.
    pub collapsed: Vec<(usize, Quat)>,
    /// The result of the last evaluation.
    pub worlds: Vec<Matrix>,
}

clone_by_field!(Pose {
    skeleton,
    locals,
    in_model_space,
    collapsed,
    worlds
});

impl Pose {
    pub fn at_rest(skeleton: &Skeleton) -> Self {
        let rows = || vec![Matrix::IDENTITY; skeleton.bone_count()];
        let (in_model_space, collapsed) = (Vec::new(), Vec::new());
        let mut pose = Self {
            skeleton: skeleton.clone(),
            locals: rows(),
            in_model_space,
            collapsed,
            worlds: rows(),
        };
        pose.set_locals(None, skeleton.rest_pose(), true);
        pose
    }

    #[inline(always)]
    pub fn set_locals(&mut self, wide: Option<Wide>, transforms: &[Transform], may_collapse: bool) {
        let locals = &mut self.locals[..transforms.len()];
        bulk::convert(
            wide,
            transforms,
            #[inline(always)]
            |bone, matrix| locals[bone] = matrix,
        );
        self.in_model_space.clear();
        self.collapsed.clear();
        if may_collapse {
            let collapsed = transforms
                .iter()
                .enumerate()
                .filter(|(_, transform)| bulk::is_collapsed(transform));
            self.collapsed
                .extend(collapsed.map(|(bone, transform)| (bone, transform.rotation)));
        }
    }

    pub fn set_model_space(&mut self, matrices: &[Affine3A]) {
        self.locals
            .iter_mut()
            .zip(matrices)
            .for_each(|(local, &matrix)| *local = matrix.into());
        self.in_model_space.clear();
        self.in_model_space.resize(matrices.len(), true);
        self.collapsed.clear();
    }

    /// Sets one bone relative to its parent, with its rotation if it is collapsed. Spoils `worlds`.
    pub fn set_bone(&mut self, bone: usize, local: Matrix, collapsed: Option<Quat>) {
        if self.in_model_space.get(bone) == Some(&true) {
            self.leave_model_space(bone);
        }
        self.locals[bone] = local;
        match (
            self.collapsed.binary_search_by_key(&bone, |entry| entry.0),
            collapsed,
        ) {
            (Ok(place), Some(rotation)) => self.collapsed[place].1 = rotation,
            (Err(place), Some(rotation)) => self.collapsed.insert(place, (bone, rotation)),
            (Ok(place), None) => _ = self.collapsed.remove(place),
            (Err(_), None) => {}
        }
    }

    /// Makes the bones below `top` relative to their parents, so that they follow it. One whose
    /// parent is singular has no such transform, and takes its rest pose.
    fn leave_model_space(&mut self, top: usize) {
        self.worlds.copy_from_slice(&self.locals);
        self.in_model_space[top] = false;
        for &(bone, parent) in &self.skeleton.0.shape.order {
            let (bone, parent) = (bone as usize, parent as usize);
            if self.in_model_space[bone] && self.in_model_space.get(parent) == Some(&false) {
                let local = self.worlds[parent]
                    .solve(&self.worlds[bone])
                    .filter(Matrix::is_finite);
                self.locals[bone] =
                    local.unwrap_or_else(|| (&self.skeleton.rest_pose()[bone]).into());
                self.in_model_space[bone] = false;
            }
        }
    }

    /// The bone that this one's entry in `locals` is relative to.
    #[inline]
    pub fn relative_to(&self, bone: usize) -> Option<usize> {
        self.skeleton
            .parent(bone)
            .filter(|_| self.in_model_space.get(bone) != Some(&true))
    }

    /// A bone's rotation alone if it is collapsed, and otherwise its whole local transform.
    pub fn uncollapsed(&self, bone: usize) -> Matrix {
        let rotation = self.collapsed_rotation(bone).map(Transform::from_rotation);
        rotation.map_or_else(
            || self.locals[bone].inflated(),
            |rotation| (&rotation).into(),
        )
    }

    pub fn collapsed_rotation(&self, bone: usize) -> Option<Quat> {
        self.collapsed
            .binary_search_by_key(&bone, |entry| entry.0)
            .ok()
            .map(|place| self.collapsed[place].1)
    }

    /// Fills `worlds` for an object at `root`. Where `shared` gives a bone's place, that stands.
    #[inline(never)]
    pub fn evaluate(
        &self,
        root: &Matrix,
        shared: impl Fn(usize) -> Option<Matrix>,
        worlds: &mut [Matrix],
    ) {
        work::count(worlds.len());
        let order = &self.skeleton.0.shape.order[..];
        if self.in_model_space.is_empty() {
            vectorised(
                #[inline(always)]
                |wide| {
                    place_bones(
                        wide,
                        order.iter().copied(),
                        root,
                        &self.locals,
                        shared,
                        worlds,
                    )
                },
            );
        } else {
            let order = order.iter().map(|&(bone, parent)| {
                (
                    bone,
                    if self.in_model_space[bone as usize] {
                        ROOT
                    } else {
                        parent
                    },
                )
            });
            place_bones(None, order, root, &self.locals, shared, worlds);
        }
    }
}

#[inline(always)]
fn place_bones(
    wide: Option<Wide>,
    order: impl Iterator<Item = (u32, u32)>,
    root: &Matrix,
    locals: &[Matrix],
    shared: impl Fn(usize) -> Option<Matrix>,
    worlds: &mut [Matrix],
) {
    let locals = &locals[..worlds.len()];
    for (bone, parent) in order {
        let bone = bone as usize;
        worlds[bone] = match shared(bone) {
            Some(world) => world,
            None => worlds
                .get(parent as usize)
                .unwrap_or(root)
                .times(wide, &locals[bone]),
        };
    }
}
