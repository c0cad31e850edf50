//! Bringing scattered objects into the cache together.

use std::hint::black_box;

use crate::scene::Scene;
use crate::values::id::Slot;

/// Reads the `local`s of the objects in `slots`. The work on one object is too long for the processor
/// to look ahead to the next, so each would wait for memory in turn. In these loops the waits overlap.
pub(super) fn preload(scene: &Scene, slots: impl Iterator<Item = Slot>) {
    /// The columns of a smaller scene take under half a megabyte, and stay in the cache.
    const LARGE_SCENE: usize = 1 << 12;
    /// More would push the first out of the cache before their turn.
    const MOST: usize = 1 << 11;
    if scene.len() < LARGE_SCENE {
        return;
    }
    let slots: Vec<_> = slots.take(MOST).collect();
    let rows = slots.into_iter().map(|slot| scene.graph.ids.row_in(slot));
    let rows: Vec<_> = rows.collect();
    for row in rows.into_iter().filter_map(|row| row.some()) {
        black_box(scene.transforms.eased_local(row));
    }
}
