//! Why glue could not be read, in words for the person who has to replace the file.

use std::io;
use std::path::{Path, PathBuf};

use crate::VERSION;

/// Glue could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{} {problem}", path.as_deref().unwrap_or(Path::new("the glue")).display())]
pub struct Error {
    /// The file, unless the glue came from memory.
    pub path: Option<PathBuf>,
    pub problem: Problem,
}

/// What is wrong with a glue file.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("is not a glue file")]
    NotGlue,
    #[error("has format version {0}, and this esh reads up to {VERSION}; upgrade esh, or run ix again")]
    Newer(u32),
    #[error("is damaged: {0}; run ix again to replace it")]
    Damaged(&'static str),
}
