//! Finding a cycle in a graph that is not built yet.

use std::collections::HashMap;

use crate::values::id::ObjectId;
use crate::work;

/// A path from an object along `sources` and back to it, if one can be reached from `starts`.
/// Costs the ancestors of those.
pub(super) fn find_cycle(
    starts: impl Iterator<Item = ObjectId>,
    sources: impl Fn(ObjectId) -> Vec<ObjectId>,
) -> Option<Vec<ObjectId>> {
    // For each object that was met: whether it is still on the path.
    let mut met = HashMap::new();
    // Each object of the path, with the sources that are yet to be tried.
    let mut path: Vec<(ObjectId, Vec<ObjectId>)> = Vec::new();
    let mut starts = starts;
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
