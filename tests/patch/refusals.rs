//! Bad patches: each is a clear error, and leaves the receiver as it was.

use bindery::*;
use serde_json::{Value, json};

use crate::common::calls::SKELETONS;
use crate::common::*;
use crate::link::Link;
use crate::stage::stage;
use crate::transport::{bytes, tampered, with_change};

/// A replica and a follower of a hero (0v1) with a sword (1v1) and a lamp (2v1).
struct Receivers {
    link: Link,
    follower: Scene,
    /// The next one. It moves the lamp and spawns 3v1, which a refusal must not leave behind.
    patch: Patch,
}

impl Receivers {
    fn new() -> Self {
        let mut server = Scene::new();
        let hero = character(&mut server, ORIGIN, &SKELETONS[0]);
        let sword = attach(&mut server, Binder::to(hero).bone("hand"), ORIGIN);
        let [lamp] = spawn(&mut server);
        server.set_name(sword, "sword\n\"x\"").unwrap();
        let mut link = Link::joined(server);
        let mut follower = Scene::new();
        follower.apply(&Patch::of_scene(&link.server)).unwrap();
        link.server.set_local(lamp, at(1234.5, 0.0, 0.0)).unwrap();
        spawn::<1>(&mut link.server);
        let patch = link.commit();
        Self {
            link,
            follower,
            patch,
        }
    }

    fn accept(&mut self, patch: &Patch) {
        self.link.send(patch).unwrap();
        self.follower.apply(patch).unwrap();
    }

    #[track_caller]
    fn refuse(&mut self, patch: &Patch, parts: &[&str]) {
        let replica = &mut self.link.replica;
        refuse(
            &mut self.link.client,
            |scene| replica.apply(scene, patch),
            parts,
        );
        refuse(&mut self.follower, |scene| scene.apply(patch), parts);
    }
}

#[track_caller]
fn refuse(scene: &mut Scene, apply: impl FnOnce(&mut Scene) -> Result<()>, parts: &[&str]) {
    scene.update();
    let state = |scene: &Scene| (scene.to_json().unwrap(), format!("{:?}", scene.changes()));
    let before = state(scene);
    assert_fails(apply(scene), parts);
    assert_eq!(state(scene), before);
    assert!(scene.update().is_empty());
    scene.check_invariants();
}

/// The sound patch must still apply afterwards.
#[track_caller]
fn refuse_edit(edit: impl FnOnce(&mut Value), parts: &[&str]) {
    let mut receivers = Receivers::new();
    let sound = receivers.patch.clone();
    receivers.refuse(&tampered(&sound, edit).unwrap(), parts);
    receivers.accept(&sound);
    receivers.link.assert_agrees();
}

#[track_caller]
fn refuse_field(id: &str, field: Value, parts: &[&str]) {
    refuse_edit(|diff| push(diff, id, field), parts);
}

fn push(diff: &mut Value, id: &str, field: Value) {
    let changes = diff["changes"].as_array_mut().unwrap();
    changes.push(json!({ "id": id, "fields": [field] }));
}

fn bound_to(source: &str) -> Value {
    json!({ "edges": { "binder": { "base": { "anchor": { "object": source } } } } })
}

#[test]
fn a_patch_that_is_cut_off_anywhere_cannot_be_read() -> Test {
    let patch = Patch::of_scene(&stage()?);
    let binary = bytes(&patch);
    for length in 0..binary.len() {
        assert!(postcard::from_bytes::<Patch>(&binary[..length]).is_err());
    }
    let text = serde_json::to_vec(&Receivers::new().patch)?;
    for length in 0..text.len() {
        assert_fails(serde_json::from_slice::<Patch>(&text[..length]), &["EOF"]);
    }
    Ok(())
}

#[test]
fn a_gap_and_a_repeat_are_refused() {
    let mut receivers = Receivers::new();
    let (first, second) = (receivers.patch.clone(), receivers.link.commit());
    receivers.refuse(&second, &["out of order", "from state 1"]);
    receivers.accept(&first);
    receivers.refuse(&first, &["a repeat", "from state 0"]);
    receivers.accept(&second);
    receivers.refuse(&second, &["a repeat", "from state 1"]);
    receivers.refuse(&first.inverse(), &["out of order"]);
}

#[test]
fn a_replica_refuses_an_old_whole_patch_and_a_strangers() -> Test {
    let Receivers {
        mut link, patch, ..
    } = Receivers::new();
    link.send(&patch)?;
    let old = Patch::of_scene(&link.server);
    link.sync();
    let mut other = Scene::new();
    let strangers = Journal::new(&mut other).commit(&mut other);
    for patch in [old, strangers] {
        refuse(
            &mut link.client,
            |scene| link.replica.apply(scene, &patch),
            &["out of order"],
        );
    }
    Ok(())
}

#[test]
fn an_inverse_needs_what_undoes_the_patch() {
    let mut receivers = Receivers::new();
    let inverse = receivers.patch.clone().without(Omit::UNDO).inverse();
    receivers.refuse(&inverse, &["cannot be undone"]);
}

#[test]
fn cycles_are_refused() {
    refuse_field("0v1", bound_to("1v1"), &["cycle", "sword"]);
    refuse_field("1v1", bound_to("1v1"), &["cycle"]);
    let lent = json!({ "edges": { "channel_binders": [{ "source": "1v1", "channels": { "flags": 1 } }] } });
    refuse_field("0v1", lent, &["cycle"]);
    let through_a_new_object = |diff: &mut Value| {
        diff["changes"][0]["fields"][0] = bound_to("3v1");
        diff["changes"][1]["fields"][0] = bound_to("2v1");
    };
    refuse_edit(through_a_new_object, &["cycle"]);
    let in_group = |leader| json!({ "drawable": { "mesh": "1", "group": leader } });
    let of_groups = |diff: &mut Value| {
        push(diff, "0v1", in_group("1v1"));
        push(diff, "1v1", in_group("0v1"));
    };
    refuse_edit(of_groups, &["group"]);
}

#[test]
fn unknown_ids_bones_and_assets_are_refused() {
    refuse_field("9v1", json!({ "name": "x" }), &["9v1"]);
    refuse_field("0v3", json!({ "name": "x" }), &["0v3"]);
    refuse_field("2v1", json!({ "name": "x" }), &["2v1 twice"]);
    refuse_field("1v1", bound_to("9v1"), &["9v1"]);
    refuse_field("1v1", json!({ "skeleton": 4 }), &["no skeleton 4"]);
    refuse_field("1v1", json!({ "skin": 4 }), &["no skin 4"]);
    refuse_field(
        "0v1",
        json!({ "bones": [[7, { "local": {} }]] }),
        &["no bone 7"],
    );
    refuse_field(
        "1v1",
        json!({ "bones": [[0, { "local": {} }]] }),
        &["no skeleton"],
    );
    refuse_edit(|diff| diff["despawned"] = json!(["9v1"]), &["9v1"]);
    refuse_edit(
        |diff| diff["changes"][0]["spawns"] = json!(true),
        &["2v1", "there already"],
    );
    refuse_edit(
        |diff| diff["skeletons"] = json!([{ "of": "1v1" }]),
        &["skeleton of object 1v1"],
    );
    let on_what_goes = |diff: &mut Value| {
        diff["despawned"] = json!(["0v1"]);
        push(diff, "1v1", bound_to("0v1"));
    };
    refuse_edit(on_what_goes, &["0v1"]);
}

#[test]
fn unknown_types_and_versions_cannot_be_read() -> Test {
    let patch = Receivers::new().patch;
    let read = |field| with_change(&patch, json!({ "id": "1v1", "fields": [field] }));
    let attribute = json!({ "attributes": { "values": { "mana": 1 }, "are_all": false } });
    assert_fails(read(attribute), &["mana"]);
    let base = json!({ "custom": { "rule": { "spring": 1 }, "anchors": [] } });
    assert_fails(
        read(json!({ "edges": { "binder": { "base": base } } })),
        &["spring"],
    );
    assert_fails(read(json!({ "colour": 1 })), &["colour"]);
    for (version, message) in [(1, "no patches"), (99, "newer")] {
        let mut json = serde_json::to_value(&patch)?;
        json["bindery"] = json!(version);
        assert_fails(serde_json::from_value::<Patch>(json), &[message]);
    }
    Ok(())
}

/// JSON has no NaN, so the number 4321.5 stands for it until the patch is in postcard.
#[test]
fn numbers_that_are_not_finite_are_refused() -> Test {
    const MARK: f32 = 4321.5;
    let local = json!({ "translation": [MARK, 0, 0] });
    let matrix = json!([1, 0, 0, 0, 1, 0, 0, 0, 1, MARK, 0, 0]);
    let blend = |offset: &Value, weight: f32| {
        let source = json!({ "anchor": { "object": "2v1" }, "offset": offset, "weight": weight });
        json!({ "edges": { "binder": { "base": { "blend": [source] } } } })
    };
    let rect = json!({ "min": [0, 0], "max": [MARK, 1] });
    let easing = json!({ "start": {}, "duration": MARK, "elapsed": 0, "past_share": 0 });
    let cases = [
        (json!({ "local": local }), "NaN"),
        (json!({ "bones": [[0, { "local": local }]] }), "NaN"),
        (
            json!({ "bones": [[1, { "local": local, "model_space": true }]] }),
            "NaN",
        ),
        (blend(&matrix, 1.0), "NaN"),
        (
            blend(&json!([1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0]), MARK),
            "NaN",
        ),
        (json!({ "drawable": { "mesh": "1", "rect": rect } }), "NaN"),
        (json!({ "past": { "local": { "was": local } } }), "NaN"),
        (json!({ "past": { "trail": matrix } }), "NaN"),
        (json!({ "easing": easing }), "out of range"),
    ];
    let spoilt = |patch: &Patch, number: f32| {
        let mut binary = bytes(patch);
        let found = binary
            .windows(4)
            .position(|four| four == MARK.to_le_bytes());
        binary[found.unwrap()..][..4].copy_from_slice(&number.to_le_bytes());
        postcard::from_bytes::<Patch>(&binary)
    };
    let mut receivers = Receivers::new();
    for number in [f32::NAN, f32::INFINITY] {
        for (field, message) in &cases {
            let patch = tampered(&receivers.patch, |diff| push(diff, "0v1", field.clone()))?;
            receivers.refuse(&spoilt(&patch, number)?, &[message]);
        }
        let patch = tampered(&receivers.patch, |diff| {
            diff["clock"] = json!({ "tick": MARK })
        })?;
        receivers.refuse(&spoilt(&patch, number)?, &["seconds of a step"]);
    }
    let distance = json!({ "bindery.view_distance": { "from_each": MARK } });
    let field = json!({ "attributes": { "values": distance, "are_all": false } });
    let patch = tampered(&receivers.patch, |diff| push(diff, "0v1", field))?;
    receivers.refuse(&spoilt(&patch, f32::NAN)?, &["ViewDistance"]);
    Ok(())
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let anchors = vec![json!({ "object": "0v1" }); 1025];
    let base = json!({ "custom": { "rule": { "centroid": 1 }, "anchors": anchors } });
    refuse_field(
        "1v1",
        json!({ "edges": { "binder": { "base": base } } }),
        &["too many anchors"],
    );

    let bone = json!({ "name": "", "translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1] });
    let skeleton = |bones: usize| json!([{ "described": { "bones": vec![&bone; bones] } }]);
    refuse_edit(
        |diff| diff["skeletons"] = skeleton(65_537),
        &["too many bones"],
    );
    let many_poses = |diff: &mut Value| {
        diff["skeletons"] = skeleton(3000);
        push(diff, "0v1", json!({ "skeleton": 0 }));
        push(diff, "1v1", json!({ "skeleton": 0 }));
    };
    refuse_edit(many_poses, &["too many bones for a patch of this size"]);

    let journals = vec![json!({ "stream": 1, "state": 1 }); 1025];
    refuse_edit(
        |diff| diff["kind"] = json!({ "whole": journals }),
        &["too many journals"],
    );
}

#[test]
fn a_follower_refuses_ids_that_would_lengthen_its_columns() -> Test {
    let Receivers {
        mut follower,
        patch,
        ..
    } = Receivers::new();
    let spawning = with_change(
        &patch,
        json!({ "id": "4000000000v1", "spawns": true, "fields": [] }),
    )?;
    let retiring = tampered(&patch, |diff| diff["retired"] = json!(["4000000000v1"]))?;
    for patch in [spawning, retiring] {
        refuse(
            &mut follower,
            |scene| scene.apply(&patch),
            &["larger scene"],
        );
    }
    Ok(())
}

#[test]
fn no_patch_reaches_a_clients_own_objects() -> Test {
    let Receivers {
        mut link, patch, ..
    } = Receivers::new();
    let secret = character(&mut link.client, at(7.0, 0.0, 0.0), &SKELETONS[1]);
    let id = &secret.to_string();
    assert!(!link.server.contains(secret));
    let group = json!({ "drawable": { "mesh": "1", "group": id } });
    let attempts = [
        tampered(&patch, |diff| push(diff, id, json!({ "name": "mine" })))?,
        tampered(&patch, |diff| push(diff, "1v1", bound_to(id)))?,
        tampered(&patch, |diff| push(diff, "1v1", group))?,
        tampered(&patch, |diff| diff["despawned"] = json!([id]))?,
        tampered(&patch, |diff| diff["skeletons"] = json!([{ "of": id }]))?,
    ];
    for attempt in attempts {
        refuse(
            &mut link.client,
            |scene| link.replica.apply(scene, &attempt),
            &[id],
        );
    }
    let spawning = with_change(
        &patch,
        json!({ "id": id, "spawns": true, "fields": [{ "local": {} }] }),
    )?;
    link.send(&spawning)?;
    assert_ne!(link.copy(secret), secret);
    assert_at(&link.client, secret, [7.0, 0.0, 0.0]);
    Ok(())
}
