//! The character and its props, and what the keys do to them.

use std::path::Path;

use bindery::glam::{Quat, Vec3};
use bindery::gltf::{Clip, Model};
use bindery::*;
use macroquad::input::{KeyCode, is_key_pressed};

use crate::meshes::Meshes;
use crate::{cli, rig};

pub struct Stage {
    pub scene: Scene,
    pub meshes: Meshes,
    pub character: ObjectId,
    pub sword: ObjectId,
    /// About the character's height.
    pub size: f32,
    pub shows_binders: bool,
    skeleton: Skeleton,
    /// Where the sword can go, the present place first.
    places: Vec<usize>,
    motion: Motion,
}

enum Motion {
    Walk,
    Clip(Clip),
    Still,
}

type Boxes<'a> = &'a [([f32; 3], [f32; 3])];

const STEEL: [f32; 3] = [0.62, 0.66, 0.72];
const GOLD: [f32; 3] = [0.85, 0.55, 0.1];

impl Stage {
    fn new(
        scene: Scene,
        meshes: Meshes,
        character: ObjectId,
        places: Vec<usize>,
        size: f32,
        motion: Motion,
    ) -> cli::Result<Self> {
        let skeleton = scene
            .skeleton(character)?
            .ok_or("the character has no skeleton")?
            .clone();
        let mut stage = Self {
            scene,
            meshes,
            character,
            sword: character,
            size,
            shows_binders: true,
            skeleton,
            places,
            motion,
        };
        stage.sword = stage.add(
            Binder::to(character),
            STEEL,
            &[([0.0, 0.5, 0.0], [0.02, 0.8, 0.08])],
        )?;
        let hilt = stage.add(
            Binder::to(stage.sword),
            GOLD,
            &[
                ([0.0, 0.1, 0.0], [0.05, 0.04, 0.26]),
                ([0.0; 3], [0.04, 0.24, 0.04]),
            ],
        )?;
        stage.add(
            Binder::to(hilt),
            [0.7, 0.02, 0.05],
            &[([0.0, -0.14, 0.0], [0.07; 3])],
        )?;
        stage.scene.set_flags(stage.sword, Flags::HIGHLIGHT, true)?;
        stage.bind_sword()?;
        Ok(stage)
    }

    pub fn built_in() -> cli::Result<Self> {
        let (skeleton, mut scene) = (rig::skeleton()?, Scene::new());
        let character = scene.spawn(Transform::IDENTITY)?;
        scene.set_skeleton(character, &skeleton)?;
        let places = vec![skeleton.find("grip")?, skeleton.find("back")?];
        let mut stage = Self::new(
            scene,
            Meshes::default(),
            character,
            places,
            1.9,
            Motion::Walk,
        )?;
        let (cloth, skin, leather) = ([0.05, 0.16, 0.42], [0.8, 0.5, 0.33], [0.14, 0.08, 0.05]);
        let on = |bone: &str| Binder::to(character).bone(bone);
        stage.add(
            on("hips"),
            leather,
            &[([0.0, 0.03, 0.0], [0.36, 0.16, 0.22])],
        )?;
        stage.add(
            on("chest"),
            cloth,
            &[([0.0, -0.16, 0.0], [0.35, 0.46, 0.21])],
        )?;
        stage.add(on("head"), skin, &[([0.0, -0.05, 0.0], [0.22, 0.26, 0.22])])?;
        stage.add(
            on("head"),
            STEEL,
            &[
                ([0.0, 0.08, 0.0], [0.26, 0.12, 0.26]),
                ([0.0, 0.0, -0.12], [0.04, 0.12, 0.03]),
            ],
        )?;
        for side in ["l", "r"] {
            for (bone, color, length, width) in [
                ("shoulder", cloth, 0.3, 0.11),
                ("elbow", skin, 0.33, 0.09),
                ("thigh", leather, 0.47, 0.15),
                ("knee", leather, 0.43, 0.12),
            ] {
                stage.add(
                    on(&format!("{bone}.{side}")),
                    color,
                    &[([0.0, -length / 2.0, 0.0], [width, length + 0.04, width])],
                )?;
            }
            stage.add(
                on(&format!("foot.{side}")),
                leather,
                &[([0.0, 0.04, -0.05], [0.13, 0.08, 0.24])],
            )?;
        }
        let shield = stage.add(
            on("hand.l"),
            [0.5, 0.04, 0.03],
            &[([-0.08, 0.1, 0.0], [0.04, 0.6, 0.48])],
        )?;
        stage.add(
            Binder::to(shield),
            GOLD,
            &[
                ([-0.08, 0.1, 0.0], [0.06, 0.5, 0.06]),
                ([-0.08, 0.16, 0.0], [0.06, 0.06, 0.38]),
            ],
        )?;
        let marker = stage.add(
            on("head").follow(Follow::Position),
            [0.1, 0.55, 0.2],
            &[([0.0; 3], [0.08; 3])],
        )?;
        stage
            .scene
            .set_local(marker, Transform::from_xyz(0.0, 0.4, 0.0))?;
        Ok(stage)
    }

    pub fn from_file(path: &Path, bones: &[String], clip: Option<&str>) -> cli::Result<Self> {
        let (model, mut scene, mut meshes) = (Model::load(path)?, Scene::new(), Meshes::default());
        // glTF models face +Z, and the built-in rig -Z.
        let instance = model.spawn(
            &mut scene,
            Transform::from_rotation(Quat::from_rotation_y(std::f32::consts::PI)),
        )?;
        meshes.add_model(path, &model, &instance, &scene)?;
        let mut places = bones
            .iter()
            .map(|bone| cli::find_bone(&model, bone))
            .collect::<Result<Vec<_>>>()?;
        if places.is_empty() {
            let names = model.skeleton().names();
            let named = |word| {
                (0..names.len()).filter(move |&bone| names[bone].to_lowercase().contains(word))
            };
            places = named("slot")
                .chain(named("hand"))
                .chain(named("head"))
                .chain([cli::find_bone(&model, "0")?])
                .collect();
        }
        // What the model already holds there would hide the sword.
        scene
            .dependents_on(instance.object, places[0])?
            .try_for_each(|part| scene.hide(part))?;
        let size = scene
            .bone_worlds(instance.object)?
            .map(|bone| bone.translation.length())
            .fold(0.0, f32::max);
        let motion = cli::clip_or_first(&model, clip)?
            .cloned()
            .map_or(Motion::Still, Motion::Clip);
        Self::new(
            scene,
            meshes,
            instance.object,
            places,
            if size > 0.0 { 1.7 * size } else { 2.0 },
            motion,
        )
    }

    fn add(&mut self, binder: Binder, color: [f32; 3], boxes: Boxes) -> Result<ObjectId> {
        let object = self.scene.spawn(Transform::IDENTITY)?;
        self.scene.bind(object, binder, Place::Snap)?;
        self.scene
            .set_drawable(object, Drawable::new(self.meshes.add_boxes(boxes)))?;
        self.scene.set_attribute(
            object,
            Material {
                color: Some(Vec3::from(color).extend(1.0)),
                ..Material::EMPTY
            },
        )?;
        Ok(object)
    }

    fn bind_sword(&mut self) -> Result<()> {
        let binder = Binder::to(self.character)
            .bone(self.places[0])
            .follow(Follow::Rigid);
        self.scene.bind(
            self.sword,
            binder,
            Place::At(Transform::from_scale(Vec3::splat(self.size / 1.9))),
        )
    }

    pub fn frame(&mut self, time: f32) -> Result<()> {
        if is_key_pressed(KeyCode::Space) {
            self.places.rotate_left(1);
            self.bind_sword()?;
        }
        if is_key_pressed(KeyCode::D) {
            self.scene.unbind(self.sword)?;
        }
        for (key, object, flag) in [
            (KeyCode::H, self.sword, Flags::VISIBLE),
            (KeyCode::C, self.character, Flags::VISIBLE),
            (KeyCode::L, self.sword, Flags::HIGHLIGHT),
        ] {
            if is_key_pressed(key) {
                let own = self.scene.own_flags(object)?;
                match (own.on | own.off).contains(flag) {
                    true => self.scene.inherit_flags(object, flag)?,
                    false => self
                        .scene
                        .set_flags(object, flag, !Flags::DEFAULT.contains(flag))?,
                }
            }
        }
        self.shows_binders ^= is_key_pressed(KeyCode::B);

        if self.scene.binder(self.sword)?.is_none() {
            // Stands in for physics: it sinks to the floor and lies flat.
            let mut world = Transform::from_affine(self.scene.world(self.sword)?);
            world.translation.y = 0.9 * world.translation.y + 0.002 * self.size;
            world.rotation = world
                .rotation
                .slerp(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2), 0.1);
            self.scene.set_world(self.sword, world)?;
        }
        let mut pose = self.skeleton.rest_pose().to_vec();
        match &self.motion {
            Motion::Walk => {
                pose = rig::pose(
                    &self.skeleton,
                    rig::Stance {
                        step: time * 0.9,
                        walk: 1.0,
                        offer: 0.8,
                        ..Default::default()
                    },
                )?
            }
            Motion::Clip(clip) => clip.sample(time % clip.duration().max(1e-3), &mut pose)?,
            Motion::Still => {}
        }
        self.scene.set_pose(self.character, &pose)?;
        self.scene.update();
        Ok(())
    }
}
