//! Undo, and journals whose scene is not the one that they began with.

use bindery::*;

use crate::common::calls::SKELETONS;
use crate::common::*;
use crate::link::Link;
use crate::portrait::Picture;
use crate::stage::stage;
use crate::transport::Transport;

#[test]
fn undoing_a_despawn_brings_back_the_same_ids_edges_and_bits() -> Test {
    for transport in Transport::ALL {
        let mut scene = Scene::new();
        let hero = character(
            &mut scene,
            at(1.0, 2.0, 3.0).with_rotation(ry(30.0)),
            &SKELETONS[0],
        );
        let [friend, banner] = spawn(&mut scene);
        let in_hand = Binder::to(hero).bone("hand").despawn_with_source();
        let sword = attach(&mut scene, in_hand, at(0.1, 0.0, 0.0));
        let both = [hero, friend].map(|source| BlendSource::new(source, 1.0));
        attach(&mut scene, Binder::blend(both), ORIGIN);
        attach(&mut scene, Binder::aiming(Aim::at(hero)), ORIGIN);
        scene.set_attribute(hero, Tint::NONE)?;
        scene.set_bone(hero, "hip", at(0.0, 0.7, 0.0))?;
        scene.bind_channels_lasting(banner, hero, Channels::of::<Tint>())?;

        let mut journal = Journal::new(&mut scene);
        let before = (Picture::of(&scene), scene.to_json()?);
        scene.despawn(hero)?;
        let after = (Picture::of(&scene), scene.to_json()?);
        let patch = transport.carry(&journal.commit(&mut scene));
        for _ in 0..2 {
            for (patch, (picture, json)) in [(&patch.inverse(), &before), (&patch, &after)] {
                scene.apply(patch)?;
                scene.check_invariants();
                Picture::of(&scene).assert_is(picture, "the scene");
                assert_eq!(scene.to_json()?, *json);
                assert_eq!(scene.contains(sword), json == &before.1);
            }
        }
    }
    Ok(())
}

#[test]
fn an_undo_fails_if_a_later_object_has_taken_the_slot() -> Test {
    let mut scene = Scene::new();
    let [lamp] = spawn(&mut scene);
    let mut journal = Journal::new(&mut scene);
    scene.despawn(lamp)?;
    let patch = journal.commit(&mut scene);
    let [other] = spawn(&mut scene);
    assert_fails(
        scene.apply(&patch.inverse()),
        &["0v1", "another has its index"],
    );
    assert!(scene.objects().eq([other]));
    Ok(())
}

#[test]
fn a_journal_on_another_scene_leads_there_and_back() -> Test {
    let mut link = Link::joined(stage()?);
    let mut other = Scene::new();
    let [_, source] = spawn(&mut other);
    attach(&mut other, Binder::to(source), at(1.0, 0.0, 0.0));
    for _ in 0..4 {
        std::mem::swap(&mut link.server, &mut other);
        let patch = link.sync();
        let mut undone = link.server.clone();
        undone.apply(&patch.inverse())?;
        Picture::of(&undone).assert_is(&Picture::of(&other), "the way back");
    }
    Ok(())
}

#[test]
fn a_journal_follows_a_rollback_also_for_a_latecomer() -> Test {
    for assigns in [false, true] {
        let mut link = Link::apart(Scene::new());
        spawn::<2>(&mut link.server);
        link.commit();
        let snapshot = link.server.clone();
        link.server.tick(0.1)?;
        let [shell] = spawn(&mut link.server);
        link.send(&Patch::of_scene(&link.server))?;
        assert!(link.replica.local(shell).is_some());
        match assigns {
            true => link.server = snapshot,
            false => link.server.clone_from(&snapshot),
        }
        link.sync();
        assert_eq!(link.replica.local(shell), None);
        let first = link.server.objects().next().unwrap();
        link.server.set_local(first, at(1.0, 0.0, 0.0))?;
        link.sync();
    }
    Ok(())
}

#[test]
fn a_journal_that_begins_after_a_whole_patch_does_not_follow_on_it() -> Test {
    let mut link = Link::joined(Scene::new());
    let mut server = Scene::new();
    link.send(&Patch::of_scene(&server))?;
    spawn::<1>(&mut server);
    let patch = Journal::new(&mut server).commit(&mut server);
    assert_fails(link.send(&patch), &["out of order", "Patch::of_scene"]);
    Ok(())
}

#[test]
fn two_journals_each_see_every_write() -> Test {
    let mut link = Link::joined(Scene::new());
    let mut editor = Journal::new(&mut link.server);
    for _ in 0..3 {
        spawn::<1>(&mut link.server);
        link.sync();
    }
    let patch = editor.commit(&mut link.server);
    link.server.apply(&patch.inverse())?;
    link.sync();
    assert_eq!(link.client.len(), 1);
    Ok(())
}

#[test]
fn what_is_written_with_its_old_value_is_not_sent() -> Test {
    let mut link = Link::joined(stage()?);
    for id in link.server.objects().collect::<Vec<_>>() {
        let name = link.server.name(id)?.unwrap_or_default().to_owned();
        link.server.set_name(id, name)?;
    }
    assert!(link.sync().is_empty());
    Ok(())
}
