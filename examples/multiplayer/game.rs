//! The server's game, which knows nothing of the network.

use bindery::{Binder, Drawable, Handle, ObjectId, Place, Result, Scene, Skeleton, Transform};

/// In seconds.
const STEP: f32 = 0.05;
const PROPS: usize = 20;

pub struct Game {
    pub scene: Scene,
    skeleton: Skeleton,
    hero: ObjectId,
    /// His model loads late.
    squire: ObjectId,
    props: Vec<ObjectId>,
}

impl Game {
    pub fn new() -> Result<Self> {
        let at = Transform::from_xyz;
        let skeleton = Skeleton::builder()
            .bone("belt", None, at(0.0, 1.0, 0.0))
            .bone("hand", Some("belt"), at(0.4, 0.2, 0.0))
            .bone("head", Some("belt"), at(0.0, 0.7, 0.0))
            .build()?;
        let mut scene = Scene::new();
        let hero = spawn(&mut scene, "hero")?;
        scene.set_skeleton(hero, &skeleton)?;
        let squire = spawn(&mut scene, "squire")?;
        scene.set_local(squire, at(2.0, 0.0, 1.0))?;
        let mut props = Vec::new();
        for index in 0..PROPS {
            let prop = spawn(&mut scene, "pouch")?;
            let offset = Place::At(at(0.02 * index as f32, 0.0, 0.2));
            scene.bind(prop, Binder::to(hero).bone("belt"), offset)?;
            props.push(prop);
        }
        scene.update();
        Ok(Self {
            scene,
            skeleton,
            hero,
            squire,
            props,
        })
    }

    /// Returns what has happened, if that is more than the hero's walk.
    pub fn step(&mut self, step: u32) -> Result<Option<&'static str>> {
        self.scene.tick(STEP)?;
        let mut walking = self.scene.local_transform(self.hero)?;
        walking.translation.x += 1.5 * STEP;
        self.scene.set_local(self.hero, walking)?;
        let event = self.event(step)?;
        self.scene.update();
        Ok(event)
    }

    fn event(&mut self, step: u32) -> Result<Option<&'static str>> {
        let scene = &mut self.scene;
        let on_squire = Binder::to(self.squire);
        let event = match step {
            4 => {
                let hat = spawn(scene, "hat")?;
                scene.bind(hat, on_squire.bone("head").when_ready(), Place::Hold)?;
                "a hat waits for the squire's model"
            }
            7 => {
                scene.set_skeleton(self.squire, &self.skeleton)?;
                "the model has loaded, and the hat appears"
            }
            9 => {
                scene.despawn(self.props[0])?;
                scene.hide(self.props[1])?;
                "one pouch is used up, and one is hidden"
            }
            12 => {
                let in_hand = on_squire.bone("hand").over(0.5);
                scene.bind(self.props[2], in_hand, Place::Hold)?;
                "the squire reaches for a pouch"
            }
            13 => {
                scene.set_bone(self.squire, "hand", Transform::from_xyz(0.4, 0.5, 0.0))?;
                "he lifts his hand while it eases in"
            }
            _ => return Ok(None),
        };
        Ok(Some(event))
    }
}

fn spawn(scene: &mut Scene, name: &str) -> Result<ObjectId> {
    let object = scene.spawn(Transform::IDENTITY)?;
    scene.set_name(object, name)?;
    scene.set_drawable(object, Drawable::new(Handle(0)))?;
    Ok(object)
}
