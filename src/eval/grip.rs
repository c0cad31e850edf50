//! Holding an object by a bone or socket of its own.

use glam::{Affine3A, Mat3A, Vec3A};

use super::anchors::Anchors;
use super::place::rotation_in;
use crate::math::matrix::Matrix;
use crate::store::Row;

/// Where a grip is in its object's space, without its scale.
pub(super) struct Grip {
    rotation: Mat3A,
    position: Vec3A,
}

impl Grip {
    /// The reverse of [`matrix`](Self::matrix).
    #[inline(always)]
    pub fn of(matrix: &Matrix) -> Self {
        Self {
            rotation: matrix.axes(),
            position: matrix.translation(),
        }
    }

    pub fn matrix(&self) -> Matrix {
        let (matrix3, translation) = (self.rotation, self.position);
        Affine3A {
            matrix3,
            translation,
        }
        .into()
    }

    /// From the grip to the object's axes, at the grip's position.
    #[inline(always)]
    pub fn to_object_axes(&self) -> Matrix {
        let matrix3 = self.rotation.transpose();
        Affine3A {
            matrix3,
            ..Affine3A::IDENTITY
        }
        .into()
    }

    /// From there to the object.
    #[inline(always)]
    pub fn to_origin(&self) -> Matrix {
        Matrix::IDENTITY.shifted(-self.position)
    }
}

impl Anchors<'_> {
    pub fn grip(&self, row: Row, index: usize) -> Grip {
        let whole = self.in_model_space(row, index);
        let unflattened = Anchors {
            is_unflattened: true,
            ..*self
        };
        Grip {
            rotation: rotation_in(&whole, || unflattened.in_model_space(row, index)).into(),
            position: whole.translation(),
        }
    }

    /// Where the object's own pose puts a bone or socket, relative to the object.
    pub fn in_model_space(&self, row: Row, index: usize) -> Matrix {
        let pose = self.pose(row);
        pose.skeleton.locate(index, |bone| {
            let (mut below, mut next) = self.bone_local(pose, bone);
            while let Some(bone) = next {
                crate::work::count(1);
                let (local, parent) = self.bone_local(pose, bone);
                (below, next) = (&local * &below, parent);
            }
            below
        })
    }
}
