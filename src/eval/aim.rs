//! Turning an object toward a point.

use glam::{Mat3A, Vec3A};

use crate::math::geometry::{Affine, Axes, Triple};
use crate::math::limit::{Cone, Hinge, Limit};
use crate::math::matrix::Matrix;
use crate::math::rotation::{
    axes_from, axes_unless_flat, regular_axes, regular_turn, shortest_turn,
};
use crate::math::simd::{Lanes, Mask, if_regular};
use crate::values::aim::Up;

/// An axis that leans less than this from Y, as a tangent, cannot keep Y as its up.
const ALONG_Y: f32 = 1e-3;

/// An aim, with its target found.
#[derive(Clone, Copy)]
pub(super) struct Sight<F> {
    /// The object's own axis that is to point at `target`.
    pub axis: Triple<F>,
    pub target: Triple<F>,
    pub roll: Roll<Triple<F>>,
}

/// An [`Up`], with its direction in any form.
#[derive(Clone, Copy)]
pub(super) enum Roll<T> {
    Own,
    World(T),
    Free,
}

impl From<Up> for Roll<Triple<f32>> {
    #[inline(always)]
    fn from(up: Up) -> Self {
        match up {
            Up::Own => Self::Own,
            Up::World(up) => Self::World(Vec3A::from(up).into()),
            Up::Free => Self::Free,
        }
    }
}

impl<F: Lanes> Sight<F> {
    /// `world`, turned about its own position until the axis points at the target. Its scale and
    /// shear stay.
    #[inline(always)]
    pub fn regular_aimed(&self, world: &Affine<F>, regular: &mut Mask) -> Affine<F> {
        self.regular_in_cone(None, world, regular)
    }

    /// As [`regular_aimed`](Self::regular_aimed), but no further than `limit` lets it turn.
    #[inline(always)]
    pub fn regular_aimed_within(
        &self,
        limit: &Limit<F>,
        world: &Affine<F>,
        regular: &mut Mask,
    ) -> Affine<F> {
        match limit {
            Limit::Cone(cone) => self.regular_in_cone(Some(cone), world, regular),
            Limit::Hinge(hinge) => {
                let offset = self.target - world.translation;
                turned(
                    world,
                    &hinge.regular_turn(&world.axes, offset, self.noise_on_hinge(), regular),
                )
            }
        }
    }

    #[inline(always)]
    fn regular_in_cone(
        &self,
        cone: Option<&Cone<F>>,
        world: &Affine<F>,
        regular: &mut Mask,
    ) -> Affine<F> {
        let mut offset = self.offset(world, regular);
        let (pointing, top) = self.directions(&world.axes);
        let own = regular_axes(pointing, top, regular);
        if let Some(cone) = cone {
            offset = cone.regular_nearest(&own, offset, regular);
        }
        let turn = match self.up(top) {
            Some(up) => regular_axes(offset, up, regular).times(&own.transposed()),
            None => regular_turn(pointing, offset, regular),
        };
        turned(world, &turn)
    }

    /// The way to the target. It is regular unless rounding alone could have made it.
    #[inline(always)]
    fn offset(&self, world: &Affine<F>, regular: &mut Mask) -> Triple<F> {
        let offset = self.target - world.translation;
        *regular &= self.noise().below(offset.extent());
        offset
    }

    /// How much rounding there may be in the way to the target.
    #[inline(always)]
    fn noise(&self) -> F {
        self.target.x.splat(2.0 * f32::EPSILON) * self.target.extent()
    }

    /// Turning the offset into a hinge's plane adds up the rounding of its numbers.
    #[inline(always)]
    fn noise_on_hinge(&self) -> F {
        self.noise() + self.noise()
    }

    /// Where an object with these axes points, and where its top is.
    #[inline(always)]
    fn directions(&self, axes: &Axes<F>) -> (Triple<F>, Triple<F>) {
        let Triple { x, y, z } = self.axis;
        let lean = x.abs().greater(z.abs());
        let top = Triple::if_below(lean, y.splat(ALONG_Y) * y.abs(), axes.z, axes.y);
        (axes.apply(self.axis), top)
    }

    /// Where the top should go.
    #[inline(always)]
    fn up(&self, top: Triple<F>) -> Option<Triple<F>> {
        match self.roll {
            Roll::Own => Some(top),
            Roll::World(up) => Some(up),
            Roll::Free => None,
        }
    }
}

#[inline(always)]
fn turned<F: Lanes>(world: &Affine<F>, turn: &Axes<F>) -> Affine<F> {
    Affine {
        axes: turn.times(&world.axes),
        translation: world.translation,
    }
}

impl Sight<f32> {
    /// [`regular_aimed`](Self::regular_aimed), for any `world`. If that is too flat to tell where it
    /// points, `unflattened` is asked for its axes.
    #[inline(always)]
    pub fn aimed(&self, world: Matrix, unflattened: impl FnOnce() -> Mat3A) -> Matrix {
        let affine = Affine::from(world);
        if let Some(aimed) = if_regular(|regular| self.regular_aimed(&affine, regular)) {
            return aimed.into();
        }
        match self.careful_turn(&affine, unflattened) {
            Some(turn) => turned(&affine, &turn.into()).into(),
            None => world,
        }
    }

    /// Within the limit, if there is one.
    #[inline(always)]
    pub fn aimed_within_any(
        &self,
        limit: Option<&Limit>,
        world: Matrix,
        unflattened: impl Fn() -> Mat3A,
    ) -> Matrix {
        match limit {
            None => self.aimed(world, unflattened),
            Some(limit) => self.aimed_within(limit, world, unflattened),
        }
    }

    /// As [`aimed`](Self::aimed), but no further than `limit` lets it turn.
    pub fn aimed_within(
        &self,
        limit: &Limit,
        world: Matrix,
        unflattened: impl Fn() -> Mat3A,
    ) -> Matrix {
        let affine = Affine::from(world);
        if let Some(aimed) =
            if_regular(|regular| self.regular_aimed_within(limit, &affine, regular))
        {
            return aimed.into();
        }
        let aimed = match limit {
            Limit::Hinge(hinge) => self.on_hinge(hinge, &world, unflattened),
            Limit::Cone(cone) => self.in_cone(cone, &world, unflattened),
        };
        aimed.unwrap_or(world)
    }

    fn on_hinge(
        &self,
        hinge: &Hinge,
        world: &Matrix,
        unflattened: impl Fn() -> Mat3A,
    ) -> Option<Matrix> {
        let plane = hinge.plane(&world.axes());
        let plane = plane.or_else(|| hinge.plane(&unflattened()))?;
        let offset = Vec3A::from(self.target) - world.translation();
        let turn = hinge.turn(&plane, offset, self.noise_on_hinge());
        Some(turned(&Affine::from(*world), &turn.into()).into())
    }

    fn in_cone(
        &self,
        cone: &Cone,
        world: &Matrix,
        unflattened: impl Fn() -> Mat3A,
    ) -> Option<Matrix> {
        let offset = if_regular(|regular| self.offset(&(*world).into(), regular))?;
        let own_axes = |axes: Mat3A| {
            let (pointing, top) = self.directions(&axes.into());
            axes_unless_flat(pointing.into(), top.into())
        };
        let own = own_axes(world.axes()).or_else(|| own_axes(unflattened()))?;
        let Some(edge) = cone.nearest_on_edge(&own, offset.into()) else {
            return Some(self.aimed(*world, unflattened));
        };
        // At the origin, so that the direction keeps its digits.
        let position = world.translation();
        let sight = Self {
            target: edge.into(),
            ..*self
        };
        Some(
            sight
                .aimed(world.shifted(-position), unflattened)
                .shifted(position),
        )
    }

    /// For an object that is flat or of extreme size, or whose target is at a pole. `None` if there
    /// is no direction to turn from, or none to turn to.
    #[cold]
    fn careful_turn(
        &self,
        world: &Affine<f32>,
        unflattened: impl FnOnce() -> Mat3A,
    ) -> Option<Mat3A> {
        let offset = Vec3A::from(if_regular(|regular| self.offset(world, regular))?);
        if !offset.is_finite() {
            return None;
        }
        let (mut pointing, mut top) = self.directions(&world.axes);
        let mut own = axes_unless_flat(pointing.into(), top.into());
        if own.is_none() {
            (pointing, top) = self.directions(&unflattened().into());
            own = axes_from(pointing.into(), top.into());
        }
        if let Some(up) = self.up(top)
            && let Some(wanted) = axes_from(offset, up.into())
            && let Some(own) = own
        {
            return Some(wanted * own.transpose());
        }
        shortest_turn(pointing.into(), offset, top.into())
    }
}
