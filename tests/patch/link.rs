//! A server and one client, for tests by example.

use bindery::*;

use crate::common::calls::register;
use crate::portrait::Picture;
use crate::transport::Transport;

pub struct Link {
    pub server: Scene,
    pub journal: Journal,
    pub client: Scene,
    pub replica: Replica,
    /// The client's first object, so that no copy has the server's id.
    pub own: ObjectId,
}

impl Link {
    /// The client has been sent nothing.
    pub fn apart(mut server: Scene) -> Self {
        register();
        server.update();
        let mut client = Scene::new();
        Self {
            journal: Journal::new(&mut server),
            server,
            own: client.spawn(Transform::IDENTITY).unwrap(),
            client,
            replica: Replica::new(),
        }
    }

    /// The client has all of `server`.
    pub fn joined(server: Scene) -> Self {
        let mut link = Self::apart(server);
        link.send(&Patch::of_scene(&link.server)).unwrap();
        link
    }

    pub fn commit(&mut self) -> Patch {
        let patch = self.journal.commit(&mut self.server);
        self.server.update();
        patch
    }

    pub fn send(&mut self, patch: &Patch) -> Result<()> {
        let patch = Transport::Postcard.carry(patch);
        let outcome = self.replica.apply(&mut self.client, &patch);
        self.client.check_invariants();
        outcome
    }

    /// Commits, sends, and checks that both sides agree.
    #[track_caller]
    pub fn sync(&mut self) -> Patch {
        let patch = self.commit();
        self.send(&patch).unwrap();
        self.assert_agrees();
        patch
    }

    #[track_caller]
    pub fn assert_agrees(&self) {
        let copies = Picture::of_some(&self.client, &|id| self.replica.remote(id));
        copies.assert_is(&Picture::of(&self.server), "the client");
    }

    #[track_caller]
    pub fn copy(&self, remote: ObjectId) -> ObjectId {
        self.replica.local(remote).unwrap()
    }
}
