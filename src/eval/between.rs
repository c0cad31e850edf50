//! Placing all that moves in a step, as it is part of the way through.

use std::hint::select_unpredictable;
use std::sync::{Arc, Mutex};

use super::anchors::Anchors;

use super::moment::Moment;
use super::transforms::Transforms;
use super::tweening::Tweening;
use crate::graph::{Flow, Graph, sources_first};
use crate::math::matrix::Matrix;
use crate::math::simd::vectorised;
use crate::skeleton::Pose;
use crate::store::{Row, RowSet, bits, reach};
use crate::work;

/// From this many of 64 rows on, interpolating them all is faster than gathering those that need it.
const WRITTEN_FOR_ALL: u32 = 40;

/// The places of the objects that move in this step or are stale. All others are as stored.
#[derive(Default)]
pub(crate) struct Interpolated {
    rows: RowSet,
    /// By row. Only those of `rows` mean anything, and the same goes for the next.
    worlds: Vec<Matrix>,
    /// By row: the place in `poses` of an object that has a skeleton.
    pose_indices: Vec<u32>,
    /// The world transforms of bones. Those past `pose_count` are kept for their memory.
    poses: Vec<Vec<Matrix>>,
    pose_count: usize,
    /// Scratch space for the bones of one pose.
    bone_locals: Vec<Matrix>,
    /// The objects with binders on their bones whose poses are yet to be placed.
    rigged: Vec<Row>,
}

impl Interpolated {
    #[inline(always)]
    pub(super) fn world(&self, row: Row) -> Option<&Matrix> {
        self.rows.contains(row).then(|| &self.worlds[row])
    }

    /// `stored` has the present places. It takes no branch, since any objects may have moved.
    #[inline(always)]
    pub(super) fn world_or(&self, stored: &[Matrix], row: Row) -> Matrix {
        select_unpredictable(self.rows.contains(row), &self.worlds[..], stored)[row.index()]
    }

    /// Of an object that is here, and has a skeleton.
    #[inline]
    pub(super) fn bones(&self, row: Row) -> &[Matrix] {
        &self.poses[self.pose_indices[row] as usize]
    }

    /// After an update, the rows are in order and the past knows all that have moved.
    fn place_in_order(&mut self, anchors: &Anchors, moment: &Moment) {
        let (present, past) = (moment.present, moment.past);
        let graph = anchors.graph;
        let not_plain = graph.not_plain(Flow::Place);
        let tweening = Tweening::new(&past.locals, &present.locals, moment.fraction);
        let to_tween = |index| {
            let left_out = not_plain.word(index) | past.jumped.word(index);
            past.written.word(index) & !left_out
        };
        let whole_words = graph.ids.rows() / 64;
        let is_dense =
            |index, written: u64| index < whole_words && written.count_ones() >= WRITTEN_FOR_ALL;
        let words = past
            .written
            .words()
            .map(|(index, _)| (index, to_tween(index)));
        let scattered = words
            .filter(|&(index, written)| !is_dense(index, written))
            .flat_map(|(index, written)| bits(written).map(move |bit| index * 64 + bit));
        tweening.fill_scattered(scattered, &mut self.worlds);

        // In these rows, every object has moved.
        let mut all_moved = 0..0;
        for (index, moved) in past.moved.words().filter(|&(_, moved)| moved != 0) {
            work::count(moved.count_ones() as usize);
            let base = index * 64;
            let not_plain = moved & not_plain.word(index);
            let written = to_tween(index);
            if is_dense(index, written) {
                tweening.fill_neighbours(base, written, &mut self.worlds);
            }
            if moved | graph.ids.holes().word(index) != u64::MAX {
                all_moved.start = base + 64;
            } else if all_moved.end != base {
                all_moved.start = base;
            }
            all_moved.end = base + 64;
            let word = Word {
                base,
                written,
                moved_from: all_moved.start,
            };
            let owners = moved & present.poses.owners().word(index);
            let mut plain = moved & !not_plain;
            for bit in bits(not_plain | owners) {
                let up_to_here = plain & (u64::MAX >> (63 - bit));
                self.place_plain(anchors, &word, up_to_here);
                plain &= !up_to_here;
                let row = Row::at(base + bit);
                if not_plain >> bit & 1 == 1 {
                    self.place_object(anchors, row);
                }
                self.place_pose(anchors, row);
            }
            self.place_plain(anchors, &word, plain);
        }
    }

    /// Most of the time is spent here.
    #[inline]
    fn place_plain(&mut self, anchors: &Anchors, word: &Word, rows: u64) {
        if rows == 0 {
            return;
        }
        vectorised(
            #[inline(always)]
            |wide| {
                let Word {
                    base,
                    written,
                    moved_from,
                } = *word;
                let worlds = &mut self.worlds[..];
                let sources = &anchors.graph.tree.sources()[..worlds.len()];
                let locals = &anchors.locals.matrices()[..worlds.len()];
                let stored = &anchors.worlds.own[..worlds.len()];
                for bit in bits(rows) {
                    let index = base + bit;
                    let is_written = written >> bit & 1 == 1;
                    let local = select_unpredictable(is_written, &worlds[index], &locals[index]);
                    let source = sources[index];
                    if source.index() >= worlds.len() {
                        std::hint::cold_path();
                        worlds[index] = *local;
                        continue;
                    }
                    let mut frame = &worlds[source.index()];
                    if source.index() < moved_from {
                        let has_moved = self.rows.contains(source);
                        frame = select_unpredictable(has_moved, frame, &stored[source.index()]);
                    }
                    worlds[index] = frame.times(wide, local);
                }
            },
        );
    }

    /// Before an update, what is stale is placed too, and the rows may be in any order.
    #[cold]
    fn place_unordered(&mut self, anchors: &Anchors, present: &Transforms) {
        let graph = anchors.graph;
        let written = present.stale.marks.iter().chain(present.posed.iter());
        let stale = graph.reach_down(written.collect(), |_, _| true);
        self.rows.extend(stale.into_iter());
        let rows = self.rows.clone();
        let sources = |row| {
            graph
                .sources_in(Flow::Place, row)
                .filter(|&source| rows.contains(source))
        };
        for row in sources_first(rows.iter(), sources) {
            self.place_object(anchors, row);
            self.place_pose(anchors, row);
        }
    }

    fn place_object(&mut self, anchors: &Anchors, row: Row) {
        let between = Some(&*self);
        self.worlds[row] = Anchors {
            between,
            ..*anchors
        }
        .place(row)
        .world;
    }

    /// An object with binders on its bones has to wait for all of those.
    fn place_pose(&mut self, anchors: &Anchors, row: Row) {
        let graph = anchors.graph;
        match graph.node(row) {
            Some(node) => self.rigged.push(graph.ids.row(node.owner)),
            None if graph.rig(row).is_some() => self.rigged.push(row),
            None => self.store_pose(anchors, row),
        }
    }

    fn place_rigged(&mut self, anchors: &Anchors) {
        self.rigged.sort_unstable();
        self.rigged.dedup();
        while let Some(owner) = self.rigged.pop() {
            if self.rows.insert(owner) {
                self.worlds[owner] = *anchors.worlds.get(owner);
            }
            self.store_pose(anchors, owner);
        }
    }

    fn store_pose(&mut self, anchors: &Anchors, row: Row) {
        let Some(pose) = anchors.moment.and_then(|moment| moment.present.pose(row)) else {
            return;
        };
        let index = self.pose_count;
        self.pose_count += 1;
        self.poses
            .resize_with(self.poses.len().max(self.pose_count), Vec::new);
        *reach(&mut self.pose_indices, row, || 0) = index as u32;
        let mut worlds = std::mem::take(&mut self.poses[index]);
        let mut locals = std::mem::take(&mut self.bone_locals);
        worlds.resize(pose.worlds.len(), Matrix::ZERO);
        let between = Some(&*self);
        Anchors {
            between,
            ..*anchors
        }
        .place_bones(row, &mut locals, &mut worlds);
        self.poses[index] = worlds;
        self.bone_locals = locals;
    }
}

/// The 64 rows from `base` on.
struct Word {
    base: usize,
    /// A bit for each whose interpolated `local` waits in the place of its world transform.
    written: u64,
    /// Every object from this row to the end of the word has moved.
    moved_from: usize,
}

impl Anchors<'_> {
    /// Fills `worlds` with the bones of an object that is in place. `scratch` may hold anything.
    pub(super) fn place_bones(&self, row: Row, scratch: &mut Vec<Matrix>, worlds: &mut [Matrix]) {
        let pose = self.pose(row);
        let (locals, in_model_space) = match (self.moment, pose.past()) {
            (Some(moment), Some(_)) if moment.fraction > 0.0 => {
                (moment.tween(pose, scratch), &[][..])
            }
            (Some(_), Some(past)) => (past.locals.matrices(), &past.in_model_space[..]),
            _ => (pose.own.locals.matrices(), &pose.own.in_model_space[..]),
        };
        let (skeleton, root) = (&pose.skeleton, self.world(row));
        match self.shared_bones(row) {
            Some(shared) => skeleton.evaluate(&root, (locals, in_model_space), shared, worlds),
            None => skeleton.evaluate(&root, (locals, in_model_space), |_| None, worlds),
        }
        for top in self.graph.rig(row).into_iter().flat_map(|rig| rig.tops()) {
            self.place_branch(row, top, worlds);
        }
    }
}

impl Moment<'_> {
    /// What [`bone`](Self::bone) gives for each bone of a pose that has a past.
    fn tween<'a>(&self, pose: &Pose, scratch: &'a mut Vec<Matrix>) -> &'a [Matrix] {
        let count = pose.worlds.len();
        scratch.resize(scratch.len().max(count), Matrix::ZERO);
        let past = pose.past().unwrap_or(&pose.own);
        if past.in_model_space.is_empty() && pose.own.in_model_space.is_empty() {
            Tweening::new(&past.locals, &pose.own.locals, self.fraction).fill(scratch);
        } else {
            for (bone, local) in scratch[..count].iter_mut().enumerate() {
                *local = self.bone(pose, bone).0.matrix;
            }
        }
        &scratch[..count]
    }
}

/// The memory of interpolations that are over, so that the next allocates nothing.
pub(super) type Pool = Arc<Mutex<Vec<Interpolated>>>;

/// It borrows nothing, so that dropping it does not keep the scene borrowed.
pub(crate) struct Lease {
    pub interpolated: Interpolated,
    pool: Pool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Ok(mut spare) = self.pool.lock() {
            spare.push(std::mem::take(&mut self.interpolated));
        }
    }
}

impl Transforms {
    /// `None` if that moment is the present.
    pub fn between(&self, graph: &Graph, fraction: f32) -> Option<Lease> {
        let anchors = self.at_moment(graph, fraction);
        let moment = anchors.moment.filter(|_| fraction < 1.0)?;
        let pool = moment.past.pool.clone();
        let spare = pool.lock().ok().and_then(|mut spare| spare.pop());
        let mut interpolated = spare.unwrap_or_default();
        interpolated.rows.clear();
        interpolated.rows.add(&moment.past.moved);
        interpolated.worlds.resize(graph.ids.rows(), Matrix::ZERO);
        interpolated.pose_count = 0;
        match self.is_current() {
            true => interpolated.place_in_order(&anchors, &moment),
            false => interpolated.place_unordered(&anchors, self),
        }
        interpolated.place_rigged(&anchors);
        Some(Lease { interpolated, pool })
    }
}
