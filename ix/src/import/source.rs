//! The C file that includes a job's headers, and what clang has to say about it.

use std::hash::{BuildHasher, BuildHasherDefault};
use std::path::Path;
use std::{fs, io};

use esh_glue::Source;
use tempfile::TempDir;

use super::clang::{Diagnostic, Location};
use super::identity::Disguise;
use super::platform;
use crate::Error;
use crate::job::Job;

/// What a text is called in messages, and how the name of its file starts.
const TEXT_NAME: &str = "c-inline";

/// Where the file pretends to be. The folder does not exist, so no header is found beside it.
pub const PATH: &str = "/<ix>/headers.c";

/// Later errors mostly follow from the first.
const ERRORS_SHOWN: usize = 5;

/// A job's sources as files. Texts are written to a folder that lasts as long as this does, because clang,
/// bindgen and `cc` must all read them.
pub struct Sources {
    /// The earlier ones, and then the job's own.
    paths: Vec<String>,
    folder: Option<TempDir>,
    pub disguise: Disguise,
}

impl Sources {
    pub fn new(job: &Job) -> Result<Sources, Error> {
        let mut sources = Sources { paths: Vec::new(), folder: None, disguise: Disguise::default() };
        for source in job.sources() {
            let path = match source {
                Source::Header(header) => header,
                Source::Text(text) => sources.write(&text).map_err(unwritable)?,
            };
            sources.paths.push(path);
        }
        Ok(sources)
    }

    fn write(&mut self, text: &str) -> io::Result<String> {
        let folder = self.folder.take().map_or_else(scratch_folder, Ok)?;
        let hash = BuildHasherDefault::<fnv::FnvHasher>::default().hash_one(text);
        let path = self.folder.insert(folder).path().join(format!("{TEXT_NAME}-{hash:016x}.c"));
        fs::write(&path, format!("{text}\n"))?;
        Ok(path.display().to_string())
    }

    /// One `#include` a line.
    pub fn includes(&self) -> Result<String, Error> {
        self.paths.iter().map(|header| include(header)).collect()
    }

    /// The flags that clang is run with.
    pub fn flags(&self, job: &Job) -> Vec<String> {
        // Macros that are no constants cause errors by the thousand. None may end the parse or be dwelt on.
        let own = ["-ferror-limit=0", "-fno-spell-checking", "-fretain-comments-from-system-headers"];
        [&job.flags, &own.map(String::from)[..], self.disguise.flags()].concat()
    }

    /// Which of the job's sources `file` is.
    pub fn position(&self, file: &str) -> Option<usize> {
        self.paths.iter().position(|path| path == file)
    }

    /// `message` without the paths of temporary files.
    pub fn tidy(&self, message: &str) -> String {
        let texts = self.paths.iter().filter(|path| is_text(path));
        texts.fold(message.to_owned(), |message, path| message.replace(path, TEXT_NAME))
    }
}

pub fn scratch_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("ix-").tempdir()
}

pub fn unwritable(error: io::Error) -> Error {
    Error::Importer(format!("cannot write a temporary file: {error}"))
}

/// What every import that compiles `file` knows its state by.
pub fn key(file: &str) -> u64 {
    BuildHasherDefault::<fnv::FnvHasher>::default()
        .hash_one((Path::new(file).file_name(), fs::read(file).ok()))
}

/// Whether `file` holds a text, as opposed to a header.
pub fn is_text(file: &str) -> bool {
    let stem = Path::new(file).file_name().and_then(|name| name.to_str()?.strip_suffix(".c"));
    stem.is_some_and(|stem| stem.starts_with(TEXT_NAME))
}

/// Whether `location` is in one of the compiler's headers for the instructions of a processor.
pub fn declares_intrinsics(location: &Location) -> bool {
    platform::is_clang_header(Path::new(&location.file))
        && ["intrin", "mm3dnow"].iter().any(|part| location.file.contains(part))
}

/// A header name has no escapes, so the delimiters must be ones that it does not hold.
fn include(header: &str) -> Result<String, Error> {
    let is_one_line = !header.contains(['\n', '\r', '\0']) && !header.ends_with('\\');
    if is_one_line && !header.contains('"') {
        Ok(format!("#include \"{header}\"\n"))
    } else if is_one_line && !header.contains('>') {
        Ok(format!("#include <{header}>\n"))
    } else {
        Err(Error::UnusablePath { path: header.to_owned(), reason: "no #include can spell it".into() })
    }
}

pub fn is_generated(location: &Location) -> bool {
    location.file == PATH
}

/// The header that clang could not find, if that is what it complains of.
pub fn missing_header(diagnostic: &Diagnostic) -> Option<&str> {
    diagnostic.message.strip_prefix('\'')?.strip_suffix("' file not found")
}

/// Whether clang complains of a second meaning for a name. Its note then tells where the first is.
pub fn is_redefinition(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_error
        && ["redefinition", "conflicting types"].iter().any(|words| diagnostic.message.contains(words))
}

/// Older compilers only warn of a call to an undeclared function, and then cut its result down to an `int`.
fn is_error(diagnostic: &Diagnostic) -> bool {
    let is_in_text = diagnostic.location.as_ref().is_some_and(|location| is_text(&location.file));
    diagnostic.is_error || is_in_text && diagnostic.message.starts_with("implicit declaration of function")
}

/// Fails if any of the diagnostics is an error.
pub fn check<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Result<(), Error> {
    let mut messages = Vec::new();
    for error in diagnostics.into_iter().filter(|diagnostic| is_error(diagnostic)).take(ERRORS_SHOWN) {
        let message = &error.message;
        match (error.location.as_ref().filter(|location| !is_generated(location)), missing_header(error)) {
            (Some(Location { file, line, column }), _) => {
                messages.push(format!("{file}:{line}:{column}: error: {message}"));
            }
            (None, Some(header)) => return Err(Error::MissingHeader(header.to_owned())),
            (None, None) if error.location.is_some() => {
                messages.push(format!("at the end of the headers: error: {message}"));
            }
            (None, None) => messages.push(format!("error: {message}")),
        }
    }
    if messages.is_empty() { Ok(()) } else { Err(Error::DoesNotCompile(messages.join("\n"))) }
}
