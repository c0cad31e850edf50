//! The plugin's state, and what users can ask of it.

use bevy_ecs::entity::{EntityHashSet, EntityIndexMap};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::bound_to::Rule;
use super::error::BindError;
use super::hierarchy::{Hierarchy, compose, from_bevy};
use super::index::Index;
use super::proxy::Proxy;
use super::rest_scales::RestScales;
use crate::math::local::Local;
use crate::{ObjectId, Scene};

/// How a prop's binder is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The prop follows its targets.
    Bound,
    /// A bone is not there yet.
    Waiting,
    /// The binder cannot work as things stand; [`BindFailed`](super::BindFailed) has said why.
    Refused,
}

/// The resource that tells what is bound to what.
///
/// It knows of a [`BoundTo`](super::BoundTo) from the `PostUpdate` after its insertion, whatever its
/// [`Status`], until its removal. Each query lists a prop once, in no promised order.
#[derive(Resource)]
pub struct Binders {
    /// Holds each prop's object, seat and further proxies, and nothing else.
    pub(super) scene: Scene,
    pub(super) props: EntityIndexMap<Prop>,
    pub(super) prop_of: SecondaryMap<ObjectId, Entity>,
    /// A prop's target entities, and the bones found below them.
    pub(super) targets: Index,
    /// The entities whose parent, name or being a prop decides how a prop is linked.
    pub(super) watched: Index,
    /// The entities below which a prop's bone may yet appear.
    pub(super) searched: Index,
    /// The props to link anew.
    pub(super) dirty: EntityHashSet,
    /// The props that may have a despawned target.
    pub(super) bereft: Vec<Entity>,
    /// The props that wait, and have not warned.
    pub(super) waiting: EntityHashSet,
    pub(super) rest_scales: RestScales,
    pub(super) patience: u32,
}

/// What every frame needs of a prop. Unless it is `Bound`, its object has no binder and no proxies.
pub(super) struct Prop {
    pub object: ObjectId,
    pub status: Status,
    pub proxies: SmallVec<[Proxy; 1]>,
    pub details: Box<Details>,
}

/// What is needed only when something changes.
#[derive(Default)]
pub(super) struct Details {
    /// The object for the first proxy, kept from one link to the next. It is spawned just before the
    /// prop's, because the scene is fastest where a source comes before its dependent.
    pub seat: ObjectId,
    pub rule: Rule,
    /// The entity found for each of the rule's targets.
    pub found: Vec<Option<Entity>>,
    /// The prop's `local`. It has shear, which `transform` lacks, until the user changes that.
    pub local: Local,
    pub transform: Transform,
    pub frames_waited: u32,
    pub reported: Option<BindError>,
}

impl Details {
    /// Takes a `Transform` that the user has changed as the new `local`, if it is finite.
    pub fn read(&mut self, transform: &Transform) {
        let local = Local::from(&from_bevy(transform));
        if *transform != self.transform && local.matrix.is_finite() {
            (self.transform, self.local) = (*transform, local);
        }
    }
}

impl Binders {
    /// `None` for an entity without a binder. O(1).
    pub fn status(&self, prop: Entity) -> Option<Status> {
        self.props.get(&prop).map(|prop| prop.status)
    }

    /// The props that follow or aim at this entity, or at a bone named with it. Costs their number.
    pub fn dependents(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'_> {
        self.targets.props(entity)
    }

    /// The props placed on this bone, by name: what is in a hand. A blend that gives the bone no
    /// weight does not count. Costs the entity's dependents.
    pub fn dependents_on(&self, entity: Entity, bone: &str) -> impl Iterator<Item = Entity> {
        self.dependents(entity).filter(move |prop| {
            let Some(prop) = self.props.get(prop) else {
                return false;
            };
            let mut sources = prop.details.rule.source_targets().enumerate();
            sources.any(|(index, source)| {
                let is_there = source.entity == entity && source.bone.as_deref() == Some(bone);
                is_there
                    && prop
                        .proxies
                        .get(index)
                        .is_none_or(|proxy| self.holds(proxy, prop))
            })
        })
    }

    /// The bound props placed on this entity, or on any of its `ChildOf` descendants: what is on
    /// an arm. Costs their number.
    pub fn dependents_below(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'_> {
        self.watched.props(entity).filter(move |prop| {
            let Some(prop) = self.props.get(prop) else {
                return false;
            };
            prop.proxies
                .iter()
                .any(|proxy| proxy.is_within(entity) && self.holds(proxy, prop))
        })
    }

    fn holds(&self, proxy: &Proxy, prop: &Prop) -> bool {
        let graph = &self.scene.graph;
        let source = graph.ids.row(proxy.object);
        let row = graph.ids.find(prop.object);
        row.is_ok_and(|row| graph.is_placed_on(row, source, |_| true))
    }

    /// The dependents, theirs, and so on, through binders only. Costs their number.
    pub fn all_dependents(&self, entity: Entity) -> Vec<Entity> {
        let (mut all, mut seen) = (Vec::new(), EntityHashSet::from_iter([entity]));
        let mut stack = vec![entity];
        while let Some(source) = stack.pop() {
            for prop in self.dependents(source).filter(|&prop| seen.insert(prop)) {
                all.push(prop);
                stack.push(prop);
            }
        }
        all
    }

    pub(super) fn new(patience: u32) -> Self {
        Self {
            scene: Scene::new(),
            props: Default::default(),
            prop_of: Default::default(),
            targets: Default::default(),
            watched: Default::default(),
            searched: Default::default(),
            dirty: Default::default(),
            bereft: Default::default(),
            waiting: Default::default(),
            rest_scales: Default::default(),
            patience,
        }
    }

    /// The first prop in `lineage`: its position and its object.
    pub(super) fn carrier(&self, lineage: &[Entity]) -> Option<(usize, ObjectId)> {
        lineage
            .iter()
            .enumerate()
            .find_map(|(position, entity)| Some((position, self.props.get(entity)?.object)))
    }

    /// Where any entity is, whether or not its `GlobalTransform` is up to date.
    pub(super) fn world(
        &self,
        entity: Entity,
        tree: &Hierarchy,
        transforms: &Query<&Transform>,
    ) -> Option<Local> {
        let lineage = tree.lineage(entity);
        let Some((position, object)) = self.carrier(&lineage) else {
            return compose(&lineage, transforms);
        };
        let Scene {
            graph,
            transforms: places,
            ..
        } = &self.scene;
        let carrier = places.world_with_rotation(graph, graph.ids.find(object).ok()?);
        let below = compose(&lineage[..position], transforms)?;
        Some(Local::computed(&carrier.matrix * &below.matrix, || {
            &carrier.unflattened() * &below.unflattened()
        }))
    }

    /// Has the props that watch `entity` linked anew.
    pub(super) fn touch(&mut self, entity: Entity) {
        self.dirty.extend(
            self.watched
                .props(entity)
                .chain(self.searched.props(entity)),
        );
    }

    /// Cuts a prop off from its targets. It stays where it is.
    pub(super) fn unlink(&mut self, entity: Entity) {
        self.drop_proxies(entity);
        for index in [&mut self.targets, &mut self.watched, &mut self.searched] {
            index.forget(entity);
        }
        self.waiting.remove(&entity);
    }

    pub(super) fn drop_proxies(&mut self, entity: Entity) {
        let Some(prop) = self.props.get_mut(&entity) else {
            return;
        };
        _ = self.scene.unbind(prop.object);
        _ = self.scene.unbind(prop.details.seat);
        prop.proxies
            .drain(..)
            .skip(1)
            .for_each(|proxy| _ = self.scene.despawn(proxy.object));
    }

    pub(super) fn remove(&mut self, entity: Entity) {
        self.unlink(entity);
        self.dirty.remove(&entity);
        if let Some(prop) = self.props.swap_remove(&entity) {
            self.prop_of.remove(prop.object);
            _ = self.scene.despawn(prop.object);
            _ = self.scene.despawn(prop.details.seat);
            self.touch(entity);
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_app::{App, TaskPoolPlugin};
    use bevy_transform::TransformPlugin;

    use super::*;
    use crate::bevy::{BinderyPlugin, BoundTo};

    /// A hero with a hand, and a prop that asks for `bone`.
    fn game(bone: &'static str) -> (App, Entity, Entity) {
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin::default(),
            TransformPlugin,
            BinderyPlugin::default(),
        ));
        let hero = app
            .world_mut()
            .spawn(Transform::IDENTITY)
            .with_child((Name::new("hand"), Transform::IDENTITY))
            .id();
        let prop = app.world_mut().spawn(BoundTo::new((hero, bone))).id();
        app.update();
        (app, hero, prop)
    }

    #[test]
    fn unconcerned_entities_are_not_mirrored_and_cause_no_search() {
        for bone in ["hand", "tail"] {
            let (mut app, ..) = game(bone);
            let rock = app
                .world_mut()
                .spawn(Transform::IDENTITY)
                .with_child((Name::new(bone), Transform::IDENTITY))
                .id();
            app.world_mut().despawn(rock);
            assert!(app.world().resource::<Binders>().dirty.is_empty());
            app.update();
            let binders = app.world().resource::<Binders>();
            assert!(binders.dirty.is_empty());
            assert_eq!(binders.scene.len(), 2);
        }
    }

    #[test]
    fn nothing_is_kept_of_a_binder_that_has_ended() {
        for (bone, by_source) in [
            ("hand", true),
            ("hand", false),
            ("tail", true),
            ("tail", false),
        ] {
            let (mut app, hero, prop) = game(bone);
            app.world_mut().despawn(if by_source { hero } else { prop });
            app.update();
            let binders = app.world().resource::<Binders>();
            assert!(
                binders.scene.is_empty() && binders.props.is_empty() && binders.prop_of.is_empty()
            );
            assert!(
                binders.targets.is_empty()
                    && binders.watched.is_empty()
                    && binders.searched.is_empty()
            );
            assert!(
                binders.dirty.is_empty() && binders.waiting.is_empty() && binders.bereft.is_empty()
            );
        }
    }
}
