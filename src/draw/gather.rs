//! Culling, and reading what sorting needs.

use glam::{Affine3A, Vec3A};

use super::bodies::Bodies;
use super::clips::Clips;
use super::groups::{Groups, Standing, order_of};
use super::states::{MaterialId, State, StateId, States, clip_bits, tint_bits};
use super::{Camera, DrawItem, Pass, Sort};
use crate::math::matrix::Matrix;
use crate::scene::{Places, Scene};
use crate::store::Row;
use crate::values::flags::Flags;
use crate::values::id::ObjectId;
use crate::values::material::Material;
use crate::values::rect::{ClipRect, Rect, WorldClipRect};
use crate::values::tint::Tint;
use crate::values::view_distance::ViewDistance;

/// An item that may be drawn at any time among those of its turn.
#[derive(Clone, Copy)]
pub(super) struct Opaque {
    pub item: DrawItem,
    pub state: StateId,
    /// That of its outermost leader.
    order: i32,
    level: i32,
    created: u32,
}

impl Opaque {
    #[inline]
    pub fn turn(&self) -> (i32, i32) {
        (self.order, self.level)
    }

    #[inline]
    pub fn key(&self) -> ((i32, i32), u32) {
        (self.turn(), self.created)
    }
}

/// An item whose turn matters.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub item: DrawItem,
    pub state: StateId,
    /// In the world, and clipped. Only a painter's layer has them.
    pub bounds: Rect,
}

/// The fields are in the order of their rank. The depth, order and age are the outermost leader's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub layer: i16,
    depth: i32,
    order: i32,
    created: u32,
    rank: i32,
    /// The index in `pieces`.
    pub piece: u32,
}

#[derive(Clone, Default)]
pub(super) struct Gathered {
    pub opaque: Vec<Opaque>,
    pub pieces: Vec<Piece>,
    pub keys: Vec<Key>,
    /// Room for sorting `opaque`.
    pub batch_of_state: Vec<usize>,
    groups: Groups,
    clips: Clips,
    bodies: Bodies,
}

impl Gathered {
    pub fn gather(
        &mut self,
        places: Places,
        (camera, pass): (Camera, Pass),
        sort_of: impl Fn(i16) -> Sort,
        states: &mut States,
        mut keep: impl FnMut(ObjectId, Affine3A) -> bool,
    ) {
        let scene = places.scene;
        self.opaque.clear();
        self.pieces.clear();
        self.keys.clear();
        self.groups.begin(scene);
        self.clips.begin();
        self.bodies.begin(places, camera.position);
        let Scene {
            graph, attributes, ..
        } = scene;
        let materials = attributes.column::<Material>();
        let tints = attributes.column::<Tint>();
        let distances = attributes.column::<ViewDistance>();
        let moving_clips = attributes.column::<ClipRect>();
        let fixed_clips = attributes.column::<WorldClipRect>();

        let mut layer = 0;
        let mut sort = sort_of(layer);
        for (row, drawable) in scene.drawables.iter() {
            let flags = scene.flags.get(graph, row);
            if !pass.accepts(flags) {
                continue;
            }
            let body = self.bodies.get(row).filter(|body| body.is_own);
            let world = body.map_or_else(|| places.world(row), |body| body.world);
            if !world.is_finite() {
                continue;
            }
            if let Some((setter, limit)) = distances.and_then(|column| column.get(graph, row)) {
                let distance = match (limit, body) {
                    (ViewDistance::FromSetter(_), _) => self.distance_to(places, setter, camera),
                    (ViewDistance::FromEach(_), Some(body)) => body.distance,
                    (ViewDistance::FromEach(_), None) => {
                        world.translation().distance(camera.position)
                    }
                };
                if distance > limit.limit() {
                    continue;
                }
            }
            if layer != drawable.layer {
                layer = drawable.layer;
                sort = sort_of(layer);
            }
            let moving = moving_clips.and_then(|column| column.get(graph, row));
            let moving = moving.map(|(setter, _)| self.clips.of_setter(places, setter));
            let fixed = fixed_clips.and_then(|column| column.get(graph, row));
            let clip = moving
                .into_iter()
                .chain(fixed.map(|(_, clip)| clip.0))
                .reduce(Rect::intersection);
            let bounds = if clip.is_some() || sort.is_painter() {
                visible_bounds(drawable.rect, &world, clip)
            } else {
                Some(Rect::EVERYWHERE)
            };
            let item = DrawItem {
                object: scene.graph.ids.id(row),
                mesh: drawable.mesh,
            };
            let Some(bounds) = bounds.filter(|_| keep(item.object, world.into())) else {
                continue;
            };

            let material = materials.map_or(MaterialId::default(), |column| {
                states.material_of(column, graph, row)
            });
            let tint = tints
                .and_then(|column| column.get(graph, row))
                .map_or(Tint::NONE, |(_, tint)| tint);
            let state = State {
                material,
                layer,
                mirrored: world.is_mirrored(),
                receives_shadow: flags.contains(Flags::RECEIVE_SHADOW),
                clip: clip.map(clip_bits),
                tint: tint_bits(tint),
            };
            let is_opaque = sort == Sort::Material && !states.blends(&state);
            let state = states.id(state);
            let Standing {
                leader,
                rank,
                level,
            } = self.groups.standing(scene, row);
            let order = if leader == row {
                drawable.order
            } else {
                order_of(scene, leader)
            };
            if is_opaque {
                let created = scene.graph.ids.created(row);
                self.opaque.push(Opaque {
                    item,
                    state,
                    order,
                    level,
                    created,
                });
            } else {
                let is_at_origin = leader == row && self.bodies.get(row).is_none();
                let centre = if is_at_origin {
                    world.translation()
                } else {
                    self.centre_of(places, leader)
                };
                let depth = sortable(sort.depth(camera, centre));
                let created = scene.graph.ids.created(leader);
                let piece = self.pieces.len() as u32;
                self.keys.push(Key {
                    layer,
                    depth,
                    order,
                    created,
                    rank,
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

    fn centre_of(&self, places: Places, row: Row) -> Vec3A {
        match self.bodies.get(row) {
            Some(body) => body.centre,
            None => places.world(row).translation(),
        }
    }

    fn distance_to(&self, places: Places, row: Row, camera: Camera) -> f32 {
        match self.bodies.get(row) {
            Some(body) => body.distance,
            None => self.centre_of(places, row).distance(camera.position),
        }
    }
}

/// An integer that sorts as the number does. Both zeros tie.
#[inline]
fn sortable(number: f32) -> i32 {
    let size = number.abs().to_bits() as i32;
    if number < 0.0 { -size } else { size }
}

/// The part of the world that an item may cover, or `None` if the clip leaves nothing of it.
#[inline]
fn visible_bounds(rect: Option<Rect>, world: &Matrix, clip: Option<Rect>) -> Option<Rect> {
    let bounds = rect
        .map(|rect| shrunk(rect.bounds_at(world)))
        .filter(|bounds| bounds.is_finite());
    let Some(clip) = clip else {
        return Some(bounds.unwrap_or(Rect::EVERYWHERE));
    };
    let reaches = bounds
        .is_none_or(|bounds| bounds.min.cmplt(clip.max).all() && clip.min.cmplt(bounds.max).all());
    (reaches && !clip.is_empty())
        .then(|| bounds.map_or(Rect::EVERYWHERE, |bounds| bounds.intersection(clip)))
}

/// A hair smaller, so that rounding does not make neighbours that touch overlap.
#[inline]
fn shrunk(Rect { min, max }: Rect) -> Rect {
    /// The rounding of a position: half a step in each of four operations.
    const OF_POSITION: f32 = 2.0 * f32::EPSILON;
    /// For what has cancelled on the way, as in a list that is scrolled far. It is far below a pixel.
    const OF_SIZE: f32 = 1e-5;
    let hair = min.abs().max(max.abs()) * OF_POSITION + (max - min) * OF_SIZE;
    Rect {
        min: min + hair,
        max: max - hair,
    }
}
