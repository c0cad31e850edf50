//! Buffer views that meshoptimizer has compressed.
//!
//! `optimesh` checks the stream, and leaves the count and the stride to its caller. So
//! [`Compression::size`] checks all that the specification asks of those.

use optimesh::{indexcodec, vertexcodec, vertexfilter};
use serde::Deserialize;

use super::schema::Index;

/// The second adds a newer stream and the colour filter. One decoder reads both.
pub(super) const NAMES: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// No stream unpacks to more for each of its bytes: at best, two bits stand for 256 bytes.
const MAX_RATIO: usize = 1024;

/// The widest element that the format has.
const MAX_STRIDE: usize = 256;

/// The extension's object. On a buffer it has only `fallback`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Compression {
    pub fallback: bool,
    pub buffer: Index,
    pub byte_offset: Index,
    pub byte_length: Index,
    byte_stride: Index,
    count: Index,
    mode: Mode,
    filter: Filter,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
    #[serde(other)]
    Unknown,
}

const CORRUPT: &str = "its compressed data is corrupt";

impl Compression {
    /// How many bytes it unpacks to, or why it cannot be unpacked.
    pub fn size(&self) -> Result<usize, &'static str> {
        let (count, stride) = (self.count.0, self.byte_stride.0);
        let suits_mode = match self.mode {
            Mode::Attributes => stride.is_multiple_of(4) && (4..=MAX_STRIDE).contains(&stride),
            Mode::Triangles | Mode::Indices => matches!(stride, 2 | 4),
            Mode::Unknown => return Err("its compression mode is missing or unknown"),
        };
        let suits_filter = match self.filter {
            Filter::None => true,
            Filter::Unknown => return Err("its compression filter is unknown"),
            _ if self.mode != Mode::Attributes => return Err("indices cannot have a filter"),
            Filter::Octahedral | Filter::Color => matches!(stride, 4 | 8),
            Filter::Quaternion => stride == 8,
            Filter::Exponential => true,
        };
        if !(suits_mode && suits_filter) {
            return Err("its stride does not suit its compression mode and filter");
        }
        if self.mode == Mode::Triangles && !count.is_multiple_of(3) {
            return Err("its count is not that of whole triangles");
        }
        let size = count.saturating_mul(stride);
        if size / MAX_RATIO > self.byte_length.0 {
            return Err("its count is past the limit of what its compressed data can hold");
        }
        Ok(size)
    }

    pub fn decode(&self, stream: &[u8]) -> Result<Vec<u8>, &'static str> {
        let size = self.size()?;
        let (count, stride) = (self.count.0, self.byte_stride.0);
        if self.mode == Mode::Attributes {
            let mut bytes = vec![0; size];
            vertexcodec::decode_vertex_buffer(&mut bytes, count, stride, stream)
                .or(Err(CORRUPT))?;
            self.undo_filter(&mut bytes);
            return Ok(bytes);
        }
        let mut indices = vec![0u32; count];
        let decoded = match self.mode {
            Mode::Triangles => indexcodec::decode_index_buffer(&mut indices, stream),
            _ => indexcodec::decode_index_sequence(&mut indices, stream),
        };
        decoded.or(Err(CORRUPT))?;
        let mut bytes = Vec::with_capacity(size);
        for index in indices {
            bytes.extend(&index.to_le_bytes()[..stride]);
        }
        Ok(bytes)
    }

    fn undo_filter(&self, bytes: &mut [u8]) {
        use vertexfilter::{
            decode_filter_color8, decode_filter_color16, decode_filter_exp, decode_filter_oct8,
            decode_filter_oct16, decode_filter_quat,
        };
        match (self.filter, self.byte_stride.0) {
            (Filter::Octahedral, 4) => as_words(
                bytes,
                i8::from_le_bytes,
                decode_filter_oct8,
                i8::to_le_bytes,
            ),
            (Filter::Octahedral, _) => as_words(
                bytes,
                i16::from_le_bytes,
                decode_filter_oct16,
                i16::to_le_bytes,
            ),
            (Filter::Quaternion, _) => as_words(
                bytes,
                i16::from_le_bytes,
                decode_filter_quat,
                i16::to_le_bytes,
            ),
            (Filter::Exponential, _) => as_words(
                bytes,
                u32::from_le_bytes,
                decode_filter_exp,
                u32::to_le_bytes,
            ),
            (Filter::Color, 4) => decode_filter_color8(bytes),
            (Filter::Color, _) => as_words(
                bytes,
                u16::from_le_bytes,
                decode_filter_color16,
                u16::to_le_bytes,
            ),
            (Filter::None | Filter::Unknown, _) => {}
        }
    }
}

/// Runs `filter` on the little-endian words of `bytes`.
fn as_words<Word, const SIZE: usize>(
    bytes: &mut [u8],
    read: impl Fn([u8; SIZE]) -> Word,
    filter: impl Fn(&mut [Word]),
    write: impl Fn(Word) -> [u8; SIZE],
) {
    let stored = bytes.as_chunks_mut().0;
    let mut words: Vec<_> = stored.iter().copied().map(read).collect();
    filter(&mut words);
    for (bytes, word) in stored.iter_mut().zip(words) {
        *bytes = write(word);
    }
}
