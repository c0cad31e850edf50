//! Finding the latest batch among the items under a rectangle.
//!
//! All rectangles are known beforehand, so they are packed once into a tree of bounds, eight to a
//! node. Each branch knows the latest turn below it, and a search skips those that cannot beat what
//! it has. That is what keeps a pile, or a background, as cheap as anything else.

use glam::{Vec2, Vec4};

use crate::store::bits;
use crate::values::rect::Rect;
use crate::work;

/// The number of an item's batch in its layer, from 1. An item that has none yet has 0.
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
pub(super) fn union(a: Rect, b: Rect) -> Rect {
    Rect {
        min: a.min.min(b.min),
        max: a.max.max(b.max),
    }
}

pub(super) const NOWHERE: Rect = Rect {
    min: Vec2::INFINITY,
    max: Vec2::NEG_INFINITY,
};

type Row = [f32; WIDTH];

#[derive(Clone, Copy)]
struct Node {
    left: Row,
    bottom: Row,
    right: Row,
    top: Row,
    /// Turns, which `f32` holds exactly, so that one kind of vector compares all.
    latest: Row,
}

/// A bit for each branch that passes `test`, which gives the bits of four.
#[inline(always)]
fn mask(row: &Row, test: impl Fn(Vec4) -> u32) -> u32 {
    test(Vec4::from_slice(row)) | test(Vec4::from_slice(&row[4..])) << 4
}

impl Node {
    const EMPTY: Self = {
        let (low, high) = ([f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]);
        Self {
            left: low,
            bottom: low,
            right: high,
            top: high,
            latest: [0.0; WIDTH],
        }
    };

    #[inline(always)]
    fn set_branch(&mut self, lane: usize, Rect { min, max }: Rect) {
        (
            self.left[lane],
            self.bottom[lane],
            self.right[lane],
            self.top[lane],
        ) = (min.x, min.y, max.x, max.y);
    }

    #[inline(always)]
    fn bounds(&self) -> Rect {
        let least = |row: &Row| {
            Vec4::from_slice(row)
                .min(Vec4::from_slice(&row[4..]))
                .min_element()
        };
        let most = |row: &Row| {
            Vec4::from_slice(row)
                .max(Vec4::from_slice(&row[4..]))
                .max_element()
        };
        Rect {
            min: Vec2::new(least(&self.left), least(&self.bottom)),
            max: Vec2::new(most(&self.right), most(&self.top)),
        }
    }

    /// The branches that begin before `end` and end after `start`.
    #[inline(always)]
    fn reaching(&self, start: Vec2, end: Vec2) -> u32 {
        let begins = mask(&self.left, |four| four.cmplt(Vec4::splat(end.x)).bitmask())
            & mask(&self.bottom, |four| {
                four.cmplt(Vec4::splat(end.y)).bitmask()
            });
        begins
            & mask(&self.right, |four| {
                four.cmpgt(Vec4::splat(start.x)).bitmask()
            })
            & mask(&self.top, |four| four.cmpgt(Vec4::splat(start.y)).bitmask())
    }

    #[inline(always)]
    fn within(&self, Rect { min, max }: Rect) -> u32 {
        let begins = mask(&self.left, |four| four.cmpge(Vec4::splat(min.x)).bitmask())
            & mask(&self.bottom, |four| {
                four.cmpge(Vec4::splat(min.y)).bitmask()
            });
        begins
            & mask(&self.right, |four| four.cmple(Vec4::splat(max.x)).bitmask())
            & mask(&self.top, |four| four.cmple(Vec4::splat(max.y)).bitmask())
    }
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
    stack: Vec<(u32, u32, f32)>,
}

impl Overlaps {
    /// Takes the bounds of every item, at least one. None has a turn yet.
    #[inline(never)]
    pub fn reset(&mut self, items: impl Iterator<Item = Rect> + Clone) {
        self.sort(items.clone());
        self.nodes.clear();
        self.nodes
            .resize(self.places.len().div_ceil(WIDTH), Node::EMPTY);
        for (bounds, &place) in items.zip(&self.places) {
            self.nodes[place as usize / WIDTH].set_branch(place as usize % WIDTH, bounds);
        }
        self.levels.clear();
        self.levels.push(0);
        let mut level = 0..self.nodes.len();
        while level.len() > 1 {
            self.levels.push(level.end);
            self.nodes
                .resize(level.end + level.len().div_ceil(WIDTH), Node::EMPTY);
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
        let (count, extent) = items.clone().fold((0, NOWHERE), |(count, all), bounds| {
            (
                count + 1,
                if bounds.is_finite() {
                    union(all, bounds)
                } else {
                    all
                },
            )
        });
        let size = extent.max - extent.min;
        let (scale, usual) = (
            size.max_element().recip() * 131_071.0,
            size.element_product() / count as f32 * 64.0,
        );
        self.order.clear();
        self.order.extend(items.zip(0u64..).map(|(bounds, index)| {
            let cell = ((bounds.min + bounds.max) * 0.5 - extent.min) * scale;
            let area = (bounds.max - bounds.min).element_product();
            let class = u64::from(area > usual)
                + u64::from(area > 64.0 * usual)
                + u64::from(area == f32::INFINITY);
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
        let (mut place, turn) = (self.places[item] as usize, turn as f32);
        for start in &self.levels {
            let latest = &mut self.nodes[start + place / WIDTH].latest[place % WIDTH];
            if *latest >= turn {
                break;
            }
            (*latest, place) = (turn, place / WIDTH);
        }
    }

    /// The latest turn of any item that `area` meets, or `best` if none is later than that.
    #[inline(never)]
    pub fn latest(&mut self, area: Rect, best: Turn) -> Turn {
        let (mut opened, mut best) = (0, best as f32);
        self.stack
            .push((self.levels.len() as u32 - 1, 0, f32::INFINITY));
        while let Some((level, index, latest)) = self.stack.pop() {
            if latest <= best {
                continue;
            }
            opened += 1;
            let node = &self.nodes[self.levels[level as usize] + index as usize];
            let promising = node.reaching(area.min, area.max)
                & mask(&node.latest, |four| four.cmpgt(Vec4::splat(best)).bitmask());
            let certain = if level == 0 || opened > PATIENCE {
                promising
            } else {
                promising & node.within(area)
            };
            for lane in bits(certain.into()) {
                best = best.max(node.latest[lane % WIDTH]);
            }
            let (mut highest, before) = (0.0, self.stack.len());
            let mut first = before;
            for lane in bits((promising & !certain).into()) {
                let latest = node.latest[lane % WIDTH];
                (highest, first) = if latest > highest {
                    (latest, self.stack.len())
                } else {
                    (highest, first)
                };
                self.stack
                    .push((level - 1, index * WIDTH as u32 + lane as u32, latest));
            }
            // The latest branch goes first: if it holds a hit, that rules out the others.
            if let end @ 1.. = self.stack.len() - before {
                self.stack.swap(first, before + end - 1);
            }
        }
        work::count(opened);
        best as Turn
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
    steps
        .into_iter()
        .fold(u64::from(number.min(131_071)), |bits, (shift, mask)| {
            (bits | bits << shift) & mask
        })
}
