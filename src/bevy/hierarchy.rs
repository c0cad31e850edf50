//! Reading Bevy's hierarchy. Every walk ends even if `ChildOf` forms a loop.

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::Transform;

use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::math::rotation::normalised;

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
pub(super) fn compose(chain: &[Entity], transforms: &Query<&Transform>) -> Option<Local> {
    let matrix = product(chain, transforms, |local| local.matrix)?;
    Some(with_rotation(matrix, chain, transforms))
}

/// `matrix`, which is the product of `chain`, with the rotation that a scale of zero has wiped out.
#[inline]
pub(super) fn with_rotation(
    matrix: Matrix,
    chain: &[Entity],
    transforms: &Query<&Transform>,
) -> Local {
    Local::computed(matrix, || {
        product(chain, transforms, Local::unflattened).unwrap_or(matrix)
    })
}

fn product(
    chain: &[Entity],
    transforms: &Query<&Transform>,
    matrix_of: impl Fn(&Local) -> Matrix,
) -> Option<Matrix> {
    chain.iter().try_rfold(Matrix::IDENTITY, |above, &entity| {
        let local = Local::from(&from_bevy(transforms.get(entity).ok()?));
        Some(&above * &matrix_of(&local))
    })
}

pub(super) fn from_bevy(
    &Transform {
        translation,
        rotation,
        scale,
    }: &Transform,
) -> crate::Transform {
    crate::Transform {
        translation,
        rotation,
        scale,
    }
}

/// The nearest `Transform`, which has no shear.
pub(super) fn to_bevy(local: &Local) -> Transform {
    let crate::Transform {
        translation,
        rotation,
        scale,
    } = local.transform();
    Transform {
        translation,
        rotation: normalised(rotation.into()),
        scale,
    }
}
