//! A sword waits for its hero's model, follows the hand, and drops when the hero is despawned.
//!
//! `cargo run --example bevy_attach --features bevy`

use bevy_app::{App, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use bindery::bevy::{Binders, BinderyPlugin, BoundTo};

fn main() {
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        TransformPlugin,
        BinderyPlugin::default(),
    ));

    let hero = app
        .world_mut()
        .spawn(Transform::from_xyz(10.0, 0.0, 0.0))
        .id();
    let sword = app
        .world_mut()
        .spawn((
            BoundTo::new((hero, "hand")),
            Transform::from_xyz(0.0, 0.1, 0.0),
        ))
        .id();
    frame(&mut app, sword, "the model is loading");

    let hand = app
        .world_mut()
        .spawn((
            Name::new("hand"),
            Transform::from_xyz(0.5, 1.0, 0.0),
            ChildOf(hero),
        ))
        .id();
    frame(&mut app, sword, "the model has loaded");

    app.world_mut()
        .entity_mut(hand)
        .insert(Transform::from_xyz(0.5, 2.0, 0.0));
    frame(&mut app, sword, "the hand is raised");

    app.world_mut().despawn(hero);
    frame(&mut app, sword, "the hero is gone");
}

fn frame(app: &mut App, sword: Entity, what: &str) {
    app.update();
    let status = app.world().resource::<Binders>().status(sword);
    if let Some(global) = app.world().get::<GlobalTransform>(sword) {
        println!(
            "{what}: the sword is at {}, its binder {status:?}",
            global.translation()
        );
    }
}
