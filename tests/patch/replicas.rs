//! What a client is sent, and what it makes of that.

use bindery::*;
use serde_json::json;

use crate::common::calls::{SKELETONS, SKINS};
use crate::common::*;
use crate::link::Link;
use crate::stage::stage;
use crate::transport::{bytes, tampered, with_change};

fn is_visible(scene: &Scene, id: ObjectId) -> bool {
    scene.flags(id).unwrap().contains(Flags::VISIBLE)
}

#[test]
fn a_passenger_waits_unseen_for_the_bus() -> Test {
    let mut server = Scene::new();
    let bus = character(
        &mut server,
        at(10.0, 0.0, 0.0),
        &limb(&[("seat", at(0.0, 1.0, 0.0))]),
    );
    let passenger = attach(&mut server, Binder::to(bus).bone("seat"), at(0.0, 0.0, 0.5));
    let bag = attach(&mut server, Binder::to(passenger), ORIGIN);
    let (mut link, mut interest) = (Link::apart(server), Interest::new());
    let mut first_copy = None;
    for (step, sees_bus) in [false, true, true, false, false, true]
        .into_iter()
        .enumerate()
    {
        link.server.set_local(bus, at(step as f32, 0.0, 0.0))?;
        let patch = link.commit();
        let visible = [passenger, bag].into_iter().chain(sees_bus.then_some(bus));
        link.send(&interest.narrow(&link.journal, &patch, visible))?;
        let copy = link.copy(passenger);
        assert_eq!(*first_copy.get_or_insert(copy), copy);
        assert_eq!(link.replica.local(bus).is_some(), sees_bus);
        assert_eq!(is_visible(&link.client, copy), sees_bus);
        assert_eq!(is_visible(&link.client, link.copy(bag)), sees_bus);
        if sees_bus {
            assert_at(&link.client, copy, [step as f32, 1.0, 0.5]);
            link.assert_agrees();
        }
    }
    Ok(())
}

#[test]
fn an_object_eases_on_when_it_stops_waiting_for_a_lender() -> Test {
    let mut server = Scene::new();
    let [hero, hat, team] = spawn(&mut server);
    server.bind(
        hat,
        Binder::to(hero).over(1.0),
        Place::At(at(0.0, 2.0, 0.0)),
    )?;
    server.bind_channels(hat, team, Flags::CAST_SHADOW)?;
    let (mut link, mut interest) = (Link::apart(server), Interest::new());
    for _ in 0..2 {
        let patch = link.commit();
        link.send(&interest.narrow(&link.journal, &patch, [hero, hat]))?;
        link.server.unbind_channels(hat, Flags::CAST_SHADOW)?;
    }
    assert_at(&link.client, link.copy(hat), [0.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn two_crates_swap_in_one_patch_in_either_order() -> Test {
    for is_reversed in [false, true] {
        let mut server = Scene::new();
        let [lower] = spawn(&mut server);
        let upper = attach(&mut server, Binder::to(lower), at(0.0, 1.0, 0.0));
        let mut follower = server.clone();
        let mut link = Link::joined(server);
        link.server.unbind(upper)?;
        link.server
            .bind(lower, Binder::to(upper), Place::At(at(0.0, 1.0, 0.0)))?;
        let patch = tampered(&link.commit(), |diff| {
            if is_reversed {
                diff["changes"].as_array_mut().unwrap().reverse();
            }
        })?;
        link.send(&patch)?;
        link.assert_agrees();
        follower.apply(&patch)?;
        assert_at(&follower, lower, [0.0, 2.0, 0.0]);
        follower.apply(&patch.inverse())?;
        assert_at(&follower, lower, [0.0, 0.0, 0.0]);
        assert_eq!(follower.binder(upper)?, Some(Binder::to(lower)));
    }
    Ok(())
}

#[test]
fn skeletons_and_skins_are_sent_once() -> Test {
    let mut link = Link::joined(Scene::new());
    for described in [2, 0] {
        for _ in 0..3 {
            let id = character(&mut link.server, ORIGIN, &SKELETONS[2]);
            link.server.set_skin(id, Some(&SKINS[2]))?;
        }
        let json = serde_json::to_string(&link.sync().without(Omit::UNDO))?;
        assert_eq!(json.matches("described").count(), described);
    }
    let whole = serde_json::to_string(&Patch::of_scene(&link.server))?;
    assert_eq!(whole.matches("described").count(), 2);
    Ok(())
}

#[test]
fn a_skeleton_is_sent_once_to_each_interest() -> Test {
    let mut server = Scene::new();
    let crowd = [(); 3].map(|()| character(&mut server, ORIGIN, &SKELETONS[2]));
    let (mut link, mut interest) = (Link::apart(server), Interest::new());
    for (id, described) in crowd.into_iter().zip([1, 0, 0]) {
        let patch = link.commit();
        let part = interest.narrow(&link.journal, &patch, [id]);
        assert_eq!(
            serde_json::to_string(&part)?.matches("described").count(),
            described
        );
        link.send(&part)?;
        assert_eq!(link.client.skeleton(link.copy(id))?, Some(&SKELETONS[2]));
    }
    Ok(())
}

#[test]
fn moving_a_character_with_twenty_props_takes_under_100_bytes() -> Test {
    for ticks in [false, true] {
        let mut server = Scene::new();
        let hero = character(&mut server, ORIGIN, &SKELETONS[0]);
        for _ in 0..20 {
            attach(
                &mut server,
                Binder::to(hero).bone("hand"),
                at(0.1, 0.0, 0.0),
            );
        }
        let mut link = Link::joined(server);
        for step in 1..5 {
            if ticks {
                link.server.tick(0.02)?;
            }
            link.server
                .set_local(hero, at(step as f32, 0.0, 0.0).with_rotation(ry(9.0)))?;
            if step % 2 == 0 {
                link.server.update();
            }
            let patch = link.sync().without(Omit::UNDO);
            assert!(patch.objects().eq([hero]));
            assert!(bytes(&patch).len() < 100, "{}", bytes(&patch).len());
        }
    }
    Ok(())
}

#[test]
fn one_bone_moves_only_what_is_on_it() -> Test {
    let mut server = Scene::new();
    let rope = character(&mut server, ORIGIN, &limb(&[("", at(0.0, 1.0, 0.0)); 50]));
    attach(&mut server, Binder::to(rope).bone(3), ORIGIN);
    let bucket = attach(&mut server, Binder::to(rope).bone(49), ORIGIN);
    let mut link = Link::joined(server);
    link.client.update();
    link.server.set_bone(rope, 48, ORIGIN)?;
    let patch = link.sync().without(Omit::UNDO);
    assert!(bytes(&patch).len() < 100);
    let bucket = link.copy(bucket);
    assert!(link.client.update().moved().eq([bucket]));
    Ok(())
}

#[test]
fn each_omission_leaves_out_its_kind_alone() -> Test {
    for omitted in Omit::all().iter() {
        let mut server = Scene::new();
        let hero = character(&mut server, ORIGIN, &SKELETONS[0]);
        let [horse] = spawn(&mut server);
        let mut link = Link::joined(server);
        let server = &mut link.server;
        server.tick(0.1)?;
        server.bind(hero, Binder::to(horse), Place::At(at(1.0, 0.0, 0.0)))?;
        server.set_bone(hero, "hand", ORIGIN)?;
        server.hide(hero)?;
        server.set_attribute(hero, Tint::NONE)?;
        server.set_drawable(hero, Drawable::new(Handle(1)))?;
        server.set_skin(hero, Some(&SKINS[0]))?;
        server.set_name(hero, "hero")?;
        server.set_local(horse, at(0.0, 0.0, 1.0))?;
        let whole = link.commit();
        let patch = whole.clone().without(omitted);
        assert!(bytes(&patch).len() < bytes(&whole).len());
        link.send(&patch)?;

        let (client, hero, horse) = (&link.client, link.copy(hero), link.copy(horse));
        let has_moved = client.local_transform(horse)? != ORIGIN;
        let has_ticked = client.velocity(horse)?.linear.z > 0.0;
        let arrivals = [
            (Omit::TRANSFORMS, has_moved),
            (Omit::TIME | Omit::TRANSFORMS, has_ticked),
            (Omit::POSES, client.bone_transform(hero, "hand")? == ORIGIN),
            (Omit::BINDERS, client.binder(hero)?.is_some()),
            (Omit::FLAGS, !is_visible(client, hero)),
            (
                Omit::ATTRIBUTES,
                client.own_attribute::<Tint>(hero)?.is_some(),
            ),
            (Omit::DRAWABLES, client.drawable(hero)?.is_some()),
            (Omit::DRAWABLES, client.skin(hero)?.is_some()),
            (Omit::NAMES, client.name(hero)?.is_some()),
            (Omit::UNDO, link.server.apply(&patch.inverse()).is_ok()),
        ];
        for (kind, has_arrived) in arrivals {
            assert_eq!(
                has_arrived,
                !kind.contains(omitted),
                "{kind:?} without {omitted:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_client_keeps_its_own_animation_when_another_joins() -> Test {
    let mut server = Scene::new();
    let hero = character(&mut server, ORIGIN, &SKELETONS[0]);
    let mut link = Link::joined(server);
    let (copy, wave) = (link.copy(hero), at(0.0, 3.0, 0.0));
    link.client.set_bone(copy, "hand", wave)?;
    link.server.set_local(hero, at(1.0, 0.0, 0.0))?;
    Replica::new().apply(&mut Scene::new(), &Patch::of_scene(&link.server))?;
    let patch = link.commit().without(Omit::POSES);
    link.send(&patch)?;
    assert_eq!(link.client.bone_transform(copy, "hand")?, wave);
    Ok(())
}

#[test]
fn a_clients_own_objects_fare_as_after_the_same_calls() -> Test {
    let mut server = Scene::new();
    let hero = character(&mut server, at(5.0, 0.0, 0.0), &SKELETONS[0]);
    let mut link = Link::joined(server);
    let copy = link.copy(hero);
    let glow = attach(&mut link.client, Binder::to(copy).bone("hand"), ORIGIN);
    let label = attach(
        &mut link.client,
        Binder::to(copy).despawn_with_source(),
        ORIGIN,
    );
    link.client.bind(link.own, Binder::to(copy), Place::Snap)?;
    for (skeleton, has_hand) in [(3, false), (2, true)] {
        link.server.set_skeleton(hero, &SKELETONS[skeleton])?;
        link.sync();
        assert_eq!(is_visible(&link.client, glow), has_hand);
    }
    link.server.despawn(hero)?;
    link.sync();
    assert!(!link.client.contains(label));
    assert_at(&link.client, link.own, [5.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn ids_inside_attributes_are_mapped() -> Test {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Target(ObjectId);

    impl Attribute for Target {
        fn resolve(&self, _: &Self) -> Resolved<Self> {
            Resolved::Own
        }
    }

    register_attribute::<Target>("target")?;
    let mut link = Link::joined(Scene::new());
    let [gone, archer, deer] = spawn(&mut link.server);
    link.server.despawn(gone)?;
    link.server.set_attribute(archer, Target(deer))?;
    link.server.set_attribute(deer, Target(gone))?;
    link.sync();
    let target = |id| link.client.attribute::<Target>(link.copy(id));
    assert_eq!(target(archer)?, Some(Target(link.copy(deer))));
    assert_eq!(gone, link.own);
    assert_eq!(target(deer)?, Some(Target(ObjectId::default())));
    Ok(())
}

#[test]
fn a_whole_patch_sets_right_a_replica_that_missed_some() -> Test {
    let mut link = Link::joined(stage()?);
    let ids: Vec<_> = link.server.objects().collect();
    let kept = link.copy(ids[1]);
    link.server.despawn(ids[0])?;
    link.commit();
    link.server.tick(0.1)?;
    let patch = link.commit();
    assert_fails(link.send(&patch), &["out of order"]);
    link.send(&Patch::of_scene(&link.server))?;
    link.assert_agrees();
    assert_eq!(link.copy(ids[1]), kept);
    assert!(link.client.contains(link.own));
    link.sync();
    Ok(())
}

#[test]
fn a_large_crowd_at_rest_is_not_refused() {
    let mut server = Scene::new();
    let rig = limb(&[("", ORIGIN); 2000]);
    for _ in 0..200 {
        character(&mut server, ORIGIN, &rig);
    }
    assert_eq!(Link::joined(server).client.len(), 201);
}

/// No sender makes this patch: it would end the easing of the bones as well.
#[test]
fn clothing_that_loses_its_skeleton_while_it_eases_in_can_be_saved() -> Test {
    let mut scene = Scene::new();
    let [hero, coat] = [ORIGIN; 2].map(|at| character(&mut scene, at, &SKELETONS[0]));
    let worn = Binder::to(hero).share_pose().over(1.0);
    scene.bind(coat, worn, Place::Snap)?;
    let sender = &mut scene.clone();
    let nothing = Journal::new(sender).commit(sender);
    let change = json!({ "id": coat.to_string(), "fields": [{ "skeleton": null }] });
    scene.apply(&with_change(&nothing, change)?)?;
    let loaded = Scene::from_json(&scene.to_json()?)?;
    assert_eq!(loaded.skeleton(coat)?, None);
    Ok(())
}
