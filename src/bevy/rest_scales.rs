//! The scale that bones rest at. Bevy keeps no rest pose, so it is noted as a model is spawned.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use glam::Vec3;

use super::binders::Binders;
use crate::skeleton::rest_scale_under;

/// The scale of each named entity in the frame that it got its parent, before anything animated it.
/// A loader names every node of a model.
#[derive(Default)]
pub(super) struct RestScales {
    /// Most are not scaled, and are left out.
    scaled: EntityHashMap<Noted>,
    /// Those that got a parent in this frame. Their `Transform` may come after that.
    expected: Vec<Entity>,
}

struct Noted {
    scale: Vec3,
    /// If not, whatever is below it now came later: it holds a model, and is no part of one.
    had_children: bool,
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
        let scale_in_rig = |(steps_up, entity): (usize, &Entity)| {
            let noted = self.scaled.get(entity)?;
            (steps_up == 0 || noted.had_children).then_some(noted.scale)
        };
        let scales = bones.iter().enumerate().rev().filter_map(scale_in_rig);
        scales.fold(1.0, rest_scale_under)
    }
}

pub(super) fn note_new_children(
    mut binders: ResMut<Binders>,
    nodes: Query<(&Transform, Has<Children>), With<Name>>,
) {
    let RestScales { scaled, expected } = &mut binders.rest_scales;
    for entity in expected.drain(..) {
        match nodes.get(entity) {
            Ok((&Transform { scale, .. }, had_children)) if scale != Vec3::ONE => scaled.insert(
                entity,
                Noted {
                    scale,
                    had_children,
                },
            ),
            _ => scaled.remove(&entity),
        };
    }
}
