//! Broken files give an error that names the place, quickly and in little memory.

use bindery::gltf::Model;
use serde_json::{Value, json};

use crate::common::*;
use crate::file::{File, glb};

#[track_caller]
fn assert_refused(path: &str, value: impl Into<Value>, parts: &[&str]) {
    assert_fails(File::moving().with(path, value).read(), parts);
}

#[test]
fn an_index_out_of_range_is_named() {
    assert_refused("scene", 3, &["scene", "no scene 3"]);
    assert_refused(
        "scenes/0/nodes",
        json!([5]),
        &["scenes[0].nodes", "no node 5"],
    );
    assert_refused(
        "nodes/0/children",
        json!([5]),
        &["nodes[0].children", "no node 5"],
    );
    assert_refused("nodes/0/mesh", 5, &["nodes[0].mesh", "no mesh 5"]);
    assert_refused("nodes/0/mesh", -1, &["nodes[0].mesh", "whole number"]);
    assert_refused("nodes/0/mesh", 0.5, &["nodes[0].mesh", "whole number"]);
    assert_refused(
        "meshes",
        json!([{"primitives": [{"material": 5}]}]),
        &["meshes[0]", "no material 5"],
    );
    assert_refused(
        "materials",
        json!([{"normalTexture": {"index": 5}}]),
        &["materials[0]", "no texture 5"],
    );
    assert_refused(
        "skins",
        json!([{"joints": [5]}]),
        &["skins[0]", "no node 5"],
    );
    assert_refused(
        "animations/0/channels/0/target/node",
        5,
        &["animations[0].channels[0]", "no node 5"],
    );
    assert_refused(
        "animations/0/channels/0/sampler",
        5,
        &["animations[0].channels[0]", "no sampler 5"],
    );
    assert_refused(
        "animations/0/samplers/0/input",
        5,
        &["animations[0].channels[0]", "no accessor 5"],
    );
    assert_refused(
        "accessors/1/bufferView",
        5,
        &["accessors[1]", "no buffer view 5"],
    );
    assert_refused(
        "bufferViews/1/buffer",
        5,
        &["bufferViews[1]", "no buffer 5"],
    );
}

#[test]
fn bad_data_is_named() {
    assert_refused("buffers/0/uri", "a%FF.bin", &["buffers[0].uri", "UTF-8"]);
    assert_refused(
        "buffers/0/uri",
        "data:;base64,?",
        &["buffers[0].uri", "base64"],
    );
    assert_refused(
        "accessors/1/componentType",
        5125,
        &["accessors[1]", "component type 5125"],
    );
    assert_refused("accessors/1/type", "VEC2", &["accessors[1]", "not VEC3"]);
    assert_refused("accessors/0/count", 0, &["accessors[0]", "count is 0"]);
    assert_refused("accessors/1/count", 3, &["accessors[1]", "do not fit"]);
    assert_refused(
        "bufferViews/1/byteLength",
        999,
        &["bufferViews[1]", "ends past"],
    );
    assert_refused("bufferViews/1/byteStride", 0, &["bufferViews[1]", "stride"]);
    assert_refused(
        "accessors/1/count",
        1,
        &["animations[0].channels[0]", "2 keys need 6 numbers"],
    );
    assert_fails(
        File::animated("scale", "LINEAR", &[1.0, 0.0], &[1.0; 6]).read(),
        &["accessors[0]", "not in order"],
    );
    assert_fails(
        File::animated("scale", "LINEAR", &[0.0], &[f32::NAN; 3]).read(),
        &["accessors[1]", "NaN"],
    );
    assert_fails(
        File::animated("rotation", "STEP", &[0.0], &[0.0; 4]).read(),
        &["accessors[1]", "no length"],
    );
}

#[test]
fn a_bad_hierarchy_is_named() {
    assert_refused(
        "nodes",
        json!([{}, {"children": [2]}, {"children": [1]}]),
        &["nodes[1]", "cycle"],
    );
    assert_refused(
        "nodes",
        json!([{"children": [1, 2]}, {"children": [2]}, {}]),
        &["nodes[2]", "two parents"],
    );
    assert_refused(
        "nodes",
        json!([{}, {"children": [0]}]),
        &["scenes[0].nodes", "two parents"],
    );
    assert_refused(
        "nodes/0/matrix",
        json!([1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]),
        &["nodes[0]", "sheared"],
    );
    assert_refused(
        "nodes/0/rotation",
        json!([0, 0, 0, 0]),
        &["nodes[0]", "no length"],
    );
}

#[test]
fn what_is_not_gltf_2_says_so() {
    assert_fails(
        Model::from_bytes(br#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#),
        &["only glTF 2"],
    );
    assert_fails(Model::from_bytes(b"{}"), &["not a glTF file"]);
    assert_fails(Model::from_bytes(b"\xff\xfe{\0}\0"), &["UTF-16"]);
    assert_fails(
        Model::from_bytes(&glb(&[(b"BIN\0", b"")])),
        &["no JSON chunk"],
    );
}

#[test]
fn a_file_cut_off_anywhere_says_so() {
    let file = File::moving();
    for bytes in [file.glb(), serde_json::to_vec(&file.json).unwrap()] {
        (4..bytes.len())
            .for_each(|length| assert_fails(Model::from_bytes(&bytes[..length]), &["cut off"]));
    }
}

#[test]
fn a_small_file_cannot_claim_much_memory() {
    let peak = allocation_counter::measure(|| {
        for count in [1u64 << 20, 1 << 32, 1 << 62] {
            assert_refused("accessors/0/count", count, &["do not fit"]);
            assert_refused(
                "accessors/0",
                json!({"type": "SCALAR", "componentType": 5126, "count": count}),
                &["limit"],
            );
            assert_refused("bufferViews/0/byteOffset", count, &["ends past"]);
        }
    });
    assert!(peak.bytes_max < 100_000, "{peak:?}");
}

#[test]
fn a_model_past_a_limit_is_refused() {
    assert_fails(
        File::new(&[], json!(vec![json!({}); 65_537]))
            .with("scenes", json!([]))
            .read(),
        &["nodes", "65536"],
    );
    let many = File::new(&[], json!(vec![json!({"mesh": 0}); 1000])).with("scenes", json!([]));
    assert_fails(
        many.with("meshes", json!([{"primitives": vec![json!({}); 1000]}]))
            .read(),
        &["parts", "262144"],
    );
}

#[test]
fn a_file_that_needs_a_later_version_is_refused() {
    for needed in ["2.1", "2.10", "3.0", "two"] {
        assert_refused("asset/minVersion", needed, &["asset.minVersion", needed]);
    }
}

#[test]
fn a_git_lfs_pointer_says_so() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 32\n";
    assert_fails(Model::from_bytes(pointer), &["Git LFS pointer"]);
    let text = File::moving()
        .with("buffers/0/uri", "keys.bin")
        .json
        .to_string();
    assert_fails(
        Model::from_bytes_with(text.as_bytes(), |_| Ok(pointer.to_vec())),
        &["buffers[0].uri", "keys.bin", "Git LFS pointer"],
    );
}

/// Reads a document whose `fields` have 3,000,000 times `item` in place of `ITEMS`, and returns the
/// most memory that this took.
#[track_caller]
fn assert_too_long(fields: &str, item: &str, place: &str) -> u64 {
    let fields = fields.replace("ITEMS", &vec![item; 3_000_000].join(","));
    let text = format!(r#"{{"asset": {{"version": "2.0"}}, {fields}}}"#);
    let read = || assert_fails(Model::from_bytes(text.as_bytes()), &[place, "limit"]);
    allocation_counter::measure(read).bytes_max
}

#[test]
fn a_list_of_millions_is_refused_before_it_is_allocated() {
    let lists = [
        "nodes",
        "scenes",
        "meshes",
        "materials",
        "skins",
        "animations",
        "accessors",
        "bufferViews",
        "buffers",
        "extensionsUsed",
        "extensionsRequired",
    ];
    for list in lists {
        assert!(assert_too_long(&format!(r#""{list}": [ITEMS]"#), "{}", list) < 10_000);
    }
}

#[test]
fn a_list_of_millions_inside_another_stops_at_the_limit() {
    let lists = [
        (
            r#""nodes": [{"children": [ITEMS]}]"#,
            "0",
            "nodes[0].children",
        ),
        (
            r#""meshes": [{"primitives": [ITEMS]}]"#,
            "{}",
            "meshes[0].primitives",
        ),
        (
            r#""accessors": [{"extensions": {ITEMS}}]"#,
            r#""":0"#,
            "accessors[0].extensions",
        ),
        (
            r#""extensions": {"VRM": {"humanoid": {"humanBones": [ITEMS]}}}"#,
            "{}",
            "humanBones",
        ),
    ];
    for (fields, item, place) in lists {
        assert!(assert_too_long(fields, item, place) < 30_000_000);
    }
}
