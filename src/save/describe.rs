//! From a scene to a document.

use rustc_hash::FxHashMap;

use super::format::{self, Document, Id, Version};
use super::registry::{AttributeName, Rule, Values};
use crate::math::matrix::Matrix;
use crate::math::transform::Transform;
use crate::scene::Scene;
use crate::skeleton::{Pose, Skeleton};
use crate::values::binder::{Base, Binder, Follow};
use crate::values::bone::{Anchor, BoneRef};
use crate::values::channels::Channels;
use crate::values::id::ObjectId;
use crate::values::json::Whole;

/// Each way to follow, and its saved form, in the order that both declare them.
pub(super) const FOLLOWS: [(Follow, format::Follow); 5] = [
    (Follow::Whole, format::Follow::Whole),
    (Follow::Rigid, format::Follow::Rigid),
    (Follow::OwnerScale, format::Follow::OwnerScale),
    (Follow::Heading, format::Follow::Heading),
    (Follow::Position, format::Follow::Position),
];

impl Document {
    pub fn of_scene(scene: &Scene) -> Self {
        Self {
            retired: scene.slots.retired().map(Id).collect(),
            ..Self::of_objects(scene, scene.objects().collect()).0
        }
    }

    /// `ids` are alive and distinct. `outside` is left to the caller. Also returns the skeletons described.
    pub fn of_objects(scene: &Scene, mut ids: Vec<ObjectId>) -> (Self, Vec<Skeleton>) {
        ids.sort_unstable_by_key(|id| scene.slots.created(id.slot()));
        let (mut skeletons, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |found: &Skeleton| {
            *numbers.entry(found.address()).or_insert_with(|| {
                skeletons.push(found.clone());
                skeletons.len() - 1
            })
        };
        let objects = ids
            .into_iter()
            .map(|id| object(scene, id, &mut number))
            .collect();
        let described = skeletons.iter().map(skeleton).collect();
        (
            Self {
                bindery: Version,
                skeletons: described,
                objects,
                retired: Vec::new(),
                outside: Vec::new(),
            },
            skeletons,
        )
    }
}

fn object(
    scene: &Scene,
    id: ObjectId,
    mut number: impl FnMut(&Skeleton) -> usize,
) -> format::Object {
    let (slot, flags) = (id.slot(), scene.flags.own(id.slot()));
    let lent = scene.graph.channel_binders(slot).iter();
    format::Object {
        id: Id(id),
        local: scene.transforms.local(slot).into(),
        on: Whole(flags.on.bits()),
        off: Whole(flags.off.bits()),
        binder: scene
            .binder(id)
            .ok()
            .flatten()
            .map(|found| binder(found).into()),
        channel_binders: lent
            .map(|lent| format::ChannelBinder {
                source: Id(lent.source),
                channels: channels(&lent.channels),
                lasting: lent.lasting,
            })
            .collect(),
        pose: scene
            .transforms
            .pose(slot)
            .map(|found| pose(found, number(&found.skeleton)).into()),
        attributes: Values(scene.attributes.values(None, slot, |_| true)),
        drawable: scene.drawable(id).ok().flatten().map(|found| {
            let (layer, order, group) =
                (Whole(found.layer), Whole(found.order), found.group.map(Id));
            format::Drawable {
                mesh: found.mesh,
                layer,
                order,
                group,
                rect: found.rect,
            }
            .into()
        }),
    }
}

fn skeleton(skeleton: &Skeleton) -> format::Skeleton {
    let mut bones: Vec<_> = (skeleton.names().iter().enumerate())
        .map(|(index, name)| {
            let own = skeleton
                .socket(index)
                .map_or_else(|| &skeleton.rest_pose()[index], |(_, offset)| offset);
            let Transform {
                translation,
                rotation,
                scale,
            } = *own;
            format::Bone {
                name: name.clone(),
                parent: skeleton.parent(index).map(Whole),
                translation,
                rotation,
                scale,
            }
        })
        .collect();
    format::Skeleton {
        sockets: bones.split_off(skeleton.bone_count()),
        bones,
    }
}

fn pose(pose: &Pose, skeleton: usize) -> format::Pose {
    let posed = |(bone, &matrix): (usize, &Matrix)| format::PosedBone {
        matrix: matrix.into(),
        model_space: pose.in_model_space.get(bone) == Some(&true),
        rotation: pose.collapsed_rotation(bone),
    };
    format::Pose {
        skeleton: Whole(skeleton),
        bones: pose.locals.iter().enumerate().map(posed).collect(),
    }
}

fn binder(binder: Binder) -> format::Binder {
    let base = match binder.base {
        Base::World => format::Base::World,
        Base::Anchor(found) => format::Base::Anchor(anchor(found)),
        Base::Blend(sources) => format::Base::Blend(
            (sources.into_iter().map(|s| format::BlendSource {
                anchor: anchor(s.anchor),
                offset: s.offset,
                weight: s.weight,
            }))
            .collect(),
        ),
        Base::Custom(rule, anchors) => format::Base::Custom {
            rule: Rule(rule),
            anchors: anchors.into_iter().map(anchor).collect(),
        },
    };
    format::Binder {
        base,
        follow: FOLLOWS[binder.follow as usize].1,
        aim: binder.aim.map(|aim| {
            format::Aim {
                target: anchor(aim.target),
                axis: aim.axis,
                up: aim.up,
            }
            .into()
        }),
        channels: (!binder.channels.is_default()).then(|| channels(&binder.channels).into()),
        despawns_with_source: binder.despawns_with_source,
        shares_pose: binder.shares_pose,
    }
}

fn anchor(Anchor { object, bone }: Anchor) -> format::Anchor {
    let bone = bone.map(|bone| match bone {
        BoneRef::Index(index) => format::BoneRef::Index(Whole(index)),
        BoneRef::Name(name) => format::BoneRef::Name(name.into_owned()),
    });
    format::Anchor {
        object: Id(object),
        bone,
    }
}

fn channels(channels: &Channels) -> format::Channels {
    let listed = |held| {
        channels
            .exceptions
            .iter()
            .filter(|key| channels.has(key) == held)
            .map(|&key| AttributeName(key))
            .collect()
    };
    format::Channels {
        flags: Whole(channels.flags.bits()),
        default_attributes: channels.attributes,
        with: listed(true),
        without: listed(false),
    }
}
