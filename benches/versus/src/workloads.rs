//! The scenes and the frames, as data that every contender gets alike.

use std::rc::Rc;

use bindery::Transform;
use bindery::glam::{EulerRot, Quat, Vec3};
use fastrand::Rng;

pub const BONES: usize = 64;
pub const CHARACTERS: usize = 1000;
/// In a crowd, each character is followed by its bones, and the props come after all of those.
pub const STRIDE: usize = BONES + 1;
pub const FIRST_PROP: usize = CHARACTERS * STRIDE;

/// Nodes are numbered parents first.
pub struct Layout {
    pub parents: Vec<Option<usize>>,
    pub locals: Vec<Transform>,
    pub spawn_order: Vec<usize>,
    /// Whether ids were used before, and every node was first bound elsewhere.
    pub worn: bool,
    pub is_crowd: bool,
    pub has_flags: bool,
}

pub enum Frame {
    Write(Rc<[usize]>, Rc<[Transform]>),
    /// As `Write`, and then every world transform is read by its handle.
    WriteAndRead(Rc<[usize]>, Rc<[Transform]>),
    /// Every bone of every character.
    Pose(Rc<[Transform]>),
    /// Each prop, and the bone that it moves to.
    Rebind(Vec<(usize, usize)>),
    Show(Vec<(usize, bool)>),
    /// New leaves, with their parents. Those of the frame before are despawned.
    Churn(Vec<(usize, Transform)>),
    /// These are bound to node 0 before the clock starts.
    Unbind(Vec<usize>),
    ListDependents(Rc<[usize]>),
}

pub struct Workload {
    pub layout: Layout,
    pub next_frame: Box<dyn FnMut(usize) -> Frame>,
}

/// Each workload, and how many times Bevy's speed it should reach on one thread.
pub const ROWS: [(&str, f64); 25] = [
    ("dense", 4.0),
    ("roots", 6.0),
    ("sparse", 6.0),
    ("idle", 100.0),
    ("crowd", 3.5),
    ("rebind", 20.0),
    ("flags", 4.0),
    ("churn", 20.0),
    ("hub", 200.0),
    ("chain", 2.0),
    ("dependents", 2.0),
    ("small", 2.5),
    ("big", 4.0),
    ("dense, read back", 2.0),
    ("dense, depth first", 2.0),
    ("roots, depth first", 2.0),
    ("dense, children first", 2.0),
    ("roots, children first", 2.0),
    ("sparse, children first", 2.0),
    ("flags, children first", 2.0),
    ("dense, worn", 2.0),
    ("roots, worn", 2.0),
    ("sparse, worn", 2.0),
    ("flags, worn", 2.0),
    ("dependents, worn", 2.0),
];

fn transform(rng: &mut Rng) -> Transform {
    let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
    let (translation, angles, scale) = (vector(), vector(), Vec3::ONE + (vector() - 0.5) * 0.002);
    Transform {
        translation,
        rotation: Quat::from_euler(EulerRot::YXZ, angles.x, angles.y, angles.z),
        scale,
    }
}

fn transforms(rng: &mut Rng, count: usize) -> Rc<[Transform]> {
    (0..count).map(|_| transform(rng)).collect()
}

/// A spine and head, two arms with five fingers of four bones, and two legs.
pub fn humanoid() -> Vec<Option<usize>> {
    let mut parents = vec![None];
    let mut limb = |from: usize, length: usize| {
        (0..length).fold(from, |parent, _| {
            parents.push(Some(parent));
            parents.len() - 1
        })
    };
    let chest = limb(0, 3);
    limb(chest, 2);
    for _ in 0..2 {
        let hand = limb(chest, 4);
        (0..5).for_each(|_| _ = limb(hand, 4));
        limb(0, 5);
    }
    parents
}

fn random_bone(rng: &mut Rng, character: usize) -> usize {
    character * STRIDE + 1 + rng.usize(..BONES)
}

fn parents(rng: &mut Rng, name: &str) -> Vec<Option<usize>> {
    let mut forest = |count: usize| {
        (0..count)
            .map(|node| (node % 100 > 0).then(|| rng.usize(node / 100 * 100..node)))
            .collect()
    };
    match name {
        "small" => forest(1000),
        "big" => forest(1_000_000),
        "hub" => (0..=100_000).map(|node| (node > 0).then_some(0)).collect(),
        "chain" => (0..10_000usize).map(|node| node.checked_sub(1)).collect(),
        "crowd" | "rebind" => {
            let mut parents = Vec::new();
            for root in (0..FIRST_PROP).step_by(STRIDE) {
                parents.push(None);
                parents.extend(
                    humanoid()
                        .into_iter()
                        .map(|parent| Some(parent.map_or(root, |bone| root + 1 + bone))),
                );
            }
            parents.extend((0..4 * CHARACTERS).map(|prop| Some(random_bone(rng, prop / 4))));
            parents
        }
        _ => forest(100_000),
    }
}

pub fn workload(row: &str) -> Workload {
    let (name, variant) = row.split_once(", ").unwrap_or((row, ""));
    let mut rng = Rng::with_seed(1);
    let parents = parents(&mut rng, name);
    let count = parents.len();
    let mut spawn_order: Vec<_> = (0..count).collect();
    match variant {
        "children first" => spawn_order.reverse(),
        "worn" => rng.shuffle(&mut spawn_order),
        "depth first" => spawn_order.sort_by_cached_key(|&node| {
            let mut path: Vec<_> =
                std::iter::successors(Some(node), |&node| parents[node]).collect();
            path.reverse();
            path
        }),
        _ => {}
    }
    // A game writes its objects in the order that it made them. In a worn scene, no order is left.
    let all: Rc<[usize]> = if variant == "worn" {
        (0..count).collect()
    } else {
        spawn_order.as_slice().into()
    };
    let roots: Rc<[usize]> = all
        .iter()
        .copied()
        .filter(|&node| parents[node].is_none())
        .collect();
    let locals = transforms(&mut rng, count).to_vec();
    let (worn, is_crowd, has_flags) = (
        variant == "worn",
        matches!(name, "crowd" | "rebind"),
        name == "flags",
    );
    let layout = Layout {
        parents,
        locals,
        spawn_order,
        worn,
        is_crowd,
        has_flags,
    };

    let inputs =
        [(); 2].map(|()| transforms(&mut rng, if is_crowd { CHARACTERS * BONES } else { count }));
    let (name, reads, mut hidden) = (
        name.to_string(),
        variant == "read back",
        vec![false; roots.len()],
    );
    let next_frame = move |frame: usize| {
        let rng = &mut rng;
        let input = inputs[frame % 2].clone();
        match &*name {
            "dense" if reads => Frame::WriteAndRead(all.clone(), input),
            "dense" | "small" | "big" => Frame::Write(all.clone(), input),
            "roots" | "chain" => Frame::Write(roots.clone(), transforms(rng, roots.len())),
            "sparse" => Frame::Write(
                (0..count / 100).map(|_| rng.usize(..count)).collect(),
                transforms(rng, count / 100),
            ),
            "idle" => Frame::Write([].into(), [].into()),
            "crowd" => Frame::Pose(input),
            "rebind" => Frame::Rebind(
                (0..1000)
                    .map(|_| {
                        let character = rng.usize(..CHARACTERS);
                        (rng.usize(FIRST_PROP..count), random_bone(rng, character))
                    })
                    .collect(),
            ),
            "flags" => {
                let toggle = |root: usize| {
                    hidden[root] = !hidden[root];
                    (roots[root], !hidden[root])
                };
                let mut chosen: Vec<_> = (0..roots.len()).collect();
                rng.shuffle(&mut chosen);
                Frame::Show(chosen.into_iter().take(100).map(toggle).collect())
            }
            "churn" => Frame::Churn(
                (0..1000)
                    .map(|_| (rng.usize(..count), transform(rng)))
                    .collect(),
            ),
            "hub" => {
                let mut order: Vec<_> = (1..count).collect();
                rng.shuffle(&mut order);
                Frame::Unbind(order)
            }
            _ => Frame::ListDependents(roots.clone()),
        }
    };
    Workload {
        layout,
        next_frame: Box::new(next_frame),
    }
}
