//! The C file that includes a job's headers, and what clang has to say about it.

use super::clang::{Diagnostic, Location};
use crate::Error;
use crate::job::Job;

/// Where the file pretends to be. The folder does not exist, so no header is found beside it.
pub const PATH: &str = "/<ix>/headers.c";

/// Later errors mostly follow from the first.
const ERRORS_SHOWN: usize = 5;

/// One `#include` a line: the earlier headers, and then the job's own.
pub fn includes(job: &Job) -> Result<String, Error> {
    job.earlier.iter().chain(&job.headers).map(|header| include(header)).collect()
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

/// The flags that clang is run with.
pub fn flags(job: &Job) -> Vec<String> {
    // Macros that are no constants cause errors by the thousand. None may end the parse or be dwelt on.
    let own = ["-ferror-limit=0", "-fno-spell-checking", "-fretain-comments-from-system-headers"];
    job.flags.iter().cloned().chain(own.map(String::from)).collect()
}

pub fn is_generated(location: &Location) -> bool {
    location.file == PATH
}

/// The header that clang could not find, if that is what it complains of.
pub fn missing_header(diagnostic: &Diagnostic) -> Option<&str> {
    diagnostic.message.strip_prefix('\'')?.strip_suffix("' file not found")
}

/// Fails if any of the diagnostics is an error.
pub fn check<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Result<(), Error> {
    let mut messages = Vec::new();
    for error in diagnostics.into_iter().filter(|diagnostic| diagnostic.is_error).take(ERRORS_SHOWN) {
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
