//! Whatever saving accepts of a user's values, loading gives back.

use std::collections::BTreeMap;
use std::fmt::Debug;

use bindery::glam::Affine3A;
use bindery::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Any<T>(T);

impl<T: Clone + Send + Sync + 'static> Attribute for Any<T> {
    fn resolve(&self, _: &Self) -> Resolved<Self> {
        Resolved::Own
    }
}

impl CustomBinder for Any<f32> {
    fn frame(&self, _: &[Affine3A]) -> Affine3A {
        at(self.0.min(7.0), 0.0, 0.0).into()
    }
}

fn saved_and_loaded(scene: &Scene) -> [Scene; 2] {
    let binary = postcard::to_stdvec(scene).unwrap();
    [
        Scene::from_json(scene.to_json().unwrap()).unwrap(),
        postcard::from_bytes(&binary).unwrap(),
    ]
}

fn holding<T>(value: T) -> (Scene, ObjectId)
where
    T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    register_attribute::<Any<T>>(std::any::type_name::<T>()).unwrap();
    let mut scene = Scene::new();
    let [object] = spawn(&mut scene);
    scene.set_attribute(object, Any(value)).unwrap();
    (scene, object)
}

#[track_caller]
fn assert_comes_back<T>(value: T)
where
    T: Clone + Debug + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    let (scene, object) = holding(value.clone());
    for loaded in saved_and_loaded(&scene) {
        let back = loaded.attribute::<Any<T>>(object).unwrap().unwrap().0;
        assert_eq!(format!("{back:?}"), format!("{value:?}"));
    }
}

#[test]
fn infinity_and_nan_come_back_as_they_were() -> Test {
    assert_comes_back(f32::INFINITY);
    assert_comes_back(Some(f32::NEG_INFINITY));
    assert_comes_back(vec![
        (0.1, None),
        (f64::NAN, Some("null \"é\"".to_string())),
    ]);

    register_binder::<Any<f32>>("reach")?;
    let mut scene = Scene::new();
    let [source] = spawn(&mut scene);
    let prop = attach(
        &mut scene,
        Binder::custom(Any(f32::INFINITY), [source]),
        ORIGIN,
    );
    for loaded in saved_and_loaded(&scene) {
        assert_at(&loaded, prop, [7.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn shapes_that_a_format_cannot_hold_come_back_too() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(f32),
        Text(String),
    }
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Skipping {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rare: Option<u8>,
        usual: u128,
    }
    assert_comes_back(Some(None::<u8>));
    assert_comes_back(BTreeMap::from([((1, 2), 3)]));
    assert_comes_back([
        Untagged::Number(1.5),
        Untagged::Number(f32::INFINITY),
        Untagged::Text("1".into()),
    ]);
    assert_comes_back(Skipping {
        rare: None,
        usual: u128::MAX,
    });
}

#[test]
fn a_value_that_would_not_load_is_refused_when_it_is_saved() {
    #[derive(Clone, Serialize, Deserialize)]
    struct OneWay {
        #[serde(skip_serializing)]
        #[expect(dead_code, reason = "it is there to be missed")]
        needed: u8,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Nested(Vec<Nested>);
    let deep = (0..124).fold(Nested(Vec::new()), |inner, _| Nested(vec![inner]));
    for (scene, name) in [
        (holding(OneWay { needed: 1 }).0, "OneWay"),
        (holding(deep).0, "Nested"),
    ] {
        assert_fails(scene.to_json(), &[name, "would not load"]);
        assert!(postcard::to_stdvec(&scene).is_err());
    }
}
