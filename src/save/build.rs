//! From a document to objects in a scene. Edges are made by the public calls, with all their checks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::describe::FOLLOWS;
use super::format::{self, Document, Id};
use super::prefab::Cut;
use crate::graph::sources_first;
use crate::math::matrix::Matrix;
use crate::math::transform::Transform;
use crate::scene::Scene;
use crate::skeleton::{Pose, Skeleton};
use crate::store::Slots;
use crate::values::binder::{Aim, Base, Binder, BlendSource, Place};
use crate::values::bone::{Anchor, BoneRef};
use crate::values::channels::{ChannelBinder, Channels};
use crate::values::drawable::Drawable;
use crate::values::error::{Error, Result, check_length, check_limit};
use crate::values::flags::Flags;
use crate::values::id::{ObjectId, Slot};
use crate::values::limits::MAX_OBJECTS;

impl Document {
    /// The scene that was saved, with its own ids.
    pub fn restore(&self) -> Result<Scene> {
        let skeletons = self.build_skeletons()?;
        check_limit("objects", MAX_OBJECTS, self.objects.len())?;
        let ids: Vec<_> = self.objects.iter().map(|object| object.id.0).collect();
        let retired = self.retired.iter().map(|id| id.0);
        // Columns reach to the highest index, so a small file must not be able to name a large one.
        let (highest, room) = (
            ids.iter()
                .copied()
                .chain(retired.clone())
                .max_by_key(|id| id.slot()),
            2 * (ids.len() + retired.len()) + 1024,
        );
        if let Some(id) = self
            .outside
            .first()
            .map(|id| id.0)
            .or(highest.filter(|id| id.slot().index() >= room))
        {
            return Err(Error::file(format!(
                "id {id} belongs to a larger scene: read this file as a `Prefab`"
            )));
        }
        let slots = Slots::restored(&ids, retired)
            .map_err(|id| Error::file(format!("two ids have the index of {id}")))?;
        let mut scene = Scene::with_slots(slots);
        self.build(&mut scene, &skeletons, &ids)?;
        Ok(scene)
    }

    pub fn build_skeletons(&self) -> Result<Vec<Skeleton>> {
        let placed = |(index, found)| {
            skeleton(found).map_err(|error| Error::file(format!("skeletons[{index}]: {error}")))
        };
        self.skeletons.iter().enumerate().map(placed).collect()
    }

    /// Fills in `ids`, which are blank objects, one for each of the document's.
    pub fn build(
        &self,
        scene: &mut Scene,
        skeletons: &[Skeleton],
        ids: &[ObjectId],
    ) -> Result<Vec<Cut>> {
        let mut places = FxHashMap::with_capacity_and_hasher(ids.len(), Default::default());
        for (place, object) in self.objects.iter().enumerate() {
            if places.insert(object.id.0, Slot::at(place)).is_some() {
                return Err(Error::file(format!(
                    "two objects have the id {}",
                    object.id.0
                )));
            }
        }
        let outside = self.outside.iter().map(|id| id.0).collect();
        let mut builder = Builder {
            scene,
            ids,
            places: &places,
            outside,
            cuts: Vec::new(),
        };
        let in_file = |object: &format::Object, mut error: Error| {
            if let Error::Cycle { path } = &mut error {
                let saved: FxHashMap<_, _> = ids.iter().zip(&self.objects).collect();
                path.iter_mut().for_each(|id| *id = saved[&*id].id.0);
            }
            Error::file(format!("saved object {}: {error}", object.id.0))
        };
        for (object, &id) in self.objects.iter().zip(ids) {
            own_values(builder.scene, skeletons, object, id)
                .map_err(|error| in_file(object, error))?;
        }
        // With sources first, no object has dependents yet when it is bound, so no cycle check searches.
        let sources = |place: Slot| {
            self.objects[place]
                .sources()
                .filter_map(|id| places.get(&id).copied())
        };
        for place in sources_first((0..ids.len()).map(Slot::at), sources) {
            builder
                .edges(&self.objects[place], ids[place.index()])
                .map_err(|error| in_file(&self.objects[place], error))?;
        }
        Ok(builder.cuts)
    }
}

impl format::Object {
    /// The objects that it has an edge from.
    pub fn sources(&self) -> impl Iterator<Item = ObjectId> {
        let (plain, blended): (&[_], &[_]) = match self.binder.as_ref().map(|binder| &binder.base) {
            Some(format::Base::Anchor(anchor)) => (std::slice::from_ref(anchor), &[]),
            Some(format::Base::Blend(sources)) => (&[], sources),
            Some(format::Base::Custom { anchors, .. }) => (anchors, &[]),
            _ => (&[], &[]),
        };
        let target = self
            .binder
            .as_ref()
            .and_then(|binder| Some(&binder.aim.as_ref()?.target));
        let anchors = plain
            .iter()
            .chain(blended.iter().map(|source| &source.anchor))
            .chain(target);
        anchors
            .map(|anchor| anchor.object.0)
            .chain(self.channel_binders.iter().map(|binder| binder.source.0))
    }
}

fn skeleton(found: &format::Skeleton) -> Result<Skeleton> {
    let own = |bone: &format::Bone| Transform {
        translation: bone.translation,
        rotation: bone.rotation,
        scale: bone.scale,
    };
    let mut builder = Skeleton::builder();
    for bone in &found.bones {
        builder = builder.bone_by_index(&bone.name, bone.parent.map(|parent| parent.0), own(bone));
    }
    for socket in &found.sockets {
        let bone = socket
            .parent
            .ok_or_else(|| Error::file(format!("socket {:?} has no parent", socket.name)))?;
        builder = builder.socket(&socket.name, bone.0, own(socket));
    }
    builder.build()
}

fn own_values(
    scene: &mut Scene,
    skeletons: &[Skeleton],
    object: &format::Object,
    id: ObjectId,
) -> Result<()> {
    scene.set_local(id, object.local)?;
    if object.on.0 & object.off.0 != 0 {
        return Err(Error::file("a flag is both on and off"));
    }
    scene.set_flags(id, Flags::from_bits_retain(object.on.0), true)?;
    scene.set_flags(id, Flags::from_bits_retain(object.off.0), false)?;
    for value in &object.attributes.0 {
        if !value.is_acceptable() {
            return Err(Error::BadAttribute {
                object: object.id.0,
                attribute: value.key().type_name,
            });
        }
        value.set_on(&mut scene.attributes, id.slot());
    }
    if let Some(found) = &object.pose {
        scene
            .transforms
            .set_pose(id.slot(), &pose(found, skeletons)?);
    }
    Ok(())
}

fn pose(found: &format::Pose, skeletons: &[Skeleton]) -> Result<Pose> {
    let skeleton = skeletons
        .get(found.skeleton.0)
        .ok_or_else(|| Error::file(format!("there is no skeleton {}", found.skeleton.0)))?;
    check_length(
        "bones in the pose",
        skeleton.bone_count(),
        found.bones.len(),
    )?;
    let mut pose = Pose::at_rest(skeleton);
    pose.collapsed.clear();
    for (bone, posed) in found.bones.iter().enumerate() {
        let turned = posed
            .rotation
            .is_none_or(|rotation| Matrix::from(&Transform::from_rotation(rotation)).is_finite());
        if !(posed.matrix.is_finite() && turned) {
            return Err(Error::not_finite(None, format!("bone {bone}")));
        }
        if posed.model_space
            && skeleton
                .parent(bone)
                .is_some_and(|parent| !found.bones[parent].model_space)
        {
            return Err(Error::file(format!(
                "bone {bone} is in model space, and its parent is not"
            )));
        }
        pose.locals[bone] = posed.matrix.into();
        pose.collapsed
            .extend(posed.rotation.map(|rotation| (bone, rotation)));
    }
    if found.bones.iter().any(|posed| posed.model_space) {
        pose.in_model_space
            .extend(found.bones.iter().map(|posed| posed.model_space));
    }
    Ok(pose)
}

struct Builder<'a> {
    scene: &'a mut Scene,
    ids: &'a [ObjectId],
    /// From a saved id to its place in the document and in `ids`.
    places: &'a FxHashMap<ObjectId, Slot>,
    outside: FxHashSet<ObjectId>,
    cuts: Vec<Cut>,
}

impl Builder<'_> {
    /// The new id of a saved one, or `None` for one outside.
    fn inside(&self, saved: ObjectId) -> Result<Option<ObjectId>> {
        match self.places.get(&saved) {
            Some(place) => Ok(Some(self.ids[place.index()])),
            None if self.outside.contains(&saved) => Ok(None),
            None => Err(Error::file(format!(
                "it refers to object {saved}, which is not in the file"
            ))),
        }
    }

    /// Gives new ids to the anchors inside, and returns whether all are.
    fn map_anchors(&self, binder: &mut Binder) -> Result<bool> {
        binder.anchors_mut().try_fold(true, |whole, anchor| {
            let new = self.inside(anchor.object)?;
            anchor.object = new.unwrap_or(anchor.object);
            Ok(whole && new.is_some())
        })
    }

    fn edges(&mut self, object: &format::Object, id: ObjectId) -> Result<()> {
        let mut cut = Cut {
            object: id,
            binder: None,
            channel_binders: Vec::new(),
            group: None,
        };
        if let Some(found) = &object.binder {
            let mut kept = Some(binder(found));
            if let Some(whole) = &mut kept
                && !self.map_anchors(whole)?
            {
                // An old id outside may equal a new one inside, so what goes is decided on the old ids.
                cut.binder = std::mem::replace(
                    &mut kept,
                    binder(found).without(|saved| !self.places.contains_key(&saved)),
                );
                kept.as_mut()
                    .map(|rest| self.map_anchors(rest))
                    .transpose()?;
            }
            kept.map(|binder| self.scene.bind(id, binder, Place::KeepLocal))
                .transpose()?;
        }
        for found in &object.channel_binders {
            let saved = ChannelBinder {
                source: found.source.0,
                channels: channels(&found.channels),
                lasting: found.lasting,
            };
            match self.inside(saved.source)? {
                Some(source) => self
                    .scene
                    .add_channel_binder(id, ChannelBinder { source, ..saved })?,
                None => cut.channel_binders.push(saved),
            }
        }
        if let Some(found) = &object.drawable {
            let saved = found.group.map(|Id(leader)| leader);
            let group = saved
                .map(|leader| self.inside(leader))
                .transpose()?
                .flatten();
            cut.group = saved.filter(|_| group.is_none());
            self.scene.set_drawable(
                id,
                Drawable {
                    mesh: found.mesh,
                    layer: found.layer.0,
                    order: found.order.0,
                    group,
                    rect: found.rect,
                },
            )?;
        }
        if cut.binder.is_some() || !cut.channel_binders.is_empty() || cut.group.is_some() {
            self.cuts.push(cut);
        }
        Ok(())
    }
}

/// With the ids as they were saved.
fn binder(found: &format::Binder) -> Binder {
    let base = match &found.base {
        format::Base::World => Base::World,
        format::Base::Anchor(found) => Base::Anchor(anchor(found)),
        format::Base::Blend(sources) => Base::Blend(
            sources
                .iter()
                .map(|s| BlendSource {
                    anchor: anchor(&s.anchor),
                    offset: s.offset,
                    weight: s.weight,
                })
                .collect(),
        ),
        format::Base::Custom { rule, anchors } => {
            Base::Custom(rule.0.clone(), anchors.iter().map(anchor).collect())
        }
    };
    Binder {
        base,
        follow: FOLLOWS[found.follow as usize].0,
        aim: found.aim.as_ref().map(|aim| Aim {
            target: anchor(&aim.target),
            axis: aim.axis,
            up: aim.up,
        }),
        channels: found.channels.as_ref().map_or(Channels::DEFAULT, |found| {
            channels(found) | Channels::TRANSFORM
        }),
        despawns_with_source: found.despawns_with_source,
        shares_pose: found.shares_pose,
    }
}

fn anchor(found: &format::Anchor) -> Anchor {
    let bone = found.bone.as_ref().map(|bone| match bone {
        format::BoneRef::Index(index) => BoneRef::Index(index.0),
        format::BoneRef::Name(name) => name.clone().into(),
    });
    Anchor {
        object: found.object.0,
        bone,
    }
}

fn channels(found: &format::Channels) -> Channels {
    let base = Channels::new(
        false,
        Flags::from_bits_retain(found.flags.0),
        found.default_attributes,
    );
    let with = found
        .with
        .iter()
        .fold(base, |all, name| all | Channels::of_key(name.0));
    found
        .without
        .iter()
        .fold(with, |all, name| all - Channels::of_key(name.0))
}
