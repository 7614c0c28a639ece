//! Imports C headers into glue.
//!
//! A [`Request`] says what to import. An [`Importer`] answers it from the cache, or else runs the importer
//! in a child process, because libclang is large and installs signal handlers. The `import` feature adds
//! what that child runs: `main`, which is the whole `ix` program, and `import_in_process`.

mod cache;
mod error;
#[cfg(feature = "import")]
mod import;
mod importer;
mod inputs;
mod job;
mod output;
#[cfg(feature = "import")]
mod program;
mod request;
mod usage;

pub use cache::Cache;
pub use error::Error;
pub use esh_glue::Source;
#[cfg(feature = "import")]
pub use import::import_in_process;
pub use importer::{COMPILER, Import, Importer, WORKER_OPTION};
pub use output::replace_file;
#[cfg(feature = "import")]
pub use program::{main, spell};
pub use request::{Request, RequestOption};
pub use usage::Question;
