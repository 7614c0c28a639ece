//! Where x86-64 Linux keeps headers and libraries, and what its `long double` is.

use std::collections::HashMap;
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
/// Without this flag, bindgen takes its target from any environment variable named `TARGET`.
pub const TARGET_FLAG: &str = "--target=x86_64-unknown-linux-gnu";
pub const LOADER_CACHE: &str = "/etc/ld.so.cache";
pub const LDCONFIG: &str = "/sbin/ldconfig";
/// How `ldconfig -p` marks a library of this architecture.
pub const LDCONFIG_MARK: &str = "x86-64";

pub const LIBC: &str = "libc.so.6";
pub const LIBM: &str = "libm.so.6";
/// What `c++` links every program with.
pub const COMPILER_RUNTIME: [&str; 2] = ["libstdc++.so.6", "libgcc_s.so.1"];

/// What the exponent of a `long double` is stored as, for 1.
const LONG_DOUBLE_BIAS: i32 = 16383;

/// Whether `path` is in or under one of the system's folders of headers.
pub fn is_installed_header(path: &Path) -> bool {
    INCLUDE_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// Whether `path` came with the system or a compiler, as opposed to being the user's or installed by hand.
pub fn is_system_header(path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or_default();
    let mut folders = INCLUDE_FOLDERS.iter().chain(&LIBRARY_FOLDERS);
    folders.any(|folder| path.starts_with(folder)) && !path.starts_with("/usr/local")
        || is_clang_header(&path)
}

/// The files that are no [system headers](is_system_header). It asks the file system once about each.
#[derive(Default)]
pub struct UsersFiles(HashMap<String, bool>);

impl UsersFiles {
    pub fn contains(&mut self, file: &str) -> bool {
        *self.0.entry(file.to_owned()).or_insert_with(|| !is_system_header(Path::new(file)))
    }
}

/// Whether `path` is one of clang's own headers, which lie under `clang/VERSION/include`.
pub fn is_clang_header(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().map(|part| part.as_encoded_bytes()).collect();
    parts.windows(3).any(|three| matches!(three, [b"clang", [b'0'..=b'9', ..], b"include"]))
}

/// The folder of GCC's own libraries, if `header` is one of its own, as `omp.h` is.
pub fn compiler_folder_of(header: &Path) -> Option<&Path> {
    let folder = header.ancestors().find(|folder| folder.ends_with("include"))?.parent()?;
    folder.join("libgcc.a").is_file().then_some(folder)
}

/// The power of two in the `long double` that has these bits.
pub fn long_double_exponent(bits: u128) -> i32 {
    (bits >> 64 & 0x7fff) as i32 - LONG_DOUBLE_BIAS
}

/// The bits of the `long double` that `nearest`, a normal number, falls short of by the fraction `excess` of itself.
pub fn long_double_near(nearest: f64, excess: f64) -> u128 {
    let bits = u128::from(nearest.to_bits());
    // These are 65 bits, since the exact value may lie just below a power of two.
    let rounded = (bits & ((1 << 52) - 1) | 1 << 52) << 12;
    let exact = rounded.wrapping_add_signed((rounded as f64 * excess).round() as i128);
    let surplus = exact.ilog2() - 63;
    let exponent = (bits >> 52 & 0x7ff) + (LONG_DOUBLE_BIAS - 1023) as u128 + u128::from(surplus) - 1;
    (bits >> 63) << 79 | exponent << 64 | exact >> surplus
}
