//! One character's bones.

use glam::Affine3A;

use super::Skeleton;
use super::shape::ROOT;
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::math::simd::{Wide, vectorised};
use crate::math::transform::Transform;
use crate::store::{Locals, clone_by_field, work};

/// Writes take values that have been checked, one for each bone.
pub(crate) struct Pose {
    pub skeleton: Skeleton,
    /// Relative to the parent bone, or to the object for a root or a bone in model space.
    pub locals: Locals,
    /// Empty if no bone is. The parent of a bone in model space is in model space too.
    pub in_model_space: Vec<bool>,
    /// The result of the last evaluation.
    pub worlds: Vec<Matrix>,
}

clone_by_field!(Pose {
    skeleton,
    locals,
    in_model_space,
    worlds
});

impl Pose {
    pub fn at_rest(skeleton: &Skeleton) -> Self {
        Self {
            skeleton: skeleton.clone(),
            locals: skeleton.rest_pose().iter().map(Local::from).collect(),
            in_model_space: Vec::new(),
            worlds: vec![Matrix::IDENTITY; skeleton.bone_count()],
        }
    }

    #[inline(always)]
    pub fn set_locals(&mut self, wide: Option<Wide>, transforms: &[Transform]) {
        self.locals.stretch().write(wide, transforms, |bone| bone);
        self.in_model_space.clear();
    }

    pub fn set_model_space(&mut self, matrices: &[Affine3A]) {
        for (bone, &matrix) in matrices.iter().enumerate() {
            self.locals.set(bone, Matrix::from(matrix).into());
        }
        self.in_model_space.clear();
        self.in_model_space.resize(matrices.len(), true);
    }

    /// Sets one bone relative to its parent.
    pub fn set_bone(&mut self, bone: usize, local: Local) {
        if self.is_in_model_space(bone) {
            self.leave_model_space(bone);
        }
        self.locals.set(bone, local);
    }

    /// Makes the bones below `top` relative to their parents, so that they follow it.
    fn leave_model_space(&mut self, top: usize) {
        // Children go first, while their parents are still in model space.
        for &(bone, _) in self.skeleton.0.shape.order.iter().rev() {
            let bone = bone as usize;
            if self.in_model_space[bone] && self.skeleton.is_within(bone, top) {
                self.locals.set(bone, self.relative_to_parent(bone));
                self.in_model_space[bone] = false;
            }
        }
    }

    /// A bone in model space whose parent is singular has no such transform, and gives its rest pose.
    pub fn relative_to_parent(&self, bone: usize) -> Local {
        let local = self.locals.get(bone);
        match self.skeleton.parent(bone) {
            Some(parent) if self.is_in_model_space(bone) => {
                let solved = local.relative_to(&self.locals.matrices()[parent]);
                let finite = solved.filter(|solved| solved.matrix.is_finite());
                finite.unwrap_or_else(|| Local::from(&self.skeleton.rest_pose()[bone]))
            }
            _ => local,
        }
    }

    #[inline]
    pub fn is_in_model_space(&self, bone: usize) -> bool {
        self.in_model_space.get(bone) == Some(&true)
    }

    /// The bone that this one's entry in `locals` is relative to.
    #[inline]
    pub fn relative_to(&self, bone: usize) -> Option<usize> {
        self.skeleton
            .parent(bone)
            .filter(|_| !self.is_in_model_space(bone))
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
        let locals = self.locals.matrices();
        if self.in_model_space.is_empty() {
            vectorised(
                #[inline(always)]
                |wide| place_bones(wide, order.iter().copied(), root, locals, shared, worlds),
            );
        } else {
            let order = order.iter().map(|&(bone, parent)| {
                let is_on_root = self.in_model_space[bone as usize];
                (bone, if is_on_root { ROOT } else { parent })
            });
            place_bones(None, order, root, locals, shared, worlds);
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
