//! Puts code and data into ELF files.
//!
//! An [`Image`] is sections, symbols and relocations. It becomes an object file for the system's linker, or is
//! added to a copy of a finished program, which takes no linker.

#![forbid(unsafe_code)]

mod lines;
mod program;
mod relocatable;
mod x86_64;

use std::collections::BTreeMap;

pub use lines::Line;

/// A part of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    /// Machine code.
    Code,
    /// What is only read.
    Constants,
    /// Writable words that start as zeros.
    Zeros,
    /// Writable data. Only an object file can have it.
    Data,
    /// The addresses of functions to call at load time, with their priority. Only an object file can have them.
    Constructors(Option<u16>),
    /// The section of debugging information with this name.
    Debug(&'static str),
}

/// What a relocation refers to.
#[derive(Clone, Debug)]
pub enum Target {
    /// So many bytes into a section.
    Inside(Section, i64),
    /// A symbol that another file defines.
    External(String),
}

impl Target {
    /// The byte at `offset` in `section`.
    pub fn at(section: Section, offset: usize) -> Self {
        Self::Inside(section, offset as i64)
    }
}

/// What a relocation stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The address, in 4 bytes.
    Absolute32,
    /// The address, in 8 bytes.
    Absolute64,
    /// The distance from the end of its own 4 bytes.
    Relative,
    /// The same, to a word that holds the address.
    RelativeIndirect,
}

struct Relocation {
    section: Section,
    offset: usize,
    kind: Kind,
    target: Target,
}

/// A named function in [`Section::Code`].
pub struct Function {
    /// Its symbol.
    pub name: String,
    /// Its bytes.
    pub range: std::ops::Range<usize>,
    /// Whether other files can link to it.
    pub is_global: bool,
    /// Its source, in order.
    pub lines: Vec<Line>,
}

/// What is to go into a file.
#[derive(Default)]
pub struct Image {
    sections: BTreeMap<Section, Vec<u8>>,
    relocations: Vec<Relocation>,
    /// The functions that get symbols.
    pub functions: Vec<Function>,
}

/// The alignment of each section that is loaded, and so the most that anything in one can have.
const ALIGNMENT: u64 = 64;

impl Image {
    /// Adds `bytes` to a section, and gives where they start.
    pub fn append(&mut self, section: Section, bytes: &[u8], alignment: usize) -> usize {
        let content = self.sections.entry(section).or_default();
        content.resize(content.len().next_multiple_of(alignment), 0);
        content.extend_from_slice(bytes);
        content.len() - bytes.len()
    }

    /// Has the bytes at `offset` in `section` refer to `target`.
    pub fn relocate(&mut self, section: Section, offset: usize, kind: Kind, target: Target) {
        if let Target::Inside(other, _) = target {
            self.sections.entry(other).or_default();
        }
        self.relocations.push(Relocation { section, offset, kind, target });
    }
}
