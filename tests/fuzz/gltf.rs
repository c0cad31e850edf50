//! Whatever loads must spawn, and every clip and skin must be usable, on another skeleton too.
#![no_main]

use std::sync::LazyLock;

use bindery::gltf::{Clip, Instance, Model};
use bindery::{Camera, DrawList, Pass, Scene, Skeleton, Transform};

/// A file may have thousands of clips, skins or parts. A few reach the same code, and are quick.
const FEW: usize = 8;

/// In centimetres, facing -Z, and without `chest`.
static HUMANOID: LazyLock<Skeleton> = LazyLock::new(|| {
    let up = Transform::from_xyz(0.0, 50.0, 0.0);
    let unit = Transform::from_scale([0.01; 3].into());
    let builder = Skeleton::builder()
        .bone("Armature", None, unit)
        .bone("hips", Some("Armature"), up)
        .bone("spine", Some("hips"), up)
        .bone("head", Some("spine"), up);
    builder.build().unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A GLB's lengths would spoil most mutations, so text may also carry its buffer after a zero byte.
    let (file, buffer) = match bytes.iter().position(|&byte| byte == 0) {
        Some(end) if !bytes.starts_with(b"glTF") => (&bytes[..end], &bytes[end + 1..]),
        _ => (bytes, bytes),
    };
    let Ok(model) = Model::from_bytes_with(file, |_| Ok(buffer.to_vec())) else {
        return;
    };
    let mut scene = Scene::new();
    let instance = model.spawn(&mut scene, Transform::IDENTITY).unwrap();
    for clip in (0..FEW).filter_map(|index| model.clip_at(index).ok()) {
        // Huge keys may overflow, and that is refused.
        scene.set_pose(instance.object, &play(clip)).ok();
        scene.update();
        carry_over(clip);
    }
    for skin in (0..FEW).filter_map(|index| model.skin(index).ok()) {
        let matrices = scene.skinning_matrices(instance.object, skin).unwrap();
        assert_eq!(matrices.count(), skin.bones().len());
    }
    draw(&scene, &instance);
    scene.check_invariants();
    scene.despawn(instance.object).unwrap();
    assert!(scene.is_empty());
});

/// Samples before, on and between the keys, and returns the last pose.
fn play(clip: &Clip) -> Vec<Transform> {
    let mut pose = clip.skeleton().rest_pose().to_vec();
    for time in [-1.0, clip.duration(), 0.3, clip.duration() * 0.7] {
        clip.sample(time, &mut pose).unwrap();
    }
    pose
}

fn carry_over(clip: &Clip) {
    let own = clip.skeleton();
    play(&clip.for_skeleton(own).unwrap());
    let Ok(there) = clip.for_skeleton(&HUMANOID) else {
        return;
    };
    play(&there);
    if let Ok(back) = there.for_skeleton(own) {
        play(&back);
    }
}

fn draw(scene: &Scene, instance: &Instance) {
    let mut list = DrawList::new();
    list.build(scene, Camera::default(), Pass::MAIN).unwrap();
    assert!(list.items().count() <= instance.parts.len());
    for part in instance.parts.iter().take(FEW) {
        if let Some(skin) = scene.skin(part.object).unwrap() {
            let matrices = scene.skinning_matrices(part.object, skin).unwrap();
            assert_eq!(matrices.count(), skin.bones().len());
        }
    }
}
