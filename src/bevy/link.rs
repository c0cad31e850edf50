//! Turning components into the scene's binders, for the props that are new or whose surroundings changed.

use bevy_camera::visibility::InheritedVisibility;
use bevy_ecs::entity::Entities;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_transform::components::{GlobalTransform, Transform};
use glam::Affine3A;

use super::binders::{Binders, Details, Prop, Status};
use super::bound_to::{BoundTo, Target};
use super::error::{BindError, BindFailed};
use super::hierarchy::{Hierarchy, to_bevy};
use super::proxy::Proxy;
use crate::{Anchor, Error, Follow, Place};

#[derive(SystemParam)]
pub(super) struct Linker<'w, 's> {
    binders: ResMut<'w, Binders>,
    entities: &'w Entities,
    tree: Hierarchy<'w, 's>,
    transforms: Query<'w, 's, &'static mut Transform>,
    globals: Query<'w, 's, &'static GlobalTransform>,
    with_visibility: Query<'w, 's, (), With<InheritedVisibility>>,
    failures: MessageWriter<'w, BindFailed>,
}

/// The scene must hold this frame's transforms, so that a prop's old binder tells where it is now.
pub(super) fn link(mut linker: Linker, mut components: Query<(Entity, &mut BoundTo)>) {
    for (entity, bound) in components
        .iter_mut()
        .filter(|(_, bound)| bound.is_changed())
    {
        linker.notice(entity, &bound);
    }
    // Binders that worked go first, so that a cycle is blamed on the newcomer. Those that keep their
    // place or size go last, once their anchors have settled. A disabled prop stays dirty.
    let mut order = Vec::new();
    for (entity, bound) in linker
        .binders
        .dirty
        .iter()
        .filter_map(|&entity| components.get(entity).ok())
    {
        let worked = bound.place.is_none() && linker.binders.status(entity) == Some(Status::Bound);
        order.push((
            !worked,
            matches!(bound.place, Some(Place::KeepWorld | Place::Hold)),
            entity.index_u32(),
            entity,
        ));
    }
    order.sort_unstable();
    // All are cut before any is linked, or two props that swap roles would look like a cycle.
    for &(.., entity) in &order {
        linker.binders.dirty.remove(&entity);
        linker.binders.unlink(entity);
    }
    for (.., entity) in order {
        if let Ok((_, mut bound)) = components.get_mut(entity) {
            linker.link(entity, bound.bypass_change_detection());
        }
    }
    linker.warn_of_long_waits();
}

impl Linker<'_, '_> {
    /// Takes in a component that was inserted or changed.
    fn notice(&mut self, entity: Entity, bound: &BoundTo) {
        let binders = &mut *self.binders;
        if let Some(prop) = binders.props.get_mut(&entity) {
            if bound.rule != prop.details.rule {
                let Details {
                    seat,
                    local,
                    transform,
                    ..
                } = *prop.details;
                *prop.details = Details {
                    seat,
                    rule: bound.rule.clone(),
                    local,
                    transform,
                    ..Details::default()
                };
            } else if prop.status == Status::Waiting
                || bound.place.is_none()
                    && binders
                        .scene
                        .set_weights(prop.object, &bound.weights)
                        .is_ok()
            {
                return;
            }
        } else {
            let world = binders.world(entity, &self.tree, &self.transforms.as_readonly());
            let world = world
                .filter(|world| world.matrix.is_finite())
                .unwrap_or_default();
            let (seat, object) = match (binders.scene.spawn(world), binders.scene.spawn(world)) {
                (Ok(seat), Ok(object)) => (seat, object),
                (Err(error), _) | (_, Err(error)) => {
                    return self.report(entity, BindError::from_scene(error, |_| None));
                }
            };
            let mut details = Box::new(Details {
                seat,
                rule: bound.rule.clone(),
                ..Details::default()
            });
            details.read(self.transforms.get(entity).unwrap_or(&Transform::IDENTITY));
            binders.props.insert(
                entity,
                Prop {
                    object,
                    status: Status::Waiting,
                    proxies: Default::default(),
                    details,
                },
            );
            binders.prop_of.insert(object, entity);
            binders.touch(entity);
        }
        binders.dirty.insert(entity);
    }

    fn link(&mut self, entity: Entity, bound: &mut BoundTo) {
        let outcome = self.find_targets(entity, bound).and_then(|found| {
            let Some(found) = found else {
                return Ok(Status::Waiting);
            };
            // No event tells when the scene's objections end, so those are tried again every frame.
            self.bind(entity, bound, &found)
                .inspect_err(|_| _ = self.binders.dirty.insert(entity))?;
            Ok(Status::Bound)
        });
        let binders = &mut *self.binders;
        let Some(Prop {
            status, details, ..
        }) = binders.props.get_mut(&entity)
        else {
            return;
        };
        *status = *outcome.as_ref().unwrap_or(&Status::Refused);
        match outcome {
            Ok(Status::Bound) => (details.frames_waited, details.reported) = (0, None),
            Ok(_) if details.frames_waited > binders.patience => {}
            Ok(_) => _ = binders.waiting.insert(entity),
            Err(cause) => {
                let is_news = details.reported.replace(cause.clone()).as_ref() != Some(&cause);
                binders.drop_proxies(entity);
                if is_news {
                    self.report(entity, cause);
                }
            }
        }
    }

    /// The entity for each target, unless one is missing.
    fn find_targets(
        &mut self,
        entity: Entity,
        bound: &BoundTo,
    ) -> Result<Option<Vec<Entity>>, BindError> {
        let Some(prop) = self.binders.props.get_mut(&entity) else {
            return Ok(None);
        };
        let before = std::mem::take(&mut prop.details.found);
        let results: Vec<_> = (bound.targets().enumerate())
            .map(|(index, target)| self.find(entity, target, before.get(index).copied().flatten()))
            .collect();
        let found: Vec<_> = results
            .iter()
            .map(|result| result.clone().ok().flatten())
            .collect();
        let owners = bound.targets().map(|target| target.entity);
        self.binders
            .targets
            .add(entity, owners.chain(found.iter().flatten().copied()));
        self.binders.props[&entity].details.found = found;
        results
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map(|found| found.into_iter().collect())
    }

    /// Keeps the bone found `before` while it still fits, so that a namesake cannot unseat a prop.
    fn find(
        &mut self,
        prop: Entity,
        target: &Target,
        before: Option<Entity>,
    ) -> Result<Option<Entity>, BindError> {
        if !self.entities.contains_spawned(target.entity) {
            self.binders.bereft.push(prop);
            return Ok(None);
        }
        if !self.transforms.contains(target.entity) {
            // No observer hears of such an entity, so it is looked at again next frame.
            self.binders.dirty.insert(prop);
            return Err(BindError::NoTransform(target.entity));
        }
        let Some(name) = target.bone.as_deref() else {
            return Ok(Some(target.entity));
        };
        let has_name = |&bone: &Entity| self.tree.name(bone) == Some(name);
        if before
            .is_some_and(|bone| has_name(&bone) && self.tree.lineage(bone).contains(&target.entity))
        {
            return Ok(before);
        }
        let model = self.tree.model(target.entity, prop);
        let bones: Vec<_> = model[1..].iter().copied().filter(has_name).collect();
        if let [bone] = bones[..] {
            return Ok(Some(bone));
        }
        self.binders.searched.add(prop, model);
        if bones.is_empty() {
            Ok(None)
        } else {
            Err(BindError::Ambiguous {
                name: name.into(),
                bones,
            })
        }
    }

    fn bind(
        &mut self,
        entity: Entity,
        bound: &mut BoundTo,
        found: &[Entity],
    ) -> Result<(), BindError> {
        let rule = &bound.rule;
        let mut sources = Vec::new();
        for (source, &found) in rule.source_targets().zip(found) {
            sources.push(self.anchor(entity, found, Some((source.entity, rule.follow)))?);
        }
        let target = found.get(sources.len()).copied();
        if sources.is_empty() {
            self.binders.watched.add(entity, [entity]);
            sources.extend(
                self.tree
                    .parent(entity)
                    .map(|parent| self.anchor(entity, parent, None))
                    .transpose()?,
            );
        }
        let target = target
            .map(|found| self.anchor(entity, found, None))
            .transpose()?;

        let Binders {
            scene,
            props,
            prop_of,
            ..
        } = &mut *self.binders;
        let Prop {
            object, details, ..
        } = &mut props[&entity];
        let reword = |error| BindError::from_scene(error, |object| prop_of.get(object).copied());
        let place = bound.place.unwrap_or(Place::KeepLocal);
        scene
            .bind(*object, bound.binder(&sources, target), place)
            .map_err(reword)?;
        bound.place = None;
        if place == Place::KeepLocal {
            return scene.set_local(*object, details.local).map_err(reword);
        }
        details.local = scene.transforms.local(scene.row(*object));
        details.transform = to_bevy(&details.local);
        if let Ok(mut transform) = self.transforms.get_mut(entity) {
            transform.set_if_neq(details.transform);
        }
        Ok(())
    }

    /// Gives the prop a proxy for `target`, as a bone of an owner that is followed in some way.
    fn anchor(
        &mut self,
        prop: Entity,
        target: Entity,
        owner: Option<(Entity, Follow)>,
    ) -> Result<Anchor, BindError> {
        let binders = &mut *self.binders;
        let lineage = self.tree.lineage(target);
        let (owner, follow) = owner.unwrap_or((target, Follow::Whole));
        let bones = lineage
            .iter()
            .position(|&entity| entity == owner)
            .unwrap_or(0);
        let posed = if follow == Follow::OwnerScale {
            bones
        } else {
            0
        };
        let shown_as = lineage
            .iter()
            .copied()
            .find(|&entity| self.with_visibility.contains(entity))
            .unwrap_or(target);
        let carrier = binders.carrier(&lineage);
        let rest_scale = match follow {
            Follow::TrueSize => binders
                .rest_scales
                .of(&lineage[..carrier.map_or(bones, |(position, _)| position.min(bones))]),
            _ => 1.0,
        };
        let Prop {
            proxies, details, ..
        } = &mut binders.props[&prop];
        let object = if proxies.is_empty() {
            Ok(details.seat)
        } else {
            binders.scene.spawn(Affine3A::IDENTITY)
        };
        let proxy = object
            .and_then(|object| {
                Proxy::new(
                    &mut binders.scene,
                    object,
                    &lineage,
                    carrier,
                    posed,
                    shown_as,
                )
            })
            .map_err(|error| BindError::from_scene(error, |_| None))?
            .without_scale(rest_scale);
        let read = proxy.read_transform(
            &mut binders.scene,
            &self.transforms.as_readonly(),
            &self.globals,
        );
        let anchor = read
            .map(|()| proxy.anchor())
            .ok_or(BindError::NoTransform(target));
        proxies.push(proxy);
        binders.watched.add(prop, lineage);
        anchor
    }

    fn warn_of_long_waits(&mut self) {
        let Binders {
            waiting,
            props,
            patience,
            ..
        } = &mut *self.binders;
        let mut overdue = Vec::new();
        waiting.retain(|&entity| {
            let Details {
                rule,
                found,
                frames_waited,
                ..
            } = &mut *props[&entity].details;
            *frames_waited = frames_waited.saturating_add(1);
            if frames_waited > patience {
                let missing = rule
                    .targets()
                    .zip(found)
                    .filter(|(_, found)| found.is_none());
                overdue.extend(
                    missing
                        .filter_map(|(target, _)| {
                            Some((entity, target.entity, target.bone.clone()?))
                        })
                        .next(),
                );
            }
            frames_waited <= patience
        });
        for (prop, owner, name) in overdue {
            let model = self.tree.model(owner, prop);
            let cause = Error::not_found(
                "bone",
                &name,
                model[1..].iter().filter_map(|&bone| self.tree.name(bone)),
            );
            self.report(prop, BindError::NoBone { owner, cause });
        }
    }

    fn report(&mut self, prop: Entity, cause: BindError) {
        let failure = BindFailed { prop, cause };
        log::warn!("{failure}");
        self.failures.write(failure);
    }
}
