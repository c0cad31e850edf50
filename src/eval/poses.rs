//! The column of poses.

use crate::skeleton::Pose;
use crate::store::{Moves, Row, RowSet, is_oversized, reach};

/// By row, so that a thread's share of the rows has its poses too.
#[derive(Default)]
pub(super) struct Poses {
    /// It may end after the last pose.
    column: Vec<Option<Box<Pose>>>,
    owners: RowSet,
    count: usize,
    bones: usize,
    /// Poses that were removed, kept so that a rollback which brings them back need not allocate.
    /// They go when they far outnumber those in use.
    #[expect(clippy::vec_box, reason = "the boxes are what is kept")]
    spare: Vec<Box<Pose>>,
    spare_bones: usize,
}

impl Poses {
    #[inline]
    pub fn get(&self, row: Row) -> Option<&Pose> {
        self.column.get(row.index())?.as_deref()
    }

    #[inline]
    pub fn owners(&self) -> &RowSet {
        &self.owners
    }

    #[inline]
    pub fn column(&self) -> &[Option<Box<Pose>>] {
        &self.column
    }

    /// The caller may change poses, but not add, remove or resize any.
    #[inline]
    pub fn column_mut(&mut self) -> (&mut [Option<Box<Pose>>], &RowSet) {
        (&mut self.column, &self.owners)
    }

    /// The caller may not resize it.
    #[inline]
    pub fn of_owner(&mut self, row: Row) -> &mut Pose {
        let pose = self.column[row].as_mut();
        pose.expect("only an object with a skeleton is posed")
    }

    pub fn rearrange(&mut self, moves: &Moves) {
        moves.apply(&mut self.column, || None);
        self.owners.rearrange(moves);
        if is_oversized(self.spare_bones, self.bones) {
            self.spare = Vec::with_capacity(self.count);
            self.spare_bones = 0;
        }
    }

    #[inline]
    pub fn mean_bones(&self) -> usize {
        self.bones / self.count.max(1)
    }

    pub fn insert(&mut self, row: Row, pose: &Pose) {
        self.remove(row);
        (self.count, self.bones) = (self.count + 1, self.bones + pose.own.locals.len());
        self.owners.insert(row);
        // The latest spare of the right size, looking no further back than is cheap.
        let fits = self
            .spare
            .iter()
            .rev()
            .take(64)
            .position(|spare| spare.own.locals.len() == pose.own.locals.len());
        let last = self.spare.len().checked_sub(1 + fits.unwrap_or(0));
        let mut place = last.map(|index| self.spare.swap_remove(index));
        match &mut place {
            Some(spare) => {
                self.spare_bones -= spare.own.locals.len();
                Pose::clone_from(spare, pose);
            }
            None => place = Some(Box::new(pose.clone())),
        }
        *reach(&mut self.column, row, || None) = place;
        self.spare.reserve(self.count);
    }

    #[inline]
    pub fn remove(&mut self, row: Row) {
        if let Some(pose) = self.column.get_mut(row.index()).and_then(Option::take) {
            (self.count, self.bones) = (self.count - 1, self.bones - pose.own.locals.len());
            self.owners.remove(row);
            self.spare_bones += pose.own.locals.len();
            self.spare.push(pose);
        }
    }

    pub fn check(&self) {
        assert!(
            self.owners.iter().eq((0..self.column.len())
                .map(Row::at)
                .filter(|&row| self.get(row).is_some()))
        );
        assert_eq!(self.count, self.owners.count());
        for pose in self.column.iter().flatten() {
            assert_eq!(
                [pose.own.locals.len(), pose.worlds.len()],
                [pose.skeleton.bone_count(); 2]
            );
            assert!(
                pose.own
                    .locals
                    .matrices()
                    .iter()
                    .all(|local| local.is_finite())
            );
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
        for row in (0..self.column.len())
            .map(Row::at)
            .filter(|&row| source.get(row).is_none())
        {
            self.remove(row);
        }
        for (index, pose) in source.column.iter().enumerate() {
            if let Some(pose) = pose {
                self.insert(Row::at(index), pose);
            }
        }
    }
}
