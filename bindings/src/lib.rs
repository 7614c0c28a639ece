//! System headers, imported for esh when it is built.

use esh_glue::Glue;

static LIBC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libc.glue"));

/// The ISO C, POSIX and common Linux headers, read with `_GNU_SOURCE`. Its only library is libm.
pub fn libc() -> Glue {
    Glue::from_static(LIBC).expect("the build script wrote this glue with the same version of the format")
}
