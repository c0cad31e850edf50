//! The batches of a list, as they are filled.

use std::ops::Range;

use super::DrawItem;
use super::states::StateId;

/// Each batch is a state and a run of `items`.
#[derive(Clone, Default)]
pub(super) struct Output {
    pub items: Vec<DrawItem>,
    pub batches: Vec<(StateId, Range<usize>)>,
}

impl Output {
    /// Adds an item after all others. It joins the last batch if that has its state.
    #[inline]
    pub fn push(&mut self, state: StateId, item: DrawItem) {
        let end = self.items.len();
        self.items.push(item);
        match self.batches.last_mut() {
            Some((last, run)) if *last == state => run.end += 1,
            _ => self.batches.push((state, end..end + 1)),
        }
    }

    /// Takes the batches from `first` on, whose `end` counts their items, and makes room for those.
    /// Each is left empty at its start, to be grown by [`fill`](Self::fill).
    pub fn lay_out(&mut self, first: usize) {
        let mut start = self.items.len();
        for (_, run) in &mut self.batches[first..] {
            let count = run.end;
            *run = start..start;
            start += count;
        }
        self.items.resize(start, DrawItem::default());
    }

    /// Puts an item in the next place of a batch that was laid out.
    #[inline]
    pub fn fill(&mut self, batch: usize, item: DrawItem) {
        let run = &mut self.batches[batch].1;
        self.items[run.end] = item;
        run.end += 1;
    }
}
