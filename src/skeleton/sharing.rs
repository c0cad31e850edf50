//! Which bones of clothing stand on which bones of its wearer.

use super::Skeleton;
use super::shape::ROOT;
use crate::math::matrix::Matrix;

/// Where one bone of clothing stands.
#[derive(Clone, Copy)]
pub(crate) struct SharedBone {
    /// The wearer's bone.
    pub theirs: usize,
    /// From there to this bone, unless they are in one place.
    pub offset: Option<Matrix>,
}

impl SharedBone {
    /// Where the bone is, if the wearer's is here.
    #[inline(always)]
    pub fn place(&self, theirs: &Matrix) -> Matrix {
        self.offset
            .as_ref()
            .map_or(*theirs, |offset| theirs * offset)
    }
}

/// For each bone of clothing, how far it is from where sharing alone would put it. Empty for none.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Fit(pub Vec<Option<Matrix>>);

impl Fit {
    /// The same fit, for clothing whose skeleton is replaced.
    pub fn moved_over(&self, old: &Skeleton, new: &Skeleton) -> Self {
        if self.0.is_empty() {
            return Self::default();
        }
        let of_bone = |bone: usize| {
            let before = matching_bone(new, bone, old)?;
            let offset = self.0[before]?;
            let units = old.rest_scale(before) / new.rest_scale(bone);
            let converted = offset.shifted(offset.translation() * (units - 1.0));
            converted.is_finite().then_some(converted)
        };
        Self((0..new.bone_count()).map(of_bone).collect())
    }
}

/// The bone of `other`, never a socket, that goes by the name of `bone`.
pub(crate) fn matching_bone(own: &Skeleton, bone: usize, other: &Skeleton) -> Option<usize> {
    own.counterpart(bone, other)
        .filter(|&theirs| theirs < other.bone_count())
}

/// Whether a match is between parts of a body, and not between two wrappers.
fn is_real(own: &Skeleton, bone: usize, wearer: &Skeleton, theirs: usize) -> bool {
    !(own.is_wrapper(bone) && wearer.is_wrapper(theirs))
}

/// If the two have no part of a body in common: the bones of `own` that found no match.
pub(crate) fn mismatch(own: &Skeleton, wearer: &Skeleton) -> Option<Vec<usize>> {
    let mut unmatched = Vec::new();
    for bone in 0..own.bone_count() {
        match matching_bone(own, bone, wearer) {
            Some(theirs) if is_real(own, bone, wearer, theirs) => return None,
            Some(_) => {}
            None => unmatched.push(bone),
        }
    }
    (!unmatched.is_empty() || own.bone_count() == 0).then_some(unmatched)
}

/// For each bone of `own`, where it stands, or `None` if it follows its parent. With
/// `converts_units`, a bone keeps the size that its own rest pose gives it.
pub(crate) fn shared_bones(
    own: &Skeleton,
    wearer: &Skeleton,
    converts_units: bool,
    fit: &Fit,
) -> Box<[Option<SharedBone>]> {
    let by_name = |bone: usize| {
        let theirs = matching_bone(own, bone, wearer)?;
        let units = own.rest_scale(bone) / wearer.rest_scale(theirs);
        let offset = (converts_units && units != 1.0).then(|| Matrix::IDENTITY.resized(units));
        Some(SharedBone { theirs, offset })
    };
    let mut shared: Box<[_]> = (0..own.bone_count()).map(by_name).collect();
    carry_bones_above(own, wearer, &mut shared);
    for (shared, fit) in shared.iter_mut().zip(&fit.0) {
        if let (Some(shared), Some(fit)) = (shared, fit) {
            shared.offset = Some(shared.offset.map_or(*fit, |offset| &offset * fit));
        }
    }
    shared
}

/// Fixes the bones above the first shared ones to those, as they rest: a gun to its hand. A bone
/// above several goes with the nearest, and among those with the first by name.
fn carry_bones_above(own: &Skeleton, wearer: &Skeleton, shared: &mut [Option<SharedBone>]) {
    let order = &own.0.shape.order;
    // For each bone that goes with a real match: how far above that it is, and the match's name.
    let mut carriers = vec![None; shared.len()];
    let mut is_below_match = vec![false; shared.len()];
    for &(bone, parent) in order {
        let (bone, parent) = (bone as usize, parent as usize);
        if shared[bone].is_some_and(|on| is_real(own, bone, wearer, on.theirs)) {
            carriers[bone] = Some((0, &own.names()[bone]));
        }
        is_below_match[bone] =
            parent != ROOT as usize && (is_below_match[parent] || carriers[parent].is_some());
    }
    for &(bone, parent) in order.iter().rev() {
        let (bone, parent) = (bone as usize, parent as usize);
        if parent == ROOT as usize || is_below_match[bone] {
            continue;
        }
        let (Some((steps, name)), Some(below)) = (carriers[bone], shared[bone]) else {
            continue;
        };
        let candidate = (steps + 1, name);
        let is_better = match carriers[parent] {
            Some(best) => candidate < best,
            None => shared[parent].is_none(),
        };
        let rest = Matrix::from(&own.rest_pose()[bone]).unflattened();
        if is_better && let Some(upward) = rest.inverse() {
            let offset = Some(below.offset.map_or(upward, |offset| &offset * &upward));
            shared[parent] = Some(SharedBone { offset, ..below });
            carriers[parent] = Some(candidate);
        }
    }
}
