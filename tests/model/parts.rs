//! Who depends on whom in the naive model, bone by bone.

use std::collections::{BTreeMap, BTreeSet};

use bindery::*;

use crate::bone_binders::OnBone;
use crate::naive::{Naive, Object, index, upward};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Object(ObjectId),
    /// Where a bone or socket is, as seen from its object.
    Bone(ObjectId, usize),
    /// By its place in the object's list.
    Binder(ObjectId, usize),
}

impl Part {
    pub fn object(self) -> ObjectId {
        let (Self::Object(id) | Self::Bone(id, _) | Self::Binder(id, _)) = self;
        id
    }
}

/// Each part, with its sources.
pub struct Parts(BTreeMap<Part, Vec<Part>>);

impl Parts {
    pub fn has_cycle(&self) -> bool {
        let mut left: BTreeSet<_> = self.0.keys().collect();
        loop {
            let before = left.len();
            for (part, sources) in &self.0 {
                if sources.iter().all(|source| !left.contains(source)) {
                    left.remove(part);
                }
            }
            if left.is_empty() || left.len() == before {
                return !left.is_empty();
            }
        }
    }

    /// The objects that have a part below one of `tops`, by edges that `follows` takes. It is given
    /// the source and the dependent.
    pub fn below(
        &self,
        tops: &BTreeSet<ObjectId>,
        follows: impl Fn(Part, Part) -> bool,
    ) -> BTreeSet<ObjectId> {
        let mut reached: BTreeSet<_> = tops.iter().copied().map(Part::Object).collect();
        let mut before = 0;
        while reached.len() > before {
            before = reached.len();
            for (&part, sources) in &self.0 {
                let leads_here =
                    |&source: &Part| reached.contains(&source) && follows(source, part);
                if sources.iter().any(leads_here) {
                    reached.insert(part);
                }
            }
        }
        reached.into_iter().map(Part::object).collect()
    }

    /// `part`, and all that it depends on.
    fn above(&self, part: Part) -> BTreeSet<Part> {
        let mut all = BTreeSet::from([part]);
        for &source in &self.0[&part] {
            all.extend(self.above(source));
        }
        all
    }
}

impl Naive {
    pub fn parts(&self) -> Parts {
        let mut parts = BTreeMap::new();
        for (&id, object) in &self.objects {
            parts.insert(Part::Object(id), self.read_by_object(object));
            for (place, one) in object.on_bones.iter().enumerate() {
                parts.insert(Part::Binder(id, place), self.read_by_binder(id, one));
            }
            let Some(skeleton) = &object.skeleton else {
                continue;
            };
            for bone in 0..skeleton.names().len() {
                let parent = skeleton.parent(bone).map(|parent| Part::Bone(id, parent));
                let sources = parent.into_iter().chain(self.binder_on(id, bone));
                parts.insert(Part::Bone(id, bone), sources.collect());
            }
        }
        Parts(parts)
    }

    fn binder_on(&self, id: ObjectId, bone: usize) -> Option<Part> {
        Some(Part::Binder(id, self.turner(id, bone)?.0))
    }

    fn read_by_object(&self, object: &Object) -> Vec<Part> {
        let mut parts = Vec::from_iter(self.sources(object.id).into_iter().map(Part::Object));
        let Some(binder) = object.binder() else {
            return parts;
        };
        for anchor in binder.anchors() {
            let ridden = self.ridden(object, anchor);
            parts.extend(ridden.map(|bone| Part::Bone(anchor.object, bone)));
        }
        if let Base::Anchor(Anchor { object: owner, .. }) = binder.base {
            if let Some(BoneRef::Index(bone)) = binder.moved_by {
                parts.push(Part::Bone(owner, bone));
            }
            // Clothing is placed in one go, after all of its wearer.
            if binder.shares_pose {
                let bones = 0..self.objects[&owner].pose.len();
                parts.extend(bones.map(|bone| Part::Bone(owner, bone)));
            }
        }
        parts
    }

    fn read_by_binder(&self, id: ObjectId, one: &OnBone) -> Vec<Part> {
        let objects = one.binder.anchors().map(|anchor| anchor.object).chain([id]);
        let mut parts: Vec<_> = objects.map(Part::Object).collect();
        let Some(skeleton) = self.skeleton(id).filter(|_| one.is_active) else {
            return parts;
        };
        let claimed = one.claimed(skeleton).unwrap();
        for (owner, bone) in self.poses_read(id, one) {
            let is_own = !one.copies_a_turn() && claimed.contains(&bone);
            parts.extend(self.binder_on(owner, bone).filter(|_| !is_own));
        }
        if !one.copies_a_turn() {
            parts.extend(skeleton.parent(claimed[0]).map(|bone| Part::Bone(id, bone)));
            for anchor in one.binder.anchors() {
                parts.extend(index(anchor).map(|bone| Part::Bone(anchor.object, bone)));
            }
        }
        parts
    }

    /// The bones whose own transform an active binder reads: a whole limb, or the source of a turn.
    fn poses_read(&self, id: ObjectId, one: &OnBone) -> Vec<(ObjectId, usize)> {
        if one.copies_a_turn() {
            return vec![(one.target().object, index(one.target()).unwrap())];
        }
        let skeleton = self.skeleton(id).unwrap();
        let claimed = one.claimed(skeleton).unwrap();
        let (top, end) = (claimed[0], claimed[claimed.len() - 1]);
        let limb = upward(skeleton, end).take_while(|&bone| bone != top);
        limb.chain([top]).map(|bone| (id, bone)).collect()
    }

    /// Whether a binder turns this bone, or moves its parent by how it is posed.
    pub fn overrules_pose(&self, id: ObjectId, bone: usize) -> bool {
        let reads_it = |part| match part {
            Part::Binder(owner, place) => {
                let one = &self.objects[&owner].on_bones[place];
                one.is_active && self.poses_read(owner, one).contains(&(id, bone))
            }
            _ => false,
        };
        let above = self.parts().above(Part::Bone(id, bone));
        self.turner(id, bone).is_some() || above.into_iter().any(reads_it)
    }
}
