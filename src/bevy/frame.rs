//! What every frame does: Bevy's values go into the scene, and the scene's results come back.
//!
//! Bevy keeps the descendants of a prop in step with whatever value the prop has, also when it has
//! overwritten ours. So a branch needs writing exactly when the prop's value differs from the scene's.

use bevy_camera::visibility::{InheritedVisibility, Visibility};
use bevy_ecs::prelude::*;
use bevy_transform::components::{GlobalTransform, Transform};

use super::binders::{Binders, Status};
use super::bound_to::BoundTo;
use super::proxy::{own_value, set_visible};
use crate::Flags;

type Moved = (With<BoundTo>, Changed<Transform>);

pub(super) fn read_transforms(
    mut binders: ResMut<Binders>,
    moved: Query<(Entity, &Transform), Moved>,
    transforms: Query<&Transform>,
    globals: Query<&GlobalTransform>,
) {
    let Binders { scene, props, .. } = &mut *binders;
    for (entity, transform) in &moved {
        let Some(prop) = props.get_mut(&entity) else {
            continue;
        };
        prop.details.read(transform);
        if prop.status == Status::Bound {
            _ = scene.set_local(prop.object, prop.details.local);
        }
    }
    for proxy in props.values().flat_map(|prop| &prop.proxies) {
        proxy.read_transform(scene, &transforms, &globals);
    }
}

pub(super) fn write_transforms(
    mut binders: ResMut<Binders>,
    mut globals: Query<(&mut GlobalTransform, Option<&Children>)>,
    unbound: Query<&Transform, Without<BoundTo>>,
    mut stack: Local<Vec<(Entity, GlobalTransform)>>,
) {
    let Binders { scene, props, .. } = &mut *binders;
    scene.update();
    for (&entity, prop) in props.iter() {
        let mut next = scene
            .world(prop.object)
            .ok()
            .filter(|world| world.is_finite())
            .map(|world| (entity, world.into()));
        while let Some((entity, world)) = next {
            if let Ok((mut global, children)) = globals.get_mut(entity)
                && global.set_if_neq(world)
                && let Some(children) = children
            {
                stack.extend(
                    children
                        .iter()
                        .filter_map(|child| Some((child, world * *unbound.get(child).ok()?))),
                );
            }
            next = stack.pop();
        }
    }
}

pub(super) fn inherit_visibility(
    mut binders: ResMut<Binders>,
    own: Query<&Visibility>,
    mut inherited: Query<&mut InheritedVisibility>,
    children: Query<&Children>,
    unbound: Query<&Visibility, Without<BoundTo>>,
    mut stack: Local<Vec<Entity>>,
) {
    let Binders { scene, props, .. } = &mut *binders;
    let readable = inherited.as_readonly();
    for (&entity, prop) in props.iter() {
        let is_adrift = prop.status == Status::Waiting && !prop.details.rule.ignores_visibility;
        let visible = own.get(entity).ok().copied().and_then(own_value);
        set_visible(scene, prop.object, visible.or(is_adrift.then_some(false)));
        prop.proxies
            .iter()
            .for_each(|proxy| proxy.read_visibility(scene, &own, &readable));
    }
    scene.update();
    for (&entity, prop) in props.iter() {
        let is_shown = scene
            .flags(prop.object)
            .is_ok_and(|flags| flags.contains(Flags::VISIBLE));
        let visible = is_shown
            && scene
                .world(prop.object)
                .is_ok_and(|world| world.is_finite());
        let value = if visible {
            InheritedVisibility::VISIBLE
        } else {
            InheritedVisibility::HIDDEN
        };
        let mut next = Some(entity);
        while let Some(entity) = next {
            if inherited
                .get_mut(entity)
                .is_ok_and(|mut old| old.set_if_neq(value))
            {
                let inherits = |&&child: &&Entity| {
                    unbound
                        .get(child)
                        .is_ok_and(|own| own == Visibility::Inherited)
                };
                stack.extend(children.get(entity).into_iter().flatten().filter(inherits));
            }
            next = stack.pop();
        }
    }
}
