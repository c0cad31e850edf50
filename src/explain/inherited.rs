//! Who supplied an object's flags and attributes.

use super::{waiting, words};
use crate::scene::Scene;
use crate::store::Row;
use crate::values::flags::Flags;

/// A line for each flag that differs from its default.
pub(super) fn flags(scene: &Scene, row: Row) -> Vec<String> {
    let unusual = scene.flags.get(&scene.graph, row) ^ Flags::DEFAULT;
    let lines = words::single_flags(unusual).map(|single| flag(scene, row, single));
    lines.collect()
}

/// How a single flag stands, and why.
pub(super) fn flag(scene: &Scene, row: Row, flag: Flags) -> String {
    let is_on = scene.flags.get(&scene.graph, row).contains(flag);
    let state = if is_on { "on" } else { "off" };
    let name = words::flag(flag);
    let Some(supplier) = scene.flags.supplier(&scene.graph, row, flag) else {
        return format!("{name} is {state} by default");
    };
    let is_written = flag != Flags::VISIBLE || scene.flags.own(supplier).off.contains(flag);
    let wait = waiting::cause_of_hiding(scene, supplier).filter(|_| !is_written);
    let label = scene.label(supplier);
    match wait {
        None => format!("{name} is {state}, set by {label}"),
        Some(_) if supplier == row => format!("{name} is {state} while it waits"),
        Some(wait) => format!("{name} is {state} while {label} {wait}"),
    }
}

/// A line for each attribute that the object has, by the name of its type.
pub(super) fn attributes(scene: &Scene, row: Row) -> Vec<String> {
    let mut lines = Vec::new();
    for (key, supplier) in scene.attributes.suppliers(&scene.graph, row) {
        let name = words::type_name(key.type_name);
        lines.push(format!("{name} comes from {}", scene.label(supplier)));
    }
    lines.sort();
    lines
}
