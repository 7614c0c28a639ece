//! The reader, expander and bytecode compiler of esh.

#![forbid(unsafe_code)]

pub mod bytecode;
mod datum;
mod error;
mod host;
mod number;
mod read;
mod source;
mod symbol;
mod syntax;

pub use datum::Datum;
pub use error::{Error, ErrorKind};
pub use host::{Foreign, ForeignNames, FoundLibrary, HeaderRequest, Host};
pub use number::Number;
pub use read::{Chars, Reader, char_name, needs_bars, read_datum, write_escaped};
pub use source::{Source, Span};
pub use symbol::Symbol;
pub use syntax::{MAX_NESTING, Syntax};
