//! What the examples that take a model have in common.
#![allow(dead_code, reason = "each example uses its own part")]

use std::error::Error;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use bindery::gltf::{Clip, Model};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Prints an error as one line. A reader that has stopped listening, such as `head`, is no error.
pub fn report(result: Result) -> ExitCode {
    match result {
        Err(error)
            if error
                .downcast_ref()
                .is_none_or(|io: &std::io::Error| io.kind() != std::io::ErrorKind::BrokenPipe) =>
        {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Prints a line of commentary. The work goes on if nobody listens any more.
pub fn say(line: impl Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}

/// A bone by its name, or else by its index.
pub fn find_bone(model: &Model, wanted: &str) -> bindery::Result<usize> {
    let skeleton = model.skeleton();
    skeleton.find(wanted).or_else(|error| {
        wanted
            .parse()
            .map_or(Err(error), |index: usize| skeleton.find(index))
    })
}

/// Which clip a model plays.
#[derive(clap::Args)]
pub struct ClipChoice {
    /// The clip to play, by name or index [default: the first]
    #[arg(long, requires = "model")]
    clip: Option<String>,
    /// Take the clip from this file, and match its bones by name
    #[arg(long, requires = "model", value_name = "FILE")]
    clip_from: Option<PathBuf>,
}

impl ClipChoice {
    /// `None` if no clip is asked for and the model has none.
    pub fn clip_for(&self, model: &Model) -> Result<Option<Clip>> {
        let wanted = self.clip.as_deref().unwrap_or("0");
        let Some(path) = &self.clip_from else {
            if self.clip.is_none() && model.clip_names().is_empty() {
                return Ok(None);
            }
            return Ok(Some(find_clip(model, wanted)?.clone()));
        };
        let clip = find_clip(&Model::load(path)?, wanted)?.for_skeleton(model.skeleton())?;
        if !clip.unmatched().is_empty() {
            eprintln!("The model has no match for {:?}.", clip.unmatched());
        }
        Ok(Some(clip))
    }
}

/// Parses a length, which must be above zero.
pub fn length(text: &str) -> std::result::Result<f32, &'static str> {
    let length = text
        .parse()
        .ok()
        .filter(|&length: &f32| length > 0.0 && length.is_finite());
    length.ok_or("it must be a number above zero")
}

/// A clip by its index, or else by its name.
pub fn find_clip<'a>(model: &'a Model, wanted: &str) -> Result<&'a Clip> {
    let count = model.clip_names().len();
    match wanted.parse() {
        _ if count == 0 => Err("the model has no clips".into()),
        Ok(index) if index < count => Ok(model.clip_at(index)?),
        _ => model.clip(wanted).map_err(|error| {
            format!("{error} (its clips have the indices 0 to {})", count - 1).into()
        }),
    }
}
