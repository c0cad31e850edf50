//! Where a model's bytes are: GLB chunks, data URIs and files beside it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::limits::MAX_BYTES;
use super::schema::fault;
use crate::values::error::{Error, Result};

/// Gets the bytes of a buffer from its decoded URI.
pub(super) type Resolver<'a> = &'a mut dyn FnMut(&str) -> io::Result<Vec<u8>>;

/// The JSON, and the binary chunk if there is one. The content decides, not the file's name.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    refuse_lfs_pointer(bytes).map_err(Error::file)?;
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let number = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let end = match (number(4), number(8)) {
        (Some(2), Some(length)) if length <= bytes.len() => length,
        (Some(2), Some(length)) => {
            return fault(
                "GLB",
                format!("cut off at {} of {length} bytes", bytes.len()),
            );
        }
        (Some(version), Some(_)) => {
            return fault("GLB", format!("version {version}; only glTF 2 can be read"));
        }
        _ => return fault("GLB", "cut off inside its header"),
    };
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= end {
        let Some(chunk) = number(at).and_then(|length| bytes[at + 8..end].get(..length)) else {
            return fault("GLB", format!("the chunk at byte {at} is cut off"));
        };
        match &bytes[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    json.map_or_else(
        || fault("GLB", "it has no JSON chunk"),
        |json| Ok((without_padding(json), binary)),
    )
}

/// The specification pads JSON with spaces, and some exporters with zeros.
fn without_padding(json: &[u8]) -> &[u8] {
    let last = json.iter().rposition(|byte| !matches!(byte, 0 | b' '));
    &json[..last.map_or(0, |last| last + 1)]
}

/// A checkout without Git LFS has a few lines of text in place of each large file.
fn refuse_lfs_pointer(bytes: &[u8]) -> io::Result<()> {
    if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        return Err(io::Error::other(
            "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
        ));
    }
    Ok(())
}

/// The bytes behind the URI at `place`.
pub(super) fn fetch(uri: &str, place: &str, resolve: Resolver) -> Result<Vec<u8>> {
    if let Some((kind, data)) = uri
        .strip_prefix("data:")
        .and_then(|rest| rest.split_once(','))
    {
        const CONFIG: GeneralPurposeConfig =
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        let data = std::borrow::Cow::from(percent_decode_str(data));
        if !kind.ends_with(";base64") {
            return Ok(data.into_owned());
        }
        let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, CONFIG).decode(data);
        return decoded.or_else(|error| fault(place, format!("not valid base64: {error}")));
    }
    let Ok(path) = percent_decode_str(uri).decode_utf8() else {
        return fault(place, format!("{uri:?} does not decode to UTF-8"));
    };
    let bytes = resolve(&path).and_then(|bytes| refuse_lfs_pointer(&bytes).map(|()| bytes));
    bytes.or_else(|error| fault(place, format!("cannot read {path:?}: {error}")))
}

/// The file that a decoded URI names, which must be in or below the folder of `model`, also when
/// links are followed.
pub(super) fn beside(model: &Path, uri: &str) -> io::Result<PathBuf> {
    let folder = model.parent().unwrap_or(model);
    let outside = || {
        io::Error::other(
            "it is outside the model's folder; `Model::from_bytes_with` can allow that",
        )
    };
    let relative = uri.replace('\\', "/");
    let depth = Path::new(&relative)
        .components()
        .try_fold(0usize, |depth, component| match component {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
    let has_scheme = relative
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'));
    if depth.is_none() || has_scheme {
        return Err(outside());
    }
    let folder = Path::new(".").join(folder).canonicalize()?;
    let path = folder.join(relative).canonicalize()?;
    if path.starts_with(&folder) {
        Ok(path)
    } else {
        Err(outside())
    }
}

/// Refuses what could block or never end.
pub(super) fn open(path: &Path) -> io::Result<io::Take<File>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES as u64 {
        return Err(io::Error::other("it is larger than the limit of 2 GiB"));
    }
    Ok(File::open(path)?.take(metadata.len()))
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = open(path)?;
    let mut bytes = Vec::with_capacity(file.limit() as usize);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
