//! A hero picks a sword off the ground, throws it and fetches it, with `rapier3d` for the flight.
//!
//! The game runs at 30 steps a second and is drawn at 144 frames. The run fails if the drawn path
//! has a jump, or if a common mistake gets past that check.

mod bodies;
mod check;
mod game;
mod hero;
#[path = "../../common/rig.rs"]
mod rig;

use std::error::Error;
use std::process::ExitCode;

use check::Path;
use game::{Game, Mistake};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// In seconds. It is long, so that what happens between steps shows.
const STEP: f32 = 1.0 / 30.0;
/// In seconds. It does not divide the step, so frames fall on many fractions of one.
const FRAME: f32 = 1.0 / 144.0;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    let (game, path) = play(None)?;
    for (time, event) in &game.events {
        println!("{time:5.2} s  {event}");
    }
    println!("\n{} steps, drawn in {} frames:", game.steps, path.len());
    let figures = path.figures(game.released_at);
    for figure in &figures {
        println!("  {figure}");
    }
    if let Some(figure) = figures.iter().find(|figure| !figure.passes()) {
        return Err(format!("the path fails on {figure}").into());
    }

    println!("\nWhat the same check finds with a mistake in the game:");
    for mistake in Mistake::ALL {
        let (game, path) = play(Some(mistake))?;
        let figures = path.figures(game.released_at);
        let Some(figure) = figures.iter().find(|figure| !figure.passes()) else {
            return Err(format!("the check misses the mistake {mistake:?}").into());
        };
        println!("  {mistake:?}: {figure}");
    }
    Ok(())
}

/// The fixed-step loop. In place of a renderer, it notes where each frame has the sword.
fn play(mistake: Option<Mistake>) -> Result<(Game, Path)> {
    let mut game = Game::new(mistake)?;
    let mut path = Path::default();
    let mut unspent = 0.0;
    while !game.is_over() {
        unspent += FRAME;
        while unspent >= STEP {
            game.step()?;
            unspent -= STEP;
        }
        let fraction = match mistake {
            Some(Mistake::DrawingThePresent) => 1.0,
            _ => unspent / STEP,
        };
        let frame = game.scene.between(fraction)?;
        // What is drawn lies in the latest step, so it is up to one step old.
        let time = game.time() - STEP + unspent;
        path.push(time, frame.world(game.sword)?);
    }
    Ok((game, path))
}
