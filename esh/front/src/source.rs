//! Program text and places in it.
//!
//! A source holds neither a byte-order mark nor a CRLF, so nothing after it has to know of them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::unit::{Original, Unit, digest};
use crate::{Error, ErrorKind};

/// The text of a file, a command-line argument or a line of the REPL.
pub struct Source {
    name: String,
    path: Option<PathBuf>,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The unit that it is from, which also has what it includes and imports.
    carrier: Option<Unit>,
}

impl Source {
    /// Wraps `text`. Messages call it `name`, and relative paths in it start at the folder of `path`.
    pub fn new(name: &str, path: Option<PathBuf>, text: &str) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Self::verbatim(name.to_owned(), path, text)
    }

    /// Wraps text that has been that of a source before.
    pub(crate) fn verbatim(name: String, path: Option<PathBuf>, text: String) -> Arc<Self> {
        Arc::new(Self { name, path, text, line_starts: OnceLock::new(), carrier: None })
    }

    /// The same for text that `carrier` has in place of code.
    pub(crate) fn carried(name: String, path: Option<PathBuf>, text: String, carrier: Unit) -> Arc<Self> {
        Arc::new(Self { name, path, text, line_starts: OnceLock::new(), carrier: Some(carrier) })
    }

    pub(crate) fn carrier(&self) -> Option<&Unit> {
        self.carrier.as_ref()
    }

    /// What a unit remembers of it.
    pub fn original(&self) -> Original {
        Original { name: self.name.clone(), path: self.path.clone(), digest: digest(&self.text) }
    }

    /// Like [`Source::new`], for the content of a file, which must be UTF-8.
    pub fn from_bytes(name: &str, path: Option<PathBuf>, bytes: Vec<u8>) -> Result<Arc<Self>, Error> {
        let invalid = match str::from_utf8(&bytes) {
            Ok(text) => return Ok(Self::new(name, path, text)),
            Err(error) => error.valid_up_to(),
        };
        let start = Self::new(name, None, &String::from_utf8_lossy(&bytes[..invalid])).text.len() as u32;
        let source = Self::new(name, path, &String::from_utf8_lossy(&bytes));
        let span = Span { source, start, end: start + char::REPLACEMENT_CHARACTER.len_utf8() as u32 };
        let message = format!("invalid UTF-8: unexpected byte #x{:02x}", bytes[invalid]);
        Err(Error::new(ErrorKind::Read, message, Some(span)))
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that spans index.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file that it came from.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The 1-based number and the start of the line that holds the byte at `offset`.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(end, _)| end + 1)).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        (number, starts[number - 1])
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A stretch of a source. It displays as `name:line:column`.
#[derive(Clone)]
pub struct Span {
    /// The text that it is part of.
    pub source: Arc<Source>,
    /// The offset of its first byte.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
}

impl Span {
    /// The `length` bytes from `start` on, if they are whole characters of `source`.
    pub(crate) fn checked(source: Arc<Source>, start: u32, length: u32) -> Option<Self> {
        let end = start.checked_add(length)?;
        source.text.get(start as usize..end as usize)?;
        Some(Self { source, start, end })
    }

    /// The line on which it starts, from 1.
    pub fn line(&self) -> usize {
        self.source.line_at(self.start as usize).0
    }

    /// The column at which it starts, in characters from 1.
    pub fn column(&self) -> usize {
        let (_, line_start) = self.source.line_at(self.start as usize);
        self.source.text.get(line_start..self.start as usize).map_or(0, |before| before.chars().count()) + 1
    }

    /// The whole line on which it starts, without the line ending.
    pub fn line_text(&self) -> &str {
        let (_, line_start) = self.source.line_at(self.start as usize);
        self.source.text[line_start..].lines().next().unwrap_or("")
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.source.name, self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
