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
