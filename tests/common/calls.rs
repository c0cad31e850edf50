//! Every writing call as data, drawn at random, valid or not.

use std::sync::LazyLock;

use bindery::glam::{Affine3A, EulerRot, Quat, Vec3, Vec4};
use bindery::*;
use fastrand::Rng;

use super::at;

/// A user's attribute: values add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Load(pub i32);

impl Attribute for Load {
    fn resolve(&self, inherited: &Self) -> Resolved<Self> {
        Resolved::Combined(Load(self.0.wrapping_add(inherited.0)))
    }
}

/// A user's binder: the mean position, times a factor. Without anchors it gives NaN.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Centroid(pub f32);

impl CustomBinder for Centroid {
    fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
        let sum: Vec3 = anchors
            .iter()
            .map(|anchor| Vec3::from(anchor.translation))
            .sum();
        Affine3A::from_translation(sum / anchors.len() as f32 * self.0)
    }
}

#[cfg(feature = "serde")]
pub fn register() {
    register_attribute::<Load>("load").unwrap();
    register_binder::<Centroid>("centroid").unwrap();
}

/// A value of any attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Load(Load),
    Distance(ViewDistance),
    Clip(ClipRect),
    Material(Material),
    Tint(Tint),
    WorldClip(WorldClipRect),
}

pub const KINDS: usize = 6;

/// Channels as bits: the flags, the attributes in the order of [`Value`], and all unknown attributes.
pub type Mask = u64;
pub const CHANNELS: usize = 32 + KINDS + 1;
pub const DEFAULT_MASK: Mask = (1 << CHANNELS) - 1 - (1 << 35);

pub fn channels(mask: Mask) -> Channels {
    let rest = if mask >> (32 + KINDS) & 1 == 1 {
        Channels::ATTRIBUTES
    } else {
        Channels::NONE
    };
    let known = [
        Channels::of::<Load>(),
        Channels::of::<ViewDistance>(),
        Channels::of::<ClipRect>(),
        Channels::of::<Material>(),
        Channels::of::<Tint>(),
        Channels::of::<WorldClipRect>(),
    ];
    let attributes = known.iter().zip(32..).fold(rest, |all, (one, bit)| {
        if mask >> bit & 1 == 1 {
            all | one
        } else {
            all - one
        }
    });
    attributes | Flags::from_bits_retain(mask as u32)
}

/// The offset of every socket, and the rest pose of most bones.
pub fn turned() -> Transform {
    at(0.5, 0.4, 0.0).with_rotation(super::rz(40.0))
}

/// They share some names, at other indices and in other units, and some repeat one.
pub static SKELETONS: LazyLock<[Skeleton; 6]> = LazyLock::new(|| {
    let turned = turned();
    let in_unit = |unit| Transform::from_scale(Vec3::splat(unit));
    let body =
        Skeleton::builder()
            .bone("hand", Some("hip"), turned)
            .bone("hip", None, at(0.0, 1.0, 0.0));
    [
        body.clone().socket("grip", "hand", turned),
        body.bone("tip", Some("hand"), turned)
            .bone("tip", Some("hip"), turned)
            .bone("", None, turned),
        Skeleton::builder()
            .bone("hip", None, turned.with_scale(Vec3::splat(0.5)))
            .bone("arm", Some("hip"), turned)
            .bone("hand", Some("arm"), turned)
            .socket("grip", "arm", turned),
        Skeleton::builder().bone("tail", None, turned),
        Skeleton::builder()
            .bone("Armature", None, in_unit(2.0))
            .bone("gun", Some("Armature"), turned)
            .bone("main", Some("gun"), turned)
            .alias("hand", "main")
            .front(Vec3::Z),
        Skeleton::builder()
            .bone("Armature", None, in_unit(0.5))
            .bone("tail", Some("Armature"), turned),
    ]
    .map(|builder| builder.build().unwrap())
});

/// One for each skeleton, whose only joint is its last bone.
pub static SKINS: LazyLock<[Skin; 6]> = LazyLock::new(|| {
    let skin =
        |skeleton: &Skeleton| Skin::new(skeleton, [(skeleton.bone_count() - 1, turned().into())]);
    SKELETONS.each_ref().map(|skeleton| skin(skeleton).unwrap())
});

#[derive(Clone, Debug)]
pub enum Call {
    Spawn(Transform),
    Despawn(ObjectId),
    SetLocal(ObjectId, Transform),
    SetLocals(Vec<ObjectId>, Vec<Transform>),
    SetWorld(ObjectId, Transform),
    /// With what the binder carries.
    Bind(ObjectId, Binder, Mask, Place),
    Unbind(ObjectId),
    SetWeights(ObjectId, Vec<f32>),
    /// The object, the source, and whether it lasts.
    BindChannels(ObjectId, ObjectId, Mask, bool),
    UnbindChannels(ObjectId, Mask),
    SetSkeleton(ObjectId, usize),
    SetPoses(Vec<ObjectId>, Vec<Vec<Transform>>),
    SetModelPose(ObjectId, Vec<Transform>),
    SetBone(ObjectId, BoneRef<'static>, Transform),
    SetBoneWorld(ObjectId, BoneRef<'static>, Transform),
    /// `None` inherits.
    SetFlags(ObjectId, Flags, Option<bool>),
    SetAttribute(ObjectId, Value),
    InheritAttribute(ObjectId, usize),
    SetDrawable(ObjectId, Option<Drawable>),
    SetSkin(ObjectId, Option<usize>),
}

pub enum Outcome {
    Done,
    Spawned(ObjectId),
    Despawned(Despawned),
}

impl Call {
    pub fn apply(self, scene: &mut Scene) -> Result<Outcome> {
        match self {
            Self::Spawn(transform) => return scene.spawn(transform).map(Outcome::Spawned),
            Self::Despawn(id) => return scene.despawn(id).map(Outcome::Despawned),
            Self::SetLocal(id, transform) => scene.set_local(id, transform),
            Self::SetLocals(ids, transforms) => scene.set_locals(&ids, &transforms),
            Self::SetWorld(id, transform) => scene.set_world(id, transform),
            Self::Bind(id, binder, _, place) => scene.bind(id, binder, place),
            Self::Unbind(id) => scene.unbind(id),
            Self::SetWeights(id, weights) => scene.set_weights(id, &weights),
            Self::BindChannels(id, source, mask, false) => {
                scene.bind_channels(id, source, channels(mask))
            }
            Self::BindChannels(id, source, mask, true) => {
                scene.bind_channels_lasting(id, source, channels(mask))
            }
            Self::UnbindChannels(id, mask) => scene.unbind_channels(id, channels(mask)),
            Self::SetSkeleton(id, skeleton) => scene.set_skeleton(id, &SKELETONS[skeleton]),
            Self::SetPoses(ids, poses) if ids.len() == 1 && poses.len() == 1 => {
                scene.set_pose(ids[0], &poses[0])
            }
            Self::SetPoses(ids, poses) => scene.set_poses(&ids, &poses),
            Self::SetModelPose(id, pose) => scene.set_model_pose(
                id,
                &pose.into_iter().map(Affine3A::from).collect::<Vec<_>>(),
            ),
            Self::SetBone(id, bone, transform) => scene.set_bone(id, bone, transform),
            Self::SetBoneWorld(id, bone, transform) => scene.set_bone_world(id, bone, transform),
            Self::SetFlags(id, Flags::VISIBLE, Some(false)) => scene.hide(id),
            Self::SetFlags(id, Flags::VISIBLE, None) => scene.show(id),
            Self::SetFlags(id, flags, Some(on)) => scene.set_flags(id, flags, on),
            Self::SetFlags(id, flags, None) => scene.inherit_flags(id, flags),
            Self::SetAttribute(id, Value::Load(value)) => {
                scene.edit_attribute(id, |own| *own = value)
            }
            Self::SetAttribute(id, Value::Distance(value)) => scene.set_attribute(id, value),
            Self::SetAttribute(id, Value::Clip(value)) => scene.set_attribute(id, value),
            Self::SetAttribute(id, Value::Material(value)) => scene.set_attribute(id, value),
            Self::SetAttribute(id, Value::Tint(value)) => scene.set_attribute(id, value),
            Self::SetAttribute(id, Value::WorldClip(value)) => scene.set_attribute(id, value),
            Self::InheritAttribute(id, 0) => scene.inherit_attribute::<Load>(id),
            Self::InheritAttribute(id, 1) => scene.inherit_attribute::<ViewDistance>(id),
            Self::InheritAttribute(id, 2) => scene.inherit_attribute::<ClipRect>(id),
            Self::InheritAttribute(id, 3) => scene.inherit_attribute::<Material>(id),
            Self::InheritAttribute(id, 4) => scene.inherit_attribute::<Tint>(id),
            Self::InheritAttribute(id, _) => scene.inherit_attribute::<WorldClipRect>(id),
            Self::SetSkin(id, skin) => scene.set_skin(id, skin.map(|skin| &SKINS[skin])),
            Self::SetDrawable(id, drawable) => scene.set_drawable(id, drawable),
        }
        .map(|()| Outcome::Done)
    }
}

/// Draws calls that mostly make sense for `scene`.
pub struct Dice<'a> {
    pub rng: &'a mut Rng,
    pub scene: &'a Scene,
    /// Alive or not, and not empty.
    pub ids: &'a [ObjectId],
}

impl Dice<'_> {
    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())].clone()
    }

    fn several<T>(&mut self, count: usize, one: impl Fn(&mut Self) -> T) -> Vec<T> {
        let count = if self.one_in(30) {
            self.rng.usize(..4)
        } else {
            count
        };
        (0..count).map(|_| one(self)).collect()
    }

    fn id_with(&mut self, wanted: impl Fn(ObjectId) -> bool) -> ObjectId {
        (0..8)
            .map(|_| self.pick(self.ids))
            .find(|&id| wanted(id))
            .unwrap_or(self.ids[0])
    }

    fn id(&mut self) -> ObjectId {
        let (scene, any) = (self.scene, self.one_in(20));
        if self.one_in(200) {
            ObjectId::default()
        } else {
            self.id_with(|id| any || scene.contains(id))
        }
    }

    fn bone_count(&self, id: ObjectId) -> usize {
        self.scene
            .skeleton(id)
            .ok()
            .flatten()
            .map_or(0, Skeleton::bone_count)
    }

    fn character(&mut self) -> ObjectId {
        let scene = self.scene;
        self.id_with(|id| matches!(scene.skeleton(id), Ok(Some(_))))
    }

    fn number(&mut self) -> f32 {
        if self.one_in(500) {
            self.pick(&[f32::NAN, f32::INFINITY])
        } else {
            self.rng.f32() * 4.0 - 2.0
        }
    }

    fn vector(&mut self) -> Vec3 {
        Vec3::new(self.number(), self.number(), self.number())
    }

    fn transform(&mut self) -> Transform {
        let [x, y, z] = [(); 3].map(|()| self.rng.f32() * 6.0);
        let length = if self.one_in(150) {
            0.0
        } else {
            self.pick(&[1.0, 1.0, -1.0, 3.0])
        };
        let scale = match self.rng.u32(..24) {
            0 => Vec3::ZERO,
            1 => self.pick(&[Vec3::new(1.0, -1.0, 1.0), Vec3::new(-1.0, 1.0, 1.0)]),
            6 if self.rng.bool() => {
                self.pick(&[Vec3::new(1.0, 0.0, 1.0), Vec3::new(1.0, 1.0, 0.0)])
            }
            2 | 3 => Vec3::new(1.5, 0.75, 1.0),
            4 | 5 => Vec3::splat(0.5 + self.rng.f32()),
            _ => Vec3::ONE,
        };
        Transform {
            translation: self.vector(),
            rotation: Quat::from_euler(EulerRot::YXZ, y, x, z) * length,
            scale,
        }
    }

    fn bone(&mut self) -> BoneRef<'static> {
        if self.rng.bool() {
            self.rng.usize(..4).into()
        } else {
            self.pick(&["hand", "hand", "hip", "grip", "tip", "tail"])
                .into()
        }
    }

    fn anchor(&mut self) -> Anchor {
        let object = self.id();
        let on_bone = if self.bone_count(object) > 0 {
            !self.one_in(3)
        } else {
            self.one_in(40)
        };
        Anchor {
            object,
            bone: on_bone.then(|| self.bone()),
        }
    }

    fn weight(&mut self) -> f32 {
        if self.one_in(40) {
            self.pick(&[-1.0, f32::NAN])
        } else {
            self.pick(&[0.0, 1.0, 1.0, 0.3, 2.5])
        }
    }

    fn mask(&mut self) -> Mask {
        if self.one_in(3) {
            1 << self.pick(&[0, 4, 32, 33, 34, 35, 36, 37])
        } else {
            self.rng.u64(..1 << CHANNELS)
        }
    }

    fn aim(&mut self) -> Aim {
        let mut aim = Aim::at(self.anchor());
        aim.axis = self.pick(&[None, None, Some(Vec3::X * 2.0), Some(Vec3::Y)]);
        if self.one_in(40) {
            aim.axis = Some(Vec3::ZERO);
        }
        let in_world = Up::World(self.vector());
        aim.up = self.pick(&[Up::Own, Up::Free, in_world]);
        aim
    }

    fn bind(&mut self) -> Call {
        let (mut object, count) = (self.id(), self.rng.usize(1..4));
        let mut binder = match self.rng.u32(..14) {
            0 | 1 => Binder::blend(self.several(count, |dice| {
                BlendSource::new(dice.anchor(), dice.weight()).offset(dice.transform())
            })),
            2 => Binder::custom(Centroid(0.5), self.several(count - 1, Self::anchor)),
            3 => Binder::aiming(self.aim()),
            4 | 5 => {
                object = self.character();
                Binder::to(self.character()).share_pose()
            }
            6 => {
                let owner = self.character();
                let bone = self.rng.bool().then(|| self.bone());
                Binder::to(Anchor {
                    object: owner,
                    bone,
                })
                .moved_by(self.bone())
            }
            _ => Binder::to(self.anchor()),
        };
        if self.one_in(4) {
            binder = binder.follow(self.pick(&[
                Follow::Whole,
                Follow::Rigid,
                Follow::OwnerScale,
                Follow::Heading,
                Follow::Position,
            ]));
        }
        if self.one_in(8) {
            binder = binder.aim(self.aim());
        }
        if self.one_in(4) {
            binder = binder.despawn_with_source();
        }
        let some = self.mask();
        let (binder, mask) = match self.rng.u32(..12) {
            0 => (binder.only(channels(some)), some),
            1 => (binder.except(channels(some)), DEFAULT_MASK & !some),
            2 => (binder.also(channels(some)), DEFAULT_MASK | some),
            _ => (binder, DEFAULT_MASK),
        };
        let offset = Place::At(self.transform());
        Call::Bind(
            object,
            binder,
            mask,
            self.pick(&[Place::Snap, offset, Place::KeepLocal, Place::KeepWorld]),
        )
    }

    fn rect(&mut self) -> Rect {
        Rect::from_xywh(self.number() - 1.0, self.number() - 1.0, 3.0, 3.0)
    }

    fn value(&mut self) -> Value {
        let handle = self.rng.bool().then(|| Handle(self.rng.u64(..)));
        match self.rng.u32(..7) {
            0 => Value::Load(Load(self.rng.i32(-9..9))),
            1 => Value::Distance(ViewDistance::FromEach(
                self.pick(&[-1.0, 2.0, 3.0, 5.0, 9.0]),
            )),
            2 => Value::Distance(ViewDistance::FromSetter(self.pick(&[
                f32::NAN,
                2.0,
                3.0,
                5.0,
                9.0,
            ]))),
            3 => Value::Clip(ClipRect(self.rect())),
            4 => Value::WorldClip(WorldClipRect(self.rect())),
            5 => Value::Tint(Tint {
                color: self.pick(&[Vec4::ONE, Vec4::splat(0.5)]),
                opacity: self.pick(&[1.0, 1.0, 0.5, 0.25, 2.0]),
            }),
            _ => Value::Material(Material {
                texture: handle,
                roughness: self.rng.bool().then(|| self.number()),
                ..Material::EMPTY
            }),
        }
    }

    fn pose(&mut self, id: ObjectId) -> Vec<Transform> {
        self.several(self.bone_count(id), Self::transform)
    }

    /// It spawns more than it despawns if `grow` is set.
    pub fn call(&mut self, grow: bool) -> Call {
        let (id, character, count) = (self.id(), self.character(), self.rng.usize(1..10));
        match self.rng.u32(..42) {
            0..=3 if grow => Call::Spawn(self.transform()),
            0..=1 | 4 => Call::Despawn(id),
            2..=7 => Call::SetLocal(id, self.transform()),
            8 => Call::SetLocals(
                self.several(count, Self::id),
                self.several(count, Self::transform),
            ),
            9 => Call::SetWorld(id, self.transform()),
            10..=19 => self.bind(),
            20 => Call::Unbind(id),
            21 | 22 => {
                let scene = self.scene;
                let sources = |id| match scene.binder(id).ok().flatten()?.base {
                    Base::Blend(sources) => Some(sources.len()),
                    _ => None,
                };
                let id = self.id_with(|id| sources(id).is_some());
                Call::SetWeights(id, self.several(sources(id).unwrap_or(1), Self::weight))
            }
            23 | 24 => Call::BindChannels(id, self.id(), self.mask(), self.one_in(3)),
            25 => Call::UnbindChannels(id, self.mask()),
            26..=28 => Call::SetSkeleton(id, self.rng.usize(..SKELETONS.len())),
            29 | 30 => {
                let ids = self.several(1 + count % 2, Self::character);
                Call::SetPoses(ids.clone(), ids.iter().map(|&id| self.pose(id)).collect())
            }
            31 => Call::SetModelPose(character, self.pose(character)),
            32 => Call::SetBone(character, self.bone(), self.transform()),
            33 => Call::SetBoneWorld(character, self.bone(), self.transform()),
            34 | 35 => Call::SetFlags(
                id,
                Flags::from_bits_retain(self.mask() as u32),
                self.pick(&[None, Some(true), Some(false)]),
            ),
            36 | 37 => Call::SetAttribute(id, self.value()),
            38 if self.rng.bool() => Call::InheritAttribute(id, self.rng.usize(..KINDS)),
            39 => Call::SetSkin(id, (!self.one_in(6)).then(|| self.rng.usize(..SKINS.len()))),
            _ => {
                let mut drawable = Drawable::new(Handle(self.rng.u64(..)))
                    .layer(self.rng.i16(-1..2))
                    .order(self.rng.i32(-2..2));
                (drawable.group, drawable.rect) = (
                    self.one_in(3).then(|| self.id()),
                    self.rng.bool().then(|| self.rect()),
                );
                Call::SetDrawable(id, (!self.one_in(6)).then_some(drawable))
            }
        }
    }
}
