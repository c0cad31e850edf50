//! `EXT_mesh_gpu_instancing`.

use bindery::glam::{Affine3A, Vec3};
use serde_json::json;

use crate::common::*;
use crate::file::{File, spawned};

const ATTRIBUTES: &str = "nodes/0/extensions/EXT_mesh_gpu_instancing/attributes";

/// Two instances of a mesh with two primitives. Accessors 0 to 2 place, turn and scale them.
fn trees() -> File {
    let node = json!({"name": "trees", "mesh": 0, "translation": [10, 0, 0], "scale": [2, 1, 1]});
    let mut file = File::new(&[0], json!([node])).with("meshes", json!([{"primitives": [{}, {}]}]));
    file.accessor("VEC3", 3, &[1.0, 0.0, 0.0, 0.0, 0.0, 5.0]);
    file.accessor(
        "VEC4",
        4,
        &[rz(0.0).to_array(), rz(45.0).to_array()].concat(),
    );
    file.accessor("VEC3", 3, &[1.0, 1.0, 1.0, 3.0, 3.0, 3.0]);
    file.with(
        ATTRIBUTES,
        json!({"TRANSLATION": 0, "ROTATION": 1, "SCALE": 2}),
    )
}

#[test]
fn each_instance_is_a_part_that_follows_its_node() -> Test {
    let (mut scene, model) = spawned(&trees().read()?)?;
    let parts = model.parts_named("trees")?;
    let indices: Vec<_> = parts
        .iter()
        .map(|part| (part.instance, part.primitive))
        .collect();
    assert_eq!(
        indices,
        [(Some(0), 0), (Some(0), 1), (Some(1), 0), (Some(1), 1)]
    );
    assert_eq!(
        scene.drawable(parts[0].object)?,
        scene.drawable(parts[2].object)?
    );
    assert_at(&scene, parts[0].object, [12.0, 0.0, 0.0]);

    // The node's uneven scale shears the turned instance.
    let node = Affine3A::from(at(10.0, 0.0, 0.0).with_scale(Vec3::new(2.0, 1.0, 1.0)));
    let own = at(0.0, 0.0, 5.0)
        .with_rotation(rz(45.0))
        .with_scale(Vec3::splat(3.0));
    assert_same(world(&scene, parts[3].object), node * Affine3A::from(own));
    scene.set_bone(model.object, "trees", ORIGIN)?;
    assert_same(world(&scene, parts[3].object), own);
    Ok(())
}

#[test]
fn the_rotations_of_instances_may_be_normalised_bytes() -> Test {
    let mut file = trees().with("nodes/0/scale", ());
    let view = file.view(&[0, 0, 90, 90, 0, 0, 0, 127]);
    let bytes = json!({"bufferView": view, "componentType": 5120, "normalized": true, "type": "VEC4", "count": 2});
    let (scene, model) = spawned(&file.with("accessors/1", bytes).read()?)?;
    assert_same(
        world(&scene, model.parts[0].object),
        at(11.0, 0.0, 0.0).with_rotation(rz(90.0)),
    );
    Ok(())
}

#[test]
fn custom_attributes_alone_give_the_count() -> Test {
    let (scene, model) = spawned(&trees().with(ATTRIBUTES, json!({"_ID": 0})).read()?)?;
    assert_eq!(model.parts.len(), 4);
    assert_at(&scene, model.parts[3].object, [10.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn the_instances_of_a_skinned_mesh_are_listed_as_skipped() -> Test {
    let file = trees()
        .with("nodes/0/skin", 0)
        .with("skins", json!([{"joints": [0]}]));
    let model = file.read()?;
    assert_eq!(model.skipped_extensions(), ["EXT_mesh_gpu_instancing"]);
    assert_eq!(spawned(&model)?.1.parts.len(), 2);
    Ok(())
}

#[test]
fn bad_instances_are_named() {
    assert_fails(
        trees().with("accessors/2/count", 1).read(),
        &["nodes[0]", "\"SCALE\" has 1 instances"],
    );
    assert_fails(
        trees().with(ATTRIBUTES, json!({"SCALE": 9})).read(),
        &["nodes[0]", "no accessor 9"],
    );
    let none = trees()
        .with(ATTRIBUTES, json!({"SCALE": 2}))
        .with("accessors/2/count", 0);
    assert_fails(none.read(), &["accessors[2]", "count is 0"]);
}

#[test]
fn a_claimed_count_of_instances_is_refused_before_it_is_allocated() {
    let peak = allocation_counter::measure(|| {
        for count in [131_073u64, 1 << 32, 1 << 62] {
            let file = trees().with(ATTRIBUTES, json!({"TRANSLATION": 0}));
            assert_fails(
                file.with("accessors/0/count", count).read(),
                &["parts", "262144"],
            );
        }
        let unbacked = trees().with(ATTRIBUTES, json!({"_ID": 0}));
        assert_fails(
            unbacked.with("accessors/0/count", 100_000).read(),
            &["nodes[0]", "limit"],
        );
    });
    assert!(peak.bytes_max < 100_000, "{peak:?}");
}
