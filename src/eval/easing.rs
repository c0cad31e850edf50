//! Binds that take their time.
//!
//! Each tick writes the `local` of an object that eases in, so it is placed as any other is. Its own
//! `local`, the one that users read and write, waits here as the goal.

use std::sync::Arc;

use super::anchors::Anchors;
use super::mixing::{Mixer, with_mixer};
use super::past::column_of;
use super::transforms::Transforms;
use crate::math::local::Local;
use crate::math::matrix::Matrix;
use crate::math::mix::eased_share;
use crate::skeleton::sharing::SharedBone;
use crate::store::{Locals, Row};

#[derive(Clone)]
pub(crate) struct Easing {
    pub start: Local,
    pub goal: Local,
    /// In seconds, above zero.
    pub duration: f32,
    /// In seconds. An `f32` would stand still under short steps.
    pub elapsed: f64,
    /// The [share](Self::share) when the step began.
    pub past_share: f32,
    /// Of clothing: each bone's offset from the wearer's at the start.
    pub bones: Option<Arc<[Option<Matrix>]>>,
}

impl Easing {
    pub fn new(start: Local, goal: Local, duration: f32) -> Self {
        Self {
            start,
            goal,
            duration,
            elapsed: 0.0,
            past_share: 0.0,
            bones: None,
        }
    }

    /// How much of the gap has closed.
    #[inline]
    fn share(&self) -> f32 {
        eased_share(self.elapsed, self.duration)
    }

    /// The seconds that it still takes, unless it is over.
    pub fn remaining(&self) -> Option<f32> {
        let remaining = (f64::from(self.duration) - self.elapsed) as f32;
        (remaining > 0.0).then_some(remaining)
    }

    /// Takes the `local` that was just written for its goal, and puts its own back.
    #[inline(never)]
    pub(super) fn take_goal(&mut self, locals: &mut Locals, row: Row) {
        self.goal = locals.get(row.index());
        locals.set(row.index(), self.local());
    }

    /// Where the object stands now.
    pub(super) fn local(&self) -> Local {
        match self.share() {
            0.0 => self.start,
            1.0 => self.goal,
            share => self.start.matrix.toward(&self.goal.matrix, share).into(),
        }
    }
}

impl Transforms {
    #[inline(always)]
    pub fn easing(&self, row: Row) -> Option<&Easing> {
        self.time.as_ref()?.easings.get(row)
    }

    /// The object's own `local`.
    #[inline]
    pub fn local(&self, row: Row) -> Local {
        match self.easing(row) {
            Some(easing) => easing.goal,
            None => self.eased_local(row),
        }
    }

    /// The `local` that places the object.
    #[inline]
    pub fn eased_local(&self, row: Row) -> Local {
        column_of(&self.locals, self.time.as_deref(), row).get(row.index())
    }

    pub fn set_easing(&mut self, row: Row, easing: Easing) {
        self.locals.set(row.index(), easing.local());
        self.mark(row);
        if let Some(past) = self.past_mut() {
            past.note_local(row);
        }
        self.time
            .get_or_insert_default()
            .easings
            .insert(row, easing);
    }

    /// The caller then sets the object's `local`.
    #[inline]
    pub fn end_easing(&mut self, row: Row) {
        if let Some(time) = &mut self.time {
            time.easings.remove(row);
        }
    }

    /// For an object whose bones are now others, or may stand on others.
    pub fn end_easing_of_bones(&mut self, row: Row) {
        if let Some(easing) = self
            .time
            .as_mut()
            .and_then(|time| time.easings.get_mut(row))
        {
            easing.bones = None;
        }
    }

    pub(super) fn advance_easings(&mut self, seconds: f32) {
        let Some(time) = self.time.as_mut().filter(|time| !time.easings.is_empty()) else {
            return;
        };
        let (locals, stale) = (&mut self.locals, &mut self.stale);
        with_mixer(|mixer: &mut Mixer| {
            time.easings.retain(|row, easing| {
                easing.past_share = easing.share();
                easing.elapsed += f64::from(seconds);
                let share = easing.share();
                if share == easing.past_share {
                    return share < 1.0;
                }
                stale.mark(row);
                if let Some(past) = &mut time.past {
                    past.note_local(row);
                }
                if share == 1.0 {
                    locals.set(row.index(), easing.goal);
                } else if mixer.push(
                    row.index(),
                    &easing.start.matrix,
                    &easing.goal.matrix,
                    share,
                ) {
                    mixer.finish(|index, matrix| locals.set(index, (*matrix).into()));
                }
                true
            });
            mixer.finish(|index, matrix| locals.set(index, (*matrix).into()));
        });
    }
}

impl<'a> Anchors<'a> {
    /// The object's easing, and how much of the gap has closed.
    #[inline(always)]
    pub fn easing(&self, row: Row) -> Option<(&'a Easing, f32)> {
        let easing = self.time?.easings.get(row)?;
        let share = match &self.moment {
            Some(moment) => moment.number(easing.past_share, easing.share()),
            None => easing.share(),
        };
        Some((easing, share))
    }

    /// From the wearer's bone to a bone of clothing, unless they are in one place.
    #[inline(always)]
    pub fn offset_of(&self, row: Row, bone: usize, shared: &SharedBone) -> Option<Matrix> {
        let eased = self.easing(row).and_then(|(easing, share)| {
            let start = easing.bones.as_ref()?[bone].filter(|_| share < 1.0)?;
            Some(start.toward(&shared.offset.unwrap_or(Matrix::IDENTITY), share))
        });
        eased.or(shared.offset)
    }
}
