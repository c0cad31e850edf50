//! The plugin in a headless `App`, with Bevy's own transform and visibility systems.

mod bones;
mod errors;
mod game;
mod lifetime;
mod placing;
mod random;
mod visibility;
