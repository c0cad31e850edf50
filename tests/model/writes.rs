//! What each call should do to the naive model, or why it should fail.

use std::collections::BTreeSet;

use bindery::glam::{Affine3A, DAffine3};
use bindery::*;

use crate::common::calls::{CHANNELS, Call, DEFAULT_MASK, KINDS, Outcome, SKELETONS, SKINS, Value};
use crate::common::sorted;
use crate::maths::{Eye, is_close, is_regular};
use crate::naive::*;

/// One call, as the scene took it.
pub struct Step<'a> {
    pub before: &'a Scene,
    pub after: &'a Scene,
    pub outcome: Option<&'a Outcome>,
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn written(transform: Transform) -> Option<Own> {
    require(transform.translation.is_finite() && transform.rotation.length() > 0.0)?;
    Some(Own::Written(transform))
}

fn pose(transforms: &[Transform]) -> Option<Vec<Own>> {
    transforms.iter().copied().map(written).collect()
}

/// What a scene has solved for: flat, it may have kept a rotation that the matrix lacks.
fn solved_as(matrix: Affine3A, parts: Transform) -> Own {
    let is_flat = matrix.y_axis.length() == 0.0 || matrix.z_axis.length() == 0.0;
    if is_flat && Affine3A::from(parts) == matrix {
        Own::Written(parts)
    } else {
        Own::Matrix(matrix.as_daffine3())
    }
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
    fn solved(&self, id: ObjectId, frame: Option<DAffine3>, world: Affine3A) -> Own {
        let local = self.after.local(id).unwrap();
        if let Some(frame) =
            frame.filter(|frame| self.outcome.is_some() && is_regular(frame.matrix3) == Some(true))
        {
            assert!(
                is_close(world, frame * local.as_daffine3()),
                "{id} has not stayed at {world}"
            );
        }
        solved_as(local, self.after.local_transform(id).unwrap())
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
                let object = Object::new(self.spawns, written(transform)?);
                let Some(&Outcome::Spawned(id)) = step.outcome else {
                    return Some(());
                };
                assert!(self.objects.insert(id, object).is_none());
                self.spawns += 1;
            }
            Call::Despawn(id) => self.despawn(id, step)?,
            Call::SetLocal(id, transform) => self.object(id)?.local = written(transform)?,
            Call::SetLocals(ids, transforms) => {
                require(ids.len() == transforms.len())?;
                ids.into_iter()
                    .zip(transforms)
                    .try_for_each(|(id, local)| self.apply(Call::SetLocal(id, local), step))?;
            }
            Call::SetWorld(id, transform) => {
                let mut local = written(transform)?;
                let object = self.objects.get(&id)?;
                if object
                    .binder()
                    .is_some_and(|binder| binder.base != Base::World)
                {
                    let frame = Eye::new(step.before, self).frame(object);
                    step.solvable(frame)?;
                    local = step.solved(id, frame, transform.into());
                }
                self.object(id)?.local = local;
            }
            Call::Bind(id, binder, mask, place) => self.bind(id, binder, mask, place, step)?,
            Call::Unbind(id) => {
                if self.object(id)?.binder.is_some() {
                    let before = self.clone();
                    self.drop_in_place(id, &before, step);
                }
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
                    self.set_pose(id, pose(&new)?, false)?;
                }
            }
            Call::SetModelPose(id, new) => {
                require(self.skeleton(id)?.bone_count() == new.len())?;
                let matrices = pose(&new)?
                    .into_iter()
                    .map(|own| own.matrix(false).map(Own::Matrix));
                self.set_pose(id, matrices.collect::<Option<_>>()?, true)?;
            }
            Call::SetBone(id, bone, local) => self.set_bone(
                id,
                self.skeleton(id)?.find(bone).ok()?,
                written(local)?,
                step,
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
                require(
                    bone < self.skeleton(id)?.bone_count() && self.worn_on(id, bone).is_none(),
                )?;
                let local = parent.inverse() * written(world)?.matrix(false)?;
                step.solvable(Some(parent))?;
                let parts = step.after.bone_transform(id, bone).unwrap();
                let is_whole_flat = world.scale == glam::Vec3::ZERO;
                self.set_bone(
                    id,
                    bone,
                    if is_whole_flat {
                        Own::Written(parts)
                    } else {
                        Own::Matrix(local)
                    },
                    step,
                )?;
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
                    Value::Tint(tint) => (4, tint.opacity <= 1.0),
                    Value::WorldClip(clip) => (5, clip.0.min.is_finite()),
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
                let leader = |&member: &ObjectId| {
                    self.objects[&member]
                        .drawable?
                        .group
                        .filter(|&leader| leader != member)
                };
                let new = drawable
                    .and_then(|own| own.group)
                    .filter(|&leader| leader != id);
                require(std::iter::successors(new, leader).all(|outer| outer != id))?;
                self.object(id)?.drawable = drawable;
            }
            Call::SetSkin(id, skin) => self.object(id)?.skin = skin.map(|skin| SKINS[skin].clone()),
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
        if let Some(aim) = &binder.aim {
            require(aim.axis.is_none_or(|axis| axis.length() > 0.0))?;
            require(!matches!(aim.up, Up::World(up) if !up.is_finite()))?;
        }
        if let Some(bone) = binder.moved_by.take() {
            let anchor = binder.anchors().next()?;
            let skeleton = self.skeleton(anchor.object)?;
            binder.moved_by = Some(moving(skeleton, skeleton.find(bone).ok()?, anchor)?);
        }
        require(
            !binder.shares_pose
                || fits(
                    self.skeleton(id)?,
                    self.skeleton(binder.anchors().next()?.object)?,
                ),
        )?;
        Some(binder)
    }

    fn bind(
        &mut self,
        id: ObjectId,
        binder: Binder,
        mask: u64,
        place: Place,
        step: &Step,
    ) -> Option<()> {
        self.object(id)?;
        let binder = self.resolved(id, binder)?;
        let object = self.object(id)?;
        if !(binder.shares_pose && place == Place::KeepLocal) {
            object.fit.clear();
        }
        let was_free = object.binder.is_none();
        let only_aims = binder.base == Base::World;
        object.binder = Some((binder, mask));
        object.bears = vec![0.0; object.blend().len()];
        match place {
            Place::Snap => object.local = Own::Written(Transform::IDENTITY),
            Place::At(offset) => object.local = written(offset)?,
            Place::KeepLocal | Place::Hold => {}
            Place::KeepWorld if was_free && only_aims => {}
            Place::KeepWorld => {
                let frame = Eye::new(step.before, self).frame(&self.objects[&id]);
                step.solvable(frame)?;
                let fit = self.fit_in_place(id, step.before);
                let object = self.object(id)?;
                object.local = step.solved(id, frame, step.before.world(id).unwrap());
                object.fit = fit;
            }
        }
        Some(())
    }

    fn fit_in_place(&self, id: ObjectId, scene: &Scene) -> Vec<Option<DAffine3>> {
        let fit = |bone| {
            let Some((wearer, theirs, offset)) = self.worn_on(id, bone) else {
                return Some(DAffine3::IDENTITY);
            };
            let unfitted = scene.bone_world(wearer, theirs).unwrap().as_daffine3() * offset;
            let own = scene.bone_world(id, bone).unwrap().as_daffine3();
            Some(if is_regular(unfitted.matrix3)? {
                unfitted.inverse() * own
            } else {
                DAffine3::IDENTITY
            })
        };
        let is_clothing = self.binder(id).is_some_and(|binder| binder.shares_pose);
        (0..self.objects[&id].pose.len())
            .filter(|_| is_clothing)
            .map(fit)
            .collect()
    }

    /// Checks that an object which has lost its binder stands, and is turned, as it was.
    fn drop_in_place(&mut self, id: ObjectId, before: &Self, step: &Step) {
        let world = step.before.world(id).unwrap();
        let local = step.solved(id, Some(DAffine3::IDENTITY), world);
        let rotation = Eye::new(step.before, before).rotation(|eye| eye.at(id, None));
        if let Some(rotation) = rotation.filter(|_| world.matrix3 == glam::Mat3A::ZERO) {
            let kept = Affine3A::from_quat(step.after.local_transform(id).unwrap().rotation);
            assert!(
                is_close(kept, DAffine3::from_mat3(rotation)),
                "{id} has lost its rotation"
            );
        }
        let object = self.objects.get_mut(&id).unwrap();
        (object.binder, object.local) = (None, local);
        object.fit.clear();
    }

    fn set_pose(&mut self, id: ObjectId, pose: Vec<Own>, in_model_space: bool) -> Option<()> {
        let object = self.object(id)?;
        object.in_model_space = vec![in_model_space; pose.len()];
        object.pose = pose;
        Some(())
    }

    fn set_skeleton(&mut self, id: ObjectId, new: &Skeleton) -> Option<()> {
        let before = self.clone();
        self.set_pose(id, pose(new.rest_pose())?, false)?;
        let object = self.object(id)?;
        let Some(old) = object.skeleton.replace(new.clone()) else {
            return Some(());
        };
        if !object.fit.is_empty() {
            let moved_over = |bone| {
                let Some(then) = shared(new, bone, &old) else {
                    return Some(DAffine3::IDENTITY);
                };
                let mut fit = object.fit[then]?;
                fit.translation *= rest_scale(&old, then) / rest_scale(new, bone);
                Some(fit)
            };
            object.fit = (0..new.bone_count()).map(moved_over).collect();
        }
        for (&other, object) in &mut self.objects {
            let Some((binder, _)) = &mut object.binder else {
                continue;
            };
            for anchor in
                anchors_mut(binder).filter(|anchor| anchor.object == id && anchor.bone.is_some())
            {
                anchor.bone = Some(counterpart(&old, index(anchor)?, new)?.into());
            }
            if let (Base::Anchor(anchor), Some(BoneRef::Index(bone))) =
                (&binder.base, &binder.moved_by)
                && anchor.object == id
            {
                binder.moved_by =
                    shared(&old, *bone, new).and_then(|bone| moving(new, bone, anchor));
            }
            let worn = (0..object.pose.len())
                .filter(|_| other != id)
                .filter_map(|bone| before.worn_on(other, bone));
            require(
                worn.filter(|worn| worn.0 == id)
                    .all(|worn| shared(&old, worn.1, new).is_some()),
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

    fn set_bone(&mut self, id: ObjectId, bone: usize, local: Own, step: &Step) -> Option<()> {
        let Object {
            skeleton: Some(skeleton),
            pose,
            in_model_space,
            ..
        } = self.object(id)?
        else {
            return None;
        };
        require(bone < pose.len())?;
        let old = pose.clone();
        for below in
            (0..pose.len()).filter(|&below| upward(skeleton, below).any(|above| above == bone))
        {
            if std::mem::take(&mut in_model_space[below]) && below != bone {
                let parent = old[skeleton.parent(below)?].matrix(false)?;
                let own = old[below].matrix(false)?;
                pose[below] = match is_regular(parent.matrix3) {
                    Some(false) => Own::Written(skeleton.rest_pose()[below]),
                    _ if own.matrix3 == glam::DMat3::ZERO => {
                        Own::Written(step.after.bone_transform(id, below).unwrap())
                    }
                    _ => Own::Matrix(parent.inverse() * own),
                };
            }
        }
        pose[bone] = local;
        Some(())
    }

    fn despawn(&mut self, id: ObjectId, step: &Step) -> Option<()> {
        self.object(id)?;
        let is_lost = |object: &Object, gone: &BTreeSet<ObjectId>| {
            let anchors = object.binder().map_or(Vec::new(), base_anchors);
            let is_held_up = object
                .pulling()
                .iter()
                .any(|(anchor, _)| !gone.contains(&anchor.object));
            anchors.iter().any(|anchor| gone.contains(&anchor.object))
                && (object.blend().is_empty() || !is_held_up)
        };
        let mut gone = BTreeSet::from([id]);
        for _ in 0..self.objects.len() {
            let goes_along = |other| {
                self.binder(other)
                    .is_some_and(|binder| binder.despawns_with_source)
            };
            gone.extend(
                self.select(|other| goes_along(other) && is_lost(&self.objects[&other], &gone)),
            );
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
                    (Some((_, true)), _) if channel < 32 + KINDS => {
                        object.values[channel - 32] =
                            before.value(other, channel - 32).map(|(value, _)| value)
                    }
                    _ => {}
                }
            }
        }
        for other in released
            .into_iter()
            .filter(|&other| !before.placing_sources(other).is_disjoint(&gone))
        {
            self.let_go(other, &gone, &before, step)?;
        }
        Some(())
    }

    /// Leaves an object what is left of its placing binder.
    fn let_go(
        &mut self,
        id: ObjectId,
        gone: &BTreeSet<ObjectId>,
        before: &Self,
        step: &Step,
    ) -> Option<()> {
        let mut object = self.objects[&id].clone();
        let (mut binder, mut mask) = object.binder.take()?;
        let has_lost_aim = binder
            .aim
            .take_if(|aim| gone.contains(&aim.target.object))
            .is_some();
        let all = base_anchors(&binder).len();
        let lost = base_anchors(&binder)
            .iter()
            .filter(|anchor| gone.contains(&anchor.object))
            .count();
        let carries_on = matches!(binder.base, Base::Blend(_)) && (lost < all || lost == 0);
        if binder.base == Base::World || lost > 0 && !carries_on {
            let Some(aim) = binder.aim else {
                self.drop_in_place(id, before, step);
                return Some(());
            };
            (binder, mask) = (Binder::aiming(aim), DEFAULT_MASK);
            object.fit.clear();
        }
        object.binder = Some((binder, mask));
        let eye = Eye::new(step.before, before);
        if carries_on && lost > 0 {
            ride_on_the_rest(id, &mut object, gone, eye, step.after);
        }
        if has_lost_aim || !carries_on {
            object.local = step.solved(id, eye.frame(&object), step.before.world(id).unwrap());
        }
        self.objects.insert(id, object);
        Some(())
    }
}

/// Takes the sources that are gone from the scene, once each is seen to be where it was.
fn ride_on_the_rest(
    id: ObjectId,
    object: &mut Object,
    gone: &BTreeSet<ObjectId>,
    before: Eye,
    after: &Scene,
) {
    let old = &before.naive.objects[&id];
    let Some(Binder {
        base: Base::Blend(mut new),
        ..
    }) = after.binder(id).unwrap()
    else {
        panic!("the blend of {id} has ended");
    };
    assert_eq!(new.len(), old.blend().len());
    for (old, new) in old.blend().iter().zip(&mut new) {
        assert_eq!(new.weight, old.weight);
        assert_eq!(
            new.is_gone(),
            old.is_gone() || gone.contains(&old.anchor.object)
        );
        if !new.is_gone() {
            new.anchor = old.anchor.clone();
            assert_eq!(new.offset, old.offset);
        }
    }
    let has_weight = new
        .iter()
        .any(|source| !source.is_gone() && source.weight > 0.0);
    for (bears, source) in object.bears.iter_mut().zip(&new) {
        match source.is_gone() {
            true => *bears = 0.0,
            false if has_weight => *bears = source.weight,
            false => {}
        }
    }
    // Nothing can ride on what is flat. In doubt, the scene's own form tells what it chose.
    let scene_has_none = format!("{new:?}").matches("bears: 0.0 ").count()
        == new.iter().filter(|source| !source.is_gone()).count();
    object.binder.as_mut().unwrap().0.base = Base::Blend(new);
    let is_regular = |object: &Object| {
        before
            .bearer(object)
            .and_then(|bearer| is_regular(bearer.matrix3))
    };
    if !is_regular(object).unwrap_or(!scene_has_none) {
        object.bears.fill(0.0);
    }
    for (then, now) in old
        .blend()
        .iter()
        .zip(object.blend())
        .filter(|_| is_regular(object) == Some(true))
    {
        if let (Some(then), Some(now)) = (before.source(old, then), before.source(object, now)) {
            assert!(
                is_close(now.as_affine3a(), then),
                "a source of {id} has jumped"
            );
        }
    }
}

/// `bone`, if it can move this anchor.
fn moving(skeleton: &Skeleton, bone: usize, anchor: &Anchor) -> Option<BoneRef<'static>> {
    let is_below = index(anchor).is_none_or(|top| upward(skeleton, bone).any(|above| above == top));
    (bone < skeleton.bone_count() && is_below).then_some(bone.into())
}

fn fits(own: &Skeleton, wearer: &Skeleton) -> bool {
    (0..own.bone_count()).any(|bone| shared_body_part(own, bone, wearer).is_some())
}

pub fn anchors_mut(binder: &mut Binder) -> impl Iterator<Item = &mut Anchor> {
    let base: Vec<_> = match &mut binder.base {
        Base::Anchor(anchor) => vec![anchor],
        Base::Blend(sources) => sources
            .iter_mut()
            .filter(|source| !source.is_gone())
            .map(|source| &mut source.anchor)
            .collect(),
        Base::Custom(_, anchors) => anchors.iter_mut().collect(),
        _ => Vec::new(),
    };
    base.into_iter()
        .chain(binder.aim.as_mut().map(|aim| &mut aim.target))
}
