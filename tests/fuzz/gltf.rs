//! Whatever loads must spawn, and every clip and skin must be usable.
#![no_main]

use bindery::{Scene, Transform, gltf::Model};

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
    let object = model.spawn(&mut scene, Transform::IDENTITY).unwrap().object;
    let mut pose = model.skeleton().rest_pose().to_vec();
    for clip in (0..8).filter_map(|index| model.clip_at(index).ok()) {
        for time in [-1.0, 0.3, clip.duration() * 0.7, clip.duration()] {
            clip.sample(time, &mut pose).unwrap();
            // Huge keys may overflow, and that is refused.
            scene.set_pose(object, &pose).ok();
            scene.update();
        }
    }
    for skin in (0..8).filter_map(|index| model.skin(index).ok()) {
        assert_eq!(
            scene.skinning_matrices(object, skin).unwrap().count(),
            skin.bones().len()
        );
    }
    scene.check_invariants();
    scene.despawn(object).unwrap();
    assert!(scene.is_empty());
});
