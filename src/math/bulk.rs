//! Checking and converting many transforms, one to each lane of a vector.

use glam::{Vec3Swizzles, Vec4};

use super::geometry::{Affine, Triple};
use super::matrix::Matrix;
use super::quaternion::Quaternion;
use super::simd::{Vector, Wide};
use super::transform::{Transform, USABLE};

/// Fails with the index of the first transform that gives no finite matrix.
#[inline(always)]
pub(crate) fn check(wide: Option<Wide>, transforms: &[Transform]) -> Result<(), usize> {
    let is_plainly_sound = match wide {
        Some(wide) if transforms.len() >= 8 => screen(wide, transforms),
        _ if transforms.len() >= 4 => screen(Vec4::ZERO, transforms),
        _ => false,
    };
    if is_plainly_sound {
        Ok(())
    } else {
        check_each(transforms)
    }
}

#[inline(never)]
fn check_each(transforms: &[Transform]) -> Result<(), usize> {
    let bad = transforms
        .iter()
        .position(|transform| !Matrix::from(transform).is_finite());
    bad.map_or(Ok(()), Err)
}

/// Calls `store` with each transform, its index and its matrix. They must have passed [`check`].
/// It goes in order, except that the last few may come twice.
#[inline(always)]
pub(crate) fn convert(
    wide: Option<Wide>,
    transforms: &[Transform],
    mut store: impl FnMut(usize, &Transform, Matrix),
) {
    match wide {
        Some(wide) if transforms.len() >= 8 => convert_blocks(wide, transforms, store),
        _ if transforms.len() >= 4 => convert_blocks(Vec4::ZERO, transforms, store),
        _ => {
            for (index, transform) in transforms.iter().enumerate() {
                store(index, transform, transform.into());
            }
        }
    }
}

/// The starts of blocks that fill a vector. The last overlaps its neighbour rather than fall short.
#[inline(always)]
fn blocks<V: Vector>(count: usize) -> impl Iterator<Item = usize> {
    let lanes = V::COUNT;
    (0..count.div_ceil(lanes)).map(move |block| (block * lanes).min(count - lanes))
}

/// Of one block: the rotations, the translations with the X scale, and the other two scales twice.
#[inline(always)]
fn load<V: Vector>(zero: V, block: &[Transform]) -> [[V; 4]; 3] {
    let block = &block[..V::COUNT];
    let mut fields = [[zero; 4]; 3];
    for lane in 0..4 {
        let of = |group: usize| &block[4 * group + lane];
        fields[0][lane] = zero.pack(|group| of(group).rotation.into());
        fields[1][lane] = zero.pack(|group| of(group).translation.extend(of(group).scale.x));
        fields[2][lane] = zero.pack(|group| of(group).scale.yzyz());
    }
    fields
}

/// Whether all are far from any limit. If not, they may still be sound.
#[inline(always)]
fn screen<V: Vector>(zero: V, transforms: &[Transform]) -> bool {
    let mut size = zero;
    let mut shortest = zero.splat(1.0);
    for start in blocks::<V>(transforms.len()) {
        let [rotations, [a, b, c, d], [e, f, g, h]] = load(zero, &transforms[start..]);
        let fronts = (a.abs() + b.abs()) + (c.abs() + d.abs());
        let backs = (e.abs() + f.abs()) + (g.abs() + h.abs());
        let quat = Quaternion(V::transpose(rotations));
        let length = quat.dot(quat);
        size = size + (fronts + backs + length);
        shortest = shortest.lesser(length);
    }
    (0..V::GROUPS).all(|group| {
        // A NaN anywhere has reached the sum, and fails this.
        size.group(group).cmplt(Vec4::splat(*USABLE.end())).all()
            && shortest.group(group).min_element() >= *USABLE.start()
    })
}

#[inline(always)]
fn convert_blocks<V: Vector>(
    zero: V,
    transforms: &[Transform],
    mut store: impl FnMut(usize, &Transform, Matrix),
) {
    for start in blocks::<V>(transforms.len()) {
        let [rotations, fronts, backs] = load(zero, &transforms[start..]);
        let ([tx, ty, tz, sx], [sy, sz, _, _]) = (V::transpose(fronts), V::transpose(backs));
        let rotation = Quaternion(V::transpose(rotations)).rotation();
        let affine = Affine {
            axes: rotation.scaled(Triple::new(sx, sy, sz)),
            translation: Triple::new(tx, ty, tz),
        };
        let block = &transforms[start..][..V::COUNT];
        affine.unpack(
            #[inline(always)]
            |lane, matrix| store(start + lane, &block[lane], matrix),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_gives_the_same_bits_and_finds_the_same_faults() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut four = || Vec4::from_array([(); 4].map(|()| rng.f32() * 4.0 - 2.0));
        for count in 1..20 {
            let random = |_| Transform {
                rotation: glam::Quat::from_vec4(four()),
                translation: four().truncate(),
                scale: four().truncate(),
            };
            let transforms: Vec<_> = (0..count).map(random).collect();
            for wide in [None, crate::math::simd::vectorised(|wide| wide)] {
                let mut matrices = vec![Matrix::IDENTITY; count];
                convert(wide, &transforms, |index, _, matrix| {
                    matrices[index] = matrix
                });
                assert!(
                    matrices
                        .iter()
                        .zip(&transforms)
                        .all(|(matrix, transform)| matrix.same_bits(&transform.into()))
                );
                assert!(matrices.windows(2).all(|pair| {
                    pair[0]
                        .times(wide, &pair[1])
                        .same_bits(&(&pair[0] * &pair[1]))
                }));
                assert_eq!(check(wide, &transforms), Ok(()));
                for index in 0..count {
                    let mut spoiled = transforms.clone();
                    spoiled[index].scale[index % 3] = 0.0;
                    assert_eq!(check(wide, &spoiled), Ok(()));
                    spoiled[index].rotation *= [0.0, 1e20, f32::NAN][index % 3];
                    assert_eq!(check(wide, &spoiled), Err(index));
                }
            }
        }
    }
}
