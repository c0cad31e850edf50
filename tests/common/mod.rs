//! Short ways to write scenes and expectations. Angles are in degrees.
#![allow(dead_code, reason = "each test crate uses its own part")]

pub mod body;
mod bone_dice;
pub mod calls;
mod dice;

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::{Binder, ObjectId, Place, Scene, Skeleton, Transform};

pub type Test = Result<(), Box<dyn std::error::Error>>;

pub const ORIGIN: Transform = Transform::IDENTITY;

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

pub fn scaled(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_scale(Vec3::new(x, y, z))
}

pub fn rx(degrees: f32) -> Quat {
    Quat::from_rotation_x(degrees.to_radians())
}

pub fn ry(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

pub fn rz(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

pub fn spawn<const N: usize>(scene: &mut Scene) -> [ObjectId; N] {
    [(); N].map(|()| scene.spawn(ORIGIN).unwrap())
}

/// A new object on a binder.
pub fn attach(scene: &mut Scene, binder: Binder, offset: Transform) -> ObjectId {
    let object = scene.spawn(ORIGIN).unwrap();
    scene.bind(object, binder, Place::At(offset)).unwrap();
    object
}

/// Each bone hangs from the one before.
pub fn limb(bones: &[(&str, Transform)]) -> Skeleton {
    let builder = bones
        .iter()
        .enumerate()
        .fold(Skeleton::builder(), |builder, (index, &(name, rest))| {
            builder.bone_by_index(name, index.checked_sub(1), rest)
        });
    builder.build().unwrap()
}

pub fn character(scene: &mut Scene, place: Transform, skeleton: &Skeleton) -> ObjectId {
    let object = scene.spawn(place).unwrap();
    scene.set_skeleton(object, skeleton).unwrap();
    object
}

#[track_caller]
pub fn assert_near(got: impl Into<Vec3>, want: [f32; 3]) {
    let got = got.into();
    assert!(got.abs_diff_eq(want.into(), 1e-4), "{got} is not {want:?}");
}

#[track_caller]
pub fn assert_same(got: Affine3A, want: impl Into<Affine3A>) {
    let want = want.into();
    assert!(got.abs_diff_eq(want, 1e-4), "{got} is not {want}");
}

/// Checks that an update would change no bit, too.
#[track_caller]
pub fn world(scene: &Scene, object: ObjectId) -> Affine3A {
    let (fresh, mut updated) = (scene.world(object).unwrap(), scene.clone());
    updated.update();
    assert_eq!(bits(fresh), bits(updated.world(object).unwrap()));
    fresh
}

#[track_caller]
pub fn assert_at(scene: &Scene, object: ObjectId, want: [f32; 3]) {
    assert_near(world(scene, object).translation, want);
}

/// Where an object is part of the way through the step. Checks that an update would change no bit, too.
#[track_caller]
pub fn frame_of(scene: &Scene, fraction: f32, object: ObjectId) -> Affine3A {
    let read = |scene: &Scene| scene.between(fraction).unwrap().world(object).unwrap();
    let (fresh, mut updated) = (read(scene), scene.clone());
    updated.update();
    assert_eq!(bits(fresh), bits(read(&updated)));
    fresh
}

/// The bits of every object and bone at the start of the step, within it, and now.
pub fn history(scene: &Scene) -> Vec<[u32; 12]> {
    let mut all = Vec::new();
    for id in scene.objects() {
        all.extend([scene.previous_world(id).unwrap(), scene.world(id).unwrap()]);
    }
    for fraction in [0.0, 0.3, 1.0] {
        let frame = scene.between(fraction).unwrap();
        for id in scene.objects() {
            all.push(frame.world(id).unwrap());
            all.extend(frame.bone_worlds(id).into_iter().flatten());
        }
    }
    all.into_iter().map(bits).collect()
}

pub fn bits(affine: Affine3A) -> [u32; 12] {
    affine
        .to_cols_array()
        .map(|number| if number.is_nan() { 0 } else { number.to_bits() })
}

pub fn sorted(ids: impl IntoIterator<Item = ObjectId>) -> Vec<ObjectId> {
    let mut ids: Vec<_> = ids.into_iter().collect();
    ids.sort();
    ids
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, impl std::fmt::Display>, parts: &[&str]) {
    let Err(error) = result else {
        panic!("no error, where one should say {parts:?}")
    };
    let message = error.to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{message:?} does not say {parts:?}"
    );
    assert!(!message.contains('\n'));
}

/// The same JSON as editors leave it: with a byte order mark and CRLF, with keys in either order, and
/// with whole numbers written `1`, `1.0` or `1e0`.
pub fn edited(json: &serde_json::Value) -> Vec<String> {
    fn write(json: &serde_json::Value, suffix: &str, reverse: bool) -> String {
        use serde_json::Value::{Array, Number, Object, String};
        match json {
            Number(number) if !number.is_f64() => format!("{number}{suffix}"),
            Array(items) => {
                format!(
                    "[{}]",
                    items
                        .iter()
                        .map(|item| write(item, suffix, reverse))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Object(fields) => {
                let mut fields: Vec<_> = fields
                    .iter()
                    .map(|(key, value)| {
                        format!("{}: {}", String(key.clone()), write(value, suffix, reverse))
                    })
                    .collect();
                reverse.then(|| fields.reverse());
                format!("{{\n\t{}\n}}", fields.join(",\n\t"))
            }
            other => other.to_string(),
        }
    }
    let forms = [("", false), (".0", true), ("e0", false)]
        .map(|(suffix, reverse)| write(json, suffix, reverse));
    forms
        .iter()
        .cloned()
        .chain(
            forms
                .iter()
                .map(|text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))),
        )
        .collect()
}

pub fn random_rotation(rng: &mut fastrand::Rng) -> Quat {
    let in_ball =
        std::iter::repeat_with(|| Quat::from_array([(); 4].map(|()| rng.f32() * 2.0 - 1.0)));
    in_ball
        .into_iter()
        .find(|quat| (0.1..1.0).contains(&quat.length()))
        .unwrap()
        .normalize()
}

/// The turn from one rotation to the other.
pub fn degrees_between(a: Affine3A, b: Affine3A) -> f32 {
    let [a, b] = [a, b].map(|affine| {
        Transform::from_affine(affine)
            .rotation
            .as_dquat()
            .normalize()
    });
    a.angle_between(b).to_degrees() as f32
}
