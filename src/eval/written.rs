//! What patches need of the transform columns.

use super::transforms::Transforms;
use crate::graph::Graph;
use crate::store::{Row, SlotSet};

impl Transforms {
    /// Adds at least the objects whose `local`, binder, pose or past was written since the last update.
    pub fn add_written(&self, graph: &Graph, written: &mut SlotSet, spare: &mut SlotSet) {
        for rows in [&self.stale.marks, &self.posed]
            .into_iter()
            .filter(|rows| !rows.is_clear())
        {
            graph.ids.add_slots(rows, rows.count(), written, spare);
        }
    }

    /// The objects that a tick changes without a write: those that ease in or lag, and those with a
    /// binder on a bone whose weight is changing.
    pub fn timed(&self, graph: &Graph) -> impl Iterator<Item = Row> {
        let objects = self.time.iter().flat_map(|time| {
            let eased = time.easings.iter().map(|(row, _)| row);
            eased.chain(time.trails.iter().map(|(row, _)| row))
        });
        let owners = graph.fading().iter().map(|node| graph.object_of(node));
        objects.chain(owners.map(|owner| graph.ids.row(owner)))
    }

    /// Goes back to before the first tick. Costs the scene.
    pub fn stop(&mut self, graph: &Graph) {
        if self.step().is_none() {
            return;
        }
        // The past's column may hold present values.
        self.note_writes();
        for row in graph.ids.occupied() {
            self.set_trail(row, None);
            self.mark(row);
            if self.pose(row).is_some() {
                self.edit_pose(row, |pose| pose.set_past(None));
            }
        }
        if let Some(time) = &mut self.time {
            time.past = None;
        }
    }

    /// For a copy of a scene that is never updated, and whose results are never read.
    pub fn drop_marks(&mut self) {
        self.note_writes();
        self.stale.marks.clear();
        self.stale.known.clear();
        self.posed.clear();
    }
}
