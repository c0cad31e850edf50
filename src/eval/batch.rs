//! Placing several objects at a time.
//!
//! Those of a batch whose binders take the same steps form a team. Its inputs are gathered into
//! columns, and each step is a [`Stage`] over those. A row that a stage finds irregular, or that has
//! none like it, is placed by itself, as a read would place it.

use std::cell::RefCell;

use super::aim::Roll;
use super::columns::Columns;
use super::grip::Grip;
use super::stages::{Aiming, AimingWithin, BATCH, Blending, Column, Stage};
use super::update::Update;
use crate::graph::{Operation, Recipe};
use crate::math::matrix::Matrix;
use crate::math::simd::{Mask, vectorised};
use crate::store::{Row, bits};
use crate::values::aim::Up;

impl Update<'_> {
    /// Places the objects, but not their bones, whose rows are `base` plus a bit of `batch`. None
    /// of them depends on another, and all that they depend on is in place.
    pub fn place_batch(&mut self, base: usize, batch: u64) {
        thread_local!(static COLUMNS: RefCell<Columns> = const { RefCell::new(Columns::NEW) });
        let mut alone = batch;
        // Only an object that is placed by itself has its failure taken back.
        let mut unsorted = batch & !self.failing.word(base / 64);
        while has_several(unsorted) {
            // No custom rule runs in here, so nothing can ask for the columns a second time.
            let (team, placed) =
                COLUMNS.with_borrow_mut(|columns| self.place_team(base, unsorted, columns));
            unsorted &= !team;
            alone &= !placed;
        }
        self.lag_batch(base, batch & !alone);
        for bit in bits(alone) {
            let row = Row::at(base + bit);
            let placed = self.anchors().place(row);
            *self.worlds.at(row) = placed.world;
            self.failing.set(row, placed.has_failed);
        }
    }

    /// Returns the first of `rows` with those like it, and which of them it has placed.
    fn place_team(&mut self, base: usize, rows: u64, columns: &mut Columns) -> (u64, u64) {
        let first_bit = rows.trailing_zeros();
        let first = Row::at(base + first_bit as usize);
        let operation = self.graph.operation(first);
        if !operation.is_general() {
            return self.place_followers(base, rows, operation, columns);
        }
        match self.graph.recipe(first) {
            Some(recipe) => self.place_recipes(base, rows, recipe, columns),
            None => (1 << first_bit, 0),
        }
    }

    /// [`place_team`](Self::place_team), for those that follow a lone anchor `like` this.
    #[inline(never)]
    fn place_followers(
        &mut self,
        base: usize,
        rows: u64,
        like: Operation,
        columns: &mut Columns,
    ) -> (u64, u64) {
        let mut team = rows;
        for bit in bits(rows) {
            if !self.graph.operation(Row::at(base + bit)).is_like(like) {
                std::hint::cold_path();
                team &= !(1 << bit);
            }
        }
        let follow = like.follow();
        if !has_several(team) {
            return (team, 0);
        }
        columns.gather_followers(&self.anchors(), base, team, follow);
        let regular = columns.follow(follow, 1, team.count_ones() as usize);
        self.store_products(base, team, &columns.places[0]);
        (team, rows_of(team, regular))
    }

    /// [`place_team`](Self::place_team), for those whose recipe is `like` this one.
    #[inline(never)]
    fn place_recipes(
        &mut self,
        base: usize,
        rows: u64,
        like: &Recipe,
        columns: &mut Columns,
    ) -> (u64, u64) {
        let graph = self.graph;
        let mut recipes = [like; BATCH];
        let mut count = 0;
        let mut team = 0;
        let mut has_offsets = false;
        for bit in bits(rows) {
            if let Some(recipe) = graph.recipe(Row::at(base + bit))
                && recipe.is_like(like)
            {
                recipes[count] = recipe;
                count += 1;
                team |= 1 << bit;
                has_offsets |= recipe.has_offsets;
            }
        }
        if !has_several(team) {
            return (team, 0);
        }
        columns.gather_recipes(&self.anchors(), &recipes[..count]);
        let mut regular = columns.follow(like.follow, like.source_count(), count);
        if has_offsets {
            for (item, bit) in bits(team).enumerate() {
                if let Some(full) = graph.full_binder(Row::at(base + bit)) {
                    columns.add_offsets(item, &full.binder);
                }
            }
        }
        if like.limit().is_some() {
            columns.gather_limits(graph, base, team);
        }
        if like.has_grip() {
            regular &= columns.find_grips(&self.anchors(), base, team);
        }
        regular &= self.blend_and_aim(base, team, like, columns);
        let mut placed = rows_of(team, regular);
        if like.aim.is_some() && self.time.is_some() {
            let anchors = self.anchors();
            let eased = bits(team).filter(|bit| anchors.easing(Row::at(base + bit)).is_some());
            eased.for_each(|bit| placed &= !(1 << bit));
        }
        (team, placed)
    }

    /// Places `team` from the places of its sources, and returns the regular items.
    fn blend_and_aim(
        &mut self,
        base: usize,
        team: u64,
        like: &Recipe,
        columns: &mut Columns,
    ) -> Mask {
        let count = team.count_ones() as usize;
        let sources = like.source_count();
        let mut regular = Mask::MAX;
        let frames = match sources {
            0 => {
                columns.means[..count].fill(Matrix::IDENTITY);
                &mut columns.means
            }
            1 => &mut columns.places[0],
            _ => {
                let blending = Blending {
                    places: &columns.places[..sources],
                    shares: &columns.shares,
                    means: &mut columns.means,
                };
                regular &= blending.run(count);
                &mut columns.means
            }
        };
        let has_grip = like.has_grip();
        if like.aim.is_none() && !has_grip {
            self.store_products(base, team, frames);
            return regular;
        }
        let locals = &self.locals.matrices()[base..];
        vectorised(
            #[inline(always)]
            |wide| {
                for (bit, frame) in bits(team).zip(&mut *frames) {
                    *frame = frame.times(wide, &locals[bit]);
                }
            },
        );
        let grips = &columns.grips[..count];
        if has_grip {
            multiply_by(frames, grips, Grip::to_object_axes);
        }
        if let Some(aim) = &like.aim {
            let roll = match aim.up {
                Up::Own => Roll::Own,
                Up::World(_) => Roll::World(&columns.ups),
                Up::Free => Roll::Free,
            };
            let aiming = Aiming {
                worlds: frames,
                axes: &columns.axes,
                targets: &columns.targets,
                roll,
            };
            let limits = &columns.limits;
            regular &= match like.limit() {
                None => aiming.run(count),
                Some(kind) => AimingWithin {
                    aiming,
                    kind,
                    limits,
                }
                .run(count),
            };
        }
        if has_grip {
            multiply_by(frames, grips, Grip::to_origin);
        }
        let worlds = self.worlds_from(base);
        for (bit, world) in bits(team).zip(&*frames) {
            worlds[bit] = *world;
        }
        regular
    }

    /// Places each row of `team` on its frame.
    fn store_products(&mut self, base: usize, team: u64, frames: &Column<Matrix>) {
        let locals = &self.locals.matrices()[base..];
        let worlds = self.worlds_from(base);
        vectorised(
            #[inline(always)]
            move |wide| {
                for (bit, frame) in bits(team).zip(frames) {
                    worlds[bit] = frame.times(wide, &locals[bit]);
                }
            },
        );
    }

    fn worlds_from(&mut self, base: usize) -> &mut [Matrix] {
        &mut self.worlds.own[base - self.worlds.start..]
    }
}

/// Moves each of `worlds` by the `offset` of its grip.
#[inline(never)]
fn multiply_by(worlds: &mut [Matrix], grips: &[Matrix], offset: impl Fn(&Grip) -> Matrix) {
    for (world, grip) in worlds.iter_mut().zip(grips) {
        *world = &*world * &offset(&Grip::of(grip));
    }
}

fn has_several(rows: u64) -> bool {
    rows & rows.wrapping_sub(1) != 0
}

/// The rows of `team` whose turns in it are among `items`.
fn rows_of(team: u64, items: Mask) -> u64 {
    if items.trailing_ones() >= team.count_ones() {
        return team;
    }
    let chosen = bits(team)
        .enumerate()
        .filter(|(item, _)| items >> item & 1 == 1);
    chosen.fold(0, |rows, (_, bit)| rows | 1 << bit)
}
