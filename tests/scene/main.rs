//! What a scene promises, one fault or feature to a test.

#[path = "../common/mod.rs"]
mod common;

mod binders;
mod changes;
mod graph;
mod inheritance;
mod large;
mod memory;
mod placing;
mod skeletons;
