//! The component, as plain data.

use std::borrow::Cow;

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use glam::{Affine3A, Vec3};

use crate::values::blend::Presence;
use crate::values::error::check_length;
use crate::{Aim, Anchor, Binder, BlendSource, Flags, Follow, Place, Up};

/// An entity, or a bone below it. It converts from `entity` and from `(entity, "hand")`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The entity. Its despawn ends the binder; that of a bone below it does not.
    pub entity: Entity,
    /// The exact `Name` of one of its `ChildOf` descendants, or `None` for the entity itself.
    pub bone: Option<Cow<'static, str>>,
}

impl From<Entity> for Target {
    fn from(entity: Entity) -> Self {
        Self { entity, bone: None }
    }
}

impl<B: Into<Cow<'static, str>>> From<(Entity, B)> for Target {
    fn from((entity, bone): (Entity, B)) -> Self {
        Self {
            entity,
            bone: Some(bone.into()),
        }
    }
}

/// Places this entity, the prop, on another entity or on a bone: `GlobalTransform = anchor × Transform`.
///
/// The prop takes its place and visibility from there, and neither from its `ChildOf` parent, which
/// it keeps. Insert the component again to re-bind. Removing it rewrites `Transform` at once, so
/// that the prop stays where it was last placed.
///
/// Until every bone has loaded, the prop stays where it is and inherits "hidden". A binder that
/// cannot work is reported as [`BindFailed`](super::BindFailed). Binding costs the target's ancestors,
/// and one walk over its descendants to find a bone.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility)]
#[must_use]
pub struct BoundTo {
    pub(super) rule: Rule,
    /// One for each of `rule.sources`.
    pub(super) weights: Vec<f32>,
    /// Taken once it is applied, so that finding a bone again keeps the prop's `Transform`.
    pub(super) place: Option<Place>,
}

/// The part of a binder that cannot change without binding anew.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Rule {
    /// Empty if the binder only aims.
    pub sources: Vec<Source>,
    pub is_blend: bool,
    pub follow: Follow,
    /// The target, the axis and the up.
    pub aim: Option<(Target, Vec3, Up)>,
    pub ignores_visibility: bool,
    pub despawns_with_source: bool,
}

/// A [`BlendSource`] in terms of entities, without its weight.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Source {
    /// `None` once it is gone.
    pub target: Option<Target>,
    pub offset: Affine3A,
    pub bears: f32,
}

impl Source {
    fn new(target: impl Into<Target>, offset: Transform) -> Self {
        Self {
            target: Some(target.into()),
            offset: offset.compute_affine(),
            bears: 0.0,
        }
    }
}

impl BoundTo {
    fn with(rule: Rule, weights: Vec<f32>) -> Self {
        Self {
            rule,
            weights,
            place: Some(Place::KeepLocal),
        }
    }

    /// Follows one entity or bone, with the prop's `Transform` as the offset.
    pub fn new(target: impl Into<Target>) -> Self {
        Self::with(
            Rule {
                sources: vec![Source::new(target, Transform::IDENTITY)],
                ..Rule::default()
            },
            vec![1.0],
        )
    }

    /// Follows the weighted mean of several targets, each given with an offset and a weight.
    /// Visibility comes from the heaviest.
    pub fn blend(sources: impl IntoIterator<Item = (impl Into<Target>, Transform, f32)>) -> Self {
        let (sources, weights) = sources
            .into_iter()
            .map(|(target, offset, weight)| (Source::new(target, offset), weight))
            .unzip();
        Self::with(
            Rule {
                sources,
                is_blend: true,
                ..Rule::default()
            },
            weights,
        )
    }

    /// Only [aims](Self::aim). The prop's `ChildOf` parent, if it has one, is its source.
    pub fn aiming(target: impl Into<Target>, axis: Vec3, up: Option<Vec3>) -> Self {
        Self::with(Rule::default(), Vec::new()).aim(target, axis, up)
    }

    /// Says what becomes of the prop's `Transform` in the frame that the binder first takes hold.
    /// The default is [`Place::KeepLocal`], as with `ChildOf`.
    pub fn place(self, place: Place) -> Self {
        Self {
            place: Some(place),
            ..self
        }
    }

    /// Takes only part of each source's transform. A bone's owner is the entity named with it.
    pub fn follow(mut self, follow: Follow) -> Self {
        self.rule.follow = follow;
        self
    }

    /// Turns the prop's `axis` toward `target` after placing it. It stays upright toward `up`, a
    /// direction in the world, or without one keeps the up that it had; see [`Up`].
    pub fn aim(mut self, target: impl Into<Target>, axis: Vec3, up: Option<Vec3>) -> Self {
        self.rule.aim = Some((target.into(), axis, up.map_or(Up::Own, Up::World)));
        self
    }

    /// Makes the [`aim`](Self::aim) set before take the shortest turn, as a sprite needs.
    pub fn shortest_turn(mut self) -> Self {
        if let Some((.., up)) = &mut self.rule.aim {
            *up = Up::Free;
        }
        self
    }

    /// Leaves the prop visible unless its own `Visibility` hides it.
    pub fn ignore_visibility(mut self) -> Self {
        self.rule.ignores_visibility = true;
        self
    }

    /// Despawns the prop with its source entity, or with the last of a blend's sources that have
    /// weight. Never with a named bone or an aim's target.
    pub fn despawn_with_source(mut self) -> Self {
        self.rule.despawns_with_source = true;
        self
    }

    /// Sets a blend's weights, one for each source, despawned or not. It is cheap enough
    /// for every frame. Fails on another length; the values are checked with the rest of the binder.
    pub fn set_weights(&mut self, weights: &[f32]) -> crate::Result<()> {
        check_length("weights", self.weights.len(), weights.len())?;
        self.weights.copy_from_slice(weights);
        Ok(())
    }

    /// Every target that has not been despawned: the sources in order, then the aim's.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.rule.targets()
    }

    /// The scene's form of this binder. `sources` holds one anchor for each source that is not gone,
    /// or the parent's.
    pub(super) fn binder(&self, sources: &[Anchor], target: Option<Anchor>) -> Binder {
        let rule = &self.rule;
        let mut binder = match sources {
            _ if rule.is_blend => Binder::blend(self.blend_sources(sources)),
            [anchor, ..] => Binder::to(anchor.clone()),
            [] => Binder::on(crate::Base::World),
        };
        binder.aim = rule
            .aim
            .as_ref()
            .zip(target)
            .map(|(&(_, axis, up), target)| Aim {
                target,
                axis: Some(axis),
                up,
                limit: None,
            });
        binder.follow = rule.follow;
        if rule.ignores_visibility {
            binder.except(Flags::VISIBLE)
        } else {
            binder
        }
    }

    fn blend_sources(&self, anchors: &[Anchor]) -> impl Iterator<Item = BlendSource> {
        let mut anchors = anchors.iter().cloned();
        let weighted = self.rule.sources.iter().zip(&self.weights);
        weighted.map(move |(source, &weight)| {
            let anchor = source.target.as_ref().and_then(|_| anchors.next());
            let presence = Presence::Here {
                bears: source.bears,
            };
            let here = anchor.map(|anchor| BlendSource {
                presence,
                ..BlendSource::new(anchor, weight)
            });
            here.unwrap_or_else(|| BlendSource::gone(weight))
                .offset(source.offset)
        })
    }
}

impl Rule {
    /// Of the sources that are not gone.
    pub fn source_targets(&self) -> impl Iterator<Item = &Target> {
        self.sources.iter().flat_map(|source| &source.target)
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.source_targets()
            .chain(self.aim.iter().map(|(target, ..)| target))
    }
}
