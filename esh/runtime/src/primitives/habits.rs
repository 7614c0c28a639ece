//! The errors for two habits of C. The expander calls these where an integer meets a C name or a field.

use esh_front::Opaque;
use esh_front::bytecode::GlobalName;
use esh_macros::primitive;

use crate::object::Owned;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// `integer`, which `callee` gave to a test when it was called on `receiver`, unless it came from C.
#[primitive("%integer-as-test")]
fn integer_as_test(thread: &mut Thread, integer: Value, callee: Value, receiver: Value) -> Result<Value> {
    let is_from_c = matches!(callee.type_id(), TypeId::C_FUNCTION | TypeId::C_MACRO)
        || !callee.is(TypeId::CLOSURE) && thread.pointer_metaobject(receiver.type_id()).is_some();
    if !is_from_c {
        return Ok(integer);
    }
    let [callee, integer] = [callee, integer].map(|value| thread.to_brief_text(value));
    let cure = "in Scheme even 0 is true, so use c-true? or compare it";
    Err(Error::new(ErrorKind::Type, format!("{callee} gave the integer {integer} to a test: {cure}")))
}

/// `#f`, unless a label of a `case` that no clause of took `key` is the name of a C constant.
#[primitive("%integer-in-case")]
fn integer_in_case(thread: &mut Thread, key: Value, labels: &[Value]) -> Result<bool> {
    let labels: Vec<Owned<Opaque>> = labels.iter().map(|label| label.expect()).collect::<Result<_>>()?;
    for label in labels.iter().filter_map(|label| label.get::<GlobalName>()) {
        let global = thread.runtime().globals.get(label);
        if thread.resolve(global).is_ok() && global.value().as_integer().is_some() {
            let message =
                format!("case takes the C constant {} for a symbol, so use c-case to test", label.name);
            return Err(Error::new(ErrorKind::Type, message).with(key));
        }
    }
    Ok(false)
}
