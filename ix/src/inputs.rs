//! The state of every path that an import depended on, including those where it found nothing. While all of
//! them look the same, importing again would give the same glue.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// What `stat` says of a file or folder. Every change to either moves `changed`, which no program can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    inode: u64,
    size: u64,
    /// Seconds and nanoseconds since the epoch.
    pub changed: (i64, i64),
}

impl Stamp {
    /// The stamp of what `path` leads to, if anything.
    pub fn of(path: &Path) -> Option<Stamp> {
        let status = path.metadata().ok()?;
        Some(Stamp {
            inode: status.ino(),
            size: status.size(),
            changed: (status.ctime(), status.ctime_nsec()),
        })
    }
}

/// Paths, each with its stamp unless nothing was there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inputs(pub Vec<(String, Option<Stamp>)>);

impl Inputs {
    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, stamp)| Stamp::of(Path::new(path)) == *stamp)
    }
}
