//! The reader, expander and bytecode compiler of esh.
//!
//! ```text
//! text ── read ──> Syntax ── expand ──> core tree ── passes ──> core tree ── generate ──> bytecode
//! ```
//!
//! A [`Reader`] makes forms of a [`Source`], and an [`Expander`] compiles them to [`bytecode`]. Between
//! forms the expander keeps its top levels and libraries in the `world` module. It takes the built-in
//! libraries from an image that [`build_image`] made ahead of time, and all else from a [`Host`].
//! Nothing here runs Scheme code or touches a file: the host does, also for a macro that is a procedure.

#![forbid(unsafe_code)]

pub mod bytecode;
mod datum;
mod error;
mod expand;
mod expander;
mod generate;
mod header;
mod host;
mod image;
mod number;
mod passes;
mod read;
mod source;
mod symbol;
mod syntax;
mod tree;
pub mod unit;
mod world;

pub use datum::{Datum, Opaque};
pub use error::{Error, ErrorKind};
pub use expand::{EXTENSIBLE, FEATURES, Leniency, OPERATOR_COUNT};
pub use expander::{Expander, is_program};
pub use header::*;
pub use host::{Foreign, ForeignNames, FoundLibrary, Host};
pub use image::{BuiltImage, build_image};
pub use number::{Number, rectangular_text};
pub use passes::components::components;
pub use passes::{Observer, step_names};
pub use read::{Builder, Built, Chars, Forms, Reader, char_name, needs_bars, read_datum, write_escaped};
pub use source::{Source, Span};
pub use symbol::Symbol;
pub use syntax::{MAX_NESTING, Syntax};
pub use world::{Dump, EnvironmentId, Explanation, Inherited};

// An interpreter may be used from any thread, and share what it has read or compiled.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Expander, Reader, Syntax, Error, bytecode::Procedure)>();
};
