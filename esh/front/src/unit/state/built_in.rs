//! What the built-in procedures may do for a macro. One that is not named here is taken to have state.

use crate::EXTENSIBLE;
use crate::image::Image;

/// The libraries whose procedures depend on their arguments alone, but for [`SHARING`]. Whether one that takes a port
/// has used a current one shows when it runs.
const LIBRARIES: [&str; 11] = [
    "(scheme base)",
    "(scheme char)",
    "(scheme complex)",
    "(scheme cxr)",
    "(scheme inexact)",
    "(scheme lazy)",
    "(scheme read)",
    "(scheme write)",
    "(srfi 151)",
    "(esh format)",
    "(esh regexp)",
];

const SHARING: [&str; 4] =
    ["current-error-port", "current-input-port", "current-output-port", "make-parameter"];

/// How the names of the others start, most of them being what built-in macros and libraries call.
#[rustfmt::skip]
const STEMS: &[&str] = &[
    "bound-identifier=?", "datum->syntax", "free-identifier=?", "generate-temporaries", "identifier?", "keyword",
    "make-variable-transformer", "syntax", "%syntax", "%transformer",
    "%all-pairs?", "%at-index", "%check", "%count?", "%for-each-index", "%map-indexes", "%options", "%refuse", "%shortest",
    "%field-position", "%make-record-type", "%match", "%record",
    "%eq-hash", "%equal-hash", "%eqv-hash", "%guard", "%make-promise", "%string-ci-hash",
];

/// Parts of the names of those that may change an argument: a port, a promise and a continuation have state too.
const CHANGING: [&str; 10] =
    ["!", "call/cc", "continuation", "display", "force", "format", "newline", "port", "read", "write"];

/// Those that neither keep nor give any part of an argument.
#[rustfmt::skip]
const READING: &[&str] = &[
    "%make-record-type", "display", "equal?", "format", "string->symbol", "string-append", "string-ci=?", "string-length",
    "string=?", "syntax-violation", "write", "write-string",
];

/// Those that call an extensible primitive for their callers.
const DISPATCHING: [&str; 6] = ["%equal-hash", "%match-datum?", "assoc", "format", "member", "write-shared"];

/// Those by which code can do anything to a script's variables.
pub const EVALUATING: [&str; 2] = ["eval", "load"];

/// The one by which code can change what an extensible primitive does.
pub const EXTENDING: &str = "add-method!";

/// Those that only wrap the procedure of a macro.
pub const WRAPPING: [&str; 2] = ["%transformer", "make-variable-transformer"];

pub fn is_stateless(name: &str, image: Image) -> bool {
    let is_exported = |library| image.library(library).is_some_and(|exports| exports.get(name).is_some());
    !SHARING.contains(&name)
        && (STEMS.iter().any(|stem| name.starts_with(stem)) || LIBRARIES.into_iter().any(is_exported))
}

pub fn may_change(name: &str) -> bool {
    CHANGING.iter().any(|part| name.contains(part))
}

pub fn only_reads(name: &str) -> bool {
    READING.contains(&name)
}

pub fn takes_methods(name: &str) -> bool {
    EXTENSIBLE.contains(&name) || DISPATCHING.contains(&name)
}
