//! The layout of a bytecode file.
//!
//! ```text
//! magic      8 bytes
//! version    16 bytes   that of esh, as text padded with zeros
//! build      8 bytes    a digest of the built-in libraries, which code is compiled against
//! checksum   8 bytes    a digest of all that follows it
//! head                  encoded by postcard
//! pieces                the parts and attachments that the head points into
//! ```
//!
//! The magic and the version keep their places in all versions.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::deferred::Deferral;
use super::premises::Premises;
use super::{CExport, Input, LibraryKey, Need, Original, digest};
use crate::{Error, ErrorKind};

const MAGIC: &[u8; 8] = b"\x7feshcode";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const VERSION_AT: Range<usize> = 8..24;
const BUILD_AT: Range<usize> = 24..32;
const CHECKSUM_AT: Range<usize> = 32..40;

/// A compiled file. It is immutable and cheap to clone.
#[derive(Clone)]
pub struct Unit {
    bytes: Bytes,
    pieces: Bytes,
    pub(super) head: Arc<Head>,
    /// The file that holds it.
    path: Arc<Path>,
}

/// All that a unit says of itself.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Head {
    pub original: Original,
    /// A digest of the parts, which is the same whatever is attached to them.
    pub identity: u64,
    pub is_program: bool,
    pub inputs: Vec<Input>,
    pub libraries: Vec<LibraryKey>,
    pub exports: Vec<CExport>,
    pub parts: Vec<PartHead>,
    /// Present if it carries its source, and has no parts.
    pub deferral: Option<Deferral>,
    pub attachments: Vec<(Attachment, Range<usize>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PartHead {
    /// Whether it is a library, whose own top level takes the next slot.
    pub is_library: bool,
    /// What goes into the slots after that.
    pub needs: Vec<Need>,
    pub piece: Range<usize>,
    pub premises: Premises,
}

/// Something that a unit carries, so that it need not be found where the unit runs.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Attachment {
    /// The unit that defines a library.
    Library(LibraryKey),
    /// The glue with this digest.
    Glue(u64),
    /// The source, included file or other text with this digest.
    Text(u64),
    /// What a host has added under this key.
    Other(u64),
}

/// Why bytes are not a unit that can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// They do not start as a unit does.
    NotBytecode,
    /// They were written by this other version of esh, or by another build of this one.
    Version(String),
    /// They have been changed since they were written.
    Damaged(String),
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotBytecode => out.write_str("is not a bytecode file"),
            Self::Version(other) if other == VERSION => {
                write!(out, "was compiled by another build of esh {VERSION}: compile its source again")
            }
            Self::Version(other) => {
                write!(out, "was compiled by esh {other}, and this is {VERSION}: compile its source again")
            }
            Self::Damaged(how) => write!(out, "is damaged: {how}"),
        }
    }
}

impl Problem {
    /// The error of the file at `path` having this problem.
    pub fn of(&self, path: &Path) -> Error {
        Error::new(ErrorKind::Import, format!("{} {self}", path.display()), None)
    }
}

impl Unit {
    /// Whether `bytes` start as a unit does.
    pub fn is_bytecode(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Checks `bytes`, which are from the file at `path`, for use with the built-in libraries of `image`.
    pub fn open(bytes: Bytes, path: impl Into<PathBuf>, image: &[u8]) -> Result<Self, Problem> {
        let damaged = |how: &str| Problem::Damaged(how.to_owned());
        if !Self::is_bytecode(&bytes) {
            return Err(Problem::NotBytecode);
        }
        let rest = bytes.get(CHECKSUM_AT.end..).ok_or_else(|| damaged("it is cut short"))?;
        let version = String::from_utf8_lossy(&bytes[VERSION_AT]);
        let version = version.trim_end_matches('\0');
        if version != VERSION || bytes[BUILD_AT] != digest(image).to_le_bytes() {
            return Err(Problem::Version(version.escape_debug().to_string()));
        }
        if bytes[CHECKSUM_AT] != digest(rest).to_le_bytes() {
            return Err(damaged("its checksum does not match"));
        }
        let (head, pieces): (Head, _) =
            postcard::take_from_bytes(rest).map_err(|_| damaged("its head is malformed"))?;
        let attached = head.attachments.iter().map(|(_, piece)| piece);
        let ranges = head.parts.iter().flat_map(|part| [&part.piece, &part.premises.names]).chain(attached);
        if ranges.cloned().any(|range| pieces.get(range).is_none()) {
            return Err(damaged("it points outside itself"));
        }
        let unit =
            Self { pieces: bytes.slice_ref(pieces), bytes, head: Arc::new(head), path: path.into().into() };
        if unit.head.deferral.is_some() && unit.source().is_none() {
            return Err(damaged("its source is missing"));
        }
        Ok(unit)
    }

    /// Gives the bytes of a unit the checksum that they should have.
    #[doc(hidden)]
    pub fn seal(bytes: &mut [u8]) {
        let checksum = digest(&bytes[CHECKSUM_AT.end..]);
        bytes[CHECKSUM_AT].copy_from_slice(&checksum.to_le_bytes());
    }

    pub(super) fn new(head: Head, pieces: &[u8], build: u64) -> Result<Self, postcard::Error> {
        let mut bytes = MAGIC.to_vec();
        bytes.extend(VERSION.bytes());
        bytes.resize(VERSION_AT.end, 0);
        bytes.extend(build.to_le_bytes());
        bytes.resize(CHECKSUM_AT.end, 0);
        let mut bytes = postcard::to_extend(&head, bytes)?;
        let start = bytes.len();
        bytes.extend_from_slice(pieces);
        Self::seal(&mut bytes);
        let (bytes, path) = (Bytes::from(bytes), Path::new(&head.original.name).into());
        Ok(Self { pieces: bytes.slice(start..), bytes, head: Arc::new(head), path })
    }

    /// The content of its file.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text that it was made from.
    pub fn original(&self) -> &Original {
        &self.head.original
    }

    /// Whether it is an R7RS program, which sees only what it imports.
    pub fn is_program(&self) -> bool {
        self.head.is_program
    }

    /// The names of the libraries that it defines, if it holds nothing else.
    pub fn only_libraries(&self) -> Option<Vec<Vec<String>>> {
        let Head { parts, libraries, deferral, .. } = &*self.head;
        let is_library_file = match deferral {
            Some(deferral) => deferral.is_library_file,
            None => !parts.is_empty() && parts.iter().all(|part| part.is_library),
        };
        is_library_file.then(|| libraries.iter().map(|key| key.name.clone()).collect())
    }

    /// The functions that it gives to C.
    pub fn exports(&self) -> &[CExport] {
        &self.head.exports
    }

    /// What [`Unit::carrying`] was given under `key`.
    pub fn carried(&self, key: u64) -> Option<Bytes> {
        self.attachment(&Attachment::Other(key))
    }

    /// The same unit, with more for a host to find by [`Unit::carried`].
    pub fn carrying(&self, extras: &[(u64, Vec<u8>)]) -> Self {
        self.attaching(extras.iter().map(|(key, bytes)| (Attachment::Other(*key), &bytes[..])))
    }

    pub(super) fn attaching<'a>(&self, attachments: impl Iterator<Item = (Attachment, &'a [u8])>) -> Self {
        let (mut head, mut pieces) = (Head::clone(&self.head), self.pieces.to_vec());
        let mut stored: Vec<(&[u8], Range<usize>)> = Vec::new();
        for (attachment, bytes) in attachments {
            let known = stored.iter().find(|(other, _)| *other == bytes).map(|(_, range)| range.clone());
            let range = known.unwrap_or_else(|| {
                pieces.extend_from_slice(bytes);
                stored.push_mut((bytes, pieces.len() - bytes.len()..pieces.len())).1.clone()
            });
            head.attachments.push((attachment, range));
        }
        Self::new(head, &pieces, self.word(BUILD_AT)).expect("the rest of the head has been encoded before")
    }

    pub(super) fn attachment(&self, wanted: &Attachment) -> Option<Bytes> {
        let (_, range) = self.head.attachments.iter().find(|(attachment, _)| attachment == wanted)?;
        Some(self.piece(range))
    }

    /// The text with this digest.
    pub(super) fn attached_text(&self, digest: u64) -> Option<String> {
        String::from_utf8(self.attachment(&Attachment::Text(digest))?.into()).ok()
    }

    /// The version of the library `name` that it carries.
    pub(crate) fn carried_library(&self, name: &[String]) -> Option<LibraryKey> {
        self.head.attachments.iter().find_map(|(attachment, _)| match attachment {
            Attachment::Library(key) if key.name == name => Some(key.clone()),
            _ => None,
        })
    }

    pub(super) fn piece(&self, range: &Range<usize>) -> Bytes {
        self.pieces.slice(range.clone())
    }

    pub(super) fn checksum(&self) -> u64 {
        self.word(CHECKSUM_AT)
    }

    fn word(&self, place: Range<usize>) -> u64 {
        u64::from_le_bytes(self.bytes[place].try_into().expect("these fields have 8 bytes"))
    }

    pub(super) fn damaged(&self, how: impl fmt::Display) -> Error {
        Problem::Damaged(how.to_string()).of(self.path())
    }
}
