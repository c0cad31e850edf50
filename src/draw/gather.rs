//! Culling, and reading what sorting needs.

use glam::{Affine3A, Vec2, Vec4, Vec4Swizzles};

use super::states::{MaterialId, State, StateId, States, clip_bits};
use super::{Camera, DrawItem, Pass, Sort};
use crate::math::matrix::Matrix;
use crate::scene::Scene;
use crate::values::drawable::Drawable;
use crate::values::flags::Flags;
use crate::values::id::{ObjectId, Slot};
use crate::values::material::Material;
use crate::values::rect::{ClipRect, Rect};
use crate::values::view_distance::ViewDistance;

/// An item that may be drawn at any time within its layer.
#[derive(Clone, Copy, Default)]
pub(super) struct Opaque {
    pub item: DrawItem,
    pub state: StateId,
    pub order: i32,
    pub created: u64,
}

/// An item whose turn matters.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub item: DrawItem,
    pub state: StateId,
    /// In the world, and clipped. Only a painter's layer has them.
    pub bounds: Rect,
}

/// The fields are in the order of their rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub layer: i16,
    depth: i32,
    group_order: i32,
    group_created: u64,
    order: i32,
    created: u64,
    /// The index in `pieces`.
    pub piece: u32,
}

#[derive(Clone, Default)]
pub(super) struct Gathered {
    pub opaque: Vec<Opaque>,
    pub pieces: Vec<Piece>,
    pub keys: Vec<Key>,
    /// Room for sorting `opaque`.
    pub spare: Vec<Opaque>,
    pub batch_of_state: Vec<usize>,
}

impl Gathered {
    pub fn gather(
        &mut self,
        scene: &Scene,
        (camera, pass): (Camera, Pass),
        sort_of: impl Fn(i16) -> Sort,
        states: &mut States,
        mut keep: impl FnMut(ObjectId, Affine3A) -> bool,
    ) {
        self.opaque.clear();
        self.pieces.clear();
        self.keys.clear();
        let Scene {
            graph,
            slots,
            attributes,
            ..
        } = scene;
        let (materials, distances, clips) = (
            attributes.column::<Material>(),
            attributes.column::<ViewDistance>(),
            attributes.column::<ClipRect>(),
        );
        let mut layer = (0, sort_of(0));
        for (slot, drawable) in scene.drawables.iter() {
            let flags = scene.flags.get(graph, slot);
            if !pass.accepts(flags) {
                continue;
            }
            let world = scene.transforms.world(graph, slot);
            if let Some((setter, distance)) = distances.and_then(|column| column.get(graph, slot)) {
                let from = if let ViewDistance::FromSetter(_) = distance {
                    scene.transforms.world(graph, setter)
                } else {
                    world
                };
                if from.translation().distance(camera.position) > distance.limit() {
                    continue;
                }
            }
            if layer.0 != drawable.layer {
                layer = (drawable.layer, sort_of(drawable.layer));
            }
            let (sort, clip) = (
                layer.1,
                clips
                    .and_then(|column| column.get(graph, slot))
                    .map(|(_, clip)| clip.0),
            );
            let bounds = if clip.is_some() || sort.is_painter() {
                visible_bounds(drawable.rect, &world, clip)
            } else {
                Some(EVERYWHERE)
            };
            let item = DrawItem {
                object: slots.id(slot),
                mesh: drawable.mesh,
            };
            let Some(bounds) = bounds.filter(|_| keep(item.object, world.into())) else {
                continue;
            };

            let material = materials.map_or(MaterialId::default(), |column| {
                states.material_of(column, graph, slot)
            });
            let (mirrored, receives_shadow) =
                (world.is_mirrored(), flags.contains(Flags::RECEIVE_SHADOW));
            let state = states.id(State {
                material,
                layer: layer.0,
                mirrored,
                receives_shadow,
                clip: clip.map(clip_bits),
            });
            let (order, created) = (drawable.order, slots.created(slot));
            if sort == Sort::Material && !states.blends(material) {
                self.opaque.push(Opaque {
                    item,
                    state,
                    order,
                    created,
                });
            } else {
                let (depth, group_order, group_created, order) = if sort.is_painter() {
                    group(scene, sort, slot, drawable)
                } else {
                    (-camera.depth(world.translation()), 0, 0, order)
                };
                let (layer, piece) = (layer.0, self.pieces.len() as u32);
                self.keys.push(Key {
                    layer,
                    depth: sortable(depth),
                    group_order,
                    group_created,
                    order,
                    created,
                    piece,
                });
                self.pieces.push(Piece {
                    item,
                    state,
                    bounds,
                });
            }
        }
    }
}

/// The y, order and age of the item's group, and its order within that. An item without a group is
/// its own leader, and a leader is at 0.
#[inline]
fn group(scene: &Scene, sort: Sort, slot: Slot, drawable: &Drawable) -> (f32, i32, u64, i32) {
    let (leader, order) = match drawable.group.filter(|&leader| scene.contains(leader)) {
        Some(leader) => (
            leader.slot(),
            scene
                .drawables
                .get(leader.slot())
                .map_or(0, |theirs| theirs.order),
        ),
        None => (slot, drawable.order),
    };
    let y = match sort {
        Sort::PainterByY => scene.transforms.world(&scene.graph, leader).translation().y,
        Sort::PainterByNegY => -scene.transforms.world(&scene.graph, leader).translation().y,
        _ => 0.0,
    };
    (
        y,
        order,
        scene.slots.created(leader),
        if leader == slot { 0 } else { drawable.order },
    )
}

/// An integer that sorts as the number does. Both zeros tie.
#[inline]
fn sortable(number: f32) -> i32 {
    let size = (number.to_bits() & !(1 << 31)) as i32;
    if number < 0.0 { -size } else { size }
}

pub(super) const EVERYWHERE: Rect = Rect {
    min: Vec2::NEG_INFINITY,
    max: Vec2::INFINITY,
};

/// The part of the world that an item may cover, or `None` if the clip leaves nothing of it.
#[inline]
fn visible_bounds(rect: Option<Rect>, world: &Matrix, clip: Option<Rect>) -> Option<Rect> {
    let bounds = rect
        .map(|rect| world_bounds(rect, world))
        .filter(|bounds| bounds.is_finite());
    let Some(clip) = clip else {
        return Some(bounds.unwrap_or(EVERYWHERE));
    };
    let reaches = bounds
        .is_none_or(|bounds| bounds.min.cmplt(clip.max).all() && clip.min.cmplt(bounds.max).all());
    (reaches && clip.overlaps(EVERYWHERE))
        .then(|| bounds.map_or(EVERYWHERE, |bounds| bounds.intersection(clip)))
}

/// A hair smaller than exact, so that rounding does not make neighbours that touch overlap.
#[inline]
fn world_bounds(rect: Rect, Matrix([x, y, _]): &Matrix) -> Rect {
    let (across, up, origin) = (
        Vec2::new(x.x, y.x),
        Vec2::new(x.y, y.y),
        Vec2::new(x.w, y.w),
    );
    let ends = |axis: Vec2, low: f32, high: f32| {
        Vec4::new(axis.x, axis.y, axis.x, axis.y) * Vec4::new(low, low, high, high)
    };
    let (a, b) = (
        ends(across, rect.min.x, rect.max.x),
        ends(up, rect.min.y, rect.max.y),
    );
    let low = origin + (a.min(a.zwxy()) + b.min(b.zwxy())).xy();
    let high = origin + (a.max(a.zwxy()) + b.max(b.zwxy())).xy();
    let hair = low.abs().max(high.abs()) * (2.0 * f32::EPSILON) + (high - low) * 1e-5;
    Rect {
        min: low + hair,
        max: high - hair,
    }
}
