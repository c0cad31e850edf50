//! The inputs of a team of like binders, gathered for the stages.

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
use crate::values::binder::{Base, Binder, Follow};

/// The rows of a team are its items, in order. Past them is whatever an earlier team left.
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
    pub limits: Column<[Vec4; 3]>,
    /// Each as [`Grip::matrix`](super::grip::Grip::matrix) gives it.
    pub grips: Column<Matrix>,
}

impl Columns {
    /// All zeros, so that it takes no room in the program's file.
    pub const NEW: Self = {
        const MATRICES: Column<Matrix> = [Matrix::ZERO; BATCH];
        Self {
            places: [MATRICES; Recipe::MOST_SOURCES],
            owners: [MATRICES; Recipe::MOST_SOURCES],
            shares: [[0.0; BATCH]; Recipe::MOST_SOURCES],
            means: MATRICES,
            axes: [Vec4::ZERO; BATCH],
            targets: MATRICES,
            ups: [Vec4::ZERO; BATCH],
            limits: [[Vec4::ZERO; 3]; BATCH],
            grips: MATRICES,
        }
    };

    /// Gathers the rows of `team`, which do no more than `follow` one anchor.
    #[inline(always)]
    pub fn gather_followers(&mut self, anchors: &Anchors, base: usize, team: u64, follow: Follow) {
        let graph = anchors.graph;
        let sources = &graph.tree.sources()[base..];
        for (item, bit) in bits(team).enumerate() {
            let bone = graph.operation(Row::at(base + bit)).bone();
            self.gather_anchor(anchors, follow, (0, item), sources[bit], bone);
        }
    }

    /// Gathers `recipes`, which are alike. It fills one column at a time, as such loops are tight.
    #[inline(always)]
    pub fn gather_recipes(&mut self, anchors: &Anchors, recipes: &[&Recipe]) {
        let like = recipes[0];
        let ids = &anchors.graph.ids;
        for index in 0..like.source_count() {
            for (item, recipe) in recipes.iter().enumerate() {
                let source = recipe.source(index);
                let owner = ids.row_in(source.anchor.object);
                self.gather_anchor(
                    anchors,
                    like.follow,
                    (index, item),
                    owner,
                    source.anchor.bone(),
                );
                self.shares[index][item] = source.share;
            }
        }
        for (item, recipe) in recipes.iter().enumerate() {
            let Some(aim) = &recipe.aim else {
                break;
            };
            let owner = ids.row_in(aim.target.object);
            gather(
                &mut self.targets[item],
                anchors,
                Follow::Whole,
                owner,
                aim.target.bone(),
            );
            self.axes[item] = aim.axis.extend(0.0);
            if let Up::World(up) = aim.up {
                self.ups[item] = up.extend(0.0);
            }
        }
    }

    #[inline(always)]
    fn gather_anchor(
        &mut self,
        anchors: &Anchors,
        follow: Follow,
        (source, item): (usize, usize),
        owner: Row,
        bone: Option<usize>,
    ) {
        gather(&mut self.places[source][item], anchors, follow, owner, bone);
        if follow == Follow::OwnerScale {
            self.owners[source][item] = anchors.world(owner);
        }
    }

    /// Gathers the limits of the aims of `team`.
    pub fn gather_limits(&mut self, graph: &Graph, base: usize, team: u64) {
        for (bit, packed) in bits(team).zip(&mut self.limits) {
            let full = graph.full_binder(Row::at(base + bit));
            if let Some(limit) = full.and_then(|full| full.aim_limit.as_ref()) {
                *packed = limit.packed();
            }
        }
    }

    /// Finds the grips of `team`, and returns the regular items.
    #[inline(never)]
    pub fn find_grips(&mut self, anchors: &Anchors, base: usize, team: u64) -> Mask {
        for (bit, grip) in bits(team).zip(&mut self.grips) {
            let row = Row::at(base + bit);
            if let Some(bone) = anchors.graph.grip(row) {
                *grip = anchors.in_model_space(row, bone);
            }
        }
        let without_scale = Following {
            follow: Follow::Rigid,
            anchors: &mut self.grips,
            owners: &self.owners[0],
        };
        without_scale.run(team.count_ones() as usize)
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

    /// Moves the places of an item by the offsets of its binder's sources.
    pub fn add_offsets(&mut self, item: usize, binder: &Binder) {
        if let Base::Blend(sources) = &binder.base {
            let weighty = sources.iter().filter(|source| source.weight > 0.0);
            for (places, source) in self.places.iter_mut().zip(weighty) {
                places[item] = with_offset(places[item], source);
            }
        }
    }
}

/// Takes what `follow` wants of an object or a bone, unless that is left to [`Columns::follow`].
#[inline(always)]
fn gather(place: &mut Matrix, anchors: &Anchors, follow: Follow, owner: Row, bone: Option<usize>) {
    match bone {
        None => *place = anchors.taking_at_once(follow, owner, None, anchors.world(owner)),
        Some(_) => gather_bone(place, anchors, follow, owner, bone),
    }
}

/// Inlined, it would send the matrices of the other anchors by way of the stack.
#[inline(never)]
fn gather_bone(
    place: &mut Matrix,
    anchors: &Anchors,
    follow: Follow,
    owner: Row,
    bone: Option<usize>,
) {
    *place = anchors.taking_at_once(follow, owner, bone, anchors.at(owner, bone));
}
