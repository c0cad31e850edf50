//! A character with two arms and a head, and a rifle for him.

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::*;

use super::{ORIGIN, at, bits, character, ry};

/// Where the left arm begins, on a character at the origin. Each of its two bones is 0.3 long.
pub const SHOULDER: Vec3 = Vec3::new(-0.2, 1.4, 0.0);

/// In a T pose, facing -Z. Its numbers are in `unit`s, and it has the same size in any.
pub fn body_in(unit: f32) -> Skeleton {
    let at = |x: f32, y: f32| at(x / unit, y / unit, 0.0);
    let mut builder = Skeleton::builder()
        .bone("Armature", None, Transform::from_scale(Vec3::splat(unit)))
        .bone("hips", Some("Armature"), at(0.0, 1.0))
        .bone("chest", Some("hips"), at(0.0, 0.4))
        .bone("head", Some("chest"), at(0.0, 0.2));
    for (side, sign) in [("l", -1.0), ("r", 1.0)] {
        let [arm, forearm, hand] = ["arm", "forearm", "hand"].map(|bone| format!("{bone}.{side}"));
        builder = builder
            .bone(&arm, Some("chest"), at(0.2 * sign, 0.0))
            .bone(&forearm, Some(&arm), at(0.3 * sign, 0.0))
            .bone(&hand, Some(&forearm), at(0.3 * sign, 0.0));
    }
    builder
        .socket("palm", "hand.l", at(-0.1, 0.0))
        .build()
        .unwrap()
}

pub fn body() -> Skeleton {
    body_in(1.0)
}

pub fn rifle() -> Skeleton {
    let stock = Skeleton::builder().bone("stock", None, ORIGIN);
    stock
        .socket("foregrip", "stock", at(-0.1, 0.05, 0.0))
        .build()
        .unwrap()
}

/// Gives a bone this rotation, where it rests.
pub fn turn(scene: &mut Scene, object: ObjectId, bone: &str, rotation: Quat) {
    let skeleton = scene.skeleton(object).unwrap().unwrap();
    let rest = skeleton.rest_pose()[skeleton.find(bone).unwrap()];
    scene
        .set_bone(object, bone, rest.with_rotation(rotation))
        .unwrap();
}

/// A hero, and the rifle that hangs on his right hand and that his left hand holds. The grip is in
/// reach while the right arm is turned by 100 to 150 degrees about Y.
pub fn rifleman(scene: &mut Scene, place: Transform, body: &Skeleton) -> Result<[ObjectId; 2]> {
    let hero = character(scene, place, body);
    let rifle = character(scene, ORIGIN, &rifle());
    turn(scene, hero, "arm.r", ry(120.0));
    scene.bind(rifle, Binder::to(hero).bone("hand.r"), Place::Snap)?;
    scene.bind_bone(hero, "hand.l", BoneBinder::reach((rifle, "foregrip")))?;
    Ok([hero, rifle])
}

/// Checks that an update would change no bit, too.
#[track_caller]
pub fn bone(scene: &Scene, object: ObjectId, bone: &str) -> Affine3A {
    let (fresh, mut updated) = (scene.bone_world(object, bone).unwrap(), scene.clone());
    updated.update();
    updated.check_invariants();
    assert_eq!(bits(fresh), bits(updated.bone_world(object, bone).unwrap()));
    fresh
}

/// Where a [`bone`] is.
#[track_caller]
pub fn joint(scene: &Scene, object: ObjectId, name: &str) -> Vec3 {
    bone(scene, object, name).translation.into()
}

#[track_caller]
pub fn assert_holds(scene: &Scene, hero: ObjectId, rifle: ObjectId) {
    super::assert_near(
        joint(scene, hero, "hand.l"),
        joint(scene, rifle, "foregrip").into(),
    );
}

/// For each binder on the object's bones, whether it is active.
pub fn active(scene: &Scene, object: ObjectId) -> Vec<bool> {
    let binders = scene.bone_binders(object).unwrap();
    binders.map(|bound| bound.is_active).collect()
}
