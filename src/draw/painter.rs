//! Batching a painter's layer without changing the picture.

use super::Output;
use super::gather::Piece;
use super::overlap::{Overlaps, Turn, contains, meets};
use super::sort::claim;
use crate::store::vectorised;
use crate::values::rect::Rect;

#[derive(Clone, Default)]
pub(super) struct Painter {
    overlaps: Overlaps,
    /// By state: the turns of its batches in this layer, rising. All are empty between layers.
    turns_of_state: Vec<Vec<Turn>>,
    /// By item.
    turns: Vec<Turn>,
}

impl Painter {
    /// Each item, in the painter's order, joins the first batch of its state that is not before any
    /// earlier item that it overlaps. If there is none, it opens one.
    pub fn batch<'a>(&mut self, pieces: impl Iterator<Item = &'a Piece> + Clone, output: &mut Output) {
        let first = output.batches.len();
        self.turns.clear();
        vectorised(
            #[inline(always)]
            || {
                self.overlaps.reset(pieces.clone().map(|piece| piece.bounds));
                self.choose_turns(pieces.clone(), output);
            },
        );
        output.lay_out(first);
        for (piece, &turn) in pieces.zip(&self.turns) {
            output.items[claim(&mut output.batches[turn as usize - 1].1)] = piece.item;
        }
        output.batches[first..].iter().for_each(|(state, _)| self.turns_of_state[state.index()].clear());
    }

    #[inline(always)]
    fn choose_turns<'a>(&mut self, pieces: impl Iterator<Item = &'a Piece>, output: &mut Output) {
        // An area in which nothing has a later turn than this. What is drawn on a panel lies within
        // the panel, and so mostly needs no search of its own.
        let mut known: Option<(Rect, Turn)> = None;
        let mut previous: Option<(Rect, Turn)> = None;
        for (index, &Piece { state, bounds, .. }) in pieces.enumerate() {
            if self.turns_of_state.len() <= state.index() {
                self.turns_of_state.resize_with(state.index() + 1, Vec::new);
            }
            let open = &mut self.turns_of_state[state.index()];
            let from = |least: Turn| open.get(open.partition_point(|&turn| turn < least)).copied();
            let mut turn = from(previous.filter(|&(area, _)| meets(area, bounds)).map_or(0, |(_, turn)| turn));
            if let Some(hoped) = turn
                && !known.is_some_and(|(area, latest)| latest <= hoped && contains(area, bounds))
            {
                turn = from(self.overlaps.latest(bounds, hoped));
                known = Some((bounds, 0));
            }
            let turn = turn.unwrap_or_else(|| {
                output.batches.push((state, 0..0));
                open.push(output.batches.len() as Turn);
                output.batches.len() as Turn
            });
            output.batches[turn as usize - 1].1.end += 1;
            self.overlaps.insert(index, turn);
            self.turns.push(turn);
            known = known.map(|(area, latest)| (area, latest.max(turn)));
            previous = Some((bounds, turn));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::store::work::steps;
    use crate::{Camera, DrawList, Drawable, Handle, Material, Pass, Rect, Scene, Sort, Transform};

    #[test]
    fn searching_stays_linear_under_backgrounds_and_in_piles() {
        let mut rng = fastrand::Rng::with_seed(1);
        let shapes: [fn(usize, f32, f32) -> Rect; 4] = [
            |_, x, y| Rect::new(x, y, 3.0, 3.0),
            |item, x, y| if item % 50 == 0 { Rect::new(0.0, 0.0, 1e3, 1e3) } else { Rect::new(x, y, 3.0, 3.0) },
            |_, x, y| Rect::new(x / 1e3, y / 1e3, 3.0, 3.0),
            |item, x, y| if item % 2 == 0 { Rect::new(0.0, y, 1e3, 0.01) } else { Rect::new(x, 0.0, 0.01, 1e3) },
        ];
        for shape in shapes {
            let (mut scene, mut list) = (Scene::new(), DrawList::new());
            for item in 0..50_000 {
                let object = scene.spawn(Transform::IDENTITY).unwrap();
                scene
                    .set_drawable(object, Drawable::new(Handle(0)).rect(shape(item, rng.f32() * 1e3, rng.f32() * 1e3)))
                    .unwrap();
                scene
                    .set_attribute(object, Material { texture: Some(Handle(rng.u64(..4))), ..Material::EMPTY })
                    .unwrap();
            }
            scene.update();
            list.set_sort(0, Sort::Painter);
            let cost = steps(|| list.build(&scene, Camera::default(), Pass::MAIN).unwrap());
            assert!(cost < 20 * 50_000, "{cost}");
        }
    }
}
