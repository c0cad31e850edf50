//! The pose that a character had when the step began.

use super::Posture;
use crate::store::clone_by_field;

/// It is brought up to date by the first write of a step, so a whole pose is swapped, not copied.
#[derive(Default)]
pub(super) struct PastPose {
    kept: Posture,
    state: State,
    /// See [`State::Alike`].
    written: Vec<u32>,
}

clone_by_field!(PastPose {
    kept,
    state,
    written
});

/// What `kept` holds.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// Nothing of use: the past is the present.
    #[default]
    Obsolete,
    /// The past, which is the present but for the bones in `written`.
    Alike,
    /// The past.
    Apart,
}

impl PastPose {
    #[cfg(feature = "serde")]
    pub fn of(kept: Posture) -> Self {
        Self {
            kept,
            state: State::Apart,
            written: Vec::new(),
        }
    }

    /// `None` if nothing was written in this step.
    #[inline]
    pub fn get(&self) -> Option<&Posture> {
        (self.state == State::Apart || !self.written.is_empty()).then_some(&self.kept)
    }

    /// What is now becomes the past.
    pub fn tick(&mut self, present: &Posture) {
        if self.state == State::Apart {
            self.state = State::Obsolete;
        }
        for bone in self.written.drain(..).map(|bone| bone as usize) {
            self.kept.locals.set(bone, present.locals.get(bone));
        }
    }

    /// To be called before all of `present` is written. It leaves anything there.
    #[inline]
    pub fn note_pose(&mut self, present: &mut Posture) {
        if self.state == State::Obsolete {
            if self.kept.locals.len() == present.locals.len() {
                std::mem::swap(&mut self.kept, present);
            } else {
                self.kept.clone_from(present);
            }
        }
        self.part();
    }

    /// To be called before one bone of `present` is written.
    pub fn note_bone(&mut self, present: &Posture, bone: usize) {
        if self.state == State::Obsolete {
            self.kept.clone_from(present);
            self.state = State::Alike;
        }
        // A bone that leaves model space rewrites those below it.
        if present.is_in_model_space(bone) || self.written.len() >= present.locals.len() {
            self.part();
        }
        if self.state == State::Alike {
            self.written.push(bone as u32);
        }
    }

    #[inline]
    fn part(&mut self) {
        self.state = State::Apart;
        self.written.clear();
    }
}
