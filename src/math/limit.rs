//! Keeping a turn within a hinge's angles, or within a cone.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use glam::{Mat3A, Vec2, Vec3A, Vec4};

use super::geometry::{Axes, Triple, load_four};
use super::rotation::{FLAT, MODERATE, axes_from, axes_unless_flat, regular_axes, unit};
use super::simd::{Lanes, Mask, Vector};

/// The limit of an aim, with its sines taken.
#[derive(Clone, Copy)]
pub(crate) enum Limit<F = f32> {
    Hinge(Hinge<F>),
    Cone(Cone<F>),
}

impl Limit {
    /// Its numbers, as [`Hinge::load`] and [`Cone::load`] take them.
    #[inline(always)]
    pub fn packed(&self) -> [Vec4; 3] {
        let four = |[a, b]: [f32; 2], [c, d]: [f32; 2]| Vec4::new(a, b, c, d);
        let padded = |Triple { x, y, z }| Vec4::new(x, y, z, 0.0);
        match self {
            Self::Cone(cone) => [four(cone.edge, [0.0; 2]), Vec4::ZERO, Vec4::ZERO],
            Self::Hinge(hinge) => [
                four(hinge.spread.edge, hinge.middle),
                padded(hinge.ahead),
                padded(hinge.aside),
            ],
        }
    }
}

/// The cosine and the sine of an angle.
fn direction_at(angle: f64) -> [f32; 2] {
    let (sine, cosine) = libm::sincos(angle);
    [cosine as f32, sine as f32]
}

/// [`unit`], for a vector of moderate length.
#[inline(always)]
fn regular_unit<F: Lanes>(vector: Triple<F>, regular: &mut Mask) -> Triple<F> {
    let square = vector.length_squared();
    *regular &= square.within(MODERATE);
    vector / square.sqrt()
}

/// The directions within some angle of a middle one.
#[derive(Clone, Copy)]
pub(crate) struct Cone<F = f32> {
    /// The cosine and the sine of that angle, which is at most half a turn.
    edge: [F; 2],
}

impl Cone {
    pub fn new(angle: f64) -> Self {
        let edge = match angle < PI {
            true => direction_at(angle),
            false => Vec2::NEG_X.into(),
        };
        Self { edge }
    }

    /// The direction on its edge that is nearest to `wanted`, or `None` if that is inside. The
    /// cone's middle is the Z of `axes`.
    pub fn nearest_on_edge(&self, axes: &Mat3A, wanted: Vec3A) -> Option<Vec3A> {
        let (excess, edge) = self.excess_and_edge(&(*axes).into(), unit(wanted)?.into());
        (excess > 0.0).then(|| edge.into())
    }
}

impl<F: Lanes> Cone<F> {
    /// Above zero unless it holds a direction with this cosine to its middle and this sine, which
    /// is not negative.
    #[inline(always)]
    fn excess(&self, cosine: F, sine: F) -> F {
        let behind = (-cosine).lesser(self.edge[0]);
        behind.greater(sine * self.edge[0] - cosine * self.edge[1])
    }

    /// `wanted` has length 1.
    #[inline(always)]
    fn excess_and_edge(&self, axes: &Axes<F>, wanted: Triple<F>) -> (F, Triple<F>) {
        let Triple { x, y, z } = axes.transposed().apply(wanted);
        let sine = (x * x + y * y).sqrt();
        // Right behind, every side is as near, and a head would turn rather than tip over.
        let side_x = x.splat(FLAT).if_below(sine, x / sine, x.splat(1.0));
        let side_y = x.splat(FLAT).if_below(sine, y / sine, x.splat(0.0));
        let edge = Triple::new(side_x * self.edge[1], side_y * self.edge[1], self.edge[0]);
        (self.excess(z, sine), axes.apply(edge))
    }

    /// What [`nearest_on_edge`](Cone::nearest_on_edge) gives, or else `wanted`.
    #[inline(always)]
    pub fn regular_nearest(
        &self,
        axes: &Axes<F>,
        wanted: Triple<F>,
        regular: &mut Mask,
    ) -> Triple<F> {
        let (excess, edge) = self.excess_and_edge(axes, regular_unit(wanted, regular));
        Triple::if_below(excess.splat(0.0), excess, edge, wanted)
    }
}

impl<V: Vector> Cone<V> {
    /// The first of `limits`, one to a lane.
    #[inline(always)]
    pub fn load(zero: V, limits: &[[Vec4; 3]]) -> Self {
        let [cosine, sine, _, _] = load_four(zero, |lane| limits[lane][0]);
        Self {
            edge: [cosine, sine],
        }
    }
}

/// Turns about one of an object's own axes.
#[derive(Clone, Copy)]
pub(crate) struct Hinge<F = f32> {
    /// In the object's axes, across the hinge: where it points, and a quarter turn on from there.
    ahead: Triple<F>,
    aside: Triple<F>,
    /// The angles that it may take are those of `spread` about this one.
    middle: [F; 2],
    spread: Cone<F>,
}

impl Hinge {
    /// `None` if the object points along the hinge, and so could not turn toward anything.
    pub fn new(axis: Vec3A, pointing: Vec3A, angles: &RangeInclusive<f32>) -> Option<Self> {
        let axes = axes_from(axis, pointing)?;
        let (least, most) = (f64::from(*angles.start()), f64::from(*angles.end()));
        Some(Self {
            ahead: axes.y_axis.into(),
            aside: (-axes.x_axis).into(),
            middle: direction_at((least + most) / 2.0),
            spread: Cone::new((most - least) / 2.0),
        })
    }

    /// For an object with these axes: a rotation whose Z is ahead and whose Y is aside. It is made
    /// of those two, so a mirror reverses the hinge, and a sprite needs no depth.
    pub fn plane(&self, axes: &Mat3A) -> Option<Mat3A> {
        let axes = Axes::from(*axes);
        axes_unless_flat(axes.apply(self.ahead).into(), axes.apply(self.aside).into())
    }

    /// The turn within `plane` toward `offset`, each of whose numbers may be off by `noise`.
    pub fn turn(&self, plane: &Mat3A, offset: Vec3A, noise: f32) -> Mat3A {
        let plane = Axes::from(*plane);
        let mut is_off_axis = f32::ALL;
        let across = across_hinge(&plane, offset.into(), noise, &mut is_off_axis);
        let wanted = unit(across.into()).filter(|_| is_off_axis != 0);
        self.turn_to(&plane, wanted.unwrap_or(Vec3A::Z).into())
            .into()
    }
}

/// The Y and Z of `offset` in `plane`. It is regular unless rounding alone could have made them.
#[inline(always)]
fn across_hinge<F: Lanes>(
    plane: &Axes<F>,
    offset: Triple<F>,
    noise: F,
    regular: &mut Mask,
) -> Triple<F> {
    let mut across = plane.transposed().apply(offset);
    across.x = noise.splat(0.0);
    *regular &= (noise + noise.splat(FLAT) * offset.extent()).below(across.extent());
    across
}

impl<F: Lanes> Hinge<F> {
    /// [`turn`](Hinge::turn), in the [`plane`](Hinge::plane) of these axes.
    #[inline(always)]
    pub fn regular_turn(
        &self,
        axes: &Axes<F>,
        offset: Triple<F>,
        noise: F,
        regular: &mut Mask,
    ) -> Axes<F> {
        let plane = regular_axes(axes.apply(self.ahead), axes.apply(self.aside), regular);
        let across = across_hinge(&plane, offset, noise, regular);
        self.turn_to(&plane, regular_unit(across, regular))
    }

    /// `wanted` is in the axes of `plane`, and has length 1 and no X.
    #[inline(always)]
    fn turn_to(&self, plane: &Axes<F>, wanted: Triple<F>) -> Axes<F> {
        let [cosine, sine] = self.allowed([wanted.z, wanted.y]);
        let turned = Axes::new(
            plane.x,
            plane.y * cosine - plane.z * sine,
            plane.z * cosine + plane.y * sine,
        );
        turned.times(&plane.transposed())
    }

    /// Both are a cosine and a sine.
    #[inline(always)]
    fn allowed(&self, wanted: [F; 2]) -> [F; 2] {
        let Self { middle, spread, .. } = self;
        let cosine = middle[0] * wanted[0] + middle[1] * wanted[1];
        let sine = middle[0] * wanted[1] - middle[1] * wanted[0];
        let excess = spread.excess(cosine, sine.abs());
        let zero = sine.splat(0.0);
        let aside = sine.if_below(zero, -spread.edge[1], spread.edge[1]);
        let stop_cosine = middle[0] * spread.edge[0] - middle[1] * aside;
        let stop_sine = middle[1] * spread.edge[0] + middle[0] * aside;
        [
            zero.if_below(excess, stop_cosine, wanted[0]),
            zero.if_below(excess, stop_sine, wanted[1]),
        ]
    }
}

impl<V: Vector> Hinge<V> {
    /// The first of `limits`, one to a lane.
    #[inline(always)]
    pub fn load(zero: V, limits: &[[Vec4; 3]]) -> Self {
        let [_, _, cosine, sine] = load_four(zero, |lane| limits[lane][0]);
        let ahead = load_four(zero, |lane| limits[lane][1]);
        let aside = load_four(zero, |lane| limits[lane][2]);
        Self {
            ahead: Triple::new(ahead[0], ahead[1], ahead[2]),
            aside: Triple::new(aside[0], aside[1], aside[2]),
            middle: [cosine, sine],
            spread: Cone::load(zero, limits),
        }
    }
}
