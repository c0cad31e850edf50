//! Reading and writing where objects are.

use glam::Affine3A;

use super::{Scene, checked, solve};
use crate::math::matrix::Matrix;
use crate::math::transform::Transform;
use crate::values::binder::Binder;
use crate::values::error::{Result, check_length};
use crate::values::id::{ObjectId, Slot};

/// # Transforms
impl Scene {
    /// Where the object is in the world.
    #[inline]
    pub fn world(&self, object: ObjectId) -> Result<Affine3A> {
        Ok(self
            .transforms
            .world(&self.graph, self.slots.find(object)?)
            .into())
    }

    /// Where the object is relative to its binder's frame, or to the world if it has no binder.
    #[inline]
    pub fn local(&self, object: ObjectId) -> Result<Affine3A> {
        Ok(self.transforms.local(self.slots.find(object)?).into())
    }

    /// Where `object` is as seen from `reference`. Costs their ancestors, and fails if `reference`
    /// is singular.
    ///
    /// It is composed below their common ancestor, if they have one, so a sight on a distant ship
    /// stays exact for the ship's camera.
    pub fn relative(&self, object: ObjectId, reference: ObjectId) -> Result<Affine3A> {
        let pair = [self.slots.find(object)?, self.slots.find(reference)?];
        let [world, frame] = self.transforms.side_by_side(&self.graph, pair);
        Ok(solve(object, &frame, &world)?.into())
    }

    /// Sets [`local`](Self::local) to a [`Transform`] or an `Affine3A`. O(1).
    #[inline]
    pub fn set_local(&mut self, object: ObjectId, local: impl Into<Affine3A>) -> Result<()> {
        let slot = self.slots.find(object)?;
        self.transforms
            .set_local(slot, checked(object, local.into())?);
        Ok(())
    }

    /// Sets the `local` of each of `objects`, faster than one by one. Of repeats, the last wins.
    /// It is fastest with the objects in the order of [`objects`](Self::objects).
    pub fn set_locals(&mut self, objects: &[ObjectId], locals: &[Transform]) -> Result<()> {
        check_length("transforms", objects.len(), locals.len())?;
        if !self.transforms.set_locals(&self.slots, objects, locals) {
            for (&object, &local) in objects.iter().zip(locals) {
                self.slots.find(object)?;
                checked(object, local.into())?;
            }
            unreachable!("a batch is refused only for one of its items");
        }
        Ok(())
    }

    /// Solves for the `local` that puts the object here; an aim still turns it. The binder stays.
    /// Fails if the binder's frame is singular.
    pub fn set_world(&mut self, object: ObjectId, world: impl Into<Affine3A>) -> Result<()> {
        let slot = self.slots.find(object)?;
        let world = checked(object, world.into())?;
        let local = match self.graph.binder(slot, &self.slots) {
            Some(binder) => self.local_under(object, &binder, &world)?,
            None => world,
        };
        self.transforms.set_local(slot, local);
        Ok(())
    }

    /// The world transform, for a write that needs it.
    #[inline]
    pub(super) fn settled_world(&mut self, slot: Slot) -> Matrix {
        self.transforms.settle(&self.graph, slot, &mut self.next);
        self.transforms.world(&self.graph, slot)
    }

    /// The `local` that puts `object` at `world` with this binder, whose bones are resolved.
    pub(super) fn local_under(
        &mut self,
        object: ObjectId,
        binder: &Binder,
        world: &Matrix,
    ) -> Result<Matrix> {
        for anchor in binder.base.anchors() {
            self.transforms
                .settle(&self.graph, anchor.object.slot(), &mut self.next);
        }
        solve(object, &self.transforms.frame(&self.graph, binder), world)
    }
}
