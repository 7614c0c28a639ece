//! Typed descriptors of a C header, and the file that holds them.
//!
//! The importer fills [`Contents`] and turns it into bytes. [`Glue`] reads those bytes in place, and
//! decodes a [`Declaration`] or a [`Type`] only when it is asked for.

pub mod cxx;
mod error;
mod format;
mod macros;
mod model;
mod read;
mod scalar;
mod share;
mod words;
mod write;

pub use error::{Error, Problem};
pub use format::VERSION;
pub use macros::*;
pub use model::*;
pub use read::Glue;
pub use share::{Share, Tenure};
pub use words::{is_word_character, words};
pub use write::Contents;
