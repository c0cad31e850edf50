//! Reading Bevy's hierarchy. Every walk ends even if `ChildOf` forms a loop.

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;
use glam::{Affine3A, Quat, Vec3};

use crate::math::rotation::orientation_or_guess;

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    names: Query<'w, 's, &'static Name>,
}

impl Hierarchy<'_, '_> {
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.parents.get(entity).ok().map(ChildOf::parent)
    }

    pub fn name(&self, entity: Entity) -> Option<&str> {
        self.names.get(entity).ok().map(Name::as_str)
    }

    /// The entity, then its ancestors.
    pub fn lineage(&self, entity: Entity) -> Vec<Entity> {
        let mut seen = EntityHashSet::default();
        std::iter::successors(Some(entity), |&entity| self.parent(entity))
            .take_while(|&next| seen.insert(next))
            .collect()
    }

    /// `owner`, then its descendants, without the branch of `prop`: clothing has bones of its own.
    pub fn model(&self, owner: Entity, prop: Entity) -> Vec<Entity> {
        let mut model = vec![owner];
        let mut cursor = 0;
        while let Some(&entity) = model.get(cursor) {
            let children = self.children.get(entity).into_iter().flatten();
            model.extend(children.filter(|&&child| child != prop && child != owner));
            cursor += 1;
        }
        model
    }
}

/// The transform of the first of `chain`, relative to the parent of the last.
pub(super) fn compose(chain: &[Entity], transforms: &Query<&Transform>) -> Option<Affine3A> {
    chain
        .iter()
        .try_rfold(Affine3A::IDENTITY, |above, &entity| {
            Some(above * transforms.get(entity).ok()?.compute_affine())
        })
}

/// The nearest `Transform`, which has no shear. Unlike glam's, it is finite for a flat matrix too.
pub(super) fn decompose(affine: Affine3A) -> Transform {
    let (matrix, axes) = (affine.matrix3, orientation_or_guess(affine.matrix3));
    Transform {
        translation: affine.translation.into(),
        rotation: Quat::from_mat3a(&axes).normalize(),
        scale: Vec3::from([0, 1, 2].map(|axis| matrix.col(axis).dot(axes.col(axis)))),
    }
}
