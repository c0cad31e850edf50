//! A patch either leaves a sound scene, or is refused and leaves the scene as it was.
#![no_main]

#[path = "../common/mod.rs"]
mod common;
#[path = "../patch/stage.rs"]
mod stage;

use std::sync::LazyLock;

use bindery::*;

/// The format's version, and then the stream and the two states of a step.
type Header = (u32, u32, u64, u64);

/// What any patch may allocate: serde's room for a few nested lists, and the bones that are free.
const FREE_BYTES: u64 = 8 << 20;
/// What each of its bytes may. Clothing takes the most, with a pose, a past and a share for a bone.
const FOR_EACH_BYTE: u64 = 1000;

#[derive(Clone)]
struct Receiver {
    scene: Scene,
    /// `None` for a scene that takes the sender's ids.
    replica: Option<Replica>,
    /// A client's own object, which is bound to nothing.
    own: Option<ObjectId>,
}

/// Each has the stage, and has reached state 1 of stream 0.
static RECEIVERS: LazyLock<[Receiver; 2]> = LazyLock::new(|| {
    let stage = stage::stage().unwrap();
    let whole = renumbered(&Patch::of_scene(&stage), 0);
    let mut receivers = [None, Some(Replica::new())].map(|replica| {
        let mut scene = Scene::new();
        let own = replica
            .is_some()
            .then(|| scene.spawn(common::ORIGIN).unwrap());
        Receiver {
            scene,
            replica,
            own,
        }
    });
    for receiver in &mut receivers {
        receiver.apply(&whole).unwrap();
    }
    let Receiver { scene, replica, .. } = &mut receivers[1];
    let hero = stage.objects_named("hero").next().unwrap();
    let on_hero = Binder::to(replica.as_ref().unwrap().local(hero).unwrap());
    common::attach(scene, on_hero.clone().bone("hand"), common::ORIGIN);
    common::attach(scene, on_hero.despawn_with_source(), common::ORIGIN);
    receivers
});

/// The same patch, as the one that leaves this state of stream 0. So it passes the check of order.
fn renumbered(patch: &Patch, from: u64) -> Patch {
    let old = postcard::to_stdvec(patch).unwrap();
    let ((version, ..), body) = postcard::take_from_bytes::<Header>(&old).unwrap();
    let header: Header = (version, 0, from, from + 1);
    let mut new = postcard::to_stdvec(&header).unwrap();
    new.extend(body);
    postcard::from_bytes(&new).unwrap()
}

impl Receiver {
    fn apply(&mut self, patch: &Patch) -> Result<()> {
        match &mut self.replica {
            Some(replica) => replica.apply(&mut self.scene, patch),
            None => self.scene.apply(patch),
        }
    }

    /// Returns whether it was accepted.
    fn try_patch(&mut self, patch: &Patch) -> bool {
        self.scene.update();
        let before = postcard::to_stdvec(&self.scene).unwrap();
        let Err(error) = self.apply(patch) else {
            self.check();
            return true;
        };
        assert!(!error.to_string().is_empty());
        assert!(self.scene.update().is_empty());
        assert!(postcard::to_stdvec(&self.scene).unwrap() == before);
        false
    }

    fn check(&mut self) {
        let scene = &mut self.scene;
        scene.check_invariants();
        let worlds = |scene: &Scene| -> Vec<_> {
            let worlds = scene.objects().map(|id| scene.world(id).unwrap());
            worlds
                .map(|world| world.is_finite().then(|| common::bits(world)))
                .collect()
        };
        let fresh = worlds(scene);
        scene.update();
        assert_eq!(worlds(scene), fresh);
        let frame = scene.between(0.5).unwrap();
        DrawList::new()
            .build_between(&frame, Camera::default(), Pass::MAIN)
            .unwrap();
        for id in scene.objects() {
            scene.previous_world(id).unwrap();
        }
        let saved = postcard::to_stdvec(&*scene).unwrap();
        postcard::from_bytes::<Scene>(&saved).expect("what was accepted saves and loads");
        if let Some(own) = self.own {
            assert_eq!(scene.local_transform(own), Ok(common::ORIGIN));
            assert_eq!(scene.all_dependents(own).unwrap().len(), 0);
            assert_eq!(scene.sources(own).unwrap().len(), 0);
        }
    }

    /// What a patch has left must also bear the game's next calls.
    fn play(&mut self) {
        self.scene.tick(0.1).unwrap();
        for id in self.scene.objects().take(3).collect::<Vec<_>>() {
            self.scene.despawn(id).ok();
        }
        self.scene.update();
        self.scene.check_invariants();
    }
}

fn run(bytes: &[u8]) {
    let as_json = serde_json::from_slice::<Patch>(bytes).ok();
    let Some(patch) = as_json.or_else(|| postcard::from_bytes(bytes).ok()) else {
        return;
    };
    let (next, inverse) = (renumbered(&patch, 1), renumbered(&patch.inverse(), 2));
    for mut receiver in RECEIVERS.clone() {
        if receiver.try_patch(&patch) || receiver.try_patch(&next) {
            receiver.try_patch(&inverse);
            receiver.play();
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    LazyLock::force(&RECEIVERS);
    let peak = allocation_counter::measure(|| run(bytes)).bytes_max;
    assert!(
        peak < FREE_BYTES + FOR_EACH_BYTE * bytes.len() as u64,
        "{peak} bytes"
    );
});
