//! Removing objects, and letting go of what depended on them.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Scene;
use crate::eval::AnyValue;
use crate::graph::{Lane, Placing};
use crate::math::local::Local;
use crate::values::binder::{Base, Binder};
use crate::values::channels::Channels;
use crate::values::error::Result;
use crate::values::flags::Flags;
use crate::values::id::{ObjectId, Slot};

/// What a despawn did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Despawned {
    removed: SmallVec<[ObjectId; 2]>,
    released: Vec<ObjectId>,
}

impl Despawned {
    /// The object, and then those that asked to be despawned with their source.
    pub fn removed(&self) -> &[ObjectId] {
        &self.removed
    }

    /// The survivors that lost an edge, each once.
    pub fn released(&self) -> &[ObjectId] {
        &self.released
    }
}

/// What an object keeps from its lasting channel binders.
pub(crate) struct Bequest {
    /// The flags that it keeps, whether on or off.
    pub mask: Flags,
    pub flags: Flags,
    pub values: Vec<Arc<dyn AnyValue>>,
}

/// # Despawning
impl Scene {
    /// Removes the object, and all that asked to go with it ([`Binder::despawn_with_source`]).
    ///
    /// Every other edge from those lets go, and its object stays where it is in the world. In a
    /// blend, the source keeps its weight and rides on the others, and a binder without its aim's
    /// target stops aiming. Where no finite `local` would hold an object in place, it keeps the one
    /// it has. Costs a read for each dependent.
    ///
    /// [`Binder::despawn_with_source`]: crate::Binder::despawn_with_source
    #[inline]
    pub fn despawn(&mut self, object: ObjectId) -> Result<Despawned> {
        let mut outcome = Despawned {
            removed: smallvec![object],
            released: Vec::new(),
        };
        if self.graph.has_dependents(self.slots.find(object)?) {
            self.let_go(&mut outcome);
        }
        outcome.removed.iter().for_each(|&id| self.erase(id));
        Ok(outcome)
    }

    #[inline]
    fn erase(&mut self, id: ObjectId) {
        let slot = id.slot();
        self.graph.set_placing(slot, Placing::NONE, &self.slots);
        if !self.graph.channel_binders(slot).is_empty() {
            self.graph.set_channel_binders(slot, Vec::new());
        }
        self.transforms.reset(slot);
        self.flags.reset(slot);
        self.attributes.reset(slot);
        self.drawables.remove(slot);
        self.skins.remove(slot);
        if !self.groups.is_empty() {
            self.leave_groups(slot);
        }
        self.next.remove(id);
        self.slots.remove(slot);
    }

    /// Completes both lists, and cuts every edge from the removed to the released.
    fn let_go(&mut self, Despawned { removed, released }: &mut Despawned) {
        let mut gone: FxHashSet<Slot> = removed.iter().map(|id| id.slot()).collect();
        let mut cursor = 0;
        while let Some(source) = removed.get(cursor).map(|id| id.slot()) {
            for slot in self.graph.dependents(source) {
                let id = self.slots.id(slot);
                if !self.goes_with(slot, &gone) {
                    released.push(id);
                } else if gone.insert(slot) {
                    removed.push(id);
                }
            }
            cursor += 1;
        }
        if removed.len() > 1 {
            let mut listed = gone.clone();
            released.retain(|id| listed.insert(id.slot()));
        }
        // All is read before anything is cut, so that the order makes no difference.
        let places: Vec<_> = released
            .iter()
            .map(|&id| self.place_without(id, &gone))
            .collect();
        let bequests: Vec<_> = released
            .iter()
            .filter_map(|id| {
                Some((
                    id.slot(),
                    self.bequest(id.slot(), |id| gone.contains(&id.slot()))?,
                ))
            })
            .collect();
        for (id, place) in released.iter().zip(places) {
            let Some((placing, local)) = place else {
                continue;
            };
            match placing {
                Placing::Simple(Slot::NONE, _) => {
                    self.transforms.set_loose(&self.graph, id.slot(), local)
                }
                _ => self.transforms.set_local(id.slot(), local),
            }
            self.replace_placing(id.slot(), placing);
        }
        for (
            slot,
            Bequest {
                mask,
                flags,
                values,
            },
        ) in bequests
        {
            self.flags.set(slot, mask, Some(flags));
            values
                .iter()
                .for_each(|value| value.set_on(&mut self.attributes, slot));
            let binders = self
                .graph
                .channel_binders(slot)
                .iter()
                .filter(|binder| !gone.contains(&binder.source.slot()));
            self.replace_channel_binders(slot, binders.cloned().collect());
        }
    }

    fn goes_with(&self, slot: Slot, gone: &FxHashSet<Slot>) -> bool {
        match self.graph.rich(slot).map(|rich| &rich.binder) {
            Some(binder) => {
                binder.despawns_with_source && binder.base.is_lost(|id| gone.contains(&id.slot()))
            }
            None => {
                self.graph.grip(slot).despawns_with_source()
                    && self
                        .graph
                        .tree
                        .source(slot)
                        .is_some_and(|source| gone.contains(&source))
            }
        }
    }

    /// The binder and `local` that the object is left with, if it is placed on anything that goes.
    fn place_without(
        &mut self,
        object: ObjectId,
        gone: &FxHashSet<Slot>,
    ) -> Option<(Placing, Local)> {
        let slot = object.slot();
        self.graph
            .sources_in(Lane::Place, slot)
            .find(|source| gone.contains(source))?;
        let world = self.settled_world(slot);
        let old_local = self.transforms.local(slot);
        let goes = |id: ObjectId| gone.contains(&id.slot());
        let old = self.graph.rich(slot).map(|rich| &rich.binder);
        let Some((old, rest)) = old.and_then(|old| Some((old, self.binder_without(old, goes)?)))
        else {
            let local = if world.matrix.is_finite() {
                world
            } else {
                old_local
            };
            return Some((Placing::NONE, local));
        };
        let keeps_local =
            matches!(rest.base, Base::Blend(_)) && old.aim.is_some() == rest.aim.is_some();
        let placing = self.placing(object, &rest, &self.fit_of(slot));
        let placing = placing.expect("what is left of a valid binder is valid");
        if keeps_local || !world.matrix.is_finite() {
            return Some((placing, old_local));
        }
        let local = self
            .local_under(object, &placing, &world)
            .unwrap_or(old_local);
        Some((placing, local))
    }

    /// What is left of a resolved binder when some objects go. A blend gives the frame that it did.
    pub(crate) fn binder_without(
        &self,
        old: &Binder,
        goes: impl Fn(ObjectId) -> bool,
    ) -> Option<Binder> {
        let mut rest = old.clone().without(goes)?;
        if let (Base::Blend(before), Base::Blend(after)) = (&old.base, &mut rest.base)
            && before != after
        {
            self.transforms
                .keep_sources_in_place(&self.graph, before, after, old.follow);
        }
        Some(rest)
    }

    /// `None` if the object loses no channel binder.
    pub(crate) fn bequest(&self, slot: Slot, goes: impl Fn(ObjectId) -> bool) -> Option<Bequest> {
        let lost = self
            .graph
            .channel_binders(slot)
            .iter()
            .filter(|binder| goes(binder.source));
        lost.clone().next()?;
        let kept = lost
            .filter(|binder| binder.lasting)
            .fold(Channels::NONE, |all, binder| all | &binder.channels);
        let flags = if kept.flags.is_empty() {
            kept.flags
        } else {
            self.flags.get(&self.graph, slot)
        };
        Some(Bequest {
            mask: kept.flags,
            flags,
            values: self
                .attributes
                .values(Some(&self.graph), slot, |key| kept.has(key)),
        })
    }
}
