//! Skins.

use glam::{Affine3A, Vec3A};

use super::accessor::{Reader, Usage};
use super::buffers::Unread;
use super::nodes::Nodes;
use super::schema::{self, item};
use crate::skeleton::Skin;

pub(super) fn read(
    index: usize,
    found: &schema::Skin,
    nodes: &Nodes,
    reader: &mut Reader,
) -> Result<Skin, Unread> {
    let place = format!("skins[{index}]");
    let mut bones = Vec::new();
    for &joint in &found.joints {
        let Some(bone) = *item(&nodes.bones, "node", joint, &place)? else {
            let cause = format!("joint node {} is not in the scene", joint.0);
            return Err(Unread::hidden(place, cause));
        };
        bones.push(bone);
    }
    let Some(accessor) = found.inverse_bind_matrices else {
        let joints = bones.into_iter().map(|bone| (bone, Affine3A::IDENTITY));
        return Ok(Skin::new(&nodes.skeleton, joints)?);
    };
    let numbers = reader.read(accessor, Usage::Matrices, &place)?;
    let matrices = numbers.as_chunks::<16>().0;
    if matrices.len() < bones.len() {
        let (joints, matrices) = (bones.len(), matrices.len());
        let cause = format!("it has {joints} joints but {matrices} inverse bind matrices");
        return Err(Unread::broken(place, cause));
    }
    let joints = bones.into_iter().zip(matrices.iter().map(affine));
    Ok(Skin::new(&nodes.skeleton, joints)?)
}

fn affine(columns: &[f32; 16]) -> Affine3A {
    let [x, y, z, w] = [0, 4, 8, 12].map(|at| Vec3A::from_slice(&columns[at..]));
    Affine3A::from_cols(x, y, z, w)
}
