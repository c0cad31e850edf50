//! Cycles, depth, and petgraph's view.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bindery::glam::Affine3A;
use bindery::petgraph::visit::{Bfs, Reversed, Walker};
use bindery::petgraph::{algo, dot::Dot};
use bindery::*;

use crate::common::*;

#[test]
fn a_cycle_of_any_kind_is_refused_with_its_path() -> Test {
    let mut scene = Scene::new();
    let [r, a, b, c] = spawn(&mut scene);
    for (object, source) in [(a, r), (b, a), (c, b)] {
        scene.bind(object, Binder::to(source), Place::Snap)?;
    }
    let cycle = Err(Error::Cycle {
        bones: Box::default(),
        names: Names::default(),
        path: vec![a, c, b, a],
    });
    let blend = |x, y| Binder::blend([BlendSource::new(x, 1.0), BlendSource::new(y, 0.0)]);
    for binder in [
        Binder::to(c),
        blend(r, c),
        Binder::to(r).aim(Aim::at(c)),
        Binder::custom(calls::Centroid(1.0), [r, c]),
    ] {
        assert_eq!(scene.bind(a, binder, Place::Snap), cycle);
    }
    assert_eq!(scene.bind_channels(a, c, Flags::VISIBLE), cycle);
    assert_fails(cycle, &["1v1 on 3v1 on 2v1 on 1v1"]);
    assert_eq!(
        scene.bind(a, Binder::to(a), Place::Snap),
        Err(Error::Cycle {
            bones: Box::default(),
            names: Names::default(),
            path: vec![a, a]
        })
    );
    assert_eq!(scene.binder(a)?, Some(Binder::to(r)));

    let diamond = attach(&mut scene, blend(b, c), ORIGIN);
    assert_eq!(sorted(scene.all_dependents(a)?), [b, c, diamond]);
    Ok(())
}

#[test]
fn a_deep_chain_does_not_overflow_a_small_stack() {
    let job = || -> Result<()> {
        let mut scene = Scene::new();
        let root = scene.spawn(ORIGIN)?;
        let tip = (0..100_000).fold(root, |link, _| {
            attach(
                &mut scene,
                Binder::to(link).despawn_with_source(),
                at(1.0, 0.0, 0.0),
            )
        });
        scene.hide(root)?;
        scene.set_attribute(root, ViewDistance::FromEach(1.0))?;
        assert_at(&scene, tip, [100_000.0, 0.0, 0.0]);
        assert!(!scene.flags(tip)?.contains(Flags::VISIBLE));
        assert_eq!(scene.attribute_supplier::<ViewDistance>(tip)?, Some(root));
        assert_eq!(scene.all_dependents(root)?.count(), 100_000);
        assert_eq!(scene.topological_order().last(), Some(&tip));
        assert_near(
            scene.relative(tip, root)?.translation,
            [100_000.0, 0.0, 0.0],
        );
        assert_fails(
            scene.bind(root, Binder::to(tip), Place::Snap),
            &["cycle", "99990 more"],
        );
        #[cfg(feature = "serde")]
        assert_at(
            &Scene::from_json(scene.to_json()?)?,
            tip,
            [100_000.0, 0.0, 0.0],
        );
        drop(scene.clone());
        assert_eq!(scene.despawn(root)?.removed().len(), 100_001);
        Ok(())
    };
    std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(job)
        .unwrap()
        .join()
        .unwrap()
        .unwrap();
}

#[test]
fn a_read_through_a_ladder_of_diamonds_visits_each_ancestor_once() -> Test {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl CustomBinder for Counted {
        fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
            CALLS.fetch_add(1, Relaxed);
            anchors[1]
        }
    }
    let mut scene = Scene::new();
    let top = spawn::<2>(&mut scene);
    let mut rung = top;
    for _ in 0..200 {
        rung = [(); 2].map(|()| {
            let object = attach(&mut scene, Binder::custom(Counted, rung), at(1.0, 0.0, 0.0));
            scene
                .bind_channels(object, rung[1], Flags::HIGHLIGHT)
                .unwrap();
            object
        });
    }
    scene.set_flags(top[1], Flags::HIGHLIGHT, true)?;
    assert_near(scene.world(rung[0])?.translation, [200.0, 0.0, 0.0]);
    assert_eq!(CALLS.load(Relaxed), 399);
    assert!(scene.flags(rung[0])?.contains(Flags::HIGHLIGHT));
    scene.unbind(rung[0])?;
    assert_at(&scene, rung[0], [200.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn petgraph_walks_the_scene_itself() -> Test {
    let mut scene = Scene::new();
    let [gem, gone, sword, hero] = spawn(&mut scene);
    scene.despawn(gone)?;
    scene.bind(gem, Binder::to(sword), Place::Snap)?;
    scene.bind(sword, Binder::to(hero), Place::Snap)?;
    let graph = scene.graph();
    assert_eq!(algo::toposort(graph, None), Ok(vec![hero, sword, gem]));
    assert_eq!(
        Bfs::new(Reversed(graph), gem)
            .iter(Reversed(graph))
            .collect::<Vec<_>>(),
        [gem, sword, hero]
    );
    assert_eq!(algo::dijkstra(graph, hero, None, |_| 1)[&gem], 2);
    assert!(
        Dot::new(graph)
            .to_string()
            .contains("3 -> 2 [ label = \"on\" ]")
    );
    Ok(())
}

#[test]
fn names_in_dot_stay_text() {
    let mut scene = Scene::new();
    let hero = character(&mut scene, ORIGIN, &limb(&[("a\"]; x\\", ORIGIN)]));
    attach(&mut scene, Binder::to(hero).bone(0), ORIGIN);
    let dot = scene.to_dot(|_| "\"\n&lt;\\N");
    assert!(dot.contains(r#"0 [ label = "\"\l&amp;lt;\\N" ]"#), "{dot}");
    assert!(
        dot.contains(r#"0 -> 1 [ label = "on a\"]; x\\" ]"#),
        "{dot}"
    );
}
