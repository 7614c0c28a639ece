//! Why an import failed. An error holds only text, so that it can cross from the child process.

use serde::{Deserialize, Serialize};

/// An import failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot find the header {0}; install its development package, or name its folder with -I")]
    MissingHeader(String),
    /// Holds clang's messages, each with its file, line and column.
    #[error("the header does not compile:\n{0}")]
    DoesNotCompile(String),
    /// Holds the name of a type or an enumerator.
    #[error(
        "the header tests for the compiler, and gives {0} another layout or value for cc than for clang, which has to \
         read it; define it alike for both"
    )]
    Disputed(String),
    #[error("cannot find the library {0}; install its development package, or name its folder with -L")]
    MissingLibrary(String),
    #[error("cannot use the library {path}: {reason}")]
    UnusableLibrary { path: String, reason: String },
    #[error("pkg-config cannot provide the package {name}: {reason}")]
    MissingPackage { name: String, reason: String },
    #[error(
        "importing a header needs libclang 11 or later: install libclang-dev (Debian, Ubuntu), clang-devel \
         (Fedora) or clang (Arch), or set LIBCLANG_PATH to its folder"
    )]
    MissingLibclang,
    #[error("this needs a C compiler, and cc cannot run ({0}); install gcc or clang")]
    MissingCompiler(String),
    #[error("cannot instantiate {call}: {reason}")]
    Instance { call: String, reason: String },
    #[error("cannot use the path {path:?}: {reason}")]
    UnusablePath { path: String, reason: String },
    #[error("the importer failed: {0}")]
    Importer(String),
}
