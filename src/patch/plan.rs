//! Checking a patch against the scene as it will be, before anything changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::cycles::find_cycle;
use super::format::{Asset, Clock, Diff, Field, Kind};
use super::unpack::{Unpacker, Write};
use crate::save::build::Assets;
use crate::save::spelling::Id;
use crate::save::values;
use crate::scene::{Scene, check_step};
use crate::skeleton::Skeleton;
use crate::values::error::{Error, Result, check_limit};
use crate::values::id::ObjectId;
use crate::values::limits::MAX_OBJECTS;
use crate::values::names::Names;

/// From the sender's ids to a replica's.
type Locals = HashMap<ObjectId, ObjectId>;

/// A patch that is known to apply.
pub(super) struct Plan {
    pub clock: Clock,
    /// Each by the sender's id and by the scene's, as in the next.
    pub gone: Vec<(ObjectId, ObjectId)>,
    pub new: Vec<(ObjectId, ObjectId)>,
    pub retired: Vec<ObjectId>,
    pub writes: Vec<Write>,
}

/// The objects and skeletons that the scene will have.
pub(super) struct Outlook<'a> {
    pub scene: &'a Scene,
    /// `None` if the scene has the sender's ids.
    locals: Option<&'a Locals>,
    /// By the sender's id: each object that the patch names, and its id here unless it goes.
    named: HashMap<ObjectId, Option<ObjectId>>,
    /// By the scene's id.
    skeletons: HashMap<ObjectId, Option<Skeleton>>,
}

impl Outlook<'_> {
    pub fn maps_ids(&self) -> bool {
        self.locals.is_some()
    }

    /// The sender's object here, before the patch.
    fn before(&self, sent: ObjectId) -> Option<ObjectId> {
        let local = self
            .locals
            .map_or(Some(sent), |locals| locals.get(&sent).copied());
        local.filter(|&local| self.scene.contains(local))
    }

    /// The sender's object here, after the patch.
    pub fn after(&self, sent: ObjectId) -> Option<ObjectId> {
        self.named
            .get(&sent)
            .copied()
            .unwrap_or_else(|| self.before(sent))
    }

    /// `object` is the scene's id.
    pub fn skeleton(&self, object: ObjectId) -> Option<&Skeleton> {
        match self.skeletons.get(&object) {
            Some(new) => new.as_ref(),
            None => self.scene.skeleton(object).ok()?,
        }
    }

    fn name(&mut self, sent: ObjectId, local: Option<ObjectId>) -> Result<()> {
        match self.named.insert(sent, local) {
            None => Ok(()),
            Some(_) => Err(Error::file(format!("the patch has object {sent} twice"))),
        }
    }
}

impl Plan {
    /// With `locals`, the patch can reach no other objects than those, and the ones that it spawns.
    pub fn new(scene: &Scene, diff: &Diff, locals: Option<&Locals>) -> Result<Self> {
        let plan = Self::unpack(scene, diff, locals);
        let checked = plan.and_then(|plan| plan.refuse_cycles(scene).map(|()| plan));
        checked.map_err(|error| scene.with_names(error))
    }

    /// For a diff that was made from this very scene, and so closes no cycle.
    pub fn of_sound_diff(scene: &Scene, diff: &Diff) -> Result<Self> {
        Self::unpack(scene, diff, None)
    }

    fn unpack(scene: &Scene, diff: &Diff, locals: Option<&Locals>) -> Result<Self> {
        if let Clock::Tick(seconds) = diff.clock {
            check_step(seconds)?;
        }
        let mut outlook = Outlook {
            scene,
            locals,
            named: HashMap::with_capacity(diff.despawned.len() + diff.changes.len()),
            skeletons: HashMap::new(),
        };
        let mut plan = Self {
            clock: diff.clock,
            gone: Vec::new(),
            new: Vec::new(),
            retired: Vec::new(),
            writes: Vec::with_capacity(diff.changes.len()),
        };
        plan.find_objects(diff, &mut outlook)?;
        check_limit(
            "objects",
            MAX_OBJECTS,
            scene.len() - plan.gone.len() + plan.new.len(),
        )?;
        if locals.is_none() {
            plan.retired.clone_from(&diff.retired.0);
            plan.check_slots(scene, diff)?;
        }
        let assets = match &diff.assets {
            Some(assets) => assets.clone(),
            None => Arc::new(build_assets(diff, &outlook)?),
        };
        find_skeletons(diff, &assets, &mut outlook)?;
        let unpacker = Unpacker {
            outlook: &outlook,
            assets: &assets,
            is_narrowed: diff.is_narrowed,
        };
        for change in &diff.changes {
            plan.writes.push(unpacker.write(change)?);
        }
        Ok(plan)
    }

    fn find_objects(&mut self, diff: &Diff, outlook: &mut Outlook) -> Result<()> {
        let is_whole = matches!(diff.kind, Kind::Whole(_)) && outlook.maps_ids();
        for &Id(sent) in &diff.despawned {
            match outlook.before(sent) {
                Some(local) => self.gone.push((sent, local)),
                None if diff.overlaps => {}
                None => return Err(Error::NoSuchObject(sent)),
            }
            outlook.name(sent, None)?;
        }
        let mut upcoming = outlook.scene.graph.ids.upcoming();
        for change in &diff.changes {
            let sent = change.id.0;
            let local = match (outlook.before(sent), change.spawns) {
                (Some(_), true) if !(diff.overlaps || is_whole) => {
                    return Err(Error::file(format!(
                        "the patch spawns object {sent}, which is there already"
                    )));
                }
                (Some(local), _) => local,
                (None, false) => return Err(Error::NoSuchObject(sent)),
                (None, true) => {
                    let local = upcoming
                        .next()
                        .filter(|_| outlook.maps_ids())
                        .unwrap_or(sent);
                    self.new.push((sent, local));
                    local
                }
            };
            outlook.name(sent, Some(local))?;
        }
        if let Some(locals) = outlook.locals.filter(|_| is_whole) {
            let mut left_out: Vec<_> = locals
                .keys()
                .filter(|sent| !outlook.named.contains_key(sent))
                .collect();
            left_out.sort_unstable();
            for &sent in left_out {
                self.gone
                    .extend(outlook.before(sent).map(|local| (sent, local)));
                outlook.name(sent, None)?;
            }
        }
        Ok(())
    }

    /// For a scene that takes the sender's ids.
    fn check_slots(&self, scene: &Scene, diff: &Diff) -> Result<()> {
        /// Room for the ids that a patch written by hand leaves out.
        const SPARE_IDS: usize = 1024;
        let ids = &scene.graph.ids;
        // Columns reach to the highest index, so a small patch must not be able to name a large one.
        let room = ids.slots() + self.new.len() + self.retired.len() + SPARE_IDS;
        let mut named = self.new.iter().map(|(id, _)| id).chain(&self.retired);
        if let Some(id) = named.find(|id| id.slot().index() >= room && diff.assets.is_none()) {
            return Err(Error::file(format!(
                "id {id} belongs to a larger scene: apply this patch through a `Replica`"
            )));
        }
        let freed: HashSet<_> = self.gone.iter().map(|(id, _)| id.slot()).collect();
        let mut taken = HashSet::new();
        for (id, _) in &self.new {
            let is_vacant = ids.occupant(id.slot()).is_none() || freed.contains(&id.slot());
            if !(is_vacant && taken.insert(id.slot())) {
                return Err(Error::file(format!(
                    "the patch spawns object {id}, and another has its index"
                )));
            }
        }
        Ok(())
    }

    fn refuse_cycles(&self, scene: &Scene) -> Result<()> {
        let gone: HashSet<_> = self.gone.iter().map(|&(_, local)| local).collect();
        let in_scene = |id| {
            scene
                .graph
                .ids
                .find(id)
                .ok()
                .filter(|_| !gone.contains(&id))
        };
        let id_of = |row| scene.graph.ids.id(row);

        let rewired = self
            .writes
            .iter()
            .filter_map(|write| Some((write.object, write.edges.as_deref()?)));
        let edges: HashMap<_, _> = rewired.clone().collect();
        let sources = |id| match edges.get(&id) {
            Some(edges) => edges.sources().collect(),
            None => in_scene(id)
                .into_iter()
                .flat_map(|row| scene.graph.sources(row))
                .map(id_of)
                .collect(),
        };
        if let Some(path) = find_cycle(rewired.map(|(id, _)| id), sources) {
            return Err(Error::cycle(path));
        }

        let regrouped = self.writes.iter().filter(|write| write.drawable.is_some());
        let leaders: HashMap<_, _> = regrouped
            .clone()
            .map(|write| (write.object, write.leader()))
            .collect();
        let leader = |id| match leaders.get(&id) {
            Some(&leader) => Vec::from_iter(leader),
            None => Vec::from_iter(in_scene(id).and_then(|row| scene.leader_of(row)).map(id_of)),
        };
        match find_cycle(regrouped.map(|write| write.object), leader) {
            Some(path) => Err(Error::GroupCycle {
                path,
                names: Names::default(),
            }),
            None => Ok(()),
        }
    }
}

fn build_assets(diff: &Diff, outlook: &Outlook) -> Result<Assets> {
    let holder = |Id(sent)| outlook.before(sent).ok_or(Error::NoSuchObject(sent));
    let mut assets = Assets::default();
    for found in &diff.skeletons {
        assets.skeletons.push(match found {
            Asset::Described(skeleton) => values::skeleton(skeleton)?,
            Asset::Of(id) => outlook
                .scene
                .skeleton(holder(*id)?)?
                .ok_or(Error::NoSkeleton(id.0))?
                .clone(),
        });
    }
    for found in &diff.skins {
        let has_none = |id: &Id| {
            Error::file(format!(
                "the patch needs the skin of object {}, which has none",
                id.0
            ))
        };
        assets.skins.push(match found {
            Asset::Described(skin) => values::skin(skin, &assets)?,
            Asset::Of(id) => outlook
                .scene
                .skin(holder(*id)?)?
                .ok_or_else(|| has_none(id))?
                .clone(),
        });
    }
    Ok(assets)
}

/// Notes the new skeletons. A few bytes can ask for a pose of any size, so their sum has a limit.
fn find_skeletons(diff: &Diff, assets: &Assets, outlook: &mut Outlook) -> Result<()> {
    /// Four of the largest skeletons, which take about 32 MB.
    const BONES_OF_ANY_PATCH: usize = 1 << 18;
    /// More than a detailed character has, hair and clothes included.
    const BONES_OF_AN_OBJECT: usize = 256;
    let mut limit = BONES_OF_ANY_PATCH + BONES_OF_AN_OBJECT * diff.changes.len();
    let mut bones = 0;
    for change in &diff.changes {
        let object = outlook.after(change.id.0).unwrap_or_default();
        for field in &change.fields {
            match field {
                Field::Skeleton(index) => {
                    let skeleton = index.map(|index| assets.skeleton(index)).transpose()?;
                    bones += skeleton.map_or(0, Skeleton::bone_count);
                    outlook.skeletons.insert(object, skeleton.cloned());
                }
                Field::Bones(posed) => limit += posed.len(),
                _ => {}
            }
        }
    }
    match diff.assets {
        Some(_) => Ok(()),
        None => check_limit(
            "bones in the skeletons that one patch gives out",
            limit,
            bones,
        ),
    }
}
