//! What must hold whatever the implementation: the same story, told another way, ends the same way.

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::*;
use fastrand::Rng;

use crate::common::*;

const STORIES: u64 = 300;

/// How a story is told.
#[derive(Clone, Copy)]
struct Telling {
    /// The length, in metres, of one unit of the heroes' rig and of their coats'.
    units: [f32; 2],
    /// Where the whole scene stands.
    stage: Transform,
    /// Shuffles bones, a blend's sources and the order of creation.
    shuffle: Option<u64>,
    /// Moves each weight and each target by about this much.
    nudge: f32,
}

const PLAIN: Telling = Telling {
    units: [1.0; 2],
    stage: ORIGIN,
    shuffle: None,
    nudge: 0.0,
};

const BODY: [(&str, &str); 5] = [
    ("hip", "root"),
    ("chest", "hip"),
    ("left", "chest"),
    ("right", "chest"),
    ("finger", "right"),
];
const COAT: [(&str, &str); 4] = [
    ("strap", "root"),
    ("left", "strap"),
    ("right", "strap"),
    ("tassel", "left"),
];

/// Never scaled unevenly: the rotation in a sheared matrix is a convention, not a fact.
fn random_place(rng: &mut Rng) -> Transform {
    let translation = Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    Transform {
        translation,
        rotation: random_rotation(rng),
        scale: Vec3::splat(0.8 + 0.4 * rng.f32()),
    }
}

fn in_unit(place: Transform, unit: f32) -> Transform {
    place.with_translation(place.translation / unit)
}

impl Telling {
    fn shuffled<T>(&self, mut items: Vec<T>) -> Vec<T> {
        if let Some(seed) = self.shuffle {
            Rng::with_seed(seed).shuffle(&mut items);
        }
        items
    }

    fn skeleton(&self, rng: &mut Rng, bones: &[(&str, &str)], root: &str, unit: f32) -> Skeleton {
        let parent_of = |parent| Some(if parent == "root" { root } else { parent });
        let mut declared: Vec<_> = bones
            .iter()
            .map(|&(name, parent)| (name, parent_of(parent), in_unit(random_place(rng), unit)))
            .collect();
        declared.push((root, None, scaled(unit, unit, unit)));
        let builder = self
            .shuffled(declared)
            .into_iter()
            .fold(Skeleton::builder(), |all, (name, parent, rest)| {
                all.bone(name, parent, rest)
            });
        builder
            .socket("grip", "right", in_unit(random_place(rng), unit))
            .build()
            .unwrap()
    }

    /// The world transform of each prop, and whether its binder keeps out of the world's axes and a mirror.
    fn tell(&self, seed: u64) -> Result<Vec<(Affine3A, Kind)>> {
        let (rng, mut scene) = (&mut Rng::with_seed(seed), Scene::new());
        let ids = (0..20)
            .map(|_| scene.spawn(ORIGIN))
            .collect::<Result<_>>()?;
        let mut ids = self.shuffled(ids).into_iter();
        let [hero, friend, coat, target] = [(); 4].map(|()| ids.next().unwrap());

        let body = self.skeleton(rng, &BODY, "body", self.units[0]);
        for id in [hero, friend, target] {
            scene.set_local(
                id,
                Affine3A::from(self.stage) * Affine3A::from(random_place(rng)),
            )?;
        }
        let nudged = Affine3A::from_translation(Vec3::splat(self.nudge)) * scene.local(target)?;
        scene.set_local(target, nudged)?;
        for id in [hero, friend] {
            scene.set_skeleton(id, &body)?;
            for (bone, _) in BODY {
                scene.set_bone(id, bone, in_unit(random_place(rng), self.units[0]))?;
            }
        }
        scene.set_skeleton(coat, &self.skeleton(rng, &COAT, "coat", self.units[1]))?;
        scene.bind(coat, Binder::to(hero).share_pose(), Place::Snap)?;

        let anchors: [Anchor; 4] = [
            (hero, "grip").into(),
            (friend, "left").into(),
            (coat, "tassel").into(),
            target.into(),
        ];
        let mut blend = |count: usize| {
            let source = |anchor: &Anchor| {
                BlendSource::new(anchor.clone(), 0.1 + rng.f32()).offset(random_place(rng))
            };
            let mut sources: Vec<_> = anchors[..count].iter().map(source).collect();
            sources[0].weight += self.nudge;
            Binder::blend(self.shuffled(sources))
        };
        let on = |bone| Binder::to(hero).bone(bone);
        let binders = [
            (on("finger"), Kind::Relative),
            (on("grip"), Kind::Relative),
            (on("chest").moved_by("finger"), Kind::Relative),
            (Binder::to(coat).bone("strap"), Kind::Relative),
            (Binder::to(coat).bone("tassel"), Kind::Relative),
            (blend(2), Kind::Relative),
            (blend(3), Kind::Relative),
            (blend(4), Kind::Relative),
            (on("left").aim(Aim::at(target)), Kind::Relative),
            (
                on("left").aim(Aim::at((friend, "grip")).axis(Vec3::Y)),
                Kind::Relative,
            ),
            (
                on("right").aim(Aim::at(target).shortest_turn()),
                Kind::Relative,
            ),
            (on("finger").follow(Follow::OwnerScale), Kind::Relative),
            (on("finger").follow(Follow::Rigid), Kind::DropsMirror),
            (on("hip").follow(Follow::Heading), Kind::UsesWorldAxes),
            (
                on("hip").aim(Aim::at(target).up(Vec3::Y)),
                Kind::UsesWorldAxes,
            ),
        ];
        let mut props = Vec::new();
        for (prop, (binder, kind)) in ids.zip(binders) {
            scene.bind(prop, binder, Place::At(random_place(rng)))?;
            props.push((prop, kind));
        }
        let mut results: Vec<_> = props
            .iter()
            .map(|&(prop, kind)| (world(&scene, prop), kind))
            .collect();
        // The blends go on without one source, which then rides on the others.
        scene.despawn(friend)?;
        scene.set_bone(hero, "chest", in_unit(random_place(rng), self.units[0]))?;
        results.extend(
            props
                .iter()
                .map(|&(prop, kind)| (world(&scene, prop), kind)),
        );
        Ok(results)
    }

    /// Compares each prop of the `wanted` kinds with the plain telling's, moved onto this stage.
    /// Returns the share that are further apart than `tolerance`.
    fn disagreement(&self, wanted: &[Kind], tolerance: f32) -> f32 {
        let mut agrees = Vec::new();
        for seed in 0..STORIES {
            let pairs = PLAIN
                .tell(seed)
                .unwrap()
                .into_iter()
                .zip(self.tell(seed).unwrap());
            for ((plain, _), (told, _)) in pairs.filter(|((_, kind), _)| wanted.contains(kind)) {
                agrees.push(told.abs_diff_eq(Affine3A::from(self.stage) * plain, tolerance));
            }
        }
        agrees.iter().filter(|&&agrees| !agrees).count() as f32 / agrees.len() as f32
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Relative,
    DropsMirror,
    UsesWorldAxes,
}

const ALL: [Kind; 3] = [Kind::Relative, Kind::DropsMirror, Kind::UsesWorldAxes];

/// Rounding, as it has grown through a dozen steps and the nearest that these stories come to a pole.
const ROUNDING: f32 = 2e-3;

/// About one blend in a thousand has two sources within a quarter of a degree of facing each other.
/// There the way round is chosen in the world's axes.
const AT_A_TIE: f32 = 2e-3;

#[test]
fn a_rig_remade_in_other_units_leaves_every_prop_where_and_as_it_was() {
    for units in [[0.01, 0.01], [100.0, 1.0], [0.0254, 100.0]] {
        assert_eq!(Telling { units, ..PLAIN }.disagreement(&ALL, ROUNDING), 0.0);
    }
}

#[test]
fn turning_the_whole_scene_turns_each_result() {
    let stage = at(3.0, -2.0, 1.0).with_rotation(rx(40.0) * ry(130.0));
    assert!(Telling { stage, ..PLAIN }.disagreement(&ALL[..2], ROUNDING) < AT_A_TIE);
}

#[test]
fn mirroring_the_whole_scene_mirrors_each_result() {
    for mirror in [
        scaled(-1.0, 1.0, 1.0),
        scaled(1.0, -1.0, 1.0).with_rotation(Quat::from_rotation_z(1.0)),
    ] {
        assert!(
            Telling {
                stage: mirror,
                ..PLAIN
            }
            .disagreement(&ALL[..1], ROUNDING)
                < AT_A_TIE
        );
    }
}

#[test]
fn reordering_bones_sources_and_creation_changes_no_transform() {
    for seed in 0..4 {
        assert_eq!(
            Telling {
                shuffle: Some(seed),
                ..PLAIN
            }
            .disagreement(&ALL, ROUNDING),
            0.0
        );
    }
}

#[test]
fn a_small_change_of_a_weight_or_a_target_gives_a_small_change_of_the_result() {
    let nudged = Telling {
        nudge: 1e-4,
        ..PLAIN
    };
    assert_eq!(nudged.disagreement(&ALL, 0.05), 0.0);
    assert!(
        nudged.disagreement(&ALL, 1e-5) > 0.1,
        "the nudge has reached nothing"
    );
}

#[test]
fn what_was_written_reads_back_to_the_bit() -> Test {
    let (rng, mut scene) = (&mut Rng::with_seed(1), Scene::new());
    let skeleton = limb(&[("", ORIGIN); 11]);
    let ids: Vec<_> = (0..11)
        .map(|_| character(&mut scene, ORIGIN, &skeleton))
        .collect();
    for _ in 0..200 {
        let mut any = || {
            let scale =
                Vec3::from([(); 3].map(|()| [0.0, -1.0, 1.0, 1e-20, -3.7, 1e9][rng.usize(..6)]));
            let rotation = random_rotation(rng) * [1.0, -1.0, 0.3][rng.usize(..3)];
            Transform {
                scale,
                rotation,
                ..random_place(rng)
            }
        };
        let (many, one): (Vec<_>, _) = (ids.iter().map(|_| any()).collect(), any());
        scene.set_locals(&ids, &many)?;
        scene.set_poses(&ids[..2], &[&many, &many])?;
        scene.set_local(ids[1], one)?;
        scene.set_bone(ids[1], 1, one)?;
        let spawned = scene.spawn(one)?;
        scene.bind(ids[2], Binder::to(spawned), Place::At(one))?;
        scene.set_world(spawned, one)?;
        scene.update();
        assert!(scene.pose(ids[0])?.eq(many.iter().copied()));
        assert!(
            ids.iter()
                .zip(&many)
                .skip(3)
                .all(|(&id, &local)| scene.local_transform(id) == Ok(local))
        );
        assert_eq!(
            [ids[1], ids[2], spawned].map(|id| scene.local_transform(id).unwrap()),
            [one; 3]
        );
        assert_eq!(scene.bone_transform(ids[1], 1)?, one);
    }
    Ok(())
}
