//! Hearing of changes to the hierarchy, and ending binders.

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use glam::Affine3A;

use super::binders::{Binders, Status};
use super::bound_to::{BoundTo, Target};
use super::hierarchy::{Hierarchy, decompose};
use crate::Place;
use crate::math::matrix::Matrix;

pub(super) fn on_parented(
    event: On<Insert<ChildOf>>,
    tree: Hierarchy,
    mut binders: ResMut<Binders>,
) {
    binders.touch(event.entity);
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
    let world = |entity| {
        binders
            .world(entity, &tree, &transforms.as_readonly())
            .map(Matrix::from)
    };
    let parent = tree
        .parent(prop)
        .and_then(world)
        .unwrap_or(Matrix::IDENTITY);
    let local = world(prop)
        .and_then(|world| parent.solve(&world))
        .filter(Matrix::is_finite);
    if let Ok(mut transform) = transforms.get_mut(prop) {
        *transform = local.map_or(*transform, |local| decompose(Affine3A::from(local)));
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
    let rule = &mut rest.rule;
    rule.aim.take_if(|(target, ..)| is_dead(target));
    if rule.sources.iter().any(|(source, _)| is_dead(source)) {
        (rule.sources, rest.weights) = rule
            .sources
            .drain(..)
            .zip(rest.weights)
            .filter(|((source, _), _)| !is_dead(source))
            .unzip();
        if rest.weights.iter().all(|&weight| weight == 0.0) {
            if rule.despawns_with_source {
                world.despawn(prop);
                return;
            }
            (rule.sources, rule.is_blend, rule.follow) = Default::default();
            (rest.weights, rest.place) = (Vec::new(), Some(Place::KeepWorld));
        }
    }
    if world
        .get_resource::<Binders>()
        .and_then(|binders| binders.status(prop))
        == Some(Status::Bound)
    {
        rest.place.get_or_insert(Place::KeepWorld);
    }
    if rest.targets().next().is_some() {
        world.entity_mut(prop).insert(rest);
    } else {
        world.entity_mut(prop).remove::<BoundTo>();
    }
}
