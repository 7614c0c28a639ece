//! What a program asks for when it imports C.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The content of a `c-include` or `c-inline` form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeaderRequest {
    /// The header, as it would stand in `#include`, or else the C itself.
    pub header: String,
    /// Whether it is the C itself.
    pub is_text: bool,
    /// Macros to compile, each written with the types of its arguments.
    pub instances: Vec<String>,
    /// The values of `#:link`.
    pub links: Vec<String>,
    /// The folders to look for those in, which only a command line can give.
    pub library_folders: Vec<PathBuf>,
    /// The values of `#:pkg`.
    pub packages: Vec<String>,
    /// The values of `#:flags`.
    pub flags: Vec<String>,
    /// The folder of the source file, where relative paths start.
    pub base: Option<PathBuf>,
    /// The ids of the headers included above this one in the same scope, in order.
    pub earlier: Vec<u32>,
}

/// Starts the name of a foreign global that is a type in C's syntax, to be read with its header's names first.
pub const TYPE_NAME_MARK: &str = "c-type ";

/// Starts the name of a foreign global that is an enumerator of C++ together with its type, the type of a
/// variable that holds one, or else `#f`.
pub const ENUMERATOR_MARK: &str = "c++-enumerator ";

/// What a name is, that leads to an enumerator of C++.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EnumeratorSource {
    /// The enumerator's own.
    Constant,
    /// A variable that holds one.
    Variable,
    /// A function that gives one.
    Function,
    /// A field or a method of some class.
    Member,
}
