//! Comparing what a scene says of its binders and dependents with the naive model.

use std::collections::BTreeSet;

use bindery::*;

use crate::binding::anchors_mut;
use crate::common::calls::{CHANNELS, Mask, channels};
use crate::common::sorted;
use crate::naive::{Naive, upward};
use crate::waiting::found;

#[track_caller]
fn assert_lists(got: Result<impl Iterator<Item = ObjectId>>, want: BTreeSet<ObjectId>) {
    assert_eq!(sorted(got.unwrap()), Vec::from_iter(want));
}

pub fn edges(scene: &Scene, naive: &Naive, id: ObjectId, mask: Mask) {
    let sources = |id| naive.sources(id);
    let direct = |sources: &dyn Fn(ObjectId) -> BTreeSet<ObjectId>| {
        naive.select(|other| sources(other).contains(&id))
    };
    assert_lists(scene.sources(id), sources(id));
    assert_lists(scene.dependents(id), direct(&sources));
    assert_lists(
        scene.all_dependents(id),
        naive.closure(direct(&sources), sources),
    );

    let placing = |id| {
        let pulling = naive.objects[&id]
            .pulling()
            .into_iter()
            .map(|(anchor, _)| anchor);
        let aim = naive.binder(id).and_then(|binder| binder.aim.as_ref());
        pulling
            .chain(aim.map(|aim| &aim.target))
            .map(|anchor| anchor.object)
            .collect()
    };
    assert_lists(
        scene.all_dependents_by(id, Channels::TRANSFORM),
        naive.closure(direct(&placing), placing),
    );
    let lending = |id| {
        (0..CHANNELS)
            .filter(|bit| mask >> bit & 1 == 1)
            .filter_map(|bit| naive.inflow(id, bit))
            .collect()
    };
    assert_lists(scene.dependents_by(id, channels(mask)), direct(&lending));
    assert_lists(
        scene.all_dependents_by(id, channels(mask)),
        naive.closure(direct(&lending), lending),
    );

    if let Some(skeleton) = naive.skeleton(id) {
        let bone = mask as usize % skeleton.names().len();
        let is_there = |on: usize| {
            on == bone || on >= skeleton.bone_count() && skeleton.parent(on) == Some(bone)
        };
        let held_where = |is_there: &dyn Fn(usize) -> bool| {
            naive.select(|other| {
                let moved_by = naive
                    .binder(other)
                    .and_then(|binder| binder.moved_by.clone());
                let is_moved = matches!(moved_by, Some(BoneRef::Index(bone)) if is_there(bone));
                let holds = |anchor: &Anchor| {
                    let ridden = naive.ridden(&naive.objects[&other], anchor);
                    anchor.object == id && (is_moved || ridden.is_some_and(is_there))
                };
                naive.objects[&other]
                    .pulling()
                    .iter()
                    .any(|(anchor, _)| holds(anchor))
            })
        };
        let held = held_where(&is_there);
        assert_lists(scene.dependents_on(id, bone), held.clone());
        assert_lists(
            scene.all_dependents_on(id, bone),
            naive.closure(held, sources),
        );
        let below = held_where(&|on| upward(skeleton, on).any(|above| above == bone));
        assert_lists(scene.dependents_below(id, bone), below.clone());
        assert_lists(
            scene.all_dependents_below(id, bone),
            naive.closure(below, sources),
        );
    }

    let [got, want] = [scene.binder(id).unwrap(), naive.binder(id).cloned()]
        .map(|binder| binder.map(|binder| with_indices(naive, id, binder)));
    // As text, because a loaded custom rule is a copy.
    assert_eq!(format!("{got:?}"), format!("{want:?}"));
    for (channel, lent) in naive.objects[&id].lent.iter().enumerate().skip(28).take(8) {
        let found = scene
            .channel_binders(id)
            .unwrap()
            .iter()
            .filter(|binder| binder.channels.contains(channels(1 << channel)));
        assert_eq!(
            found
                .map(|binder| (binder.source, binder.lasting))
                .collect::<Vec<_>>(),
            Vec::from_iter(*lent)
        );
    }
}

/// The object's binder, with each bone that is there by its index.
fn with_indices(naive: &Naive, id: ObjectId, mut binder: Binder) -> Binder {
    let resolve = |owner, bone: &mut Option<BoneRef<'static>>| {
        let skeleton = naive.skeleton(owner);
        *bone = bone.take().map(|bone| found(skeleton, bone, true).unwrap());
    };
    for anchor in anchors_mut(&mut binder) {
        resolve(anchor.object, &mut anchor.bone);
    }
    if let Base::Anchor(anchor) = &binder.base {
        resolve(anchor.object, &mut binder.moved_by);
    }
    resolve(id, &mut binder.grip);
    binder
}
