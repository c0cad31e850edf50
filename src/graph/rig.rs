//! Which binders move which bones of one object.

use smallvec::SmallVec;

use super::solver::{Read, Solver, SolverKind};
use crate::skeleton::Skeleton;
use crate::store::Node;

/// An object has one while any binder is on its bones.
#[derive(Default)]
pub(crate) struct Rig {
    /// In the order in which they were bound, idle ones too.
    pub nodes: Vec<Node>,
    /// Parents first. Empty unless there is a skeleton.
    claims: Vec<Claim>,
    pub(super) skeleton: Option<Skeleton>,
    /// By bone: its place in `claims`, or one of the two constants.
    roles: Vec<u16>,
}

const FREE: u16 = u16::MAX;
const BELOW: u16 = u16::MAX - 1;

/// A bone that a node overrides.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub bone: usize,
    pub node: Node,
    /// Which of a reach's turns it takes. Any other node gives the bone's whole transform.
    pub turn: Option<usize>,
    /// Whether the node comes after all that move the bones above.
    follows_above: bool,
}

pub(crate) enum Role<'a> {
    /// No binder moves it.
    Free,
    Below,
    Claimed(&'a Claim),
}

impl Rig {
    /// No two of the solvers contest a bone.
    pub fn new<'a>(
        skeleton: Option<&Skeleton>,
        nodes: impl Iterator<Item = (Node, Option<&'a Solver>)>,
    ) -> Self {
        let mut rig = Self::default();
        for (node, solver) in nodes {
            rig.nodes.push(node);
            let Some(solver) = solver else {
                continue;
            };
            let is_reach = matches!(solver.kind, SolverKind::Reach(_));
            for (turn, bone) in solver.bones_moved().into_iter().enumerate() {
                rig.claims.push(Claim {
                    bone,
                    node,
                    turn: is_reach.then_some(turn),
                    follows_above: solver.reads_above(),
                });
            }
        }
        let Some(skeleton) = skeleton.filter(|_| !rig.claims.is_empty()) else {
            return rig;
        };
        rig.claims
            .sort_unstable_by_key(|claim| skeleton.rank(claim.bone));
        rig.roles = vec![FREE; skeleton.bone_count()];
        for (index, claim) in rig.claims.iter().enumerate() {
            if rig.roles[claim.bone] == FREE {
                for bone in skeleton.branch(claim.bone) {
                    rig.roles[bone] = BELOW;
                }
            }
            rig.roles[claim.bone] = index as u16;
        }
        rig.skeleton = Some(skeleton.clone());
        rig
    }

    #[inline]
    pub fn role(&self, bone: usize) -> Role<'_> {
        match self.roles.get(bone).copied().unwrap_or(FREE) {
            FREE => Role::Free,
            BELOW => Role::Below,
            index => Role::Claimed(&self.claims[usize::from(index)]),
        }
    }

    /// The claimed bones that have no other above them.
    pub fn tops(&self) -> impl Iterator<Item = usize> {
        let is_top = |&bone: &usize| {
            let parent = self
                .skeleton
                .as_ref()
                .and_then(|skeleton| skeleton.parent(bone));
            parent.is_none_or(|parent| self.roles[parent] == FREE)
        };
        self.claims.iter().map(|claim| claim.bone).filter(is_top)
    }

    /// Adds the nodes that must come before this read. Any others that it needs come before those.
    pub(super) fn add_needed(&self, read: Read, nodes: &mut SmallVec<[Node; 4]>) {
        match (read, &self.skeleton) {
            (Read::All, _) => nodes.extend(self.claims.iter().map(|claim| claim.node)),
            (Read::Local(bone), _) => {
                if let Role::Claimed(claim) = self.role(bone) {
                    nodes.push(claim.node);
                }
            }
            (Read::World(bone), Some(skeleton)) => {
                let nearest_first = self.claims.iter().rev();
                for claim in nearest_first.filter(|claim| skeleton.is_within(bone, claim.bone)) {
                    nodes.push(claim.node);
                    if claim.follows_above {
                        break;
                    }
                }
            }
            (Read::World(_), None) => {}
        }
    }
}
