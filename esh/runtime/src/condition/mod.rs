//! Conditions: what `error` raises, and what an [`Error`] becomes when it reaches Scheme.

mod custom;
mod fields;
mod restarts;

use std::fmt::Write;

use esh_front::{Span, Syntax};
use esh_macros::primitive;

use crate::dispatch::PRINT;
use crate::engine::{Frame, Unwinding};
use crate::error::Cause;
use crate::object::{Owned, Resident, Text};
use crate::printer::Style;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// An error object.
#[derive(Clone)]
pub struct Condition {
    /// What kind of thing went wrong.
    pub kind: ErrorKind,
    /// The message, which is a string unless a program gave `error` something else.
    pub message: Value,
    /// A list of the values that it is about.
    pub irritants: Value,
    /// The place in the user's source.
    pub span: Option<Span>,
    /// The calls that were in progress, innermost first.
    pub frames: Vec<Frame>,
    /// Whether there were no others.
    pub frames_are_complete: bool,
    /// What a failed system or C call left in `errno`.
    pub errno: Option<i32>,
    /// The error of the host's that it stands for.
    pub source: Option<crate::HostError>,
    /// The keywords and values that `make-condition` was given.
    pub own_fields: Value,
    /// The object that was raised, if this only stands for it because it is no condition.
    pub stands_for: Option<Value>,
}

impl Resident for Condition {
    const TYPE: TypeId = TypeId::CONDITION;
    const EXPECTED: &str = "an error object";
}

impl Condition {
    /// The message and the irritants, as a line of text.
    pub fn describe(&self, thread: &mut Thread) -> String {
        let mut text = thread.to_text(self.message, Style::Display);
        for pair in self.irritants.pairs() {
            text.push(' ');
            text += &thread.to_brief_text(pair.car());
        }
        text
    }
}

impl Thread {
    fn condition(&self, kind: ErrorKind, message: Value, irritants: Value) -> Condition {
        let (frames, frames_are_complete) = self.backtrace();
        let span = frames.first().map(|frame| frame.span.clone());
        Condition {
            kind,
            message,
            irritants,
            span,
            frames,
            frames_are_complete,
            errno: None,
            source: None,
            own_fields: Value::NULL,
            stands_for: None,
        }
    }

    /// The object that `error` raises; none if it is an unwinding.
    pub(crate) fn raised_by(&mut self, error: Error) -> Option<Value> {
        match *error.0 {
            Cause::Unwind => None,
            Cause::Raise(object) => Some(object),
            Cause::Fault(fault) => {
                let message = self.string(&fault.message).map_or(Value::FALSE, Text::value);
                let irritants = self.list(&fault.irritants);
                let condition = self.condition(fault.kind, message, irritants);
                Some(
                    self.own(Condition {
                        span: fault.span.or(condition.span),
                        errno: fault.errno,
                        source: fault.source,
                        ..condition
                    })
                    .value(),
                )
            }
        }
    }

    /// Leaves the reason why a transformer gave no result waiting in the thread. A failure is told of `form`, the
    /// use of the macro, which no frame would show.
    pub(crate) fn fail_expansion(&mut self, error: Error, form: Option<&Syntax>) {
        let reason = match (self.raise_and_settle(error), form.and_then(Syntax::span)) {
            (Unwinding::Failure(condition), Some(span)) => {
                let mut condition = Condition::clone(&condition);
                let procedure = form
                    .and_then(Syntax::first_identifier)
                    .map(|name| format!("the expansion of {name}").into());
                condition.frames.push(Frame::new(procedure, span.clone()));
                condition.span.get_or_insert_with(|| span.clone());
                Unwinding::Failure(self.own(condition))
            }
            (reason, _) => reason,
        };
        self.unsettle(reason);
    }

    /// The condition to report for an object that no handler took.
    pub fn failure(&mut self, raised: Value) -> Owned<Condition> {
        raised.to().unwrap_or_else(|| {
            let message = self.string("uncaught exception:").map_or(Value::FALSE, Text::value);
            let irritants = self.list(&[raised]);
            self.own(Condition {
                stands_for: Some(raised),
                ..self.condition(ErrorKind::General, message, irritants)
            })
        })
    }
}

/// Raises an error object with a message and the values that it is about.
#[primitive("error")]
fn error(thread: &mut Thread, message: Value, irritants: &[Value]) -> Result<()> {
    // With a copy, no handler can change the caller's literal. The judgement of macros counts on that.
    let text = message.to::<Text>().map(|text| text.as_str(thread).map(str::to_owned)).transpose()?;
    let message = text.map_or(Ok(message), |text| thread.string(&text).map(Text::value))?;
    let irritants = thread.list(irritants);
    Err(Error::raise(thread.own(thread.condition(ErrorKind::General, message, irritants)).value()))
}

/// Calls the current handler on `object`. It is an error for the handler to return.
#[primitive("raise")]
fn raise(thread: &mut Thread, object: Value) -> Result<Value> {
    let site = Value::fixnum(thread.caller.site.0.into());
    thread.tail_call_core("%raise-from", &[object, site])
}

/// Calls the current handler on `object`, and gives its result.
#[primitive("raise-continuable")]
fn raise_continuable(thread: &mut Thread, object: Value) -> Result<Value> {
    let site = Value::fixnum(thread.caller.site.0.into());
    thread.tail_call_core("%signal", &[object, site])
}

/// The condition to report for `object`, which a tail call at `site` raised, if that is not 0.
#[primitive("%failure")]
fn failure(thread: &mut Thread, object: Value, site: usize) -> Owned<Condition> {
    thread.caller.site = crate::code::Site(site as u32);
    thread.failure(object)
}

/// Whether `object` is an error object.
#[primitive("error-object?")]
fn is_error_object(object: Value) -> bool {
    object.is(TypeId::CONDITION)
}

/// The message of an error object.
#[primitive("error-object-message")]
fn error_object_message(condition: Owned<Condition>) -> Value {
    condition.message
}

/// The list of values that an error object is about.
#[primitive("error-object-irritants")]
fn error_object_irritants(condition: Owned<Condition>) -> Value {
    condition.irritants
}

/// Whether `object` is an error that came of reading a datum.
#[primitive("read-error?")]
fn is_read_error(object: Value) -> bool {
    object.to::<Owned<Condition>>().is_some_and(|condition| condition.kind == ErrorKind::Read)
}

/// Whether `object` is an error that came of opening or removing a file.
#[primitive("file-error?")]
fn is_file_error(object: Value) -> bool {
    object.to::<Owned<Condition>>().is_some_and(|condition| condition.kind == ErrorKind::File)
}

pub(crate) fn install(thread: &mut Thread) {
    fields::install(thread);
    thread.define_method(TypeId::CONDITION, PRINT, |printer, value| {
        let condition: Owned<Condition> = value.to().ok_or(std::fmt::Error)?;
        printer.write_str("#<error ")?;
        printer.print(condition.message)?;
        if condition.irritants != Value::NULL {
            printer.write_char(' ')?;
            printer.print(condition.irritants)?;
        }
        printer.write_char('>')
    });
}
