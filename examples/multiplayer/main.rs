//! A server and two clients over loopback sockets. One joins late, and each has objects of its own.
//!
//! It prints the bytes of each step, and fails unless both clients end with the server's scene.

mod client;
mod game;
mod wire;

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use bindery::{Journal, Omit, Patch};

use client::Client;
use game::Game;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const STEPS: u32 = 14;
/// Each client's name, and the step before which it joins.
const PLAYERS: [(&str, u32); 2] = [("Ada", 0), ("Brun", 6)];
/// In bytes. A step in which only the hero moves must take fewer, however much he carries.
const WALKING_BUDGET: usize = 100;

/// The server's end of a connection, and the thread at the other.
struct Player {
    name: &'static str,
    socket: TcpStream,
    thread: JoinHandle<Result<Client>>,
}

fn main() -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut game = Game::new()?;
    let mut journal = Journal::new(&mut game.scene);
    let mut players = Vec::new();

    for step in 0..STEPS {
        for (name, _) in PLAYERS.into_iter().filter(|player| player.1 == step) {
            players.push(admit(name, &listener, &game)?);
        }
        let event = game.step(step)?;
        let patch = journal.commit(&mut game.scene).without(Omit::UNDO);
        let message = postcard::to_stdvec(&patch)?;
        for player in &mut players {
            wire::send(&mut player.socket, &message)?;
        }
        let bytes = message.len();
        let what = event.unwrap_or("the hero walks with all his props");
        println!("Step {step:2}: {bytes:4} bytes, {what}.");
        if event.is_none() && bytes >= WALKING_BUDGET {
            return Err(format!("walking took {bytes} bytes").into());
        }
    }

    for player in players {
        drop(player.socket);
        let client = player.thread.join().map_err(|_| "a client panicked")??;
        let own = client.compare(&game.scene)?;
        let (name, copies) = (player.name, game.scene.len());
        println!("{name} has the server's {copies} objects bit for bit, and {own} more.");
    }
    Ok(())
}

/// Starts a client, and sends it the scene as it is. The journal's next patch follows on that.
fn admit(name: &'static str, listener: &TcpListener, game: &Game) -> Result<Player> {
    let their_socket = TcpStream::connect(listener.local_addr()?)?;
    let thread = thread::spawn(move || {
        let played = Client::play(their_socket);
        played.inspect_err(|error| eprintln!("{name} has left: {error}"))
    });
    let (mut socket, _) = listener.accept()?;
    let whole = Patch::of_scene(&game.scene).without(Omit::UNDO);
    let message = postcard::to_stdvec(&whole)?;
    wire::send(&mut socket, &message)?;
    println!("{name} joins, and is sent {} bytes.", message.len());
    Ok(Player {
        name,
        socket,
        thread,
    })
}
