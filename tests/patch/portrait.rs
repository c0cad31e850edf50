//! All that can be read of a scene, under the sender's ids.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use bindery::glam::Affine3A;
use bindery::*;

use crate::common::bits;
use crate::common::calls::{Centroid, Load};

/// From a scene's own id to the sender's.
pub type Remote<'a> = &'a dyn Fn(ObjectId) -> ObjectId;

/// An object's world transform, and then those of its bones.
type Places = Vec<[u32; 12]>;

type Attributes = (
    Option<Load>,
    Option<ViewDistance>,
    Option<ClipRect>,
    Option<Material>,
    Option<Tint>,
    Option<WorldClipRect>,
);

/// What does not depend on other objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Own {
    local: [u32; 12],
    transform: Option<Transform>,
    flags: OwnFlags,
    attributes: Attributes,
    skeleton: Option<Skeleton>,
    skin: Option<Skin>,
    name: Option<String>,
    /// Without its group.
    drawable: Option<Drawable>,
}

/// What [`Changes`] tell a renderer of.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub world: [u32; 12],
    pub bones: Places,
    pub looks: (Flags, Attributes, Option<String>, Option<Drawable>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edges {
    binder: Option<Binder>,
    channel_binders: Vec<ChannelBinder>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Portrait {
    pub own: Own,
    pub edges: Edges,
    pub group: Option<ObjectId>,
    pub shown: Shown,
    pub previous: [u32; 12],
    pub between: Places,
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub objects: BTreeMap<ObjectId, Portrait>,
    pub drawn: Vec<ObjectId>,
}

impl Picture {
    pub fn of(scene: &Scene) -> Self {
        Self::of_some(scene, &Some)
    }

    /// Of the objects that `remote` has an id for.
    pub fn of_some(scene: &Scene, remote: &dyn Fn(ObjectId) -> Option<ObjectId>) -> Self {
        let frame = scene.between(0.3).unwrap();
        let of_source = |id| remote(id).unwrap_or_default();
        let portray = |id| Some((remote(id)?, Portrait::of(&frame, id, &of_source)));
        let mut list = DrawList::new();
        list.build(scene, Camera::default(), Pass::MAIN).unwrap();
        let drawn = list.items().filter_map(|item| remote(item.object));
        Self {
            objects: scene.objects().filter_map(portray).collect(),
            drawn: drawn.collect(),
        }
    }

    #[track_caller]
    pub fn assert_is(&self, wanted: &Self, context: &str) {
        let ids = |picture: &Self| Vec::from_iter(picture.objects.keys().copied());
        assert_eq!(ids(self), ids(wanted), "{context}");
        for (id, portrait) in &self.objects {
            portrait.assert_is(&wanted.objects[id], &format!("{context}, {id}"));
        }
        assert_eq!(self.drawn, wanted.drawn, "{context}: the draw order");
    }
}

impl Portrait {
    fn of(frame: &Between, id: ObjectId, remote: Remote) -> Self {
        let scene = frame.scene();
        let bones = frame.bone_worlds(id).into_iter().flatten();
        let between = [frame.world(id).unwrap()].into_iter().chain(bones);
        let group = scene.drawable(id).unwrap().and_then(|own| own.group);
        Self {
            own: Own::of(scene, id),
            edges: Edges::of(scene, id, remote),
            group: group.map(remote),
            shown: Shown::of(scene, id),
            previous: place(scene.previous_world(id).unwrap()),
            between: between.map(place).collect(),
        }
    }

    /// Part by part, so that a failure names the part.
    #[track_caller]
    pub fn assert_is(&self, wanted: &Self, context: &str) {
        assert_eq!(self.own, wanted.own, "{context}");
        assert_eq!(self.edges, wanted.edges, "{context}");
        assert_eq!(self.group, wanted.group, "{context}: the group");
        assert_eq!(self.shown, wanted.shown, "{context}");
        assert_eq!(self.previous, wanted.previous, "{context}: the past");
        assert_eq!(self.between, wanted.between, "{context}: in between");
    }
}

impl Own {
    pub fn of(scene: &Scene, id: ObjectId) -> Self {
        let transform = scene.local_transform(id).unwrap();
        Self {
            local: bits(scene.local(id).unwrap()),
            transform: Affine3A::from(transform).is_finite().then_some(transform),
            flags: scene.own_flags(id).unwrap(),
            attributes: (
                scene.own_attribute(id).unwrap().copied(),
                scene.own_attribute(id).unwrap().copied(),
                scene.own_attribute(id).unwrap().copied(),
                scene.own_attribute(id).unwrap().copied(),
                scene.own_attribute(id).unwrap().copied(),
                scene.own_attribute(id).unwrap().copied(),
            ),
            skeleton: scene.skeleton(id).unwrap().cloned(),
            skin: scene.skin(id).unwrap().cloned(),
            name: scene.name(id).unwrap().map(String::from),
            drawable: ungrouped(scene, id),
        }
    }
}

impl Shown {
    pub fn of(scene: &Scene, id: ObjectId) -> Self {
        let bones = scene.bone_worlds(id).into_iter().flatten();
        let attributes = (
            scene.attribute(id).unwrap(),
            scene.attribute(id).unwrap(),
            scene.attribute(id).unwrap(),
            scene.attribute(id).unwrap(),
            scene.attribute(id).unwrap(),
            scene.attribute(id).unwrap(),
        );
        let flags = scene.flags(id).unwrap();
        let name = scene.name(id).unwrap().map(String::from);
        Self {
            world: place(scene.world(id).unwrap()),
            bones: bones.map(place).collect(),
            looks: (flags, attributes, name, ungrouped(scene, id)),
        }
    }
}

impl Edges {
    fn of(scene: &Scene, id: ObjectId, remote: Remote) -> Self {
        let mut channel_binders = scene.channel_binders(id).unwrap().to_vec();
        for binder in &mut channel_binders {
            binder.source = remote(binder.source);
        }
        let binder = scene.binder(id).unwrap();
        Self {
            binder: binder.map(|binder| mapped(binder, remote)),
            channel_binders,
        }
    }
}

fn mapped(mut binder: Binder, remote: Remote) -> Binder {
    /// A rule equals only itself, so all get this one. Their results tell them apart.
    static RULE: LazyLock<Arc<Centroid>> = LazyLock::new(|| Arc::new(Centroid(0.0)));
    let map = |anchor: &mut Anchor| anchor.object = remote(anchor.object);
    match &mut binder.base {
        Base::Anchor(anchor) => map(anchor),
        Base::Blend(sources) => sources.iter_mut().for_each(|one| map(&mut one.anchor)),
        Base::Custom(rule, anchors) => {
            *rule = RULE.clone();
            anchors.iter_mut().for_each(map);
        }
        _ => {}
    }
    if let Some(aim) = &mut binder.aim {
        map(&mut aim.target);
    }
    binder
}

fn ungrouped(scene: &Scene, id: ObjectId) -> Option<Drawable> {
    let mut drawable = scene.drawable(id).unwrap()?;
    drawable.group = None;
    Some(drawable)
}

/// All that have overflowed count as one.
fn place(place: Affine3A) -> [u32; 12] {
    match place.is_finite() {
        true => bits(place),
        false => [u32::MAX; 12],
    }
}
