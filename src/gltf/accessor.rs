//! Turning accessors into numbers.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::container::{MAX_BYTES, Resolver, fetch};
use super::schema::{Accessor, Document, Extensions, Index, Sparse, fault, item};
use crate::values::error::{Error, Result};
use crate::values::json::Whole;

/// What an accessor is read as. Each use has its own rules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Times,
    Vectors,
    /// Normalised on reading.
    Rotations,
    /// In-tangent, rotation and out-tangent by turns, kept as they are.
    RotationSplines,
    Matrices,
}

impl Usage {
    fn shape(self) -> (&'static str, usize) {
        match self {
            Self::Times => ("SCALAR", 1),
            Self::Vectors => ("VEC3", 3),
            Self::Rotations | Self::RotationSplines => ("VEC4", 4),
            Self::Matrices => ("MAT4", 16),
        }
    }
}

/// Why data could not be read.
pub(super) enum Unread {
    /// The file is broken, and does not load.
    Broken(Error),
    /// It is out of reach, as when an extension hides it. The file loads, and this is the answer to whoever asks for the data.
    Hidden(Error),
}

impl From<Error> for Unread {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

impl Unread {
    /// Fails now for a broken file, and keeps any other error for later.
    pub fn defer<T>(result: Result<T, Self>) -> Result<Result<T>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Hidden(error)) => Ok(Err(error)),
            Err(Self::Broken(error)) => Err(error),
        }
    }
}

/// Accessors may overlap or have no data at all, so a file could claim any amount. It may decode
/// to this many numbers for each byte that it really has.
const NUMBERS_PER_BYTE: usize = 16;

/// Fetches each buffer and decodes each accessor once, and only when it is needed.
pub(super) struct Reader<'a> {
    document: &'a Document<'a>,
    binary: Option<&'a [u8]>,
    resolve: Resolver<'a>,
    /// By index. Buffers with one URI share their bytes.
    buffers: HashMap<usize, Rc<Vec<u8>>>,
    fetched: HashMap<&'a str, Rc<Vec<u8>>>,
    decoded: HashMap<(usize, Usage), Arc<[f32]>>,
    bytes: usize,
    numbers: usize,
}

impl<'a> Reader<'a> {
    pub fn new(
        document: &'a Document,
        bytes: usize,
        binary: Option<&'a [u8]>,
        resolve: Resolver<'a>,
    ) -> Self {
        Self {
            document,
            binary,
            resolve,
            buffers: HashMap::new(),
            fetched: HashMap::new(),
            decoded: HashMap::new(),
            bytes,
            numbers: 0,
        }
    }

    /// The components of every element, in order. All are finite.
    pub fn read(
        &mut self,
        index: Index,
        usage: Usage,
        referrer: &str,
    ) -> Result<Arc<[f32]>, Unread> {
        if let Some(numbers) = self.decoded.get(&(index.0, usage)) {
            return Ok(numbers.clone());
        }
        let accessor = item(&self.document.accessors, "accessor", index, referrer)?;
        let place = format!("accessors[{}], for {referrer}", index.0);
        let mut numbers = self.decode(accessor, usage, &place)?;
        if !numbers.iter().all(|number| number.is_finite()) {
            fault(&place, "it holds NaN or infinity")?;
        }
        match usage {
            Usage::Times if !numbers.is_sorted() => {
                fault(&place, "the keys are not in order of time")?
            }
            Usage::Rotations => numbers
                .as_chunks_mut()
                .0
                .iter_mut()
                .try_for_each(|key| normalise(key, &place))?,
            Usage::RotationSplines => (numbers.as_chunks().0.iter().skip(1).step_by(3))
                .try_for_each(|key| normalise(&mut { *key }, &place))?,
            _ => {}
        }
        Ok(self
            .decoded
            .entry((index.0, usage))
            .or_insert(numbers.into())
            .clone())
    }

    fn decode(
        &mut self,
        accessor: &Accessor,
        usage: Usage,
        place: &str,
    ) -> Result<Vec<f32>, Unread> {
        self.refuse_required(&accessor.extensions, place)?;
        let ((shape, width), Whole(count)) = (usage.shape(), accessor.count);
        if accessor.shape != shape {
            fault(
                place,
                format!("its type is {:?}, not {shape}", accessor.shape),
            )?;
        }
        let integers =
            accessor.normalized && matches!(usage, Usage::Rotations | Usage::RotationSplines);
        let (size, number): (usize, fn(&[u8]) -> f32) = match accessor.component_type.0 {
            5126 => (4, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]])),
            5120 if integers => (1, |b| (f32::from(b[0] as i8) / 127.0).max(-1.0)),
            5121 if integers => (1, |b| f32::from(b[0]) / 255.0),
            5122 if integers => (2, |b| {
                (f32::from(i16::from_le_bytes([b[0], b[1]])) / 32767.0).max(-1.0)
            }),
            5123 if integers => (2, |b| f32::from(u16::from_le_bytes([b[0], b[1]])) / 65535.0),
            other => fault(place, format!("component type {other} is not allowed here"))?,
        };
        let mut numbers = Vec::new();
        let (element, total) = (size * width, count.saturating_mul(width));
        if count == 0 {
            fault(place, "its count is 0")?;
        }
        if let Some(view) = accessor.buffer_view {
            self.elements(view, accessor.byte_offset, count, element, place)
                .map(drop)?;
        }
        self.numbers = self.numbers.saturating_add(total);
        if self.numbers / NUMBERS_PER_BYTE > self.bytes {
            fault(
                place,
                format!(
                    "the file claims more than the limit of {NUMBERS_PER_BYTE} numbers for each of its bytes"
                ),
            )?;
        }
        numbers.reserve_exact(total);
        if let Some(view) = accessor.buffer_view {
            let elements = self.elements(view, accessor.byte_offset, count, element, place)?;
            elements.for_each(|bytes| numbers.extend(bytes.chunks_exact(size).map(number)));
        }
        numbers.resize(total, 0.0);
        if let Some(sparse) = &accessor.sparse {
            let place = &format!("{place}, sparse");
            let (indices, values) = self.sparse_indices(sparse, count, place)?;
            for (index, bytes) in indices.iter().zip(self.elements(
                values,
                sparse.values.byte_offset,
                indices.len(),
                element,
                place,
            )?) {
                numbers[index * width..]
                    .iter_mut()
                    .zip(bytes.chunks_exact(size))
                    .for_each(|(to, from)| *to = number(from));
            }
        }
        Ok(numbers)
    }

    /// The elements that are replaced, and the view of their values.
    fn sparse_indices(
        &mut self,
        sparse: &Sparse,
        count: usize,
        place: &str,
    ) -> Result<(Vec<usize>, Index), Unread> {
        let size = match sparse.indices.component_type.0 {
            5121 => 1,
            5123 => 2,
            5125 => 4,
            other => fault(
                place,
                format!("component type {other} is not allowed for indices"),
            )?,
        };
        let (Some(view), Some(values), true) = (
            sparse.indices.buffer_view,
            sparse.values.buffer_view,
            (1..=count).contains(&sparse.count.0),
        ) else {
            return Ok(fault(
                place,
                "it needs two buffer views, and a count from 1 to the accessor's",
            )?);
        };
        let little_endian = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |index, &byte| index << 8 | usize::from(byte))
        };
        let indices: Vec<_> = self
            .elements(
                view,
                sparse.indices.byte_offset,
                sparse.count.0,
                size,
                place,
            )?
            .map(little_endian)
            .collect();
        if let Some(index) = indices.iter().find(|&&index| index >= count) {
            fault(
                place,
                format!("index {index} is past the accessor's {count} elements"),
            )?;
        }
        Ok((indices, values))
    }

    /// `count` elements, which is not 0, of `size` bytes each.
    fn elements(
        &mut self,
        view: Index,
        Whole(offset): Index,
        count: usize,
        size: usize,
        place: &str,
    ) -> Result<impl Iterator<Item = &[u8]>, Unread> {
        let place = format!("bufferViews[{}], for {place}", view.0);
        let view = item(&self.document.buffer_views, "buffer view", view, &place)?;
        self.refuse_required(&view.extensions, &place)?;
        let stride = view.byte_stride.map_or(size, |stride| stride.0);
        if stride < size {
            fault(
                &place,
                format!("a stride of {stride} is less than an element of {size} bytes"),
            )?;
        }
        let buffer = self.buffer(view.buffer, &place)?;
        let Some(bytes) = buffer
            .get(view.byte_offset.0..)
            .and_then(|rest| rest.get(..view.byte_length.0))
        else {
            return Err(Error::file(format!(
                "{place}: it ends past the {} bytes of buffer {}",
                buffer.len(),
                view.buffer.0
            ))
            .into());
        };
        let length = (count - 1).saturating_mul(stride).saturating_add(size);
        match bytes.get(offset..).and_then(|rest| rest.get(..length)) {
            Some(bytes) => Ok(bytes.chunks(stride).map(move |element| &element[..size])),
            None => Err(Error::file(format!(
                "{place}: {count} elements do not fit its {} bytes",
                bytes.len()
            ))
            .into()),
        }
    }

    fn buffer(&mut self, index: Index, referrer: &str) -> Result<&[u8]> {
        let uri = item(&self.document.buffers, "buffer", index, referrer)?
            .uri
            .as_deref();
        let Some(uri) = uri else {
            let missing = || {
                fault(
                    format!("buffers[{}]", index.0),
                    "it has no URI, and is not a GLB's binary chunk",
                )
            };
            return self
                .binary
                .filter(|_| index.0 == 0)
                .map_or_else(missing, Ok);
        };
        if !self.buffers.contains_key(&index.0) {
            if !self.fetched.contains_key(uri) {
                let place = format!("buffers[{}].uri", index.0);
                let bytes = fetch(uri, &place, self.resolve)?;
                self.bytes += bytes.len();
                if self.bytes > MAX_BYTES {
                    return fault(
                        place,
                        "the buffers together are larger than the limit of 2 GiB",
                    );
                }
                self.fetched.insert(uri, bytes.into());
            }
            self.buffers.insert(index.0, self.fetched[uri].clone());
        }
        Ok(&self.buffers[&index.0])
    }

    /// An extension that the file does not require leaves plain data to fall back on.
    fn refuse_required(&self, extensions: &Extensions, place: &str) -> Result<(), Unread> {
        let mut names = extensions.iter().flat_map(|extensions| extensions.keys());
        match names.find(|&name| self.document.extensions_required.contains(name)) {
            Some(name) => Err(Unread::Hidden(Error::file(format!(
                "{place}: its data needs the extension {name}, which is not supported"
            )))),
            None => Ok(()),
        }
    }
}

fn normalise(key: &mut [f32; 4], place: &str) -> Result<()> {
    let Some(unit) = glam::Vec4::from(*key).as_dvec4().try_normalize() else {
        return fault(place, "a rotation has no length");
    };
    *key = unit.as_vec4().into();
    Ok(())
}
