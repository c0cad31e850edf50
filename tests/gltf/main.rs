//! Reading glTF, on files that the tests make.

#[path = "../common/mod.rs"]
mod common;

mod clips;
mod faults;
mod file;
mod models;
mod tolerance;
