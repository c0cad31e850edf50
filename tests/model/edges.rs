//! Comparing what a scene says of its binders and dependents with the naive model.

use std::collections::BTreeSet;

use bindery::petgraph::algo::toposort;
use bindery::*;

use crate::binding::anchors_mut;
use crate::common::calls::{CHANNELS, Mask, channels};
use crate::common::sorted;
use crate::naive::{Naive, upward};
use crate::parts::{Part, Parts};
use crate::waiting::found;

#[track_caller]
fn assert_lists(got: Result<impl Iterator<Item = ObjectId>>, want: BTreeSet<ObjectId>) {
    assert_eq!(sorted(got.unwrap()), Vec::from_iter(want));
}

/// Each object comes after its sources. Only one that its bones depend on may come later, and only if
/// that depends on the object in turn.
pub fn order(scene: &Scene, naive: &Naive) {
    let mut mutual = BTreeSet::new();
    for id in naive.select(|id| !naive.bone_targets(id).is_empty()) {
        let below = naive.closure([id].into(), |id| naive.all_sources(id));
        let targets = &(&naive.bone_targets(id) & &below);
        mutual.extend(targets.iter().map(|&target| (target, id)));
    }
    let by_petgraph = toposort(scene.graph(), None).ok();
    assert_eq!(by_petgraph.is_some(), mutual.is_empty());
    for order in by_petgraph.into_iter().chain([scene.topological_order()]) {
        assert_eq!(sorted(order.clone()), sorted(scene.objects()));
        let place = |id| order.iter().position(|&other| other == id);
        for &id in naive.objects.keys() {
            let mut targets = naive.bone_targets(id);
            targets.retain(|&target| !mutual.contains(&(target, id)));
            let sources = &naive.sources(id) | &targets;
            assert!(sources.into_iter().all(|source| place(source) < place(id)));
        }
    }
}

pub fn edges(scene: &Scene, naive: &Naive, parts: &Parts, id: ObjectId, mask: Mask) {
    let sources = |id| naive.all_sources(id);
    let direct = |sources: &dyn Fn(ObjectId) -> BTreeSet<ObjectId>| {
        naive.select(|other| sources(other).contains(&id))
    };
    let itself = BTreeSet::from([id]);
    let with_dependents = |tops| &parts.below(&tops, |_, _| true) - &itself;
    assert_lists(scene.sources(id), sources(id));
    assert_lists(scene.dependents(id), direct(&sources));
    assert_lists(scene.all_dependents(id), with_dependents(itself.clone()));

    let placing = |id| -> BTreeSet<_> {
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
    let places = |source: Part, part| match part {
        Part::Object(other) => placing(other).contains(&source.object()),
        Part::Bone(..) | Part::Binder(..) => true,
    };
    assert_lists(
        scene.all_dependents_by(id, Channels::TRANSFORM),
        &parts.below(&itself, places) - &itself,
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
        assert_lists(scene.all_dependents_on(id, bone), with_dependents(held));
        let below = held_where(&|on| upward(skeleton, on).any(|above| above == bone));
        assert_lists(scene.dependents_below(id, bone), below.clone());
        assert_lists(scene.all_dependents_below(id, bone), with_dependents(below));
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
