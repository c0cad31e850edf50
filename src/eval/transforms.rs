//! The transform and pose columns: reading them fresh, and bringing them up to date.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::memo::Memo;
use super::place::Anchors;
use super::record::Record;
use super::stale::Stale;
use super::sweep::{Rule, Sweep};
use crate::graph::{Graph, Lane};
use crate::skeleton::Pose;
use crate::store::{SlotSet, clone_by_field, share_out, threads_for, vectorised};
use crate::values::binder::{Base, Binder};
use crate::values::id::Slot;
use crate::values::matrix::Matrix;

#[derive(Default)]
pub(crate) struct Transforms {
    pub(super) locals: Vec<Matrix>,
    pub(super) worlds: Vec<Matrix>,
    pub(super) poses: super::poses::Poses,
    pub(super) stale: Stale,
    /// Objects whose pose was written. Only what hangs on their bones is stale for it.
    pub(super) posed: SlotSet,
    /// The steps that [`settle`](Self::settle) has walked since the last update, now and at its last try.
    debt: (usize, usize),
}

clone_by_field!(Transforms { locals, worlds, poses, stale, posed, debt });

impl Transforms {
    #[inline]
    pub fn local(&self, slot: Slot) -> Matrix {
        self.locals[slot]
    }

    #[inline]
    pub fn pose(&self, slot: Slot) -> Option<&Pose> {
        self.poses.get(slot)
    }

    /// The objects that have a skeleton.
    pub fn skeletal(&self) -> &SlotSet {
        self.poses.owners()
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.stale.marks.is_clear() && self.posed.is_clear()
    }

    #[inline]
    fn is_marked(&self, slot: Slot) -> bool {
        self.stale.marks.contains(slot) || self.posed.contains(slot)
    }

    #[inline]
    fn anchors<'a>(&'a self, graph: &'a Graph, memo: Option<&'a Memo<Matrix>>) -> Anchors<'a> {
        Anchors { graph, start: 0, worlds: &self.worlds, poses: self.poses.column(), memo }
    }

    #[inline(always)]
    fn compute(&self, graph: &Graph, slot: Slot, memo: &Memo<Matrix>) -> Matrix {
        let (Ok(world) | Err(world)) = self.anchors(graph, Some(memo)).place(slot, &self.locals[slot]);
        world
    }

    fn memo(&self, graph: &Graph, slot: Slot) -> Memo<Matrix> {
        if self.is_current() {
            return Memo::default();
        }
        Memo::of_one(
            graph,
            Lane::Place,
            slot,
            |slot| self.is_marked(slot),
            |slot, memo| self.compute(graph, slot, memo),
        )
    }

    fn memo_of_all(&self, graph: &Graph, slots: impl IntoIterator<Item = Slot>) -> Memo<Matrix> {
        if self.is_current() {
            return Memo::default();
        }
        Memo::of_all(
            graph,
            Lane::Place,
            slots,
            |slot| self.is_marked(slot),
            |slot, memo| self.compute(graph, slot, memo),
        )
    }

    #[inline]
    pub fn world(&self, graph: &Graph, slot: Slot) -> Matrix {
        if self.is_current() { self.worlds[slot] } else { self.at(graph, slot, None) }
    }

    /// The world transform of an object, or of one of its bones or sockets.
    pub fn at(&self, graph: &Graph, slot: Slot, bone: Option<usize>) -> Matrix {
        self.anchors(graph, Some(&self.memo(graph, slot))).at(slot, bone)
    }

    /// The world transforms of all the bones of `pose`, which is that of `slot`.
    pub fn bones<'a>(&self, graph: &Graph, slot: Slot, pose: &'a Pose) -> Cow<'a, [Matrix]> {
        let mut bones = Cow::from(&pose.worlds);
        let memo = self.memo(graph, slot);
        if let Some(world) = memo.get(slot) {
            self.anchors(graph, Some(&memo)).evaluate_pose(slot, pose, world, bones.to_mut());
        }
        bones
    }

    /// What the `local` of an object with this binder would be relative to.
    pub fn frame(&self, graph: &Graph, binder: &Binder) -> Matrix {
        let memo = match &binder.base {
            Base::Anchor(anchor) => self.memo(graph, anchor.object.slot()),
            base => self.memo_of_all(graph, base.anchors().map(|anchor| anchor.object.slot())),
        };
        self.anchors(graph, Some(&memo)).frame(binder).unwrap_or(Matrix::IDENTITY)
    }

    /// The world transforms of two objects, with the origin moved to their nearest common ancestor
    /// and everything below it composed anew, so that its distance costs no precision.
    pub fn side_by_side(&self, graph: &Graph, pair: [Slot; 2]) -> [Matrix; 2] {
        let lineage: FxHashSet<_> = graph.tree.lineage(pair[0]).collect();
        let Some(common) = graph.tree.lineage(pair[1]).find(|slot| lineage.contains(slot)) else {
            return pair.map(|slot| self.world(graph, slot));
        };
        let memo = self.memo_of_all(graph, pair);
        let world = |slot| self.anchors(graph, Some(&memo)).world(slot);
        let shift = -world(common).translation();
        let near = Memo::of_all(
            graph,
            Lane::Place,
            pair,
            |_| true,
            |slot, near| {
                // A custom rule may care where the origin is.
                let custom = graph.rich(slot).is_some_and(|rich| matches!(rich.binder.base, Base::Custom(..)));
                if slot == common || custom || graph.tree.source(slot).is_none() {
                    world(slot).shifted(shift)
                } else {
                    self.compute(graph, slot, near)
                }
            },
        );
        pair.map(|slot| self.anchors(graph, Some(&near)).world(slot))
    }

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
                let on_bones = graph.dependents_in(Lane::Place, owner).filter(|&slot| graph.reads_pose(slot, owner));
                on_bones.for_each(|slot| _ = self.stale.marks.insert(slot));
            }
        }
        let Some(objects) = self.stale.spread(graph, Lane::Place, budget) else { return };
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
        if threads > 1 {
            // Characters often sit side by side, and a few of them are already a share's worth of work.
            let shares = if bones > objects { 16 * (self.worlds.len() / skeletons).min(64) } else { 16 } * threads;
            self.sweep_in_shares(graph, threads, self.worlds.len().div_ceil(shares).next_multiple_of(64));
        }
        let (poses, owners) = self.poses.column_mut();
        let (locals, worlds, failed) = (&self.locals[..], &mut self.worlds[..], &mut record.failed);
        vectorised(
            #[inline(always)]
            || {
                self.stale.sweep(graph, &mut Update { graph, start: 0, locals, worlds, poses, owners, failed });
            },
        );
    }

    /// Evaluates what each stretch of slots can without the others, and leaves the rest marked.
    fn sweep_in_shares(&mut self, graph: &Graph, threads: usize, size: usize) {
        let (poses, owners) = self.poses.column_mut();
        let poses = poses.chunks_mut(size).chain(std::iter::repeat_with(Default::default));
        let shares = self.stale.marks.words_mut().0.chunks_mut(size / 64).zip(self.worlds.chunks_mut(size)).zip(poses);
        share_out(threads, shares.enumerate(), |(index, ((pending, worlds), poses))| {
            let slots = index * size..index * size + worlds.len();
            // Only rich binders can fail, and a share leaves those.
            let (start, locals, failed) = (slots.start, &self.locals[slots.clone()], &mut SlotSet::default());
            vectorised(
                #[inline(always)]
                || {
                    let words = 0..pending.len();
                    let sweep = Sweep { graph, slots, is_share: true, pending, stack: &mut Default::default() };
                    sweep.run(words, &mut Update { graph, start, locals, worlds, poses, owners, failed });
                },
            );
        });
    }

    pub fn check(&self, graph: &Graph) {
        self.poses.check();
        for slot in (0..self.locals.len()).map(Slot::at) {
            assert!(self.locals[slot].is_finite());
            // The rotation of a collapsed bone of clothing is read from further up, in the wearer's pose.
            let is_worn = |source| !self.is_current() && graph.rich(source).is_some_and(|rich| rich.binder.shares_pose);
            if self.is_marked(slot)
                || graph.sources_in(Lane::Place, slot).any(|source| self.is_marked(source) || is_worn(source))
            {
                continue;
            }
            let right = self.compute(graph, slot, &Memo::default());
            assert!(right == self.worlds[slot] || !right.is_finite(), "the place of {slot:?} is stale and not marked");
        }
    }
}

/// The columns of a stretch of slots that begins at `start`.
struct Update<'a> {
    graph: &'a Graph,
    start: usize,
    locals: &'a [Matrix],
    worlds: &'a mut [Matrix],
    poses: &'a mut [Option<Box<Pose>>],
    owners: &'a SlotSet,
    failed: &'a mut SlotSet,
}

impl Update<'_> {
    #[inline(always)]
    fn anchors(&self) -> Anchors<'_> {
        Anchors { graph: self.graph, start: self.start, worlds: self.worlds, poses: self.poses, memo: None }
    }
}

impl Rule for Update<'_> {
    const LANE: Lane = Lane::Place;

    #[inline(always)]
    fn special(&self, word: usize) -> u64 {
        self.owners.word(word)
    }

    #[inline(always)]
    fn plain(&mut self) -> impl FnMut(usize, Option<usize>) {
        let (locals, worlds) = (&self.locals[..self.worlds.len()], &mut *self.worlds);
        #[inline(always)]
        move |row, source| {
            let local = &locals[row];
            worlds[row] = match source {
                Some(source) => &worlds[source] * local,
                None => *local,
            }
        }
    }

    #[inline(always)]
    fn any(&mut self, slot: Slot) {
        let row = slot.index() - self.start;
        let world = self.anchors().place(slot, &self.locals[row]).unwrap_or_else(|fallback| {
            self.failed.insert(slot);
            fallback
        });
        self.worlds[row] = world;
        if let Some(mut pose) = self.poses.get_mut(row).and_then(Option::take) {
            let mut bones = std::mem::take(&mut pose.worlds);
            self.anchors().evaluate_pose(slot, &pose, &world, &mut bones);
            pose.worlds = bones;
            self.poses[row] = Some(pose);
        }
    }
}
