//! Finding a cycle in a graph that is not built yet.

use std::collections::{HashMap, HashSet};

use super::plan::Plan;
use super::unpack::{Edges, Write};
use crate::scene::Scene;
use crate::store::Row;
use crate::values::error::{Error, Result};
use crate::values::id::ObjectId;
use crate::values::names::Names;
use crate::work;

/// Fails if the binders or the sort groups of `scene` would form a cycle after `plan`.
pub(super) fn refuse_cycles(plan: &Plan, scene: &Scene) -> Result<()> {
    let gone: HashSet<_> = plan.gone.iter().map(|&(_, local)| local).collect();
    let staying = |id| {
        scene
            .graph
            .ids
            .find(id)
            .ok()
            .filter(|_| !gone.contains(&id))
    };
    if let Some(path) = cycle_of_binders(&plan.writes, scene, staying) {
        return Err(Error::cycle(path));
    }
    match cycle_of_groups(&plan.writes, scene, staying) {
        Some(path) => Err(Error::GroupCycle {
            path,
            names: Names::default(),
        }),
        None => Ok(()),
    }
}

/// `staying` gives the row of an object that is there both before and after.
fn cycle_of_binders(
    writes: &[Write],
    scene: &Scene,
    staying: impl Fn(ObjectId) -> Option<Row>,
) -> Option<Vec<ObjectId>> {
    let rewired = writes
        .iter()
        .filter_map(|write| Some((write.object, write.edges.as_deref()?)));
    let edges: HashMap<ObjectId, &Edges> = rewired.clone().collect();
    let new_sources: HashSet<_> = edges.values().flat_map(|edges| edges.sources()).collect();
    // An object that nothing depends on is on no cycle, so a prop does not pay for its ancestors.
    let is_source = |&id: &ObjectId| {
        new_sources.contains(&id) || staying(id).is_some_and(|row| scene.graph.has_dependents(row))
    };
    let sources = |id| match (edges.get(&id), staying(id)) {
        (Some(edges), _) => edges.sources().collect(),
        (None, Some(row)) => scene
            .graph
            .sources(row)
            .map(|source| scene.graph.object_of(source))
            .collect(),
        (None, None) => Vec::new(),
    };
    find_cycle(rewired.map(|(id, _)| id).filter(is_source), sources)
}

fn cycle_of_groups(
    writes: &[Write],
    scene: &Scene,
    staying: impl Fn(ObjectId) -> Option<Row>,
) -> Option<Vec<ObjectId>> {
    let redrawn = writes.iter().filter(|write| write.drawable.is_some());
    let leaders: HashMap<_, _> = redrawn
        .clone()
        .map(|write| (write.object, write.leader()))
        .collect();
    let old_leader = |id| Some(scene.graph.ids.id(scene.leader_of(staying(id)?)?));
    let leader = |id| Vec::from_iter(leaders.get(&id).copied().unwrap_or_else(|| old_leader(id)));
    let members = redrawn.filter(|write| write.leader().is_some());
    find_cycle(members.map(|write| write.object), leader)
}

/// A path from an object along `sources` and back to it, if one can be reached from `starts`.
/// Costs the ancestors of those.
fn find_cycle(
    mut starts: impl Iterator<Item = ObjectId>,
    sources: impl Fn(ObjectId) -> Vec<ObjectId>,
) -> Option<Vec<ObjectId>> {
    // For each object that was met: whether it is still on the path.
    let mut met = HashMap::new();
    // Each object of the path, with the sources that are yet to be tried.
    let mut path: Vec<(ObjectId, Vec<ObjectId>)> = Vec::new();

    loop {
        work::count(1);
        let next = match path.last_mut() {
            None => starts.next()?,
            Some((object, untried)) => match untried.pop() {
                Some(source) => source,
                None => {
                    met.insert(*object, false);
                    path.pop();
                    continue;
                }
            },
        };
        match met.get(&next) {
            Some(true) => {
                let around = path
                    .iter()
                    .map(|(object, _)| *object)
                    .skip_while(|&object| object != next);
                return Some(around.chain([next]).collect());
            }
            Some(false) => {}
            None => {
                met.insert(next, true);
                path.push((next, sources(next)));
            }
        }
    }
}
