//! A game loop that lends its world to a script at every frame: `cargo run --release --example game [SCRIPT]`.
//!
//! Edit the script while this runs. It is loaded again whenever it changes, and a mistake in it, even an endless
//! loop, costs only a message.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

use esh::{Interpreter, Object, Value};

const FRAME: Duration = Duration::from_millis(50);
const WIDTH: f64 = 60.0;

#[derive(Clone, Debug, Object)]
pub struct Ball {
    pub x: f64,
    pub speed: f64,
}

#[derive(Default, Object)]
pub struct World {
    pub balls: Vec<Ball>,
    pub bounces: u32,
}

#[esh::methods]
impl World {
    fn width(&self) -> f64 {
        WIDTH
    }

    fn spawn(&mut self, x: f64, speed: f64) {
        self.balls.push(Ball { x, speed });
    }
}

/// The rules of the game, as they last loaded without an error.
pub struct Rules {
    path: PathBuf,
    modified: Option<SystemTime>,
    loaded: Option<(Interpreter, Value)>,
}

impl Rules {
    pub fn new(path: PathBuf) -> Self {
        Self { path, modified: None, loaded: None }
    }

    /// Loads the script into a fresh interpreter, if it has changed.
    pub fn reload(&mut self) -> esh::Result<()> {
        let modified = Some(fs::metadata(&self.path)?.modified()?);
        if std::mem::replace(&mut self.modified, modified) != modified {
            let mut scheme = Interpreter::builder().time_limit(10 * FRAME).memory_limit(64 << 20).build();
            scheme.run_file::<()>(&self.path)?;
            let update = scheme.get("update")?;
            self.loaded = Some((scheme, update));
        }
        Ok(())
    }

    /// Plays one frame. Rules that fail are set aside until the script changes.
    pub fn update(&mut self, world: &mut World, seconds: f64) -> esh::Result<()> {
        let Some((scheme, update)) = &mut self.loaded else { return Ok(()) };
        scheme.call(update, (world, seconds)).inspect_err(|_| self.loaded = None)
    }
}

fn main() {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/game.scm");
    let (mut rules, mut world) =
        (Rules::new(env::args_os().nth(1).unwrap_or(default.into()).into()), World::default());
    loop {
        for outcome in [rules.reload(), rules.update(&mut world, FRAME.as_secs_f64())] {
            outcome.unwrap_or_else(|error| eprintln!("\n{}", error.report()));
        }
        let cell =
            |column: u32| if world.balls.iter().any(|ball| ball.x as u32 == column) { 'o' } else { ' ' };
        eprint!("\r|{}| {} bounces", String::from_iter((0..=WIDTH as u32).map(cell)), world.bounces);
        thread::sleep(FRAME);
    }
}
