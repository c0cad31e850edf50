//! The names of objects, and where they appear.

use bindery::*;

use crate::common::*;

/// It tries to end a string, a line, a DOT statement and an HTML entity, and to steer a terminal.
const HOSTILE: &str = "a\" ]\n9 -> 9 [ label = \"\\N&lt;\r\0\u{1b}[2J\u{2028}\u{202e}\\";

fn named<const N: usize>(scene: &mut Scene, names: [&str; N]) -> [ObjectId; N] {
    let objects = spawn(scene);
    for (object, name) in objects.into_iter().zip(names) {
        scene.set_name(object, name).unwrap();
    }
    objects
}

#[test]
fn names_are_optional_and_need_not_be_unique() -> Test {
    let mut scene = Scene::new();
    let [first, second, bare] = named(&mut scene, ["orc", "orc", ""]);
    assert_eq!(scene.name(bare)?, None);
    assert_eq!(scene.objects_named("").count(), 0);
    assert_eq!(sorted(scene.objects_named("orc")), [first, second]);
    scene.update();
    scene.set_name(first, String::from("chief"))?;
    scene.set_name(second, "")?;
    assert_eq!(
        [scene.name(first)?, scene.name(second)?],
        [Some("chief"), None]
    );
    assert_eq!(sorted(scene.update().changed()), [first, second]);

    scene.despawn(first)?;
    let heir = scene.spawn(ORIGIN)?;
    assert_eq!(scene.name(heir)?, None);
    assert_fails(scene.name(first), &["not in the scene"]);
    assert_fails(scene.set_name(first, "ghost"), &["not in the scene"]);
    Ok(())
}

#[test]
fn a_name_stays_with_its_object_through_moves_and_a_rollback() -> Test {
    let mut scene = Scene::new();
    let objects: [_; 300] = spawn(&mut scene);
    for object in objects {
        scene.set_name(object, object.to_string())?;
    }
    let snapshot = scene.clone();
    for pair in objects.chunks(3) {
        scene.bind(pair[0], Binder::to(pair[2]), Place::Snap)?;
        scene.despawn(pair[1])?;
    }
    scene.update();
    let check = |scene: &Scene| {
        scene.check_invariants();
        for object in scene.objects() {
            assert_eq!(scene.name(object), Ok(Some(&*object.to_string())));
        }
    };
    check(&scene);
    scene.set_name(objects[0], "another")?;
    scene.clone_from(&snapshot);
    check(&scene);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn names_are_saved_and_copied_as_they_are() -> Test {
    let mut scene = Scene::new();
    let [object] = named(&mut scene, [HOSTILE]);
    let from_text = Scene::from_json(scene.to_json()?)?;
    let from_bytes: Scene = postcard::from_bytes(&postcard::to_stdvec(&scene)?)?;
    let copy = scene.add_prefab(&Prefab::of_scene(&scene))?.ids[&object];
    for name in [
        from_text.name(object),
        from_bytes.name(object),
        scene.name(copy),
    ] {
        assert_eq!(name?, Some(HOSTILE));
    }
    Ok(())
}

/// One of each kind of error that has names, all about an object with this name.
fn errors_about(name: &str) -> Result<Vec<Error>> {
    let mut scene = Scene::new();
    let [hero, hat, coat] = named(&mut scene, [name, "hat", "coat"]);
    let step = at(0.0, 1.0, 0.0);
    scene.set_skeleton(hero, &limb(&[("head", step), ("ear", step), ("ear", step)]))?;
    scene.set_skeleton(coat, &limb(&[("tail", step)]))?;
    scene.bind(hat, Binder::to(hero).bone("head"), Place::Snap)?;
    let mesh = Drawable::new(Handle(0));
    scene.set_drawable(hat, mesh.group(hero))?;
    let results = [
        scene.bind(hero, Binder::to(hat), Place::Snap),
        scene.bind_channels(hero, hat, Flags::VISIBLE),
        scene.set_drawable(hero, mesh.group(hat)),
        scene.bind(coat, Binder::to(hero).share_pose(), Place::Snap),
        scene.bind(coat, Binder::to(hero).bone("haed"), Place::Snap),
        scene.bind(coat, Binder::to(hero).bone("haed").lag(1.0), Place::Snap),
        scene.set_bone(hero, "ear", ORIGIN),
        scene.set_skeleton(hero, &limb(&[("tail", step)])),
    ];
    Ok(results.map(Result::unwrap_err).into())
}

#[test]
fn errors_name_their_objects() -> Test {
    let errors = errors_about("hero")?;
    let cycle = r#"binding would close a cycle: 0v1 "hero" on 1v1 "hat" on 0v1 "hero""#;
    assert_eq!(errors[0].to_string(), cycle);
    for error in errors {
        assert!(error.to_string().contains(r#"0v1 "hero""#), "{error}");
    }
    Ok(())
}

fn is_plain(character: char) -> bool {
    character == ' ' || character.is_ascii_graphic()
}

#[test]
fn a_hostile_name_stays_text_in_messages() -> Test {
    let mut scene = Scene::new();
    let [hero, hat] = named(&mut scene, [HOSTILE, "hat"]);
    scene.set_skeleton(hero, &limb(&[(HOSTILE, ORIGIN)]))?;
    let binder = Binder::to(hero).bone(HOSTILE).by(HOSTILE).when_ready();
    scene.bind(hat, binder, Place::Snap)?;
    let mut messages = vec![format!("{scene:?}")];
    messages.extend(errors_about(HOSTILE)?.iter().map(Error::to_string));
    for message in messages {
        assert!(message.contains(&format!("{HOSTILE:?}")), "{message}");
        assert!(message.chars().all(is_plain), "{message}");
    }
    let explanation = scene.explain(hat)?.to_string();
    assert_eq!(explanation.split('\n').count(), 5, "{explanation}");
    assert!(explanation.replace('\n', "").chars().all(is_plain));
    Ok(())
}

#[test]
fn a_huge_name_is_cut_short_in_messages() -> Test {
    let huge = "é".repeat(100_000);
    let mut scene = Scene::new();
    let objects = named(&mut scene, [&*huge; 40]);
    assert_eq!(scene.name(objects[0])?, Some(&*huge));
    assert!(format!("{scene:?}").len() < 4_000);
    assert!(scene.explain(objects[0])?.to_string().len() < 1_000);
    for error in errors_about(&huge)? {
        assert!(error.to_string().len() < 1_000);
    }
    Ok(())
}

#[test]
fn a_hostile_name_stays_one_label_in_dot() -> Test {
    let mut scene = Scene::new();
    let [hero, hat] = named(&mut scene, [HOSTILE, "hat"]);
    scene.bind(
        hat,
        Binder::to(hero).bone(HOSTILE).when_ready(),
        Place::Snap,
    )?;
    let dot = scene.to_dot(|id| id);
    assert!(dot.contains(r"hat\l1v1"), "{dot}");
    // The two braces, two nodes and one edge.
    let lines: Vec<_> = dot.lines().collect();
    assert_eq!(lines.len(), 5, "{dot}");
    for line in &lines[1..4] {
        let unescaped = line.replace(r"\\", "").replace(r#"\""#, "");
        assert_eq!(unescaped.matches('"').count(), 2, "{line}");
        assert!(!unescaped.contains(r"\N") && !unescaped.contains("&lt;"));
        assert!(!line.contains(char::is_control), "{line:?}");
    }
    Ok(())
}
