//! Finding the latest batch among the items under a rectangle.
//!
//! All rectangles are known beforehand, so they are packed once into a tree of bounds, eight to a
//! node. Each branch knows the latest turn below it, and a search skips those that cannot beat what
//! it has. That is what keeps a pile, or a background, as cheap as anything else.

use glam::Vec2;

use crate::store::{bits, work};
use crate::values::rect::Rect;

/// The number of an item's batch, from 1. An item that has none yet has 0.
pub(super) type Turn = u32;

const WIDTH: usize = 8;

/// A search that has opened this many nodes assumes the worst of the rest. That may cost a batch,
/// never the picture, and bounds the time on any input.
const PATIENCE: usize = 96;

/// Whether each reaches into the other. A line within a rectangle does.
#[inline(always)]
pub(super) fn meets(a: Rect, b: Rect) -> bool {
    (a.min.x < b.max.x) & (a.min.y < b.max.y) & (b.min.x < a.max.x) & (b.min.y < a.max.y)
}

#[inline(always)]
pub(super) fn contains(outer: Rect, inner: Rect) -> bool {
    (outer.min.x <= inner.min.x)
        & (outer.min.y <= inner.min.y)
        & (inner.max.x <= outer.max.x)
        & (inner.max.y <= outer.max.y)
}

#[derive(Clone, Copy)]
struct Node {
    left: [f32; WIDTH],
    bottom: [f32; WIDTH],
    right: [f32; WIDTH],
    top: [f32; WIDTH],
    latest: [Turn; WIDTH],
}

impl Node {
    const EMPTY: Self = {
        let (low, high) = ([f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]);
        Self { left: low, bottom: low, right: high, top: high, latest: [0; WIDTH] }
    };

    #[inline(always)]
    fn branch(&self, lane: usize) -> Rect {
        Rect { min: Vec2::new(self.left[lane], self.bottom[lane]), max: Vec2::new(self.right[lane], self.top[lane]) }
    }

    #[inline(always)]
    fn set_branch(&mut self, lane: usize, Rect { min, max }: Rect) {
        (self.left[lane], self.bottom[lane], self.right[lane], self.top[lane]) = (min.x, min.y, max.x, max.y);
    }

    #[inline(always)]
    fn bounds(&self) -> Rect {
        (1..WIDTH).fold(self.branch(0), |all, lane| union(all, self.branch(lane)))
    }
}

#[inline(always)]
fn union(a: Rect, b: Rect) -> Rect {
    Rect { min: a.min.min(b.min), max: a.max.max(b.max) }
}

#[derive(Clone, Default)]
pub(super) struct Overlaps {
    /// Level by level, leaves first and the root last.
    nodes: Vec<Node>,
    /// Where each level begins in `nodes`.
    levels: Vec<usize>,
    /// For each item, its place among the leaves' branches.
    places: Vec<u32>,
    order: Vec<u64>,
    /// Level, index within it, and latest turn.
    stack: Vec<(usize, usize, Turn)>,
}

impl Overlaps {
    /// Takes the bounds of every item, at least one. None has a turn yet.
    #[inline(always)]
    pub fn reset(&mut self, items: impl Iterator<Item = Rect> + Clone) {
        self.sort(items.clone());
        self.nodes.clear();
        self.nodes.resize(self.places.len().div_ceil(WIDTH), Node::EMPTY);
        for (bounds, &place) in items.zip(&self.places) {
            self.nodes[place as usize / WIDTH].set_branch(place as usize % WIDTH, bounds);
        }
        self.levels.clear();
        self.levels.push(0);
        let mut level = 0..self.nodes.len();
        while level.len() > 1 {
            self.levels.push(level.end);
            self.nodes.resize(level.end + level.len().div_ceil(WIDTH), Node::EMPTY);
            for (index, child) in level.clone().enumerate() {
                let bounds = self.nodes[child].bounds();
                self.nodes[level.end + index / WIDTH].set_branch(index % WIDTH, bounds);
            }
            level = level.end..self.nodes.len();
        }
    }

    /// Orders the items along a Z curve. Large ones go apart, where they bloat no small one's node.
    #[inline(always)]
    fn sort(&mut self, items: impl Iterator<Item = Rect> + Clone) {
        let (count, extent) = items.clone().fold((0, Node::EMPTY.branch(0)), |(count, all), bounds| {
            (count + 1, if bounds.is_finite() { union(all, bounds) } else { all })
        });
        let size = extent.max - extent.min;
        let (scale, usual) = (size.max_element().recip() * 131_071.0, size.element_product() / count as f32 * 64.0);
        self.order.clear();
        self.order.extend(items.zip(0u64..).map(|(bounds, index)| {
            let cell = ((bounds.min + bounds.max) * 0.5 - extent.min) * scale;
            let area = (bounds.max - bounds.min).element_product();
            let class = u64::from(area > usual) + u64::from(area > 64.0 * usual) + u64::from(area == f32::INFINITY);
            class << 59 | (interleave(cell.x as u32) | interleave(cell.y as u32) << 1) << 25 | index
        }));
        self.order.sort_unstable();
        self.places.resize(count, 0);
        for (place, key) in (0..).zip(&self.order) {
            self.places[*key as usize % (1 << 25)] = place;
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, item: usize, turn: Turn) {
        let mut place = self.places[item] as usize;
        for start in &self.levels {
            let latest = &mut self.nodes[start + place / WIDTH].latest[place % WIDTH];
            if *latest >= turn {
                break;
            }
            (*latest, place) = (turn, place / WIDTH);
        }
    }

    /// The latest turn of any item that `area` meets, or `best` if none is later than that.
    #[inline(always)]
    pub fn latest(&mut self, area: Rect, mut best: Turn) -> Turn {
        let mut opened = 0;
        self.stack.push((self.levels.len() - 1, 0, Turn::MAX));
        while let Some((level, index, latest)) = self.stack.pop() {
            if latest <= best {
                continue;
            }
            opened += 1;
            let node = &self.nodes[self.levels[level] + index];
            let mut promising = 0u32;
            for lane in 0..WIDTH {
                promising |= u32::from(meets(node.branch(lane), area) & (node.latest[lane] > best)) << lane;
            }
            let before = self.stack.len();
            for lane in bits(promising.into()) {
                if level == 0 || opened > PATIENCE || contains(area, node.branch(lane)) {
                    best = best.max(node.latest[lane]);
                } else {
                    self.stack.push((level - 1, index * WIDTH + lane, node.latest[lane]));
                    // The latest branch goes first: if it holds a hit, that rules out the others.
                    if let [.., below, top] = &mut self.stack[before..]
                        && below.2 > top.2
                    {
                        std::mem::swap(below, top);
                    }
                }
            }
        }
        work::count(opened);
        best
    }
}

/// The low 17 bits, with a zero between each two.
#[inline(always)]
fn interleave(number: u32) -> u64 {
    let steps = [
        (16, 0x0000_ffff_0000_ffff),
        (8, 0x00ff_00ff_00ff_00ff),
        (4, 0x0f0f_0f0f_0f0f_0f0f),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ];
    steps.into_iter().fold(u64::from(number.min(131_071)), |bits, (shift, mask)| (bits | bits << shift) & mask)
}
