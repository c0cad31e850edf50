//! `VRMC_node_constraint`, as binders on bones.

use glam::Vec3;
use serde::Deserialize;

use super::nodes::Nodes;
use super::schema::Document;
use crate::graph::Fade;
use crate::math::transform::Transform;
use crate::scene::Scene;
use crate::store::Row;
use crate::values::aim::Aim;
use crate::values::bone::{Anchor, BoneRef};
use crate::values::bone_binder::BoneBinder;
use crate::values::error::{Error, Result};
use crate::values::id::ObjectId;
use crate::values::json::Whole;
use crate::values::limits::MAX_BONE_BINDERS;

pub(super) const NAME: &str = "VRMC_node_constraint";

/// The beta has the rules of 1.0. The drafts before it had others, under the same names.
const VERSIONS: [&str; 2] = ["1.0", "1.0-beta"];

/// Every field may be missing, so that a gap costs the file one constraint and no more.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Extension {
    spec_version: Option<String>,
    constraint: Option<Kinds>,
}

#[derive(Deserialize)]
struct Kinds {
    roll: Option<Fields>,
    aim: Option<Fields>,
    rotation: Option<Fields>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    /// Signed, since -1 is how exporters commonly spell a node that they have left out.
    source: Option<Whole<i64>>,
    roll_axis: Option<String>,
    aim_axis: Option<String>,
    weight: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Roll(Vec3),
    Aim(Vec3),
    Rotation,
}

#[derive(Clone, Copy, Debug)]
struct Constraint {
    bone: usize,
    /// A bone too.
    source: usize,
    kind: Kind,
    weight: f32,
}

/// The constraints on the nodes of a model's scene.
#[derive(Clone, Debug, Default)]
pub(super) struct Constraints {
    /// They form no cycle, and are within the limit for one object.
    sound: Vec<Constraint>,
    /// Why each of the others is left out, in the order of their nodes.
    pub skipped: Vec<Error>,
}

impl Constraints {
    pub fn read(document: &Document, nodes: &Nodes) -> Result<Self> {
        let found = document.nodes.iter().enumerate();
        let found = found.filter_map(|(index, node)| {
            let extension = node.extensions.as_ref()?.constraint.as_deref()?;
            Some((index, nodes.bones[index]?, extension))
        });
        let mut found = found.peekable();
        let mut constraints = Self::default();
        if found.peek().is_none() {
            return Ok(constraints);
        }

        let mut trial = Trial::new(nodes)?;
        for (index, bone, extension) in found {
            let read = extension.read(bone, nodes);
            match read.and_then(|constraint| trial.admit(constraint)) {
                Ok(constraint) => constraints.sound.push(constraint),
                Err(cause) => {
                    let name = document.nodes[index].name.as_ref();
                    let name = name.map(|name| format!(" ({name:?})")).unwrap_or_default();
                    let message = format!("nodes[{index}]{name}: its constraint {cause}");
                    constraints.skipped.push(Error::file(message));
                }
            }
        }
        Ok(constraints)
    }

    /// For an object that has the model's skeleton, and no constraints of another model.
    ///
    /// The game's own binders come first. A constraint is left out if one is on its bone, or if they
    /// leave no room. It is idle if one claims its bone, or if they would form a cycle.
    pub fn apply(&self, scene: &mut Scene, object: ObjectId) {
        for constraint in &self.sound {
            let (row, bone) = (scene.row(object), BoneRef::Index(constraint.bone));
            if scene.graph.nodes_of(row).count() >= MAX_BONE_BINDERS {
                return;
            }
            if scene.node_on(row, &bone).is_some() {
                continue;
            }
            let mut node = scene.idle_node(object, bone, constraint.binder(object));
            // A refusal leaves it idle.
            let _ = scene.activate(&mut node, None);
            scene.put_node(None, node, Fade::steady(constraint.weight));
        }
    }
}

/// The rows of the binders that a model has put on the bones of the object in this row.
pub(super) fn applied(scene: &Scene, owner: Row) -> Vec<Row> {
    let is_of_model = |&row: &Row| {
        let node = scene.graph.node(row);
        node.is_some_and(|node| node.binder.is_of_model)
    };
    scene.graph.nodes_of(owner).filter(is_of_model).collect()
}

impl Constraint {
    fn binder(&self, object: ObjectId) -> BoneBinder {
        let source = Anchor {
            object,
            bone: Some(BoneRef::Index(self.source)),
        };
        let mut binder = match self.kind {
            Kind::Roll(axis) => BoneBinder::roll(source, axis),
            Kind::Aim(axis) => BoneBinder::aim(Aim::at(source).axis(axis).shortest_turn()),
            Kind::Rotation => BoneBinder::rotation(source),
        };
        binder.is_of_model = true;
        binder.starting_at_rest().weight(self.weight)
    }
}

/// The model alone in a scene, so that what counts as a cycle is decided in one place.
struct Trial {
    scene: Scene,
    object: ObjectId,
    /// Refused ones count too, which bounds the time that a file can take.
    tried: usize,
}

impl Trial {
    fn new(nodes: &Nodes) -> Result<Self> {
        let mut scene = Scene::new();
        let object = scene.spawn(Transform::IDENTITY)?;
        scene.set_skeleton(object, &nodes.skeleton)?;
        Ok(Self {
            scene,
            object,
            tried: 0,
        })
    }

    /// The constraint, if it goes with those that were admitted before.
    fn admit(&mut self, constraint: Constraint) -> Result<Constraint, String> {
        self.tried += 1;
        if self.tried > MAX_BONE_BINDERS {
            return Err(format!(
                "is past the limit of {MAX_BONE_BINDERS} in a model"
            ));
        }
        let binder = constraint.binder(self.object);
        match self.scene.bind_bone(self.object, constraint.bone, binder) {
            Ok(()) => Ok(constraint),
            Err(Error::Cycle { bones, .. }) => {
                let bones = bones.iter().flatten().map(|bone| format!("{bone:?}"));
                let path = bones.collect::<Vec<_>>().join(" -> ");
                Err(format!("would close a cycle: {path}"))
            }
            Err(error) => Err(format!("does not fit: {error}")),
        }
    }
}

impl Extension {
    /// An error continues the words "its constraint".
    fn read(&self, bone: usize, nodes: &Nodes) -> Result<Constraint, String> {
        let version = self.spec_version.as_deref().ok_or("has no specVersion")?;
        if !VERSIONS.contains(&version) {
            return Err(format!("has the unknown specVersion {version:?}"));
        }
        let kinds = self.constraint.as_ref();
        let kinds = kinds.map(|kinds| [&kinds.roll, &kinds.aim, &kinds.rotation]);
        let (fields, kind) = match kinds {
            Some([Some(roll), None, None]) => (roll, Kind::Roll(roll.roll_axis()?)),
            Some([None, Some(aim), None]) => (aim, Kind::Aim(aim.aim_axis()?)),
            Some([None, None, Some(rotation)]) => (rotation, Kind::Rotation),
            _ => return Err("must have exactly one of roll, aim and rotation".into()),
        };
        let source = fields.source_bone(nodes)?;
        if source == bone {
            return Err("has its own node for a source".into());
        }
        let weight = fields.weight.unwrap_or(1.0);
        if !(0.0..=1.0).contains(&weight) {
            return Err(format!("has the weight {weight}, which is not from 0 to 1"));
        }
        Ok(Constraint {
            bone,
            source,
            kind,
            weight: weight as f32,
        })
    }
}

impl Fields {
    fn source_bone(&self, nodes: &Nodes) -> Result<usize, String> {
        let Whole(source) = self.source.ok_or("has no source")?;
        let index = usize::try_from(source).ok();
        match index.and_then(|index| nodes.bones.get(index)) {
            Some(&Some(bone)) => Ok(bone),
            Some(None) => Err(format!("has the source {source}, outside the scene")),
            None => Err(format!(
                "has the source {source}, and the file has {} nodes",
                nodes.bones.len()
            )),
        }
    }

    fn roll_axis(&self) -> Result<Vec3, String> {
        match self.roll_axis.as_deref().ok_or("has no rollAxis")? {
            "X" => Ok(Vec3::X),
            "Y" => Ok(Vec3::Y),
            "Z" => Ok(Vec3::Z),
            other => Err(format!("has the unknown rollAxis {other:?}")),
        }
    }

    fn aim_axis(&self) -> Result<Vec3, String> {
        match self.aim_axis.as_deref().ok_or("has no aimAxis")? {
            "PositiveX" => Ok(Vec3::X),
            "NegativeX" => Ok(Vec3::NEG_X),
            "PositiveY" => Ok(Vec3::Y),
            "NegativeY" => Ok(Vec3::NEG_Y),
            "PositiveZ" => Ok(Vec3::Z),
            "NegativeZ" => Ok(Vec3::NEG_Z),
            other => Err(format!("has the unknown aimAxis {other:?}")),
        }
    }
}
