//! Reading glTF, on files that the tests make.

#[path = "../common/mod.rs"]
mod common;

mod clips;
mod faults;
mod file;
mod handles;
mod instances;
mod meshopt;
mod models;
mod parts;
mod real;
mod swapping;
mod tolerance;
mod transfer;
mod vrm;
