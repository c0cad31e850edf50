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

/// The targets, in plain binders.
const NEARLY_PLAIN: f64 = 1.5;
const WAY_TO_FOLLOW: f64 = 4.0;
const AIM_OR_BLEND: f64 = 8.0;
const BLEND_OF_THREE: f64 = 15.0;
/// The target for an inherited value, in flags workloads.
const INHERITED: f64 = 3.0;

/// A rig in centimetres, with few bones, so that the time is that of the binders.
fn arm() -> Skeleton {
    let centimetres = Transform::from_scale(Vec3::splat(0.01));
    Skeleton::builder()
        .bone("root", None, centimetres)
        .bone("hand", Some("root"), Transform::from_xyz(50.0, 140.0, 0.0))
        .build()
        .unwrap()
}

/// `count` objects on one binder each, in groups of 97 that share three sources. A frame moves the
/// sources, and with `dense` also writes every object's own transform.
fn bound(count: usize, make: Make, dense: bool) -> impl FnMut() -> f64 {
    let (rng, mut scene) = (&mut Rng::with_seed(1), Scene::new());
    let ids = spawn(&mut scene, rng, count);
    let arm = arm();
    for group in ids.chunks(100) {
        let binder = make([group[0], group[1], group[2]]);
        if binder.anchors().any(|anchor| anchor.bone.is_some()) {
            scene.set_skeleton(group[0], &arm).unwrap();
        }
        for &id in &group[3..] {
            scene.bind(id, binder.clone(), Place::KeepLocal).unwrap();
        }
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

fn row(name: &str, limit: f64, ratios: [f64; 2]) {
    let cells = ratios.map(|ratio| against(ratio, limit));
    println!("| {name} | {} |", cells.join(" | "));
}

fn ratio(mut base: impl FnMut() -> f64, mut other: impl FnMut() -> f64) -> f64 {
    let [base, other] = medians([&mut base, &mut other]);
    other / base
}

const SIZES: [usize; 2] = [1000, 100_000];

/// Each with its limit when all is written, and when only the sources are.
const BINDERS: &[(&str, [f64; 2], Make)] = &[
    ("on a bone", [NEARLY_PLAIN; 2], |[a, ..]| {
        Binder::to(a).bone("hand")
    }),
    ("on a bone, with its unit", [NEARLY_PLAIN; 2], |[a, ..]| {
        Binder::to(a).bone("hand").follow(Follow::Whole)
    }),
    ("carrying the material too", [NEARLY_PLAIN; 2], |[a, ..]| {
        Binder::to(a).also(Channels::of::<Material>())
    }),
    ("carrying no visibility", [NEARLY_PLAIN; 2], |[a, ..]| {
        Binder::to(a).except(Flags::VISIBLE)
    }),
    (
        "carrying only the transform",
        [NEARLY_PLAIN; 2],
        |[a, ..]| Binder::to(a).only(Channels::NONE),
    ),
    ("rigid", [NO_TARGET, WAY_TO_FOLLOW], |[a, ..]| {
        Binder::to(a).follow(Follow::Rigid)
    }),
    ("owner's scale", [NO_TARGET, WAY_TO_FOLLOW], |[a, ..]| {
        Binder::to(a).follow(Follow::OwnerScale)
    }),
    ("heading", [NO_TARGET, WAY_TO_FOLLOW], |[a, ..]| {
        Binder::to(a).follow(Follow::Heading)
    }),
    ("position", [NO_TARGET, WAY_TO_FOLLOW], |[a, ..]| {
        Binder::to(a).follow(Follow::Position)
    }),
    ("blend of two", [AIM_OR_BLEND; 2], |[a, b, _]| {
        Binder::blend([BlendSource::new(a, 0.3), BlendSource::new(b, 0.7)])
    }),
    ("blend of three", [BLEND_OF_THREE; 2], |all| {
        Binder::blend(all.map(|id| BlendSource::new(id, 1.0)))
    }),
    ("aim", [AIM_OR_BLEND; 2], |[a, b, _]| {
        Binder::to(a).aim(Aim::at(b))
    }),
    ("aim with the world's up", [AIM_OR_BLEND; 2], |[a, b, _]| {
        Binder::to(a).aim(Aim::at(b).up(Vec3::Y))
    }),
    (
        "aim by the shortest turn",
        [AIM_OR_BLEND; 2],
        |[a, b, _]| Binder::to(a).aim(Aim::at(b).shortest_turn()),
    ),
    ("custom, two anchors", [NO_TARGET; 2], |[a, b, _]| {
        Binder::custom(Midpoint, [a, b])
    }),
];

fn print_binders() {
    println!(
        "| Binder, in plain binders | 1,000, all written | 100,000, all written \
         | 1,000, sources written | 100,000, sources written | Target |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    let plain: Make = |[a, ..]| Binder::to(a);
    for &(name, limits, make) in BINDERS {
        let mut cells = Vec::new();
        for (dense, limit) in [true, false].into_iter().zip(limits) {
            for count in SIZES {
                let ratio = ratio(bound(count, plain, dense), bound(count, make, dense));
                cells.push(against(ratio, limit));
            }
        }
        let target = match limits {
            [_, NO_TARGET] => "-".into(),
            [NO_TARGET, limit] => format!("{limit}, sources written"),
            [_, limit] => limit.to_string(),
        };
        println!("| {name} | {} | {target} |", cells.join(" | "));
    }
}

fn print_inherited() {
    type Set = fn(&mut Scene, ObjectId, f32) -> Result<()>;
    let flags: Set = |scene, id, value| scene.set_flags(id, Flags::VISIBLE, value > 0.0);
    let distance: Set = |scene, id, value| scene.set_attribute(id, ViewDistance::FromEach(value));
    let tint: Set = |scene, id, value| scene.set_attribute(id, Tint::opacity(value));
    let attributes: [(&str, Channels, Set, bool); 8] = [
        ("tint", Channels::NONE, tint, false),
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
        (
            "tint, by channel binders",
            Channels::of::<Tint>(),
            tint,
            true,
        ),
    ];
    println!("\n| Inherited value, in flags workloads | 1,000 | 100,000 |\n|---|--:|--:|");
    for (name, carried, set, by_channel) in attributes {
        let ratios = SIZES.map(|count| {
            ratio(
                inherited(count, &Channels::NONE, flags, false),
                inherited(count, &carried, set, by_channel),
            )
        });
        row(name, INHERITED, ratios);
    }
}

fn print_clothing() {
    println!("\n| Clothing, in frames that pose it by hand | 1,000 bones | 100,000 bones |");
    println!("|---|--:|--:|");
    let ratios = SIZES.map(|count| ratio(dressed(count, false), dressed(count, true)));
    row("shared pose", NO_TARGET, ratios);
}

fn main() {
    print_binders();
    print_inherited();
    print_clothing();
}
