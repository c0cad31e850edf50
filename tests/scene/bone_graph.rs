//! Binders on bones as edges of the one graph.

use bindery::petgraph::algo::{has_path_connecting, is_cyclic_directed};
use bindery::*;

use crate::bone_binders::assert_refused;
use crate::common::body::*;
use crate::common::*;

/// The steps of the cycle that a call was refused for.
#[track_caller]
fn cycle(result: Result<()>) -> Vec<(ObjectId, String)> {
    let Err(Error::Cycle { path, bones, .. }) = result else {
        panic!("{result:?} is no cycle");
    };
    assert_eq!(path.len(), bones.len());
    let bones = bones.into_iter().map(Option::unwrap_or_default);
    path.into_iter().zip(bones).collect()
}

fn steps<const N: usize>(steps: [(ObjectId, &str); N]) -> Vec<(ObjectId, String)> {
    steps.map(|(id, bone)| (id, bone.into())).into()
}

#[test]
fn a_cycle_is_refused_with_its_bones_from_either_side() -> Test {
    let mut scene = Scene::new();
    let [hero, rifle] = rifleman(&mut scene, ORIGIN, &body())?;
    scene.set_name(hero, "hero")?;
    let glove = attach(&mut scene, Binder::to(hero).bone("palm"), ORIGIN);

    let to_glove = |scene: &mut Scene| scene.bind_bone(hero, "hand.r", BoneBinder::reach(glove));
    assert_eq!(
        cycle(to_glove(&mut scene)),
        steps([
            (hero, "hand.r"),
            (glove, ""),
            (hero, "hand.l"),
            (rifle, ""),
            (hero, "hand.r")
        ])
    );
    assert_refused(
        &mut scene,
        to_glove,
        &["cycle", "bone \"hand.r\" of", "bone \"hand.l\" of", "hero"],
    );

    let swap_hands =
        |scene: &mut Scene| scene.bind(rifle, Binder::to(hero).bone("hand.l"), Place::Snap);
    assert_eq!(
        cycle(swap_hands(&mut scene)),
        steps([(rifle, ""), (hero, "hand.l"), (rifle, "")])
    );
    assert_refused(&mut scene, swap_hands, &["cycle", "hand.l"]);
    let aim = Binder::to(hero).aim(Aim::at((hero, "forearm.l")));
    assert_refused(
        &mut scene,
        |scene| scene.bind(rifle, aim, Place::Snap),
        &["cycle", "hand.l"],
    );
    assert_refused(
        &mut scene,
        |scene| scene.bind_channels(rifle, glove, Flags::VISIBLE),
        &["cycle"],
    );
    assert_holds(&scene, hero, rifle);
    Ok(())
}

#[test]
fn a_bone_may_not_depend_on_itself_or_on_what_is_below_it() -> Test {
    let mut scene = Scene::new();
    let hero = character(&mut scene, ORIGIN, &body());
    let binders = [
        BoneBinder::aim(Aim::at((hero, "head"))),
        BoneBinder::follow((hero, "palm")),
        BoneBinder::rotation((hero, "chest")),
    ];
    for binder in binders {
        let refused = scene.bind_bone(hero, "chest", binder);
        assert_eq!(cycle(refused), steps([(hero, "chest"); 2]));
    }
    // A rotation reads only the own transform of its source.
    scene.bind_bone(hero, "chest", BoneBinder::rotation((hero, "head")))?;
    turn(&mut scene, hero, "head", ry(30.0));
    assert_same(
        bone(&scene, hero, "head"),
        at(0.0, 1.6, 0.0).with_rotation(ry(60.0)),
    );
    Ok(())
}

#[test]
fn two_characters_may_look_at_each_other_but_not_hold_each_others_reaching_hands() -> Test {
    let mut scene = Scene::new();
    let ann = character(&mut scene, ORIGIN, &body());
    let bob = character(&mut scene, at(-0.9, 0.0, -0.3), &body());
    scene.bind_bone(ann, "head", BoneBinder::aim(Aim::at((bob, "chest"))))?;
    scene.bind_bone(bob, "head", BoneBinder::aim(Aim::at((ann, "chest"))))?;
    scene.bind_bone(ann, "hand.l", BoneBinder::reach((bob, "hand.r")))?;
    assert_near(joint(&scene, ann, "hand.l"), [-0.1, 1.4, -0.3]);
    assert_eq!(
        cycle(scene.bind_bone(bob, "hand.r", BoneBinder::reach((ann, "hand.l")))),
        steps([(bob, "hand.r"), (ann, "hand.l"), (bob, "hand.r")])
    );
    Ok(())
}

#[test]
fn queries_list_each_object_once_where_two_depend_on_each_other() -> Test {
    let mut scene = Scene::new();
    let [glove, scope] = spawn(&mut scene);
    let [hero, rifle] = rifleman(&mut scene, ORIGIN, &body())?;
    let [bird, boot] = spawn(&mut scene);
    scene.bind(glove, Binder::to(hero).bone("hand.l"), Place::Snap)?;
    scene.bind(boot, Binder::to(hero).bone("hips"), Place::Snap)?;
    scene.bind(scope, Binder::to(rifle), Place::Snap)?;
    scene.bind_bone(hero, "head", BoneBinder::aim(Aim::at(rifle)))?;
    scene.bind_bone(hero, "hand.r", BoneBinder::follow(bird))?;

    assert_eq!(sorted(scene.sources(hero)?), sorted([rifle, bird]));
    assert_eq!(sorted(scene.sources(glove)?), [hero]);
    assert_eq!(
        sorted(scene.dependents(hero)?),
        sorted([rifle, glove, boot])
    );
    assert_eq!(sorted(scene.dependents(rifle)?), sorted([hero, scope]));
    assert_eq!(
        sorted(scene.all_dependents(rifle)?),
        sorted([hero, scope, glove])
    );
    assert_eq!(
        sorted(scene.all_dependents(hero)?),
        sorted([rifle, scope, glove, boot])
    );
    assert_eq!(
        sorted(scene.all_dependents_on(hero, "hand.r")?),
        sorted([rifle, scope, glove])
    );
    assert_eq!(
        sorted(scene.dependents_by(bird, Channels::TRANSFORM)?),
        [hero]
    );
    assert_eq!(scene.all_dependents_by(bird, Flags::VISIBLE)?.count(), 0);
    scene.hide(bird)?;
    assert!(scene.flags(hero)?.contains(Flags::VISIBLE));

    let order = scene.topological_order();
    assert_eq!(sorted(order.clone()), sorted(scene.objects()));
    let place = |id| order.iter().position(|&other| other == id);
    for (source, dependent) in [
        (bird, hero),
        (hero, rifle),
        (rifle, scope),
        (rifle, glove),
        (hero, boot),
    ] {
        assert!(place(source) < place(dependent));
    }
    Ok(())
}

#[test]
fn a_blend_with_no_weight_on_a_bound_bone_takes_no_transform_from_it() -> Test {
    let mut scene = Scene::new();
    let [hero, rifle] = rifleman(&mut scene, ORIGIN, &body())?;
    let [table] = spawn(&mut scene);
    let sources = [
        BlendSource::new((hero, "hand.l"), 0.0),
        BlendSource::new(table, 1.0),
    ];
    let cup = attach(&mut scene, Binder::blend(sources), ORIGIN);
    assert_eq!(
        sorted(scene.all_dependents_by(rifle, Channels::TRANSFORM)?),
        [hero]
    );
    assert_eq!(sorted(scene.all_dependents(rifle)?), [hero, cup]);
    Ok(())
}

#[test]
fn petgraph_and_dot_show_both_edges() -> Test {
    let mut scene = Scene::new();
    let [hero, rifle] = rifleman(&mut scene, ORIGIN, &body())?;
    scene.bind_bone(hero, "head", BoneBinder::aim(Aim::at(rifle)))?;
    assert!(has_path_connecting(scene.graph(), rifle, hero, None));
    assert!(is_cyclic_directed(scene.graph()));
    let dot = scene.to_dot(|id| id);
    assert_eq!(dot.matches("->").count(), 2, "{dot}");
    assert!(
        dot.contains("hand.l reaches foregrip, head aims at it"),
        "{dot}"
    );

    scene.unbind_bone(hero, "hand.l")?;
    scene.unbind_bone(hero, "head")?;
    assert!(!is_cyclic_directed(scene.graph()));
    Ok(())
}

#[test]
fn changes_list_the_character_as_posed_and_nothing_that_is_no_object() -> Test {
    // With few objects the lists are made from all rows, and with many from those that moved.
    for bystanders in [0, 3, 100] {
        let mut scene = Scene::new();
        for _ in 0..bystanders {
            scene.spawn(ORIGIN)?;
        }
        let hero = character(&mut scene, ORIGIN, &body());
        let [cup, ghost] = spawn(&mut scene);
        let glove = attach(&mut scene, Binder::to(hero).bone("hand.l"), ORIGIN);
        attach(&mut scene, Binder::to(hero).bone("head"), ORIGIN);
        let skin = Skin::new(&body(), [(body().find("hand.l")?, ORIGIN.into())])?;
        scene.set_skin(hero, Some(&skin))?;
        scene.update();

        scene.bind_bone(hero, "hand.l", BoneBinder::reach(cup))?;
        scene.bind_bone(ghost, "hand.l", BoneBinder::reach(cup).when_ready())?;
        let changes = scene.update();
        assert_eq!(sorted(changes.changed()), [hero, ghost]);
        assert_eq!(changes.spawned().count(), 0);

        scene.set_local(cup, at(0.0, 1.0, 0.0))?;
        let changes = scene.update();
        assert_eq!(sorted(changes.moved()), [cup, glove]);
        assert_eq!(sorted(changes.posed()), [hero]);
        assert_eq!(sorted(changes.skinned()), [hero]);
        assert_eq!(changes.changed().count(), 0);

        scene.unbind_bone(hero, "hand.l")?;
        let changes = scene.update();
        assert_eq!(sorted(changes.posed()), [hero]);
        assert_eq!(changes.removed().count(), 0);
        assert!(scene.update().is_empty());
    }
    Ok(())
}

/// Riflemen in a ring, who each look at the reaching hand of the next. Returns every bone of each
/// frame, as read after its update.
fn crowd(size: usize, updates: bool) -> Result<Vec<[u32; 12]>> {
    let (mut scene, body) = (Scene::new(), body());
    let mut heroes = Vec::new();
    for index in 0..size {
        let [glove] = spawn(&mut scene);
        let [hero, _] = rifleman(&mut scene, at(index as f32, 0.0, 0.0), &body)?;
        scene.bind(glove, Binder::to(hero).bone("hand.l"), Place::Snap)?;
        heroes.push(hero);
    }
    for (index, &hero) in heroes.iter().enumerate() {
        let look = Aim::at((heroes[(index + 1) % size], "hand.l"));
        scene.bind_bone(hero, "head", BoneBinder::aim(look))?;
    }
    let mut all = Vec::new();
    for frame in 0..4 {
        for (index, &hero) in heroes.iter().enumerate() {
            scene.set_local(hero, at(index as f32, 0.0, (frame * index % 7) as f32))?;
        }
        // Holes make the rows slide.
        if frame == 2 {
            for hero in heroes.drain(..size / 3) {
                scene.despawn(hero)?;
            }
        }
        if updates {
            scene.update();
        }
        for id in scene.objects() {
            all.push(bits(scene.world(id)?));
            all.extend(scene.bone_worlds(id).into_iter().flatten().map(bits));
        }
    }
    scene.check_invariants();
    Ok(all)
}

#[test]
fn rows_that_move_change_no_bit() -> Test {
    assert!(crowd(100, true)? == crowd(100, false)?);
    Ok(())
}

#[cfg(feature = "parallel")]
#[test]
fn any_number_of_threads_gives_the_same_bits() -> Test {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| crowd(5000, true))
    };
    assert!(on(1)? == on(3)?);
    Ok(())
}
