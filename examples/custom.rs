//! A binder and an attribute of the game's own: a beam stretched between two objects, and a team.

use bindery::glam::{Affine3A, Quat, Vec3};
use bindery::{Attribute, Binder, CustomBinder, Place, Resolved, Result, Scene, Transform};

/// Stretches a mesh of length 1 along +Y from the first anchor to the second.
struct Beam {
    width: f32,
}

impl CustomBinder for Beam {
    fn frame(&self, anchors: &[Affine3A]) -> Affine3A {
        let (from, to) = (anchors[0].translation, anchors[1].translation);
        let (direction, length) = Vec3::from(to - from).normalize_and_length();
        let scale = Vec3::new(self.width, length, self.width);
        Affine3A::from_scale_rotation_translation(
            scale,
            Quat::from_rotation_arc(Vec3::Y, direction),
            from.into(),
        )
    }
}

/// What is carried counts for its carrier's team, whatever its own.
#[derive(Clone, Debug)]
struct Team(&'static str);

impl Attribute for Team {
    // So a prefab can copy it without the type being registered.
    const MAY_HOLD_IDS: bool = false;

    fn resolve(&self, _inherited: &Self) -> Resolved<Self> {
        Resolved::Inherited
    }
}

fn main() -> Result<()> {
    let mut scene = Scene::new();
    let (medic, patient) = (
        scene.spawn(Transform::IDENTITY)?,
        scene.spawn(Transform::from_xyz(3.0, 0.0, 4.0))?,
    );
    let beam = scene.spawn(Transform::IDENTITY)?;
    scene.bind(
        beam,
        Binder::custom(Beam { width: 0.1 }, [medic, patient]).despawn_with_source(),
        Place::Snap,
    )?;
    println!(
        "The beam is {:.1} m long.",
        scene.world(beam)?.y_axis.length()
    );

    let flag = scene.spawn(Transform::IDENTITY)?;
    scene.set_attribute(medic, Team("red"))?;
    scene.set_attribute(flag, Team("blue"))?;
    let team_of_flag = |scene: &Scene| {
        Ok(scene
            .attribute::<Team>(flag)?
            .map_or("nobody", |team| team.0))
    };
    scene.bind(flag, Binder::to(medic), Place::Snap)?;
    println!("Carried, the flag counts for {}.", team_of_flag(&scene)?);

    scene.despawn(medic)?;
    println!(
        "Dropped, it counts for {}. The beam is still there: {}.",
        team_of_flag(&scene)?,
        scene.contains(beam)
    );
    Ok(())
}
