//! Whether an object is the same in two scenes, one part at a time and to the bit.

use crate::eval::{Easing, Wait};
use crate::graph::{BoneNode, Fade};
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::scene::Scene;
use crate::skeleton::Posture;
use crate::store::Row;
use crate::values::flags::Flags;
use crate::values::id::ObjectId;

bitflags::bitflags! {
    /// The parts of an object that are sent whole or not at all.
    #[derive(Clone, Copy)]
    pub(super) struct Parts: u16 {
        const CREATED = 1;
        const LOCAL = 1 << 1;
        const FLAGS = 1 << 2;
        const EDGES = 1 << 3;
        const SKELETON = 1 << 4;
        const DRAWABLE = 1 << 5;
        const SKIN = 1 << 6;
        const NAME = 1 << 7;
        const BONE_BINDERS = 1 << 8;
    }
}

/// An object in one scene.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub scene: &'a Scene,
    pub row: Row,
}

impl<'a> Side<'a> {
    pub fn of(scene: &'a Scene, id: ObjectId) -> Option<Self> {
        let row = scene.graph.ids.find(id).ok()?;
        Some(Self { scene, row })
    }

    pub fn posture(self) -> Option<&'a Posture> {
        Some(&self.scene.transforms.pose(self.row)?.own)
    }

    /// The parts in which it may differ from a blank object.
    pub fn parts(self) -> Parts {
        let Self { scene, row } = self;
        let flags = scene.flags.own(row);
        let has_edges = scene.graph.is_bound(row)
            || !scene.graph.channel_binders(row).is_empty()
            || scene.flags.wait(row).is_some();
        let mut parts = Parts::CREATED | Parts::LOCAL;
        parts.set(Parts::FLAGS, flags.on | flags.off != Flags::empty());
        parts.set(Parts::EDGES, has_edges);
        parts.set(Parts::SKELETON, scene.skeleton_of(row).is_some());
        parts.set(Parts::DRAWABLE, scene.drawables.get(row).is_some());
        parts.set(Parts::SKIN, scene.skins.get(row).is_some());
        parts.set(Parts::NAME, scene.names.get(row).is_some());
        parts.set(Parts::BONE_BINDERS, scene.graph.rig(row).is_some());
        parts
    }

    /// The parts in which it differs from `other`.
    pub fn other_parts(self, other: Self) -> Parts {
        let created = |Self { scene, row }| scene.graph.ids.created(row);
        let local = |Self { scene, row }| scene.transforms.local(row);
        let flags = |Self { scene, row }| scene.flags.own(row);
        let drawable = |Self { scene, row }| scene.drawables.get(row);
        let skin = |Self { scene, row }| scene.skins.get(row);
        let name = |Self { scene, row }| scene.names.get(row);
        let mut parts = Parts::empty();
        parts.set(Parts::CREATED, created(self) != created(other));
        parts.set(Parts::LOCAL, !local(self).same_bits(&local(other)));
        parts.set(Parts::FLAGS, flags(self) != flags(other));
        parts.set(Parts::EDGES, !self.has_edges_of(other));
        parts.set(Parts::SKELETON, !self.has_skeleton_of(other));
        parts.set(Parts::DRAWABLE, drawable(self) != drawable(other));
        parts.set(Parts::SKIN, skin(self) != skin(other));
        parts.set(Parts::NAME, name(self) != name(other));
        parts.set(Parts::BONE_BINDERS, !self.has_bone_binders_of(other));
        parts
    }

    pub fn has_skeleton_of(self, other: Self) -> bool {
        self.scene.skeleton_of(self.row) == other.scene.skeleton_of(other.row)
    }

    /// Bones go by index, so it means little unless the skeletons are the same.
    fn has_edges_of(self, other: Self) -> bool {
        let short = |Self { scene, row }| {
            let source = scene
                .graph
                .tree
                .source(row)
                .map(|source| scene.graph.ids.id(source));
            let awaits_source = scene.flags.wait(row) == Some(Wait::Source);
            (source, scene.graph.operation(row), awaits_source)
        };
        let full = |side: Self| {
            let full = side.scene.graph.full_binder(side.row);
            let lent = side.scene.graph.channel_binders(side.row);
            (full.map(|full| (&full.binder, &full.kept)), lent)
        };
        short(self) == short(other) && full(self) == full(other)
    }

    pub fn nodes(self) -> impl Iterator<Item = (&'a BoneNode, &'a Fade)> {
        let graph = &self.scene.graph;
        graph
            .nodes_of(self.row)
            .filter_map(|row| graph.node_and_fade(row))
    }

    fn has_bone_binders_of(self, other: Self) -> bool {
        let state = |(node, fade): (&'a BoneNode, &'a Fade)| {
            (&node.bone, &node.binder, node.solver.is_some(), fade)
        };
        self.nodes().map(state).eq(other.nodes().map(state))
    }

    pub fn has_easing_of(self, other: Self) -> bool {
        let easing = |side: Self| side.scene.transforms.easing(side.row);
        let times = |easing: &Easing| (easing.duration, easing.elapsed, easing.past_share);
        both_or_neither(easing(self), easing(other), |a, b| {
            a.start.same_bits(&b.start) && times(a) == times(b) && a.bones == b.bones
        })
    }

    pub fn has_past_of(self, other: Self) -> bool {
        let (own, theirs) = (&self.scene.transforms, &other.scene.transforms);
        let poses = (own.pose(self.row), theirs.pose(other.row));
        own.has_past(self.row) == theirs.has_past(other.row)
            && own.past_weights(self.row) == theirs.past_weights(other.row)
            && both_or_neither(
                own.past_local(self.row).as_ref(),
                theirs.past_local(other.row).as_ref(),
                Local::same_bits,
            )
            && both_or_neither(
                own.trail(self.row).as_ref(),
                theirs.trail(other.row).as_ref(),
                Matrix::same_bits,
            )
            && both_or_neither(poses.0, poses.1, |a, b| {
                a.keeps_past() == b.keeps_past()
                    && both_or_neither(a.past(), b.past(), |a, b| {
                        other_bones(a, b).next().is_none()
                    })
            })
    }
}

fn both_or_neither<T>(
    first: Option<&T>,
    second: Option<&T>,
    are_same: impl Fn(&T, &T) -> bool,
) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => are_same(first, second),
        (first, second) => first.is_none() && second.is_none(),
    }
}

/// The bones in which two postures of one skeleton differ.
pub(super) fn other_bones(first: &Posture, second: &Posture) -> impl Iterator<Item = usize> {
    (0..first.locals.len()).filter(|&bone| {
        !first.locals.get(bone).same_bits(&second.locals.get(bone))
            || first.is_in_model_space(bone) != second.is_in_model_space(bone)
    })
}
