//! What a new skeleton does to the naive model.

use bindery::glam::DAffine3;
use bindery::*;

use crate::binding::{anchors_mut, moving};
use crate::naive::*;
use crate::waiting::{Home, found, is_name};
use crate::writes::{Step, pose, require};

impl Naive {
    pub fn set_skeleton(&mut self, id: ObjectId, new: &Skeleton, step: &Step) -> Option<()> {
        let before = self.clone();
        self.set_pose(id, pose(new.rest_pose())?, false)?;
        let object = self.object(id)?;
        object.past.pose = None;
        let old = object.skeleton.replace(new.clone());
        move_own_bones(object, old.as_ref(), new)?;
        for object in self.objects.values_mut() {
            move_anchors(object, id, old.as_ref(), new)?;
        }
        for other in self.select(|other| self.binder(other).is_some_and(is_strict_clothing)) {
            let wearer = base_anchors(self.binder(other)?)[0].object;
            require(self.can_wear(other, wearer))?;
            for bone in (0..before.objects[&other].pose.len()).filter(|_| wearer == id) {
                if let Some((_, worn_on, _)) = before.worn_on(other, bone) {
                    shared(old.as_ref()?, worn_on, new)?;
                }
            }
        }
        self.move_bone_binders(id, old.as_ref(), new);
        self.end_waits(&before, step);
        Some(())
    }
}

fn is_strict_clothing(binder: &Binder) -> bool {
    binder.shares_pose && !binder.waits
}

/// The grip, and the fit of clothing.
fn move_own_bones(object: &mut Object, old: Option<&Skeleton>, new: &Skeleton) -> Option<()> {
    if let Some((binder, _)) = &mut object.binder
        && let Some(mut grip) = binder.grip.take()
    {
        if let (BoneRef::Index(bone), Some(old)) = (grip.clone(), old) {
            let moved = counterpart(old, bone, new);
            require(moved.is_some() || binder.waits)?;
            grip = moved.map_or_else(|| name_of_lost(old, bone), BoneRef::Index);
        }
        binder.grip = found(Some(new), grip, true);
    }
    if let Some(old) = old.filter(|_| !object.fit.is_empty()) {
        let moved_over = |bone| {
            let Some(then) = shared(new, bone, old) else {
                return Some(DAffine3::IDENTITY);
            };
            let mut fit = object.fit[then]?;
            fit.translation *= rest_scale(old, then) / rest_scale(new, bone);
            Some(fit)
        };
        object.fit = (0..new.bone_count()).map(moved_over).collect();
    }
    Some(())
}

/// The anchors on `owner`, and the bone that moves one.
fn move_anchors(
    object: &mut Object,
    owner: ObjectId,
    old: Option<&Skeleton>,
    new: &Skeleton,
) -> Option<()> {
    let Some((binder, _)) = &mut object.binder else {
        return Some(());
    };
    let waits = binder.waits;
    let is_worn_here = binder.shares_pose && base_anchors(binder)[0].object == owner;
    let may_read_bone =
        |anchor: &Anchor| anchor.object == owner && (anchor.bone.is_some() || waits);
    if let Some(easing) = &mut object.easing
        && (object.id == owner || is_worn_here || binder.anchors().any(may_read_bone))
    {
        easing.bones.clear();
    }

    let homes = object.homes.clone();
    object.homes.retain(|home| home.anchor.object != owner);
    for anchor in anchors_mut(binder).filter(|anchor| anchor.object == owner) {
        let home = homes.iter().find(|home| home.anchor == *anchor);
        let last_seen = old.zip(index(anchor));
        let last_seen = last_seen.or(home.map(|home| (&home.skeleton, home.bone)));
        if let Some((skeleton, bone)) = last_seen {
            let moved = counterpart(skeleton, bone, new);
            require(moved.is_some() || waits)?;
            anchor.bone = Some(moved.map_or_else(|| name_of_lost(skeleton, bone), BoneRef::Index));
        }
        anchor.bone = anchor
            .bone
            .take()
            .and_then(|bone| found(Some(new), bone, true));
        if let Some((skeleton, bone)) = last_seen.filter(|_| is_name(&anchor.bone)) {
            object.homes.push(Home {
                anchor: anchor.clone(),
                skeleton: skeleton.clone(),
                bone,
            });
        }
    }

    if let (Base::Anchor(anchor), Some(bone)) = (&binder.base, binder.moved_by.clone())
        && anchor.object == owner
    {
        let moved = match bone {
            BoneRef::Name(_) if is_name(&anchor.bone) => return Some(()),
            BoneRef::Name(_) => new.find(bone).ok(),
            BoneRef::Index(bone) => shared(old?, bone, new),
        };
        binder.moved_by = moved.and_then(|bone| moving(new, bone, anchor));
    }
    Some(())
}

/// A name that is empty or repeated has its index added.
pub fn name_of_lost(skeleton: &Skeleton, bone: usize) -> BoneRef<'static> {
    let name = &skeleton.names()[bone];
    match skeleton.find(name) {
        Ok(_) => name.clone().into(),
        Err(_) => format!("{name}#{bone}").into(),
    }
}
