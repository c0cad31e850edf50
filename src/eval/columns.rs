//! The inputs of a group of like binders, gathered for the stages.

use glam::Vec4;

use super::anchors::Anchors;
use super::follow::takes_rotation;
use super::place::with_offset;
use super::stages::{BATCH, Column, Following, Stage};
use crate::graph::{Graph, Recipe};
use crate::math::matrix::Matrix;
use crate::math::simd::Mask;
use crate::store::{Row, bits};
use crate::values::aim::Up;
use crate::values::binder::{Base, Follow};

/// The rows of a group are its items, in order. Past them is whatever an earlier group left.
pub(super) struct Columns {
    /// By source: where its anchor is, and later where it would put the frame.
    pub places: [Column<Matrix>; Recipe::MOST_SOURCES],
    /// By source, if the owner's scale is followed: the anchor's object.
    owners: [Column<Matrix>; Recipe::MOST_SOURCES],
    pub shares: [Column<f32>; Recipe::MOST_SOURCES],
    pub means: Column<Matrix>,
    pub axes: Column<Vec4>,
    pub targets: Column<Matrix>,
    pub ups: Column<Vec4>,
    /// The items that have a source with an offset.
    with_offsets: Mask,
}

impl Columns {
    /// All zeros, so that it takes no room in the program's file.
    pub const NEW: Self = {
        const MATRICES: Column<Matrix> = [Matrix([Vec4::ZERO; 3]); BATCH];
        Self {
            places: [MATRICES; Recipe::MOST_SOURCES],
            owners: [MATRICES; Recipe::MOST_SOURCES],
            shares: [[0.0; BATCH]; Recipe::MOST_SOURCES],
            means: MATRICES,
            axes: [Vec4::ZERO; BATCH],
            targets: MATRICES,
            ups: [Vec4::ZERO; BATCH],
            with_offsets: 0,
        }
    };

    /// Gathers and returns those of `rows` that do no more than `follow` one anchor.
    #[inline(always)]
    pub fn gather_followers(
        &mut self,
        anchors: &Anchors,
        base: usize,
        rows: u64,
        follow: Follow,
    ) -> u64 {
        let graph = anchors.graph;
        let sources = graph.tree.sources();
        let mut group = rows;
        let mut item = 0;
        for bit in bits(rows) {
            let operation = graph.operation(Row::at(base + bit));
            if operation.is_general() || operation.follow() != follow {
                group &= !(1 << bit);
                continue;
            }
            self.gather_anchor(
                anchors,
                follow,
                (0, item),
                sources[base + bit],
                operation.bone(),
            );
            item += 1;
        }
        group
    }

    /// Gathers and returns those of `rows` whose recipe is like this one.
    #[inline(always)]
    pub fn gather_recipes(
        &mut self,
        anchors: &Anchors,
        base: usize,
        rows: u64,
        like: &Recipe,
    ) -> u64 {
        let graph = anchors.graph;
        let mut group = rows;
        let mut item = 0;
        self.with_offsets = 0;
        for bit in bits(rows) {
            let recipe = graph.recipe(Row::at(base + bit));
            let Some(recipe) = recipe.filter(|recipe| recipe.is_like(like)) else {
                group &= !(1 << bit);
                continue;
            };
            for (index, source) in recipe.sources().iter().enumerate() {
                let owner = graph.ids.row_in(source.anchor.object);
                self.gather_anchor(
                    anchors,
                    like.follow,
                    (index, item),
                    owner,
                    source.anchor.bone(),
                );
                self.shares[index][item] = source.share;
            }
            if let Some(aim) = &recipe.aim {
                let owner = graph.ids.row_in(aim.target.object);
                self.targets[item] = anchors.at(owner, aim.target.bone());
                self.axes[item] = aim.axis.extend(0.0);
                if let Up::World(up) = aim.up {
                    self.ups[item] = up.extend(0.0);
                }
            }
            self.with_offsets |= Mask::from(recipe.has_offsets) << item;
            item += 1;
        }
        group
    }

    /// Takes what `follow` wants of the anchor, unless that is left to [`follow`](Self::follow).
    #[inline(always)]
    fn gather_anchor(
        &mut self,
        anchors: &Anchors,
        follow: Follow,
        (source, item): (usize, usize),
        owner: Row,
        bone: Option<usize>,
    ) {
        let whole = anchors.at(owner, bone);
        self.places[source][item] = anchors.taking_at_once(follow, owner, bone, whole);
        if follow == Follow::OwnerScale {
            self.owners[source][item] = anchors.world(owner);
        }
    }

    /// Finishes the ways to follow that take an anchor's rotation, and returns the regular items.
    pub fn follow(&mut self, follow: Follow, sources: usize, count: usize) -> Mask {
        let mut regular = Mask::MAX;
        if takes_rotation(follow) {
            for (anchors, owners) in self.places[..sources].iter_mut().zip(&self.owners) {
                regular &= Following {
                    follow,
                    anchors,
                    owners,
                }
                .run(count);
            }
        }
        regular
    }

    /// `group` is what [`gather_recipes`](Self::gather_recipes) returned.
    pub fn add_offsets(&mut self, graph: &Graph, base: usize, group: u64) {
        if self.with_offsets == 0 {
            return;
        }
        for (item, bit) in bits(group).enumerate() {
            if self.with_offsets >> item & 1 == 1
                && let Some(full) = graph.full_binder(Row::at(base + bit))
                && let Base::Blend(sources) = &full.binder.base
            {
                let weighty = sources.iter().filter(|source| source.weight > 0.0);
                for (places, source) in self.places.iter_mut().zip(weighty) {
                    places[item] = with_offset(places[item], source);
                }
            }
        }
    }
}
