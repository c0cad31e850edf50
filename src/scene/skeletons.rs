//! Giving an object a skeleton, and moving binders over from its old one.

use super::Scene;
use super::placing::adapt_to_skeletons;
use crate::graph::{Flow, Placing};
use crate::skeleton::sharing::matching_bone;
use crate::skeleton::{Pose, Skeleton};
use crate::store::Row;
use crate::values::binder::Binder;
use crate::values::bone::BoneRef;
use crate::values::error::{Error, Result};
use crate::values::id::ObjectId;

/// # Skeletons
impl Scene {
    /// Gives the object a skeleton, in its rest pose.
    ///
    /// Binders on the bones of the old skeleton move to the bones of the same name; where a name is
    /// empty or repeated, the index must match too. If any is missing, this fails with
    /// [`Error::MissingBones`]. Costs the bones and the direct dependents.
    pub fn set_skeleton(&mut self, object: ObjectId, skeleton: &Skeleton) -> Result<()> {
        let row = self.graph.ids.find(object)?;
        let rebound = self.rebound(object, skeleton)?;
        self.transforms
            .set_pose(&self.graph, row, &Pose::at_rest(skeleton));
        for (other, placing) in rebound {
            self.replace_placing(self.graph.ids.id(other), other, placing);
            self.transforms.mark(other);
        }
        self.note_change(row);
        Ok(())
    }

    /// The object's skeleton, if it has one.
    pub fn skeleton(&self, object: ObjectId) -> Result<Option<&Skeleton>> {
        Ok(self.skeleton_of(self.graph.ids.find(object)?))
    }

    #[inline]
    pub(crate) fn skeleton_of(&self, row: Row) -> Option<&Skeleton> {
        self.transforms.pose(row).map(|pose| &pose.skeleton)
    }

    /// The binders that must change when `object` gets `new`.
    fn rebound(&self, object: ObjectId, new: &Skeleton) -> Result<Vec<(Row, Placing)>> {
        let row = self.row(object);
        let old = self.skeleton_of(row);
        let dependents = self.graph.dependents_in(Flow::Place, row);
        let on_bones = dependents.filter(|&other| self.graph.reads_pose(other, row));
        let own = self.graph.full_binder(row).filter(|full| {
            full.binder.shares_pose || full.binder.aim.is_some() || full.grip.is_some()
        });

        let mut binders = Vec::new();
        let mut missing = Vec::new();
        for other in on_bones.chain(own.map(|_| row)) {
            let id = self.graph.ids.id(other);
            let Some(mut binder) = self.graph.binder(other) else {
                continue;
            };
            if let Some(old) = old.filter(|_| other != row) {
                let lacking = self.move_over(other, &mut binder, object, old, new);
                missing.extend(lacking.into_iter().map(|bone| (id, old.label(bone))));
            }
            if let (Some(old), Some(grip)) = (old, self.graph.grip(row).filter(|_| other == row)) {
                binder.grip = old.counterpart(grip, new).map(BoneRef::Index);
                missing.extend(binder.grip.is_none().then(|| (id, old.label(grip))));
            }
            binders.push((id, binder));
        }
        if !missing.is_empty() {
            return Err(Error::MissingBones {
                object,
                binders: missing,
            });
        }

        let skeletons = |other| {
            if other == object {
                Some(new)
            } else {
                self.skeleton_of(self.row(other))
            }
        };
        let mut placings = Vec::new();
        for (id, mut binder) in binders {
            adapt_to_skeletons(id, &mut binder, &skeletons)?;
            let mut fit = self.fit_of(self.row(id));
            if let Some(old) = old.filter(|_| id == object) {
                fit = fit.moved_over(old, new);
            }
            placings.push((
                self.row(id),
                self.placing_with(id, &binder, &fit, &skeletons)?,
            ));
        }
        Ok(placings)
    }

    /// Moves the binder of `row` from the bones of `old` to those of `new`, and returns the bones
    /// of `old` that it needs and `new` lacks.
    fn move_over(
        &self,
        row: Row,
        binder: &mut Binder,
        owner: ObjectId,
        old: &Skeleton,
        new: &Skeleton,
    ) -> Vec<usize> {
        let mut lacking = Vec::new();
        for anchor in binder.anchors_mut().filter(|anchor| anchor.object == owner) {
            let Some(bone) = anchor.bone_index() else {
                continue;
            };
            match old.counterpart(bone, new) {
                Some(found) => anchor.bone = Some(BoneRef::Index(found)),
                None => lacking.push(bone),
            }
        }
        let is_on_owner = self.graph.tree.source(row) == Some(self.row(owner));
        if let Some(full) = self.graph.full_binder(row).filter(|_| is_on_owner) {
            let moving = full
                .moved_by
                .and_then(|(bone, _)| matching_bone(old, bone, new));
            binder.moved_by = moving.map(BoneRef::Index);
            let worn_on = full.shared.iter().flatten().map(|shared| shared.theirs);
            lacking.extend(worn_on.filter(|&bone| matching_bone(old, bone, new).is_none()));
        }
        lacking.sort_unstable();
        lacking.dedup();
        lacking
    }
}
