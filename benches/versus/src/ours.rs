//! bindery, through its public calls.

use std::hint::black_box;
use std::time::Duration;

use bindery::{Anchor, Binder, Flags, ObjectId, Place, Result, Scene, Skeleton, Transform};

use crate::workloads::{BONES, FIRST_PROP, Frame, Layout, Play, STRIDE, humanoid};
use crate::{Contender, timed, weigh};

pub struct Ours {
    scene: Scene,
    /// By node. A bone has its character's.
    ids: Vec<ObjectId>,
    is_crowd: bool,
    single_calls: bool,
    /// The name of each bone, if bones are to be found by name.
    names: Option<Vec<String>>,
    leaves: Vec<ObjectId>,
    /// The handles that a frame writes to.
    handles: Vec<ObjectId>,
    listed: usize,
}

/// As long as the names in real rigs, and with as long a start in common.
fn bone_name(bone: usize) -> String {
    format!("mixamorig:Joint{bone}")
}

/// The time of some writes and the update after them.
fn frame_of(scene: &mut Scene, write: impl FnOnce(&mut Scene) -> Result<()>) -> Result<Duration> {
    let mut result = Ok(());
    let time = timed(|| {
        result = write(scene);
        black_box(scene.update());
    });
    result.map(|()| time)
}

fn play(scene: &mut Scene, ids: &mut [ObjectId], frame: &Play) -> Result<()> {
    for &(prop, parent, local) in &frame.props {
        scene.despawn(ids[prop])?;
        ids[prop] = scene.spawn(local)?;
        scene.bind(ids[prop], Binder::to(ids[parent]), Place::KeepLocal)?;
    }
    for &(node, parent) in &frame.moves {
        scene.bind(ids[node], Binder::to(ids[parent]), Place::KeepLocal)?;
    }
    for &(root, local) in &frame.roots {
        scene.set_local(ids[root], local)?;
    }
    Ok(())
}

impl Ours {
    pub fn new(layout: &Layout) -> Result<Self> {
        let (scene, ids) = (
            Scene::new(),
            vec![ObjectId::default(); layout.parents.len()],
        );
        let mut ours = Self {
            scene,
            ids,
            is_crowd: layout.is_crowd,
            single_calls: layout.single_calls,
            names: layout.by_name.then(|| (0..BONES).map(bone_name).collect()),
            leaves: Vec::new(),
            handles: Vec::new(),
            listed: 0,
        };
        if layout.worn {
            let old = layout
                .locals
                .iter()
                .map(|&local| ours.scene.spawn(local))
                .collect::<Result<Vec<_>>>()?;
            layout
                .spawn_order
                .iter()
                .try_for_each(|&node| ours.scene.despawn(old[node]).map(drop))?;
        }
        let mut bones = Skeleton::builder();
        for (bone, parent) in humanoid().into_iter().enumerate() {
            bones = bones.bone_by_index(bone_name(bone), parent, Transform::IDENTITY);
        }
        let skeleton = bones.build()?;
        let objects: Vec<_> = layout
            .spawn_order
            .iter()
            .copied()
            .filter(|&node| ours.bone(node).is_none())
            .collect();
        for &node in &objects {
            let id = ours.scene.spawn(layout.locals[node])?;
            ours.ids[node] = id;
            if layout.is_crowd && node < FIRST_PROP {
                ours.ids[node..node + STRIDE].fill(id);
                ours.scene.set_skeleton(id, &skeleton)?;
                ours.scene
                    .set_pose(id, &layout.locals[node + 1..node + STRIDE])?;
            }
        }
        for (node, parent) in objects
            .iter()
            .filter_map(|&node| Some((node, layout.parents[node]?)))
        {
            for parent in layout.parents_in_turn(parent) {
                ours.scene
                    .bind(ours.ids[node], ours.binder(parent), Place::KeepLocal)?;
            }
        }
        ours.scene.update();
        Ok(ours)
    }

    fn bone(&self, node: usize) -> Option<usize> {
        (node % STRIDE)
            .checked_sub(1)
            .filter(|_| self.is_crowd && node < FIRST_PROP)
    }

    fn binder(&self, node: usize) -> Binder {
        Binder::to(Anchor {
            object: self.ids[node],
            bone: self.bone(node).map(Into::into),
        })
    }

    fn write(&mut self, nodes: &[usize], inputs: &[Transform]) -> Result<Duration> {
        let Self {
            scene,
            ids,
            handles,
            ..
        } = self;
        handles.clear();
        handles.extend(nodes.iter().map(|&node| ids[node]));
        if !self.single_calls {
            return frame_of(scene, |scene| scene.set_locals(handles, inputs));
        }
        frame_of(scene, |scene| {
            let mut writes = handles.iter().zip(inputs);
            writes.try_for_each(|(&id, &local)| scene.set_local(id, local))
        })
    }

    fn pose(&mut self, poses: &[[Transform; BONES]]) -> Result<Duration> {
        let Self {
            scene,
            ids,
            handles,
            ..
        } = self;
        handles.clear();
        handles.extend(ids[..FIRST_PROP].iter().step_by(STRIDE));
        if !self.single_calls {
            return frame_of(scene, |scene| scene.set_poses(handles, poses));
        }
        frame_of(scene, |scene| {
            let mut writes = handles.iter().zip(poses);
            writes.try_for_each(|(&id, pose)| scene.set_pose(id, pose))
        })
    }

    fn rebind(&mut self, moves: &[(usize, usize)]) -> Result<Duration> {
        let moves: Vec<_> = moves
            .iter()
            .map(|&(prop, bone)| (self.ids[prop], self.ids[bone], bone % STRIDE - 1))
            .collect();
        match &self.names {
            Some(names) => frame_of(&mut self.scene, |scene| {
                moves.iter().try_for_each(|&(prop, owner, bone)| {
                    let name = names[bone].as_str();
                    scene.bind(prop, Binder::to(owner).bone(name), Place::KeepLocal)
                })
            }),
            None => frame_of(&mut self.scene, |scene| {
                moves.iter().try_for_each(|&(prop, owner, bone)| {
                    scene.bind(prop, Binder::to(owner).bone(bone), Place::KeepLocal)
                })
            }),
        }
    }

    fn run(&mut self, frame: &Frame) -> Result<Duration> {
        let Self {
            scene,
            ids,
            leaves,
            listed,
            ..
        } = self;
        match frame {
            Frame::Play(frame) => frame_of(scene, |scene| play(scene, ids, frame)),
            Frame::Write(nodes, inputs) => self.write(nodes, inputs),
            Frame::WriteAndRead(nodes, inputs) => {
                let writing = self.write(nodes, inputs)?;
                let reading = timed(|| {
                    for &id in &self.handles {
                        black_box(self.scene.world(id).unwrap());
                    }
                });
                Ok(writing + reading)
            }
            Frame::Pose(inputs) => self.pose(inputs.as_chunks().0),
            Frame::Rebind(moves) => self.rebind(moves),
            Frame::Show(roots) => frame_of(scene, |scene| {
                roots.iter().try_for_each(|&(root, shown)| {
                    if shown {
                        scene.show(ids[root])
                    } else {
                        scene.hide(ids[root])
                    }
                })
            }),
            Frame::Churn(new) => frame_of(scene, |scene| {
                leaves
                    .drain(..)
                    .try_for_each(|leaf| scene.despawn(leaf).map(drop))?;
                for &(parent, local) in new {
                    let leaf = scene.spawn(local)?;
                    scene.bind(leaf, Binder::to(ids[parent]), Place::KeepLocal)?;
                    leaves.push(leaf);
                }
                Ok(())
            }),
            Frame::Unbind(nodes) => {
                ids[1..]
                    .iter()
                    .try_for_each(|&id| scene.bind(id, Binder::to(ids[0]), Place::KeepLocal))?;
                scene.update();
                frame_of(scene, |scene| {
                    nodes.iter().try_for_each(|&node| scene.unbind(ids[node]))
                })
            }
            Frame::ListDependents(roots) => Ok(timed(|| {
                *listed = roots
                    .iter()
                    .map(|&root| {
                        scene
                            .all_dependents(ids[root])
                            .unwrap()
                            .map(black_box)
                            .fold(0, |count, _| count + 1)
                    })
                    .sum();
            })),
        }
    }

    /// All that it holds besides the scene.
    pub fn handle_bytes(&self) -> usize {
        size_of_val(&*self.ids)
    }
}

impl Contender for Ours {
    fn play(&mut self, frame: &Frame) -> Duration {
        self.run(frame).unwrap()
    }

    fn checksum(&self) -> [f64; 2] {
        let (scene, nodes) = (&self.scene, self.ids.iter().copied().enumerate());
        let worlds = nodes.clone().map(|(node, id)| {
            self.bone(node)
                .map_or_else(|| scene.world(id), |bone| scene.bone_world(id, bone))
        });
        let worlds = worlds
            .chain(self.leaves.iter().map(|&leaf| scene.world(leaf)))
            .map(Result::unwrap);
        let shown = nodes
            .filter(|&(_, id)| scene.flags(id).unwrap().contains(Flags::VISIBLE))
            .map(|(node, _)| node);
        [weigh(worlds), (shown.sum::<usize>() + self.listed) as f64]
    }
}
