//! Building draw lists, beside `sort_unstable` on as many random `u64`.

mod common;

use bindery::*;
use common::*;
use fastrand::Rng;

/// An item's place, its rectangle and its material.
type Shape = fn(usize, &mut Rng) -> (Transform, Rect, u64);

fn scattered(_: usize, rng: &mut Rng) -> (Transform, Rect, u64) {
    (
        Transform::from_xyz(rng.f32() * 4000.0, rng.f32() * 4000.0, rng.f32()),
        Rect::from_xywh(0.0, 0.0, 16.0, 16.0),
        rng.u64(..64),
    )
}

/// A panel, an icon and a label on it, and a badge on the icon.
fn cells(item: usize, _: &mut Rng) -> (Transform, Rect, u64) {
    let parts = [
        Rect::from_xywh(0.0, 0.0, 180.0, 44.0),
        Rect::from_xywh(8.0, 6.0, 32.0, 32.0),
        Rect::from_xywh(50.0, 16.0, 90.0, 12.0),
        Rect::from_xywh(28.0, 24.0, 16.0, 16.0),
    ];
    (
        Transform::from_xyz(
            (item / 4 % 20) as f32 * 180.0,
            (item / 80) as f32 * 44.0,
            0.0,
        ),
        parts[item % 4],
        item as u64 % 4,
    )
}

fn backgrounds(item: usize, rng: &mut Rng) -> (Transform, Rect, u64) {
    if item.is_multiple_of(100) {
        (Transform::IDENTITY, Rect::from_xywh(0.0, 0.0, 4e3, 4e3), 99)
    } else {
        scattered(item, rng)
    }
}

fn pile(item: usize, rng: &mut Rng) -> (Transform, Rect, u64) {
    (
        Transform::from_xyz(rng.f32(), rng.f32(), 0.0),
        Rect::from_xywh(0.0, 0.0, 16.0, 16.0),
        item as u64 % 7,
    )
}

fn main() {
    let rows: [(&str, usize, Sort, Shape, f64); 10] = [
        (
            "opaque, 64 materials",
            100_000,
            Sort::Material,
            scattered,
            2.0,
        ),
        ("opaque, worn", 100_000, Sort::Material, scattered, 2.0),
        (
            "back to front",
            100_000,
            Sort::BackToFront,
            scattered,
            f64::MAX,
        ),
        (
            "painter, 10,000 cells of 4",
            40_000,
            Sort::Painter,
            cells,
            5.0,
        ),
        (
            "painter, scattered, by y",
            40_000,
            Sort::PainterByY,
            scattered,
            f64::MAX,
        ),
        (
            "painter, scattered, by y",
            400_000,
            Sort::PainterByY,
            scattered,
            f64::MAX,
        ),
        (
            "painter, 1% full-screen",
            40_000,
            Sort::Painter,
            backgrounds,
            f64::MAX,
        ),
        (
            "painter, 1% full-screen",
            400_000,
            Sort::Painter,
            backgrounds,
            f64::MAX,
        ),
        ("painter, one pile", 40_000, Sort::Painter, pile, f64::MAX),
        ("painter, one pile", 400_000, Sort::Painter, pile, f64::MAX),
    ];
    println!("| List | Items | Batches | ms | In sorts |\n|---|--:|--:|--:|--:|");
    for (name, count, sort, shape, limit) in rows {
        let (rng, mut scene, mut list) = (&mut Rng::with_seed(1), Scene::new(), DrawList::new());
        let mut ids = spawn(&mut scene, rng, count);
        for item in 0..count * if name.ends_with("worn") { 3 } else { 1 } {
            // In a worn scene, new objects have taken the slots of random old ones.
            if item >= count {
                scene.despawn(ids.swap_remove(rng.usize(..count))).unwrap();
                ids.extend(spawn(&mut scene, rng, 1));
            }
            let (id, (place, rect, texture)) = (ids[item.min(count - 1)], shape(item, rng));
            scene.set_local(id, place).unwrap();
            scene
                .set_drawable(id, Drawable::new(Handle(rng.u64(..100))).rect(rect))
                .unwrap();
            scene
                .set_attribute(
                    id,
                    Material {
                        texture: Some(Handle(texture)),
                        ..Material::EMPTY
                    },
                )
                .unwrap();
        }
        scene.update();
        list.set_sort(0, sort);
        let mut sorting = || {
            let mut numbers: Vec<_> = (0..count).map(|_| rng.u64(..)).collect();
            seconds(|| std::hint::black_box(&mut numbers).sort_unstable())
        };
        let [base, time] = medians([&mut sorting, &mut || {
            seconds(|| list.build(&scene, Camera::default(), Pass::MAIN))
        }]);
        println!(
            "| {name} | {count} | {} | {:.2} | {} |",
            list.batches().len(),
            time * 1e3,
            against(time / base, limit)
        );
    }
}
