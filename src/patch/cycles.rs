//! Finding a cycle in a graph that is not built yet.
//!
//! Maps go by slot. A patch cannot choose those freely, as it can versions, so a fast hash is safe.

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Plan;
use super::unpack::{Edges, Write};
use crate::scene::Scene;
use crate::store::Row;
use crate::values::error::{Error, Result};
use crate::values::id::{ObjectId, Slot};
use crate::values::names::Names;
use crate::work;

/// Fails if the binders or the sort groups of `scene` would form a cycle after `plan`.
pub(super) fn refuse_cycles(plan: &Plan, scene: &Scene) -> Result<()> {
    let gone = plan.gone.iter().map(|(_, local)| local.slot()).collect();
    let remains = Remains { scene, gone };
    if let Some(path) = cycle_of_binders(&plan.writes, &remains) {
        return Err(Error::cycle(path));
    }
    match cycle_of_groups(&plan.writes, &remains) {
        Some(path) => Err(Error::GroupCycle {
            path,
            names: Names::default(),
        }),
        None => Ok(()),
    }
}

/// The objects that are there both before and after a plan.
struct Remains<'a> {
    scene: &'a Scene,
    gone: FxHashSet<Slot>,
}

impl Remains<'_> {
    fn row(&self, id: ObjectId) -> Option<Row> {
        let row = self.scene.graph.ids.find(id).ok()?;
        (!self.gone.contains(&id.slot())).then_some(row)
    }

    fn id(&self, row: Row) -> Option<ObjectId> {
        let id = self.scene.graph.object_of(row);
        (!self.gone.contains(&id.slot())).then_some(id)
    }
}

fn cycle_of_binders(writes: &[Write], remains: &Remains) -> Option<Vec<ObjectId>> {
    let graph = &remains.scene.graph;
    let mut edges: FxHashMap<Slot, &Edges> = FxHashMap::default();
    let mut new_sources = FxHashSet::default();
    let mut rewired = Vec::new();
    for write in writes {
        if let Some(new) = &write.edges {
            edges.insert(write.object.slot(), new);
            new_sources.extend(new.sources().map(ObjectId::slot));
            rewired.push(write.object);
        }
    }
    // An object that nothing depends on is on no cycle, so a prop does not pay for its ancestors.
    let is_source = |&id: &ObjectId| {
        new_sources.contains(&id.slot())
            || remains.row(id).is_some_and(|row| graph.has_dependents(row))
    };
    let sources = |id: ObjectId| match (edges.get(&id.slot()), remains.row(id)) {
        (Some(edges), _) => edges.sources().collect(),
        (None, Some(row)) => graph
            .sources(row)
            .filter_map(|row| remains.id(row))
            .collect(),
        (None, None) => Vec::new(),
    };
    find_cycle(rewired.into_iter().filter(is_source), sources)
}

fn cycle_of_groups(writes: &[Write], remains: &Remains) -> Option<Vec<ObjectId>> {
    let mut members = writes
        .iter()
        .filter(|write| write.leader().is_some())
        .peekable();
    members.peek()?;
    let redrawn = writes.iter().filter(|write| write.drawable.is_some());
    let leaders: FxHashMap<_, _> = redrawn
        .map(|write| (write.object.slot(), write.leader()))
        .collect();
    let old_leader = |id| remains.id(remains.scene.leader_of(remains.row(id)?)?);
    let leader = |id: ObjectId| match leaders.get(&id.slot()) {
        Some(&new) => Vec::from_iter(new),
        None => Vec::from_iter(old_leader(id)),
    };
    find_cycle(members.map(|write| write.object), leader)
}

/// A path from an object along `sources` and back to it, if one can be reached from `starts`.
/// Costs the ancestors of those.
fn find_cycle(
    mut starts: impl Iterator<Item = ObjectId>,
    sources: impl Fn(ObjectId) -> Vec<ObjectId>,
) -> Option<Vec<ObjectId>> {
    // For each object that was met: whether it is still on the path.
    let mut met = FxHashMap::default();
    // Each object of the path, with the sources that are yet to be tried.
    let mut path: Vec<(ObjectId, Vec<ObjectId>)> = Vec::new();

    loop {
        work::count(1);
        let next = match path.last_mut() {
            None => starts.next()?,
            Some((object, untried)) => match untried.pop() {
                Some(source) => source,
                None => {
                    met.insert(object.slot(), false);
                    path.pop();
                    continue;
                }
            },
        };
        match met.get(&next.slot()) {
            Some(true) => {
                let around = path
                    .iter()
                    .map(|(object, _)| *object)
                    .skip_while(|&object| object != next);
                return Some(around.chain([next]).collect());
            }
            Some(false) => {}
            None => {
                met.insert(next.slot(), true);
                path.push((next, sources(next)));
            }
        }
    }
}
