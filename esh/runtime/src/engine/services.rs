//! The primitives that stand behind the rare cases of instructions. An engine calls them as it would any
//! procedure, so they raise errors and reach safe points like any other.

use esh_gc::Format;
use esh_macros::primitive;

pub use super::exit::{EXIT, HAND_OVER};
pub use super::safe_point::POLL;
pub use crate::c::BACK_FROM_C;
pub use crate::code::{GLOBAL_DEFINE, GLOBAL_REF, GLOBAL_SET};
use crate::object::{Closure, Symbol};
pub(crate) use crate::primitives::APPLY;
pub use crate::tools::STEP;
use crate::{Arity, Error, ErrorKind, Result, Thread, Value};

/// Complains that no clause of `closure` takes `count` arguments.
#[primitive("%wrong-count")]
fn wrong_count(closure: Closure, count: usize) -> Result<()> {
    let procedure = &closure.template().procedure;
    let choices: Vec<Arity> =
        procedure.clauses.iter().map(|clause| Arity::new(clause.required.into(), clause.rest)).collect();
    Err(Arity::mismatch(&choices, count)
        .within(procedure.name.as_ref().map_or("lambda", |name| name.as_str())))
}

/// Complains of a variable that is used before it is initialized.
#[primitive("%unassigned")]
fn unassigned(name: Symbol) -> Result<()> {
    Err(Error::new(ErrorKind::Unbound, format!("{} is used before its definition has run", name.name())))
}

/// A vector of the first `count` values of `result` and, if `rest`, a list of the others.
#[primitive("%receive")]
fn receive(thread: &mut Thread, result: Value, count: usize, rest: bool) -> Result<Value> {
    let (values, arity) = (result.spread(), Arity::new(count, rest));
    if !arity.accepts(values.len()) {
        let plural = if count == 1 { "" } else { "s" };
        return Err(Error::new(
            ErrorKind::Arity,
            format!("expected {arity} value{plural}, got {}", values.len()),
        ));
    }
    let mut received = values[..count].to_vec();
    received.extend(rest.then(|| thread.list(&values[count..])));
    Ok(thread.vector(&received)?.value())
}

/// The address of a fresh cell, for native code whose free run is used up. It passes for a fixnum.
#[primitive("%allocate")]
fn allocate(thread: &mut Thread, format: usize, bytes: usize) -> Result<Value> {
    let formats = [Format::PointerFree, Format::Tagged, Format::Conservative];
    let format = formats.into_iter().find(|&known| known as usize == format).unwrap_or(Format::Conservative);
    Ok(Value::from_bits(thread.allocate(format, bytes)? as u64))
}

/// The list of a native procedure's arguments from `first` up to `count`, which are all in the buffer.
#[primitive("%rest-list", leaf)]
fn rest_list(thread: &mut Thread, first: usize, count: usize) -> Value {
    // SAFETY: the caller's arguments are there, and a call with two of its own leaves them alone.
    thread.list(&unsafe { std::slice::from_raw_parts(thread.arguments, count) }[first..])
}
