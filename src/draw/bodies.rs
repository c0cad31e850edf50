//! Where skinned meshes are. That is where their joints are, however far from their object.

use glam::Vec3A;
use rustc_hash::FxHashMap;

use crate::math::matrix::Matrix;
use crate::scene::Places;
use crate::skeleton::Skin;
use crate::store::Row;

/// An object as it is culled and sorted.
#[derive(Clone, Copy)]
pub(super) struct Body {
    /// Its world transform, moved as far as its joints have moved from their rest pose.
    pub world: Matrix,
    /// The middle of its joints.
    pub centre: Vec3A,
    /// From the camera to the nearest of them.
    pub distance: f32,
    /// Whether it is that of the object's own skin, and not of a part that it poses.
    is_own: bool,
}

#[derive(Clone, Default)]
pub(super) struct Bodies {
    /// Of each object with a skin, and of each that poses some: a model is where its parts are.
    by_row: FxHashMap<Row, Body>,
    points: Vec<Vec3A>,
}

impl Bodies {
    /// Measures every skin of the scene.
    pub fn begin(&mut self, places: Places, camera: Vec3A) {
        let scene = places.scene;
        self.by_row.clear();
        // The parts of a model come together, and mostly have one skin.
        let mut last: Option<(Row, &Skin, Body)> = None;
        for (row, skin) in scene.skins.iter() {
            let poser = scene.poser_of(row).unwrap_or(row);
            let known =
                last.filter(|known| known.0 == poser && known.1.address() == skin.address());
            let Some(body) = known
                .map(|known| known.2)
                .or_else(|| self.measure(places, row, poser, skin, camera))
            else {
                continue;
            };
            last = Some((poser, skin, body));
            self.by_row.insert(row, body);
            let part = Body {
                is_own: false,
                ..body
            };
            let whole = self.by_row.entry(poser).or_insert(part);
            if !whole.is_own && part.is_before(whole) {
                *whole = part;
            }
        }
    }

    /// The body of an object that has a skin or poses one.
    #[inline]
    pub fn get(&self, row: Row) -> Option<&Body> {
        if self.by_row.is_empty() {
            None
        } else {
            self.by_row.get(&row)
        }
    }

    /// The body of an object's own skin.
    #[inline]
    pub fn own(&self, row: Row) -> Option<&Body> {
        self.get(row).filter(|body| body.is_own)
    }

    /// `None` if the skin has no joints, or they are not in the skeleton.
    fn measure(
        &mut self,
        places: Places,
        row: Row,
        poser: Row,
        skin: &Skin,
        camera: Vec3A,
    ) -> Option<Body> {
        let joints = places.joints(row, skin).ok()?;
        let world = places.world(poser);
        self.points.clear();
        let mut is_finite = true;
        let mut nearest = f32::INFINITY;
        for &bone in skin.bones() {
            let joint = joints.world(bone);
            is_finite &= joint.is_finite();
            nearest = nearest.min(joint.translation().distance_squared(camera));
            self.points.push(joint.translation());
        }
        let centre = middle(&mut self.points)?;

        let rest = skin.skeleton().rest_in_model_space();
        self.points.clear();
        self.points.extend(
            skin.bones()
                .iter()
                .map(|&bone| (&world * &rest[bone]).translation()),
        );
        let moved = if is_finite {
            centre - middle(&mut self.points)?
        } else {
            Vec3A::NAN
        };
        Some(Body {
            world: world.shifted(moved),
            centre,
            distance: nearest.sqrt(),
            is_own: true,
        })
    }
}

impl Body {
    /// Whether it is nearer to the camera. Ties go by position, so that no order of skins shows.
    fn is_before(&self, other: &Self) -> bool {
        (self.distance, self.centre.to_array()) < (other.distance, other.centre.to_array())
    }
}

/// The median along each axis. Rigs leave root and control joints behind, and a mean would lag with them.
fn middle(points: &mut [Vec3A]) -> Option<Vec3A> {
    let last = points.len().checked_sub(1)?;
    let along = |axis: usize| {
        let (_, low, above) =
            points.select_nth_unstable_by(last / 2, |a, b| a[axis].total_cmp(&b[axis]));
        let next = above.iter().map(|point| point[axis]).min_by(f32::total_cmp);
        next.filter(|_| last % 2 == 1)
            .map_or(low[axis], |high| 0.5 * low[axis] + 0.5 * high)
    };
    Some(Vec3A::from_array([0, 1, 2].map(along)))
}
