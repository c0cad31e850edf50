//! Bringing the transform and pose columns up to date.

use std::sync::Mutex;

use super::anchors::Anchors;
use super::record::Record;
use super::sweep::{Rule, Sweep};
use super::transforms::Transforms;
use crate::graph::{Graph, Lane};
use crate::math::matrix::Matrix;
use crate::math::simd::Wide;
use crate::skeleton::Pose;
use crate::store::{Locals, SlotSet, share_out, threads_for};

use crate::values::id::Slot;

impl Transforms {
    /// To be called before a write reads the world transform of `slot`. Where such reads have walked
    /// as far as an update would, it updates, so that taking a deep chain apart stays linear.
    #[inline]
    pub fn settle(&mut self, graph: &Graph, slot: Slot, record: &mut Record) {
        if !self.is_current() {
            self.settle_stale(graph, slot, record);
        }
    }

    fn settle_stale(&mut self, graph: &Graph, slot: Slot, record: &mut Record) {
        let mut steps = 32;
        while !self.is_current() && graph.is_deeper_than(slot, steps) {
            self.debt.0 += steps;
            if self.debt.0 >= 2 * self.debt.1 {
                self.debt.1 = self.debt.0;
                self.update_within(graph, self.debt.0, record);
            }
            steps *= 2;
        }
    }

    #[inline]
    pub fn update(&mut self, graph: &Graph, record: &mut Record) {
        if !self.is_current() {
            self.update_within(graph, usize::MAX, record);
        }
    }

    fn update_within(&mut self, graph: &Graph, budget: usize, record: &mut Record) {
        for owner in self.posed.iter() {
            if !self.stale.marks.contains(owner) {
                let on_bones = graph
                    .dependents_in(Lane::Place, owner)
                    .filter(|&slot| graph.reads_pose(slot, owner));
                on_bones.for_each(|slot| _ = self.stale.marks.insert(slot));
            }
        }
        let Some(objects) = self.stale.spread(graph, Lane::Place, budget) else {
            return;
        };
        record.moved.add(&self.stale.marks);
        self.stale.marks.add(&self.posed);
        self.posed.clear();
        self.debt = (0, 0);
        let mut skeletons = 0;
        for (index, word) in self.stale.marks.words() {
            let posed = word & self.poses.owners().word(index);
            if posed != 0 {
                record.posed.insert_word(index, posed);
                skeletons += posed.count_ones() as usize;
            }
        }
        let bones = skeletons * self.poses.mean_bones();
        let threads = threads_for(objects + bones);
        if threads > 1 && (bones > objects || graph.tree.is_mostly_forward()) {
            // Characters often sit side by side, and a few of them are already a share's worth of work.
            let shares = if bones > objects {
                16 * (self.worlds.len() / skeletons).min(64)
            } else {
                16
            } * threads;
            self.sweep_in_shares(
                graph,
                threads,
                self.worlds.len().div_ceil(shares).next_multiple_of(64),
            );
        }
        let (poses, owners) = self.poses.column_mut();
        let mut update = Update {
            graph,
            start: 0,
            locals: &self.locals,
            worlds: &mut self.worlds,
            poses,
            owners,
            failing: &mut self.failing,
            props: None,
        };
        self.stale.sweep(graph, &mut update);
    }

    /// Evaluates what each stretch of slots can without the others, and leaves the rest marked.
    fn sweep_in_shares(&mut self, graph: &Graph, threads: usize, size: usize) {
        let (poses, owners) = self.poses.column_mut();
        let poses = poses
            .chunks_mut(size)
            .chain(std::iter::repeat_with(Default::default));
        let shares = self
            .stale
            .marks
            .words_mut()
            .0
            .chunks_mut(size / 64)
            .zip(self.worlds.chunks_mut(size))
            .zip(poses);
        let handed = Mutex::new(Vec::new());
        share_out(
            threads,
            shares.enumerate(),
            |(index, ((pending, worlds), poses))| {
                let (start, slots, words) = (
                    index * size,
                    index * size..index * size + worlds.len(),
                    0..pending.len(),
                );
                // Only rich binders can fail, and a share leaves those.
                let failing = &mut SlotSet::default();
                let mut update = Update {
                    graph,
                    start,
                    locals: &self.locals,
                    worlds,
                    poses,
                    owners,
                    failing,
                    props: Some(Vec::new()),
                };
                Sweep {
                    graph,
                    slots,
                    is_share: true,
                    pending,
                    stack: &mut Vec::new(),
                    descent: &mut Default::default(),
                }
                .run(words, &mut update);
                if let Ok(mut handed) = handed.lock() {
                    handed.extend(update.props);
                }
            },
        );
        for (slot, world) in handed.into_inner().into_iter().flatten().flatten() {
            self.worlds[slot] = world;
            self.stale.marks.remove(slot);
        }
    }
}

/// `worlds` and `poses` are those of a stretch of slots that begins at `start`.
struct Update<'a> {
    graph: &'a Graph,
    start: usize,
    locals: &'a Locals,
    worlds: &'a mut [Matrix],
    poses: &'a mut [Option<Box<Pose>>],
    owners: &'a SlotSet,
    failing: &'a mut SlotSet,
    /// In a share: the places of props in other shares on this one's bones. Fetching each bone
    /// from another core's cache would cost more than the threads gain.
    props: Option<Vec<(Slot, Matrix)>>,
}

impl Update<'_> {
    #[inline(always)]
    fn anchors(&self) -> Anchors<'_> {
        Anchors {
            graph: self.graph,
            locals: self.locals,
            start: self.start,
            worlds: self.worlds,
            poses: self.poses,
            memo: None,
            is_unflattened: false,
        }
    }

    #[inline(never)]
    fn pose(&mut self, slot: Slot) {
        let row = slot.index() - self.start;
        // Taken out, so that the wearer's pose can be read while this one is written.
        let Some(mut pose) = self.poses[row].take() else {
            return;
        };
        let mut bones = std::mem::take(&mut pose.worlds);
        self.anchors()
            .evaluate_pose(slot, &pose, &self.worlds[row], &mut bones);
        pose.worlds = bones;
        self.poses[row] = Some(pose);
        if let Some(mut props) = self.props.take() {
            for prop in self.graph.tree.dependents(slot) {
                let is_outside = prop.index().wrapping_sub(self.start) >= self.worlds.len();
                let grip = self.graph.grip(prop);
                if is_outside && grip.bone().is_some() && !self.owners.contains(prop) {
                    let frame = self.anchors().simple_frame(slot, grip);
                    props.push((prop, &frame * &self.locals.matrices()[prop.index()]));
                }
            }
            self.props = Some(props);
        }
    }
}

impl Rule for Update<'_> {
    const LANE: Lane = Lane::Place;

    #[inline(always)]
    fn special(&self, word: usize) -> u64 {
        self.owners.word(word)
    }

    #[inline(always)]
    fn plain(&mut self, wide: Option<Wide>) -> impl FnMut(usize, Option<usize>) {
        let locals = &self.locals.matrices()[self.start..][..self.worlds.len()];
        let worlds = &mut *self.worlds;
        #[inline(always)]
        move |row, source| {
            let local = &locals[row];
            worlds[row] = match source {
                Some(source) => worlds[source].times(wide, local),
                None => *local,
            }
        }
    }

    #[inline(always)]
    fn any(&mut self, slot: Slot) {
        let placed = self.anchors().place(slot);
        self.worlds[slot.index() - self.start] = placed.world;
        self.failing.set(slot, placed.has_failed);
        if self.owners.contains(slot) {
            self.pose(slot);
        }
    }
}
