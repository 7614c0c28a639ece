//! Imports C headers when a host is built, so that it needs no header, compiler or libclang when it runs.
//!
//! In `build.rs`:
//!
//! ```no_run
//! esh_build::Glue::new("zlib").header("zlib.h").build();
//! ```
//!
//! The host then offers `esh::include_glue!("zlib")` through `Builder::library_glue`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use esh_ix::{Import, Request};

/// What to import, as the `ix` program would be told. A relative path starts at the package's folder.
#[must_use]
pub struct Glue {
    name: String,
    request: Request,
    sources: Vec<PathBuf>,
}

impl Glue {
    /// Glue that `include_glue!` will know by `name`.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), request: Request::default(), sources: Vec::new() }
    }

    /// Imports a header, by its name or its path.
    pub fn header(mut self, header: &str) -> Self {
        self.request.headers.push(header.to_owned());
        self
    }

    /// Compiles a file of C into the glue, after the headers and the sources before it, as one translation unit.
    pub fn source(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(path.into());
        self
    }

    /// Has a shared library loaded at run time, by its name as for `-l` or by its path. Without this or a
    /// [package](Glue::package), the importer finds the libraries itself.
    pub fn link(mut self, library: &str) -> Self {
        self.request.links.push(library.to_owned());
        self
    }

    /// Takes flags and libraries from pkg-config.
    pub fn package(mut self, name: &str) -> Self {
        self.request.packages.push(name.to_owned());
        self
    }

    /// Adds a flag for the compiler, such as `-Iinclude` or `-DLEVEL=2`.
    pub fn flag(mut self, flag: &str) -> Self {
        self.request.flags.push(flag.to_owned());
        self
    }

    /// Compiles a macro that needs it, for arguments of the given types: `NAME(int, char *)`.
    pub fn instantiate(mut self, instance: &str) -> Self {
        self.request.instances.push(instance.to_owned());
        self
    }

    /// Writes the glue to `OUT_DIR`, and has Cargo do so again when a file that it read changes. A failure fails
    /// the build, with the importer's message.
    pub fn build(self) {
        if let Err(error) = self.write() {
            format!("cannot import {}: {error}", self.name)
                .lines()
                .for_each(|line| println!("cargo::error={line}"));
        }
    }

    /// Runs the importer, in this process.
    pub fn import(&self) -> Result<Import, Box<dyn Error>> {
        let mut request = self.request.clone();
        for path in &self.sources {
            let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
            *request.text.get_or_insert_default() += &format!("{}\n", text.trim_start_matches('\u{feff}'));
            let folder = std::path::absolute(path)?.with_file_name("");
            request
                .flags
                .extend(["-I".to_owned(), folder.to_str().ok_or("a folder's name is not UTF-8")?.to_owned()]);
        }
        Ok(esh_ix::import_in_process(&request)?)
    }

    fn write(&self) -> Result<(), Box<dyn Error>> {
        let import = self.import()?;
        // Folders and the loader's cache are read too, but change with every package that is installed.
        let inputs = import.paths_read().filter(|path| path.is_file() && !path.ends_with("ld.so.cache"));
        for path in inputs.chain(self.sources.iter().map(PathBuf::as_path)) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        let folder = env::var_os("OUT_DIR").ok_or("this is not a build script")?;
        Ok(fs::write(Path::new(&folder).join(format!("{}.glue", self.name)), import.bytes())?)
    }
}
