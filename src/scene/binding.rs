//! Making and removing edges.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Scene, checked};
use crate::graph::{Grip, Placing, RichBinder};
use crate::math::matrix::Matrix;
use crate::math::rotation::unit;
use crate::skeleton::Skeleton;
use crate::values::binder::{Base, Binder, Place};
use crate::values::bone::{Anchor, BoneRef};
use crate::values::channels::{ChannelBinder, Channels};
use crate::values::error::{Error, Result, check_length, check_limit};
use crate::values::id::{ObjectId, Slot};
use crate::values::limits::MAX_ANCHORS;

/// # Binders
impl Scene {
    /// Gives the object this placing binder, in place of any that it had. Its id, own values,
    /// channel binders and dependents stay.
    ///
    /// Fails if an anchor is missing, a number is not finite, the edge would close a cycle, or
    /// `place` cannot be met. The cycle check costs the smaller of the sources' ancestors and the
    /// object's dependents; the rest is O(1), or for [`Place::KeepWorld`] two reads.
    #[inline]
    pub fn bind(&mut self, object: ObjectId, mut binder: Binder, place: Place) -> Result<()> {
        let slot = self.slots.find(object)?;
        match &mut binder.base {
            Base::Anchor(anchor) if binder.aim.is_none() => {
                self.resolve(anchor)?;
                self.refuse_cycle(object, &[anchor.object.slot()])?;
            }
            _ => self.resolve_several(object, &mut binder)?,
        }
        let local = match place {
            Place::Snap => Matrix::IDENTITY,
            Place::At(offset) => checked(object, offset.into())?,
            Place::KeepLocal => self.transforms.local(slot),
            Place::KeepWorld => {
                let world = self.settled_world(slot);
                self.local_under(object, &binder, &world)?
            }
        };
        let placing = self.placing(object, &binder, |slot| self.skeleton_of(slot))?;
        self.transforms.set_local(slot, local);
        self.replace_placing(slot, placing);
        Ok(())
    }

    /// Removes the placing binder, if there is one. The object stays where it is in the world.
    /// Costs one read, and fails only if that transform has overflowed.
    #[inline]
    pub fn unbind(&mut self, object: ObjectId) -> Result<()> {
        let slot = self.slots.find(object)?;
        if self.graph.tree.source(slot).is_some() || self.graph.rich(slot).is_some() {
            let world = self.settled_world(slot);
            if !world.is_finite() {
                return Err(Error::Overflow(object));
            }
            self.transforms.set_loose(slot, world);
            self.replace_placing(slot, Placing::NONE);
        }
        Ok(())
    }

    /// Sets the weights of the object's blend, one for each source in order. They need not add up
    /// to 1. Fails if one is negative or not finite, or if all are zero.
    pub fn set_weights(&mut self, object: ObjectId, weights: &[f32]) -> Result<()> {
        let slot = self.slots.find(object)?;
        let Some(Base::Blend(sources)) = self.graph.rich(slot).map(|rich| &rich.binder.base) else {
            return Err(Error::Invalid {
                object,
                cause: "it has no blend to set weights on",
            });
        };
        check_length("weights", sources.len(), weights.len()).map_err(|error| error.on(object))?;
        check_weights(object, weights.iter().copied())?;
        self.transforms.mark(slot);
        if self.graph.set_weights(slot, weights, &self.slots) {
            self.mark_inheritance(slot);
        }
        Ok(())
    }

    /// Takes some flags or attributes from `source`, whatever the object is placed on. This wins
    /// over the placing binder and over earlier channel binders, and survives re-binding.
    pub fn bind_channels(
        &mut self,
        object: ObjectId,
        source: ObjectId,
        channels: impl Into<Channels>,
    ) -> Result<()> {
        self.add_channel_binder(
            object,
            ChannelBinder {
                source,
                channels: channels.into(),
                lasting: false,
            },
        )
    }

    /// As [`bind_channels`](Self::bind_channels), but when `source` is despawned, the values that
    /// the object has on these channels become its own: a dropped sword keeps its model's material.
    /// A value that is not [valid](crate::Attribute::is_valid) is not kept.
    pub fn bind_channels_lasting(
        &mut self,
        object: ObjectId,
        source: ObjectId,
        channels: impl Into<Channels>,
    ) -> Result<()> {
        self.add_channel_binder(
            object,
            ChannelBinder {
                source,
                channels: channels.into(),
                lasting: true,
            },
        )
    }

    /// Takes these channels out of the object's channel binders, so that the placing binder counts again.
    pub fn unbind_channels(
        &mut self,
        object: ObjectId,
        channels: impl Into<Channels>,
    ) -> Result<()> {
        let slot = self.slots.find(object)?;
        self.replace_channel_binders(slot, self.channel_binders_without(slot, &channels.into()));
        Ok(())
    }

    pub(crate) fn add_channel_binder(
        &mut self,
        object: ObjectId,
        new: ChannelBinder,
    ) -> Result<()> {
        let (slot, source) = (self.slots.find(object)?, self.slots.find(new.source)?);
        if new.channels.transform {
            return Err(Error::Invalid {
                object,
                cause: "a channel binder cannot carry the transform; use `bind`",
            });
        }
        self.refuse_cycle(object, &[source])?;
        let mut binders = self.channel_binders_without(slot, &new.channels);
        match binders
            .iter_mut()
            .find(|old| (old.source, old.lasting) == (new.source, new.lasting))
        {
            Some(old) => old.channels = new.channels | &old.channels,
            None if new.channels.is_empty() => {}
            None => binders.push(new),
        }
        self.replace_channel_binders(slot, binders);
        Ok(())
    }

    fn channel_binders_without(&self, slot: Slot, channels: &Channels) -> Vec<ChannelBinder> {
        let narrowed = |binder: &ChannelBinder| ChannelBinder {
            channels: binder.channels.clone() - channels,
            ..*binder
        };
        self.graph
            .channel_binders(slot)
            .iter()
            .map(narrowed)
            .filter(|binder| !binder.channels.is_empty())
            .collect()
    }

    pub(super) fn replace_channel_binders(&mut self, slot: Slot, binders: Vec<ChannelBinder>) {
        self.graph.set_channel_binders(slot, binders);
        self.mark_inheritance(slot);
    }

    /// The caller sees to the object's `local`.
    #[inline(always)]
    pub(super) fn replace_placing(&mut self, slot: Slot, placing: Placing) {
        self.graph.set_placing(slot, placing, &self.slots);
        self.mark_inheritance(slot);
    }

    #[inline(always)]
    fn mark_inheritance(&mut self, slot: Slot) {
        self.flags.mark(&self.graph, slot);
        self.attributes.mark(slot);
        self.next.changed.insert(slot);
    }

    /// Checks that the anchor exists, and replaces its bone's name with the index.
    #[inline(always)]
    fn resolve(&self, anchor: &mut Anchor) -> Result<()> {
        self.slots.find(anchor.object)?;
        if let Some(bone) = &mut anchor.bone {
            let index = self.find_bone(anchor.object, bone)?.1;
            if let BoneRef::Name(_) = bone {
                *bone = BoneRef::Index(index);
            }
        }
        Ok(())
    }

    fn resolve_several(&mut self, object: ObjectId, binder: &mut Binder) -> Result<()> {
        check_limit(
            "anchors on one binder",
            MAX_ANCHORS,
            binder.anchors().count(),
        )?;
        binder
            .anchors_mut()
            .try_for_each(|anchor| self.resolve(anchor))?;
        match (&binder.base, &binder.aim) {
            (Base::World, None) => {
                return Err(Error::Invalid {
                    object,
                    cause: "the binder neither places nor aims",
                });
            }
            (Base::Blend(sources), _)
                if sources.iter().any(|source| !source.offset.is_finite()) =>
            {
                return Err(Error::not_finite(object, "a blend offset"));
            }
            (Base::Blend(sources), _) => {
                check_weights(object, sources.iter().map(|source| source.weight))?
            }
            _ => {}
        }
        for direction in binder
            .aim
            .iter()
            .flat_map(|aim| [Some(aim.axis), aim.up])
            .flatten()
        {
            if !direction.is_finite() {
                return Err(Error::not_finite(object, "the aim"));
            }
            unit(direction.into()).ok_or(Error::Invalid {
                object,
                cause: "the aim's axis or up has no length",
            })?;
        }
        let sources: SmallVec<[Slot; 4]> = binder
            .anchors()
            .map(|anchor| anchor.object.slot())
            .collect();
        self.refuse_cycle(object, &sources)
    }

    #[inline]
    fn refuse_cycle(&mut self, object: ObjectId, sources: &[Slot]) -> Result<()> {
        let Some(path) = self.graph.find_cycle(object.slot(), sources) else {
            return Ok(());
        };
        Err(Error::Cycle {
            path: std::iter::once(object)
                .chain(path.into_iter().map(|slot| self.slots.id(slot)))
                .collect(),
        })
    }

    /// The stored form of a binder whose anchors are resolved.
    #[inline(always)]
    pub(super) fn placing<'a>(
        &self,
        object: ObjectId,
        binder: &Binder,
        skeleton_of: impl Fn(Slot) -> Option<&'a Skeleton>,
    ) -> Result<Placing> {
        if let Some(anchor) = binder.as_simple() {
            return Ok(Placing::Simple(
                anchor.object.slot(),
                Grip::new(anchor.bone_index(), binder.despawns_with_source),
            ));
        }
        rich(object, binder, &skeleton_of).map(|rich| Placing::Rich(Arc::new(rich)))
    }
}

fn rich<'a>(
    object: ObjectId,
    binder: &Binder,
    skeleton_of: &dyn Fn(Slot) -> Option<&'a Skeleton>,
) -> Result<RichBinder> {
    if !binder.channels.transform {
        return Err(Error::Invalid {
            object,
            cause: "a placing binder must carry the transform; use `bind_channels`",
        });
    }
    let shared = match &binder.base {
        _ if !binder.shares_pose => Box::default(),
        Base::Anchor(wearer) => {
            let skeleton = |id: ObjectId| skeleton_of(id.slot()).ok_or(Error::NoSkeleton(id));
            shared_bones(object, skeleton(object)?, skeleton(wearer.object)?)?
        }
        _ => {
            return Err(Error::Invalid {
                object,
                cause: "only a binder with one anchor can share a pose",
            });
        }
    };
    Ok(RichBinder {
        binder: binder.clone(),
        shared,
    })
}

fn shared_bones(object: ObjectId, own: &Skeleton, wearer: &Skeleton) -> Result<Box<[Option<u32>]>> {
    let theirs = |bone| {
        own.counterpart(bone, wearer)
            .filter(|&theirs| theirs < wearer.bone_count())
    };
    let shared: Box<[_]> = (0..own.bone_count())
        .map(|bone| theirs(bone).map(|theirs| theirs as u32))
        .collect();
    if shared.iter().all(Option::is_none) {
        return Err(Error::Invalid {
            object,
            cause: "it shares no bone name with the object whose pose it takes",
        });
    }
    Ok(shared)
}

fn check_weights(object: ObjectId, mut weights: impl Iterator<Item = f32> + Clone) -> Result<()> {
    if !weights.clone().all(f32::is_finite) {
        Err(Error::not_finite(object, "a weight"))
    } else if weights.clone().any(|weight| weight < 0.0) {
        Err(Error::Invalid {
            object,
            cause: "a weight is negative",
        })
    } else if weights.all(|weight| weight == 0.0) {
        Err(Error::Invalid {
            object,
            cause: "a blend needs a weight above zero",
        })
    } else {
        Ok(())
    }
}
