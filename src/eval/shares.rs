//! The update's loop on several threads.
//!
//! The rows are taken in a few rounds, and each round is cut into shares. A share writes its own
//! rows and reads those of earlier rounds. What needs a row of another share in its round stays
//! marked, and one thread places that before the next round.

use std::ops::Range;

use super::threads::{WORK_FOR_A_THREAD, share_out};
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

/// How many products an update will take.
#[derive(Clone, Copy)]
pub(super) struct Work {
    objects: usize,
    bones: usize,
}

impl Work {
    pub fn total(self) -> usize {
        self.objects + self.bones
    }
}

impl Transforms {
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
        let locals = &self.locals;
        let (poses, owners) = self.poses.column_mut();
        let words = round.start / 64..round.end.div_ceil(64);
        let marks = self.stale.marks.words_mut(words.clone());

        let shares = Window::shares(&mut self.worlds, &round, size)
            .zip(Window::shares(poses, &round, size))
            .zip(marks.chunks_mut(size / 64))
            .filter(|(_, marks)| marks.iter().any(|&word| word != 0));
        share_out(threads, shares, |((worlds, poses), marks)| {
            let mut share = Share {
                graph,
                out_of_reach: round.start..worlds.start,
                left_until: worlds.start,
                marks,
            };
            let mut update = Update {
                graph,
                locals,
                owners,
                worlds,
                poses,
                // A share leaves the binders that can fail.
                failing: &mut RowSet::default(),
            };
            update.run((0..share.marks.len()).map(|word| share.take_ready(word)));
        });

        let mut update = Update {
            graph,
            locals,
            owners,
            worlds: Window::whole(&mut self.worlds[..]),
            poses: Window::whole(poses),
            failing: &mut self.failing,
        };
        update.run(words.zip(marks.iter().copied()));
    }
}

/// Tells which stale rows of one share its thread can place.
struct Share<'a> {
    graph: &'a Graph,
    /// The earlier shares of the round. This one begins where they end.
    out_of_reach: Range<usize>,
    /// No row from here on was left.
    left_until: usize,
    marks: &'a mut [u64],
}

impl Share<'_> {
    /// Takes the marks of those rows out of one of the share's words, for [`Update::run`].
    #[inline(always)]
    fn take_ready(&mut self, word: usize) -> (usize, u64) {
        let base = self.out_of_reach.end + word * 64;
        let stale = std::mem::take(&mut self.marks[word]);
        let not_plain = stale & self.graph.not_plain(Flow::Place).word(base / 64);
        if stale == 0 || not_plain == 0 && !self.may_wait(base) {
            return (base / 64, stale);
        }
        for bit in bits(stale) {
            if self.must_wait(Row::at(base + bit)) {
                self.marks[word] |= 1 << bit;
                self.left_until = base + bit + 1;
            }
        }
        (base / 64, stale & !self.marks[word])
    }

    /// A test of 64 rows at once, which is seldom true.
    #[inline(always)]
    fn may_wait(&self, base: usize) -> bool {
        let from = self.out_of_reach.start as u32;
        let span = self.left_until as u32 - from;
        let sources = self.graph.tree.sources();
        let sources = sources[base..sources.len().min(base + 64)].iter();
        sources.fold(false, |any, source| {
            any | (source.0.wrapping_sub(from) < span)
        })
    }

    #[inline(always)]
    fn must_wait(&self, row: Row) -> bool {
        let source = self.graph.tree.sources()[row.index()].index();
        let word = self
            .marks
            .get(source.wrapping_sub(self.out_of_reach.end) / 64);
        let was_left = word.is_some_and(|word| word >> (source % 64) & 1 == 1);
        // The rotation of something flat is read from any ancestor, however far up.
        let may_read_far = self.graph.operation(row).may_read_rotation();
        was_left | may_read_far | self.out_of_reach.contains(&source)
    }
}
