//! What goes wrong with a binder, in terms of entities.

use bevy_ecs::prelude::*;

use crate::Error;

/// A message that a binder does not work, also logged as a warning. It is sent once for as long as
/// the cause stays the same. The prop stays where it is, and binds as soon as it can.
#[derive(Message, Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot bind entity {prop}: {cause}")]
pub struct BindFailed {
    /// The entity with the [`BoundTo`](super::BoundTo).
    pub prop: Entity,
    /// What is wrong.
    pub cause: BindError,
}

/// Why a binder does not work.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The bone has not appeared within the plugin's [`patience`](super::BinderyPlugin::patience).
    #[error("below entity {owner} there is still {cause}")]
    NoBone {
        /// The entity whose descendants were searched.
        owner: Entity,
        /// An [`Error::NotFound`], with the name and the most similar ones.
        cause: Error,
    },

    /// Several entities have the bone's name.
    #[error(
        "the bone name {name:?} is ambiguous: bind to one of {bones:?}, or name an entity nearer to it"
    )]
    Ambiguous {
        /// The name asked for.
        name: String,
        /// The entities that have it.
        bones: Vec<Entity>,
    },

    /// The prop would depend on itself, through binders or `ChildOf`.
    #[error("binding would close a cycle: {path:?}")]
    Cycle {
        /// The props on the way, each depending on the next. The first and the last are this one.
        path: Vec<Entity>,
    },

    /// A target's transform is missing, or holds NaN or infinity.
    #[error("entity {0} has no finite transform")]
    NoTransform(Entity),

    /// [`Place::KeepWorld`](crate::Place::KeepWorld) has no solution.
    #[error("it cannot keep its place: its anchor is flat or scaled to zero")]
    Singular,

    /// A number in the binder makes no sense, such as a negative weight.
    #[error("{0}")]
    Invalid(String),
}

impl BindError {
    /// Rewords a scene's error, whose object ids mean nothing to the user.
    pub(super) fn from_scene(
        error: Error,
        prop_of: impl Fn(crate::ObjectId) -> Option<Entity>,
    ) -> Self {
        match error {
            Error::Cycle { path, .. } => Self::Cycle {
                path: path.into_iter().filter_map(prop_of).collect(),
            },
            Error::Singular(_) | Error::Overflow(_) => Self::Singular,
            Error::Invalid { cause, .. } => Self::Invalid(cause.into()),
            Error::NotFinite { what, .. } => {
                Self::Invalid(Error::NotFinite { object: None, what }.to_string())
            }
            other => Self::Invalid(other.to_string()),
        }
    }
}
