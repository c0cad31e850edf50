//! A client: copies of the server's objects, beside a camera and footprints of its own.

use std::io::BufReader;
use std::net::TcpStream;
use std::time::Duration;

use bindery::glam::Affine3A;
use bindery::{Binder, ObjectId, Patch, Place, Replica, Scene, Transform};

use crate::{Result, wire};

/// A server that is silent for this long has hung, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client {
    scene: Scene,
    replica: Replica,
    /// What the server does not know of.
    own: Vec<ObjectId>,
}

impl Client {
    /// Follows the server until that closes the connection.
    pub fn play(socket: TcpStream) -> Result<Self> {
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut stream = BufReader::new(socket);
        let mut scene = Scene::new();
        let mut replica = Replica::new();
        let camera = scene.spawn(Transform::from_xyz(0.0, 2.0, 6.0))?;
        let mut own = vec![camera];

        while let Some(message) = wire::receive(&mut stream)? {
            let patch: Patch = postcard::from_bytes(&message)?;
            replica.apply(&mut scene, &patch)?;

            let hero = scene.objects_named("hero").next().ok_or("no hero")?;
            if scene.binder(camera)?.is_none() {
                scene.bind(camera, Binder::to(hero).lag(0.1), Place::KeepLocal)?;
            }
            let footprint = scene.spawn(scene.world(hero)?)?;
            own.push(footprint);
            scene.update();
        }
        Ok(Self {
            scene,
            replica,
            own,
        })
    }

    /// Fails unless the scene holds just the server's objects and the client's own, which it counts.
    pub fn compare(&self, server: &Scene) -> Result<usize> {
        for object in server.objects() {
            let copy = self.replica.local(object).ok_or("an object is missing")?;
            if !self.is_same(copy, server, object)? {
                let (theirs, ours) = (server.explain(object)?, self.scene.explain(copy)?);
                eprintln!("On the server, {theirs}\nOn the client, {ours}");
                return Err("the scenes differ".into());
            }
        }
        let is_own = |&id: &ObjectId| self.scene.contains(id) && self.replica.remote(id).is_none();
        if !self.own.iter().all(is_own) || self.scene.len() != server.len() + self.own.len() {
            return Err("the client has lost an object of its own, or has one too many".into());
        }
        Ok(self.own.len())
    }

    fn is_same(&self, copy: ObjectId, server: &Scene, object: ObjectId) -> Result<bool> {
        let scene = &self.scene;
        let sources = server.sources(object)?.map(|id| self.replica.local(id));
        Ok(places(scene, copy)? == places(server, object)?
            && scene.sources(copy)?.map(Some).eq(sources)
            && scene.flags(copy)? == server.flags(object)?
            && scene.drawable(copy)? == server.drawable(object)?
            && scene.name(copy)? == server.name(object)?)
    }
}

/// The bits of where an object is, where it was a step ago, and where its bones are.
fn places(scene: &Scene, object: ObjectId) -> Result<Vec<u32>> {
    let mut places = vec![scene.world(object)?, scene.previous_world(object)?];
    if scene.skeleton(object)?.is_some() {
        places.extend(scene.bone_worlds(object)?);
    }
    let numbers = places.iter().flat_map(Affine3A::to_cols_array);
    Ok(numbers.map(f32::to_bits).collect())
}
