//! Scenes large enough for the scanning, vector and threaded paths.

use bindery::*;
use fastrand::Rng;

use crate::common::calls::{Centroid, Load, SKELETONS};
use crate::common::*;

fn random(rng: &mut Rng) -> Transform {
    at(rng.f32(), rng.f32(), rng.f32()).with_rotation(rx(rng.f32() * 360.0) * ry(rng.f32() * 360.0))
}

/// Trees of 50, in which one object in `odd` is a character, a blend or the like.
fn forest(
    rng: &mut Rng,
    layout: fn(&mut Rng, &mut [ObjectId]),
    odd: u32,
) -> Result<(Scene, Vec<ObjectId>)> {
    let mut scene = Scene::new();
    let mut ids = (0..40_000)
        .map(|_| scene.spawn(ORIGIN))
        .collect::<Result<Vec<_>>>()?;
    layout(rng, &mut ids);
    for (index, &id) in ids.iter().enumerate().filter(|(index, _)| index % 50 != 0) {
        let (source, far) = (
            ids[rng.usize(index / 50 * 50..index)],
            ids[rng.usize(..index) / 50 * 50],
        );
        let binder = match rng.u32(..odd * 6) {
            0 => Binder::blend([BlendSource::new(source, 1.0), BlendSource::new(far, 0.5)]),
            1 => Binder::custom(Centroid(f32::NAN), [source]),
            2 => scene
                .bind_channels(id, far, Channels::FLAGS | Channels::of::<Load>())
                .map(|()| Binder::to(source))?,
            3..6 => scene
                .set_skeleton(id, &SKELETONS[0])
                .map(|()| Binder::to(source))?,
            _ if scene.skeleton(source)?.is_some() => Binder::to(source).bone("grip"),
            _ => Binder::to(source),
        };
        scene.bind(id, binder, Place::At(random(rng)))?;
    }
    Ok((scene, ids))
}

type Reads = Vec<([u32; 12], Flags, Option<Load>, Vec<[u32; 12]>)>;

fn reads(scene: &Scene) -> Reads {
    let bones = |id| {
        scene
            .bone_worlds(id)
            .into_iter()
            .flatten()
            .map(bits)
            .collect()
    };
    scene
        .objects()
        .map(|id| {
            (
                bits(scene.world(id).unwrap()),
                scene.flags(id).unwrap(),
                scene.attribute(id).unwrap(),
                bones(id),
            )
        })
        .collect()
}

/// Returns the last reads and the failures, after checking that no update changed a read.
fn play(seed: u64) -> Result<(Reads, Vec<ObjectId>)> {
    let layouts: [fn(&mut Rng, &mut [ObjectId]); 3] = [
        |_, _| {},
        |_, ids| ids.reverse(),
        |rng, ids| rng.shuffle(ids),
    ];
    let rng = &mut Rng::with_seed(seed);
    let (mut scene, ids) = forest(
        rng,
        layouts[seed as usize % 3],
        if seed < 3 { 20 } else { 3000 },
    )?;
    let characters = sorted(
        ids.iter()
            .copied()
            .filter(|&id| scene.skeleton(id).unwrap().is_some()),
    );
    let mut failed = Vec::new();
    for (frame, stride) in [1, 50, 50, 100, 37, 4001, 1, 50, 1].into_iter().enumerate() {
        let mut written: Vec<_> = ids.iter().copied().step_by(stride).collect();
        if stride == 1 && failed.is_empty() {
            written.sort();
        }
        scene.set_locals(
            &written,
            &written.iter().map(|_| random(rng)).collect::<Vec<_>>(),
        )?;
        // An update uses threads only in a frame without these. Later ones meet their holes.
        if frame % 2 == 1 {
            let poses = characters.iter().map(|_| [random(rng), random(rng)]);
            scene.set_poses(&characters, &poses.collect::<Vec<_>>())?;
            for _ in 0..300 {
                let [branch, source] = [(); 2].map(|()| ids[rng.usize(..ids.len())]);
                let moved = scene.bind(branch, Binder::to(source), Place::KeepLocal);
                assert!(matches!(moved, Ok(()) | Err(Error::Cycle { .. })));
            }
        }
        for &id in written.iter().step_by(2) {
            scene.set_flags(id, Flags::VISIBLE, rng.bool())?;
            scene.set_attribute(id, Load(rng.i32(0..9)))?;
        }
        let fresh = reads(&scene);
        failed.extend(scene.update().failed());
        assert!(
            fresh == reads(&scene),
            "an update changed a read, with seed {seed} and stride {stride}"
        );
    }
    scene.check_invariants();
    Ok((reads(&scene), failed))
}

#[test]
fn updates_give_the_bits_of_fresh_reads_in_any_spawn_order() -> Test {
    for seed in 0..6 {
        assert!(!play(seed)?.1.is_empty());
    }
    Ok(())
}

#[cfg(feature = "parallel")]
#[test]
fn any_number_of_threads_gives_the_same_bits() -> Test {
    for seed in [0, 1, 2, 3, 5] {
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| play(seed))
        };
        let alone = on(1)?;
        assert!(on(2)? == alone && on(5)? == alone);
    }
    Ok(())
}

#[test]
fn a_large_bulk_write_fails_whole_and_lets_the_last_repeat_win() -> Test {
    let mut scene = Scene::new();
    let skeleton = limb(&[("", ORIGIN); 64]);
    let mut ids: Vec<_> = (0..70_000).map(|_| scene.spawn(ORIGIN).unwrap()).collect();
    ids[..1000]
        .iter()
        .try_for_each(|&id| scene.set_skeleton(id, &skeleton))?;
    scene.update();
    let (mut locals, mut poses) = (
        vec![at(1.0, 0.0, 0.0); ids.len()],
        vec![[at(1.0, 0.0, 0.0); 64]; 1000],
    );
    (locals[69_990].scale.y, poses[998][63].scale.y) = (f32::NAN, f32::NAN);
    assert_fails(scene.set_locals(&ids, &locals), &["69990v1"]);
    assert_fails(scene.set_poses(&ids[..1000], &poses), &["998v1", "#63"]);
    assert!(scene.update().is_empty());

    (ids[69_990], locals[69_990], poses[998][63]) = (ids[3], at(2.0, 0.0, 0.0), ORIGIN);
    scene.set_locals(&ids, &locals)?;
    scene.set_poses(&ids[..1000], &poses)?;
    assert_eq!(scene.update().moved().count(), 69_999);
    assert_near(scene.bone_world(ids[3], 63)?.translation, [66.0, 0.0, 0.0]);
    assert_near(
        scene.bone_world(ids[998], 63)?.translation,
        [64.0, 0.0, 0.0],
    );
    Ok(())
}
