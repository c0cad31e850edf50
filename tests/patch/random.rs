//! After any calls, every kind of receiver has the sender's results, and the way back is open.

use std::collections::BTreeSet;

use bindery::*;
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::client::Client;
use crate::common::calls::register;
use crate::common::spawn;
use crate::portrait::Picture;
use crate::transport::Transport;
use crate::writes::{Write, pick};

/// A client that is sent a part of the scene.
struct Viewer {
    client: Client,
    interest: Interest,
    hidden: BTreeSet<ObjectId>,
}

struct Run {
    sender: Scene,
    ticks: bool,
    /// Whether a rollback or an undo may have made despawned ids free again, but only for the sender.
    has_rewound: bool,
    /// Whether the sender is a scene that the journal has not been given yet.
    is_unseen: bool,
    /// Alive or not.
    ids: Vec<ObjectId>,
    snapshot: Scene,
    journal: Journal,
    /// Each patch, with the picture from before it.
    history: Vec<(Patch, Picture)>,
    /// As of the last commit.
    picture: Picture,
    /// The first two were there from the start.
    clients: Vec<Client>,
    viewer: Viewer,
    /// For the report of a failure.
    log: Vec<String>,
}

impl Run {
    fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let mut sender = Scene::new();
        let mut ids = vec![ObjectId::default()];
        let (ticks, is_empty) = (rng.u32(..3) > 0, rng.u32(..4) == 0);
        if !is_empty {
            ids = spawn::<6>(&mut sender).into();
            for _ in 0..rng.u32(..60) {
                let write = Write::random(rng, &sender, &ids);
                if ticks || !write.is_tick() {
                    ids.extend(write.apply(&mut sender));
                }
            }
        }
        let journal = Journal::new(&mut sender);
        let mut clients = [None, Some(Replica::new())].map(|replica| Client::new(rng, replica));
        for client in clients.iter_mut().filter(|_| !is_empty) {
            client.receive(rng, &Patch::of_scene(&sender));
        }
        Self {
            ticks,
            has_rewound: false,
            is_unseen: false,
            ids,
            snapshot: sender.clone(),
            journal,
            history: Vec::new(),
            picture: Picture::of(&sender),
            clients: clients.into(),
            viewer: Viewer {
                client: Client::new(rng, Some(Replica::new())),
                interest: Interest::new(),
                hidden: BTreeSet::new(),
            },
            log: vec![format!("start with {}", sender.to_json().unwrap())],
            sender,
        }
    }

    fn step(&mut self, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        match rng.u32(..100) {
            0..14 => self.commit(rng),
            14..22 => {
                self.log.push("update".into());
                self.sender.update();
            }
            22 => {
                self.log.push("snapshot".into());
                self.snapshot.clone_from(&self.sender);
            }
            23 => self.replace_sender(rng),
            24..27 if !self.is_unseen => self.join(rng),
            27 => self.undo_on_sender(rng),
            _ => {
                let write = Write::random(rng, &self.sender, &self.ids);
                if self.ticks || !write.is_tick() {
                    self.log.push(format!("{write:?}"));
                    self.ids.extend(write.apply(&mut self.sender));
                }
            }
        }
    }

    fn replace_sender(&mut self, rng: &mut Rng) {
        let way = pick(rng, &["roll back", "assign", "save and load"]);
        self.log.push(way.into());
        self.is_unseen |= way != "roll back";
        self.has_rewound |= way != "save and load";
        match way {
            "roll back" => self.sender.clone_from(&self.snapshot),
            "assign" => self.sender = self.snapshot.clone(),
            _ => self.sender = Scene::from_json(self.sender.to_json().unwrap()).unwrap(),
        }
    }

    fn commit(&mut self, rng: &mut Rng) {
        let patch = self.journal.commit(&mut self.sender);
        self.is_unseen = false;
        let json = serde_json::to_string(&patch).unwrap();
        self.log.push(format!("commit {json}"));
        self.sender.check_invariants();
        let picture = Picture::of(&self.sender);
        for (index, client) in self.clients.iter_mut().enumerate() {
            client.receive(rng, &patch);
            let context = format!("client {index}, a {}", client.label());
            client.picture().assert_is(&picture, &context);
            if !self.has_rewound {
                client.check_next_ids(&self.sender);
            }
        }
        self.narrow(rng, &patch, &picture);
        let before = std::mem::replace(&mut self.picture, picture);
        self.history.push((patch, before));
    }

    fn narrow(&mut self, rng: &mut Rng, patch: &Patch, picture: &Picture) {
        let viewer = &mut self.viewer;
        if rng.u32(..20) == 0 {
            self.log.push("the viewer skips it".into());
            return;
        }
        viewer.hidden.retain(|_| rng.u32(..3) > 0);
        let leaving = self.sender.objects().filter(|_| rng.u32(..12) == 0);
        viewer.hidden.extend(leaving);
        let all = BTreeSet::from_iter(self.sender.objects());
        let visible = &all - &viewer.hidden;
        let part = viewer
            .interest
            .narrow(&self.journal, patch, visible.clone());
        let json = serde_json::to_string(&part).unwrap();
        self.log.push(format!("hide {:?}: {json}", viewer.hidden));
        viewer.client.receive(rng, &part);
        viewer.client.check_part(&self.sender, picture, &visible);
    }

    fn join(&mut self, rng: &mut Rng) {
        /// Beside the first two. More would only take longer.
        const LATECOMERS: usize = 2;
        self.log.push("join".into());
        let replica = rng.bool().then(Replica::new);
        let mut client = Client::new(rng, replica);
        client.receive(rng, &Patch::of_scene(&self.sender));
        let context = format!("a late {}", client.label());
        client
            .picture()
            .assert_is(&Picture::of(&self.sender), &context);
        client.check_next_ids(&self.sender);
        if self.clients.len() == 2 + LATECOMERS {
            self.clients.remove(2);
        }
        self.clients.push(client);
    }

    /// As an editor does it: the journal stays open, and passes the undoing on.
    fn undo_on_sender(&mut self, rng: &mut Rng) {
        self.commit(rng);
        let count = rng.usize(1..=self.history.len().min(3));
        let undone = self.history[self.history.len() - count..].to_vec();
        let commits_each = rng.bool();
        for (patch, before) in undone.iter().rev() {
            self.log.push("undo".into());
            self.has_rewound = true;
            self.sender.apply(&patch.inverse()).unwrap();
            Picture::of(&self.sender).assert_is(before, "the sender's undo");
            if commits_each {
                self.commit(rng);
            }
        }
    }

    fn undo_and_redo_all(&mut self, rng: &mut Rng) {
        let client = &mut self.clients[rng.usize(..2)];
        let transport = pick(rng, &Transport::ALL);
        for (index, (patch, before)) in self.history.iter().enumerate().rev() {
            let inverse = transport.carry(patch).inverse();
            self.sender.apply(&inverse).unwrap();
            self.sender.check_invariants();
            Picture::of(&self.sender).assert_is(before, &format!("undo of {index}"));
            client.receive(rng, &inverse);
            let context = format!("undo of {index} by a {}", client.label());
            client.picture().assert_is(before, &context);
        }
        let befores = self.history.iter().map(|(_, before)| before);
        let afters = befores.skip(1).chain([&self.picture]);
        for (index, ((patch, _), after)) in self.history.iter().zip(afters).enumerate() {
            self.sender.apply(&patch.inverse().inverse()).unwrap();
            Picture::of(&self.sender).assert_is(after, &format!("redo of {index}"));
            client.receive(rng, patch);
        }
        client.picture().assert_is(&self.picture, "a client's redo");
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("The calls that led there:\n{}", self.log.join("\n"));
        }
    }
}

fn config() -> ProptestConfig {
    let mut config = ProptestConfig {
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

#[test]
fn receivers_agree_with_the_sender_and_inverses_lead_back() {
    register();
    let seed = || any::<u64>().no_shrink();
    let steps = prop::collection::vec(seed(), 0..150);
    proptest!(config(), |(start in seed(), steps in steps)| {
        let mut run = Run::new(start);
        steps.into_iter().for_each(|seed| run.step(seed));
        let rng = &mut Rng::with_seed(start);
        run.commit(rng);
        run.undo_and_redo_all(rng);
    });
}
