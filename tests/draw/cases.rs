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

#[test]
fn a_clip_moves_with_the_object_that_sets_it() -> Test {
    let mut scene = Scene::new();
    let [screen] = spawn(&mut scene);
    let window = attach(&mut scene, Binder::to(screen), ORIGIN);
    let label = sprite(
        &mut scene,
        at(10.0, 10.0, 0.0),
        MESH.rect(Rect::from_xywh(0.0, 0.0, 20.0, 20.0)),
        0,
    );
    scene.bind(label, Binder::to(window), Place::KeepLocal)?;
    scene.set_attribute(window, ClipRect(Rect::from_xywh(0.0, 0.0, 100.0, 100.0)))?;
    scene.set_local(window, at(200.0, 0.0, 0.0))?;
    let clips = |scene: &Scene| {
        Vec::from_iter(list(scene, Sort::Painter).batches().map(|batch| batch.clip))
    };
    assert_eq!(
        clips(&scene),
        [Some(Rect::from_xywh(200.0, 0.0, 100.0, 100.0))]
    );
    scene.set_attribute(screen, ClipRect(Rect::from_xywh(0.0, 0.0, 250.0, 50.0)))?;
    assert_eq!(
        clips(&scene),
        [Some(Rect::from_xywh(200.0, 0.0, 50.0, 50.0))]
    );
    scene.set_attribute(
        window,
        WorldClipRect(Rect::from_xywh(0.0, 0.0, 100.0, 100.0)),
    )?;
    assert_eq!(clips(&scene), []);
    Ok(())
}

#[test]
fn a_group_stays_inside_its_group_and_a_circle_is_refused() -> Test {
    let mut scene = Scene::new();
    let [horse, bush] = [10.0, 9.0].map(|y| sprite(&mut scene, at(0.0, y, 0.0), MESH, 0));
    let rider = sprite(&mut scene, at(0.0, 8.0, 0.0), MESH.group(horse), 0);
    let sword = sprite(&mut scene, ORIGIN, MESH.group(rider), 0);
    assert_eq!(
        objects(&list(&scene, Sort::PainterByY)),
        [bush, horse, rider, sword]
    );
    let path = vec![horse, sword, rider, horse];
    assert_eq!(
        scene.set_drawable(horse, MESH.group(sword)),
        Err(Error::GroupCycle {
            path,
            names: Names::default()
        })
    );
    scene.set_drawable(horse, MESH.group(horse))?;
    scene.set_drawable(sword, MESH.group(rider).order(-1))?;
    assert_eq!(
        objects(&list(&scene, Sort::PainterByY)),
        [bush, horse, sword, rider]
    );
    Ok(())
}

#[test]
fn a_label_stays_on_its_glass_from_either_side() -> Test {
    for sort in [Sort::BackToFront, Sort::Material] {
        let mut scene = Scene::new();
        let glass = sprite(&mut scene, ORIGIN, MESH, 0);
        let label = sprite(
            &mut scene,
            at(-0.5, 0.0, 0.01),
            MESH.group(glass).order(1),
            1,
        );
        for id in [glass, label] {
            scene.set_attribute(id, Tint::opacity(0.5))?;
        }
        let mut list = list(&scene, sort);
        for x in [3.0, -3.0] {
            list.build(&scene, Camera::at(Vec3::new(x, 0.0, 3.0)), Pass::MAIN)?;
            assert_eq!(objects(&list), [glass, label]);
        }
    }
    Ok(())
}

#[test]
fn the_default_sort_goes_by_order_before_material() -> Test {
    let mut scene = Scene::new();
    let [a, b] = [0, 1].map(|texture| sprite(&mut scene, ORIGIN, MESH, texture));
    for (first, second) in [(a, b), (b, a)] {
        scene.set_drawable(first, MESH.order(0))?;
        scene.set_drawable(second, MESH.order(5))?;
        assert_eq!(objects(&list(&scene, Sort::Material)), [first, second]);
    }
    Ok(())
}

#[test]
fn opaque_groups_keep_their_orders_and_still_share_batches() {
    let mut scene = Scene::new();
    let walls = [(); 50].map(|()| {
        let wall = sprite(&mut scene, ORIGIN, MESH.order(7), 0);
        [
            sprite(&mut scene, ORIGIN, MESH.group(wall).order(-1), 1),
            wall,
        ]
    });
    let list = list(&scene, Sort::Material);
    assert_eq!(
        objects(&list),
        [walls.map(|pair| pair[0]), walls.map(|pair| pair[1])].concat()
    );
    assert_eq!(list.batches().len(), 2);
}

#[test]
fn what_fades_is_drawn_after_the_opaque_with_its_material_and_its_tint() -> Test {
    let mut scene = Scene::new();
    let [ghost, wall] = [(); 2].map(|()| sprite(&mut scene, ORIGIN, MESH, 7));
    scene.set_attribute(ghost, Tint::opacity(0.5))?;
    let list = list(&scene, Sort::Material);
    let seen = list.batches().map(|batch| {
        (
            batch.items[0].object,
            batch.material.texture,
            batch.tint,
            batch.blends,
        )
    });
    let texture = Some(Handle(7));
    assert_eq!(
        Vec::from_iter(seen),
        [
            (wall, texture, Tint::NONE, false),
            (ghost, texture, Tint::opacity(0.5), true)
        ]
    );
    Ok(())
}

/// A model whose root stays behind when its hips move, and its one skinned part.
fn skinned(scene: &mut Scene) -> Result<(ObjectId, ObjectId)> {
    let skeleton = limb(&[
        ("root", ORIGIN),
        ("hips", ORIGIN),
        ("chest", at(0.0, 0.5, 0.0)),
    ]);
    let model = character(scene, ORIGIN, &skeleton);
    let part = sprite(scene, ORIGIN, MESH, 0);
    scene.bind(part, Binder::to(model), Place::Snap)?;
    scene.set_skin(
        part,
        Some(&Skin::new(
            &skeleton,
            (0..3).map(|bone| (bone, ORIGIN.into())),
        )?),
    )?;
    scene.set_bone(model, "hips", at(30.0, 0.0, 0.0))?;
    Ok((model, part))
}

#[test]
fn a_skinned_body_is_culled_and_sorted_where_its_joints_are() -> Test {
    let mut scene = Scene::new();
    let (model, body) = skinned(&mut scene)?;
    let mut list = DrawList::new();
    for limit in [ViewDistance::FromEach(20.0), ViewDistance::FromSetter(20.0)] {
        scene.set_attribute(model, limit)?;
        for (x, drawn) in [(32.0, &[body][..]), (52.0, &[])] {
            let is_in_view = |_, world: glam::Affine3A| world.translation.x == 30.0;
            list.build_culled(&scene, Camera::at(Vec3::X * x), Pass::MAIN, is_in_view)?;
            assert_eq!(objects(&list), drawn);
        }
    }
    let glass = sprite(&mut scene, at(25.0, 0.0, 0.0), MESH, 0);
    list.set_sort(0, Sort::BackToFront);
    list.build(&scene, Camera::at(Vec3::X * 32.0), Pass::MAIN)?;
    assert_eq!(objects(&list), [glass, body]);
    Ok(())
}

#[test]
fn a_skinned_item_leads_to_its_matrices_also_once_it_is_dropped() -> Test {
    let mut scene = Scene::new();
    let (model, part) = skinned(&mut scene)?;
    let chest = |scene: &Scene| -> Result<Vec3> {
        let item = objects(&list(scene, Sort::Material))[0];
        let mut matrices = scene.skinning_matrices(item, scene.skin(item)?.unwrap())?;
        Ok(matrices.nth(2).unwrap().translation.into())
    };
    assert_near(chest(&scene)?, [30.0, 0.5, 0.0]);
    scene.update();
    scene.set_bone(model, "hips", at(5.0, 0.0, 0.0))?;
    assert_eq!(sorted(scene.update().skinned()), [part]);
    scene.despawn(model)?;
    scene.set_local(part, at(0.0, 0.0, 2.0))?;
    assert_near(chest(&scene)?, [0.0, 0.5, 2.0]);
    Ok(())
}
