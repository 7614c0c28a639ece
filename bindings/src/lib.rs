//! The libraries of esh that rest on system headers: libc's glue, which is imported when esh is built, and the
//! Scheme in `scheme/`, which is expanded when a program imports it.

use esh_glue::Glue;

static LIBC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libc.glue"));

macro_rules! libraries {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../scheme/", $path, ".sld")))),*] };
}

/// Each Scheme library's name, with slashes between its parts, and its source.
pub static LIBRARIES: &[(&str, &str)] = libraries![
    "esh/libc",
    "esh/libc/errors",
    "esh/libc/files",
    "esh/libc/names",
    "esh/libc/ports",
    "esh/libc/sockets",
    "esh/libc/streams",
    "esh/libc/time",
    "esh/motif",
    "esh/motif/headers",
    "esh/motif/resources",
    "esh/shell",
    "esh/shell/forms",
    "esh/shell/glob",
    "esh/shell/jobs",
    "esh/shell/processes",
    "esh/shell/relay",
    "esh/shell/surroundings",
    "esh/sqlite",
    "esh/x11",
    "esh/x11/drawing",
    "esh/x11/headers",
    "esh/x11/window",
];

/// The ISO C, POSIX and common Linux headers, read with `_GNU_SOURCE`. Its only library is libm.
pub fn libc() -> Glue {
    Glue::from_static(LIBC).expect("the build script wrote this glue with the same version of the format")
}

/// The source of the Scheme library with this name, if it is one of those in `scheme/`.
pub fn library(name: &[String]) -> Option<&'static str> {
    LIBRARIES.iter().find(|(path, _)| path.split('/').eq(name)).map(|&(_, source)| source)
}
