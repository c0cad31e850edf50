//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use bindery::gltf::load_buffers;
use optimesh::{indexcodec, vertexcodec};
use serde_json::{Value, json};

use crate::common::*;
use crate::file::{File, floats, folder, sample};

const EXT: &str = "EXT_meshopt_compression";
const KHR: &str = "KHR_meshopt_compression";

fn attributes(plain: &[u8], stride: usize, version: i32) -> Vec<u8> {
    let count = plain.len() / stride;
    let mut stream = vec![0; vertexcodec::encode_vertex_buffer_bound(count, stride)];
    let length =
        vertexcodec::encode_vertex_buffer_level(&mut stream, plain, count, stride, 2, version);
    stream[..length].to_vec()
}

fn shorts(numbers: &[i16]) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect()
}

/// Makes view 1 of `file` the one that `stream` unpacks to. `layout` has all but the stream's place.
fn compressed(mut file: File, name: &str, stream: &[u8], mut layout: Value) -> File {
    layout["buffer"] = 0.into();
    layout["byteOffset"] = file.buffer.len().into();
    layout["byteLength"] = stream.len().into();
    file.buffer.extend(stream);
    let length = layout["count"].as_u64().unwrap() * layout["byteStride"].as_u64().unwrap();
    file.push(
        "buffers",
        json!({"byteLength": length, "extensions": {name: {"fallback": true}}}),
    );
    let view = json!({"buffer": 1, "byteLength": length, "extensions": {name: layout}});
    file.with("bufferViews/1", view)
        .with("extensionsRequired", json!([name]))
}

/// One node that moves from 0 to (4, 0, 0).
fn moving(name: &str, version: i32) -> File {
    let stream = attributes(&floats(&[0.0, 0.0, 0.0, 4.0, 0.0, 0.0]), 12, version);
    let layout = json!({"mode": "ATTRIBUTES", "count": 2, "byteStride": 12});
    compressed(File::moving(), name, &stream, layout)
}

/// The bytes that a renderer gets for a view.
fn unpacked(test: &str, stream: &[u8], layout: Value) -> bindery::Result<Vec<u8>> {
    let path = folder(test).join("packed.glb");
    let file = compressed(File::moving(), KHR, stream, layout);
    std::fs::write(&path, file.glb()).unwrap();
    Ok(load_buffers(path)?.remove(1))
}

#[test]
fn a_compressed_clip_plays_under_both_names() -> Test {
    for (name, version) in [(EXT, 0), (KHR, 0), (KHR, 1)] {
        assert_near(
            sample(&moving(name, version).read()?, 0.5).translation,
            [2.0, 0.0, 0.0],
        );
    }
    Ok(())
}

#[test]
fn a_fallback_buffer_need_not_be_shipped() -> Test {
    let file = moving(EXT, 0).with("extensionsRequired", json!([]));
    let model = file.with("buffers/1/uri", "fallback.bin").read()?;
    assert_near(sample(&model, 0.5).translation, [2.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn plain_bytes_are_read_where_compression_is_only_offered() -> Test {
    let file = File::moving().with("bufferViews/1/extensions", json!({EXT: {"buffer": 1}}));
    assert_near(sample(&file.read()?, 0.5).translation, [1.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn filtered_rotations_are_read() -> Test {
    // W is left out, as the low bits of the last number say. Z is at the full scale, 1 / sqrt(2).
    let stream = attributes(&shorts(&[0, 0, 32767, 32767]), 8, 0);
    let layout = json!({"mode": "ATTRIBUTES", "filter": "QUATERNION", "count": 1, "byteStride": 8});
    let file = File::animated("rotation", "STEP", &[0.0], &[0.0; 4])
        .with("accessors/1/componentType", 5122)
        .with("accessors/1/normalized", true);
    let model = compressed(file, EXT, &stream, layout).read()?;
    assert_same(sample(&model, 0.0).into(), ORIGIN.with_rotation(rz(90.0)));
    Ok(())
}

#[test]
fn every_filter_is_undone() -> Test {
    // Each is worked out from the specification.
    let cases = [
        ("NONE", vec![1, 2, 3, 4], vec![1, 2, 3, 4]),
        ("OCTAHEDRAL", vec![0, 0, 63, 9], vec![0, 0, 127, 9]),
        (
            "OCTAHEDRAL",
            shorts(&[-511, 0, 511, 9]),
            shorts(&[-32767, 0, 0, 9]),
        ),
        (
            "QUATERNION",
            shorts(&[0, 0, 0, 2045]),
            shorts(&[0, 32767, 0, 0]),
        ),
        ("EXPONENTIAL", vec![3, 0, 0, 0xff], floats(&[1.5])),
        ("COLOR", vec![100, 20, 10, 255], vec![110, 110, 70, 255]),
        (
            "COLOR",
            shorts(&[1000, 200, 100, -1]),
            shorts(&[1100, 1100, 700, -1]),
        ),
    ];
    for (filter, stored, plain) in cases {
        let stride = stored.len();
        let layout =
            json!({"mode": "ATTRIBUTES", "filter": filter, "count": 1, "byteStride": stride});
        assert_eq!(
            unpacked("filters", &attributes(&stored, stride, 1), layout)?,
            plain,
            "{filter}"
        );
    }
    Ok(())
}

#[test]
fn indices_are_unpacked_in_both_modes_and_widths() -> Test {
    type Encoder = fn(&mut [u8], &[u32]) -> usize;
    let indices = [0u32, 1, 2, 2, 1, 300];
    let modes: [(_, Encoder); 2] = [
        ("TRIANGLES", indexcodec::encode_index_buffer),
        ("INDICES", indexcodec::encode_index_sequence),
    ];
    for (mode, encode) in modes {
        let mut stream = [0; 100];
        let length = encode(&mut stream, &indices);
        for stride in [2, 4] {
            let layout = json!({"mode": mode, "count": 6, "byteStride": stride});
            let plain = indices.map(|index| index.to_le_bytes()[..stride].to_vec());
            assert_eq!(
                unpacked("indices", &stream[..length], layout)?,
                plain.concat()
            );
        }
    }
    Ok(())
}

#[test]
fn a_bad_compressed_view_is_named() {
    let faults = [
        ("byteStride", json!(0), "stride"),
        ("byteStride", json!(6), "stride"),
        ("byteStride", json!(260), "stride"),
        ("filter", json!("QUATERNION"), "stride"),
        ("filter", json!("SEPIA"), "filter is unknown"),
        ("mode", json!("ZIP"), "mode"),
        ("count", json!(3), "unpacks to 36 bytes"),
        ("byteLength", json!(20), "corrupt"),
        ("byteOffset", json!(999), "ends past"),
        ("buffer", json!(5), "no buffer 5"),
    ];
    for (field, value, cause) in faults {
        let file = moving(EXT, 0).with(&format!("bufferViews/1/extensions/{EXT}/{field}"), value);
        assert_fails(file.read(), &["bufferViews[1]", cause]);
    }
}

#[test]
fn a_damaged_stream_is_an_error_or_a_clip() {
    let (mut refused, mut read) = (0, 0);
    for (version, byte) in [(0, 0x55), (0, 0xff), (1, 0x55), (1, 0xff)] {
        let sound = moving(KHR, version);
        for at in File::moving().buffer.len()..sound.buffer.len() {
            let mut file = sound.clone();
            file.buffer[at] = byte;
            match file.read() {
                Ok(model) => read += usize::from(sample(&model, 1.0).translation.is_finite()),
                Err(error) => refused += usize::from(error.to_string().contains("accessors[1]")),
            }
        }
    }
    assert!(refused > 0 && read > 0);
}

#[test]
fn a_claimed_size_is_refused_before_it_is_allocated() {
    let claim = |stream: &[u8], count: u64| {
        let layout = json!({"mode": "ATTRIBUTES", "count": count, "byteStride": 12});
        assert_fails(
            compressed(File::moving(), KHR, stream, layout).read(),
            &["bufferViews[1]", "limit"],
        );
    };
    let peak = allocation_counter::measure(|| {
        for count in [1 << 20, 1 << 32, 1 << 58] {
            claim(&[0; 100], count);
        }
        // A stream of this length could hold that much, but no file of this size may.
        claim(&[0; 100_000], 8_000_000);
    });
    assert!(peak.bytes_max < 1_000_000, "{peak:?}");
}

#[test]
fn a_view_far_into_its_fallback_buffer_is_refused() -> Test {
    let path = folder("far view").join("packed.glb");
    std::fs::write(
        &path,
        moving(EXT, 0)
            .with("bufferViews/1/byteOffset", 1 << 30)
            .glb(),
    )?;
    assert_fails(
        load_buffers(path),
        &["packed.glb", "bufferViews[1]", "limit"],
    );
    Ok(())
}
