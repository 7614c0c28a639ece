//! The built-in Scheme libraries of esh, compiled to bytecode.
//!
//! `scheme/core.sld` includes all that a script sees. A name that it uses or exports and does not define is
//! a primitive of the runtime. Each other `.sld` file there is a public library: one that only exports from
//! the core is in reach with no import, and any other is expanded when a program imports it.

#![forbid(unsafe_code)]

/// The compiled libraries, for `esh_front::Expander::new`.
pub static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/image"));

/// The primitives that the libraries use or export, in sorted order. A runtime must have them all.
pub static PRIMITIVES_USED: &[&str] = &include!(concat!(env!("OUT_DIR"), "/primitives.rs"));

/// The text of all the files, one after another, for tools that show a definition or its comment.
pub static SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources"));
