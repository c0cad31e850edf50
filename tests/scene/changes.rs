//! Ids, and what an update reports.

use bindery::*;

use crate::common::*;

#[test]
fn a_despawned_id_stays_an_error() -> Test {
    fn can_be_shared<T: Send + Sync + Clone>(value: T) -> T {
        value
    }
    let mut scene = can_be_shared(Scene::new());
    let [old] = spawn(&mut scene);
    scene.despawn(old)?;
    let [new] = spawn(&mut scene);
    assert_eq!(scene.set_local(old, ORIGIN), Err(Error::NoSuchObject(old)));
    assert_eq!(
        scene.set_locals(&[old], &[ORIGIN]),
        Err(Error::NoSuchObject(old))
    );
    assert_eq!(ObjectId::from_bits(new.to_bits()), new);
    assert!(
        [0, 2 << 32, u64::MAX]
            .into_iter()
            .all(|bits| !scene.contains(ObjectId::from_bits(bits)))
    );
    Ok(())
}

#[cfg(feature = "mint")]
#[test]
fn transforms_convert_to_and_from_mint() -> Test {
    let mut scene = Scene::new();
    let object = scene.spawn(Transform::from_translation(
        mint::Vector3 {
            x: 1.0,
            y: 2.0,
            z: 3.0,
        }
        .into(),
    ))?;
    let matrix: mint::ColumnMatrix4<f32> = glam::Mat4::from(scene.world(object)?).into();
    assert_eq!(matrix.w, [1.0, 2.0, 3.0, 1.0].into());
    Ok(())
}

#[test]
fn a_pose_moves_only_what_is_on_bones() -> Test {
    let mut scene = Scene::new();
    let hero = character(&mut scene, ORIGIN, &limb(&[("hand", ORIGIN)]));
    let sword = attach(&mut scene, Binder::to(hero).bone("hand"), ORIGIN);
    let plate = attach(&mut scene, Binder::to(hero), ORIGIN);
    let [follower] = spawn(&mut scene);
    scene.bind_channels(follower, hero, Flags::VISIBLE)?;
    scene.update();
    let lists = |changes: Changes| {
        [
            sorted(changes.moved()),
            sorted(changes.posed()),
            sorted(changes.changed()),
        ]
    };

    scene.set_pose(hero, &[at(1.0, 0.0, 0.0)])?;
    assert_eq!(lists(scene.update()), [vec![sword], vec![hero], vec![]]);
    scene.set_local(hero, at(1.0, 0.0, 0.0))?;
    assert_eq!(
        lists(scene.update()),
        [vec![hero, sword, plate], vec![hero], vec![]]
    );
    scene.hide(hero)?;
    assert_eq!(
        lists(scene.update()),
        [vec![], vec![], vec![hero, sword, plate, follower]]
    );
    assert!(scene.update().is_empty());
    Ok(())
}

#[test]
fn old_changes_never_name_a_slots_new_owner() -> Test {
    let mut scene = Scene::new();
    let [old] = spawn(&mut scene);
    scene.update();
    scene.despawn(old)?;
    let [new] = spawn(&mut scene);
    assert!(scene.changes().is_empty());
    let changes = scene.update();
    assert_eq!(
        [sorted(changes.removed()), sorted(changes.spawned())],
        [[old], [new]]
    );
    Ok(())
}

#[test]
fn a_reader_tells_a_renderer_what_to_redo_however_the_scene_is_replaced() -> Test {
    #[derive(Clone)]
    struct Game {
        scene: Scene,
    }
    type Way = fn(&mut Game, &Game);
    let ways: &[Way] = &[
        |game, snapshot| game.clone_from(snapshot),
        |game, snapshot| game.scene.clone_from(&snapshot.scene),
        |game, snapshot| {
            *game = snapshot.clone();
            game.scene.update();
        },
        #[cfg(feature = "serde")]
        |game, snapshot| game.scene = Scene::from_json(snapshot.scene.to_json().unwrap()).unwrap(),
    ];
    for roll_back in ways {
        let (mut game, mut reader) = (
            Game {
                scene: Scene::new(),
            },
            ChangeReader::new(),
        );
        let [stays, dies] = spawn(&mut game.scene);
        game.scene.update();
        let snapshot = game.clone();
        game.scene.despawn(dies)?;
        game.scene.set_local(stays, at(1.0, 0.0, 0.0))?;
        let [shell] = spawn(&mut game.scene);
        game.scene.update();
        assert_eq!(sorted(reader.read(&game.scene).spawned()), [stays, shell]);

        roll_back(&mut game, &snapshot);
        game.scene.update();
        let changes = reader.read(&game.scene);
        assert_eq!(
            [sorted(changes.removed()), sorted(changes.spawned())],
            [[shell], [dies]]
        );
        assert_eq!(sorted(changes.moved()), [stays, dies]);
        game.scene.update();
        assert!(reader.read(&game.scene).is_empty());
    }
    Ok(())
}

#[test]
fn clone_from_leaves_what_a_clone_would_be() -> Test {
    let mut snapshot = Scene::new();
    let [gone, _] = spawn(&mut snapshot);
    snapshot.update();
    snapshot.despawn(gone)?;
    let mut other = Scene::new();
    spawn::<5>(&mut other);
    other.update();
    other.clone_from(&snapshot);
    let mut clone = snapshot.clone();
    assert_eq!(
        format!("{:?}", other.changes()),
        format!("{:?}", clone.changes())
    );
    assert_eq!(
        format!("{:?}", other.update()),
        format!("{:?}", clone.update())
    );
    Ok(())
}

#[test]
fn the_members_of_a_despawned_group_and_those_inside_a_moved_clip_are_listed() -> Test {
    let mut scene = Scene::new();
    let [leader, member, window, label] = spawn(&mut scene);
    scene.set_drawable(member, Drawable::new(Handle(0)).group(leader))?;
    scene.set_attribute(window, ClipRect(Rect::from_xywh(0.0, 0.0, 1.0, 1.0)))?;
    scene.bind_channels(label, window, Channels::of::<ClipRect>())?;
    scene.update();
    scene.despawn(leader)?;
    scene.set_local(window, at(1.0, 0.0, 0.0))?;
    assert_eq!(sorted(scene.update().changed()), [member, window, label]);
    Ok(())
}
