//! The layout of a glue file. Every word is 32 bits, little-endian.
//!
//! ```text
//! magic      8 bytes
//! version    word
//! checksum   word      CRC-32 of all that follows it
//! types      word      how many
//! names      word      how many
//! offsets    words     where each entry starts in the file, and then where the last one ends
//! entries              the libraries, the files, the recipe, the shares, the code, the statics, each name,
//!                      each name's meaning, each type
//! ```
//!
//! Names are bare UTF-8, sorted, and lie together so that a search touches few pages. Every other entry is
//! encoded by postcard. The magic and the version keep their places in all versions.

use crate::Entity;

/// The format version that this crate writes, and the newest that it reads.
pub const VERSION: u32 = 1;

pub const MAGIC: &[u8; 8] = b"\x7feshglue";
pub const WORD_BYTES: usize = size_of::<u32>();
pub const VERSION_AT: usize = MAGIC.len();
pub const CHECKSUM_AT: usize = VERSION_AT + WORD_BYTES;
pub const TYPE_COUNT_AT: usize = CHECKSUM_AT + WORD_BYTES;
pub const NAME_COUNT_AT: usize = TYPE_COUNT_AT + WORD_BYTES;
pub const OFFSETS_AT: usize = NAME_COUNT_AT + WORD_BYTES;

/// A declaration without its name: the entity, the origin and the documentation.
pub type Meaning = (Entity, Option<(u32, u32)>, Option<String>);

/// The checksum that a file should carry. The file must be long enough to hold one.
pub fn checksum(file: &[u8]) -> u32 {
    crc32fast::hash(&file[CHECKSUM_AT + WORD_BYTES..])
}

/// Numbers the entries of a file.
#[derive(Clone, Copy, Debug)]
pub struct Directory {
    pub type_count: usize,
    pub name_count: usize,
}

impl Directory {
    pub const LIBRARIES: usize = 0;
    pub const FILES: usize = 1;
    pub const RECIPE: usize = 2;
    pub const SHARES: usize = 3;
    pub const CODE: usize = 4;
    pub const STATICS: usize = 5;

    pub fn name(self, position: usize) -> usize {
        Self::STATICS + 1 + position
    }

    pub fn meaning(self, position: usize) -> usize {
        self.name(self.name_count) + position
    }

    pub fn ty(self, position: usize) -> usize {
        self.meaning(self.name_count) + position
    }

    pub fn entry_count(self) -> usize {
        self.ty(self.type_count)
    }
}

/// Where the offset of an entry is stored.
pub fn offset_at(entry: usize) -> usize {
    OFFSETS_AT + entry * WORD_BYTES
}
