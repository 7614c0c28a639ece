//! What the tests of the libraries share.

use std::path::Path;
use std::sync::Arc;

use esh_front::{Error, ErrorKind, Foreign, FoundLibrary, HeaderRequest, Host, Source};

/// A host with no files, no library path and no C.
pub struct NoHost;

impl Host for NoHost {
    fn find_library(&mut self, _: &[String]) -> Result<Option<FoundLibrary>, Error> {
        Ok(None)
    }

    fn read_source(&mut self, _: &Path) -> Result<Arc<Source>, Error> {
        Err(Error::new(ErrorKind::Import, "no files", None))
    }

    fn import_header(&mut self, _: &HeaderRequest) -> Result<Foreign, Error> {
        Err(Error::new(ErrorKind::Import, "no headers", None))
    }

    fn libc(&mut self) -> Option<Foreign> {
        None
    }
}
