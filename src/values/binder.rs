//! Placing binders, as plain data.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::bone::{Anchor, BoneRef};
use super::channels::Channels;
use super::id::ObjectId;
use crate::math::transform::Transform;

/// Says where an object is: `world = frame × local`, where the frame comes from other objects.
///
/// It is plain data until [`Scene::bind`](crate::Scene::bind) checks and applies it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Binder {
    /// What the object is placed on.
    pub base: Base,
    /// How much of each anchor's transform it takes.
    pub follow: Follow,
    /// What it turns toward, once it is placed.
    pub aim: Option<Aim>,
    /// What it carries from its source: the only anchor, a blend's heaviest, or a custom binder's first.
    pub channels: Channels,
    /// See [`despawn_with_source`](Self::despawn_with_source).
    pub despawns_with_source: bool,
    /// See [`share_pose`](Self::share_pose).
    pub shares_pose: bool,
}

/// What a [`Binder`] places its object on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Base {
    /// Nothing: the binder only aims.
    World,
    /// One anchor.
    Anchor(Anchor),
    /// A weighted mean of several.
    Blend(Vec<BlendSource>),
    /// The user's rule, and the anchors that it is given.
    Custom(Arc<dyn CustomBinder>, Vec<Anchor>),
}

/// How much of an anchor's transform a binder takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Follow {
    /// All of it, scale and shear included.
    #[default]
    Whole,
    /// Position and rotation. A mirror counts as a scale along X, and a bone scaled to zero still
    /// has the rotation of its pose.
    Rigid,
    /// As `Rigid`, with the scale of the skeleton's object: a metre-long sword on a centimetre rig.
    OwnerScale,
    /// Position and the turn about +Y, never a tilt: a chase camera.
    Heading,
    /// Position alone, so that `local` is in world axes: a name plate.
    Position,
}

/// What a bind does with the object's `local`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Sets it to identity, so that the object jumps onto its anchor.
    Snap,
    /// Sets it to this offset.
    At(Transform),
    /// Leaves it, so that a grip survives the move from hand to back.
    KeepLocal,
    /// Solves for it, so that the object stays where it is (an aim still turns it).
    /// Fails if the anchor is singular.
    KeepWorld,
}

/// One anchor of a blend.
#[derive(Clone, Debug, PartialEq)]
pub struct BlendSource {
    /// Where it pulls toward.
    pub anchor: Anchor,
    /// The object's place relative to the anchor, if this source had all the weight.
    pub offset: Affine3A,
    /// Its share, relative to the others. Not negative.
    pub weight: f32,
}

impl BlendSource {
    /// A source without an offset.
    pub fn new(anchor: impl Into<Anchor>, weight: f32) -> Self {
        Self {
            anchor: anchor.into(),
            offset: Affine3A::IDENTITY,
            weight,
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
}

/// Turns an object toward a target. A target at the object's own position leaves it as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Aim {
    /// What it points at. Nothing is inherited from there.
    pub target: Anchor,
    /// The object's own axis that points there.
    pub axis: Vec3,
    /// A world direction that the object's +Y rolls toward (its +Z, if `axis` is along Y).
    /// Without one, or while the target lies along it, the object takes the shortest turn.
    pub up: Option<Vec3>,
}

impl Aim {
    /// Points -Z at `target` by the shortest turn.
    pub fn at(target: impl Into<Anchor>) -> Self {
        Self {
            target: target.into(),
            axis: Vec3::NEG_Z,
            up: None,
        }
    }

    /// The same, with another axis.
    #[must_use]
    pub fn axis(self, axis: Vec3) -> Self {
        Self { axis, ..self }
    }

    /// The same, kept upright.
    #[must_use]
    pub fn up(self, up: Vec3) -> Self {
        Self {
            up: Some(up),
            ..self
        }
    }
}

/// A way to follow of the user's own; see [`Binder::custom`].
pub trait CustomBinder: Any + Send + Sync {
    /// The frame that the object's `local` is relative to, from the world transforms of the
    /// binder's anchors. It must depend on nothing but them and `self`.
    ///
    /// If the result is not finite, the object stands at its `local`, and
    /// [`Changes::failed`](crate::Changes::failed) lists it.
    fn frame(&self, anchors: &[Affine3A]) -> Affine3A;

    /// The type's name, for messages.
    #[doc(hidden)]
    fn type_name(&self) -> &'static str {
        std::any::type_name::<Self>()
    }
}

impl fmt::Debug for dyn CustomBinder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.type_name())
    }
}

/// A custom rule equals only itself.
impl PartialEq for dyn CustomBinder {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self, other)
    }
}

impl Binder {
    #[inline]
    pub(crate) fn on(base: Base) -> Self {
        let (follow, channels) = (Follow::Whole, Channels::DEFAULT);
        Self {
            base,
            follow,
            aim: None,
            channels,
            despawns_with_source: false,
            shares_pose: false,
        }
    }

    /// Follows one object, bone or socket.
    #[inline]
    pub fn to(anchor: impl Into<Anchor>) -> Self {
        Self::on(Base::Anchor(anchor.into()))
    }

    /// Follows the weighted mean of several anchors, whatever their order.
    /// [`Scene::set_weights`](crate::Scene::set_weights) changes the weights.
    pub fn blend(sources: impl IntoIterator<Item = BlendSource>) -> Self {
        Self::on(Base::Blend(sources.into_iter().collect()))
    }

    /// Follows what `rule` computes from `anchors`, which it is given in this order.
    pub fn custom(rule: impl CustomBinder, anchors: impl IntoIterator<Item: Into<Anchor>>) -> Self {
        Self::on(Base::Custom(
            Arc::new(rule),
            anchors.into_iter().map(Into::into).collect(),
        ))
    }

    /// Only aims: the object stays at its `local`, in world space.
    pub fn aiming(aim: Aim) -> Self {
        Self::on(Base::World).aim(aim)
    }

    /// Moves the anchor to a bone or socket of its object. With several anchors, it moves each;
    /// on a binder that only aims, the target.
    #[inline(always)]
    pub fn bone<'a>(mut self, bone: impl Into<BoneRef<'a>>) -> Self {
        let bone = Some(bone.into().into_owned());
        match (&mut self.base, &mut self.aim) {
            (Base::Anchor(anchor), _) | (Base::World, Some(Aim { target: anchor, .. })) => {
                anchor.bone = bone
            }
            (base, _) => base.set_bones(bone),
        }
        self
    }

    /// Takes only part of each anchor's transform.
    pub fn follow(self, follow: Follow) -> Self {
        Self { follow, ..self }
    }

    /// Turns the object toward a target after placing it.
    pub fn aim(self, aim: Aim) -> Self {
        Self {
            aim: Some(aim),
            ..self
        }
    }

    /// Carries the transform and these channels, no others.
    pub fn only(self, channels: impl Into<Channels>) -> Self {
        Self {
            channels: Channels::TRANSFORM | channels,
            ..self
        }
    }

    /// Does not carry these channels.
    pub fn except(self, channels: impl Into<Channels>) -> Self {
        Self {
            channels: self.channels - channels,
            ..self
        }
    }

    /// Carries these channels too, such as the [`Material`](crate::Material).
    pub fn also(self, channels: impl Into<Channels>) -> Self {
        Self {
            channels: self.channels | channels,
            ..self
        }
    }

    /// Despawns the object where it would otherwise be let go: with its source, with a blend's last
    /// source that has weight, or with any anchor of a custom binder. Never with an aim's target.
    #[inline]
    pub fn despawn_with_source(self) -> Self {
        Self {
            despawns_with_source: true,
            ..self
        }
    }

    /// For clothing: each bone of the object stands where the source's bone of that name does. Other
    /// bones follow their parents. The object has its own pose again when the binder goes.
    pub fn share_pose(self) -> Self {
        Self {
            shares_pose: true,
            ..self
        }
    }

    /// Every anchor: those of the base in order, then the aim's target.
    pub fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        self.base
            .anchors()
            .chain(self.aim.as_ref().map(|aim| &aim.target))
    }

    pub(crate) fn anchors_mut(&mut self) -> impl Iterator<Item = &mut Anchor> {
        self.base
            .anchors_mut()
            .chain(self.aim.as_mut().map(|aim| &mut aim.target))
    }

    /// The anchor of a binder that follows it whole and has no option but the despawn policy.
    #[inline]
    pub(crate) fn as_simple(&self) -> Option<&Anchor> {
        let simple = self.follow == Follow::Whole && self.aim.is_none() && !self.shares_pose;
        match &self.base {
            Base::Anchor(anchor) if simple && self.channels.is_default() => Some(anchor),
            _ => None,
        }
    }

    /// What is left of the binder when some objects go.
    pub(crate) fn without(mut self, gone: impl Fn(ObjectId) -> bool) -> Option<Self> {
        self.aim.take_if(|aim| gone(aim.target.object));
        if self.base.is_lost(&gone) {
            return self.aim.map(Self::aiming);
        }
        if let Base::Blend(sources) = &mut self.base {
            sources.retain(|source| !gone(source.anchor.object));
        }
        (self.base != Base::World || self.aim.is_some()).then_some(self)
    }
}

impl Base {
    pub(crate) fn anchors(&self) -> impl Iterator<Item = &Anchor> {
        let (plain, blended): (&[Anchor], &[BlendSource]) = match self {
            Self::World => (&[], &[]),
            Self::Anchor(anchor) => (std::slice::from_ref(anchor), &[]),
            Self::Blend(sources) => (&[], sources),
            Self::Custom(_, anchors) => (anchors, &[]),
        };
        plain
            .iter()
            .chain(blended.iter().map(|source| &source.anchor))
    }

    fn anchors_mut(&mut self) -> impl Iterator<Item = &mut Anchor> {
        let (plain, blended): (&mut [Anchor], &mut [BlendSource]) = match self {
            Self::World => (&mut [], &mut []),
            Self::Anchor(anchor) => (std::slice::from_mut(anchor), &mut []),
            Self::Blend(sources) => (&mut [], sources),
            Self::Custom(_, anchors) => (anchors, &mut []),
        };
        plain
            .iter_mut()
            .chain(blended.iter_mut().map(|source| &mut source.anchor))
    }

    #[cold]
    fn set_bones(&mut self, bone: Option<BoneRef<'static>>) {
        self.anchors_mut()
            .for_each(|anchor| anchor.bone.clone_from(&bone));
    }

    /// Whether it cannot carry on without the objects that go.
    pub(crate) fn is_lost(&self, gone: impl Fn(ObjectId) -> bool) -> bool {
        match self {
            Self::Blend(sources) => sources
                .iter()
                .all(|source| source.weight == 0.0 || gone(source.anchor.object)),
            _ => self.anchors().any(|anchor| gone(anchor.object)),
        }
    }
}
