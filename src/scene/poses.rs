//! Skeletons and their poses.

use glam::Affine3A;

use super::{Scene, checked, solve};
use crate::graph::{Lane, Placing};
use crate::math::bulk;
use crate::math::transform::Transform;
use crate::skeleton::{Pose, Skeleton, Skin};
use crate::values::bone::BoneRef;
use crate::values::error::{Error, Result, check_length};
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
        for (dependent, placing) in self.rebound(object, skeleton)? {
            self.replace_placing(dependent, placing);
        }
        self.transforms.set_pose(slot, &Pose::at_rest(skeleton));
        self.next.changed.insert(slot);
        Ok(())
    }

    /// The binders that must change when `object` gets `new`.
    fn rebound(&self, object: ObjectId, new: &Skeleton) -> Result<Vec<(Slot, Placing)>> {
        let slot = object.slot();
        let Some(old) = self.skeleton_of(slot) else {
            return Ok(Vec::new());
        };
        let on_bones = self
            .graph
            .dependents_in(Lane::Place, slot)
            .filter(|&other| self.graph.reads_pose(other, slot));
        let is_worn = self
            .graph
            .rich(slot)
            .is_some_and(|rich| rich.binder.shares_pose);
        let (mut binders, mut missing) = (Vec::new(), Vec::new());
        for other in on_bones.chain(is_worn.then_some(slot)) {
            let (id, Some(mut binder)) =
                (self.slots.id(other), self.graph.binder(other, &self.slots))
            else {
                continue;
            };
            let mut lacks = |bone: usize| missing.push((id, old.label(bone)));
            for anchor in binder
                .anchors_mut()
                .filter(|anchor| anchor.object == object)
            {
                let Some(bone) = anchor.bone_index() else {
                    continue;
                };
                match old.counterpart(bone, new) {
                    Some(found) => anchor.bone = Some(BoneRef::Index(found)),
                    None => lacks(bone),
                }
            }
            if let Some(rich) = self
                .graph
                .rich(other)
                .filter(|_| self.graph.tree.source(other) == Some(slot))
            {
                let is_lost = |&bone: &usize| {
                    old.counterpart(bone, new)
                        .is_none_or(|found| found >= new.bone_count())
                };
                rich.shared
                    .iter()
                    .flatten()
                    .map(|&bone| bone as usize)
                    .filter(is_lost)
                    .for_each(lacks);
            }
            binders.push((id, binder));
        }
        if !missing.is_empty() {
            return Err(Error::MissingBones {
                object,
                binders: missing,
            });
        }
        let skeleton_of = |other| {
            if other == slot {
                Some(new)
            } else {
                self.skeleton_of(other)
            }
        };
        binders
            .into_iter()
            .map(|(id, binder)| Ok((id.slot(), self.placing(id, &binder, skeleton_of)?)))
            .collect()
    }

    /// The object's skeleton, if it has one.
    pub fn skeleton(&self, object: ObjectId) -> Result<Option<&Skeleton>> {
        Ok(self.skeleton_of(self.slots.find(object)?))
    }

    /// Poses every bone, by index, relative to its parent.
    pub fn set_pose(&mut self, object: ObjectId, pose: &[Transform]) -> Result<()> {
        self.set_poses(&[object], &[pose])
    }

    /// [`set_pose`](Self::set_pose) for each of `objects`. Of repeats, the last wins. With the feature
    /// `parallel`, it uses several threads if they are in the order of [`objects`](Self::objects).
    pub fn set_poses(
        &mut self,
        objects: &[ObjectId],
        poses: &[impl AsRef<[Transform]> + Sync],
    ) -> Result<()> {
        check_length("poses", objects.len(), poses.len())?;
        if !self.transforms.set_poses(&self.slots, objects, poses) {
            for (&object, pose) in objects.iter().zip(poses) {
                self.check_pose(
                    object,
                    pose.as_ref().len(),
                    bulk::check(None, pose.as_ref()).err(),
                )?;
            }
            unreachable!("a batch is refused only for one of its items");
        }
        Ok(())
    }

    /// Poses every bone, by index, relative to the object, as ozz-animation gives them.
    pub fn set_model_pose(&mut self, object: ObjectId, pose: &[Affine3A]) -> Result<()> {
        self.check_pose(
            object,
            pose.len(),
            pose.iter().position(|matrix| !matrix.is_finite()),
        )?;
        self.transforms
            .edit_pose(object.slot(), |old| old.set_model_space(pose));
        Ok(())
    }

    /// Poses one bone relative to its parent. The bones below it follow.
    pub fn set_bone<'a>(
        &mut self,
        object: ObjectId,
        bone: impl Into<BoneRef<'a>>,
        local: Transform,
    ) -> Result<()> {
        let bone = self.find_posable(object, &bone.into())?.1;
        let (matrix, collapsed) = (
            checked(object, local.into())?,
            bulk::is_collapsed(&local).then_some(local.rotation),
        );
        self.transforms
            .edit_pose(object.slot(), |pose| pose.set_bone(bone, matrix, collapsed));
        Ok(())
    }

    /// Poses one bone so that it stands here in the world, as after IK. The bones below it follow.
    /// Fails if its parent is singular, or if it is a bone that clothing takes from its wearer.
    pub fn set_bone_world<'a>(
        &mut self,
        object: ObjectId,
        bone: impl Into<BoneRef<'a>>,
        world: impl Into<Affine3A>,
    ) -> Result<()> {
        let (skeleton, bone) = self.find_posable(object, &bone.into())?;
        if self.graph.shared_bone(object.slot(), bone).is_some() {
            return Err(Error::Invalid {
                object,
                cause: "that bone is shared: pose the wearer's",
            });
        }
        let parent = self
            .transforms
            .at(&self.graph, object.slot(), skeleton.parent(bone));
        let local = solve(object, &parent, &checked(object, world.into())?)?;
        self.transforms
            .edit_pose(object.slot(), |pose| pose.set_bone(bone, local, None));
        Ok(())
    }

    /// Where a bone or socket is in the world.
    pub fn bone_world<'a>(
        &self,
        object: ObjectId,
        bone: impl Into<BoneRef<'a>>,
    ) -> Result<Affine3A> {
        let bone = self.find_bone(object, &bone.into())?.1;
        Ok(self
            .transforms
            .at(&self.graph, object.slot(), Some(bone))
            .into())
    }

    /// Where every bone is in the world, by index.
    pub fn bone_worlds(
        &self,
        object: ObjectId,
    ) -> Result<impl ExactSizeIterator<Item = Affine3A> + use<'_>> {
        let bones = self
            .transforms
            .bones(&self.graph, object.slot(), self.pose_of(object)?);
        Ok((0..bones.len()).map(move |bone| bones[bone].into()))
    }

    /// For each joint of `skin`, the matrix that takes a vertex from its bind pose to the world.
    /// Fails if a joint is not a bone of the object's skeleton.
    pub fn skinning_matrices<'a>(
        &'a self,
        object: ObjectId,
        skin: &'a Skin,
    ) -> Result<impl ExactSizeIterator<Item = Affine3A> + use<'a>> {
        let bones = self
            .transforms
            .bones(&self.graph, object.slot(), self.pose_of(object)?);
        if skin.bones().iter().any(|&bone| bone >= bones.len()) {
            return Err(Error::Invalid {
                object,
                cause: "the skin has a joint that is not a bone of its skeleton",
            });
        }
        Ok(skin
            .bones()
            .iter()
            .zip(skin.inverse_binds())
            .map(move |(&bone, inverse)| (&bones[bone] * inverse).into()))
    }

    #[inline]
    pub(crate) fn skeleton_of(&self, slot: Slot) -> Option<&Skeleton> {
        self.transforms.pose(slot).map(|pose| &pose.skeleton)
    }

    #[inline]
    fn pose_of(&self, object: ObjectId) -> Result<&Pose> {
        let Some(pose) = self.transforms.pose(self.slots.find(object)?) else {
            return Err(Error::NoSkeleton(object));
        };
        Ok(pose)
    }

    #[inline]
    pub(super) fn find_bone(&self, object: ObjectId, bone: &BoneRef) -> Result<(&Skeleton, usize)> {
        let skeleton = &self.pose_of(object)?.skeleton;
        Ok((
            skeleton,
            skeleton.index_of(bone).map_err(|error| error.on(object))?,
        ))
    }

    fn find_posable(&self, object: ObjectId, bone: &BoneRef) -> Result<(&Skeleton, usize)> {
        let (skeleton, bone) = self.find_bone(object, bone)?;
        if bone >= skeleton.bone_count() {
            return Err(Error::Invalid {
                object,
                cause: "a socket is fixed to its bone, and cannot be posed",
            });
        }
        Ok((skeleton, bone))
    }

    fn check_pose(&self, object: ObjectId, length: usize, not_finite: Option<usize>) -> Result<()> {
        let skeleton = &self.pose_of(object)?.skeleton;
        check_length("bones in the pose", skeleton.bone_count(), length)
            .map_err(|error| error.on(object))?;
        let Some(bone) = not_finite else {
            return Ok(());
        };
        Err(Error::not_finite(
            object,
            format!("bone {:?}", skeleton.label(bone)),
        ))
    }
}
