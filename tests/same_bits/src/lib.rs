//! The scene of `scene.rs`, for builds that the main package's tests cannot be: `.ci/same-bits`.

mod scene;

/// For WebAssembly, which has no test harness.
#[unsafe(no_mangle)]
pub extern "C" fn has_the_same_bits() -> bool {
    scene::hash() == Ok(scene::HASH)
}
