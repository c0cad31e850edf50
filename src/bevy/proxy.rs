//! The scene object that stands in for one target of one prop.

use bevy_camera::visibility::{InheritedVisibility, Visibility};
use bevy_ecs::prelude::*;
use bevy_transform::components::{GlobalTransform, Transform};
use smallvec::SmallVec;

use super::hierarchy::compose;
use crate::{Anchor, Binder, Flags, ObjectId, Place, Scene, Skeleton};

/// Bevy's results are right for a target with no prop above it, so its proxy copies them. For any
/// other they are not known yet: its proxy is bound to the nearest such prop, its *carrier*, which
/// lets the scene order the two and see a cycle.
pub(super) struct Proxy {
    pub object: ObjectId,
    /// The entity whose place `object` has: the target, or its ancestor above the `posed` bones.
    entity: Entity,
    /// Whose `InheritedVisibility` counts. `None` if there is a carrier.
    shown_as: Option<Entity>,
    /// The target and its ancestors: all those below the carrier, or without one, the `posed`.
    chain: Box<[Entity]>,
    /// How many of `chain` are bones of the object's skeleton.
    posed: usize,
}

impl Proxy {
    /// `lineage` is the target and its ancestors, and `carrier` a position in it with that prop's
    /// object. Up to `posed` entities become bones, for the ways to follow that look at the pose.
    pub fn new(
        scene: &mut Scene,
        object: ObjectId,
        lineage: &[Entity],
        carrier: Option<(usize, ObjectId)>,
        posed: usize,
        shown_as: Entity,
    ) -> crate::Result<Self> {
        let length = carrier.map_or(posed, |(position, _)| position);
        let posed = posed.min(length);
        let bone = |bones: crate::SkeletonBuilder, index| {
            bones.bone_by_index(
                "",
                Some(index + 1).filter(|&parent| parent < posed),
                crate::Transform::IDENTITY,
            )
        };
        if posed > 0 {
            scene.set_skeleton(object, &(0..posed).fold(Skeleton::builder(), bone).build()?)?;
        }
        if let Some((_, carrier)) = carrier {
            scene.bind(object, Binder::to(carrier), Place::Snap)?;
        }
        let shown_as = carrier.is_none().then_some(shown_as);
        Ok(Self {
            object,
            entity: lineage[posed],
            shown_as,
            chain: lineage[..length].into(),
            posed,
        })
    }

    pub fn anchor(&self) -> Anchor {
        if self.posed == 0 {
            self.object.into()
        } else {
            (self.object, 0).into()
        }
    }

    /// `None` if a transform is missing or not finite. The last good one then stays.
    #[inline]
    pub fn read_transform(
        &self,
        scene: &mut Scene,
        transforms: &Query<&Transform>,
        globals: &Query<&GlobalTransform>,
    ) -> Option<()> {
        let (bones, between) = self.chain.split_at(self.posed);
        let local = match self.shown_as {
            Some(_) => globals.get(self.entity).ok()?.affine(),
            None => compose(between, transforms)?,
        };
        scene.set_local(self.object, local).ok()?;
        if !bones.is_empty() {
            let bone = |&bone: &Entity| {
                let &Transform {
                    translation,
                    rotation,
                    scale,
                } = transforms.get(bone).ok()?;
                Some(crate::Transform {
                    translation,
                    rotation,
                    scale,
                })
            };
            let pose: SmallVec<[_; 16]> = bones.iter().map(bone).collect::<Option<_>>()?;
            scene.set_pose(self.object, &pose).ok()?;
        }
        Some(())
    }

    #[inline]
    pub fn read_visibility(
        &self,
        scene: &mut Scene,
        own: &Query<&Visibility>,
        inherited: &Query<&InheritedVisibility>,
    ) {
        let visible = match self.shown_as {
            Some(entity) => Some(
                inherited
                    .get(entity)
                    .map_or(true, |inherited| inherited.get()),
            ),
            None => self
                .chain
                .iter()
                .find_map(|&entity| own_value(*own.get(entity).ok()?)),
        };
        set_visible(scene, self.object, visible);
    }
}

/// `None` for an entity that inherits.
pub(super) fn own_value(visibility: Visibility) -> Option<bool> {
    (visibility != Visibility::Inherited).then_some(visibility == Visibility::Visible)
}

#[inline]
pub(super) fn set_visible(scene: &mut Scene, object: ObjectId, visible: Option<bool>) {
    _ = match visible {
        Some(on) => scene.set_flags(object, Flags::VISIBLE, on),
        None => scene.inherit_flags(object, Flags::VISIBLE),
    };
}
