//! What each kind of binder and attribute costs, beside a plain binder or the flags.

mod common;

use bindery::glam::{Affine3A, Vec3, Vec4};
use bindery::*;
use common::*;
use fastrand::Rng;

struct Midpoint;

impl CustomBinder for Midpoint {
    fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
        Affine3A {
            translation: anchors[0].translation.midpoint(anchors[1].translation),
            ..anchors[0]
        }
    }
}

#[derive(Clone)]
struct Heat(f32);

impl Attribute for Heat {
    fn resolve(&self, inherited: &Self) -> Resolved<Self> {
        Resolved::Combined(Heat(self.0 + inherited.0))
    }
}

type Make = fn([ObjectId; 3]) -> Binder;

/// `count` objects on one binder each, in groups of 97 that share three sources. A frame moves the
/// sources, and with `dense` also writes every object's own transform.
fn bound(count: usize, make: Make, dense: bool) -> impl FnMut() -> f64 {
    let (rng, mut scene) = (&mut Rng::with_seed(1), Scene::new());
    let ids = spawn(&mut scene, rng, count);
    for group in ids.chunks(100) {
        group[3..].iter().for_each(|&id| {
            scene
                .bind(id, make([group[0], group[1], group[2]]), Place::KeepLocal)
                .unwrap()
        });
    }
    let written = if dense {
        ids
    } else {
        ids.chunks(100)
            .flat_map(|group| &group[..3])
            .copied()
            .collect()
    };
    writing(rng, scene, written)
}

/// Each frame, a tenth of the forest's roots get a new value.
fn inherited(
    count: usize,
    carried: &Channels,
    set: fn(&mut Scene, ObjectId, f32) -> Result<()>,
    by_channel: bool,
) -> impl FnMut() -> f64 + use<> {
    let mut rng = Rng::with_seed(1);
    let (mut scene, ids) = forest(&mut rng, count);
    for (index, &id) in ids.iter().enumerate() {
        match scene.binder(id).unwrap() {
            Some(_) if by_channel => scene.bind_channels(id, ids[index / 100 * 100], carried),
            Some(binder) => scene.bind(id, binder.also(carried), Place::KeepLocal),
            None => set(&mut scene, id, 0.0),
        }
        .unwrap();
    }
    let mut roots: Vec<_> = ids.iter().step_by(100).map(|&root| (root, 0.0)).collect();
    move || {
        rng.shuffle(&mut roots);
        seconds(|| {
            for (root, value) in &mut roots[..count / 1000] {
                *value = 1.0 - *value;
                set(&mut scene, *root, *value).unwrap();
            }
            scene.update();
        })
    }
}

/// Characters of 64 bones, each with a coat of 32, or with a second character's pose to write.
fn dressed(count: usize, shares: bool) -> impl FnMut() -> f64 {
    let (rng, mut scene) = (&mut Rng::with_seed(1), Scene::new());
    let bones = |step: usize| {
        (0..64 / step).fold(Skeleton::builder(), |all, bone| {
            all.bone_by_index(
                (bone * step).to_string(),
                bone.checked_sub(1).map(|parent| parent / 2),
                Transform::IDENTITY,
            )
        })
    };
    let (skeletons, ids) = (
        [1, 2].map(|step| bones(step).build().unwrap()),
        spawn(&mut scene, rng, count / 100 * 2),
    );
    ids.iter()
        .zip(skeletons.iter().cycle())
        .for_each(|(&id, skeleton)| scene.set_skeleton(id, skeleton).unwrap());
    if shares {
        ids.chunks(2).for_each(|pair| {
            scene
                .bind(pair[1], Binder::to(pair[0]).share_pose(), Place::Snap)
                .unwrap()
        });
    }
    let pose = transforms(rng, 64);
    move || {
        seconds(|| {
            for pair in ids.chunks(2) {
                scene.set_pose(pair[0], &pose).unwrap();
                (!shares).then(|| scene.set_pose(pair[1], &pose[..32]).unwrap());
            }
            scene.update();
        })
    }
}

fn row(name: &str, limit: f64, ratios: &[f64]) {
    println!(
        "| {name} | {} |",
        ratios
            .iter()
            .map(|&ratio| against(ratio, limit))
            .collect::<Vec<_>>()
            .join(" | ")
    );
}

fn ratio(mut base: impl FnMut() -> f64, mut other: impl FnMut() -> f64) -> f64 {
    let [base, other] = medians([&mut base, &mut other]);
    other / base
}

fn main() {
    const SIZES: [usize; 2] = [1000, 100_000];
    let plain: Make = |[a, ..]| Binder::to(a);
    let binders: [(&str, f64, Make); 9] = [
        ("rigid", f64::MAX, |[a, ..]| {
            Binder::to(a).follow(Follow::Rigid)
        }),
        ("owner's scale", f64::MAX, |[a, ..]| {
            Binder::to(a).follow(Follow::OwnerScale)
        }),
        ("heading", f64::MAX, |[a, ..]| {
            Binder::to(a).follow(Follow::Heading)
        }),
        ("position", f64::MAX, |[a, ..]| {
            Binder::to(a).follow(Follow::Position)
        }),
        ("blend of two", 8.0, |[a, b, _]| {
            Binder::blend([BlendSource::new(a, 0.3), BlendSource::new(b, 0.7)])
        }),
        ("blend of three", f64::MAX, |all| {
            Binder::blend(all.map(|id| BlendSource::new(id, 1.0)))
        }),
        ("aim", 8.0, |[a, b, _]| Binder::to(a).aim(Aim::at(b))),
        ("aim with an up", 8.0, |[a, b, _]| {
            Binder::to(a).aim(Aim::at(b).up(Vec3::Y))
        }),
        ("custom, two anchors", f64::MAX, |[a, b, _]| {
            Binder::custom(Midpoint, [a, b])
        }),
    ];
    println!(
        "| Binder, in plain binders | 1,000, all written | 100,000, all written | 1,000, sources written | 100,000, sources written |\n|---|--:|--:|--:|--:|"
    );
    for (name, limit, make) in binders {
        row(
            name,
            limit,
            [true, false]
                .map(|dense| {
                    SIZES.map(|count| ratio(bound(count, plain, dense), bound(count, make, dense)))
                })
                .as_flattened(),
        );
    }

    type Set = fn(&mut Scene, ObjectId, f32) -> Result<()>;
    let flags: Set = |scene, id, value| scene.set_flags(id, Flags::VISIBLE, value > 0.0);
    let distance: Set = |scene, id, value| scene.set_attribute(id, ViewDistance::FromEach(value));
    let attributes: [(&str, Channels, Set, bool); 6] = [
        ("view distance", Channels::NONE, distance, false),
        (
            "clip rectangle",
            Channels::NONE,
            |scene, id, value| {
                scene.set_attribute(id, ClipRect(Rect::from_xywh(value, 0.0, 9.0, 9.0)))
            },
            false,
        ),
        (
            "material",
            Channels::of::<Material>(),
            |scene, id, value| {
                scene.set_attribute(
                    id,
                    Material {
                        color: Some(Vec4::splat(value)),
                        ..Material::EMPTY
                    },
                )
            },
            false,
        ),
        (
            "the user's own",
            Channels::NONE,
            |scene, id, value| scene.set_attribute(id, Heat(value)),
            false,
        ),
        (
            "a flag, by channel binders",
            Flags::VISIBLE.into(),
            flags,
            true,
        ),
        (
            "view distance, by channel binders",
            Channels::of::<ViewDistance>(),
            distance,
            true,
        ),
    ];
    println!("\n| Inherited value, in flags workloads | 1,000 | 100,000 |\n|---|--:|--:|");
    for (name, carried, set, by_channel) in attributes {
        row(
            name,
            3.0,
            &SIZES.map(|count| {
                ratio(
                    inherited(count, &Channels::NONE, flags, false),
                    inherited(count, &carried, set, by_channel),
                )
            }),
        );
    }
    println!(
        "\n| Clothing, in frames that pose it by hand | 1,000 bones | 100,000 bones |\n|---|--:|--:|"
    );
    row(
        "shared pose",
        f64::MAX,
        &SIZES.map(|count| ratio(dressed(count, false), dressed(count, true))),
    );
}
