//! An update places like binders several at a time. Each must get the bits that a read gives it,
//! whatever its neighbours are.

use bindery::glam::{Quat, Vec3};
use bindery::{Aim, Anchor, Binder, BlendSource, Follow, ObjectId, Scene, Transform};
use fastrand::Rng;

use crate::common::*;

const FOLLOWS: [Follow; 6] = [
    Follow::TrueSize,
    Follow::Whole,
    Follow::Rigid,
    Follow::OwnerScale,
    Follow::Heading,
    Follow::Position,
];

/// Runs that end inside a vector, on its edge, and in a later batch.
const RUNS: [usize; 7] = [1, 2, 5, 8, 13, 32, 75];

fn ordinary(rng: &mut Rng) -> Transform {
    let mut three = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
    Transform {
        translation: three() * 8.0 - 4.0,
        scale: three() + 0.5,
        rotation: random_rotation(rng),
    }
}

/// About one in three is flat, mirrored, of extreme size, or in line with others.
fn mixed(rng: &mut Rng) -> Transform {
    let mut transform = ordinary(rng);
    match rng.usize(..24) {
        0 => transform.scale[rng.usize(..3)] = 0.0,
        1 => transform.scale = Vec3::ZERO,
        2 | 3 => transform.scale[rng.usize(..3)] *= -1.0,
        4 => transform.scale *= [1e-18, 1e-6, 1e6, 1e18][rng.usize(..4)],
        5 => transform = ORIGIN,
        6 => transform = [at(0.0, 3.0, 0.0), at(0.0, 0.0, 3.0)][rng.usize(..2)],
        7 => {
            let turns = [rx(90.0), ry(120.0), ry(180.0), ry(240.0), Quat::IDENTITY];
            transform = Transform::from_rotation(turns[rng.usize(..turns.len())]);
        }
        _ => {}
    }
    transform
}

/// An object, a bone or a socket.
fn anchor(rng: &mut Rng, sources: &[ObjectId]) -> Anchor {
    let object = sources[rng.usize(..sources.len())];
    match rng.usize(..6) {
        0 => (object, "hand").into(),
        1 => (object, "grip").into(),
        _ => object.into(),
    }
}

fn blend(rng: &mut Rng, sources: &[ObjectId], count: usize) -> Binder {
    Binder::blend((0..count).map(|_| {
        let weight = match rng.usize(..40) {
            0 => 1e-40,
            1 => 1e38,
            _ => rng.f32() + 0.01,
        };
        let source = BlendSource::new(anchor(rng, sources), weight);
        match rng.usize(..4) {
            0 => source.offset(mixed(rng)),
            _ => source,
        }
    }))
}

/// Binds runs of objects by `make`, and compares reads with updates as the sources move.
fn compare(make: impl Fn(&mut Rng, &[ObjectId]) -> Binder) -> Test {
    let rng = &mut Rng::with_seed(1);
    let skeleton = bindery::Skeleton::builder()
        .bone("arm", None, ordinary(rng))
        .bone("hand", Some("arm"), ordinary(rng))
        .socket("grip", "hand", ordinary(rng))
        .build()?;
    let mut scene = Scene::new();
    let sources = [(); 24].map(|()| character(&mut scene, ORIGIN, &skeleton));
    let mut objects = Vec::new();
    for run in RUNS {
        let mut anchors = sources.to_vec();
        for _ in 0..run {
            let binder = make(rng, &anchors);
            let object = attach(&mut scene, binder, mixed(rng));
            objects.push(object);
            // Some stand on a neighbour, which must be placed first.
            if rng.usize(..16) == 0 {
                scene.set_skeleton(object, &skeleton)?;
                anchors.extend([object; 4]);
            }
        }
        objects.push(attach(&mut scene, Binder::to(sources[0]), ORIGIN));
    }
    for frame in 0..6 {
        // In every other frame, only some of each run go stale.
        for &source in sources.iter().step_by(1 + frame % 2) {
            scene.set_local(source, mixed(rng))?;
        }
        let worlds = |scene: &Scene| -> bindery::Result<Vec<_>> {
            objects
                .iter()
                .map(|&id| scene.world(id).map(bits))
                .collect()
        };
        let read = worlds(&scene)?;
        scene.update();
        for (index, updated) in worlds(&scene)?.into_iter().enumerate() {
            assert_eq!(read[index], updated, "object {index} in frame {frame}");
        }
    }
    Ok(())
}

#[test]
fn the_ways_to_follow_give_the_bits_of_a_read() -> Test {
    for follow in FOLLOWS {
        compare(|rng, sources| Binder::to(anchor(rng, sources)).follow(follow))?;
    }
    Ok(())
}

#[test]
fn aims_give_the_bits_of_a_read() -> Test {
    let rolls: [fn(Aim, Vec3) -> Aim; 3] = [|aim, _| aim, Aim::up, |aim, _| aim.shortest_turn()];
    for (roll, follow) in rolls
        .into_iter()
        .flat_map(|roll| FOLLOWS.map(|follow| (roll, follow)))
    {
        compare(|rng, sources| {
            let directions = [Vec3::Y, Vec3::NEG_Z, ordinary(rng).translation];
            let aim = Aim::at(anchor(rng, sources)).axis(directions[rng.usize(..3)]);
            let aim = roll(aim, directions[rng.usize(..3)]);
            Binder::to(anchor(rng, sources)).follow(follow).aim(aim)
        })?;
    }
    Ok(())
}

#[test]
fn blends_give_the_bits_of_a_read() -> Test {
    for count in 1..=5 {
        for follow in FOLLOWS {
            compare(|rng, sources| blend(rng, sources, count).follow(follow))?;
        }
        compare(|rng, sources| blend(rng, sources, count).aim(Aim::at(anchor(rng, sources))))?;
    }
    Ok(())
}

#[test]
fn unlike_neighbours_give_the_bits_of_a_read() -> Test {
    compare(|rng, sources| {
        let binder = match rng.usize(..4) {
            0 => Binder::to(anchor(rng, sources)),
            count => blend(rng, sources, count),
        };
        let binder = binder.follow(FOLLOWS[rng.usize(1..4)]);
        match rng.usize(..4) {
            0 => binder.aim(Aim::at(anchor(rng, sources))),
            _ => binder,
        }
    })
}
