//! Random sequences of every call, against a naive model.
//!
//! The seed is fixed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.

#[path = "../common/mod.rs"]
mod common;

mod aims;
mod binding;
mod bone_binders;
mod bone_rules;
mod despawning;
mod drawing;
mod edges;
mod maths;
mod mixing;
mod moments;
mod naive;
mod parts;
mod reads;
mod skeletons;
mod time;
mod waiting;
mod writes;

use std::collections::BTreeSet;

use bindery::*;
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use common::calls::{CHANNELS, Call, Dice, Outcome};
use common::{ORIGIN, sorted};
use naive::Naive;
use reads::View;
use writes::Step;

struct Run {
    scene: Scene,
    naive: Naive,
    /// Every id so far, dead ones too.
    ids: Vec<ObjectId>,
    /// Idle objects that the model does not know. With many, updates follow lists rather than scan.
    idle: BTreeSet<ObjectId>,
    snapshot: Option<(Scene, Naive)>,
    /// As of the last read, and as of the last emptying of the log.
    reported: View,
    logged: View,
    reader: ChangeReader,
    log: ChangeLog,
    /// What the next update may list: whatever a call named, and all that has depended on that.
    touched: BTreeSet<ObjectId>,
    list: DrawList,
}

impl Run {
    fn new(idle: usize) -> Self {
        let mut scene = Scene::new();
        let idle = (0..idle).map(|_| scene.spawn(ORIGIN).unwrap()).collect();
        scene.update();
        let mut list = DrawList::new();
        list.set_sort(1, Sort::PainterByY);
        list.set_sort(-1, Sort::BackToFront);
        let (naive, ids, reported, logged, reader, log, touched) = Default::default();
        let mut run = Self {
            scene,
            naive,
            ids,
            idle,
            snapshot: None,
            reported,
            logged,
            reader,
            log,
            touched,
            list,
        };
        (0..5).for_each(|_| run.call(Call::Spawn(ORIGIN)));
        run
    }

    fn call(&mut self, call: Call) {
        let (before, mut naive) = (self.scene.clone(), self.naive.clone());
        let result = call.clone().apply(&mut self.scene);
        let step = Step {
            before: &before,
            after: &self.scene,
            outcome: result.as_ref().ok(),
        };
        let expected = naive.apply(call.clone(), &step);
        assert_eq!(
            expected.is_some(),
            result.is_ok(),
            "{call:?} gave {:?}",
            result.as_ref().err()
        );
        match result {
            Ok(outcome) => {
                let named = format!("{call:?}");
                self.touched
                    .extend(self.naive.select(|id| named.contains(&format!("{id:?}"))));
                if let Outcome::Spawned(id) = outcome {
                    self.ids.push(id);
                    self.touched.insert(id);
                }
                if let Call::Tick(_) = call {
                    let is_timed =
                        |id| naive.objects[&id].easing.is_some() || naive.objects[&id].lags();
                    self.touched.extend(naive.select(is_timed));
                    let fades = |id| {
                        self.naive.objects[&id]
                            .on_bones
                            .iter()
                            .any(|one| one.fade.is_some() || one.ends)
                    };
                    self.touched.extend(self.naive.select(fades));
                    moments::compare_after_tick(&self.scene, &before, &self.naive);
                }
                let loses_group = |id| {
                    naive
                        .objects
                        .get(&id)
                        .is_some_and(|now| now.drawable != self.naive.objects[&id].drawable)
                };
                self.touched.extend(self.naive.select(loses_group));
                self.touched = self.naive.closure(std::mem::take(&mut self.touched), |id| {
                    self.naive.all_sources(id)
                });
                self.naive = naive;
            }
            Err(error) => {
                assert_eq!(
                    reads::view(&self.scene, &self.naive),
                    reads::view(&before, &self.naive)
                );
                if let Error::Cycle { path, bones, .. } = error {
                    let is_bone = |step: usize| bones.get(step).is_some_and(Option::is_some);
                    let leads_on = |step: usize| {
                        let (id, next) = (path[step], path[step + 1]);
                        match is_bone(step) {
                            true => id == next || self.naive.bone_targets(id).contains(&next),
                            false => self.naive.sources(id).contains(&next),
                        }
                    };
                    assert_eq!(path.first(), path.last());
                    assert!((1..path.len() - 1).all(leads_on), "{path:?}");
                }
            }
        }
    }

    fn update(&mut self, is_read: bool, empty_log: bool) {
        self.scene.update();
        let changes = self.scene.changes();
        let listed = changes
            .moved()
            .chain(changes.posed())
            .chain(changes.changed());
        for id in listed.filter(|id| !self.idle.contains(id)) {
            assert!(self.touched.contains(&id), "{id} is in {changes:?}");
        }
        let has_failed = |id: &ObjectId| {
            let binder = self
                .naive
                .objects
                .get(id)
                .and_then(|object| object.binder());
            matches!(binder, Some(Binder { base: Base::Custom(_, none), .. }) if none.is_empty())
        };
        let placed = changes.moved().chain(changes.posed());
        assert_eq!(
            sorted(changes.failed()),
            Vec::from_iter(placed.filter(has_failed).collect::<BTreeSet<_>>())
        );
        self.touched.clear();
        if is_read {
            self.read(empty_log);
        }
    }

    fn read(&mut self, empty_log: bool) {
        let now = reads::view(&self.scene, &self.naive);
        let mut reader = std::mem::take(&mut self.reader);
        let changes = reader.read(&self.scene);
        self.check_changes(changes, &self.reported, &now);
        self.log.add(changes);
        assert!(reader.read(&self.scene).is_empty());
        self.reader = reader;
        self.check_changes(self.log.changes(&self.scene), &self.logged, &now);
        if empty_log {
            self.log.clear();
            self.logged = now.clone();
        }
        self.reported = now;
    }

    /// A renderer that has `old` and applies the changes must end up with `new`.
    fn check_changes(&self, changes: Changes, old: &View, new: &View) {
        let mut known: BTreeSet<_> = old.keys().copied().collect();
        assert!(changes.removed().all(|id| known.remove(&id)), "{changes:?}");
        assert!(
            changes
                .spawned()
                .filter(|id| !self.idle.contains(id))
                .all(|id| known.insert(id)),
            "{changes:?}"
        );
        assert!(known.iter().eq(new.keys()), "{changes:?}");
        for (id, now) in new {
            let is_in = |list: &mut dyn Iterator<Item = ObjectId>| {
                list.filter(|other| other == id).count() == 1
            };
            // After a rollback, a new object may have the id of one that is listed as removed.
            let Some(then) = old.get(id).filter(|_| !is_in(&mut changes.spawned())) else {
                assert!(is_in(&mut changes.moved()));
                continue;
            };
            assert!(
                then.world == now.world || is_in(&mut changes.moved()),
                "{id} has moved"
            );
            assert!(
                then.bones == now.bones || now.bones.is_empty() || is_in(&mut changes.posed()),
                "{id} was posed"
            );
            assert!(
                then.joints == now.joints || now.joints.is_empty() || is_in(&mut changes.skinned()),
                "{id} was skinned"
            );
            assert!(
                then.looks == now.looks || is_in(&mut changes.changed()),
                "{id} has changed"
            );
        }
    }

    fn roll_back(&mut self, by_assignment: bool) {
        if let Some((scene, naive)) = &self.snapshot {
            match by_assignment {
                true => self.scene = scene.clone(),
                false => self.scene.clone_from(scene),
            }
            self.naive = naive.clone();
            self.touched.extend(&self.ids);
            assert_eq!(reads::view(&self.scene, naive), reads::view(scene, naive));
        }
    }

    /// Goes on with the loaded scene.
    #[cfg(feature = "serde")]
    fn save_and_load(&mut self, as_text: bool) {
        common::calls::register();
        let mut loaded: Scene = match as_text {
            true => Scene::from_json(self.scene.to_json().unwrap()).unwrap(),
            false => postcard::from_bytes(&postcard::to_stdvec(&self.scene).unwrap()).unwrap(),
        };
        assert_eq!(
            reads::view(&loaded, &self.naive),
            reads::view(&self.scene, &self.naive)
        );
        assert_eq!(loaded.to_json().unwrap(), self.scene.to_json().unwrap());
        assert_eq!(
            loaded.clone().spawn(ORIGIN),
            self.scene.clone().spawn(ORIGIN)
        );
        assert_eq!(
            drawing::drawn(&loaded, &self.naive, &mut self.list),
            drawing::drawn(&self.scene, &self.naive, &mut self.list)
        );

        let mut other = Scene::new();
        let added = other.add_prefab(&Prefab::of_scene(&loaded)).unwrap();
        // A copy has no past to lag from.
        let lagging = self
            .naive
            .select(|id| self.naive.objects[&id].trail.is_some());
        let behind = self
            .naive
            .closure(lagging, |id| self.naive.all_placing_sources(id));
        for &id in self.naive.objects.keys() {
            let copy = common::bits(other.world(added.ids[&id]).unwrap());
            assert!(behind.contains(&id) || copy == common::bits(loaded.world(id).unwrap()));
            assert_eq!(other.flags(added.ids[&id]), loaded.flags(id));
        }
        for &id in self.naive.objects.keys() {
            let part =
                Prefab::from_json(Prefab::of_object(&loaded, id).unwrap().to_json().unwrap())
                    .unwrap();
            let bases = |id| {
                self.naive.objects[&id]
                    .pulling()
                    .iter()
                    .map(|(anchor, _)| anchor.object)
                    .collect()
            };
            assert_eq!(
                sorted(other.add_prefab(&part).unwrap().ids.into_keys()),
                Vec::from_iter(self.naive.closure([id].into(), bases))
            );
        }
        other.check_invariants();

        assert_eq!(loaded.update().spawned().count(), loaded.len());
        self.scene = loaded;
    }

    fn step(&mut self, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        match rng.u32(..60) {
            0..=7 => self.update(rng.u32(..8) > 0, rng.bool()),
            8 => self.snapshot = Some((self.scene.clone(), self.naive.clone())),
            9 => self.roll_back(rng.bool()),
            #[cfg(feature = "serde")]
            10 => self.save_and_load(rng.bool()),
            _ => {
                let call = Dice {
                    rng,
                    scene: &self.scene,
                    ids: &self.ids,
                }
                .call(self.naive.objects.len() < 10);
                self.call(call);
            }
        }
        assert_eq!(
            sorted(self.scene.objects().filter(|id| !self.idle.contains(id))),
            Vec::from_iter(self.naive.select(|_| true))
        );
        for &id in self
            .ids
            .iter()
            .filter(|id| !self.naive.objects.contains_key(id))
        {
            assert_eq!(self.scene.world(id), Err(Error::NoSuchObject(id)));
        }
        let mut updated = self.scene.clone();
        updated.update();
        assert_eq!(
            reads::view(&self.scene, &self.naive),
            reads::view(&updated, &self.naive)
        );
        let (other, mask) = (
            self.ids[rng.usize(..self.ids.len())],
            rng.u64(..1 << CHANNELS) & rng.u64(..),
        );
        let [fresh, stored] = [&self.scene, &updated].map(|scene| {
            reads::compare(scene, &self.naive, other, mask);
            drawing::drawn(scene, &self.naive, &mut self.list)
        });
        assert_eq!(fresh, stored);
    }
}

fn config() -> ProptestConfig {
    let from_environment = ProptestConfig {
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let rng_seed = if from_environment.rng_seed == RngSeed::Random {
        RngSeed::Fixed(1)
    } else {
        from_environment.rng_seed
    };
    ProptestConfig {
        rng_seed,
        ..from_environment
    }
}

#[test]
fn every_read_agrees_with_a_walk_up_the_ancestors() {
    let idle = prop::sample::select(&[0, 0, 60, 125][..]);
    let steps = prop::collection::vec(any::<u64>().no_shrink(), 0..200);
    proptest!(config(), |(idle in idle, steps in steps)| {
        let mut run = Run::new(idle);
        steps.into_iter().for_each(|seed| run.step(seed));
    });
    let places = reads::PLACES.get();
    println!("{places:?}");
    assert!(
        places.at_a_pole * 200 < places.checked,
        "the model leaves too much open"
    );
    // Mixing has more poles: each flat end, and each half turn.
    let timed = reads::TIMED_PLACES.get();
    println!("{timed:?}");
    assert!(
        timed.at_a_pole * 20 < timed.checked,
        "the model leaves too much open in time"
    );
    // A limb has the poles of each of its bones, and those of its target.
    let bound = bone_rules::BOUND_BONES.get();
    println!("{bound:?}");
    assert!(
        bound.at_a_pole * 10 < bound.checked,
        "the model leaves too many bound bones open"
    );
}
