//! Binders on bones in patches.

use bindery::*;

use crate::common::{at, bits};

fn body() -> Skeleton {
    let mut builder = Skeleton::builder().bone("chest", None, at(0.0, 1.4, 0.0));
    for (side, x) in [("l", -0.2), ("r", 0.2)] {
        let [arm, elbow, hand] = ["arm", "elbow", "hand"].map(|part| format!("{part}.{side}"));
        builder = builder
            .bone(&arm, Some("chest"), at(x, 0.0, 0.0))
            .bone(&elbow, Some(&arm), at(0.0, -0.3, 0.05))
            .bone(&hand, Some(&elbow), at(0.0, 0.0, -0.3));
    }
    builder.build().unwrap()
}

/// A hero with a rifle in his right hand, and his left on it.
fn rifleman(scene: &mut Scene) -> Result<[ObjectId; 2]> {
    let hero = scene.spawn(at(3.0, 0.0, 0.0))?;
    let rifle = scene.spawn(Transform::IDENTITY)?;
    scene.set_skeleton(hero, &body())?;
    scene.bind(
        rifle,
        Binder::to(hero).bone("hand.r"),
        Place::At(at(-0.2, 0.0, -0.1)),
    )?;
    scene.bind_bone(hero, "hand.l", BoneBinder::reach(rifle))?;
    Ok([hero, rifle])
}

fn hands(scene: &Scene, hero: ObjectId) -> [[u32; 12]; 2] {
    ["hand.l", "hand.r"].map(|hand| bits(scene.bone_world(hero, hand).unwrap()))
}

fn sent(patch: &Patch) -> Patch {
    postcard::from_bytes(&postcard::to_stdvec(patch).unwrap()).unwrap()
}

#[test]
fn the_hands_swap_roles_in_one_patch_and_swap_back() -> Result<()> {
    let (mut scene, mut client, mut replica) = (Scene::new(), Scene::new(), Replica::new());
    let [hero, rifle] = rifleman(&mut scene)?;
    let mut journal = Journal::new(&mut scene);
    replica.apply(&mut client, &sent(&Patch::of_scene(&scene)))?;
    let before = hands(&scene, hero);

    scene.unbind_bone(hero, "hand.l")?;
    scene.bind(
        rifle,
        Binder::to(hero).bone("hand.l"),
        Place::At(at(0.2, 0.0, -0.1)),
    )?;
    scene.bind_bone(hero, "hand.r", BoneBinder::reach(rifle))?;
    let patch = sent(&journal.commit(&mut scene));
    replica.apply(&mut client, &patch)?;
    let copy = replica.local(hero).unwrap();
    assert_ne!(hands(&scene, hero), before);
    assert_eq!(hands(&client, copy), hands(&scene, hero));

    replica.apply(&mut client, &patch.inverse())?;
    scene.apply(&patch.inverse())?;
    assert_eq!([hands(&client, copy), hands(&scene, hero)], [before; 2]);
    scene.check_invariants();
    client.check_invariants();
    Ok(())
}

#[test]
fn a_patch_that_would_close_a_cycle_through_a_bone_is_refused() -> Result<()> {
    let mut scene = Scene::new();
    let [hero, rifle] = rifleman(&mut scene)?;
    let mut other = scene.clone();
    other.unbind_bone(hero, "hand.l")?;
    let mut journal = Journal::new(&mut other);
    other.bind(rifle, Binder::to(hero).bone("hand.l"), Place::Snap)?;

    let before = scene.to_json()?;
    let error = scene.apply(&sent(&journal.commit(&mut other))).unwrap_err();
    assert!(matches!(&error, Error::Cycle { path, .. } if path.contains(&rifle)));
    assert!(error.to_string().contains("hand.l"), "{error}");
    assert_eq!(scene.to_json()?, before);
    Ok(())
}

#[test]
fn a_hand_lets_go_while_its_target_is_out_of_view() -> Result<()> {
    let (mut scene, mut client, mut replica) = (Scene::new(), Scene::new(), Replica::new());
    let [hero, rifle] = rifleman(&mut scene)?;
    let (mut journal, mut interest) = (Journal::new(&mut scene), Interest::new());
    for visible in [&[hero][..], &[hero, rifle], &[hero], &[hero, rifle]] {
        let patch = journal.commit(&mut scene);
        let narrowed = interest.narrow(&journal, &patch, visible.iter().copied());
        replica.apply(&mut client, &sent(&narrowed))?;
        let holds = hands(&client, replica.local(hero).unwrap()) == hands(&scene, hero);
        assert_eq!(holds, visible.contains(&rifle));
        client.check_invariants();
    }
    Ok(())
}
