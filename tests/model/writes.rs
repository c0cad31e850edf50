//! What each call should do to the naive model, or why it should fail.

use std::collections::BTreeSet;

use bindery::glam::{Affine3A, DAffine3};
use bindery::*;

use crate::common::calls::{CHANNELS, Call, Outcome, SKELETONS, Value};
use crate::common::sorted;
use crate::maths::{self, is_close, is_regular};
use crate::naive::{Naive, Object, base_anchors, counterpart, index, shared};

/// One call, as the scene took it.
pub struct Step<'a> {
    pub before: &'a Scene,
    pub after: &'a Scene,
    pub outcome: Option<&'a Outcome>,
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn matrix(transform: Transform) -> Option<Affine3A> {
    let Transform {
        translation,
        rotation,
        scale,
    } = transform;
    require(translation.is_finite() && rotation.length() > 0.0)?;
    Some(Affine3A::from_scale_rotation_translation(
        scale,
        rotation.normalize(),
        translation,
    ))
}

fn pose(transforms: &[Transform], in_model_space: bool) -> Option<Vec<(DAffine3, bool)>> {
    transforms
        .iter()
        .map(|&transform| Some((matrix(transform)?.as_daffine3(), in_model_space)))
        .collect()
}

fn weights_are_valid(weights: &[f32]) -> bool {
    weights.iter().all(|&weight| weight >= 0.0) && weights.iter().any(|&weight| weight > 0.0)
}

impl Step<'_> {
    /// Whether a solve should work. In doubt, the scene is right.
    fn solvable(&self, frame: Option<DAffine3>) -> Option<()> {
        require(
            frame
                .and_then(|frame| is_regular(frame.matrix3))
                .unwrap_or(self.outcome.is_some()),
        )
    }

    /// The `local` that the scene has solved for, once it is seen to give `world`.
    fn solved(&self, id: ObjectId, frame: Option<DAffine3>, world: Affine3A) -> Affine3A {
        let local = self.after.local(id).unwrap();
        if let Some(frame) =
            frame.filter(|frame| self.outcome.is_some() && is_regular(frame.matrix3) == Some(true))
        {
            assert!(
                is_close(world, frame * local.as_daffine3()),
                "{id} has not stayed at {world}"
            );
        }
        local
    }
}

impl Naive {
    fn object(&mut self, id: ObjectId) -> Option<&mut Object> {
        self.objects.get_mut(&id)
    }

    /// `None` if the call should fail, and then the model may be left half changed.
    pub fn apply(&mut self, call: Call, step: &Step) -> Option<()> {
        match call {
            Call::Spawn(transform) => {
                let local = matrix(transform)?;
                let Some(&Outcome::Spawned(id)) = step.outcome else {
                    return Some(());
                };
                let (lent, flags, values) = ([None; CHANNELS], [None; 32], [None; 4]);
                let object = Object {
                    age: self.spawns,
                    local,
                    binder: None,
                    lent,
                    flags,
                    values,
                    skeleton: None,
                    pose: Vec::new(),
                    drawable: None,
                };
                assert!(self.objects.insert(id, object).is_none());
                self.spawns += 1;
            }
            Call::Despawn(id) => self.despawn(id, step)?,
            Call::SetLocal(id, transform) => self.object(id)?.local = matrix(transform)?,
            Call::SetLocals(ids, transforms) => {
                require(ids.len() == transforms.len())?;
                ids.into_iter()
                    .zip(transforms)
                    .try_for_each(|(id, local)| self.apply(Call::SetLocal(id, local), step))?;
            }
            Call::SetWorld(id, transform) => {
                let (object, world) = (self.object(id)?, matrix(transform)?);
                let frame = object
                    .binder
                    .as_ref()
                    .map_or(Some(DAffine3::IDENTITY), |(binder, _)| {
                        maths::frame(step.before, binder)
                    });
                step.solvable(frame)?;
                object.local = step.solved(id, frame, world);
            }
            Call::Bind(id, binder, mask, place) => {
                self.object(id)?;
                let binder = self.resolved(id, binder)?;
                let local = match place {
                    Place::Snap => Affine3A::IDENTITY,
                    Place::At(offset) => matrix(offset)?,
                    Place::KeepLocal => self.objects[&id].local,
                    Place::KeepWorld => {
                        let frame = maths::frame(step.before, &binder);
                        step.solvable(frame)?;
                        step.solved(id, frame, step.before.world(id).unwrap())
                    }
                };
                let object = self.object(id)?;
                (object.binder, object.local) = (Some((binder, mask)), local);
            }
            Call::Unbind(id) => {
                let object = self.object(id)?;
                (object.binder, object.local) = (None, step.before.world(id).unwrap());
            }
            Call::SetWeights(id, weights) => {
                let Base::Blend(sources) = &mut self.object(id)?.binder.as_mut()?.0.base else {
                    return None;
                };
                require(sources.len() == weights.len() && weights_are_valid(&weights))?;
                sources
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(source, weight)| source.weight = weight);
            }
            Call::BindChannels(id, source, mask, lasting) => {
                require(
                    self.objects.contains_key(&source)
                        && !self.with_dependents(id).contains(&source),
                )?;
                let lent = &mut self.object(id)?.lent;
                (0..CHANNELS)
                    .filter(|bit| mask >> bit & 1 == 1)
                    .for_each(|bit| lent[bit] = Some((source, lasting)));
            }
            Call::UnbindChannels(id, mask) => {
                let lent = &mut self.object(id)?.lent;
                (0..CHANNELS)
                    .filter(|bit| mask >> bit & 1 == 1)
                    .for_each(|bit| lent[bit] = None);
            }
            Call::SetSkeleton(id, skeleton) => self.set_skeleton(id, &SKELETONS[skeleton])?,
            Call::SetPoses(ids, poses) => {
                require(ids.len() == poses.len())?;
                for (id, new) in ids.into_iter().zip(poses) {
                    require(self.skeleton(id)?.bone_count() == new.len())?;
                    self.object(id)?.pose = pose(&new, false)?;
                }
            }
            Call::SetModelPose(id, new) => {
                require(self.skeleton(id)?.bone_count() == new.len())?;
                self.object(id)?.pose = pose(&new, true)?;
            }
            Call::SetBone(id, bone, local) => self.set_bone(
                id,
                self.skeleton(id)?.find(bone).ok()?,
                matrix(local)?.as_daffine3(),
            )?,
            Call::SetBoneWorld(id, bone, world) => {
                let bone = self.skeleton(id)?.find(bone).ok()?;
                let parent = self
                    .skeleton(id)?
                    .parent(bone)
                    .map_or(step.before.world(id), |parent| {
                        step.before.bone_world(id, parent)
                    });
                let parent = parent.unwrap().as_daffine3();
                require(self.worn_on(id, bone).is_none())?;
                step.solvable(Some(parent))?;
                self.set_bone(id, bone, parent.inverse() * matrix(world)?.as_daffine3())?;
            }
            Call::SetFlags(id, flags, value) => {
                let own = &mut self.object(id)?.flags;
                (0..32)
                    .filter(|bit| flags.bits() >> bit & 1 == 1)
                    .for_each(|bit| own[bit] = value);
            }
            Call::SetAttribute(id, value) => {
                let (kind, valid) = match value {
                    Value::Load(_) => (0, true),
                    Value::Distance(distance) => (1, distance.limit() >= 0.0),
                    Value::Clip(clip) => (2, clip.0.min.is_finite()),
                    Value::Material(material) => (3, material.roughness.is_none_or(f32::is_finite)),
                };
                self.object(id).filter(|_| valid)?.values[kind] = Some(value);
            }
            Call::InheritAttribute(id, kind) => self.object(id)?.values[kind] = None,
            Call::SetDrawable(id, drawable) => {
                require(
                    drawable
                        .and_then(|own| own.group)
                        .is_none_or(|leader| self.objects.contains_key(&leader)),
                )?;
                require(
                    drawable
                        .and_then(|own| own.rect)
                        .is_none_or(|rect| rect.min.is_finite()),
                )?;
                self.object(id)?.drawable = drawable;
            }
        }
        Some(())
    }

    pub fn with_dependents(&self, id: ObjectId) -> BTreeSet<ObjectId> {
        self.closure([id].into(), |id| self.sources(id))
    }

    fn resolved(&self, id: ObjectId, mut binder: Binder) -> Option<Binder> {
        let below = self.with_dependents(id);
        for anchor in anchors_mut(&mut binder) {
            require(self.objects.contains_key(&anchor.object) && !below.contains(&anchor.object))?;
            if let Some(bone) = &mut anchor.bone {
                *bone = self
                    .skeleton(anchor.object)?
                    .find(bone.clone())
                    .ok()?
                    .into();
            }
        }
        if let Base::Blend(sources) = &binder.base {
            require(weights_are_valid(
                &sources
                    .iter()
                    .map(|source| source.weight)
                    .collect::<Vec<_>>(),
            ))?;
            require(sources.iter().all(|source| source.offset.is_finite()))?;
        }
        require(
            binder.aim.as_ref().is_none_or(|aim| {
                aim.axis.length() > 0.0 && aim.up.is_none_or(|up| up.is_finite())
            }),
        )?;
        require(
            !binder.shares_pose
                || fits(
                    self.skeleton(id)?,
                    self.skeleton(binder.anchors().next()?.object)?,
                ),
        )?;
        Some(binder)
    }

    fn set_skeleton(&mut self, id: ObjectId, new: &Skeleton) -> Option<()> {
        let before = self.clone();
        let object = self.object(id)?;
        object.pose = pose(new.rest_pose(), false)?;
        let Some(old) = object.skeleton.replace(new.clone()) else {
            return Some(());
        };
        for (&other, object) in &mut self.objects {
            let Some((binder, _)) = &mut object.binder else {
                continue;
            };
            for anchor in
                anchors_mut(binder).filter(|anchor| anchor.object == id && anchor.bone.is_some())
            {
                anchor.bone = Some(counterpart(&old, index(anchor)?, new)?.into());
            }
            let worn = (0..object.pose.len())
                .filter(|_| other != id)
                .filter_map(|bone| before.worn_on(other, bone));
            require(
                worn.filter(|&(wearer, _)| wearer == id)
                    .all(|(_, bone)| shared(&old, bone, new).is_some()),
            )?;
        }
        let mut clothes = self
            .objects
            .keys()
            .filter_map(|&other| Some((other, self.binder(other).filter(|b| b.shares_pose)?)));
        require(clothes.all(|(other, binder)| {
            fits(
                self.skeleton(other).unwrap(),
                self.skeleton(base_anchors(binder)[0].object).unwrap(),
            )
        }))
    }

    fn set_bone(&mut self, id: ObjectId, bone: usize, local: DAffine3) -> Option<()> {
        let Object {
            skeleton: Some(skeleton),
            pose,
            ..
        } = self.object(id)?
        else {
            return None;
        };
        let old = pose.clone();
        for below in (0..pose.len()).filter(|&other| old[other].1) {
            let mut above =
                std::iter::successors(skeleton.parent(below), |&parent| skeleton.parent(parent));
            if above.any(|parent| parent == bone) {
                let parent = old[skeleton.parent(below)?].0;
                let rest = matrix(skeleton.rest_pose()[below])?.as_daffine3();
                pose[below] = (
                    if parent.matrix3.determinant() == 0.0 {
                        rest
                    } else {
                        parent.inverse() * old[below].0
                    },
                    false,
                );
            }
        }
        *pose.get_mut(bone)? = (local, false);
        Some(())
    }

    fn despawn(&mut self, id: ObjectId, step: &Step) -> Option<()> {
        self.object(id)?;
        let is_lost = |binder: &Binder, gone: &BTreeSet<ObjectId>| match &binder.base {
            Base::Blend(sources) => !sources
                .iter()
                .any(|source| source.weight > 0.0 && !gone.contains(&source.anchor.object)),
            _ => base_anchors(binder)
                .iter()
                .any(|anchor| gone.contains(&anchor.object)),
        };
        let mut gone = BTreeSet::from([id]);
        for _ in 0..self.objects.len() {
            gone.extend(self.select(|other| {
                self.binder(other)
                    .is_some_and(|b| b.despawns_with_source && is_lost(b, &gone))
            }));
        }
        let released =
            self.select(|other| !gone.contains(&other) && !self.sources(other).is_disjoint(&gone));
        let Some(Outcome::Despawned(outcome)) = step.outcome else {
            return Some(());
        };
        assert_eq!(
            sorted(outcome.removed().iter().copied()),
            Vec::from_iter(gone.clone())
        );
        assert_eq!(
            sorted(outcome.released().iter().copied()),
            Vec::from_iter(released.clone())
        );

        let before = self.clone();
        self.objects.retain(|id, _| !gone.contains(id));
        for (&other, object) in &mut self.objects {
            object
                .drawable
                .iter_mut()
                .for_each(|drawable| _ = drawable.group.take_if(|leader| gone.contains(leader)));
            for channel in 0..CHANNELS {
                match (
                    object.lent[channel].take_if(|(source, _)| gone.contains(source)),
                    channel,
                ) {
                    (Some((_, true)), ..32) => {
                        object.flags[channel] = Some(before.flag(other, channel).0)
                    }
                    (Some((_, true)), 32..36) => {
                        object.values[channel - 32] =
                            before.value(other, channel - 32).map(|(value, _)| value)
                    }
                    _ => {}
                }
            }
            let Some((mut binder, mask)) = object
                .binder
                .take_if(|_| !before.placing_sources(other).is_disjoint(&gone))
            else {
                continue;
            };
            binder.aim.take_if(|aim| gone.contains(&aim.target.object));
            if is_lost(&binder, &gone) || binder.base == Base::World {
                object.binder = binder
                    .aim
                    .map(|aim| (Binder::aiming(aim), crate::common::calls::DEFAULT_MASK));
            } else {
                if let Base::Blend(sources) = &mut binder.base {
                    sources.retain(|source| !gone.contains(&source.anchor.object));
                }
                object.binder = Some((binder, mask));
            }
            let frame = object
                .binder
                .as_ref()
                .map_or(Some(DAffine3::IDENTITY), |(binder, _)| {
                    maths::frame(step.before, binder)
                });
            object.local = step.solved(other, frame, step.before.world(other).unwrap());
        }
        Some(())
    }
}

fn fits(own: &Skeleton, wearer: &Skeleton) -> bool {
    (0..own.bone_count()).any(|bone| shared(own, bone, wearer).is_some())
}

pub fn anchors_mut(binder: &mut Binder) -> impl Iterator<Item = &mut Anchor> {
    let base: Vec<_> = match &mut binder.base {
        Base::Anchor(anchor) => vec![anchor],
        Base::Blend(sources) => sources
            .iter_mut()
            .map(|source| &mut source.anchor)
            .collect(),
        Base::Custom(_, anchors) => anchors.iter_mut().collect(),
        _ => Vec::new(),
    };
    base.into_iter()
        .chain(binder.aim.as_mut().map(|aim| &mut aim.target))
}
