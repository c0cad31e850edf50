//! A scene that stores only what was written, and answers each read by walking up the ancestors.

use std::collections::{BTreeMap, BTreeSet};

use bindery::glam::{Affine3A, DAffine3, DMat3};
use bindery::*;

use crate::bone_binders::OnBone;
use crate::common::calls::{CHANNELS, KINDS, Load, Mask, Value};
use crate::maths::{is_regular, resized};
use crate::time::{Easing, Past};
use crate::waiting::Home;

/// The own transform of an object or a bone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Own {
    Written(Transform),
    Matrix(DAffine3),
    /// Solved for so near to a pole that rounding decides, where no read gives it back.
    Unknown,
}

impl From<Option<DAffine3>> for Own {
    fn from(matrix: Option<DAffine3>) -> Self {
        matrix.map_or(Self::Unknown, Self::Matrix)
    }
}

impl Own {
    /// `None` for a flat matrix that is to be unflattened: it has no one rotation.
    pub fn matrix(self, unflattened: bool) -> Option<DAffine3> {
        match self {
            Self::Written(Transform {
                translation,
                rotation,
                scale,
            }) => {
                let restore = |scale: f32| {
                    if unflattened && scale.abs() < 1e-6 {
                        scale.signum()
                    } else {
                        scale
                    }
                };
                let (scale, rotation) = (
                    scale.map(restore).as_dvec3(),
                    rotation.as_dquat().normalize(),
                );
                Some(DAffine3::from_scale_rotation_translation(
                    scale,
                    rotation,
                    translation.into(),
                ))
            }
            Self::Unknown => None,
            Self::Matrix(matrix) => {
                (!unflattened || is_regular(matrix.matrix3) == Some(true)).then_some(matrix)
            }
        }
    }
}

#[derive(Clone)]
pub struct Object {
    pub id: ObjectId,
    pub age: usize,
    /// While it eases in, its goal.
    pub local: Own,
    pub easing: Option<Easing>,
    /// Where it lags from in this step.
    pub trail: Option<Own>,
    pub past: Past,
    /// With bones by index, but for missing ones, and what it carries.
    pub binder: Option<(Binder, Mask)>,
    pub homes: Vec<Home>,
    /// The place that it takes when its first wait is over.
    pub due: Option<Place>,
    /// For each source of a blend, its weight in what those that are gone ride on.
    pub bears: Vec<f32>,
    /// For each bone of clothing that was put on in place; `None` where rounding decides.
    pub fit: Vec<Option<DAffine3>>,
    /// By channel: the channel binder's source, and whether it lasts.
    pub lent: [Option<(ObjectId, bool)>; CHANNELS],
    pub flags: [Option<bool>; 32],
    pub values: [Option<Value>; KINDS],
    pub skeleton: Option<Skeleton>,
    pub pose: Vec<Own>,
    pub in_model_space: Vec<bool>,
    pub on_bones: Vec<OnBone>,
    pub drawable: Option<Drawable>,
    pub skin: Option<Skin>,
    pub name: Option<&'static str>,
}

impl Object {
    pub fn new(id: ObjectId, age: usize, local: Own) -> Self {
        Self {
            id,
            age,
            local,
            easing: None,
            trail: None,
            past: Past::default(),
            binder: None,
            homes: Vec::new(),
            due: None,
            bears: Vec::new(),
            fit: Vec::new(),
            lent: [None; CHANNELS],
            flags: [None; 32],
            values: [None; KINDS],
            skeleton: None,
            pose: Vec::new(),
            in_model_space: Vec::new(),
            on_bones: Vec::new(),
            drawable: None,
            skin: None,
            name: None,
        }
    }

    pub fn binder(&self) -> Option<&Binder> {
        self.binder.as_ref().map(|(binder, _)| binder)
    }

    pub fn aim(&self) -> Option<&Aim> {
        self.binder()?.aim.as_ref()
    }

    pub fn grip(&self) -> Option<usize> {
        match self.binder()?.grip {
            Some(BoneRef::Index(bone)) => Some(bone),
            _ => None,
        }
    }

    pub fn lags(&self) -> bool {
        self.binder().is_some_and(|binder| binder.half_life > 0.0)
    }

    /// Whether its `local` is its place in the world, before any aim.
    pub fn is_in_world(&self) -> bool {
        self.binder()
            .is_none_or(|binder| binder.base == Base::World && self.grip().is_none())
    }

    pub fn blend(&self) -> &[BlendSource] {
        match self.binder().map(|binder| &binder.base) {
            Some(Base::Blend(sources)) => sources,
            _ => &[],
        }
    }

    /// The anchors that have a say in its frame, with their weights and what they bear.
    pub fn pulling(&self) -> Vec<(&Anchor, [f32; 2])> {
        if self.blend().is_empty() {
            let anchors = self.binder().into_iter().flat_map(base_anchors);
            return anchors.map(|anchor| (anchor, [1.0; 2])).collect();
        }
        let has_riders = self
            .blend()
            .iter()
            .any(|source| source.is_gone() && source.weight > 0.0);
        let here = self
            .blend()
            .iter()
            .zip(&self.bears)
            .filter(|(source, _)| !source.is_gone());
        let pulling =
            here.filter(|(source, bears)| source.weight > 0.0 || has_riders && **bears > 0.0);
        pulling
            .map(|(source, &bears)| (&source.anchor, [source.weight, bears]))
            .collect()
    }
}

#[derive(Clone, Default)]
pub struct Naive {
    pub objects: BTreeMap<ObjectId, Object>,
    pub spawns: usize,
    /// Its seconds, after the first tick.
    pub step: Option<f32>,
}

pub fn base_anchors(binder: &Binder) -> Vec<&Anchor> {
    binder
        .anchors()
        .take(binder.anchors().count() - usize::from(binder.aim.is_some()))
        .collect()
}

pub fn index(anchor: &Anchor) -> Option<usize> {
    match anchor.bone {
        Some(BoneRef::Index(index)) => Some(index),
        _ => None,
    }
}

/// The bone of `to` that stands for one of `from`.
pub fn counterpart(from: &Skeleton, bone: usize, to: &Skeleton) -> Option<usize> {
    let name = &from.names()[bone];
    let same_place = (to.names().get(bone) == Some(name)).then_some(bone);
    let mut aliases = from.aliases().filter(|&(_, aliased)| aliased == bone);
    let by_alias = aliases.find_map(|(alias, _)| to.find(alias).ok());
    by_alias
        .or(from.find(name).and(to.find(name)).ok())
        .or(same_place)
}

pub fn shared(own: &Skeleton, bone: usize, wearer: &Skeleton) -> Option<usize> {
    counterpart(own, bone, wearer).filter(|&theirs| theirs < wearer.bone_count())
}

/// A bone or socket, and the bones above it.
pub fn upward(skeleton: &Skeleton, bone: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(bone), |&bone| skeleton.parent(bone))
}

pub fn rest_between(skeleton: &Skeleton, bone: usize, above: Option<usize>) -> DAffine3 {
    let between = upward(skeleton, bone).take_while(|&bone| Some(bone) != above);
    let rests = between.filter_map(|bone| skeleton.rest_pose().get(bone));
    rests.fold(DAffine3::IDENTITY, |below, &rest| {
        Affine3A::from(rest).as_daffine3() * below
    })
}

pub fn rest_scale(skeleton: &Skeleton, bone: usize) -> f64 {
    DMat3::determinant(&rest_between(skeleton, bone, None).matrix3)
        .abs()
        .cbrt()
}

/// The wearer's bone, unless the match is only between the bones that hold the two rigs.
pub fn shared_body_part(own: &Skeleton, bone: usize, wearer: &Skeleton) -> Option<usize> {
    shared(own, bone, wearer).filter(|_| own.names()[bone] != "Armature")
}

impl Naive {
    pub fn binder(&self, id: ObjectId) -> Option<&Binder> {
        self.objects[&id].binder()
    }

    pub fn skeleton(&self, id: ObjectId) -> Option<&Skeleton> {
        self.objects.get(&id)?.skeleton.as_ref()
    }

    pub fn placing_sources(&self, id: ObjectId) -> BTreeSet<ObjectId> {
        self.binder(id)
            .iter()
            .flat_map(|binder| binder.anchors())
            .map(|anchor| anchor.object)
            .collect()
    }

    pub fn sources(&self, id: ObjectId) -> BTreeSet<ObjectId> {
        self.objects[&id]
            .lent
            .iter()
            .flatten()
            .map(|(source, _)| *source)
            .chain(self.placing_sources(id))
            .collect()
    }

    pub fn select(&self, wanted: impl Fn(ObjectId) -> bool) -> BTreeSet<ObjectId> {
        self.objects
            .keys()
            .copied()
            .filter(|&id| wanted(id))
            .collect()
    }

    /// `start`, and all that is reached from it along `sources`, backward.
    pub fn closure(
        &self,
        mut start: BTreeSet<ObjectId>,
        sources: impl Fn(ObjectId) -> BTreeSet<ObjectId>,
    ) -> BTreeSet<ObjectId> {
        while let Some(&id) = self
            .objects
            .keys()
            .find(|&&id| !start.contains(&id) && !sources(id).is_disjoint(&start))
        {
            start.insert(id);
        }
        start
    }

    /// The object that a channel comes from.
    pub fn inflow(&self, id: ObjectId, channel: usize) -> Option<ObjectId> {
        let object = &self.objects[&id];
        let placed = || {
            object
                .binder
                .as_ref()
                .filter(|(_, mask)| mask >> channel & 1 == 1)?;
            let pulling = object.pulling();
            if object.blend().is_empty() {
                return pulling.first().map(|(anchor, _)| anchor.object);
            }
            let is_heaviest =
                |(_, weights): &&(_, [f32; 2])| pulling.iter().all(|(_, other)| other <= weights);
            let heaviest = pulling
                .iter()
                .filter(is_heaviest)
                .map(|(anchor, _)| anchor.object);
            heaviest.min_by_key(|id| self.objects[id].age)
        };
        object.lent[channel]
            .map(|(source, _)| source)
            .or_else(placed)
    }

    /// The value and its supplier.
    pub fn flag(&self, id: ObjectId, bit: usize) -> (bool, Option<ObjectId>) {
        match (self.objects[&id].flags[bit], self.inflow(id, bit)) {
            _ if bit == 0 && self.is_waiting(id) => (false, Some(id)),
            (Some(own), _) => (own, Some(id)),
            (None, Some(source)) => self.flag(source, bit),
            (None, None) => (bit < 4, None),
        }
    }

    /// The value and its supplier.
    pub fn value(&self, id: ObjectId, kind: usize) -> Option<(Value, ObjectId)> {
        let inherited = self
            .inflow(id, 32 + kind)
            .and_then(|source| self.value(source, kind));
        let Some(own) = self.objects[&id].values[kind] else {
            return inherited;
        };
        let mixed = match (own, inherited.map(|(value, _)| value)) {
            (Value::Load(a), Some(Value::Load(b))) => Value::Load(Load(a.0 + b.0)),
            (Value::Distance(a), Some(Value::Distance(b))) if a.limit() >= b.limit() => {
                return inherited;
            }
            (Value::WorldClip(a), Some(Value::WorldClip(b))) => {
                match (Rect {
                    min: a.0.min.max(b.0.min),
                    max: a.0.max.min(b.0.max),
                }) {
                    both if both == b.0 => return inherited,
                    both => Value::WorldClip(WorldClipRect(both)),
                }
            }
            (Value::Material(a), Some(Value::Material(b))) => Value::Material(Material {
                texture: a.texture.or(b.texture),
                roughness: a.roughness.or(b.roughness),
                ..a
            }),
            (Value::Tint(a), Some(Value::Tint(b))) => Value::Tint(Tint {
                color: a.color * b.color,
                opacity: a.opacity * b.opacity,
            }),
            _ => own,
        };
        Some((mixed, id))
    }

    /// The wearer, the bone that a bone of clothing stands on, and its offset there before any fit.
    pub fn worn_on(&self, id: ObjectId, bone: usize) -> Option<(ObjectId, usize, DAffine3)> {
        let binder = self.binder(id).filter(|binder| binder.shares_pose)?;
        let wearer = binder.anchors().next()?.object;
        self.can_wear(id, wearer).then_some(())?;
        let (own, theirs) = (self.skeleton(id)?, self.skeleton(wearer)?);
        let is_part = |&bone: &usize| shared_body_part(own, bone, theirs).is_some();
        let carrier = || {
            upward(own, bone)
                .all(|above| !is_part(&above))
                .then_some(())?;
            let steps_up = |below| upward(own, below).position(|above| above == bone);
            let below = (0..own.bone_count())
                .filter(is_part)
                .filter(|&below| steps_up(below).is_some());
            below.min_by_key(|&below| (steps_up(below), &own.names()[below]))
        };
        let by_name = shared(own, bone, theirs).map(|_| bone).or_else(carrier)?;
        let on = shared(own, by_name, theirs)?;
        let units = match binder.follow {
            Follow::TrueSize => rest_scale(own, by_name) / rest_scale(theirs, on),
            _ => 1.0,
        };
        let offset =
            resized(DAffine3::IDENTITY, units) * rest_between(own, by_name, Some(bone)).inverse();
        Some((wearer, on, offset))
    }

    /// The object whose pose deforms this one's skin.
    pub fn poser(&self, id: ObjectId) -> Option<ObjectId> {
        let under = match self.binder(id) {
            Some(Binder {
                base: Base::Anchor(Anchor { object, bone: None }),
                moved_by: None,
                ..
            }) => Some(*object),
            _ => None,
        };
        [id].into_iter()
            .chain(under)
            .find(|&id| self.skeleton(id).is_some())
    }
}
