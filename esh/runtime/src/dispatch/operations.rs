//! The selectors that the runtime itself sends, and the types of their methods.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{Request, Selector};
use crate::c::{Address, Destination};
use crate::printer::Printer;
use crate::{Arity, Result, Thread, TypeId, Value};

/// Calls the callee, which is the second parameter. It may finish with [`Thread::tail_call`].
pub type CallMethod = fn(&mut Thread, Value, &[Value]) -> Result<Value>;
/// Gives the procedure that `(set! (f argument ...) value)` calls.
pub type SetterMethod = fn(&mut Thread, Value) -> Result<Value>;
/// Writes or displays a value.
pub type PrintMethod = fn(&mut Printer<'_>, Value) -> fmt::Result;
/// Decides `eqv?` for the receiver and a value that is not `eq?` to it.
pub type EqvMethod = fn(&Thread, Value, Value) -> bool;
/// Decides `equal?` for the receiver and a value that is not `eqv?` to it, as far as it can without
/// descending, and adds the pairs of parts that must also be equal.
pub type EqualMethod = fn(&mut Thread, Value, Value, &mut Vec<(Value, Value)>) -> Result<bool>;
/// Converts a value to a C pointer; `None` if it is not acceptable for that destination.
pub type ToPointerMethod = fn(&mut Thread, Value, Destination) -> Result<Option<Address>>;
/// Reads and writes one named part of a value.
pub type MemberMethod = Arc<dyn Member>;

/// A procedure is any value whose type has this operation.
pub const CALL: Selector<CallMethod> = built_in(0);
/// An accessor is a procedure whose type has this operation.
pub const SETTER: Selector<SetterMethod> = built_in(1);
/// Without this operation a value prints as its type's name.
pub const PRINT: Selector<PrintMethod> = built_in(2);
/// Without this operation `eqv?` is identity.
pub const EQV: Selector<EqvMethod> = built_in(3);
/// Without this operation `equal?` is `eqv?`.
pub const EQUAL: Selector<EqualMethod> = built_in(4);
/// Without this operation a value cannot stand for a C pointer, unless it is a procedure.
pub const TO_POINTER: Selector<ToPointerMethod> = built_in(5);
/// The first of the numbers that the selectors of the operators have.
pub(super) const FIRST_OPERATOR: u8 = 32;

/// The selector with a number that nothing else in this module has.
pub(super) const fn built_in<M>(number: u8) -> Selector<M> {
    // SAFETY: only this module reserves numbers for a runtime's kernel, and each for one type.
    unsafe { Selector::reserved(number) }
}

/// A field or method of a type, as `.name` reaches it.
pub trait Member: Any + Send + Sync {
    /// The content of the field.
    fn get(&self, thread: &mut Thread, object: Value) -> Result<Value>;
    /// Replaces the content of the field.
    fn set(&self, thread: &mut Thread, object: Value, value: Value) -> Result<()>;
    /// What `(set! (.name object argument ...) value)` does.
    fn store(&self, thread: &mut Thread, arguments: &[Value], value: Value) -> Result<()> {
        Arity::new(2, false).check(arguments.len() + 1)?;
        self.set(thread, arguments[0], value)
    }
    /// What `(.name object argument ...)` gives. It may finish with [`Thread::tail_call`].
    fn call(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        Arity::new(1, false).check(arguments.len())?;
        self.get(thread, arguments[0])
    }
}

/// How a metaobject supplies members.
pub trait OfferMember {
    /// Supplies what `find` makes of the name, if the request is for a member.
    fn offer_member<M: Member>(&mut self, find: impl FnOnce(&str) -> Option<M>);
}

impl OfferMember for Request<'_> {
    fn offer_member<M: Member>(&mut self, find: impl FnOnce(&str) -> Option<M>) {
        self.offer_named(|name| Some(Arc::new(find(name)?) as MemberMethod));
    }
}

impl Thread {
    /// Whether `value` can be called.
    #[inline]
    pub fn is_procedure(&self, value: Value) -> bool {
        value.is(TypeId::CLOSURE) || self.method(value, CALL).is_some()
    }

    /// `eqv?`.
    #[inline]
    pub fn is_eqv(&self, left: Value, right: Value) -> bool {
        left == right
            || left.type_id() >= TypeId::FIRST_WITH_OWN_EQV
                && self.method(left, EQV).is_some_and(|method| method(self, left, right))
    }
}
