//! Checking and converting many transforms, one to each lane of a vector.

use glam::{Vec3Swizzles, Vec4};

use super::matrix::Matrix;
use super::transform::{Transform, USABLE, compose, length_squared};
use crate::math::simd::{Vector, Wide};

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
    let lanes = 4 * V::GROUPS;
    (0..count.div_ceil(lanes)).map(move |block| (block * lanes).min(count - lanes))
}

/// Of one block: the rotations, the translations with the X scale, and the other two scales twice.
#[inline(always)]
fn load<V: Vector>(zero: V, block: &[Transform]) -> [[V; 4]; 3] {
    let block = &block[..4 * V::GROUPS];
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
    let mut shortest = zero.pack(|_| Vec4::ONE);
    for start in blocks::<V>(transforms.len()) {
        let [rotations, [a, b, c, d], [e, f, g, h]] = load(zero, &transforms[start..]);
        let fronts = (a.abs() + b.abs()) + (c.abs() + d.abs());
        let backs = (e.abs() + f.abs()) + (g.abs() + h.abs());
        let length = length_squared(V::transpose(rotations));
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
    let one = zero.pack(|_| Vec4::ONE);
    for start in blocks::<V>(transforms.len()) {
        let [rotations, fronts, backs] = load(zero, &transforms[start..]);
        let ([tx, ty, tz, sx], [sy, sz, _, _]) = (V::transpose(fronts), V::transpose(backs));
        let [x, y, z] = compose(
            [tx, ty, tz],
            V::transpose(rotations),
            [sx, sy, sz],
            one,
            one + one,
        );
        // Left to see through the shuffles, the compiler redoes them lane by lane, at twice the cost.
        let rows = [V::transpose(x), V::transpose(y), V::transpose(z)];
        let [x, y, z] = std::hint::black_box(&rows);
        for group in 0..V::GROUPS {
            let matrix = |lane: usize| {
                Matrix([
                    x[lane].group(group),
                    y[lane].group(group),
                    z[lane].group(group),
                ])
            };
            let first = start + 4 * group;
            let four = &transforms[first..first + 4];
            store(first, &four[0], matrix(0));
            store(first + 1, &four[1], matrix(1));
            store(first + 2, &four[2], matrix(2));
            store(first + 3, &four[3], matrix(3));
        }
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
