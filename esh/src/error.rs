//! Errors as a host sees them: plain data that can be printed, kept and sent to other threads.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use esh_front::Span;
use esh_runtime::Thread;
use esh_runtime::engine::{Frame, Unwinding};
use esh_runtime::tools::Report;

use crate::ErrorKind;

/// The result of anything that runs Scheme.
pub type Result<T> = std::result::Result<T, Error>;

/// Why Scheme code gave no result: an error that it did not handle, `exit`, or an escape past the host.
///
/// If a host's function gets one from a call into Scheme and returns it, the original goes on its way.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    hints: Vec<String>,
    frames: Vec<Frame>,
    frames_are_complete: bool,
    exit_status: Option<u8>,
    /// What the original is parked under, in its interpreter.
    ticket: Option<u64>,
}

/// A place in a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, or the name that the text was given.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
}

impl Error {
    /// An error for a host's function to raise.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::General, message.to_string())
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            span: None,
            hints: Vec::new(),
            frames: Vec::new(),
            frames_are_complete: true,
            exit_status: None,
            ticket: None,
        }))
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, with its irritants.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the user's source it went wrong.
    pub fn location(&self) -> Option<Location> {
        self.0.span.as_ref().map(|span| Location {
            file: span.source.name().to_owned(),
            line: span.line(),
            column: span.column(),
        })
    }

    /// The status, if this is no error but a call of `exit`.
    pub fn exit_status(&self) -> Option<u8> {
        self.0.exit_status
    }

    /// The message, the place, the source line and a backtrace, as `esh` prints them.
    pub fn report(&self) -> String {
        self.render(false)
    }

    pub(crate) fn render(&self, is_coloured: bool) -> String {
        let Details { message, span, hints, frames, frames_are_complete, .. } = &*self.0;
        Report { message, span: span.as_ref(), hints, frames, frames_are_complete: *frames_are_complete }
            .render(is_coloured)
    }

    pub(crate) fn from_runtime(thread: &mut Thread, error: esh_runtime::Error) -> Self {
        let reason = thread.settle(error);
        Self::from_unwinding(thread, reason)
    }

    pub(crate) fn from_unwinding(thread: &mut Thread, reason: Unwinding) -> Self {
        static TICKETS: AtomicU64 = AtomicU64::new(0);
        let ticket = TICKETS.fetch_add(1, Ordering::Relaxed);
        thread.park(ticket, reason);
        let plain = |message: String| *Self::new(message).0;
        let details = match reason {
            Unwinding::Escape(_) => plain("a continuation is escaping past the host".to_owned()),
            Unwinding::Termination => plain("the thread has been terminated".to_owned()),
            Unwinding::Exit(status) => Details {
                exit_status: Some(status),
                ..plain(format!("the program exited with status {status}"))
            },
            Unwinding::Failure(condition) => Details {
                kind: condition.kind,
                span: condition.span.clone(),
                frames: condition.frames.clone(),
                frames_are_complete: condition.frames_are_complete,
                ..plain(condition.describe(thread))
            },
        };
        Self(Box::new(Details { ticket: Some(ticket), ..details }))
    }

    /// The error that Scheme sees when a host's function returns this.
    pub(crate) fn into_runtime(self, thread: &mut Thread) -> esh_runtime::Error {
        match self.0.ticket.and_then(|ticket| thread.unpark(ticket)) {
            Some(Unwinding::Failure(condition)) => {
                esh_runtime::Error::raise(condition.stands_for.unwrap_or(condition.value()))
            }
            Some(reason) => thread.unsettle(reason),
            None => match self.0.exit_status {
                Some(status) => thread.unsettle(Unwinding::Exit(status)),
                None => esh_runtime::Error::new(self.0.kind, self.0.message),
            },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.span.iter().try_for_each(|span| write!(formatter, "{span}: "))?;
        formatter.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.report())
    }
}

impl std::error::Error for Error {}
