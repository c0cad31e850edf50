//! Which bones deform a mesh.

use glam::Affine3A;

use crate::values::error::{Error, Result, check_limit};
use crate::values::limits::MAX_BONES;
use crate::values::matrix::Matrix;

/// The joints of a skinned mesh, in the order that its vertices count them.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    bones: Vec<usize>,
    inverse_binds: Vec<Matrix>,
}

impl Skin {
    /// From each joint's bone index and inverse bind matrix. Fails if a matrix is not finite, or
    /// past 65,536 joints.
    pub fn new(joints: impl IntoIterator<Item = (usize, Affine3A)>) -> Result<Self> {
        let joints = joints
            .into_iter()
            .take(MAX_BONES + 1)
            .map(|(bone, matrix)| (bone, Matrix::from(matrix)));
        let (bones, inverse_binds): (Vec<_>, Vec<_>) = joints.unzip();
        check_limit("joints", MAX_BONES, bones.len())?;
        match inverse_binds.iter().position(|matrix| !matrix.is_finite()) {
            Some(joint) => Err(Error::not_finite(
                None,
                format!("the inverse bind matrix of joint {joint}"),
            )),
            None => Ok(Self {
                bones,
                inverse_binds,
            }),
        }
    }

    /// The bone index of each joint.
    pub fn bones(&self) -> &[usize] {
        &self.bones
    }

    pub(crate) fn inverse_binds(&self) -> &[Matrix] {
        &self.inverse_binds
    }
}
