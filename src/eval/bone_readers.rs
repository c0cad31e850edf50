//! Finding the objects that stand on the bones that were written.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::graph::{Flow, Graph};
use crate::skeleton::Pose;
use crate::store::{Row, RowSet};
use crate::values::id::ObjectId;
use crate::work;

/// Up to this many dependents, asking each is faster than keeping an index.
const FEW_DEPENDENTS: usize = 32;
/// The rank that stands for any bone.
const ANY: u32 = u32::MAX;

/// An index for each object that has many dependents and was posed bone by bone, such as a level
/// with a door. It is made when first needed, and a copy of the scene starts without.
#[derive(Default)]
pub(super) struct BoneReaders(FxHashMap<ObjectId, Index>);

struct Index {
    /// The [rank](crate::skeleton::Skeleton::rank) of each bone that is read, and who reads it.
    /// Those that no longer do are dropped when they are met.
    entries: BTreeSet<(u32, ObjectId)>,
    /// Past this many entries, most may be such, and making the index anew is paid for.
    limit: usize,
}

impl BoneReaders {
    /// Marks the dependents of `owner` that read a stale bone of its pose.
    pub fn mark(&mut self, graph: &Graph, owner: Row, pose: &mut Pose, marks: &mut RowSet) {
        let dependents = || graph.dependents_in(Flow::Place, owner);
        pose.merge_stale_branches();
        let Some(branches) = pose.stale_branches() else {
            let readers = dependents().filter(|&row| graph.reads_pose(row, owner));
            return readers.for_each(|row| _ = marks.insert(row));
        };
        if dependents().nth(FEW_DEPENDENTS).is_none() {
            let is_stale = |rank: u32| {
                let later = &branches[branches.partition_point(|branch| branch.end <= rank)..];
                rank == ANY || later.first().is_some_and(|branch| branch.start <= rank)
            };
            let readers = dependents().filter(|&row| ranks(graph, row, owner, pose).any(is_stale));
            return readers.for_each(|row| _ = marks.insert(row));
        }

        let index = self.0.entry(graph.ids.id(owner));
        let index = index.or_insert_with(|| Index::new(graph, owner, pose));
        let mut mark_or_drop = |&(rank, id): &(u32, ObjectId)| {
            work::count(1);
            let reader = graph.ids.find(id).ok().filter(|&row| {
                let mut sources = graph.sources_in(Flow::Place, row);
                let mut ranks = ranks(graph, row, owner, pose);
                sources.any(|source| source == owner) && ranks.any(|read| read == rank)
            });
            reader.map(|row| marks.insert(row)).is_none()
        };
        let first_at = |rank| (rank, ObjectId::from_bits(1 << 32));
        for branch in branches {
            let range = first_at(branch.start)..first_at(branch.end);
            index.entries.extract_if(range, &mut mark_or_drop).count();
        }
        index
            .entries
            .extract_if(first_at(ANY).., mark_or_drop)
            .count();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For an object that has a new binder on `owner`.
    pub fn add(&mut self, graph: &Graph, row: Row, owner: Row, pose: &Pose) {
        let Some(index) = self.0.get_mut(&graph.ids.id(owner)) else {
            return;
        };
        let id = graph.ids.id(row);
        index
            .entries
            .extend(ranks(graph, row, owner, pose).map(|rank| (rank, id)));
        if index.entries.len() > index.limit {
            self.remove(graph.ids.id(owner));
        }
    }

    /// For an object that loses its skeleton.
    #[inline]
    pub fn remove(&mut self, owner: ObjectId) {
        if !self.is_empty() {
            self.0.remove(&owner);
        }
    }
}

impl Index {
    fn new(graph: &Graph, owner: Row, pose: &Pose) -> Self {
        let mut entries = Vec::new();
        let mut dependents = 0;
        for row in graph.dependents_in(Flow::Place, owner) {
            let id = graph.ids.id(row);
            entries.extend(ranks(graph, row, owner, pose).map(|rank| (rank, id)));
            dependents += 1;
        }
        work::count(dependents);
        Self {
            limit: 2 * entries.len() + dependents,
            entries: entries.into_iter().collect(),
        }
    }
}

/// Of the bones of `owner` that `row` reads.
fn ranks(graph: &Graph, row: Row, owner: Row, pose: &Pose) -> impl Iterator<Item = u32> {
    let rank = |bone: Option<usize>| bone.map_or(ANY, |bone| pose.skeleton.rank(bone));
    graph.bones_read(row, owner).map(rank)
}

impl Clone for BoneReaders {
    fn clone(&self) -> Self {
        Self::default()
    }
}
