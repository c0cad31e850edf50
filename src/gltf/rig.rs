//! What carrying a clip over needs to know of a skeleton, and which bones of two belong together.

use glam::{DQuat, DVec3};

use crate::skeleton::Skeleton;
use crate::values::bone::BoneRef;

/// A skeleton at rest.
pub(super) struct Rig<'a> {
    pub skeleton: &'a Skeleton,
    /// By bone, in model space.
    pub rotations: Vec<DQuat>,
    /// By bone. In a humanoid, the alias is the name that VRM has for it.
    pub aliases: Vec<Option<&'a str>>,
}

impl<'a> Rig<'a> {
    pub fn new(skeleton: &'a Skeleton) -> Self {
        let mut aliases = vec![None; skeleton.bone_count()];
        for (alias, bone) in skeleton.aliases() {
            aliases[bone] = Some(alias);
        }
        let mut rotations = vec![None; skeleton.bone_count()];
        for bone in 0..skeleton.bone_count() {
            let unknown = upward(skeleton, bone).take_while(|&bone| rotations[bone].is_none());
            for bone in unknown.collect::<Vec<_>>().into_iter().rev() {
                let above = skeleton.parent(bone).and_then(|parent| rotations[parent]);
                let own = skeleton.rest_pose()[bone].rotation.as_dquat().normalize();
                rotations[bone] = Some(above.unwrap_or(DQuat::IDENTITY) * own);
            }
        }
        Self {
            skeleton,
            rotations: rotations.into_iter().flatten().collect(),
            aliases,
        }
    }

    /// How a message names a bone.
    pub fn label(&self, bone: usize) -> String {
        self.aliases[bone].map_or_else(|| self.skeleton.label(bone), String::from)
    }

    pub fn parent_rotation(&self, bone: usize) -> DQuat {
        let parent = self.skeleton.parent(bone);
        parent.map_or(DQuat::IDENTITY, |parent| self.rotations[parent])
    }

    pub fn local_rotation(&self, bone: usize) -> DQuat {
        self.skeleton.rest_pose()[bone].rotation.as_dquat()
    }

    pub fn translation(&self, bone: usize) -> DVec3 {
        self.skeleton.rest_pose()[bone].translation.as_dvec3()
    }

    /// The length in model space of 1 in the bone's translation.
    pub fn unit(&self, bone: usize) -> f64 {
        let parent = self.skeleton.parent(bone);
        parent.map_or(1.0, |parent| self.skeleton.rest_scale(parent).into())
    }

    /// The bone's own scale, as one number.
    pub fn scale(&self, bone: usize) -> f64 {
        f64::from(self.skeleton.rest_scale(bone)) / self.unit(bone)
    }

    pub fn height(&self, bone: usize) -> f64 {
        self.skeleton
            .rest_relative(bone, None)
            .translation()
            .y
            .into()
    }

    /// Whether the bone is where the body begins.
    pub fn is_top(&self, bone: usize) -> bool {
        let parent = self.skeleton.parent(bone);
        parent.is_none_or(|parent| self.skeleton.is_wrapper(parent))
    }

    /// The angle about +Y from +Z to its front.
    pub fn heading(&self) -> f64 {
        let front = self.skeleton.front().as_dvec3();
        libm::atan2(front.x, front.z)
    }
}

/// A bone and all above it.
pub(super) fn upward(skeleton: &Skeleton, bone: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(bone), |&bone| skeleton.parent(bone))
}

/// The bone of `to` for each bone of `from`. No two get the same.
pub(super) fn matches(from: &Rig, to: &Rig) -> Vec<Option<usize>> {
    let (own, other) = (from.skeleton, to.skeleton);
    let bones = 0..own.bone_count();
    let has_same_rows = bones.clone().all(|bone| {
        other.names().get(bone) == Some(&own.names()[bone])
            && other.parent(bone) == own.parent(bone)
    });
    let mut by_alias = Vec::new();
    let mut by_name = Vec::new();
    for bone in bones {
        let counterpart = own.counterpart(bone, other);
        let Some(target) = counterpart.filter(|&target| target < other.bone_count()) else {
            continue;
        };
        let target_names = [to.aliases[target], Some(&other.names()[target])];
        // A bone without a name of its own has only its row, which means nothing in another rig.
        let is_named = matches!(own.bone_ref(bone), BoneRef::Name(_));
        if from.aliases[bone].is_some() && target_names.contains(&from.aliases[bone]) {
            by_alias.push((bone, target));
        } else if is_named || has_same_rows {
            by_name.push((bone, target));
        }
    }

    let mut matches = vec![None; own.bone_count()];
    let mut is_taken = vec![false; other.bone_count()];
    for (bone, target) in by_alias.into_iter().chain(by_name) {
        if !is_taken[target] {
            is_taken[target] = true;
            matches[bone] = Some(target);
        }
    }
    matches
}
