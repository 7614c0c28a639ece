//! What the front end reports about a program that it cannot take.

use std::fmt;

use crate::Span;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in a program, with its place. It displays as `name:line:column: message`.
#[derive(Clone, Debug)]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// Where, unless the program came from `eval` or a port.
    pub span: Option<Span>,
    /// Which step refused it.
    pub kind: ErrorKind,
}

/// The step at which a program was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not a datum.
    Read,
    /// The text ends inside a datum, so more input could cure it.
    Incomplete,
    /// A form is malformed, or exceeds a limit.
    Syntax,
    /// A library, header or included file cannot be had.
    Import,
}

impl Error {
    /// An error from its parts.
    pub fn new(kind: ErrorKind, message: impl Into<String>, span: Option<Span>) -> Self {
        Self { message: message.into(), span, kind }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.span {
            Some(span) => write!(out, "{span}: {}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
