//! What the examples that take a model have in common.
#![allow(dead_code, reason = "each example uses its own part")]

use std::error::Error;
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

/// A bone by its name, or else by its index.
pub fn find_bone(model: &Model, wanted: &str) -> bindery::Result<usize> {
    let skeleton = model.skeleton();
    skeleton.find(wanted).or_else(|error| {
        wanted
            .parse()
            .map_or(Err(error), |index: usize| skeleton.find(index))
    })
}

/// The clip asked for, or else the first if there is one.
pub fn clip_or_first<'a>(model: &'a Model, wanted: Option<&str>) -> Result<Option<&'a Clip>> {
    wanted
        .or(model.clip_names().first().map(|_| "0"))
        .map(|name| find_clip(model, name))
        .transpose()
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
