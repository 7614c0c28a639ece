//! Answers the runtime's questions about the world: where libraries are, and how headers are imported.

use std::path::{Component, Path, PathBuf};

use esh_front::HeaderRequest;
use esh_glue::Glue;
use esh_ix::{Importer, Request, Source};
use esh_runtime::engine::Unwinding;
use esh_runtime::{Library, Thread};

use crate::Error;

#[derive(Default)]
pub(crate) struct Host {
    pub library_path: Vec<PathBuf>,
    pub importer: Option<Importer>,
    pub allows_c: bool,
    pub owns_process: bool,
}

impl Host {
    fn check_c_is_allowed(&self) -> Result<(), String> {
        if self.allows_c {
            Ok(())
        } else {
            Err("the host has not allowed this interpreter to use C".to_owned())
        }
    }
}

impl esh_runtime::Host for Host {
    fn find_library(&self, name: &[String]) -> Result<Option<Library>, String> {
        #[cfg(feature = "libc")]
        if let Some(text) = esh_bindings::library(name) {
            return self.check_c_is_allowed().map(|()| Some(Library::BuiltIn(text)));
        }
        let is_file_name =
            |part: &String| Path::new(part).components().eq([Component::Normal(part.as_ref())]);
        if !name.iter().all(is_file_name) {
            return Ok(None);
        }
        for folder in &self.library_path {
            let file = |extension: &str| {
                Some(folder.join(format!("{}.{extension}", name.join("/")))).filter(|path| path.is_file())
            };
            if let Some(path) = file("sld") {
                return Ok(Some(Library::Source(path)));
            } else if let Some(path) = file("glue") {
                return self.check_c_is_allowed().map(|()| Some(Library::Glue(path)));
            }
        }
        Ok(None)
    }

    fn import_header(&self, request: &HeaderRequest, earlier: &[HeaderRequest]) -> Result<Glue, String> {
        self.check_c_is_allowed()?;
        let source = |earlier: &HeaderRequest| match earlier.is_text {
            true => Source::Text(earlier.header.clone()),
            false => Source::Header(earlier.header.clone()),
        };
        let flags = |earlier: &HeaderRequest| {
            let links = earlier.links.iter().flat_map(|link| ["-l".to_owned(), link.clone()]);
            earlier.flags.iter().cloned().chain(links).collect::<Vec<_>>()
        };
        let request = Request {
            headers: Vec::from_iter((!request.is_text).then(|| request.header.clone())),
            text: request.is_text.then(|| request.header.clone()),
            // The earlier headers must still be found, and mean what they did.
            earlier: earlier.iter().map(source).collect(),
            earlier_packages: earlier.iter().flat_map(|earlier| earlier.packages.clone()).collect(),
            earlier_flags: earlier.iter().flat_map(flags).collect(),
            instances: request.instances.clone(),
            base: request.base.clone().unwrap_or_default(),
            links: request.links.clone(),
            library_folders: request.library_folders.clone(),
            packages: request.packages.clone(),
            flags: request.flags.clone(),
        };
        let importer = self.importer.clone().unwrap_or_else(|| Importer::new("ix".into(), Vec::new()));
        importer.import(&request).map_err(|error| error.to_string())
    }

    fn libc(&self) -> Option<Glue> {
        #[cfg(feature = "libc")]
        if self.allows_c {
            return Some(esh_bindings::libc());
        }
        None
    }

    fn terminate(&self, thread: &mut Thread, reason: Unwinding) {
        if self.owns_process {
            let error = Error::from_unwinding(thread, reason);
            let closing = thread.close_extents().map_err(|error| Error::from_runtime(thread, error));
            crate::finish(closing.and(Err(error)));
        }
    }
}
