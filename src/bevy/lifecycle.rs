//! Hearing of changes to the hierarchy, and ending binders.

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use super::binders::{Binders, Status};
use super::bound_to::{BoundTo, Target};
use super::hierarchy::{Hierarchy, to_bevy};
use super::proxy::Proxy;
use crate::math::matrix::Matrix;
use crate::values::id::Slot;
use crate::{Anchor, Base, Binder, ObjectId, Place};

pub(super) fn on_parented(
    event: On<Insert<ChildOf>>,
    tree: Hierarchy,
    mut binders: ResMut<Binders>,
) {
    binders.touch(event.entity);
    binders.rest_scales.expect(event.entity);
    let Binders {
        dirty, searched, ..
    } = &mut *binders;
    dirty.extend(
        tree.parent(event.entity)
            .into_iter()
            .flat_map(|parent| searched.props(parent)),
    );
}

pub(super) fn on_orphaned(event: On<Remove<ChildOf>>, mut binders: ResMut<Binders>) {
    binders.touch(event.entity);
}

pub(super) fn on_named(event: On<Insert<Name>>, mut binders: ResMut<Binders>) {
    binders.touch(event.entity);
}

pub(super) fn on_despawned(event: On<Despawn<Transform>>, mut binders: ResMut<Binders>) {
    binders.touch(event.entity);
    binders.rest_scales.forget(event.entity);
    let Binders {
        bereft, targets, ..
    } = &mut *binders;
    bereft.extend(targets.props(event.entity));
}

/// Hands a prop back to Bevy, at the place that it has.
pub(super) fn on_unbound(
    event: On<Remove<BoundTo>>,
    mut binders: ResMut<Binders>,
    tree: Hierarchy,
    mut transforms: Query<&mut Transform>,
    mut visibilities: Query<&mut Visibility>,
) {
    let prop = event.entity;
    if binders.status(prop).is_none() {
        return;
    }
    let world = |entity| binders.world(entity, &tree, &transforms.as_readonly());
    let parent = tree
        .parent(prop)
        .and_then(world)
        .map_or(Matrix::IDENTITY, |parent| parent.matrix);
    let local = world(prop).and_then(|world| world.relative_to(&parent));
    if let Some(local) = local.filter(|local| local.matrix.is_finite())
        && let Ok(mut transform) = transforms.get_mut(prop)
    {
        *transform = to_bevy(&local);
    }
    if let Ok(mut visibility) = visibilities.get_mut(prop) {
        visibility.set_changed();
    }
    binders.remove(prop);
}

/// Applies the despawn policies. It runs before Bevy's propagation, which places what is let go.
pub(super) fn let_go(world: &mut World, changed: &mut QueryState<Entity, Changed<BoundTo>>) {
    let changed: Vec<_> = changed.iter(world).collect();
    changed
        .into_iter()
        .for_each(|prop| drop_dead_targets(world, prop));
    // A despawn adds to the list, so a whole chain goes in one frame.
    while let Some(prop) = world
        .get_resource_mut::<Binders>()
        .and_then(|mut binders| binders.bereft.pop())
    {
        drop_dead_targets(world, prop);
    }
}

fn drop_dead_targets(world: &mut World, prop: Entity) {
    let is_dead = |target: &Target| !world.entities().contains_spawned(target.entity);
    let Some(mut rest) = world
        .get::<BoundTo>(prop)
        .filter(|bound| bound.targets().any(is_dead))
        .cloned()
    else {
        return;
    };
    let Some(binders) = world.get_resource::<Binders>() else {
        return;
    };
    let linked = binders
        .props
        .get(&prop)
        .filter(|prop| prop.status == Status::Bound);
    let proxies = linked
        .filter(|linked| linked.details.rule == rest.rule)
        .map(|linked| &linked.proxies[..]);
    let has_lost_aim = rest
        .rule
        .aim
        .take_if(|(target, ..)| is_dead(target))
        .is_some();
    if has_lost_aim && linked.is_some() {
        rest.place.get_or_insert(Place::KeepWorld);
    }
    if rest.rule.source_targets().any(is_dead) {
        let (binder, gone) = scenes_form(&rest, proxies, is_dead);
        let goes = |id| gone.contains(&id);
        if rest.rule.despawns_with_source && binder.base.is_lost(goes) {
            world.despawn(prop);
            return;
        }
        let left = match proxies {
            Some(_) => binders.scene.binder_without(&binder, &[], goes),
            None => binder.without(goes),
        };
        keep_sources(&mut rest, left);
    }
    if rest.targets().next().is_some() {
        world.entity_mut(prop).insert(rest);
    } else {
        world.entity_mut(prop).remove::<BoundTo>();
    }
}

/// The binder without its aim, and those of its anchors' objects that stand for dead entities.
/// Without proxies, the anchors are only numbered.
fn scenes_form(
    bound: &BoundTo,
    proxies: Option<&[Proxy]>,
    is_dead: impl Fn(&Target) -> bool,
) -> (Binder, Vec<ObjectId>) {
    let mut anchors = Vec::new();
    let mut gone = Vec::new();
    for (index, target) in bound.rule.source_targets().enumerate() {
        let anchor = match proxies {
            Some(proxies) => proxies[index].anchor(),
            None => Anchor::from(ObjectId::new(Slot::at(index), 1)),
        };
        gone.extend(is_dead(target).then_some(anchor.object));
        anchors.push(anchor);
    }
    (bound.binder(&anchors, None), gone)
}

/// Leaves the component the sources of `left`, which is what is left of [`scenes_form`].
fn keep_sources(bound: &mut BoundTo, left: Option<Binder>) {
    let rule = &mut bound.rule;
    let Some(Base::Blend(sources)) = left.map(|binder| binder.base) else {
        rule.sources.clear();
        rule.is_blend = false;
        rule.follow = Default::default();
        bound.weights.clear();
        bound.place = Some(Place::KeepWorld);
        return;
    };
    for (own, source) in rule.sources.iter_mut().zip(sources) {
        own.target.take_if(|_| source.is_gone());
        own.offset = source.offset;
        own.bears = source.bears();
    }
}
