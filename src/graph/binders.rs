//! The binders behind the edges.

use std::sync::Arc;

use glam::Vec3A;

use super::{Graph, Lane};
use crate::math::matrix::Matrix;
use crate::skeleton::sharing::{Fit, SharedBone};
use crate::store::Slots;
use crate::values::attribute::AttributeKey;
use crate::values::binder::{Base, Binder, Follow};
use crate::values::blend::{self, BlendSource};
use crate::values::bone::{Anchor, BoneRef};
use crate::values::channels::{ChannelBinder, Channels};
use crate::values::id::Slot;

/// All that a simple binder stores besides its edge: a bone, and two switches in the low bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Grip(u32);

impl Grip {
    const DESPAWNS_WITH_SOURCE: u32 = 1;
    const FOLLOWS_WHOLE: u32 = 2;
    const SWITCHES: u32 = 2;

    /// Of a binder that is [simple](Binder::as_simple).
    #[inline]
    pub fn new(bone: Option<usize>, binder: &Binder) -> Self {
        let bone = bone.map_or(0, |bone| bone as u32 + 1) << Self::SWITCHES;
        let despawns = u32::from(binder.despawns_with_source) * Self::DESPAWNS_WITH_SOURCE;
        let whole = u32::from(binder.follow == Follow::Whole) * Self::FOLLOWS_WHOLE;
        Self(bone | despawns | whole)
    }

    #[inline]
    pub fn bone(self) -> Option<usize> {
        (self.0 as usize >> Self::SWITCHES).checked_sub(1)
    }

    #[inline]
    pub fn follow(self) -> Follow {
        if self.0 & Self::FOLLOWS_WHOLE == 0 {
            Follow::TrueSize
        } else {
            Follow::Whole
        }
    }

    pub fn despawns_with_source(self) -> bool {
        self.0 & Self::DESPAWNS_WITH_SOURCE != 0
    }
}

/// A binder that does not fit a [`Grip`], with what follows from it and the skeletons.
#[derive(Clone)]
pub(crate) struct RichBinder {
    /// Its anchors are alive, and give bones by index.
    pub binder: Binder,
    /// If it aims: the object's axis that does.
    pub aim_axis: Vec3A,
    /// The bone of [`Binder::moved_by`], and the way from there to the anchor at rest.
    pub moved_by: Option<(usize, Matrix)>,
    /// If it shares a pose: where each of the object's bones stands, `fit` included.
    pub shared: Box<[Option<SharedBone>]>,
    pub fit: Fit,
}

/// A placing binder that has been checked, in the form in which it is stored.
pub(crate) enum Placing {
    Simple(Slot, Grip),
    Rich(Arc<RichBinder>),
}

impl Placing {
    pub const NONE: Self = Self::Simple(Slot::NONE, Grip(0));
}

/// The source that flags and attributes come from. A blend's tie goes to the older object.
fn carrier(base: &Base, slots: &Slots) -> Slot {
    let anchor = match base {
        Base::Blend(sources) => {
            // Numbers that are not negative sort as their bits do.
            let rank = |source: &&BlendSource| {
                let age = std::cmp::Reverse(slots.created(source.anchor.object.slot()));
                (source.weight.abs().to_bits(), source.bears().to_bits(), age)
            };
            let heaviest = blend::pulling(sources).max_by_key(rank);
            heaviest.map(|source| &source.anchor)
        }
        _ => base.anchors().next(),
    };
    anchor.map_or(Slot::NONE, |anchor| anchor.object.slot())
}

/// A lone anchor needs no side edge, unless a pose is read through it.
fn side_sources(binder: &Binder) -> impl Iterator<Item = Slot> {
    let lone =
        matches!(binder.base, Base::Anchor(_)) && binder.aim.is_none() && !binder.shares_pose;
    binder
        .anchors()
        .filter(move |_| !lone)
        .map(|anchor| anchor.object.slot())
}

impl Graph {
    #[inline]
    pub fn grip(&self, slot: Slot) -> Grip {
        self.grips[slot]
    }

    #[inline]
    pub fn rich(&self, slot: Slot) -> Option<&RichBinder> {
        self.rich.get(slot).map(|rich| &**rich)
    }

    #[inline]
    pub fn has_rich_binders(&self) -> bool {
        !self.rich.is_empty()
    }

    #[inline]
    pub fn channel_binders(&self, slot: Slot) -> &[ChannelBinder] {
        self.channel_binders
            .get(slot)
            .map_or(&[], |binders| binders)
    }

    #[inline]
    pub fn placing(&self, slot: Slot) -> Placing {
        match self.rich.get(slot) {
            Some(rich) => Placing::Rich(rich.clone()),
            None => Placing::Simple(self.tree.sources()[slot.index()], self.grip(slot)),
        }
    }

    /// The placing binder, with bones by index.
    pub fn binder(&self, slot: Slot, slots: &Slots) -> Option<Binder> {
        if let Some(rich) = self.rich(slot) {
            return Some(rich.binder.clone());
        }
        let (object, grip) = (slots.id(self.tree.source(slot)?), self.grip(slot));
        let binder = Binder::to(Anchor {
            object,
            bone: grip.bone().map(BoneRef::Index),
        });
        Some(Binder {
            despawns_with_source: grip.despawns_with_source(),
            follow: grip.follow(),
            ..binder
        })
    }

    /// The wearer, and where on it a bone of clothing stands.
    #[inline]
    pub fn shared_bone(&self, slot: Slot, bone: usize) -> Option<(Slot, &SharedBone)> {
        let shared = self.rich(slot)?.shared.get(bone)?.as_ref()?;
        Some((self.tree.source(slot)?, shared))
    }

    /// Whether `slot` is placed on an anchor of `source` whose bone is `wanted`. Aiming does not
    /// count, nor does a blend's anchor without weight.
    pub fn is_placed_on(
        &self,
        slot: Slot,
        source: Slot,
        wanted: impl Fn(Option<usize>) -> bool,
    ) -> bool {
        let Some(rich) = self.rich(slot) else {
            return self.tree.source(slot) == Some(source) && wanted(self.grip(slot).bone());
        };
        let is_moved_by_it = rich.moved_by.is_some_and(|(bone, _)| wanted(Some(bone)));
        let mut anchors = rich.binder.base.pulling_anchors();
        anchors.any(|anchor| {
            anchor.object.slot() == source && (is_moved_by_it || wanted(anchor.bone_index()))
        })
    }

    /// The object whose origin `slot` is placed on, if that is its one anchor.
    #[inline]
    pub fn origin_under(&self, slot: Slot) -> Option<Slot> {
        let is_on_origin = match self.rich(slot) {
            None => self.grip(slot).bone().is_none(),
            Some(rich) => {
                rich.moved_by.is_none()
                    && matches!(rich.binder.base, Base::Anchor(Anchor { bone: None, .. }))
            }
        };
        self.tree.source(slot).filter(|_| is_on_origin)
    }

    /// Whether `slot` moves when the pose of `source`, one of its placing sources, does.
    #[inline]
    pub fn reads_pose(&self, slot: Slot, source: Slot) -> bool {
        let Some(RichBinder {
            binder, moved_by, ..
        }) = self.rich(slot)
        else {
            return self.grip(slot).bone().is_some();
        };
        let is_on_a_bone =
            |anchor: &Anchor| anchor.object.slot() == source && anchor.bone.is_some();
        binder.shares_pose || moved_by.is_some() || binder.anchors().any(is_on_a_bone)
    }

    /// Each edge that flags and attributes come by, with what it carries. A later one wins.
    #[inline]
    pub fn inflows(&self, slot: Slot) -> impl Iterator<Item = (Slot, &Channels)> {
        static DEFAULT: Channels = Channels::DEFAULT;
        let main = self.tree.source(slot).map(|source| {
            (
                source,
                self.rich(slot).map_or(&DEFAULT, |r| &r.binder.channels),
            )
        });
        main.into_iter().chain(
            self.channel_binders(slot)
                .iter()
                .map(|binder| (binder.source.slot(), &binder.channels)),
        )
    }

    /// The object that `slot` inherits an attribute from.
    #[inline]
    pub fn attribute_source(&self, slot: Slot, key: &AttributeKey) -> Option<Slot> {
        self.inflows(slot)
            .filter(|(_, channels)| channels.has(key))
            .last()
            .map(|(source, _)| source)
    }

    /// The caller has ruled out a cycle.
    #[inline(always)]
    pub fn set_placing(&mut self, slot: Slot, placing: Placing, slots: &Slots) {
        match placing {
            Placing::Simple(source, grip) if self.rich(slot).is_none() => {
                self.tree.set_source(slot, source);
                if std::mem::replace(&mut self.grips[slot], grip)
                    .bone()
                    .is_some()
                    != grip.bone().is_some()
                {
                    self.unusual[Lane::Place as usize].set(slot, grip.bone().is_some());
                }
            }
            placing => self.set_placing_rich(slot, placing, slots),
        }
    }

    #[inline(never)]
    fn set_placing_rich(&mut self, slot: Slot, placing: Placing, slots: &Slots) {
        let side = &mut self.sides[Lane::Place as usize];
        let (source, grip) = match placing {
            Placing::Simple(source, grip) => {
                side.set_sources(slot, []);
                self.rich.remove(slot);
                (source, grip)
            }
            Placing::Rich(rich) => {
                side.set_sources(slot, side_sources(&rich.binder));
                let source = carrier(&rich.binder.base, slots);
                self.rich.insert(slot, rich);
                (source, Grip::default())
            }
        };
        self.tree.set_source(slot, source);
        self.grips[slot] = grip;
        self.classify(slot);
    }

    /// Gives a blend one valid weight for each source. Returns whether another is now the heaviest.
    pub fn set_weights(&mut self, slot: Slot, weights: &[f32], slots: &Slots) -> bool {
        let Some(rich) = self.rich.get_mut(slot) else {
            return false;
        };
        let base = &mut Arc::make_mut(rich).binder.base;
        if let Base::Blend(sources) = base {
            sources
                .iter_mut()
                .zip(weights)
                .for_each(|(source, &weight)| source.weight = weight);
        }
        let (old, new) = (self.tree.source(slot), carrier(base, slots));
        self.tree.set_source(slot, new);
        old != new.some()
    }

    /// The caller has ruled out a cycle.
    pub fn set_channel_binders(&mut self, slot: Slot, binders: Vec<ChannelBinder>) {
        self.sides[Lane::Inherit as usize]
            .set_sources(slot, binders.iter().map(|binder| binder.source.slot()));
        if binders.is_empty() {
            self.channel_binders.remove(slot);
        } else {
            self.channel_binders.insert(slot, binders.into());
        }
        self.classify(slot);
    }

    fn is_unusual(&self, slot: Slot) -> [bool; 2] {
        let narrowed = self
            .rich(slot)
            .is_some_and(|rich| !rich.binder.channels.is_default());
        [
            self.rich(slot).is_some() || self.grip(slot).bone().is_some(),
            narrowed || !self.channel_binders(slot).is_empty(),
        ]
    }

    fn classify(&mut self, slot: Slot) {
        let unusual = self.is_unusual(slot);
        self.unusual
            .iter_mut()
            .zip(unusual)
            .for_each(|(set, member)| set.set(slot, member));
    }

    pub fn check(&self, slots: &Slots) {
        self.tree.check();
        self.sides.iter().for_each(super::SideEdges::check);
        let set = |slots: &mut dyn Iterator<Item = Slot>| {
            slots.collect::<std::collections::BTreeSet<_>>()
        };
        for slot in (0..slots.len()).map(Slot::at) {
            assert_eq!(
                self.unusual.each_ref().map(|set| set.contains(slot)),
                self.is_unusual(slot)
            );
            assert!(
                slots.occupant(slot).is_some()
                    || !self.has_dependents(slot) && self.sources(slot).count() == 0
            );
            let binder = self.binder(slot, slots);
            assert!(
                binder
                    .iter()
                    .flat_map(Binder::anchors)
                    .all(|anchor| slots.contains(anchor.object))
            );
            assert_eq!(
                self.tree.source(slot),
                binder.as_ref().and_then(|b| carrier(&b.base, slots).some())
            );
            let placing = set(&mut self.side(Lane::Place).sources(slot));
            assert_eq!(placing, set(&mut binder.iter().flat_map(side_sources)));
            let lenders = self
                .channel_binders(slot)
                .iter()
                .map(|binder| binder.source);
            assert!(lenders.clone().all(|source| slots.contains(source)));
            assert_eq!(
                set(&mut self.side(Lane::Inherit).sources(slot)),
                set(&mut lenders.map(|id| id.slot()))
            );
        }
        let mut done = crate::store::SlotSet::default();
        for slot in super::sources_first(slots.ids().map(|id| id.slot()), |slot| self.sources(slot))
        {
            assert!(
                self.sources(slot).all(|source| done.contains(source)),
                "the graph has a cycle"
            );
            done.insert(slot);
        }
    }
}
