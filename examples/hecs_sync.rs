//! Keeps a `hecs` world in step with a scene, copying only what has changed. Any engine works alike.

use bindery::slotmap::SecondaryMap;
use bindery::{Binder, Changes, Flags, ObjectId, Place, Scene, Transform};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The engine's components.
struct Position([f32; 3]);
struct Visible(bool);
struct Object(u64);

#[derive(Default)]
struct Mirror {
    world: hecs::World,
    entities: SecondaryMap<ObjectId, hecs::Entity>,
}

impl Mirror {
    fn apply(&mut self, changes: Changes) -> Result {
        let scene = changes.scene();
        for entity in changes.removed().filter_map(|id| self.entities.remove(id)) {
            self.world.despawn(entity)?;
        }
        for id in changes.spawned() {
            self.entities
                .insert(id, self.world.spawn((Object(id.to_bits()),)));
        }
        for id in changes.moved() {
            self.world.insert_one(
                self.entities[id],
                Position(scene.world(id)?.translation.into()),
            )?;
        }
        for id in changes.spawned().chain(changes.changed()) {
            self.world.insert_one(
                self.entities[id],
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
    mirror.apply(scene.update())?;
    mirror.print("A hero with a lamp:");

    scene.set_local(hero, Transform::from_xyz(5.0, 0.0, 0.0))?;
    scene.hide(hero)?;
    mirror.apply(scene.update())?;
    mirror.print("The hero sneaks off:");

    scene.despawn(hero)?;
    mirror.apply(scene.update())?;
    mirror.print("The hero is despawned:");
    Ok(())
}
