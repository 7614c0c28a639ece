//! The fields of a condition: by name, as `.kind`, or all at once as a property list.

use std::sync::Arc;

use esh_front::Span;
use esh_macros::primitive;

use super::Condition;
use crate::dispatch::{Member, MemberMethod};
use crate::object::{Keyword, Owned};
use crate::{Error, ErrorKind, IntoValue, Result, Thread, TypeId, Value};

#[derive(Clone, Copy)]
struct Field(&'static str, fn(&mut Thread, &Condition) -> Result<Value>);

const FIELDS: [Field; 6] = [
    Field("kind", |thread, condition| match condition.own_field("kind") {
        Some(kind) => Ok(kind),
        None => thread.intern(condition.kind.name())?.into_value(thread),
    }),
    Field("message", |_, condition| Ok(condition.message)),
    Field("irritants", |_, condition| Ok(condition.irritants)),
    Field("location", |thread, condition| {
        condition.span.as_ref().map(|span| place(thread, span)).into_value(thread)
    }),
    Field("backtrace", backtrace),
    Field("errno", |thread, condition| condition.errno.into_value(thread)),
];

/// `(file line column)`
fn place(thread: &mut Thread, span: &Span) -> Result<Value> {
    let file = span.source.name().into_value(thread)?;
    Ok(thread.list(&[file, Value::fixnum(span.line() as i64), Value::fixnum(span.column() as i64)]))
}

/// `((procedure file line column) ...)`, the innermost first.
fn backtrace(thread: &mut Thread, condition: &Condition) -> Result<Value> {
    condition.frames.iter().try_rfold(Value::NULL, |rest, frame| {
        let name = frame.procedure.as_ref().map(|name| thread.intern(name.as_str())).into_value(thread)?;
        let place = place(thread, &frame.span)?;
        let entry = thread.cons(name, place);
        Ok(thread.cons(entry, rest))
    })
}

impl Member for Field {
    fn get(&self, thread: &mut Thread, object: Value) -> Result<Value> {
        self.1(thread, &*object.expect::<Owned<Condition>>()?)
    }

    fn set(&self, _: &mut Thread, _: Value, _: Value) -> Result<()> {
        Err(Error::new(ErrorKind::Type, "the fields of a condition cannot be changed"))
    }
}

/// A keyword and a value for each field that the condition has: `#:kind`, `#:message`, `#:irritants`,
/// `#:location`, `#:backtrace` and `#:errno`, and then any that `make-condition` gave it.
#[primitive("condition->plist")]
fn condition_to_plist(thread: &mut Thread, condition: Owned<Condition>) -> Result<Value> {
    let is_standard = |name: &str| FIELDS.iter().any(|field| field.0 == name);
    let others = condition.own_fields().filter(|(key, _)| !is_standard(key.name()));
    let others = thread.list(&others.flat_map(|(key, value)| [key.value(), value]).collect::<Vec<_>>());
    FIELDS.iter().try_rfold(others, |rest, Field(name, read)| {
        let (key, value) = (thread.intern(name)?.keyword().value(), read(thread, &condition)?);
        Ok(if value.is_true() { thread.list_onto(&[key, value], rest) } else { rest })
    })
}

/// The field `key` of `object`, or `#f` if that is no condition or has no such field.
#[primitive("condition-ref")]
fn condition_ref(thread: &mut Thread, object: Value, key: Keyword) -> Result<Value> {
    let Some(condition) = object.to::<Owned<Condition>>() else { return Ok(Value::FALSE) };
    match FIELDS.iter().find(|field| field.0 == key.name()) {
        Some(Field(_, read)) => read(thread, &condition),
        None => Ok(condition.own_field(key.name()).unwrap_or(Value::FALSE)),
    }
}

/// The message and the irritants of the condition, as a line of text.
#[primitive("condition/report-string")]
fn report_string(thread: &mut Thread, condition: Owned<Condition>) -> String {
    condition.describe(thread)
}

pub(super) fn install(thread: &mut Thread) {
    for field in FIELDS {
        let selector = thread.runtime().kernel.member_selector(field.0);
        thread.define_method(TypeId::CONDITION, selector, Arc::new(field) as MemberMethod);
    }
}
