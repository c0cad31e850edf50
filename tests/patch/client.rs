//! A receiver of the random test, and what must hold for it.

use std::collections::{BTreeMap, BTreeSet};

use bindery::*;
use fastrand::Rng;
use serde_json::json;

use crate::common::{ORIGIN, at, attach};
use crate::portrait::{Own, Picture, Shown};
use crate::transport::{Transport, bytes, with_change};
use crate::writes::pick;

#[derive(Clone)]
pub struct Client {
    pub scene: Scene,
    /// `None` for a follower, which takes the sender's ids.
    replica: Option<Replica>,
    transport: Transport,
    /// Its own objects that are bound to nothing.
    loose: Vec<(ObjectId, Own)>,
    reader: ChangeReader,
    /// Kept up from the reader alone.
    rendered: BTreeMap<ObjectId, Shown>,
}

impl Client {
    pub fn new(rng: &mut Rng, replica: Option<Replica>) -> Self {
        let mut client = Self {
            scene: Scene::new(),
            replica,
            transport: pick(rng, &Transport::ALL),
            loose: Vec::new(),
            reader: ChangeReader::new(),
            rendered: BTreeMap::new(),
        };
        for _ in 0..3 {
            client.play(rng);
        }
        client
    }

    pub fn label(&self) -> String {
        let kind = self.replica.as_ref().map_or("follower", |_| "replica");
        format!("{kind} by {:?}", self.transport)
    }

    fn apply(&mut self, patch: &Patch) -> Result<()> {
        match &mut self.replica {
            Some(replica) => replica.apply(&mut self.scene, patch),
            None => self.scene.apply(patch),
        }
    }

    pub fn receive(&mut self, rng: &mut Rng, patch: &Patch) {
        match rng.u32(..16) {
            0 => self.refuse_bad_end(patch),
            1 | 2 => self.clone().try_damaged(rng, patch),
            _ => {}
        }
        let patch = self.transport.carry(patch);
        if let Err(error) = self.apply(&patch) {
            panic!("{}: {error}", self.label());
        }
        self.scene.check_invariants();
        for (id, own) in &self.loose {
            assert_eq!(Own::of(&self.scene, *id), *own);
        }
        if rng.u32(..16) == 0 {
            assert!(!self.accepts(&patch), "{} takes a repeat", self.label());
        }
        if rng.bool() {
            self.render();
        }
        self.play(rng);
    }

    /// If it does not, nothing may change.
    fn accepts(&mut self, patch: &Patch) -> bool {
        self.render();
        let state = |scene: &Scene| (scene.to_json().unwrap(), format!("{:?}", scene.changes()));
        let before = state(&self.scene);
        let is_accepted = self.apply(patch).is_ok();
        self.scene.check_invariants();
        if !is_accepted {
            assert!(state(&self.scene) == before);
            assert!(self.scene.update().is_empty());
        }
        self.render();
        is_accepted
    }

    fn refuse_bad_end(&mut self, patch: &Patch) {
        let fields = json!([{ "skin": 99 }]);
        let change = json!({ "id": "500v1", "spawns": true, "fields": fields });
        assert!(!self.accepts(&with_change(patch, change).unwrap()));
    }

    fn try_damaged(mut self, rng: &mut Rng, patch: &Patch) {
        let mut bytes = bytes(&patch.clone().without(Omit::UNDO));
        let index = rng.usize(..bytes.len());
        bytes[index] = pick(rng, &[0, 1, 2, 3, 0x7f, 0xff]);
        if let Ok(damaged) = postcard::from_bytes(&bytes) {
            self.accepts(&damaged);
        }
    }

    /// What a game does with objects of its own.
    fn play(&mut self, rng: &mut Rng) {
        let Some(replica) = &self.replica else {
            return;
        };
        let scene = &mut self.scene;
        let (copies, own): (Vec<_>, Vec<_>) = scene
            .objects()
            .partition(|&id| replica.remote(id).is_some());
        match (rng.u32(..6), rng.choice(copies), rng.choice(own)) {
            (0, _, Some(id)) => {
                scene.despawn(id).unwrap();
                self.loose.retain(|&(other, _)| other != id);
            }
            (1, Some(copy), _) => {
                let binder = match scene.skeleton(copy).unwrap() {
                    Some(_) if rng.bool() => Binder::to(copy).bone(0),
                    _ => Binder::to(copy).despawn_with_source(),
                };
                attach(scene, binder, ORIGIN);
            }
            (2, ..) | (_, _, None) => {
                let id = scene.spawn(at(rng.f32(), 0.0, 0.0)).unwrap();
                // In a layer of the copies, it would decide which of their batches comes first.
                let drawable = Drawable::new(Handle(1)).layer(9);
                scene.set_drawable(id, drawable).unwrap();
                self.loose.push((id, Own::of(scene, id)));
            }
            _ => {}
        }
    }

    fn render(&mut self) {
        self.scene.update();
        let scene = &self.scene;
        let changes = self.reader.read(scene);
        for id in changes.removed() {
            assert!(self.rendered.remove(&id).is_some());
        }
        for id in changes.spawned() {
            assert!(self.rendered.insert(id, Shown::of(scene, id)).is_none());
        }
        for id in changes.moved() {
            self.rendered.get_mut(&id).unwrap().world = Shown::of(scene, id).world;
        }
        for id in changes.posed() {
            self.rendered.get_mut(&id).unwrap().bones = Shown::of(scene, id).bones;
        }
        for id in changes.changed() {
            let rendered = self.rendered.get_mut(&id).unwrap();
            rendered.looks = Shown::of(scene, id).looks;
            if scene.skeleton(id).unwrap().is_none() {
                rendered.bones.clear();
            }
        }
        assert_eq!(self.rendered.len(), scene.len());
        for (&id, rendered) in &self.rendered {
            assert_eq!(*rendered, Shown::of(scene, id), "the reader's {id}");
        }
    }

    pub fn picture(&self) -> Picture {
        match &self.replica {
            Some(replica) => Picture::of_some(&self.scene, &|id| replica.remote(id)),
            None => Picture::of(&self.scene),
        }
    }

    /// A follower also hands out the ids that the sender would.
    pub fn check_next_ids(&self, sender: &Scene) {
        let next_ids = |scene: &Scene| crate::common::spawn::<8>(&mut scene.clone());
        if self.replica.is_none() {
            assert_eq!(next_ids(&self.scene), next_ids(sender));
        }
    }

    /// For one that is sent only the `visible` objects of `sender`, whose picture is `wanted`.
    pub fn check_part(&self, sender: &Scene, wanted: &Picture, visible: &BTreeSet<ObjectId>) {
        let found = self.picture();
        let context = format!("narrowed {}", self.label());
        assert!(found.objects.keys().eq(visible), "{context}");
        if visible.len() == sender.len() {
            found.assert_is(wanted, &context);
        }
        let mut sound = BTreeSet::new();
        for id in sender.topological_order() {
            let Some(portrait) = found.objects.get(&id) else {
                continue;
            };
            let mut wanted = wanted.objects[&id].clone();
            wanted.group = wanted.group.filter(|leader| visible.contains(leader));
            assert_eq!(portrait.own, wanted.own, "{context}, {id}");
            assert_eq!(portrait.group, wanted.group, "{context}, {id}");
            if sender.sources(id).unwrap().all(|id| sound.contains(&id)) {
                portrait.assert_is(&wanted, &format!("{context}, {id}"));
                sound.insert(id);
            } else if !needed_by(sender, id).is_subset(visible) {
                let is_shown = portrait.shown.looks.0.contains(Flags::VISIBLE);
                assert!(!is_shown, "{context}: {id} is shown without its source");
            }
        }
        // Their order depends on the batches of those that are out of view.
        for id in sound {
            assert_eq!(
                found.drawn.contains(&id),
                wanted.drawn.contains(&id),
                "{context}: {id}"
            );
        }
    }
}

/// The sources that an object waits for: all but the target of its aim.
fn needed_by(scene: &Scene, id: ObjectId) -> BTreeSet<ObjectId> {
    let lenders = scene.channel_binders(id).unwrap().iter();
    let mut needed: BTreeSet<_> = lenders.map(|binder| binder.source).collect();
    if let Some(mut binder) = scene.binder(id).unwrap() {
        binder.aim = None;
        needed.extend(binder.anchors().map(|anchor| anchor.object));
    }
    needed
}
