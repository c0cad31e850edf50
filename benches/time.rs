//! What ticks, frames in between, easing, lag, grips and limits cost, each beside a frame without.
//!
//! `cargo bench --bench time [-- ROW...]`

mod common;

use std::hint::black_box;

use bindery::glam::{Affine3A, Vec3};
use bindery::*;
use common::*;
use fastrand::Rng;

const SIZES: [usize; 2] = [1000, 100_000];
const STEP: f32 = 1.0 / 60.0;
const BONES: usize = 64;
const PROPS_OF_A_CHARACTER: usize = 4;

/// Makes the inputs of a frame, and returns the seconds that it takes to write them.
type Writer = Box<dyn FnMut(&mut Scene, &mut [ObjectId]) -> f64>;

struct Workload {
    scene: Scene,
    ids: Vec<ObjectId>,
    /// Those whose skinning matrices are read too.
    skinned: Vec<(ObjectId, Skin)>,
    write: Writer,
}

impl Workload {
    fn new(
        (scene, ids): (Scene, Vec<ObjectId>),
        write: impl FnMut(&mut Scene, &mut [ObjectId]) -> f64 + 'static,
    ) -> Self {
        Self {
            scene,
            ids,
            skinned: Vec::new(),
            write: Box::new(write),
        }
    }

    fn frame(&mut self) -> f64 {
        let writing = (self.write)(&mut self.scene, &mut self.ids);
        writing + seconds(|| _ = self.scene.update())
    }

    fn frame_with_tick(&mut self) -> f64 {
        let ticking = seconds(|| self.scene.tick(STEP).unwrap());
        ticking + self.frame()
    }

    fn read(&self) -> f64 {
        seconds(|| {
            for &id in &self.ids {
                black_box(self.scene.world(id).unwrap());
            }
            for (id, skin) in &self.skinned {
                drain(self.scene.skinning_matrices(*id, skin).unwrap());
            }
        })
    }

    fn read_between(&self) -> f64 {
        seconds(|| {
            let between = self.scene.between(0.4).unwrap();
            for &id in &self.ids {
                black_box(between.world(id).unwrap());
            }
            for (id, skin) in &self.skinned {
                drain(between.skinning_matrices(*id, skin).unwrap());
            }
        })
    }
}

fn drain(matrices: impl Iterator<Item = Affine3A>) {
    matrices.for_each(|matrix| _ = black_box(matrix));
}

/// Two sets of inputs, to be written by turns.
fn inputs(rng: &mut Rng, count: usize) -> [Vec<Transform>; 2] {
    [(); 2].map(|()| transforms(rng, count))
}

/// Writes every `stride`th object of the forest by single calls.
fn strided<T: Copy + From<Transform> + Into<AnyTransform> + 'static>(
    rng: &mut Rng,
    count: usize,
    stride: usize,
) -> Workload {
    let convert = |set: Vec<Transform>| set.into_iter().map(T::from).collect::<Vec<_>>();
    let mut inputs = inputs(rng, count / stride).map(convert);
    let (scene, ids) = forest(rng, count);
    let written: Vec<_> = ids.iter().copied().step_by(stride).collect();
    Workload::new((scene, ids), move |scene, _| {
        inputs.reverse();
        seconds(|| {
            for (&id, &local) in written.iter().zip(&inputs[0]) {
                scene.set_local(id, local).unwrap();
            }
        })
    })
}

fn dense_in_no_order(rng: &mut Rng, count: usize) -> Workload {
    let mut inputs = inputs(rng, count);
    let (scene, mut ids) = forest(rng, count);
    rng.shuffle(&mut ids);
    Workload::new((scene, ids), move |scene, ids| {
        inputs.reverse();
        seconds(|| {
            for (&id, &local) in ids.iter().zip(&inputs[0]) {
                scene.set_local(id, local).unwrap();
            }
        })
    })
}

fn dense_in_bulk(rng: &mut Rng, count: usize) -> Workload {
    let mut inputs = inputs(rng, count);
    Workload::new(forest(rng, count), move |scene, ids| {
        inputs.reverse();
        seconds(|| scene.set_locals(ids, &inputs[0]).unwrap())
    })
}

fn sparse(rng: &mut Rng, count: usize) -> Workload {
    let mut own_rng = rng.fork();
    Workload::new(forest(rng, count), move |scene, ids| {
        let pick = |_| (ids[own_rng.usize(..count)], transform(&mut own_rng));
        let writes: Vec<_> = (0..count / 100).map(pick).collect();
        seconds(|| {
            for &(id, local) in &writes {
                scene.set_local(id, local).unwrap();
            }
        })
    })
}

fn play(rng: &mut Rng, count: usize) -> Workload {
    const RESPAWNED_PROPS: usize = 200;
    const MOVED_BRANCHES: usize = 100;
    let (mut scene, mut ids) = forest(rng, count);
    let bind = |scene: &mut Scene, id: ObjectId, source: ObjectId| {
        scene
            .bind(id, Binder::to(source), Place::KeepLocal)
            .unwrap();
    };
    for prop in spawn(&mut scene, rng, count / 10) {
        bind(&mut scene, prop, ids[rng.usize(..count)]);
        ids.push(prop);
    }
    let mut rng = rng.fork();
    Workload::new((scene, ids), move |scene, ids| {
        let trees = count / TREE;
        let respawn = |_| {
            let prop = rng.usize(count..ids.len());
            (prop, rng.usize(..count), transform(&mut rng))
        };
        let props: Vec<_> = (0..RESPAWNED_PROPS).map(respawn).collect();
        // The new source was planted earlier in its tree, so no cycle forms.
        let move_branch = |_| {
            let place = rng.usize(1..TREE);
            [place, rng.usize(..place)].map(|place| rng.usize(..trees) * TREE + place)
        };
        let moves: Vec<_> = (0..MOVED_BRANCHES).map(move_branch).collect();
        let roots = transforms(&mut rng, trees);
        seconds(|| {
            for &(prop, source, local) in &props {
                scene.despawn(ids[prop]).unwrap();
                ids[prop] = scene.spawn(local).unwrap();
                bind(scene, ids[prop], ids[source]);
            }
            for &[branch, source] in &moves {
                bind(scene, ids[branch], ids[source]);
            }
            for (&root, &local) in ids.iter().step_by(TREE).zip(&roots) {
                scene.set_local(root, local).unwrap();
            }
        })
    })
}

/// A prop's binder, from a bone of its character, another of them, and another character.
type Make = fn(Anchor, Anchor, ObjectId) -> Binder;

const PLAIN: Make = |bone, _, _| Binder::to(bone);

fn rig(rng: &mut Rng, bones: usize) -> Skeleton {
    let mut builder = Skeleton::builder();
    for bone in 0..bones {
        let parent = bone.checked_sub(1).map(|before| before / 2);
        builder = builder.bone_by_index(bone.to_string(), parent, transform(rng));
    }
    builder.build().unwrap()
}

/// Characters with props, which get `prop_rig` if there is one. A frame poses every bone.
fn characters(
    rng: &mut Rng,
    count: usize,
    bones: usize,
    make: Make,
    prop_rig: Option<Skeleton>,
) -> Workload {
    let mut scene = Scene::new();
    let skeleton = rig(rng, bones);
    let joints = (0..bones).map(|bone| (bone, Affine3A::IDENTITY));
    let skin = Skin::new(&skeleton, joints).unwrap();
    let characters = spawn(&mut scene, rng, count);
    let props = spawn(&mut scene, rng, count * PROPS_OF_A_CHARACTER);
    for (&object, props) in characters.iter().zip(props.chunks(PROPS_OF_A_CHARACTER)) {
        scene.set_skeleton(object, &skeleton).unwrap();
        for &prop in props {
            if let Some(prop_rig) = &prop_rig {
                scene.set_skeleton(prop, prop_rig).unwrap();
            }
            let first = rng.usize(..bones);
            let second = (first + rng.usize(1..bones)) % bones;
            let [first, second] = [first, second].map(|bone| Anchor {
                object,
                bone: Some(bone.into()),
            });
            let binder = make(first, second, characters[rng.usize(..count)]);
            let offset = Place::At(transform(rng));
            scene.bind(prop, binder, offset).unwrap();
        }
    }
    scene.update();
    let mut inputs = inputs(rng, count * bones);
    let skinned = characters.iter().map(|&id| (id, skin.clone())).collect();
    let write = move |scene: &mut Scene, ids: &mut [ObjectId]| {
        inputs.reverse();
        seconds(|| {
            for (&id, pose) in ids.iter().zip(inputs[0].chunks(bones)) {
                scene.set_pose(id, pose).unwrap();
            }
        })
    };
    Workload {
        skinned,
        ..Workload::new((scene, [characters, props].concat()), write)
    }
}

/// It has a character for each 100 of `count`.
fn crowd(rng: &mut Rng, count: usize) -> Workload {
    characters(rng, count / 100, BONES, PLAIN, None)
}

type Build = fn(&mut Rng, usize) -> Workload;

const WORKLOADS: &[(&str, Build)] = &[
    ("dense", dense_in_bulk),
    ("dense, single calls", |rng, count| {
        strided::<Transform>(rng, count, 1)
    }),
    ("dense, as matrices", |rng, count| {
        strided::<Affine3A>(rng, count, 1)
    }),
    ("dense, in no order", dense_in_no_order),
    ("roots", |rng, count| strided::<Transform>(rng, count, TREE)),
    ("sparse", sparse),
    ("crowd", crowd),
    ("play", play),
];

/// A frame with `tick` over one without, and a frame in between over a frame, both read whole.
fn ratios(build: Build, count: usize) -> [f64; 2] {
    let [mut plain, mut ticked] = [(); 2].map(|()| build(&mut Rng::with_seed(1), count));
    let [frame, with_tick] = lows([&mut || plain.frame(), &mut || ticked.frame_with_tick()]);
    let [read, between] = lows([&mut || plain.frame() + plain.read(), &mut || {
        ticked.frame_with_tick();
        ticked.read_between()
    }]);
    [with_tick / frame, between / read]
}

fn print_steps(is_wanted: impl Fn(&str) -> bool) {
    println!(
        "| Workload, in its own frames | With `tick`, 1,000 | With `tick`, 100,000 \
         | `between`, 1,000 | `between`, 100,000 |\n|---|--:|--:|--:|--:|"
    );
    for &(name, build) in WORKLOADS.iter().filter(|(name, _)| is_wanted(name)) {
        let [small, large] = SIZES.map(|count| match (name, count) {
            // A frame of play changes more props than so small a scene has.
            ("play", 1000) => ["-", "-"].map(String::from),
            _ => ratios(build, count).map(|ratio| format!("{ratio:.2}")),
        });
        let cells = [&small[0], &large[0], &small[1], &large[1]].map(String::as_str);
        println!("| {name} | {} |", cells.join(" | "));
    }
}

/// Longer than the benchmark ticks, and short enough that each tick moves the prop.
const LONG_EASING: f32 = 1000.0;

const BLEND: Make =
    |first, second, _| Binder::blend([BlendSource::new(first, 0.3), BlendSource::new(second, 0.7)]);
const AIM: Make = |bone, _, foe| Binder::to(bone).aim(Aim::at(foe));

/// Each with what it is compared with.
const PROPS: &[(&str, Make, &str, Make)] = &[
    (
        "eased",
        |bone, _, _| Binder::to(bone).over(LONG_EASING),
        "blends of two",
        BLEND,
    ),
    (
        "lagging",
        |bone, _, _| Binder::to(bone).lag(0.1),
        "blends of two",
        BLEND,
    ),
    (
        "held by a grip",
        |bone, _, _| Binder::to(bone).by("grip"),
        "plain props",
        PLAIN,
    ),
    (
        "aimed on a hinge",
        |bone, _, foe| Binder::to(bone).aim(Aim::at(foe).hinge(Vec3::Y, -0.5..=1.5)),
        "plain aims",
        AIM,
    ),
    (
        "aimed in a cone",
        |bone, _, foe| Binder::to(bone).aim(Aim::at(foe).cone(1.0)),
        "plain aims",
        AIM,
    ),
];

/// A blade with a socket to hold it by.
fn sword() -> Skeleton {
    Skeleton::builder()
        .bone("blade", None, Transform::from_xyz(0.0, 0.3, 0.0))
        .socket("grip", "blade", transform(&mut Rng::with_seed(2)))
        .build()
        .unwrap()
}

fn print_props(is_wanted: impl Fn(&str) -> bool) {
    /// With so few, a frame's time is mostly that of the props.
    const FEW_BONES: usize = 2;
    println!(
        "\n| 4,000 props, whole frames with `tick` | Over | Characters of {BONES} bones \
         | Of {FEW_BONES} bones |\n|---|---|--:|--:|"
    );
    for &(name, make, base_name, base) in PROPS.iter().filter(|(name, ..)| is_wanted(name)) {
        let cells = [BONES, FEW_BONES].map(|bones| {
            let [mut own, mut base] = [make, base].map(|make| {
                let prop_rig = name.ends_with("grip").then(sword);
                characters(&mut Rng::with_seed(1), 1000, bones, make, prop_rig)
            });
            let mut own_frame = || own.frame_with_tick();
            let mut base_frame = || base.frame_with_tick();
            let [own, base] = lows([&mut own_frame, &mut base_frame]);
            format!("{:.2}", own / base)
        });
        println!("| {name} | {base_name} | {} |", cells.join(" | "));
    }
}

fn main() {
    let wanted = arguments();
    let is_wanted = |row: &str| wanted.is_empty() || wanted.iter().any(|name| name == row);
    print_steps(is_wanted);
    print_props(is_wanted);
}
