//! The built-in Scheme libraries of esh, compiled to bytecode.
//!
//! `scheme/core.sld` includes every definition. Each other `.sld` file there is a public library, which
//! only lists what it exports. A name that no Scheme file defines is a primitive of the runtime.

#![forbid(unsafe_code)]

/// The compiled libraries, for `esh_front::Expander::new`.
pub static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/image"));

/// The primitives that the libraries use or export, in sorted order. A runtime must have them all.
pub static PRIMITIVES_USED: &[&str] = &include!(concat!(env!("OUT_DIR"), "/primitives.rs"));
