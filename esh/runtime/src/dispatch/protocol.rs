//! The generic functions that the runtime itself calls. Each is a primitive that passes its arguments on to its
//! methods, so none costs anything until it is used. What they do by default is in `generics.scm`.

use esh_macros::primitive;

use super::extension::{Extensible, generic_of};
use crate::object::{Symbol, Text};
use crate::primitives::accessor::no_member;
use crate::{Result, Thread, Value};

macro_rules! protocol {
    ($($(#[doc = $doc:literal])* $function:ident = $name:literal;)*) => {$(
        $(#[doc = $doc])*
        #[primitive($name)]
        fn $function(thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
            let generic = thread.ensure_extension(const { Extensible::named($name).unwrap() })?;
            thread.tail_call(generic.line(arguments).map_or(generic.value(), |line| line.procedure()), arguments)
        }
    )*};
}

protocol! {
    /// `(call-object object argument ...)` is what calling `object` does. A method makes its type callable.
    call_object = "call-object";
    /// `(compute-ancestors metaobject parents parameters)` lists what a new class inherits from, the nearest first.
    compute_ancestors = "compute-ancestors";
    /// `(initialize instance options)` fills the slots of an instance from the list of what `make` was given.
    initialize = "initialize";
    /// `(lookup-method metaobject class selector)` gives the procedure for a call that no method takes, or `#f`.
    lookup_method = "lookup-method";
    /// `(member-missing object name argument ...)` stands in for a field that `object` lacks. To set, it gets the value.
    member_missing = "member-missing";
    /// `(no-applicable-method generic arguments)` runs in place of a call that no method takes.
    no_applicable_method = "no-applicable-method";
    /// `(no-next-method generic arguments)` runs in place of a `next-method` that has nowhere to go.
    no_next_method = "no-next-method";
    /// `(object-hash object)` gives what hash tables go by, for an object that has a method of `equal?`.
    object_hash = "object-hash";
}

/// Complains that no method of `procedure` takes these arguments; `which` is "applicable" or "next".
#[primitive("%no-method")]
fn no_method(thread: &mut Thread, which: Text, procedure: Value, arguments: Value) -> Result<()> {
    let which = which.as_str(thread)?;
    Err(generic_of(thread, procedure)?.no_method(thread, which, &arguments.elements()?))
}

/// Complains that `object` has no member called `name`.
#[primitive("%no-member")]
fn lacks_member(thread: &Thread, object: Value, name: Symbol) -> Result<()> {
    Err(no_member(thread, name.name(), object).within(&format!(".{}", name.name())))
}
