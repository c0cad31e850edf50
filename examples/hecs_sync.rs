//! Keeps a `hecs` world in step with a scene, copying only what has changed. Any engine works
//! alike, and a rollback needs no code of its own.

use std::collections::HashMap;

use bindery::{Binder, ChangeReader, Flags, ObjectId, Place, Scene, Transform};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The engine's components.
struct Position([f32; 3]);
struct Visible(bool);
struct Object(u64);

#[derive(Default)]
struct Mirror {
    reader: ChangeReader,
    world: hecs::World,
    entities: HashMap<ObjectId, hecs::Entity>,
}

impl Mirror {
    /// Call it after each update.
    fn catch_up(&mut self, scene: &Scene) -> Result {
        let changes = self.reader.read(scene);
        for entity in changes.removed().filter_map(|id| self.entities.remove(&id)) {
            self.world.despawn(entity)?;
        }
        for id in changes.spawned() {
            self.entities
                .insert(id, self.world.spawn((Object(id.to_bits()),)));
        }
        for id in changes.moved() {
            self.world.insert_one(
                self.entities[&id],
                Position(scene.world(id)?.translation.into()),
            )?;
        }
        for id in changes.spawned().chain(changes.changed()) {
            self.world.insert_one(
                self.entities[&id],
                Visible(scene.flags(id)?.contains(Flags::VISIBLE)),
            )?;
        }
        Ok(())
    }

    fn print(&mut self, event: &str) {
        println!("{event}");
        for (object, position, visible) in self.world.query_mut::<(&Object, &Position, &Visible)>()
        {
            println!(
                "  {} at {:?}, visible: {}",
                ObjectId::from_bits(object.0),
                position.0,
                visible.0
            );
        }
    }
}

fn main() -> Result {
    let (mut scene, mut mirror) = (Scene::new(), Mirror::default());
    let (hero, lamp) = (
        scene.spawn(Transform::IDENTITY)?,
        scene.spawn(Transform::from_xyz(0.0, 1.0, 0.0))?,
    );
    scene.bind(lamp, Binder::to(hero), Place::KeepLocal)?;
    scene.update();
    mirror.catch_up(&scene)?;
    mirror.print("A hero with a lamp:");
    let snapshot = scene.clone();

    scene.set_local(hero, Transform::from_xyz(5.0, 0.0, 0.0))?;
    scene.hide(hero)?;
    scene.update();
    mirror.catch_up(&scene)?;
    mirror.print("The hero sneaks off:");

    scene.despawn(hero)?;
    scene.spawn(Transform::from_xyz(5.0, 0.0, 0.0))?;
    scene.update();
    mirror.catch_up(&scene)?;
    mirror.print("The hero is despawned, and a gravestone appears:");

    scene.clone_from(&snapshot);
    scene.update();
    mirror.catch_up(&scene)?;
    mirror.print("A rollback brings the hero back, and takes the gravestone away:");
    Ok(())
}
