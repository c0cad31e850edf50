//! Narrowing patches to what one client may see.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashSet;

use super::describe::{Basis, Describer, add_time_fields};
use super::format::{Change, Diff, Field};
use super::holders::Holders;
use super::{Journal, Patch, new_stream};
use crate::save::spelling::Id;
use crate::save::{bone_binders, describe};
use crate::scene::{Mark, Scene, Step};
use crate::values::id::ObjectId;

/// What one client has been sent. Keep one for each, to narrow a [`Journal`]'s patches for it.
///
/// ```
/// use bindery::{Interest, Journal, Replica, Scene, Transform};
///
/// let (mut server, mut client) = (Scene::new(), Scene::new());
/// let mut journal = Journal::new(&mut server);
/// let (mut interest, mut replica) = (Interest::new(), Replica::new());
/// let near = server.spawn(Transform::IDENTITY)?;
/// let far = server.spawn(Transform::from_xyz(900.0, 0.0, 0.0))?;
/// let patch = journal.commit(&mut server);
/// replica.apply(&mut client, &interest.narrow(&journal, &patch, [near]))?;
/// assert!(replica.local(near).is_some() && replica.local(far).is_none());
/// # Ok::<(), bindery::Error>(())
/// ```
pub struct Interest {
    /// Of the patches that it gives out.
    mark: Mark,
    /// Where the journal stood when it last narrowed one.
    seen: Option<Mark>,
    known: FxHashSet<ObjectId>,
    holders: Holders,
}

impl Interest {
    /// For a client that has been sent nothing.
    pub fn new() -> Self {
        Self {
            mark: Mark {
                stream: new_stream(),
                state: 0,
            },
            seen: None,
            known: FxHashSet::default(),
            holders: Holders::default(),
        }
    }

    /// The part of `patch`, the journal's latest, that concerns the `visible` objects. One that
    /// comes into view is sent whole, and one that leaves it is despawned for the client. There, an
    /// object whose source is out of view waits for it, hidden. The result cannot be undone.
    ///
    /// The first time, or if a patch of the journal was skipped, all that is visible is sent whole.
    /// Costs the patch, the visible objects, and the direct dependents of those that come or go.
    pub fn narrow(
        &mut self,
        journal: &Journal,
        patch: &Patch,
        visible: impl IntoIterator<Item = ObjectId>,
    ) -> Patch {
        let scene = &journal.copy;
        let visible: FxHashSet<_> = visible
            .into_iter()
            .filter(|&id| scene.contains(id))
            .collect();
        let step = patch.0.step;
        let follows = self.seen == Some(step.start()) && step.end() == journal.mark;
        let mut diff = match patch.0.forward.as_ref().filter(|_| follows) {
            Some(diff) => self.part_of(scene, diff, &visible),
            None => {
                self.holders = Holders::default();
                Describer::new(scene).whole(sorted(visible.iter().copied()).into_iter())
            }
        };
        diff.is_narrowed = true;
        self.holders.follow(scene, &diff);
        self.known = visible;
        self.seen = Some(journal.mark);
        let Mark { stream, state } = self.mark;
        self.mark.state += 1;
        Patch::new(
            Step {
                stream,
                from: state,
                to: state + 1,
            },
            diff,
            None,
        )
    }

    /// `scene` is as `diff` leaves it.
    fn part_of(&self, scene: &Scene, diff: &Diff, visible: &FxHashSet<ObjectId>) -> Diff {
        let stays = |id: &ObjectId| visible.contains(id) && self.known.contains(id);
        let entering = sorted(visible.difference(&self.known).copied());
        let leaving = sorted(self.known.difference(visible).copied());
        let mut describer = Describer::new(scene);
        let mut changes = BTreeMap::new();
        for change in diff.changes.iter().filter(|change| stays(&change.id.0)) {
            changes.insert(change.id.0, renumbered(scene, change, &mut describer));
        }
        for &id in &entering {
            changes.insert(id, describer.whole_object(id, Basis::Blank));
        }
        // What is bound to those, or in their groups, has to be told again.
        let sources = entering
            .iter()
            .chain(&leaving)
            .filter_map(|&id| scene.graph.ids.find(id).ok());
        let id_of = |row| scene.graph.ids.id(row);
        let dependents = sources
            .clone()
            .flat_map(|source| scene.graph.dependents(source));
        let dependents: Vec<_> = dependents.collect();
        let nodes = dependents.iter().filter_map(|&row| scene.graph.node(row));
        for id in sorted(nodes.map(|node| node.owner).filter(stays)) {
            let binders = bone_binders::described(scene, scene.row(id));
            fields_of(&mut changes, id).push(Field::BoneBinders(binders));
        }
        for id in sorted(dependents.into_iter().map(id_of).filter(stays)) {
            let fields = fields_of(&mut changes, id);
            fields.retain(|field| {
                !matches!(field, Field::Edges(_) | Field::Easing(_) | Field::Past(_))
            });
            fields.push(describer.edges(scene.row(id)));
            add_time_fields(scene, scene.row(id), fields);
        }
        for id in sources
            .flat_map(|leader| scene.groups.dependents(leader))
            .map(id_of)
            .filter(stays)
        {
            fields_of(&mut changes, id)
                .push(Field::Drawable(describe::drawable(scene, scene.row(id))));
        }
        let part = Diff {
            overlaps: diff.overlaps,
            lacks_poses: diff.lacks_poses,
            clock: diff.clock,
            despawned: leaving.iter().copied().map(Id).collect(),
            changes: changes.into_values().collect(),
            ..Diff::default()
        };
        describer.finish(part, &self.holders)
    }
}

fn sorted(ids: impl Iterator<Item = ObjectId>) -> Vec<ObjectId> {
    let mut ids: Vec<_> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn fields_of(changes: &mut BTreeMap<ObjectId, Change>, id: ObjectId) -> &mut Vec<Field> {
    let blank = || Change {
        id: Id(id),
        spawns: false,
        fields: Vec::new(),
    };
    &mut changes.entry(id).or_insert_with(blank).fields
}

/// The same change, with the numbers that `describer` gives to skeletons and skins.
fn renumbered(scene: &Scene, change: &Change, describer: &mut Describer) -> Change {
    let row = scene.row(change.id.0);
    let fields = change.fields.iter().map(|field| match field {
        Field::Edges(_) => describer.edges(row),
        Field::Skeleton(_) => describer.skeleton(row),
        Field::Skin(_) => describer.skin(row),
        other => other.clone(),
    });
    Change {
        fields: fields.collect(),
        ..*change
    }
}

impl Default for Interest {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Interest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Interest")
            .field("objects", &self.known.len())
            .finish_non_exhaustive()
    }
}
