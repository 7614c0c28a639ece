//! Errors as a host sees them: plain data that can be printed, kept and sent to other threads.

use std::fmt;
use std::{io, iter};

use esh_front::Span;
use esh_runtime::engine::{Frame, Unwinding};
use esh_runtime::object::Pair;
use esh_runtime::tools::Report;
use esh_runtime::{HostError, Thread};

use crate::{ErrorKind, Value};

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
    cause: Option<HostError>,
    origin: Origin,
}

/// What an error was in its interpreter, and so how it goes on if a host's function returns it.
#[derive(Clone)]
enum Origin {
    Host,
    /// A condition that no script has seen. It is made again, so that those who pass it on can add to its message.
    Complaint(Value),
    Raised(Value),
    /// A list of the reason for an escape or an exit.
    Leaving(Value),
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

/// A call that was in progress when an error arose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// One in Scheme code.
    Scheme {
        /// The procedure that made it; none for a top-level form or a nameless `lambda`.
        procedure: Option<String>,
        /// Where it is.
        location: Location,
    },
    /// One that a function of the host's made back into Scheme.
    Host {
        /// The name of that function.
        function: String,
    },
}

impl From<&Span> for Location {
    fn from(span: &Span) -> Self {
        Self { file: span.source.name().to_owned(), line: span.line(), column: span.column() }
    }
}

impl Error {
    /// An error for a host's function to raise.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::General, message.to_string())
    }

    /// An error that stands for one of the host's own, which [`Error::downcast_ref`] gives back.
    pub fn from_cause(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        cause.into().downcast::<Self>().map_or_else(
            |cause| {
                let mut error = Self::new(&cause);
                error.0.cause = Some(cause.into());
                error
            },
            |error| *error,
        )
    }

    /// An error with which a host's function raises `object` itself, as `raise` does.
    pub fn raise(object: Value) -> Self {
        let mut error = Self::new("the host has raised an object");
        error.0.origin = Origin::Raised(object);
        error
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
            cause: None,
            origin: Origin::Host,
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
        self.0.span.as_ref().map(Location::from)
    }

    /// The user's calls that were in progress, the innermost first. A recursion is listed once.
    pub fn backtrace(&self) -> Vec<Call> {
        let calls = |frame: &Frame| {
            let host = frame.host_function.as_ref().map(|name| Call::Host { function: name.to_string() });
            let procedure = frame.procedure.as_ref().map(ToString::to_string);
            host.into_iter().chain([Call::Scheme { procedure, location: (&frame.span).into() }])
        };
        self.0.frames.iter().flat_map(calls).collect()
    }

    /// What was raised: an error object, or whatever the script gave to `raise`.
    pub fn raised(&self) -> Option<&Value> {
        if let Origin::Complaint(object) | Origin::Raised(object) = &self.0.origin {
            Some(object)
        } else {
            None
        }
    }

    /// The host's own error that this came of, or the first among that one's sources, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        iter::successors(std::error::Error::source(self), |error| error.source())
            .find_map(|error| error.downcast_ref())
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

    #[cold]
    pub(crate) fn from_runtime(thread: &mut Thread, error: esh_runtime::Error) -> Self {
        let error = thread.as_halted(error);
        let (is_plain, reason) = (error.is_plain(), thread.settle(error));
        let mut error = Self::from_unwinding(thread, reason);
        error.0.origin = match reason {
            Unwinding::Failure(condition) => {
                let object = Value::new(thread, condition.stands_for.unwrap_or(condition.value()));
                if is_plain { Origin::Complaint(object) } else { Origin::Raised(object) }
            }
            _ => {
                let list = thread.list(&[reason.pack()]);
                Origin::Leaving(Value::new(thread, list))
            }
        };
        error
    }

    /// The error of a thread that could not be given a stack, and so can make no condition.
    #[cold]
    pub(crate) fn from_failed_entry(error: esh_runtime::Error) -> Self {
        let (kind, message) =
            error.complaint().unwrap_or((ErrorKind::Limit, "the interpreter cannot be entered"));
        Self::of_kind(kind, message.to_owned())
    }

    /// The description of `reason`, with no hold on the heap.
    pub(crate) fn from_unwinding(thread: &mut Thread, reason: Unwinding) -> Self {
        let plain = |message: String| *Self::new(message).0;
        Self(Box::new(match reason {
            Unwinding::Escape(_) => plain("a continuation is escaping past the host".to_owned()),
            Unwinding::Termination => plain("the thread has been terminated".to_owned()),
            Unwinding::Exit(status) => Details {
                exit_status: Some(status),
                ..plain(format!("the program exited with status {status}"))
            },
            Unwinding::Failure(condition) => Details {
                kind: condition.kind,
                span: condition.span.clone(),
                hints: thread.hints(condition),
                frames: condition.frames.clone(),
                frames_are_complete: condition.frames_are_complete,
                cause: condition.source.clone(),
                ..plain(condition.describe(thread))
            },
        }))
    }

    /// The error that Scheme sees when a host's function returns this. If it is another interpreter's, that
    /// is only its kind, message and cause.
    #[cold]
    pub(crate) fn into_runtime(self, thread: &mut Thread) -> esh_runtime::Error {
        let Details { kind, message, cause, origin, .. } = *self.0;
        let own = |value: Value| value.raw(thread).ok();
        let passed_on = match origin {
            Origin::Host | Origin::Complaint(_) => None,
            Origin::Raised(object) => own(object).map(esh_runtime::Error::raise),
            Origin::Leaving(list) => own(list)
                .and_then(|list| Unwinding::unpack(list.to::<Pair>()?.car()))
                .map(|reason| thread.unsettle(reason)),
        };
        passed_on.unwrap_or_else(|| esh_runtime::Error::new(kind, message).caused_by(cause))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::from_cause(error)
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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}
