//! Drawing calls at random, valid or not.

use bindery::glam::{EulerRot, Quat, Vec3, Vec4};
use bindery::*;
use fastrand::Rng;

use super::calls::*;

/// Draws calls that mostly make sense for `scene`.
pub struct Dice<'a> {
    pub rng: &'a mut Rng,
    pub scene: &'a Scene,
    /// Alive or not, and not empty.
    pub ids: &'a [ObjectId],
}

impl Dice<'_> {
    pub(super) fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub(super) fn pick<T: Clone>(&mut self, among: &[T]) -> T {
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

    pub(super) fn id_with(&mut self, wanted: impl Fn(ObjectId) -> bool) -> ObjectId {
        (0..8)
            .map(|_| self.pick(self.ids))
            .find(|&id| wanted(id))
            .unwrap_or(self.ids[0])
    }

    pub(super) fn id(&mut self) -> ObjectId {
        let (scene, any) = (self.scene, self.one_in(20));
        if self.one_in(200) {
            ObjectId::default()
        } else {
            self.id_with(|id| any || scene.contains(id))
        }
    }

    pub(super) fn bone_count(&self, id: ObjectId) -> usize {
        self.scene
            .skeleton(id)
            .ok()
            .flatten()
            .map_or(0, Skeleton::bone_count)
    }

    pub(super) fn character(&mut self) -> ObjectId {
        let scene = self.scene;
        self.id_with(|id| matches!(scene.skeleton(id), Ok(Some(_))))
    }

    /// Mostly the source of a binder that may wait.
    fn awaited(&mut self) -> ObjectId {
        let scene = self.scene;
        let may_wait = |id| matches!(scene.binder(id), Ok(Some(binder)) if binder.waits);
        self.id_with(|id| scene.dependents(id).into_iter().flatten().any(may_wait))
    }

    fn number(&mut self) -> f32 {
        if self.one_in(500) {
            self.pick(&[f32::NAN, f32::INFINITY])
        } else {
            self.rng.f32() * 4.0 - 2.0
        }
    }

    pub(super) fn vector(&mut self) -> Vec3 {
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

    pub(super) fn bone(&mut self) -> BoneRef<'static> {
        if self.rng.bool() {
            self.rng.usize(..4).into()
        } else {
            self.pick(&["hand", "hand", "hip", "grip", "tip", "tail"])
                .into()
        }
    }

    pub(super) fn anchor(&mut self) -> Anchor {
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

    pub(super) fn aim(&mut self) -> Aim {
        let mut aim = Aim::at(self.anchor());
        aim.axis = self.pick(&[None, None, Some(Vec3::X * 2.0), Some(Vec3::Y)]);
        if self.one_in(40) {
            aim.axis = Some(Vec3::ZERO);
        }
        let in_world = Up::World(self.vector());
        aim.up = self.pick(&[Up::Own, Up::Free, in_world]);
        match self.rng.u32(..4) {
            0 => {
                let axis = self.pick(&[Vec3::Y, Vec3::Z, Vec3::new(2.0, 2.0, 0.0)]);
                let least = self.number();
                let width = self.pick(&[0.0, 0.5, 2.0, 2.0, 4.0, 7.0, 7.0, -0.1]);
                aim.hinge(axis, least..=least + width)
            }
            1 => aim.cone(self.number() + 1.8),
            _ => aim,
        }
    }

    pub(super) fn seconds(&mut self) -> f32 {
        if self.one_in(30) {
            self.pick(&[-0.1, f32::NAN, f32::INFINITY])
        } else {
            self.pick(&[0.0, 0.02, 0.1, 0.1, 0.25, 0.7])
        }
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
            binder = binder.when_ready();
            // Most objects have no skeleton yet, and are otherwise given no bone.
            if binder.shares_pose && self.rng.bool() {
                object = self.id();
            } else if !binder.shares_pose && binder.moved_by.is_none() && self.rng.bool() {
                binder = binder.bone(self.pick(&["hand", "hand", "grip", "tail"]));
            }
        }
        if self.one_in(4) {
            binder = binder.follow(self.pick(&[
                Follow::Whole,
                Follow::Rigid,
                Follow::OwnerScale,
                Follow::Heading,
                Follow::Position,
                Follow::RigidWithMirror,
            ]));
        }
        if self.one_in(if self.bone_count(object) > 0 { 3 } else { 60 }) {
            binder = binder.by(self.bone());
        }
        if self.one_in(5) {
            binder = binder.over(self.seconds());
        }
        if self.one_in(6) {
            binder = binder.lag(self.seconds());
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
            self.pick(&[
                Place::Snap,
                offset,
                Place::KeepLocal,
                Place::KeepWorld,
                Place::Hold,
            ]),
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
        match self.rng.u32(..60) {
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
            47 | 48 => Call::SetSkeleton(self.awaited(), self.rng.usize(..SKELETONS.len())),
            50..=59 => self.bone_call(),
            49 => Call::SetName(id, self.pick(&["", "orc", "orc", "a \"b\"\n"])),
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
            42..=44 => Call::Tick(self.seconds()),
            45 | 46 => Call::Teleport(id, self.transform()),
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
