//! The column of poses.

use crate::skeleton::Pose;
use crate::store::{SlotSet, reach};
use crate::values::id::Slot;

/// By slot, so that a thread's share of the slots has its poses too.
#[derive(Default)]
pub(super) struct Poses {
    /// Ends at the highest slot that has had a pose.
    column: Vec<Option<Box<Pose>>>,
    owners: SlotSet,
    count: usize,
    bones: usize,
    /// Poses that were removed, kept so that a rollback which brings them back need not allocate.
    /// Together with those in use, they never outnumber the most that were in use at once.
    #[expect(clippy::vec_box, reason = "the boxes are what is kept")]
    spare: Vec<Box<Pose>>,
}

impl Poses {
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&Pose> {
        self.column.get(slot.index())?.as_deref()
    }

    #[inline]
    pub fn owners(&self) -> &SlotSet {
        &self.owners
    }

    #[inline]
    pub fn column(&self) -> &[Option<Box<Pose>>] {
        &self.column
    }

    /// The caller may change poses, but not add, remove or resize any.
    #[inline]
    pub fn column_mut(&mut self) -> (&mut [Option<Box<Pose>>], &SlotSet) {
        (&mut self.column, &self.owners)
    }

    pub fn mean_bones(&self) -> usize {
        self.bones / self.count.max(1)
    }

    pub fn insert(&mut self, slot: Slot, pose: &Pose) {
        self.remove(slot);
        (self.count, self.bones) = (self.count + 1, self.bones + pose.locals.len());
        self.owners.insert(slot);
        // The latest spare of the right size, looking no further back than is cheap.
        let fits = self
            .spare
            .iter()
            .rev()
            .take(64)
            .position(|spare| spare.locals.len() == pose.locals.len());
        let last = self.spare.len().checked_sub(1 + fits.unwrap_or(0));
        let mut place = last.map(|index| self.spare.swap_remove(index));
        match &mut place {
            Some(spare) => Pose::clone_from(spare, pose),
            None => place = Some(Box::new(pose.clone())),
        }
        *reach(&mut self.column, slot, || None) = place;
        self.spare.reserve(self.count);
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        if let Some(pose) = self.column.get_mut(slot.index()).and_then(Option::take) {
            (self.count, self.bones) = (self.count - 1, self.bones - pose.locals.len());
            self.owners.remove(slot);
            self.spare.push(pose);
        }
    }

    pub fn check(&self) {
        assert!(
            self.owners.iter().eq((0..self.column.len())
                .map(Slot::at)
                .filter(|&slot| self.get(slot).is_some()))
        );
        assert_eq!(self.count, self.owners.count());
        for pose in self.column.iter().flatten() {
            assert_eq!(
                [pose.locals.len(), pose.worlds.len()],
                [pose.skeleton.bone_count(); 2]
            );
            assert!(pose.locals.matrices().iter().all(|local| local.is_finite()));
        }
    }
}

impl Clone for Poses {
    fn clone(&self) -> Self {
        let mut poses = Self::default();
        poses.clone_from(self);
        poses
    }

    fn clone_from(&mut self, source: &Self) {
        for slot in (0..self.column.len())
            .map(Slot::at)
            .filter(|&slot| source.get(slot).is_none())
        {
            self.remove(slot);
        }
        for (index, pose) in source.column.iter().enumerate() {
            if let Some(pose) = pose {
                self.insert(Slot::at(index), pose);
            }
        }
    }
}
