//! One character's bones.

use std::ops::Range;

use glam::Affine3A;
use smallvec::SmallVec;

use super::Skeleton;
use super::shape::ROOT;
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::math::simd::{Wide, vectorised};
use crate::math::transform::Transform;
use crate::store::{Locals, clone_by_field};
use crate::work;

/// Writes take values that have been checked, one for each bone.
pub(crate) struct Pose {
    pub skeleton: Skeleton,
    /// Relative to the parent bone, or to the object for a root or a bone in model space.
    pub locals: Locals,
    /// Empty if no bone is. The parent of a bone in model space is in model space too.
    pub in_model_space: Vec<bool>,
    /// Where the bones are if the object is at `root`, but for those that are stale.
    pub worlds: Vec<Matrix>,
    root: Matrix,
    is_all_stale: bool,
    /// Otherwise: the [ranks](Skeleton::rank) of each bone written alone, and of those below it.
    stale_branches: Vec<Range<u32>>,
    /// The bones that were [refreshed](Self::refresh), as were all above them. Empty if none was.
    known: Vec<bool>,
}

clone_by_field!(Pose {
    skeleton,
    locals,
    in_model_space,
    worlds,
    root,
    is_all_stale,
    stale_branches,
    known
});

impl Pose {
    pub fn at_rest(skeleton: &Skeleton) -> Self {
        Self {
            skeleton: skeleton.clone(),
            locals: skeleton.rest_pose().iter().map(Local::from).collect(),
            in_model_space: Vec::new(),
            worlds: vec![Matrix::IDENTITY; skeleton.bone_count()],
            root: Matrix::IDENTITY,
            is_all_stale: true,
            stale_branches: Vec::new(),
            known: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn set_locals(&mut self, wide: Option<Wide>, transforms: &[Transform]) {
        self.locals.stretch().write(wide, transforms, |bone| bone);
        self.in_model_space.clear();
        self.mark_all();
    }

    pub fn set_model_space(&mut self, matrices: &[Affine3A]) {
        for (bone, &matrix) in matrices.iter().enumerate() {
            self.locals.set(bone, Matrix::from(matrix).into());
        }
        self.in_model_space.clear();
        self.in_model_space.resize(matrices.len(), true);
        self.mark_all();
    }

    /// Sets one bone relative to its parent.
    #[inline]
    pub fn set_bone(&mut self, bone: usize, local: Local) {
        if self.is_in_model_space(bone) {
            self.leave_model_space(bone);
        }
        self.locals.set(bone, local);
        self.mark_branch(bone);
    }

    /// Makes the bones below `top` relative to their parents, so that they follow it.
    #[cold]
    fn leave_model_space(&mut self, top: usize) {
        let mut bones = Vec::new();
        self.skeleton.walk_branch(top, |bone| {
            bones.extend(self.in_model_space[bone].then_some(bone));
            self.in_model_space[bone]
        });
        // Children go first, while their parents are still in model space.
        for &bone in bones.iter().rev() {
            self.locals.set(bone, self.relative_to_parent(bone));
            self.in_model_space[bone] = false;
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

    #[inline(always)]
    pub fn mark_all(&mut self) {
        self.is_all_stale = true;
        self.stale_branches.clear();
        self.known.clear();
    }

    #[inline]
    fn mark_branch(&mut self, top: usize) {
        if !self.known.is_empty() {
            let forget = |bone: usize| std::mem::take(&mut self.known[bone]);
            self.skeleton.walk_branch(top, forget);
        }
        if self.is_all_stale {
            return;
        }
        if self.stale_branches.len() > 2 * self.worlds.len() {
            self.merge_stale_branches();
        }
        let branch = self.skeleton.0.shape.branches[top].clone();
        self.stale_branches.push(branch);
    }

    /// Sorts the stale branches, and drops those that are part of another.
    pub fn merge_stale_branches(&mut self) {
        self.stale_branches
            .sort_unstable_by_key(|branch| branch.start);
        self.stale_branches
            .dedup_by(|later, earlier| later.start < earlier.end);
    }

    /// `None` if every bone is stale.
    #[inline]
    pub fn stale_branches(&self) -> Option<&[Range<u32>]> {
        (!self.is_all_stale).then_some(&self.stale_branches)
    }

    /// How many are stale, at most.
    pub fn stale_bones(&self) -> usize {
        match self.stale_branches() {
            Some(branches) => branches.iter().map(Range::len).sum(),
            None => self.worlds.len(),
        }
    }

    /// Where a bone is if the object is at `root`, if that was stored ahead of the update.
    #[inline]
    pub fn known_world(&self, bone: usize, root: &Matrix) -> Option<Matrix> {
        let is_known = self.known.get(bone) == Some(&true) && self.root.same_bits(root);
        is_known.then(|| self.worlds[bone])
    }

    /// Stores where a bone and those above it are, for an object at `root` that shares no pose. The
    /// next read stops there, so that working along a rope costs its length once.
    pub fn refresh(&mut self, bone: usize, root: &Matrix) {
        if !self.root.same_bits(root) {
            self.root = *root;
            self.mark_all();
        }
        self.known.resize(self.worlds.len(), false);
        let upward = std::iter::successors(Some(bone), |&bone| self.skeleton.parent(bone));
        let unknown: SmallVec<[usize; Skeleton::USUAL_DEPTH]> =
            upward.take_while(|&bone| !self.known[bone]).collect();
        for &bone in unknown.iter().rev() {
            self.place_bone(bone);
            self.known[bone] = true;
        }
    }

    #[inline]
    fn place_bone(&mut self, bone: usize) {
        work::count(1);
        let parent = self.relative_to(bone);
        let frame = parent.map_or(&self.root, |parent| &self.worlds[parent]);
        self.worlds[bone] = frame * &self.locals.matrices()[bone];
    }

    /// Places the stale bones, for an object at `root`.
    #[inline]
    pub fn update(&mut self, root: &Matrix) {
        if self.is_all_stale || !self.root.same_bits(root) {
            return self.update_all(root, |_| None);
        }
        self.merge_stale_branches();
        while let Some(branch) = self.stale_branches.pop() {
            for rank in branch {
                self.place_bone(self.skeleton.0.shape.by_rank[rank as usize] as usize);
            }
        }
        self.known.clear();
    }

    /// [`evaluate`](Self::evaluate), into the pose's own `worlds`.
    #[inline]
    pub fn update_all(&mut self, root: &Matrix, shared: impl Fn(usize) -> Option<Matrix>) {
        let mut worlds = std::mem::take(&mut self.worlds);
        self.evaluate(root, shared, &mut worlds);
        self.worlds = worlds;
        self.root = *root;
        self.is_all_stale = false;
        self.stale_branches.clear();
        self.known.clear();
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
