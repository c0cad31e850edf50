//! Where each member of a sort group stands within the outermost one.

use crate::scene::Scene;
use crate::store::Row;
use crate::store::reach;

/// The place of an item among all that have its outermost leader.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// The outermost leader, whose own order, y or depth places them all. It may be the item.
    pub leader: Row,
    /// Counts from that leader, which is at 0. No two have the same.
    pub rank: i32,
    /// As `rank`, but neighbours with one order have one level, so that they can share a batch.
    pub level: i32,
}

impl Standing {
    fn alone(row: Row) -> Self {
        Self {
            leader: row,
            rank: 0,
            level: 0,
        }
    }
}

/// One step of the walk through a group.
#[derive(Clone, Copy)]
struct Step {
    row: Row,
    order: i32,
    /// Whether it stands for the whole group that `row` leads, and not for that object alone.
    is_group: bool,
}

#[derive(Clone, Default)]
pub(super) struct Groups {
    /// By row. Only those of objects that are in a group now mean anything.
    standings: Vec<Standing>,
    /// What the walk has yet to reach, the next last.
    steps: Vec<Step>,
    walked: Vec<Row>,
}

impl Groups {
    /// Walks every group of the scene once.
    pub fn begin(&mut self, scene: &Scene) {
        if scene.groups.is_empty() {
            return;
        }
        for (row, _) in scene.drawables.iter() {
            let Some(leader) = scene.leader_of(row) else {
                continue;
            };
            let is_first_member = scene.groups.dependents(leader).next() == Some(row);
            if is_first_member && scene.leader_of(leader).is_none() {
                self.walk(scene, leader);
            }
        }
    }

    #[inline]
    pub fn standing(&self, scene: &Scene, row: Row) -> Standing {
        match scene.leader_of(row) {
            Some(_) => self.standings[row],
            None => Standing::alone(row),
        }
    }

    fn walk(&mut self, scene: &Scene, leader: Row) {
        self.walked.clear();
        self.steps.push(Step {
            row: leader,
            order: 0,
            is_group: true,
        });
        let mut level = 0;
        // The order of the step before, if that was in the same group.
        let mut last = None;
        while let Some(step) = self.steps.pop() {
            if step.is_group {
                self.open(scene, step.row);
                last = None;
                continue;
            }
            let is_leader = scene.groups.has_dependents(step.row);
            let group = if is_leader {
                Some(step.row)
            } else {
                scene.leader_of(step.row)
            };
            if last.replace((group, step.order)) != Some((group, step.order)) {
                level += 1;
            }
            let rank = self.walked.len() as i32;
            *reach(&mut self.standings, step.row, || Standing::alone(leader)) = Standing {
                leader,
                rank,
                level,
            };
            self.walked.push(step.row);
        }
        let origin = self.standings[leader];
        for &row in &self.walked {
            self.standings[row].rank -= origin.rank;
            self.standings[row].level -= origin.level;
        }
    }

    /// Puts a leader and its members on the stack, by order and then by creation.
    fn open(&mut self, scene: &Scene, leader: Row) {
        let start = self.steps.len();
        self.steps.push(Step {
            row: leader,
            order: 0,
            is_group: false,
        });
        for row in scene.groups.dependents(leader) {
            self.steps.push(Step {
                row,
                order: order_of(scene, row),
                is_group: scene.groups.has_dependents(row),
            });
        }
        let last_first =
            |step: &Step| std::cmp::Reverse((step.order, scene.graph.ids.created(step.row)));
        self.steps[start..].sort_unstable_by_key(last_first);
    }
}

/// A leader need not be drawn itself, and is then at 0.
#[inline]
pub(super) fn order_of(scene: &Scene, row: Row) -> i32 {
    scene
        .drawables
        .get(row)
        .map_or(0, |drawable| drawable.order)
}
