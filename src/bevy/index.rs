//! Finding the props that an entity matters to.

use bevy_ecs::entity::{Entity, EntityHashMap, EntityHashSet};

/// Pairs of a prop and an entity. Adding or removing one is O(1), however many share either side.
#[derive(Default)]
pub(super) struct Index {
    props: EntityHashMap<EntityHashSet>,
    /// The same pairs, by prop.
    entities: EntityHashMap<Vec<Entity>>,
}

impl Index {
    pub fn add(&mut self, prop: Entity, entities: impl IntoIterator<Item = Entity>) {
        for entity in entities {
            if self.props.entry(entity).or_default().insert(prop) {
                self.entities.entry(prop).or_default().push(entity);
            }
        }
    }

    pub fn forget(&mut self, prop: Entity) {
        for entity in self.entities.remove(&prop).unwrap_or_default() {
            if self
                .props
                .get_mut(&entity)
                .is_some_and(|props| props.remove(&prop) && props.is_empty())
            {
                self.props.remove(&entity);
            }
        }
    }

    pub fn props(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'_> {
        self.props.get(&entity).into_iter().flatten().copied()
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.props.is_empty() && self.entities.is_empty()
    }
}
