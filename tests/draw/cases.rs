//! Culling, order and batches, one fault to a test.

use bindery::glam::{Vec3, Vec4};
use bindery::*;

use crate::common::*;
use crate::{MESH, list, objects, sprite};

const SORTS: [Sort; 4] = [
    Sort::Material,
    Sort::BackToFront,
    Sort::Painter,
    Sort::PainterByY,
];

#[test]
fn a_mirrored_prop_says_so_in_its_batch() -> Test {
    let mut scene = Scene::new();
    let (mirror, prop) = (
        scene.spawn(scaled(-1.0, 1.0, 1.0))?,
        sprite(&mut scene, ORIGIN, MESH, 0),
    );
    let mirrored = |scene: &Scene| {
        list(scene, Sort::Material)
            .batches()
            .map(|batch| batch.mirrored)
            .collect::<Vec<_>>()
    };
    scene.bind(prop, Binder::to(mirror), Place::KeepLocal)?;
    assert_eq!(mirrored(&scene), [true]);
    scene.set_local(prop, scaled(1.0, -1.0, 1.0))?;
    assert_eq!(mirrored(&scene), [false]);
    scene.set_local(prop, scaled(1e-20, 1e-20, 1e-20))?;
    assert_eq!(mirrored(&scene), [true]);
    Ok(())
}

#[test]
fn a_part_does_not_vanish_before_the_whole() -> Test {
    let mut scene = Scene::new();
    let (tower, lamp) = (
        sprite(&mut scene, ORIGIN, MESH, 0),
        sprite(&mut scene, at(0.0, 30.0, 0.0), MESH, 0),
    );
    scene.bind(lamp, Binder::to(tower), Place::KeepLocal)?;
    let (together, each) = (
        ViewDistance::FromSetter(500.0),
        ViewDistance::FromEach(500.0),
    );
    let mut list = DrawList::new();
    for (distance, x, drawn) in [
        (together, 499.5, &[tower, lamp][..]),
        (together, 500.5, &[]),
        (each, 499.5, &[tower]),
    ] {
        scene.set_attribute(tower, distance)?;
        list.build(&scene, Camera::at(Vec3::X * x), Pass::MAIN)?;
        assert_eq!(objects(&list), drawn);
    }
    Ok(())
}

#[test]
fn behind_the_holder_is_not_behind_everything() -> Test {
    let mut scene = Scene::new();
    let [tree, body] = [100.0, 120.0].map(|y| sprite(&mut scene, at(0.0, y, 0.0), MESH, 0));
    let sword = sprite(&mut scene, ORIGIN, MESH.group(body).order(-1), 0);
    for (y, order) in [(120.0, [tree, sword, body]), (80.0, [sword, body, tree])] {
        scene.set_local(body, at(0.0, y, 0.0))?;
        for holder in [body, tree] {
            scene.bind(sword, Binder::to(holder), Place::At(at(0.0, -50.0, 0.0)))?;
            assert_eq!(objects(&list(&scene, Sort::PainterByY)), order);
        }
    }
    assert_eq!(
        objects(&list(&scene, Sort::PainterByNegY)),
        [tree, sword, body]
    );
    Ok(())
}

#[test]
fn orders_in_a_group_count_from_its_leader() {
    for rank in [-10, 0, 5] {
        let mut scene = Scene::new();
        let body = sprite(&mut scene, ORIGIN, MESH.order(rank), 0);
        let [shield, cape] =
            [1, -1].map(|order| sprite(&mut scene, ORIGIN, MESH.group(body).order(order), 0));
        assert_eq!(objects(&list(&scene, Sort::Painter)), [cape, body, shield]);
    }
}

#[test]
fn equal_keys_do_not_flicker() -> Test {
    for sort in SORTS {
        let mut scene = Scene::new();
        let mut order: Vec<_> = (0..64)
            .map(|_| sprite(&mut scene, ORIGIN, MESH, 0))
            .collect();
        scene.hide(order[7])?;
        scene.update();
        scene.show(order[7])?;
        scene.bind(order[3], Binder::to(order[50]), Place::Snap)?;
        scene.set_drawable(order[9], None)?;
        scene.set_drawable(order[9], MESH)?;
        scene.despawn(order.remove(20))?;
        order.push(sprite(&mut scene, ORIGIN, MESH, 0));
        assert_eq!(objects(&list(&scene, sort)), order);
        #[cfg(feature = "serde")]
        assert_eq!(
            objects(&list(&Scene::from_json(scene.to_json()?)?, sort)),
            order
        );
    }
    Ok(())
}

/// Cells of parts, each part on top of the one before and of another material.
fn cells(count: usize, columns: usize, parts: u64, pitch: f32) -> (Scene, ObjectId) {
    let mut scene = Scene::new();
    let [root] = spawn(&mut scene);
    for (cell, part) in (0..count).flat_map(|cell| (0..parts).map(move |part| (cell, part))) {
        let place = at(
            (cell % columns) as f32 * pitch,
            (cell / columns) as f32 * pitch,
            0.0,
        );
        let object = sprite(
            &mut scene,
            place,
            MESH.rect(Rect::from_xywh(0.0, 0.0, pitch, pitch)),
            part,
        );
        scene
            .bind(object, Binder::to(root), Place::KeepLocal)
            .unwrap();
    }
    (scene, root)
}

#[test]
fn a_list_does_not_break_batching() {
    assert_eq!(
        list(&cells(100, 1, 2, 20.0).0, Sort::Painter)
            .batches()
            .len(),
        2
    );
}

#[test]
fn ten_thousand_cells_that_touch_give_four_batches_however_they_scroll() -> Test {
    for (columns, pitch) in [(100, 32.0), (1, 32.0), (100, 0.1), (100, 33.3)] {
        let (mut scene, root) = cells(10_000, columns, 4, pitch);
        for scroll in [0.0, 0.3, -1234.567, -99.0 * pitch] {
            scene.set_local(root, at(0.0, scroll, 0.0))?;
            scene.update();
            let sizes: Vec<_> = list(&scene, Sort::Painter)
                .batches()
                .map(|batch| batch.items.len())
                .collect();
            assert_eq!(
                sizes, [10_000; 4],
                "{columns} columns at a pitch of {pitch}, scrolled by {scroll}"
            );
        }
    }
    Ok(())
}

#[test]
fn each_pass_filters_by_its_flags() -> Test {
    let mut scene = Scene::new();
    let [plain, head, hidden, shiny] = [(); 4].map(|()| sprite(&mut scene, ORIGIN, MESH, 0));
    let own = Flags::user::<3>();
    scene.set_flags(head, Flags::MAIN_VIEW, false)?;
    for object in [hidden, shiny] {
        scene.set_flags(object, Flags::HIGHLIGHT | Flags::REFLECT | own, true)?;
    }
    scene.hide(hidden)?;
    let mut list = DrawList::new();
    let passes = [
        (Pass::MAIN, &[plain, shiny][..]),
        (Pass::SHADOW, &[plain, head, shiny]),
        (Pass::REFLECTION, &[shiny]),
        (Pass::HIGHLIGHT, &[shiny]),
        (Pass::MAIN.without(own), &[plain]),
    ];
    for (pass, drawn) in passes {
        list.build(&scene, Camera::default(), pass)?;
        assert_eq!(objects(&list), drawn);
    }
    assert_fails(
        list.build(&scene, Camera::at(Vec3::NAN), Pass::MAIN),
        &["camera"],
    );
    assert_eq!(objects(&list), [plain]);
    Ok(())
}

#[test]
fn clips_and_the_callers_test_cull() -> Test {
    let (mut scene, root) = cells(10, 1, 1, 10.0);
    let (rows, window) = (
        objects(&list(&scene, Sort::Painter)),
        Rect::from_xywh(0.0, 20.0, 10.0, 25.0),
    );
    scene.set_attribute(root, ClipRect(window))?;
    let mut list = DrawList::new();
    list.build_culled(&scene, Camera::default(), Pass::MAIN, |_, world| {
        world.translation.y != 30.0
    })?;
    assert_eq!(objects(&list), [rows[2], rows[4]]);
    assert_eq!(
        list.batches().map(|batch| batch.clip).collect::<Vec<_>>(),
        [Some(window)]
    );
    Ok(())
}

#[test]
fn what_blends_is_drawn_after_the_opaque_and_far_to_near() -> Test {
    let mut scene = Scene::new();
    let [near, aside, far, wall] = [(0.0, -1.0), (9.0, -2.0), (0.0, -5.0), (0.0, -3.0)]
        .map(|(x, z)| sprite(&mut scene, at(x, 0.0, z), MESH, 0));
    let sky = sprite(&mut scene, ORIGIN, MESH.layer(-5), 0);
    for glass in [near, aside, far] {
        scene.set_attribute(
            glass,
            Material {
                alpha_mode: Some(AlphaMode::Blend),
                ..Material::EMPTY
            },
        )?;
    }
    let mut list = list(&scene, Sort::Material);
    assert_eq!(objects(&list), [sky, wall, aside, far, near]);
    list.build(
        &scene,
        Camera::orthographic(Vec3::ZERO, Vec3::NEG_Z),
        Pass::MAIN,
    )?;
    assert_eq!(objects(&list), [sky, wall, far, aside, near]);
    Ok(())
}

#[test]
fn a_list_reuses_its_memory_and_never_shows_an_old_material() {
    let (mut scene, _) = cells(300, 10, 4, 10.0);
    let pulsing = sprite(&mut scene, ORIGIN, MESH.layer(9), 0);
    for sort in SORTS {
        let mut list = list(&scene, sort);
        let mut frames = |from: usize| {
            for frame in from..from + 700 {
                let material = Material {
                    color: Some(Vec4::splat(frame as f32)),
                    ..Material::EMPTY
                };
                scene.set_attribute(pulsing, material).unwrap();
                scene.update();
                list.build(&scene, Camera::default(), Pass::MAIN).unwrap();
                assert_eq!(list.batches().last().unwrap().material, &material);
            }
        };
        frames(0);
        assert_eq!(allocation_counter::measure(|| frames(700)).count_total, 0);
    }
}
