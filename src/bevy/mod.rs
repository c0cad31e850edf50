//! Binders for Bevy entities: add [`BinderyPlugin`], then insert [`BoundTo`] on a prop.
//! Needs the feature `bevy`.
//!
//! ```
//! # use {bevy_app::App, bevy_transform::prelude::*};
//! use bindery::bevy::{BinderyPlugin, BoundTo};
//!
//! let mut app = App::new();
//! app.add_plugins(BinderyPlugin::default());
//! let hero = app.world_mut().spawn(Transform::IDENTITY).id();
//! app.world_mut().spawn(BoundTo::new((hero, "hand")));
//! ```

mod binders;
mod bound_to;
mod error;
mod frame;
mod hierarchy;
mod index;
mod lifecycle;
mod link;
mod proxy;
mod rest_scales;

pub use binders::{Binders, Status};
pub use bound_to::{BoundTo, Target};
pub use error::{BindError, BindFailed};

use bevy_app::{AnimationSystems, App, Plugin, PostUpdate};
use bevy_camera::visibility::VisibilitySystems;
use bevy_ecs::schedule::IntoScheduleConfigs;
use bevy_ecs::system::IntoSystem;
use bevy_transform::TransformSystems;
use bevy_transform::systems::{propagate_parent_transforms, sync_simple_transforms};

/// Makes [`BoundTo`] work. It needs Bevy's `TransformPlugin`, and for visibility its `VisibilityPlugin`.
///
/// Props are placed as the last step of `TransformSystems::Propagate` in `PostUpdate`, so whatever
/// runs after that set sees them right. Their visibility is right by `VisibilitySystems::CheckVisibility`.
///
/// A frame costs the props, and the descendants of those that moved. Other entities are not visited;
/// despawning one, or changing its `ChildOf` or `Name`, costs a few hash lookups.
#[derive(Clone, Debug)]
pub struct BinderyPlugin {
    /// How many frames a binder waits for a bone before it warns, once. It goes on waiting. 600 by default.
    pub patience: u32,
}

impl Default for BinderyPlugin {
    fn default() -> Self {
        Self { patience: 600 }
    }
}

impl Plugin for BinderyPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(Binders::new(self.patience))
            .add_message::<BindFailed>()
            .add_observer(lifecycle::on_parented)
            .add_observer(lifecycle::on_orphaned)
            .add_observer(lifecycle::on_named)
            .add_observer(lifecycle::on_despawned)
            .add_observer(lifecycle::on_unbound)
            .add_systems(
                PostUpdate,
                (
                    rest_scales::note_new_children
                        .before(AnimationSystems)
                        .before(TransformSystems::Propagate),
                    lifecycle::let_go.before(TransformSystems::Propagate),
                    // Piped into one system, which spares the executor two hand-overs between threads.
                    frame::read_transforms
                        .pipe(link::link)
                        .pipe(frame::write_transforms)
                        .in_set(TransformSystems::Propagate)
                        .after(propagate_parent_transforms)
                        .after(sync_simple_transforms),
                    frame::inherit_visibility
                        .after(TransformSystems::Propagate)
                        .after(VisibilitySystems::VisibilityPropagate)
                        .before(VisibilitySystems::CheckVisibility),
                ),
            );
    }
}
