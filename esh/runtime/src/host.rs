//! What a runtime asks of the program that embeds it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use esh_front::{Error, ErrorKind, Foreign, FoundLibrary, HeaderRequest, Source};
use esh_glue::Glue;

use crate::engine::Unwinding;
use crate::{Runtime, Thread};

/// The embedding program. Errors are messages for the user.
pub trait Host {
    /// Looks for the library `(name ...)`.
    fn find_library(&self, name: &[String]) -> Result<Option<Library>, String>;

    /// Imports a header, which must see the `earlier` ones first.
    fn import_header(&self, request: &HeaderRequest, earlier: &[HeaderRequest]) -> Result<Glue, String>;

    /// The glue of the C library, if the host has it.
    fn libc(&self) -> Option<Glue>;

    /// Hears of an `exit` or an unhandled error that has nowhere to go but through C's frames. A host that
    /// owns the process ends it here; if this returns, the callback returns to C.
    fn terminate(&self, thread: &mut Thread, reason: Unwinding);
}

/// Where a library was found.
pub enum Library {
    /// In a file of Scheme source.
    Source(std::path::PathBuf),
    /// In a glue file.
    Glue(std::path::PathBuf),
}

/// Reads a file of Scheme source.
pub(crate) fn read_source(path: &Path) -> Result<Arc<Source>, Error> {
    let name = path.display().to_string();
    let bytes = fs::read(path).map_err(|error| import_error(format!("cannot read {name}: {error}")))?;
    Source::from_bytes(&name, Some(path.to_owned()), bytes)
}

fn import_error(message: String) -> Error {
    Error::new(ErrorKind::Import, message, None)
}

/// The expander's host: the runtime's, with glue loaded and numbered on the way.
pub(crate) struct ExpanderHost<'a>(pub &'a Runtime);

impl esh_front::Host for ExpanderHost<'_> {
    fn find_library(&mut self, name: &[String]) -> Result<Option<FoundLibrary>, Error> {
        Ok(match self.0.host.find_library(name).map_err(import_error)? {
            None => None,
            Some(Library::Source(path)) => Some(FoundLibrary::Source(read_source(&path)?)),
            Some(Library::Glue(path)) => {
                let glue = Glue::open(&path).map_err(|error| import_error(error.to_string()))?;
                Some(FoundLibrary::Foreign(self.0.add_module(glue, None).map_err(import_error)?))
            }
        })
    }

    fn read_source(&mut self, path: &Path) -> Result<Arc<Source>, Error> {
        read_source(path)
    }

    fn import_header(&mut self, request: &HeaderRequest) -> Result<Foreign, Error> {
        let earlier: Vec<HeaderRequest> =
            request.earlier.iter().filter_map(|&id| self.0.module_request(id)).collect();
        let glue = self.0.host.import_header(request, &earlier).map_err(import_error)?;
        self.0.add_module(glue, Some(request.clone())).map_err(import_error)
    }

    fn libc(&mut self) -> Option<Foreign> {
        self.0.libc()
    }
}
