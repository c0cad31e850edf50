//! The update's loop on several threads.
//!
//! The rows are taken in a few rounds, and each round is cut into shares. A share writes its own
//! rows and reads those of earlier rounds. What needs a row of another share in its round stays
//! marked, and one thread places that before the next round.

use std::ops::Range;

use super::threads::{WORK_FOR_A_THREAD, share_out, threads_for};
use super::transforms::Transforms;
use super::update::Update;
use super::window::Window;
use crate::graph::{Flow, Graph};
use crate::skeleton::Pose;
use crate::store::{Row, RowSet, bits};

/// Of the objects that are far from their source, about one in this many is left to one thread.
/// Each round costs a meeting of the threads.
const MOST_ROUNDS: usize = 4;
/// Enough that a thread which starts late, or gets dearer rows, holds up the others little.
const SHARES_FOR_A_THREAD: usize = 4;

/// Fetching from another core's cache costs more than a product does. So what one thread has just
/// written is shared out only if there is this many times more of it, which no cache holds.
const WORK_TO_LEAVE_A_CACHE: usize = 8;

/// How many products an update will take.
#[derive(Clone, Copy)]
pub(super) struct Work {
    objects: usize,
    bones: usize,
}

impl Work {
    fn total(self) -> usize {
        self.objects + self.bones
    }
}

impl Transforms {
    pub(super) fn threads_for_update(&self) -> usize {
        let discount = if self.is_in_one_cache {
            WORK_TO_LEAVE_A_CACHE
        } else {
            1
        };
        threads_for(|| self.work().total() / discount)
    }

    /// After the spread, and while the posed are not yet among the marks.
    pub(super) fn work(&self) -> Work {
        let moved = &self.stale.marks;
        let carried = moved.shared_with(self.poses.owners()).count() * self.poses.mean_bones();
        let only_posed = self.posed.iter().filter(|&row| !moved.contains(row));
        let poses = only_posed.filter_map(|row| self.poses.get(row));
        Work {
            objects: moved.count(),
            bones: carried + poses.map(Pose::stale_bones).sum::<usize>(),
        }
    }

    pub(super) fn update_in_shares(&mut self, graph: &Graph, threads: usize, work: Work) {
        let rows = graph.ids.rows();
        let rounds = (work.total() / (threads * WORK_FOR_A_THREAD)).clamp(1, MOST_ROUNDS);
        let shares = rounds * threads * SHARES_FOR_A_THREAD;
        // Characters often stand side by side, and a few of them are already a share's worth of work.
        let rows_with_the_work = match work.bones > work.objects {
            true => work.total() / self.poses.mean_bones().max(1),
            false => rows,
        };
        let share_size = rows_with_the_work
            .div_ceil(shares)
            .max(1)
            .next_multiple_of(64);
        let round_size = rows.div_ceil(rounds).next_multiple_of(64);
        for start in (0..rows).step_by(round_size) {
            let round = start..rows.min(start + round_size);
            self.run_round(graph, threads, round, share_size);
        }
    }

    fn run_round(&mut self, graph: &Graph, threads: usize, round: Range<usize>, size: usize) {
        let (locals, time) = (&self.locals, self.time.as_deref());
        let (poses, owners) = self.poses.column_mut();
        let words = round.start / 64..round.end.div_ceil(64);
        let marks = self.stale.marks.words_mut(words.clone());

        let shares = Window::shares(&mut self.worlds, &round, size)
            .zip(Window::shares(poses, &round, size))
            .zip(marks.chunks_mut(size / 64))
            .filter(|(_, marks)| marks.iter().any(|&word| word != 0));
        share_out(threads, shares, |((worlds, poses), marks)| {
            let first_word = worlds.start / 64;
            let left = take_blocked(graph, round.start..worlds.start, marks);
            let mut update = Update {
                graph,
                locals,
                owners,
                worlds,
                poses,
                // A share leaves the binders that can fail.
                failing: &mut RowSet::default(),
                time,
            };
            update.run((first_word..).zip(marks.iter().copied()));
            marks.copy_from_slice(&left);
        });

        let mut update = Update {
            graph,
            locals,
            owners,
            worlds: Window::whole(&mut self.worlds[..]),
            poses: Window::whole(poses),
            failing: &mut self.failing,
            time,
        };
        update.run(words.zip(marks.iter().copied()));
    }
}

/// Takes the rows that a share cannot place out of its `marks`, and returns them in words alike.
/// The share begins where `out_of_reach`, the earlier shares of its round, ends.
fn take_blocked(graph: &Graph, out_of_reach: Range<usize>, marks: &mut [u64]) -> Vec<u64> {
    let start = out_of_reach.end;
    let mut blocked = vec![0; marks.len()];
    let mut taken = vec![0; marks.len()];

    for (word, stale) in marks
        .iter_mut()
        .enumerate()
        .filter(|(_, stale)| **stale != 0)
    {
        let base = start + word * 64;
        blocked[word] |= graph.tree.sourced_in(out_of_reach.clone(), base);
        for bit in bits(*stale & graph.not_plain(Flow::Place).word(base / 64)) {
            // The rotation of something flat is read from any ancestor, however far up.
            // And a bone that has a binder above it is placed by that node.
            let row = Row::at(base + bit);
            let may_read_far = graph.operation(row).may_read_rotation()
                || graph.extra(Flow::Place).has_sources(row);
            blocked[word] |= u64::from(may_read_far) << bit;
        }
        while let Some(bit) = bits(blocked[word] & *stale).next() {
            *stale &= !(1 << bit);
            taken[word] |= 1 << bit;
            for dependent in graph.tree.dependents(Row::at(base + bit)) {
                if let Some(theirs) = blocked.get_mut((dependent.index() - start) / 64) {
                    *theirs |= 1 << (dependent.0 % 64);
                }
            }
        }
    }
    taken
}
