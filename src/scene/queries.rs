//! Asking who depends on whom.

use std::vec::IntoIter;

use super::Scene;
use crate::graph::{Lane, sources_first};
use crate::values::binder::Binder;
use crate::values::bone::BoneRef;
use crate::values::channels::{ChannelBinder, Channels};
use crate::values::error::Result;
use crate::values::id::{ObjectId, Slot};

/// # Queries
///
/// Each lists an object once, in no promised order, and costs the edges that it looks at. All but
/// [`dependents`](Self::dependents) return a copy, so the scene may be changed while it is read.
impl Scene {
    /// The objects with an edge of any kind from this one.
    #[inline]
    pub fn dependents(&self, object: ObjectId) -> Result<impl Iterator<Item = ObjectId> + use<'_>> {
        Ok(self
            .graph
            .dependents(self.slots.find(object)?)
            .map(|slot| self.slots.id(slot)))
    }

    /// The dependents, theirs, and so on.
    #[inline]
    pub fn all_dependents(&self, object: ObjectId) -> Result<IntoIter<ObjectId>> {
        Ok(self.ids(self.graph.descendants(self.slots.find(object)?)))
    }

    /// The objects placed on this bone or socket, or on a socket of this bone: what is in a hand.
    /// Those that only aim at it do not count.
    pub fn dependents_on<'a>(
        &self,
        object: ObjectId,
        bone: impl Into<BoneRef<'a>>,
    ) -> Result<IntoIter<ObjectId>> {
        Ok(self.ids(self.placed_on(object, &bone.into())?))
    }

    /// [`dependents_on`](Self::dependents_on), and all of their dependents.
    pub fn all_dependents_on<'a>(
        &self,
        object: ObjectId,
        bone: impl Into<BoneRef<'a>>,
    ) -> Result<IntoIter<ObjectId>> {
        Ok(self.ids(
            self.graph
                .reach_down(self.placed_on(object, &bone.into())?, |_, _| true),
        ))
    }

    /// The objects that take any of `channels` from this one. An aim takes the transform.
    pub fn dependents_by(
        &self,
        object: ObjectId,
        channels: impl Into<Channels>,
    ) -> Result<IntoIter<ObjectId>> {
        Ok(self.ids(self.taking(self.slots.find(object)?, &channels.into())))
    }

    /// The objects reached from this one by edges that each carry one of `channels`.
    pub fn all_dependents_by(
        &self,
        object: ObjectId,
        channels: impl Into<Channels>,
    ) -> Result<IntoIter<ObjectId>> {
        let channels = channels.into();
        let direct = self.taking(self.slots.find(object)?, &channels);
        Ok(self.ids(
            self.graph
                .reach_down(direct, |source, slot| self.takes(slot, source, &channels)),
        ))
    }

    /// The objects that this one has an edge of any kind from.
    pub fn sources(&self, object: ObjectId) -> Result<IntoIter<ObjectId>> {
        let mut sources: Vec<_> = self.graph.sources(self.slots.find(object)?).collect();
        sources.sort_unstable();
        sources.dedup();
        Ok(self.ids(sources))
    }

    /// The object's placing binder, fit to be bound again. Bones are named where that is unambiguous.
    pub fn binder(&self, object: ObjectId) -> Result<Option<Binder>> {
        let mut binder = self.graph.binder(self.slots.find(object)?, &self.slots);
        for anchor in binder.iter_mut().flat_map(Binder::anchors_mut) {
            if let (Some(bone), Some(skeleton)) =
                (anchor.bone_index(), self.skeleton_of(anchor.object.slot()))
            {
                anchor.bone = Some(skeleton.bone_ref(bone).into_owned());
            }
        }
        Ok(binder)
    }

    /// The object's channel binders.
    pub fn channel_binders(&self, object: ObjectId) -> Result<&[ChannelBinder]> {
        Ok(self.graph.channel_binders(self.slots.find(object)?))
    }

    /// Every object, each after all of its sources.
    pub fn topological_order(&self) -> Vec<ObjectId> {
        let slots = sources_first(self.objects().map(ObjectId::slot), |slot| {
            self.graph.sources(slot)
        });
        slots.map(|slot| self.slots.id(slot)).collect()
    }

    #[inline]
    fn ids(&self, slots: Vec<Slot>) -> IntoIter<ObjectId> {
        slots
            .iter()
            .map(|&slot| self.slots.id(slot))
            .collect::<Vec<_>>()
            .into_iter()
    }

    fn placed_on(&self, object: ObjectId, bone: &BoneRef) -> Result<Vec<Slot>> {
        let (skeleton, wanted) = self.find_bone(object, bone)?;
        let is_there = |bone: Option<usize>| {
            bone.is_some_and(|bone| {
                bone == wanted || skeleton.socket(bone).is_some_and(|(on, _)| on == wanted)
            })
        };
        let holds = |&slot: &Slot| self.graph.is_placed_on(slot, object.slot(), is_there);
        Ok(self
            .graph
            .dependents_in(Lane::Place, object.slot())
            .filter(holds)
            .collect())
    }

    fn taking(&self, source: Slot, channels: &Channels) -> Vec<Slot> {
        self.graph
            .dependents(source)
            .filter(|&slot| self.takes(slot, source, channels))
            .collect()
    }

    fn takes(&self, slot: Slot, source: Slot, channels: &Channels) -> bool {
        let add = |taken: Channels, (from, carried): (Slot, &Channels)| {
            if from == source {
                taken | carried
            } else {
                taken - carried
            }
        };
        channels.transform
            && self
                .graph
                .sources_in(Lane::Place, slot)
                .any(|from| from == source)
            || !(self.graph.inflows(slot).fold(Channels::NONE, add) & channels).is_empty()
    }
}
