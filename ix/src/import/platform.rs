//! Where x86-64 Linux keeps headers and libraries.

use std::path::Path;

pub const INCLUDE_FOLDERS: [&str; 3] =
    ["/usr/local/include", "/usr/include/x86_64-linux-gnu", "/usr/include"];

/// In the linker's order.
pub const LIBRARY_FOLDERS: [&str; 9] = [
    "/usr/local/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/lib/x86_64-linux-gnu",
    "/usr/local/lib64",
    "/usr/lib64",
    "/lib64",
    "/usr/local/lib",
    "/usr/lib",
    "/lib",
];

pub const ARCHITECTURE: object::Architecture = object::Architecture::X86_64;
pub const LOADER_CACHE: &str = "/etc/ld.so.cache";
pub const LDCONFIG: &str = "/sbin/ldconfig";
/// How `ldconfig -p` marks a library of this architecture.
pub const LDCONFIG_MARK: &str = "x86-64";

pub const LIBC: &str = "libc.so.6";
pub const LIBM: &str = "libm.so.6";

/// Whether `path` is in or under one of the system's folders of headers.
pub fn is_installed_header(path: &Path) -> bool {
    INCLUDE_FOLDERS.iter().any(|folder| path.starts_with(folder))
}
