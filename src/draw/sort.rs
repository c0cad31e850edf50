//! Putting gathered items into batches.

use super::gather::{Gathered, Opaque};
use super::painter::Painter;
use super::states::States;
use super::{Output, Sort};

/// One batch for each state, in the order of their oldest items. It is a counting sort.
pub(super) fn by_material(gathered: &mut Gathered, states: &States, output: &mut Output) {
    let Gathered {
        opaque,
        spare,
        batch_of_state,
        ..
    } = gathered;
    // Drawables are mostly set as objects are spawned, and then this finds nothing to do.
    opaque.sort_unstable_by_key(|item| item.created);
    batch_of_state.clear();
    batch_of_state.resize(states.len(), usize::MAX);
    let mut orders_differ = false;
    for item in opaque.iter() {
        let batch = &mut batch_of_state[item.state.index()];
        if *batch == usize::MAX {
            *batch = output.batches.len();
            output.batches.push((item.state, 0..0));
        }
        output.batches[*batch].1.end += 1;
        orders_differ |= item.order != opaque[0].order;
    }
    output.lay_out(0);
    let mut place =
        |item: &Opaque| claim(&mut output.batches[batch_of_state[item.state.index()]].1);
    if orders_differ {
        spare.resize(opaque.len(), Opaque::default());
        opaque.iter().for_each(|item| spare[place(item)] = *item);
        for (_, run) in &output.batches {
            spare[run.clone()].sort_unstable_by_key(|item| (item.order, item.created));
        }
        output
            .items
            .iter_mut()
            .zip(spare.iter())
            .for_each(|(to, from)| *to = from.item);
    } else {
        opaque
            .iter()
            .for_each(|item| output.items[place(item)] = item.item);
    }
}

/// The items whose turn matters, layer by layer.
pub(super) fn by_key(
    gathered: &mut Gathered,
    sort_of: impl Fn(i16) -> Sort,
    painter: &mut Painter,
    output: &mut Output,
) {
    let Gathered { keys, pieces, .. } = gathered;
    keys.sort_unstable();
    for keys in keys.chunk_by(|a, b| a.layer == b.layer) {
        let in_order = keys.iter().map(|key| &pieces[key.piece as usize]);
        if sort_of(keys[0].layer).is_painter() {
            painter.batch(in_order, output);
            continue;
        }
        for piece in in_order {
            let end = output.items.len();
            output.items.push(piece.item);
            match output.batches.last_mut() {
                Some((state, run)) if *state == piece.state => run.end += 1,
                _ => output.batches.push((piece.state, end..end + 1)),
            }
        }
    }
}

impl Output {
    /// Takes the batches from `first` on, whose `end` counts their items, and makes room for those.
    /// Each is left empty at its start, to be grown by [`claim`].
    pub(super) fn lay_out(&mut self, first: usize) {
        let mut start = self.items.len();
        for (_, run) in &mut self.batches[first..] {
            (*run, start) = (start..start, start + run.end);
        }
        self.items.resize(start, Default::default());
    }
}

/// The next place in a batch that is being filled.
#[inline]
pub(super) fn claim(run: &mut std::ops::Range<usize>) -> usize {
    run.end += 1;
    run.end - 1
}
