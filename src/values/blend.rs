//! The sources of a blend, as plain data.

use glam::Affine3A;

use super::bone::Anchor;
use super::id::ObjectId;

/// One anchor of a blend.
#[derive(Clone, Debug, PartialEq)]
pub struct BlendSource {
    /// Where it pulls toward. Once that [is gone](Self::is_gone), an id that no object has.
    pub anchor: Anchor,
    /// The object's place relative to the anchor, if this source had all the weight.
    pub offset: Affine3A,
    /// Its share, relative to the others. Not negative.
    pub weight: f32,
    pub(crate) presence: Presence,
}

/// A source that is gone rides on the mean of the others, and its offset counts from there. That
/// mean has weights of its own, so that a change of the blend's does not move it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    /// With its weight in that mean. If none has any, those that are gone stand in the world.
    Here {
        bears: f32,
    },
    Gone,
}

impl BlendSource {
    /// A source without an offset.
    pub fn new(anchor: impl Into<Anchor>, weight: f32) -> Self {
        Self {
            anchor: anchor.into(),
            offset: Affine3A::IDENTITY,
            weight,
            presence: Presence::Here { bears: 0.0 },
        }
    }

    pub(crate) fn gone(weight: f32) -> Self {
        Self {
            presence: Presence::Gone,
            ..Self::new(ObjectId::default(), weight)
        }
    }

    /// The same, with an offset.
    #[must_use]
    pub fn offset(self, offset: impl Into<Affine3A>) -> Self {
        Self {
            offset: offset.into(),
            ..self
        }
    }

    /// Whether its object was despawned. It then keeps its weight and its place in the list, and
    /// rides on the others from where it was.
    #[inline]
    pub fn is_gone(&self) -> bool {
        self.presence == Presence::Gone
    }

    /// Its weight in the mean that those which are gone ride on.
    #[inline]
    pub(crate) fn bears(&self) -> f32 {
        match self.presence {
            Presence::Here { bears } => bears,
            Presence::Gone => 0.0,
        }
    }
}

/// The sources whose anchor has a say in the result.
pub(crate) fn pulling(sources: &[BlendSource]) -> impl Iterator<Item = &BlendSource> {
    let has_riders = sources
        .iter()
        .any(|source| source.is_gone() && source.weight > 0.0);
    let here = sources.iter().filter(|source| !source.is_gone());
    here.filter(move |source| source.weight > 0.0 || has_riders && source.bears() > 0.0)
}

/// Marks the sources on objects that go, and puts all that are gone right on the mean of the rest.
pub(crate) fn let_go(sources: &mut [BlendSource], goes: impl Fn(ObjectId) -> bool) {
    for source in &mut *sources {
        if source.is_gone() || goes(source.anchor.object) {
            *source = BlendSource::gone(source.weight);
        }
    }
    if sources
        .iter()
        .any(|source| !source.is_gone() && source.weight > 0.0)
    {
        for source in sources.iter_mut().filter(|source| !source.is_gone()) {
            source.presence = Presence::Here {
                bears: source.weight,
            };
        }
    }
}
