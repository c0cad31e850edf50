//! Files that are unusual, or broken only where it does not matter, read like clean ones.

use std::fs;

use bindery::gltf::Model;
use serde_json::json;

use crate::common::*;
use crate::file::{File, folder, glb, sample};

#[track_caller]
fn assert_moves(model: bindery::Result<Model>) {
    let model = model.unwrap();
    assert_eq!(model.skeleton().names(), ["épaule gauche"]);
    assert_near(sample(&model, 0.5).translation, [1.0, 0.0, 0.0]);
}

#[test]
fn required_extensions_for_meshes_and_textures_are_ignored() {
    let names = [
        "KHR_draco_mesh_compression",
        "EXT_texture_webp",
        "KHR_texture_basisu",
        "KHR_materials_unlit",
        "KHR_mesh_quantization",
    ];
    assert_moves(
        File::moving()
            .with("extensionsRequired", json!(names))
            .read(),
    );
}

#[test]
fn an_extension_that_hides_a_clip_is_named_when_the_clip_is_asked_for() -> Test {
    let file = File::moving().with(
        "bufferViews/1/extensions",
        json!({"EXT_unheard_of": {"buffer": 1}}),
    );
    assert_moves(file.read());
    let model = file
        .with("extensionsRequired", json!(["EXT_unheard_of"]))
        .read()?;
    assert_eq!(model.skeleton().bone_count(), 1);
    assert_fails(
        model.clip("translation"),
        &["EXT_unheard_of", "bufferViews[1]"],
    );
    Ok(())
}

#[test]
fn a_json_chunk_may_be_padded_with_zeros() {
    let file = File::moving();
    for padding in ["\0", "\0\0\0", " \0 "] {
        let text = format!("{}{padding}", file.json);
        assert_moves(Model::from_bytes(&glb(&[
            (b"JSON", text.as_bytes()),
            (b"BIN\0", &file.buffer),
        ])));
    }
}

#[test]
fn a_later_version_that_needs_only_2_0_is_read() {
    let asset = json!({"version": "2.1", "minVersion": "2.0"});
    assert_moves(File::moving().with("asset", asset).read());
}

#[test]
fn skipped_extensions_that_would_move_nodes_are_listed() -> Test {
    let used = json!([
        "VRMC_springBone",
        "KHR_materials_unlit",
        "VRMC_node_constraint",
        "KHR_physics_rigid_bodies",
        "KHR_animation_pointer"
    ]);
    let model = File::moving().with("extensionsUsed", used).read()?;
    assert_eq!(
        model.skipped_extensions(),
        ["KHR_physics_rigid_bodies", "VRMC_springBone"]
    );

    let pointing = |pointer: &str| {
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        File::moving()
            .with("animations/0/channels/0/target", target)
            .read()
    };
    assert_eq!(
        pointing("/nodes/0/rotation")?.skipped_extensions(),
        ["KHR_animation_pointer"]
    );
    assert!(
        pointing("/materials/0/emissiveFactor")?
            .skipped_extensions()
            .is_empty()
    );
    Ok(())
}

#[test]
fn vertices_images_cameras_and_unknown_chunks_are_never_looked_at() {
    let mut file = File::moving()
        .with("images", json!([{"uri": "missing.png"}]))
        .with("cameras", json!([{"type": 7}]));
    let positions = file.push(
        "accessors",
        json!({"type": "VEC3", "componentType": 1, "count": 4e9}),
    );
    file.push("buffers", json!({"uri": "missing.bin"}));
    let file = file
        .with(
            "meshes",
            json!([{"primitives": [{"attributes": {"POSITION": positions}}]}]),
        )
        .with("nodes/0/mesh", 0)
        .with("nodes/0/camera", 5);
    assert_moves(Model::from_bytes(&glb(&[
        (b"JSON", file.json.to_string().as_bytes()),
        (b"XTRA", b"????"),
        (b"BIN\0", &file.buffer),
    ])));
}

#[test]
fn channels_that_move_no_bone_are_skipped() {
    let targets = [
        json!({"path": "translation"}),
        json!({"path": "pointer"}),
        json!({"node": 0, "path": "weights"}),
        json!({"node": 1, "path": "scale"}),
    ];
    let mut file = File::moving();
    file.push("nodes", json!({"name": "outside the scene"}));
    let channels = file.json["animations"][0]["channels"]
        .as_array_mut()
        .unwrap();
    channels.extend(targets.map(|target| json!({"sampler": 9, "target": target})));
    assert_moves(file.read());
}

#[test]
fn a_file_without_scenes_has_all_nodes_and_a_scene_without_nodes_none() -> Test {
    assert_moves(File::moving().with("scenes", json!([])).read());
    let empty = File::moving().with("scenes", json!([{}])).read()?;
    assert_eq!(
        empty.spawn(&mut bindery::Scene::new(), ORIGIN)?.parts.len()
            + empty.skeleton().bone_count(),
        0
    );
    Ok(())
}

#[test]
fn a_file_as_editors_leave_it_reads_like_the_clean_one() -> Test {
    let folder = folder("modèles 3D");
    let file = File::moving();
    fs::create_dir(folder.join("sous dossier"))?;
    fs::write(folder.join("sous dossier/clés.bin"), &file.buffer)?;
    for uri in [
        "sous dossier/clés.bin",
        "sous%20dossier/cl%C3%A9s.bin",
        "./sous dossier/../sous dossier\\clés.bin",
    ] {
        for text in edited(&file.clone().with("buffers/0/uri", uri).json) {
            fs::write(folder.join("Héros 1.GLTF"), text)?;
            assert_moves(Model::load(folder.join("Héros 1.GLTF")));
        }
    }
    Ok(())
}

#[test]
fn data_uris_are_decoded() {
    let file = File::moving();
    for uri in [
        "data:application/octet-stream;base64,AAAAAAAAgD8AAAAAAAAAAAAAAAAAAABAAAAAAAAAAAA=",
        "data:;base64,AAAAAAAAgD8AAAAAAAAAAAAAAAAAAABAAAAAAAAAAAA",
    ] {
        assert_moves(Model::from_bytes(
            file.clone()
                .with("buffers/0/uri", uri)
                .json
                .to_string()
                .as_bytes(),
        ));
    }
}

#[test]
fn uris_stay_in_the_models_folder_unless_the_caller_resolves_them() -> Test {
    let (folder, file) = (folder("uris"), File::moving());
    let (outside, path) = (folder.join("outside.bin"), folder.join("model/a.gltf"));
    fs::create_dir(folder.join("model"))?;
    fs::write(&outside, &file.buffer)?;
    let absolute = outside.display().to_string();
    let mut uris = vec![
        "../outside.bin".into(),
        "%2E%2E%2Foutside.bin".into(),
        "..\\outside.bin".into(),
        format!("file://{absolute}"),
        absolute,
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.join("model/link.bin"))?;
        uris.push("link.bin".into());
    }
    for uri in uris {
        let text = file.clone().with("buffers/0/uri", uri).json.to_string();
        fs::write(&path, &text)?;
        assert_fails(
            Model::load(&path),
            &["a.gltf", "buffers[0].uri", "outside the model's folder"],
        );
        assert_fails(Model::from_bytes(text.as_bytes()), &["buffers[0].uri"]);
        assert_moves(Model::from_bytes_with(text.as_bytes(), |_| {
            fs::read(&outside)
        }));
    }
    fs::write(
        &path,
        file.with("buffers/0/uri", "lost.bin").json.to_string(),
    )?;
    assert_fails(Model::load(&path), &["a.gltf", "cannot read \"lost.bin\""]);
    assert_fails(Model::load(&folder), &["not a regular file"]);
    Ok(())
}
