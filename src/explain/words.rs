//! Phrases that the parts of an explanation share.

use crate::scene::Scene;
use crate::store::Row;
use crate::values::bone::{Anchor, BoneRef};
use crate::values::flags::Flags;
use crate::values::names::Quoted;

/// The first few items, and how many more there are.
pub(super) fn list(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    /// A blend can have 1,024 anchors, and a line should fit a wide terminal.
    const LISTED: usize = 4;
    let mut shown: Vec<_> = items.by_ref().take(LISTED).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    shown.join(separator)
}

/// `3v1 "hero"`, or `bone "hand" of 3v1 "hero"`.
pub(super) fn anchor(scene: &Scene, anchor: &Anchor) -> String {
    let owner = scene.row(anchor.object);
    let label = scene.label(owner);
    match &anchor.bone {
        Some(found) => format!("{} of {label}", bone(scene, owner, found)),
        None => label.to_string(),
    }
}

/// `bone "hand"` or `socket "grip"`. It may be missing.
pub(super) fn bone(scene: &Scene, owner: Row, bone: &BoneRef) -> String {
    let skeleton = scene.skeleton_of(owner);
    match (
        bone,
        skeleton.filter(|skeleton| skeleton.try_find(bone).is_some()),
    ) {
        (BoneRef::Name(name), _) => format!("bone {}", Quoted(name)),
        (BoneRef::Index(index), None) => format!("bone {index}"),
        (BoneRef::Index(index), Some(skeleton)) => {
            let is_bone = *index < skeleton.bone_count();
            let kind = if is_bone { "bone" } else { "socket" };
            format!("{kind} {}", Quoted(&skeleton.label(*index)))
        }
    }
}

/// Each flag by itself.
pub(super) fn single_flags(flags: Flags) -> impl Iterator<Item = Flags> {
    let all = (0..u32::BITS).map(|bit| Flags::from_bits_retain(1 << bit));
    all.filter(move |&flag| flags.contains(flag))
}

/// `VISIBLE` or `user flag 3`, for a single flag.
pub(super) fn flag(flag: Flags) -> String {
    if let Some((name, _)) = flag.iter_names().next() {
        return name.into();
    }
    let first = Flags::user::<0>().bits().trailing_zeros();
    format!("user flag {}", flag.bits().trailing_zeros() - first)
}

/// A type's name without its path. Its parameters keep theirs.
pub(super) fn type_name(full: &str) -> &str {
    let parameters = full.find('<').unwrap_or(full.len());
    let path = full[..parameters].rfind("::");
    &full[path.map_or(0, |end| end + "::".len())..]
}
