//! Giving an object a skeleton, and moving binders over from its old one.

use super::Scene;
use super::placing::{adapt_to_skeletons, placing};
use crate::graph::{Lane, Placing};
use crate::skeleton::sharing::matching_bone;
use crate::skeleton::{Pose, Skeleton};
use crate::values::binder::Binder;
use crate::values::bone::BoneRef;
use crate::values::error::{Error, Result};
use crate::values::id::{ObjectId, Slot};

/// # Skeletons
impl Scene {
    /// Gives the object a skeleton, in its rest pose.
    ///
    /// Binders on the bones of the old skeleton move to the bones of the same name; where a name is
    /// empty or repeated, the index must match too. If any is missing, this fails with
    /// [`Error::MissingBones`]. Costs the bones and the direct dependents.
    pub fn set_skeleton(&mut self, object: ObjectId, skeleton: &Skeleton) -> Result<()> {
        let slot = self.slots.find(object)?;
        for (other, placing) in self.rebound(object, skeleton)? {
            self.replace_placing(other, placing);
            self.transforms.mark(other);
        }
        self.transforms.set_pose(slot, &Pose::at_rest(skeleton));
        self.next.changed.insert(slot);
        Ok(())
    }

    /// The object's skeleton, if it has one.
    pub fn skeleton(&self, object: ObjectId) -> Result<Option<&Skeleton>> {
        Ok(self.skeleton_of(self.slots.find(object)?))
    }

    #[inline]
    pub(crate) fn skeleton_of(&self, slot: Slot) -> Option<&Skeleton> {
        self.transforms.pose(slot).map(|pose| &pose.skeleton)
    }

    /// The binders that must change when `object` gets `new`.
    fn rebound(&self, object: ObjectId, new: &Skeleton) -> Result<Vec<(Slot, Placing)>> {
        let slot = object.slot();
        let old = self.skeleton_of(slot);
        let dependents = self.graph.dependents_in(Lane::Place, slot);
        let on_bones = dependents.filter(|&other| self.graph.reads_pose(other, slot));
        let own = self
            .graph
            .rich(slot)
            .filter(|rich| rich.binder.shares_pose || rich.binder.aim.is_some());

        let mut binders = Vec::new();
        let mut missing = Vec::new();
        for other in on_bones.chain(own.map(|_| slot)) {
            let id = self.slots.id(other);
            let Some(mut binder) = self.graph.binder(other, &self.slots) else {
                continue;
            };
            if let Some(old) = old.filter(|_| other != slot) {
                let lacking = self.move_over(other, &mut binder, object, old, new);
                missing.extend(lacking.into_iter().map(|bone| (id, old.label(bone))));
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
            if other == slot {
                Some(new)
            } else {
                self.skeleton_of(other)
            }
        };
        let mut placings = Vec::new();
        for (id, mut binder) in binders {
            adapt_to_skeletons(id, &mut binder, &skeletons)?;
            let mut fit = self.fit_of(id.slot());
            if let Some(old) = old.filter(|_| id == object) {
                fit = fit.moved_over(old, new);
            }
            placings.push((id.slot(), placing(id, &binder, &fit, &skeletons)?));
        }
        Ok(placings)
    }

    /// Moves the binder of `slot` from the bones of `old` to those of `new`, and returns the bones
    /// of `old` that it needs and `new` lacks.
    fn move_over(
        &self,
        slot: Slot,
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
        let is_on_owner = self.graph.tree.source(slot) == Some(owner.slot());
        if let Some(rich) = self.graph.rich(slot).filter(|_| is_on_owner) {
            let moving = rich
                .moved_by
                .and_then(|(bone, _)| matching_bone(old, bone, new));
            binder.moved_by = moving.map(BoneRef::Index);
            let worn_on = rich.shared.iter().flatten().map(|shared| shared.theirs);
            lacking.extend(worn_on.filter(|&bone| matching_bone(old, bone, new).is_none()));
        }
        lacking.sort_unstable();
        lacking.dedup();
        lacking
    }
}
