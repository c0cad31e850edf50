//! bindery, through its public calls.

use std::hint::black_box;
use std::time::Duration;

use bindery::{Anchor, Binder, Flags, ObjectId, Place, Result, Scene, Skeleton, Transform};

use crate::workloads::{BONES, FIRST_PROP, Frame, Layout, STRIDE, humanoid};
use crate::{Contender, timed, weigh};

pub struct Ours {
    scene: Scene,
    /// By node. A bone has its character's.
    ids: Vec<ObjectId>,
    is_crowd: bool,
    leaves: Vec<ObjectId>,
    /// The handles that a frame writes to.
    handles: Vec<ObjectId>,
    listed: usize,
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
        let bones = humanoid()
            .into_iter()
            .fold(Skeleton::builder(), |all, parent| {
                all.bone_by_index("", parent, Transform::IDENTITY)
            });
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
            for parent in layout
                .worn
                .then_some(node / 100 * 100)
                .into_iter()
                .chain([parent])
            {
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

    fn run(&mut self, frame: &Frame) -> Result<Duration> {
        let Self {
            scene,
            ids,
            leaves,
            handles,
            listed,
            ..
        } = self;
        handles.clear();
        let mut result = Ok(());
        let mut frame_of = |scene: &mut Scene, write: &mut dyn FnMut(&mut Scene) -> Result<()>| {
            timed(|| {
                result = write(scene);
                black_box(scene.update());
            })
        };
        let time = match frame {
            Frame::Write(nodes, inputs) | Frame::WriteAndRead(nodes, inputs) => {
                handles.extend(nodes.iter().map(|&node| ids[node]));
                let read = if let Frame::WriteAndRead(..) = frame {
                    &handles[..]
                } else {
                    &[]
                };
                let writing = frame_of(scene, &mut |scene| scene.set_locals(handles, inputs));
                if read.is_empty() {
                    writing
                } else {
                    writing
                        + timed(|| {
                            read.iter()
                                .for_each(|&id| _ = black_box(scene.world(id).unwrap()))
                        })
                }
            }
            Frame::Pose(inputs) => {
                handles.extend(ids[..FIRST_PROP].iter().step_by(STRIDE));
                frame_of(scene, &mut |scene| {
                    scene.set_poses(handles, inputs.as_chunks::<BONES>().0)
                })
            }
            Frame::Rebind(moves) => {
                let moves: Vec<_> = moves
                    .iter()
                    .map(|&(prop, bone)| (ids[prop], ids[bone], bone % STRIDE - 1))
                    .collect();
                frame_of(scene, &mut |scene| {
                    moves.iter().try_for_each(|&(prop, owner, bone)| {
                        scene.bind(prop, Binder::to(owner).bone(bone), Place::KeepLocal)
                    })
                })
            }
            Frame::Show(roots) => frame_of(scene, &mut |scene| {
                roots.iter().try_for_each(|&(root, shown)| {
                    if shown {
                        scene.show(ids[root])
                    } else {
                        scene.hide(ids[root])
                    }
                })
            }),
            Frame::Churn(new) => frame_of(scene, &mut |scene| {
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
                frame_of(scene, &mut |scene| {
                    nodes.iter().try_for_each(|&node| scene.unbind(ids[node]))
                })
            }
            Frame::ListDependents(roots) => timed(|| {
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
            }),
        };
        result.map(|()| time)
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
