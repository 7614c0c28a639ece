//! What the variables of the environment say to the programs of esh, and to the compiled code in any other.

use std::env;
use std::num::NonZeroU64;
use std::path::{self, PathBuf};

use crate::{Builder, Importer};

/// Makes a program of esh the child process that imports its headers.
pub const IMPORTER_OPTION: &str = "--ix";

impl Builder {
    /// Makes the interpreter that of `esh` or of a compiled program, with `folders` on its library path.
    #[doc(hidden)]
    pub fn for_own_program(self, folders: impl IntoIterator<Item = PathBuf>) -> Result<Self, &'static str> {
        let importer = Importer::new(PathBuf::from("/proc/self/exe"), vec![IMPORTER_OPTION.into()]);
        let mut builder =
            self.with_library_path(folders).own_process().allow_all().importer(importer).cache_libraries();
        if let Some(text) = env::var_os("ESH_GC_STRESS").filter(|text| !text.is_empty()) {
            let count = text
                .to_str()
                .and_then(|text| text.parse().ok())
                .ok_or("ESH_GC_STRESS must be a whole number of allocations")?;
            builder = NonZeroU64::new(count).into_iter().fold(builder, Self::collector_stress);
        }
        let is_on = |variable| env::var_os(variable).is_some_and(|value| value == "1");
        builder = if is_on("ESH_GC_VERIFY") { builder.verify_heap() } else { builder };
        Ok(if is_on("ESH_COLLECT_MALLOC") { builder.collect_malloc() } else { builder })
    }

    /// Adds `folders` and then those of `ESH_PATH` to the library path.
    pub(crate) fn with_library_path(self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let variable = env::var_os("ESH_PATH").unwrap_or_default();
        let listed = env::split_paths(&variable).filter(|folder| !folder.as_os_str().is_empty());
        // A program may change its folder before it imports, so the path is fixed now.
        let absolute = |folder| path::absolute(PathBuf::from(".").join(folder)).ok();
        folders.into_iter().chain(listed).filter_map(absolute).fold(self, Self::library_folder)
    }
}
