//! Batching a painter's layer without changing the picture.

use super::gather::Piece;
use super::output::Output;
use super::overlap::{NOWHERE, Overlaps, Turn, meets, union};

use crate::values::rect::Rect;

/// With more batches than this after the one hoped for, a search is cheaper than their covers.
const FEW: usize = 12;

/// Two boxes around all of a batch: the row that it is filling, and everything before. Lists and
/// grids are drawn row by row, so for them this proves that a new item is clear of the batch.
#[derive(Clone, Copy)]
struct Cover {
    row: Rect,
    rest: Rect,
}

impl Cover {
    #[inline(always)]
    fn add(&mut self, bounds: Rect) {
        if bounds.min.y < self.row.max.y && self.row.min.y < bounds.max.y {
            self.row = union(self.row, bounds);
        } else {
            *self = Self {
                row: bounds,
                rest: union(self.rest, self.row),
            };
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Painter {
    overlaps: Overlaps,
    /// By state: the turns of its batches in this layer, rising. All are empty between layers.
    turns_of_state: Vec<Vec<Turn>>,
    /// By batch.
    covers: Vec<Cover>,
    /// By item.
    turns: Vec<Turn>,
}

impl Painter {
    /// Each item, in the painter's order, joins the first batch of its state that is not before any
    /// earlier item that it overlaps. If there is none, it opens one.
    pub fn batch<'a>(
        &mut self,
        pieces: impl Iterator<Item = &'a Piece> + Clone,
        output: &mut Output,
    ) {
        let Self {
            overlaps,
            turns_of_state,
            covers,
            turns,
        } = self;
        let first = output.batches.len();
        covers.clear();
        turns.clear();
        // How many items `overlaps` has the turn of, once it is needed at all.
        let mut indexed = None;
        let mut previous = (NOWHERE, 0);
        for &Piece { state, bounds, .. } in pieces.clone() {
            if turns_of_state.len() <= state.index() {
                turns_of_state.resize_with(state.index() + 1, Vec::new);
            }
            let open = &mut turns_of_state[state.index()];
            let from = |least: Turn| {
                open.get(open.partition_point(|&turn| turn < least))
                    .copied()
            };
            let is_clear = |later: &[Cover]| {
                later.len() <= FEW
                    && !later
                        .iter()
                        .any(|cover| meets(cover.row, bounds) | meets(cover.rest, bounds))
            };
            let turn = match from(if meets(previous.0, bounds) {
                previous.1
            } else {
                0
            }) {
                Some(hoped) if !is_clear(&covers[hoped as usize..]) => {
                    if indexed.is_none() {
                        overlaps.reset(pieces.clone().map(|piece| piece.bounds));
                    }
                    (indexed.replace(turns.len()).unwrap_or(0)..turns.len())
                        .for_each(|item| overlaps.insert(item, turns[item]));
                    from(overlaps.latest(bounds, hoped))
                }
                turn => turn,
            };
            let turn = turn.unwrap_or_else(|| {
                output.batches.push((state, 0..0));
                covers.push(Cover {
                    row: NOWHERE,
                    rest: NOWHERE,
                });
                open.push(covers.len() as Turn);
                covers.len() as Turn
            });
            output.batches[first + turn as usize - 1].1.end += 1;
            covers[turn as usize - 1].add(bounds);
            turns.push(turn);
            previous = (bounds, turn);
        }
        output.lay_out(first);
        for (piece, &turn) in pieces.zip(&*turns) {
            output.fill(first + turn as usize - 1, piece.item);
        }
        output.batches[first..]
            .iter()
            .for_each(|(state, _)| turns_of_state[state.index()].clear());
    }
}

#[cfg(test)]
mod tests {
    use crate::work::steps;
    use crate::{Camera, DrawList, Drawable, Handle, Material, Pass, Rect, Scene, Sort, Transform};

    #[test]
    fn searching_stays_linear_under_backgrounds_and_in_piles() {
        let mut rng = fastrand::Rng::with_seed(1);
        let shapes: [fn(usize, f32, f32) -> Rect; 4] = [
            |_, x, y| Rect::from_xywh(x, y, 3.0, 3.0),
            |item, x, y| {
                if item % 50 == 0 {
                    Rect::from_xywh(0.0, 0.0, 1e3, 1e3)
                } else {
                    Rect::from_xywh(x, y, 3.0, 3.0)
                }
            },
            |_, x, y| Rect::from_xywh(x / 1e3, y / 1e3, 3.0, 3.0),
            |item, x, y| {
                if item % 2 == 0 {
                    Rect::from_xywh(0.0, y, 1e3, 0.01)
                } else {
                    Rect::from_xywh(x, 0.0, 0.01, 1e3)
                }
            },
        ];
        for shape in shapes {
            let (mut scene, mut list) = (Scene::new(), DrawList::new());
            for item in 0..50_000 {
                let object = scene.spawn(Transform::IDENTITY).unwrap();
                scene
                    .set_drawable(
                        object,
                        Drawable::new(Handle(0)).rect(shape(
                            item,
                            rng.f32() * 1e3,
                            rng.f32() * 1e3,
                        )),
                    )
                    .unwrap();
                scene
                    .set_attribute(
                        object,
                        Material {
                            texture: Some(Handle(rng.u64(..4))),
                            ..Material::EMPTY
                        },
                    )
                    .unwrap();
            }
            scene.update();
            list.set_sort(0, Sort::Painter);
            let cost = steps(|| list.build(&scene, Camera::default(), Pass::MAIN).unwrap());
            assert!(cost < 20 * 50_000, "{cost}");
        }
    }
}
