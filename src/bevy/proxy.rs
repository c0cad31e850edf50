//! The scene object that stands in for one target of one prop.

use bevy_camera::visibility::{InheritedVisibility, Visibility};
use bevy_ecs::prelude::*;
use bevy_transform::components::{GlobalTransform, Transform};
use smallvec::SmallVec;

use super::hierarchy::{compose, from_bevy, with_rotation};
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
    /// The target and its ancestors.
    lineage: Box<[Entity]>,
    /// How many of those are below the carrier.
    below_carrier: usize,
    /// How many of those are bones of the object's skeleton.
    posed: usize,
    /// What takes the rig's unit out of the target's axes.
    size_factor: f32,
}

impl Proxy {
    /// `lineage` is the target and its ancestors, and `carrier` a position in it with that prop's
    /// object. Up to `posed` entities become bones, so that the object has the scale of their owner.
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
            lineage: lineage.into(),
            below_carrier: length,
            posed,
            size_factor: 1.0,
        })
    }

    /// The same, without this much of the target's scale.
    pub fn without_scale(self, rest_scale: f32) -> Self {
        Self {
            size_factor: rest_scale.recip(),
            ..self
        }
    }

    /// Whether the target is this entity, or below it.
    pub fn is_within(&self, entity: Entity) -> bool {
        self.lineage.contains(&entity)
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
        let mut local = match self.shown_as {
            Some(_) => {
                let global = globals.get(self.entity).ok()?.affine();
                with_rotation(global.into(), &self.lineage[self.posed..], transforms)
            }
            None => compose(&self.lineage[self.posed..self.below_carrier], transforms)?,
        };
        if self.size_factor != 1.0 {
            local = local.resized(self.size_factor);
        }
        scene.set_local(self.object, local).ok()?;
        let bones = &self.lineage[..self.posed];
        if !bones.is_empty() {
            let bone = |&bone: &Entity| transforms.get(bone).ok().map(from_bevy);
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
            None => self.lineage[..self.below_carrier]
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
