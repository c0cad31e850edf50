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

/// The objects in each tree of the forest.
const TREE: usize = 100;
/// In play, the forest has one prop for this many of its objects.
const OBJECTS_PER_PROP: usize = 10;
/// What a frame of play changes, whatever the size of the forest.
const RESPAWNED_PROPS: usize = 200;
const MOVED_BRANCHES: usize = 100;

/// Nodes are numbered parents first.
pub struct Layout {
    pub parents: Vec<Option<usize>>,
    pub locals: Vec<Transform>,
    pub spawn_order: Vec<usize>,
    /// Whether ids were used before, and every node was first bound elsewhere.
    pub worn: bool,
    pub is_crowd: bool,
    pub has_flags: bool,
    /// Whether bindery writes by one `set_local` or `set_pose` each, where it could in bulk.
    pub single_calls: bool,
    /// Whether bindery finds bones by name.
    pub by_name: bool,
}

impl Layout {
    /// What a node is bound to in turn, ending with its `parent`.
    pub fn parents_in_turn(&self, parent: usize) -> impl Iterator<Item = usize> + use<> {
        let root = parent / TREE * TREE;
        self.worn.then_some(root).into_iter().chain([parent])
    }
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
    Play(Play),
}

/// A frame of a running game. Its steps are taken in this order, all by single calls.
pub struct Play {
    /// Each prop that is despawned and spawned again, with its new parent and transform.
    pub props: Vec<(usize, usize, Transform)>,
    /// Each node that takes its branch to another tree, and its new parent.
    pub moves: Vec<(usize, usize)>,
    /// Every root, and its new transform.
    pub roots: Vec<(usize, Transform)>,
}

pub struct Workload {
    pub layout: Layout,
    pub next_frame: Box<dyn FnMut(usize) -> Frame>,
}

/// Each row, and how many times Bevy's speed it should reach on one thread. A target below 1 is a
/// share of the ratio that the row reaches in a fresh scene.
///
/// A name is a workload and its variants. Rows that differ only in bindery's calls are neighbours.
pub const ROWS: [(&str, f64); 46] = [
    ("play", 8.0),
    ("play, worn", 8.0),
    ("play, 10,000 objects", 8.0),
    ("dense", 4.0),
    ("dense, single calls", 4.0),
    ("roots", 8.0),
    ("roots, single calls", 8.0),
    ("sparse", 6.0),
    ("sparse, single calls", 6.0),
    ("idle", 100.0),
    ("crowd", 3.5),
    ("crowd, single calls", 3.0),
    ("rebind", 20.0),
    ("rebind, by name", 12.0),
    ("flags", 4.0),
    ("churn", 15.0),
    ("hub", 140.0),
    ("chain", 3.0),
    ("chain, single calls", 3.0),
    ("dependents", 3.0),
    ("small", 2.5),
    ("small, single calls", 2.5),
    ("big", 4.0),
    ("big, single calls", 3.5),
    ("dense, read back", 2.0),
    ("dense, read back, single calls", 2.0),
    ("dense, depth first", 2.0),
    ("dense, depth first, single calls", 2.0),
    ("roots, depth first", 2.0),
    ("roots, depth first, single calls", 2.0),
    ("dense, children first", 4.0),
    ("dense, children first, single calls", 4.0),
    ("roots, children first", 10.0),
    ("roots, children first, single calls", 10.0),
    ("sparse, children first", 0.75),
    ("sparse, children first, single calls", 0.75),
    ("flags, children first", 0.75),
    ("dependents, children first", 0.75),
    ("dense, worn", 4.0),
    ("dense, worn, single calls", 4.0),
    ("roots, worn", 10.0),
    ("roots, worn, single calls", 10.0),
    ("sparse, worn", 0.75),
    ("sparse, worn, single calls", 0.75),
    ("flags, worn", 0.75),
    ("dependents, worn", 0.75),
];

/// A row's workload, without its variants.
pub fn name_of(row: &str) -> &str {
    row.split_once(", ").map_or(row, |(name, _)| name)
}

fn has(row: &str, variant: &str) -> bool {
    row.split(", ").any(|part| part == variant)
}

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

fn forest(rng: &mut Rng, count: usize) -> Vec<Option<usize>> {
    (0..count)
        .map(|node| (node % TREE > 0).then(|| rng.usize(node / TREE * TREE..node)))
        .collect()
}

fn forest_size(row: &str) -> usize {
    match name_of(row) {
        "small" => 1000,
        "big" => 1_000_000,
        _ if has(row, "10,000 objects") => 10_000,
        _ => 100_000,
    }
}

fn parents(rng: &mut Rng, row: &str) -> Vec<Option<usize>> {
    let size = forest_size(row);
    match name_of(row) {
        "play" => {
            let mut parents = forest(rng, size);
            parents.extend((0..size / OBJECTS_PER_PROP).map(|_| Some(rng.usize(..size))));
            parents
        }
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
        _ => forest(rng, size),
    }
}

/// The forest as play has left it.
struct Game {
    parents: Vec<Option<usize>>,
    /// The nodes of the forest. The props follow them.
    size: usize,
}

impl Game {
    fn root_of(&self, mut node: usize) -> usize {
        while let Some(parent) = self.parents[node] {
            node = parent;
        }
        node
    }

    /// The new parent was planted earlier in its tree than the node in its own. So no cycle can
    /// form, and the trees stay as deep as they began.
    fn move_branch(&mut self, rng: &mut Rng) -> (usize, usize) {
        let trees = self.size / TREE;
        let place = rng.usize(1..TREE);
        let node = rng.usize(..trees) * TREE + place;
        loop {
            let parent = rng.usize(..trees) * TREE + rng.usize(..place);
            if self.root_of(parent) != self.root_of(node) {
                self.parents[node] = Some(parent);
                return (node, parent);
            }
        }
    }

    fn next_frame(&mut self, rng: &mut Rng, roots: &[usize]) -> Play {
        let mut props: Vec<_> = (self.size..self.parents.len()).collect();
        rng.shuffle(&mut props);
        let props = props[..RESPAWNED_PROPS]
            .iter()
            .map(|&prop| (prop, rng.usize(..self.size), transform(rng)))
            .collect();
        let moves = (0..MOVED_BRANCHES).map(|_| self.move_branch(rng)).collect();
        let roots = roots.iter().map(|&root| (root, transform(rng))).collect();
        Play {
            props,
            moves,
            roots,
        }
    }
}

fn spawn_order(rng: &mut Rng, row: &str, parents: &[Option<usize>]) -> Vec<usize> {
    let mut order: Vec<_> = (0..parents.len()).collect();
    if has(row, "children first") {
        order.reverse();
    } else if has(row, "worn") {
        rng.shuffle(&mut order);
    } else if has(row, "depth first") {
        order.sort_by_cached_key(|&node| {
            let mut path: Vec<_> =
                std::iter::successors(Some(node), |&node| parents[node]).collect();
            path.reverse();
            path
        });
    }
    order
}

pub fn workload(row: &str) -> Workload {
    let name = name_of(row).to_string();
    let mut rng = Rng::with_seed(1);
    let parents = parents(&mut rng, row);
    let count = parents.len();
    let spawn_order = spawn_order(&mut rng, row, &parents);
    let worn = has(row, "worn");
    // A game writes its objects in the order that it made them. In a worn scene, no order is left.
    let all: Rc<[usize]> = if worn {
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
    let is_crowd = name == "crowd" || name == "rebind";
    let mut game = Game {
        parents: parents.clone(),
        size: forest_size(row),
    };
    let layout = Layout {
        parents,
        locals,
        spawn_order,
        worn,
        is_crowd,
        has_flags: name == "flags",
        single_calls: has(row, "single calls"),
        by_name: has(row, "by name"),
    };

    let inputs =
        [(); 2].map(|()| transforms(&mut rng, if is_crowd { CHARACTERS * BONES } else { count }));
    let reads = has(row, "read back");
    let mut hidden = vec![false; roots.len()];
    let next_frame = move |frame: usize| {
        let rng = &mut rng;
        let input = inputs[frame % 2].clone();
        match &*name {
            "play" => Frame::Play(game.next_frame(rng, &roots)),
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
