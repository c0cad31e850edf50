//! Removing objects, and letting go of what depended on them.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Scene;
use crate::eval::AnyValue;
use crate::graph::{Lane, Placing};
use crate::math::matrix::Matrix;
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
struct Bequest {
    mask: Flags,
    flags: Flags,
    values: Vec<Arc<dyn AnyValue>>,
}

/// # Despawning
impl Scene {
    /// Removes the object, and all that asked to go with it ([`Binder::despawn_with_source`]).
    ///
    /// Every other edge from those lets go, and its object stays where it is in the world. A blend
    /// carries on without that source while any weight is left, and a binder without its aim's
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
            .filter_map(|id| Some((id.slot(), self.bequest(id.slot(), &gone)?)))
            .collect();
        for (id, place) in released.iter().zip(places) {
            let Some((placing, local)) = place else {
                continue;
            };
            match placing {
                Placing::Simple(Slot::NONE, _) => self.transforms.set_loose(id.slot(), local),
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
    ) -> Option<(Placing, Matrix)> {
        let slot = object.slot();
        self.graph
            .sources_in(Lane::Place, slot)
            .find(|source| gone.contains(source))?;
        let world = self.settled_world(slot);
        let rest = self
            .graph
            .rich(slot)
            .and_then(|rich| rich.binder.clone().without(|id| gone.contains(&id.slot())));
        let (placing, local) = match rest {
            Some(binder) => {
                let local = self.local_under(object, &binder, &world).ok();
                let placing = self.placing(object, &binder, |slot| self.skeleton_of(slot));
                (
                    placing.expect("what is left of a valid binder is valid"),
                    local,
                )
            }
            None => (Placing::NONE, Some(world).filter(Matrix::is_finite)),
        };
        Some((placing, local.unwrap_or(self.transforms.local(slot))))
    }

    /// `None` if the object loses no channel binder.
    fn bequest(&self, slot: Slot, gone: &FxHashSet<Slot>) -> Option<Bequest> {
        let lost = self
            .graph
            .channel_binders(slot)
            .iter()
            .filter(|binder| gone.contains(&binder.source.slot()));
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
