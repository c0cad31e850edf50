//! The scale that bones rest at. Bevy keeps no rest pose, so it is noted as a model is spawned.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use glam::Vec3;

use super::binders::Binders;
use crate::skeleton::rest_scale_under;

/// The scale of each entity in the frame that it got its parent, before anything animated it.
#[derive(Default)]
pub(super) struct RestScales {
    /// Most are not scaled, and are left out.
    scaled: EntityHashMap<Vec3>,
    /// Those that got a parent in this frame. Their `Transform` may come after that.
    expected: Vec<Entity>,
}

impl RestScales {
    pub fn expect(&mut self, entity: Entity) {
        self.expected.push(entity);
    }

    pub fn forget(&mut self, entity: Entity) {
        self.scaled.remove(&entity);
    }

    /// Of the first of `bones`, each of which is a child of the next.
    pub fn of(&self, bones: &[Entity]) -> f32 {
        let scales = bones.iter().rev().filter_map(|bone| self.scaled.get(bone));
        scales.fold(1.0, |above, &scale| rest_scale_under(above, scale))
    }
}

pub(super) fn note_new_children(mut binders: ResMut<Binders>, transforms: Query<&Transform>) {
    let RestScales { scaled, expected } = &mut binders.rest_scales;
    for entity in expected.drain(..) {
        match transforms.get(entity) {
            Ok(transform) if transform.scale != Vec3::ONE => scaled.insert(entity, transform.scale),
            _ => scaled.remove(&entity),
        };
    }
}
