//! A scene that stores only what was written, and answers each read by walking up the ancestors.

use std::collections::{BTreeMap, BTreeSet};

use bindery::glam::{Affine3A, DAffine3, Vec4};
use bindery::*;

use crate::common::calls::{CHANNELS, Load, Mask, Value};

#[derive(Clone)]
pub struct Object {
    pub age: usize,
    pub local: Affine3A,
    /// With bones by index, and what it carries.
    pub binder: Option<(Binder, Mask)>,
    /// By channel: the channel binder's source, and whether it lasts.
    pub lent: [Option<(ObjectId, bool)>; CHANNELS],
    pub flags: [Option<bool>; 32],
    pub values: [Option<Value>; 4],
    pub skeleton: Option<Skeleton>,
    /// Each bone's matrix, and whether that is in model space.
    pub pose: Vec<(DAffine3, bool)>,
    pub drawable: Option<Drawable>,
}

#[derive(Clone, Default)]
pub struct Naive {
    pub objects: BTreeMap<ObjectId, Object>,
    pub spawns: usize,
}

pub fn base_anchors(binder: &Binder) -> Vec<&Anchor> {
    binder
        .anchors()
        .take(binder.anchors().count() - usize::from(binder.aim.is_some()))
        .collect()
}

pub fn index(anchor: &Anchor) -> Option<usize> {
    anchor.bone.as_ref().map(|bone| {
        if let BoneRef::Index(index) = bone {
            *index
        } else {
            unreachable!()
        }
    })
}

/// The bone of `to` that stands for one of `from`.
pub fn counterpart(from: &Skeleton, bone: usize, to: &Skeleton) -> Option<usize> {
    let name = &from.names()[bone];
    let same_place = (to.names().get(bone) == Some(name)).then_some(bone);
    from.find(name).and(to.find(name)).ok().or(same_place)
}

pub fn shared(own: &Skeleton, bone: usize, wearer: &Skeleton) -> Option<usize> {
    counterpart(own, bone, wearer).filter(|&theirs| theirs < wearer.bone_count())
}

impl Naive {
    pub fn binder(&self, id: ObjectId) -> Option<&Binder> {
        self.objects[&id].binder.as_ref().map(|(binder, _)| binder)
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
            let (binder, _) = object
                .binder
                .as_ref()
                .filter(|(_, mask)| mask >> channel & 1 == 1)?;
            let Base::Blend(sources) = &binder.base else {
                return base_anchors(binder).first().map(|anchor| anchor.object);
            };
            let most = sources
                .iter()
                .map(|source| source.weight)
                .fold(0.0, f32::max);
            sources
                .iter()
                .filter(|source| source.weight == most)
                .map(|source| source.anchor.object)
                .min_by_key(|id| self.objects[id].age)
        };
        object.lent[channel]
            .map(|(source, _)| source)
            .or_else(placed)
    }

    /// The value and its supplier.
    pub fn flag(&self, id: ObjectId, bit: usize) -> (bool, Option<ObjectId>) {
        match (self.objects[&id].flags[bit], self.inflow(id, bit)) {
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
            (Value::Clip(a), Some(Value::Clip(b))) => {
                match (Rect {
                    min: a.0.min.max(b.0.min),
                    max: a.0.max.min(b.0.max),
                }) {
                    both if both == b.0 => return inherited,
                    both => Value::Clip(ClipRect(both)),
                }
            }
            (Value::Material(a), Some(Value::Material(b))) => {
                let tint: Vec4 = a.tint * b.tint;
                Value::Material(Material {
                    texture: a.texture.or(b.texture),
                    roughness: a.roughness.or(b.roughness),
                    tint,
                    ..a
                })
            }
            _ => own,
        };
        Some((mixed, id))
    }

    /// A binder that does more than multiply is checked on its own, from the scene's anchors, since
    /// rounding grows fast through aims and blends. Here the walk starts from its result.
    pub fn world(&self, scene: &Scene, id: ObjectId) -> DAffine3 {
        let local = self.objects[&id].local.as_daffine3();
        match self.binder(id) {
            None => local,
            Some(Binder {
                base: Base::Anchor(anchor),
                follow: Follow::Whole,
                aim: None,
                ..
            }) => {
                index(anchor).map_or_else(
                    || self.world(scene, anchor.object),
                    |bone| self.bone(scene, anchor.object, bone),
                ) * local
            }
            Some(_) => scene.world(id).unwrap().as_daffine3(),
        }
    }

    pub fn worn_on(&self, id: ObjectId, bone: usize) -> Option<(ObjectId, usize)> {
        let wearer = self
            .binder(id)
            .filter(|binder| binder.shares_pose)?
            .anchors()
            .next()?
            .object;
        Some((
            wearer,
            shared(self.skeleton(id)?, bone, self.skeleton(wearer)?)?,
        ))
    }

    pub fn bone(&self, scene: &Scene, id: ObjectId, bone: usize) -> DAffine3 {
        let (object, skeleton) = (&self.objects[&id], self.skeleton(id).unwrap());
        let socket = || {
            (
                Affine3A::from(
                    crate::common::at(0.5, 0.4, 0.0).with_rotation(crate::common::rz(40.0)),
                )
                .as_daffine3(),
                false,
            )
        };
        let (matrix, in_model_space) = object.pose.get(bone).copied().unwrap_or_else(socket);
        match (
            self.worn_on(id, bone).filter(|_| bone < object.pose.len()),
            skeleton.parent(bone),
        ) {
            (Some((wearer, theirs)), _) => self.bone(scene, wearer, theirs),
            (None, Some(parent)) if !in_model_space => self.bone(scene, id, parent) * matrix,
            _ => self.world(scene, id) * matrix,
        }
    }
}
