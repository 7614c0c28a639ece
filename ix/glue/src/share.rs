//! The state that several pieces of compiled code have in common, and how its symbols name one copy of it.

use serde::{Deserialize, Serialize};

/// What a file of C++ defines, or one of C with `static` or without. It is in the glue's [`Code`](crate::Code), and may be in that of
/// other glue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// A hash of which of those it is, and of the file's name and text.
    pub key: u64,
    pub tenure: Tenure,
}

/// Whose copy of a [`Share`] some code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tenure {
    /// Its own, which later code may borrow.
    Own,
    /// That of the earlier import which has the file.
    Borrowed,
    /// Its own, which has no symbols for later code to bind to.
    Withheld,
}

/// No symbol starts like this.
const SHARE_NEED: &str = "@share ";

impl Share {
    /// One that its code either borrows or has for later code to borrow.
    pub fn new(key: u64, is_borrowed: bool) -> Self {
        Self { key, tenure: if is_borrowed { Tenure::Borrowed } else { Tenure::Own } }
    }

    /// The version that the file's symbols have in one of its loaded copies. The code has that of copy 0, and is given
    /// another of the same length when it is loaded.
    pub fn version(self, copy: u64) -> String {
        format!("IX_{copy:016x}_{:016x}", self.key)
    }

    /// The same for C++, as a part of each variable's name, since the loader ignores the version of a unique symbol.
    /// The two spellings of a bit have one GNU hash, so the library's hash table is right for every copy.
    pub fn tag(self, copy: u64) -> String {
        let bits = (0..u64::BITS).map(|bit| if copy >> bit & 1 == 0 { "az" } else { "bY" });
        format!(".{:016x}.{}", self.key, String::from_iter(bits))
    }

    /// What stands among a wrapper's needs if it would be wrong with a second copy of the share that has this key.
    pub fn need(key: u64) -> String {
        format!("{SHARE_NEED}{key:x}")
    }

    /// The key in such a need.
    pub fn needed(need: &str) -> Option<u64> {
        u64::from_str_radix(need.strip_prefix(SHARE_NEED)?, 16).ok()
    }
}
