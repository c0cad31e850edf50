//! Arrays in parent-first order. It recomputes everything, and checks nothing.

use std::time::Duration;

use bindery::Transform;
use bindery::glam::Affine3A;

use crate::workloads::{BONES, Frame, Layout, STRIDE};
use crate::{Contender, timed, weigh};

const ROOT: u32 = u32::MAX;

pub struct Plain {
    parents: Vec<u32>,
    locals: Vec<Affine3A>,
    worlds: Vec<Affine3A>,
    hidden: Vec<bool>,
    visible: Vec<bool>,
    /// The nodes of the layout. Churned leaves follow them.
    count: usize,
    listed: usize,
    /// Whether play has put parents after their children, so that `worlds` is of no use.
    is_out_of_order: bool,
}

fn affine(transform: &Transform) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        transform.scale,
        transform.rotation,
        transform.translation,
    )
}

impl Plain {
    pub fn new(layout: &Layout) -> Self {
        let count = layout.parents.len();
        let parents = layout
            .parents
            .iter()
            .map(|parent| parent.map_or(ROOT, |parent| parent as u32))
            .collect();
        let (locals, worlds) = (
            layout.locals.iter().map(affine).collect(),
            vec![Affine3A::IDENTITY; count],
        );
        let mut plain = Self {
            parents,
            locals,
            worlds,
            hidden: vec![false; count],
            visible: vec![true; count],
            count,
            listed: 0,
            is_out_of_order: false,
        };
        plain.propagate();
        plain
    }

    fn propagate(&mut self) {
        let worlds = &mut self.worlds[..self.parents.len()];
        for (node, (&parent, local)) in self.parents.iter().zip(&self.locals).enumerate() {
            worlds[node] = worlds
                .get(parent as usize)
                .map_or(*local, |parent| parent * local);
        }
    }

    fn world(&self, node: usize) -> Affine3A {
        match self.parents[node] {
            _ if !self.is_out_of_order => self.worlds[node],
            ROOT => self.locals[node],
            parent => self.world(parent as usize) * self.locals[node],
        }
    }

    fn write(&mut self, frame: &Frame) {
        match frame {
            Frame::Play(play) => {
                for (prop, parent, local) in &play.props {
                    self.parents[*prop] = *parent as u32;
                    self.locals[*prop] = affine(local);
                }
                for &(node, parent) in &play.moves {
                    self.parents[node] = parent as u32;
                }
                for (root, local) in &play.roots {
                    self.locals[*root] = affine(local);
                }
                self.is_out_of_order = true;
            }
            Frame::Write(nodes, inputs) | Frame::WriteAndRead(nodes, inputs) => {
                nodes
                    .iter()
                    .zip(&**inputs)
                    .for_each(|(&node, input)| self.locals[node] = affine(input));
            }
            Frame::Pose(inputs) => {
                for (character, pose) in self.locals.chunks_mut(STRIDE).zip(inputs.chunks(BONES)) {
                    character[1..]
                        .iter_mut()
                        .zip(pose)
                        .for_each(|(local, input)| *local = affine(input));
                }
            }
            Frame::Rebind(moves) => moves
                .iter()
                .for_each(|&(prop, bone)| self.parents[prop] = bone as u32),
            Frame::Churn(leaves) => {
                self.parents.splice(
                    self.count..,
                    leaves.iter().map(|(parent, _)| *parent as u32),
                );
                self.locals
                    .splice(self.count.., leaves.iter().map(|(_, local)| affine(local)));
                self.worlds.resize(self.parents.len(), Affine3A::IDENTITY);
            }
            Frame::Unbind(nodes) => nodes.iter().for_each(|&node| {
                (self.parents[node], self.locals[node]) = (ROOT, self.worlds[node])
            }),
            Frame::Show(_) | Frame::ListDependents(_) => unreachable!(),
        }
    }
}

impl Contender for Plain {
    fn play(&mut self, frame: &Frame) -> Duration {
        match frame {
            Frame::Show(roots) => timed(|| {
                roots
                    .iter()
                    .for_each(|&(root, shown)| self.hidden[root] = !shown);
                for (node, (&parent, &hidden)) in self.parents.iter().zip(&self.hidden).enumerate()
                {
                    self.visible[node] = !hidden
                        & self
                            .visible
                            .get(parent as usize)
                            .is_none_or(|&visible| visible);
                }
            }),
            // It cannot keep its order, so it only gives the checksum.
            Frame::Play(_) => {
                self.write(frame);
                Duration::ZERO
            }
            // It has no lists to walk, so it only gives the count that the others must reach.
            Frame::ListDependents(_) => {
                self.listed = self
                    .parents
                    .iter()
                    .filter(|&&parent| parent != ROOT)
                    .count();
                Duration::ZERO
            }
            _ => {
                if let Frame::Unbind(nodes) = frame {
                    nodes.iter().for_each(|&node| self.parents[node] = 0);
                    self.propagate();
                }
                timed(|| {
                    self.write(frame);
                    self.propagate();
                    if let Frame::WriteAndRead(nodes, _) = frame {
                        nodes
                            .iter()
                            .for_each(|&node| _ = std::hint::black_box(self.worlds[node]));
                    }
                })
            }
        }
    }

    fn checksum(&self) -> [f64; 2] {
        let shown = self
            .visible
            .iter()
            .enumerate()
            .filter(|(_, visible)| **visible)
            .map(|(node, _)| node);
        [
            weigh((0..self.parents.len()).map(|node| self.world(node))),
            (shown.sum::<usize>() + self.listed) as f64,
        ]
    }
}
