//! The bytes of buffers and of their views.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::rc::Rc;

use super::container::{Resolver, fetch};
use super::extensions::DataExtensions;
use super::limits::Budget;
use super::meshopt::Compression;
use super::schema::{BufferView, Document, Index, fault, item};
use crate::values::error::{Error, Result};
use crate::values::json::Whole;

/// Why data could not be read.
pub(super) enum Unread {
    /// The file is broken, and does not load.
    Broken(Error),
    /// It is out of reach, as when an extension hides it. The file loads, and this is the answer to
    /// whoever asks for the data.
    Hidden(Error),
}

impl From<Error> for Unread {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

impl Unread {
    pub fn broken(place: impl Display, cause: impl Display) -> Self {
        Self::Broken(Error::file(format!("{place}: {cause}")))
    }

    pub fn hidden(place: impl Display, cause: impl Display) -> Self {
        Self::Hidden(Error::file(format!("{place}: {cause}")))
    }

    /// Fails now for a broken file, and keeps any other error for later.
    pub fn defer<T>(result: Result<T, Self>) -> Result<Result<T>> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Hidden(error)) => Ok(Err(error)),
            Err(Self::Broken(error)) => Err(error),
        }
    }

    /// For data that cannot be done without.
    pub fn into_error(self) -> Error {
        let (Self::Broken(error) | Self::Hidden(error)) = self;
        error
    }

    /// An unknown extension hides data if the file requires it. Otherwise there is plain data too.
    pub fn check_extensions(
        document: &Document,
        extensions: Option<&DataExtensions>,
        place: &str,
    ) -> Result<(), Self> {
        let mut unknown = extensions.iter().flat_map(|all| &all.unknown);
        match unknown.find(|&name| document.extensions_required.contains(name)) {
            Some(name) => Err(Self::hidden(
                place,
                format!("its data needs the extension {name}, which is not supported"),
            )),
            None => Ok(()),
        }
    }
}

/// Fetches each buffer and unpacks each view once, and only when it is needed.
pub(super) struct Buffers<'a> {
    document: &'a Document<'a>,
    binary: Option<&'a [u8]>,
    resolve: Resolver<'a>,
    pub budget: Budget,
    /// Buffers with one URI share their bytes.
    by_uri: BTreeMap<&'a str, Rc<Vec<u8>>>,
    /// Spares comparing a long data URI for each view.
    by_index: HashMap<usize, Rc<Vec<u8>>>,
    /// By view.
    unpacked: HashMap<usize, Vec<u8>>,
}

impl<'a> Buffers<'a> {
    pub fn new(
        document: &'a Document,
        file_size: usize,
        binary: Option<&'a [u8]>,
        resolve: Resolver<'a>,
    ) -> Result<Self> {
        let mut budget = Budget::default();
        budget.earn(file_size, "the file")?;
        Ok(Self {
            document,
            binary,
            resolve,
            budget,
            by_uri: BTreeMap::new(),
            by_index: HashMap::new(),
            unpacked: HashMap::new(),
        })
    }

    /// The bytes behind each URI that has been read, in the order of the URIs.
    pub fn fetched(&self) -> impl Iterator<Item = &[u8]> {
        self.by_uri.values().map(|bytes| &bytes[..])
    }

    /// The plain bytes of the view with this index, which must exist.
    pub fn view(&mut self, index: usize, place: &str) -> Result<&[u8], Unread> {
        let view = &self.document.buffer_views[index];
        Unread::check_extensions(self.document, view.extensions.as_deref(), place)?;
        let Some(compression) = self.compression(view) else {
            return Ok(self.slice(view.buffer, view.byte_offset, view.byte_length, place)?);
        };
        if !self.unpacked.contains_key(&index) {
            let bytes = self.unpack(view, compression, place)?;
            self.unpacked.insert(index, bytes);
        }
        Ok(&self.unpacked[&index])
    }

    /// Every buffer, with each compressed view unpacked into the place that the view names.
    pub fn into_plain(mut self) -> Result<Vec<Vec<u8>>> {
        let mut plain = Vec::new();
        for index in 0..self.document.buffers.len() {
            let place = format!("buffers[{index}]");
            if self.is_placeholder(index) {
                plain.push(Vec::new());
                continue;
            }
            let size = self.buffer(Whole(index), &place)?.len();
            self.budget.spend_bytes(size, &place)?;
            plain.push(self.buffer(Whole(index), &place)?.to_vec());
        }
        for (index, view) in self.document.buffer_views.iter().enumerate() {
            let Some(compression) = self.compression(view) else {
                continue;
            };
            let place = format!("bufferViews[{index}]");
            item(&plain, "buffer", view.buffer, &place)?;
            let bytes = self.unpack(view, compression, &place)?;
            let buffer = &mut plain[view.buffer.0];
            let start = view.byte_offset.0;
            let end = start.saturating_add(bytes.len());
            let growth = end.saturating_sub(buffer.len());
            self.budget.spend_bytes(growth, &place)?;
            buffer.resize(buffer.len() + growth, 0);
            buffer[start..end].copy_from_slice(&bytes);
        }
        Ok(plain)
    }

    /// How a view is compressed, unless the file has its plain bytes too.
    fn compression(&self, view: &'a BufferView) -> Option<&'a Compression> {
        let (name, compression) = view.extensions.as_ref()?.meshopt.as_ref()?;
        let is_required = self.document.extensions_required.contains(*name);
        (is_required || self.is_placeholder(view.buffer.0)).then_some(compression)
    }

    /// Whether a buffer only gives compressed views a place. Its file is often not shipped.
    fn is_placeholder(&self, index: usize) -> bool {
        let Some(buffer) = self.document.buffers.get(index) else {
            return false;
        };
        let has_bytes = buffer.uri.is_some() || (index == 0 && self.binary.is_some());
        let meshopt = buffer
            .extensions
            .as_ref()
            .and_then(|all| all.meshopt.as_ref());
        !has_bytes || meshopt.is_some_and(|(_, compression)| compression.fallback)
    }

    fn unpack(
        &mut self,
        view: &BufferView,
        compression: &Compression,
        place: &str,
    ) -> Result<Vec<u8>> {
        let &Compression {
            buffer,
            byte_offset,
            byte_length,
            ..
        } = compression;
        let size = compression.size().or_else(|cause| fault(place, cause))?;
        if size != view.byte_length.0 {
            let length = view.byte_length.0;
            return fault(
                place,
                format!("it unpacks to {size} bytes, but its length is {length}"),
            );
        }
        // Fetching adds to the budget, so it comes first.
        self.slice(buffer, byte_offset, byte_length, place)?;
        self.budget.spend_bytes(size, place)?;
        let stream = self.slice(buffer, byte_offset, byte_length, place)?;
        compression
            .decode(stream)
            .or_else(|cause| fault(place, cause))
    }

    fn slice(&mut self, buffer: Index, offset: Index, length: Index, place: &str) -> Result<&[u8]> {
        let bytes = self.buffer(buffer, place)?;
        match bytes.get(offset.0..).and_then(|rest| rest.get(..length.0)) {
            Some(slice) => Ok(slice),
            None => fault(
                place,
                format!(
                    "it ends past the {} bytes of buffer {}",
                    bytes.len(),
                    buffer.0
                ),
            ),
        }
    }

    fn buffer(&mut self, index: Index, referrer: &str) -> Result<&[u8]> {
        let buffer = item(&self.document.buffers, "buffer", index, referrer)?;
        let Whole(index) = index;
        let Some(uri) = buffer.uri.as_deref() else {
            return match self.binary {
                Some(binary) if index == 0 => Ok(binary),
                _ => fault(
                    format!("buffers[{index}]"),
                    "it has no URI, and is not a GLB's binary chunk",
                ),
            };
        };
        if !self.by_index.contains_key(&index) {
            if !self.by_uri.contains_key(uri) {
                let place = format!("buffers[{index}].uri");
                let bytes = fetch(uri, &place, self.resolve)?;
                self.budget.earn(bytes.len(), &place)?;
                self.by_uri.insert(uri, bytes.into());
            }
            self.by_index.insert(index, self.by_uri[uri].clone());
        }
        Ok(&self.by_index[&index])
    }
}
