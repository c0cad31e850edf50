//! Bevy, stripped to a bare `World` and the systems that the workload needs.

use std::hint::black_box;
use std::time::Duration;

use bevy_app::{App, PostUpdate};
use bevy_camera::visibility::{
    InheritedVisibility, ViewVisibility, Visibility, VisibilityPlugin, VisibilitySystems,
};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleCleanupPolicy, SingleThreadedExecutor};
use bevy_transform::prelude::*;
use bevy_transform::systems::{
    StaticTransformOptimizations, mark_dirty_trees, propagate_parent_transforms,
    sync_simple_transforms,
};

use crate::workloads::{FIRST_PROP, Frame, Layout, STRIDE};
use crate::{Contender, timed, weigh};

pub struct Bevy {
    world: World,
    schedule: Schedule,
    entities: Vec<Entity>,
    leaves: Vec<Entity>,
    handles: Vec<Entity>,
    transforms: QueryState<&'static mut Transform>,
    globals: QueryState<&'static GlobalTransform>,
    visibilities: QueryState<&'static mut Visibility>,
    children: QueryState<&'static Children>,
    listed: usize,
}

fn convert(
    &bindery::Transform {
        translation,
        rotation,
        scale,
    }: &bindery::Transform,
) -> Transform {
    Transform {
        translation,
        rotation,
        scale,
    }
}

/// The propagation system is private, so it is what is left of the plugin. Its neighbour in the
/// set finds no `ViewVisibility` to work on.
fn visibility_propagation() -> (World, Schedule) {
    let mut app = App::new();
    app.add_plugins(VisibilityPlugin);
    let mut world = std::mem::take(app.world_mut());
    let mut schedule = world
        .resource_mut::<Schedules>()
        .remove(PostUpdate)
        .unwrap();
    let mut bare = World::new();
    for set in [
        VisibilitySystems::CalculateBounds,
        VisibilitySystems::CheckVisibility,
        VisibilitySystems::MarkNewlyHiddenEntitiesInvisible,
    ] {
        schedule
            .remove_systems_in_set(set, &mut bare, ScheduleCleanupPolicy::RemoveSystemsOnly)
            .unwrap();
    }
    (bare, schedule)
}

impl Bevy {
    pub fn new(layout: &Layout, static_optimizations: bool) -> Self {
        bevy_tasks::ComputeTaskPool::get_or_init(Default::default);
        let (mut world, mut schedule) = if layout.has_flags {
            visibility_propagation()
        } else {
            (World::new(), Schedule::default())
        };
        if !layout.has_flags {
            schedule.add_systems(
                (
                    mark_dirty_trees,
                    propagate_parent_transforms,
                    sync_simple_transforms,
                )
                    .chain(),
            );
        }
        schedule.set_executor(SingleThreadedExecutor::new());
        use StaticTransformOptimizations::{Disabled, Enabled};
        world.insert_resource(if static_optimizations {
            Enabled
        } else {
            Disabled
        });

        if layout.worn {
            let old: Vec<_> = layout
                .locals
                .iter()
                .map(|local| world.spawn(convert(local)).id())
                .collect();
            layout
                .spawn_order
                .iter()
                .for_each(|&node| _ = world.despawn(old[node]));
        }
        let mut entities = vec![Entity::PLACEHOLDER; layout.parents.len()];
        for &node in &layout.spawn_order {
            let local = convert(&layout.locals[node]);
            // Spawning in one step leaves no empty table behind.
            let mut entity = match layout.parents[node].map(|parent| entities[parent]) {
                Some(parent) if parent != Entity::PLACEHOLDER && !layout.worn => {
                    world.spawn((local, ChildOf(parent)))
                }
                _ => world.spawn(local),
            };
            if layout.has_flags {
                entity
                    .insert(Visibility::Inherited)
                    .remove::<ViewVisibility>();
            }
            entities[node] = entity.id();
        }
        for (node, parent) in layout
            .spawn_order
            .iter()
            .filter_map(|&node| Some((node, layout.parents[node]?)))
        {
            for parent in layout.parents_in_turn(parent) {
                if world.get(entities[node]) != Some(&ChildOf(entities[parent])) {
                    world
                        .entity_mut(entities[node])
                        .insert(ChildOf(entities[parent]));
                }
            }
        }
        if layout.has_flags {
            // Places everything once, for the checksum.
            Schedule::default()
                .add_systems((mark_dirty_trees, propagate_parent_transforms).chain())
                .run(&mut world);
        }
        let (transforms, globals, visibilities, children) =
            (world.query(), world.query(), world.query(), world.query());
        let (leaves, handles) = Default::default();
        let mut bevy = Self {
            world,
            schedule,
            entities,
            leaves,
            handles,
            transforms,
            globals,
            visibilities,
            children,
            listed: 0,
        };
        (0..3).for_each(|_| bevy.update());
        bevy
    }

    fn update(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn write(&mut self, frame: &Frame) {
        let Self {
            world,
            entities,
            leaves,
            handles,
            ..
        } = self;
        match frame {
            Frame::Play(play) => {
                for (prop, parent, local) in &play.props {
                    world.despawn(entities[*prop]);
                    let bundle = (convert(local), ChildOf(entities[*parent]));
                    entities[*prop] = world.spawn(bundle).id();
                }
                for &(node, parent) in &play.moves {
                    world
                        .entity_mut(entities[node])
                        .insert(ChildOf(entities[parent]));
                }
                let mut query = self.transforms.query_mut(world);
                for (root, local) in &play.roots {
                    *query.get_mut(entities[*root]).unwrap() = convert(local);
                }
            }
            Frame::Write(_, inputs) | Frame::WriteAndRead(_, inputs) | Frame::Pose(inputs) => {
                let mut query = self.transforms.query_mut(world);
                handles
                    .iter()
                    .zip(&**inputs)
                    .for_each(|(&entity, input)| *query.get_mut(entity).unwrap() = convert(input));
            }
            Frame::Rebind(moves) => moves.iter().for_each(|&(prop, bone)| {
                _ = world
                    .entity_mut(entities[prop])
                    .insert(ChildOf(entities[bone]))
            }),
            Frame::Show(roots) => {
                let mut query = self.visibilities.query_mut(world);
                for &(root, shown) in roots {
                    *query.get_mut(entities[root]).unwrap() = if shown {
                        Visibility::Inherited
                    } else {
                        Visibility::Hidden
                    };
                }
            }
            Frame::Churn(new) => {
                leaves.drain(..).for_each(|leaf| _ = world.despawn(leaf));
                leaves.extend(new.iter().map(|(parent, local)| {
                    world
                        .spawn((convert(local), ChildOf(entities[*parent])))
                        .id()
                }));
            }
            Frame::Unbind(nodes) => nodes
                .iter()
                .for_each(|&node| _ = world.entity_mut(entities[node]).remove_parent_in_place()),
            Frame::ListDependents(_) => unreachable!(),
        }
    }

    /// All that it holds besides the world.
    pub fn handle_bytes(&self) -> usize {
        size_of_val(&*self.entities)
    }
}

impl Contender for Bevy {
    fn play(&mut self, frame: &Frame) -> Duration {
        let Self {
            world,
            entities,
            handles,
            ..
        } = self;
        handles.clear();
        match frame {
            Frame::Write(nodes, _) | Frame::WriteAndRead(nodes, _) => {
                handles.extend(nodes.iter().map(|&node| entities[node]))
            }
            Frame::Pose(_) => handles.extend(
                entities[..FIRST_PROP]
                    .chunks(STRIDE)
                    .flat_map(|character| &character[1..]),
            ),
            Frame::Unbind(_) => {
                entities[1..]
                    .iter()
                    .for_each(|&entity| _ = world.entity_mut(entity).insert(ChildOf(entities[0])));
                self.update();
            }
            Frame::ListDependents(roots) => {
                let query = self.children.query(world);
                let count = |&root: &usize| {
                    query
                        .iter_descendants::<Children>(entities[root])
                        .map(black_box)
                        .fold(0, |count, _| count + 1)
                };
                return timed(|| self.listed = roots.iter().map(count).sum());
            }
            _ => {}
        }
        timed(|| {
            self.write(frame);
            self.update();
            if let Frame::WriteAndRead(..) = frame {
                let query = self.globals.query(&self.world);
                self.handles
                    .iter()
                    .for_each(|&entity| _ = black_box(query.get(entity).unwrap().affine()));
            }
        })
    }

    fn checksum(&self) -> [f64; 2] {
        let worlds = self
            .entities
            .iter()
            .chain(&self.leaves)
            .map(|&entity| self.world.get::<GlobalTransform>(entity).unwrap().affine());
        let is_shown = |&node: &usize| {
            self.world
                .get::<InheritedVisibility>(self.entities[node])
                .is_none_or(|shown| shown.get())
        };
        [
            weigh(worlds),
            ((0..self.entities.len()).filter(is_shown).sum::<usize>() + self.listed) as f64,
        ]
    }
}
