//! Leaving out of a patch what its receiver does not need.

use super::Patch;
use super::format::{Clock, Diff, Field};
use crate::save::format::Earlier;

bitflags::bitflags! {
    /// What [`Patch::without`] can leave out. Leave the same out of every patch to one receiver.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Omit: u16 {
        /// All that only [`Patch::inverse`] needs, which is over half of a patch.
        const UNDO = 1;
        /// Each object's `local`.
        const TRANSFORMS = 1 << 1;
        /// Poses, for a client that animates by itself. Skeletons are still sent.
        const POSES = 1 << 2;
        /// Placing binders with their easing, channel binders, and binders on bones.
        const BINDERS = 1 << 3;
        /// Own flags.
        const FLAGS = 1 << 4;
        /// Own attributes.
        const ATTRIBUTES = 1 << 5;
        /// Drawables and skins.
        const DRAWABLES = 1 << 6;
        /// Names.
        const NAMES = 1 << 7;
        /// Ticks and the past, for a client that ticks by itself.
        const TIME = 1 << 8;
    }
}

impl Patch {
    /// The same, less these kinds. Costs the patch.
    #[must_use]
    pub fn without(mut self, kinds: Omit) -> Self {
        if kinds.contains(Omit::UNDO) {
            self.0.backward = None;
        }
        for diff in self.0.forward.iter_mut().chain(&mut self.0.backward) {
            diff.omit(kinds);
        }
        self
    }
}

impl Diff {
    fn omit(&mut self, kinds: Omit) {
        if kinds.contains(Omit::TIME) {
            self.clock = Clock::Same;
        }
        self.lacks_poses |= kinds.contains(Omit::POSES);
        if kinds.contains(Omit::DRAWABLES) {
            self.skins.clear();
        }
        self.changes.retain_mut(|change| {
            change.fields.retain_mut(|field| field.omit(kinds));
            change.spawns || !change.fields.is_empty()
        });
    }
}

impl Field {
    /// Returns whether anything is left of it.
    fn omit(&mut self, kinds: Omit) -> bool {
        let kind = match self {
            Self::Created(_) | Self::Skeleton(_) => Omit::empty(),
            Self::Local(_) => Omit::TRANSFORMS,
            Self::Flags { .. } => Omit::FLAGS,
            Self::Edges(_) | Self::Easing(_) | Self::BoneBinders(_) => Omit::BINDERS,
            Self::Bones(_) => Omit::POSES,
            Self::Attributes { .. } => Omit::ATTRIBUTES,
            Self::Drawable(_) | Self::Skin(_) => Omit::DRAWABLES,
            Self::Name(_) => Omit::NAMES,
            Self::Past(_) => Omit::TIME,
        };
        if let Self::Past(Some(past)) = self {
            if kinds.contains(Omit::TRANSFORMS) {
                past.local = Earlier::Same;
            }
            if kinds.contains(Omit::POSES) {
                past.pose = Earlier::Same;
            }
        }
        !kinds.intersects(kind)
    }
}
