//! A placing binder, compiled to one word that stands beside its row.

use crate::values::binder::{Binder, Follow};

/// How an object is placed on its main source. Zero is on the source's origin, or on nothing.
///
/// From the lowest bit: whether it despawns with the source, whether it is general, the way to
/// follow, and the bone plus one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Operation(u32);

impl Operation {
    pub const PLAIN: Self = Self(0);

    const DESPAWNS_WITH_SOURCE: u32 = 1;
    const GENERAL: u32 = 2;
    const FOLLOW_SHIFT: u32 = 2;
    const BONE_SHIFT: u32 = 5;

    /// Of a binder whose bones are given by index. What it carries makes no difference.
    #[inline]
    pub fn of(binder: &Binder) -> Self {
        let Some(anchor) = binder.lone_anchor() else {
            return Self(Self::GENERAL);
        };
        let bone = anchor.bone_index().map_or(0, |bone| bone as u32 + 1);
        let despawns = u32::from(binder.despawns_with_source) * Self::DESPAWNS_WITH_SOURCE;
        Self(bone << Self::BONE_SHIFT | (binder.follow as u32) << Self::FOLLOW_SHIFT | despawns)
    }

    /// Whether it takes the [`FullBinder`](super::FullBinder) to place the object. If so, the
    /// operation says nothing else.
    #[inline]
    pub fn is_general(self) -> bool {
        self.0 & Self::GENERAL != 0
    }

    /// Whether the object's world transform is just its source's times its own.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.bone().is_none() && !self.may_read_rotation()
    }

    /// Whether it may want an anchor's rotation apart from its scale.
    #[inline]
    pub fn may_read_rotation(self) -> bool {
        self.is_general() || !matches!(self.follow(), Follow::TrueSize | Follow::Whole)
    }

    #[inline]
    pub fn bone(self) -> Option<usize> {
        (self.0 as usize >> Self::BONE_SHIFT).checked_sub(1)
    }

    #[inline]
    pub fn follow(self) -> Follow {
        match self.0 >> Self::FOLLOW_SHIFT & 7 {
            0 => Follow::TrueSize,
            1 => Follow::Whole,
            2 => Follow::Rigid,
            3 => Follow::OwnerScale,
            4 => Follow::Heading,
            _ => Follow::Position,
        }
    }

    pub fn despawns_with_source(self) -> bool {
        self.0 & Self::DESPAWNS_WITH_SOURCE != 0
    }
}
