//! Handles differ where the things differ, and nowhere else.

use std::collections::BTreeSet;
use std::fs;

use bindery::gltf::Model;
use bindery::{Handle, Material};
use serde_json::{Value, json};

use crate::common::*;
use crate::file::{File, drawn, folder, small_knight, spawned};

fn texture_of(file: &File) -> Handle {
    file.read().unwrap().texture_handle(0)
}

#[test]
fn files_that_differ_in_any_value_share_no_handle() {
    let images = [
        json!([{"uri": "红.png"}]),
        json!([{"uri": "蓝.png"}]),
        json!([{"uri": "a 1"}]),
        json!([{"uri": "a1"}]),
        json!([{"uri": "a"}, {"uri": "b"}]),
        json!([{"uri": "b"}, {"uri": "a"}]),
        json!([{"uri": "a", "name": "b"}]),
        json!([{"uri": "b", "name": "a"}]),
    ];
    let handle = |images: &Value| texture_of(&small_knight().with("images", images.clone()));
    let handles: BTreeSet<_> = images.iter().map(handle).collect();
    assert_eq!(handles.len(), images.len());
    let renamed = small_knight().with("materials/0/name", "gold");
    assert_ne!(texture_of(&renamed), texture_of(&small_knight()));
}

#[test]
fn glbs_that_differ_only_in_their_binary_chunks_share_no_handle() {
    let [mut red, mut blue] = [small_knight(), small_knight()];
    red.buffer.extend(b"red ");
    blue.buffer.extend(b"blue");
    assert_ne!(texture_of(&red), texture_of(&blue));
}

#[test]
fn the_files_beside_a_model_count_and_its_folder_does_not() -> Test {
    let file = File::new(&[], json!([]))
        .with("images", json!([{"uri": "the%20skin.png"}]))
        .with("buffers/0/uri", "vertices.bin");
    let load = |name: &str, image: &str, vertices: &str| -> Result<_, Box<dyn std::error::Error>> {
        let folder = folder(name);
        fs::write(folder.join("hero.gltf"), file.json.to_string())?;
        fs::write(folder.join("the skin.png"), image)?;
        fs::write(folder.join("vertices.bin"), vertices)?;
        Ok(Model::load(folder.join("hero.gltf"))?.texture_handle(0))
    };
    let original = load("original", "red", "thin")?;
    assert_eq!(load("copy", "red", "thin")?, original);
    assert_ne!(load("repainted", "blue", "thin")?, original);
    assert_ne!(load("reshaped", "red", "stout")?, original);
    Ok(())
}

#[test]
fn reformatting_changes_no_handle() -> Test {
    let file = small_knight().with("buffers/0/uri", "clés.bin");
    let mut texts = edited(&file.json);
    texts.push(file.json.to_string().replace('é', "\\u00e9"));
    let mut handles = BTreeSet::new();
    for text in texts {
        let model = Model::from_bytes_with(text.as_bytes(), |_| Ok(file.buffer.clone()))?;
        handles.insert(model.texture_handle(0));
    }
    assert_eq!(handles.len(), 1);
    Ok(())
}

#[test]
fn a_file_with_latin_1_in_what_is_skipped_still_has_handles_of_its_own() -> Test {
    let handle = |letter: u8| {
        let text = [
            br#"{"asset": {"version": "2.0", "copyright": ""#,
            &[letter][..],
            br#""}}"#,
        ];
        Model::from_bytes(&text.concat()).map(|model| model.texture_handle(0))
    };
    assert_ne!(handle(0xa9)?, handle(0xae)?);
    Ok(())
}

#[test]
fn the_meshes_textures_and_materials_of_a_file_all_differ() -> Test {
    let plain = small_knight().read()?;
    let prefixed = plain.clone().with_handle_prefix(7);
    assert_eq!(prefixed.texture_handle(1), Handle(7 << 32 | 1));
    for model in [plain, prefixed] {
        let (scene, knight) = spawned(&model)?;
        let mut handles = BTreeSet::new();
        for part in &knight.parts {
            let look: Material = scene.attribute(part.object)?.unwrap();
            let mesh = scene.drawable(part.object)?.unwrap().mesh;
            handles.extend([mesh, look.texture.unwrap(), look.source.unwrap()]);
        }
        // Three primitives, two textures and two materials.
        assert_eq!(handles.len(), 7);
    }
    Ok(())
}

#[test]
fn materials_share_a_batch_only_if_all_but_their_names_is_equal() -> Test {
    let plain = json!({"emissiveTexture": {"index": 0}});
    let batches = |path: &str, value: Value| -> bindery::Result<usize> {
        let file = File::new(&[0], json!([{"mesh": 0}]))
            .with(
                "meshes",
                json!([{"primitives": [{"material": 0}, {"material": 1}]}]),
            )
            .with("textures", json!([{}]))
            .with("materials", json!([plain, plain]))
            .with(&format!("materials/1/{path}"), value);
        let (scene, _) = spawned(&file.read()?)?;
        Ok(drawn(&scene)?.batches().len())
    };
    assert_eq!(batches("name", json!("copy"))?, 1);
    assert_eq!(batches("extensions/KHR_materials_unlit", json!({}))?, 2);
    assert_eq!(batches("emissiveTexture/texCoord", json!(1))?, 2);
    let moved = json!({"KHR_texture_transform": {"offset": [0.5, 0]}});
    assert_eq!(batches("emissiveTexture/extensions", moved)?, 2);
    Ok(())
}
