//! What an object waits for, and what it makes do with meanwhile.

use super::words;
use crate::eval::Wait;
use crate::graph::FullBinder;
use crate::scene::Scene;
use crate::store::Row;
use crate::values::bone::{Anchor, BoneRef};

/// The bones that stand in for missing ones, as what is said of the object.
pub(super) fn stand_ins(scene: &Scene, row: Row) -> Option<String> {
    let full = scene.graph.full_binder(row)?;
    let pairs = full.stand_ins.iter().map(|stand_in| {
        let owner = scene.row(stand_in.anchor.object);
        let present = words::bone(scene, owner, &stand_in.bone.into());
        let missing = words::anchor(scene, &stand_in.anchor);
        format!("{present} in place of the missing {missing}")
    });
    let pairs = words::list(pairs, " and ");
    (!pairs.is_empty()).then(|| format!("rides {pairs}"))
}

/// All that the object lacks, as what is said of it.
pub(super) fn waits(scene: &Scene, row: Row) -> Vec<String> {
    let mut facts = Vec::from_iter(cause_of_hiding(scene, row));
    if let Some(full) = scene.graph.full_binder(row)
        && let Some(aim) = &full.binder.aim
        && let Some(lack) = missing_bone(scene, full, &aim.target)
    {
        facts.push(format!("aims at its target's origin for now: {lack}"));
    }
    facts
}

/// The first thing that the object is hidden for, as what is said of it.
pub(super) fn cause_of_hiding(scene: &Scene, row: Row) -> Option<String> {
    match scene.flags.wait(row)? {
        #[cfg(feature = "serde")]
        Wait::Source => Some("waits for a source that its replica has not been sent".into()),
        Wait::Bone => {
            let full = scene.graph.full_binder(row)?;
            let cause = for_bone(scene, full).or_else(|| for_grip(scene, row, full));
            cause.or_else(|| for_wearer(scene, row))
        }
    }
}

fn for_bone(scene: &Scene, full: &FullBinder) -> Option<String> {
    let mut anchors = full.binder.base.anchors();
    let lack = anchors.find_map(|anchor| missing_bone(scene, full, anchor))?;
    Some(format!("waits for a bone: {lack}"))
}

fn for_grip(scene: &Scene, row: Row, full: &FullBinder) -> Option<String> {
    let lack = why_missing(scene, row, full.binder.grip.as_ref()?)?;
    Some(format!("waits for its grip: {lack}"))
}

fn for_wearer(scene: &Scene, row: Row) -> Option<String> {
    let wearer = scene.graph.tree.source(row)?;
    let has_no_skeleton = |&row: &Row| scene.skeleton_of(row).is_none();
    let lack = match [row, wearer].into_iter().find(has_no_skeleton) {
        Some(bare) => no_skeleton(scene, bare),
        None => format!("it shares no bone of a body with {}", scene.label(wearer)),
    };
    Some(format!("waits to be worn: {lack}"))
}

/// `None` if the anchor has its bone, or a stand-in.
fn missing_bone(scene: &Scene, full: &FullBinder, anchor: &Anchor) -> Option<String> {
    if full.bone_of(anchor).is_some() {
        return None;
    }
    why_missing(scene, scene.row(anchor.object), anchor.bone.as_ref()?)
}

/// What the error for this bone would say, if there would be one.
fn why_missing(scene: &Scene, owner: Row, bone: &BoneRef) -> Option<String> {
    let Some(skeleton) = scene.skeleton_of(owner) else {
        return Some(no_skeleton(scene, owner));
    };
    let error = skeleton.index_of(bone).err()?;
    let error = error.on(scene.graph.ids.id(owner));
    Some(scene.with_names(error).to_string())
}

fn no_skeleton(scene: &Scene, row: Row) -> String {
    format!("{} has no skeleton", scene.label(row))
}
