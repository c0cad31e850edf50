//! Reading what sorting needs of the drawables that are not culled.

use glam::{Affine3A, Vec3A};

use super::bodies::Bodies;
use super::clips::Clips;
use super::cull::{Culling, Passed, extent};
use super::groups::{Groups, Standing, order_of};
use super::states::{MaterialId, State, StateId, States, clip_bits, tint_bits};
use super::{Camera, DrawItem, Pass, Sort};
use crate::scene::Places;
use crate::store::Row;
use crate::values::flags::Flags;
use crate::values::id::ObjectId;
use crate::values::material::Material;
use crate::values::rect::Rect;
use crate::values::tint::Tint;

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
        let culling = Culling::new(places, camera, pass);
        let graph = &scene.graph;
        let materials = scene.attributes.column::<Material>();
        let tints = scene.attributes.column::<Tint>();

        let mut layer = 0;
        let mut sort = sort_of(layer);
        for (row, drawable) in scene.drawables.iter() {
            let Ok(flags) = culling.test_flags(row) else {
                continue;
            };
            let world = culling.world(row, &self.bodies);
            let outcome =
                culling.test_place((row, drawable), &world, &self.bodies, &mut self.clips);
            let Ok(Passed { clip, mut bounds }) = outcome else {
                continue;
            };
            if layer != drawable.layer {
                layer = drawable.layer;
                sort = sort_of(layer);
            }
            if clip.is_none() && sort.is_painter() {
                bounds = extent(drawable, &world).unwrap_or(Rect::EVERYWHERE);
            }
            let item = DrawItem {
                object: scene.graph.ids.id(row),
                mesh: drawable.mesh,
            };
            if !keep(item.object, world.into()) {
                continue;
            }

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
}

/// An integer that sorts as the number does. Both zeros tie.
#[inline]
fn sortable(number: f32) -> i32 {
    let size = number.abs().to_bits() as i32;
    if number < 0.0 { -size } else { size }
}
