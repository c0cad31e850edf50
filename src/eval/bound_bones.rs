//! The bones of an object that has binders on them.
//!
//! An update first places all of them by the written pose. Each node then places its branch anew,
//! and whatever reads one of those bones comes after that node.

use super::anchors::Anchors;
use super::bone_rules::Turns;
use super::update::Update;
use crate::graph::Role;
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::math::simd::vectorised;
use crate::skeleton::Pose;
use crate::store::{Row, bits};
use crate::work;

impl Anchors<'_> {
    /// A bone's transform as it was written, relative to its parent.
    #[inline(never)]
    pub fn written_local(&self, pose: &Pose, bone: usize) -> Local {
        match (&self.moment, pose.past()) {
            (Some(moment), Some(_)) if moment.fraction > 0.0 => moment.bone(pose, bone).0,
            (Some(_), Some(past)) => past.relative_to_parent(&pose.skeleton, bone),
            _ => pose.relative_to_parent(bone),
        }
    }

    /// What [`written_matrix`](Self::written_matrix) gives for each bone, if that is what is stored.
    #[inline(always)]
    fn stored_locals<'p>(&self, pose: &'p Pose) -> Option<&'p [Matrix]> {
        let is_present = self.moment.is_none() && !self.is_unflattened;
        (is_present && pose.own.in_model_space.is_empty()).then(|| pose.own.locals.matrices())
    }

    #[inline(always)]
    pub fn written_matrix(&self, pose: &Pose, bone: usize) -> Matrix {
        match self.stored_locals(pose) {
            Some(locals) => locals[bone],
            None => self.matrix_in(&self.written_local(pose, bone)),
        }
    }

    /// The transform that places a bone on its parent. `pose` is that of `row`.
    #[inline]
    pub fn overridden(&self, row: Row, pose: &Pose, bone: usize) -> Matrix {
        let Some(Role::Claimed(claim)) = self.graph.rig(row).map(|rig| rig.role(bone)) else {
            return self.written_matrix(pose, bone);
        };
        let result = self.world(self.graph.ids.node_row(claim.node));
        match claim.turn {
            Some(index) => Turns(result).turned(index, &self.written_matrix(pose, bone)),
            None => result,
        }
    }

    /// As [`bone_local`](Self::bone_local), with the binders on the object's bones.
    #[inline]
    pub fn bound_bone_local(&self, row: Row, pose: &Pose, bone: usize) -> (Matrix, Option<usize>) {
        match self.graph.rig(row).map(|rig| rig.role(bone)) {
            None | Some(Role::Free) => self.bone_local(pose, bone),
            Some(_) => (self.overridden(row, pose, bone), pose.skeleton.parent(bone)),
        }
    }

    /// Places `top` and the bones below it anew. `worlds` holds all of the object's bones.
    pub fn place_branch(&self, row: Row, top: usize, worlds: &mut [Matrix]) {
        let (pose, root) = (self.pose(row), self.world(row));
        let (shared, Some(rig)) = (self.shared_bones(row), self.graph.rig(row)) else {
            return;
        };
        // Most bones of a branch only follow, as the fingers of a hand do.
        let stored = self.stored_locals(pose).filter(|_| shared.is_none());
        vectorised(
            #[inline(always)]
            |wide| {
                for bone in pose.skeleton.branch(top) {
                    work::count(1);
                    let frame = pose
                        .skeleton
                        .parent(bone)
                        .map_or(&root, |parent| &worlds[parent]);
                    worlds[bone] = match (stored, rig.role(bone)) {
                        (Some(locals), Role::Below) => frame.times(wide, &locals[bone]),
                        _ => match shared.as_ref().and_then(|shared| shared(bone)) {
                            Some(world) => world,
                            None => frame * &self.overridden(row, pose, bone),
                        },
                    };
                }
            },
        );
    }
}

impl Update<'_> {
    /// For the nodes among the rows at `base` plus a bit of `rows`, which have just been solved.
    pub fn place_branches(&mut self, base: usize, rows: u64) {
        let graph = self.graph;
        for bit in bits(rows & graph.node_rows().word(base / 64)) {
            let node = graph.node(Row::at(base + bit));
            let Some((node, solver)) = node.and_then(|node| Some((node, node.solver.as_ref()?)))
            else {
                continue;
            };
            let owner = graph.ids.row(node.owner);
            let mut worlds = self.swap_bones(owner, Vec::new());
            self.anchors()
                .place_branch(owner, solver.top(), &mut worlds);
            self.swap_bones(owner, worlds);
        }
    }

    fn swap_bones(&mut self, owner: Row, worlds: Vec<Matrix>) -> Vec<Matrix> {
        let pose = self.poses.at(owner).as_mut();
        let pose = pose.expect("a node that is not idle has an owner with a skeleton");
        std::mem::replace(&mut pose.worlds, worlds)
    }
}
