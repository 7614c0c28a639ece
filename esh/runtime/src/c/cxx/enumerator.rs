//! Enumerators that the source shows to be arguments. Each has a twin that has its type, as `c-by-value` would give it, and
//! that stands in for it only where a [`Callee`] will get it.

use std::ffi::c_int;

use esh_macros::primitive;

use super::callee::Callee;
use super::member::{self, APPLY, Method, SUBSCRIPT};
use super::overload::{Overload, Slot};
use crate::c::call::ByValue;
use crate::c::{CField, Kind, Type};
use crate::dispatch::Operator;
use crate::object::Owned;
use crate::primitives::accessor::Accessor;
use crate::{Primitive, Result, Thread, TypeId, Value};

impl Thread {
    /// The twin of a constant, or `#f` if its type is no enumeration.
    pub(in crate::c) fn typed_enumerator(&mut self, ty: Type, integer: Value) -> Result<Value> {
        if ty.enumeration().is_none() {
            return Ok(Value::FALSE);
        }
        let ty = self.runtime().c_types.unqualified(ty);
        let pointer = crate::c::new::c_new(self, ty.value(), &[integer])?;
        Ok(self.object(TypeId::C_BY_VALUE, [pointer]))
    }

    /// The number that `value` gives a type to, or else `value`.
    pub(super) fn untyped(&mut self, value: Value) -> Result<Value> {
        let Some(marked) = value.to::<ByValue>() else { return Ok(value) };
        self.dereference(marked.pointer())?.element(0)?.load(self)
    }

    /// The same for each.
    pub(super) fn all_untyped(&mut self, values: &[Value]) -> Result<Vec<Value>> {
        values.iter().map(|&value| self.untyped(value)).collect()
    }
}

impl Callee {
    /// Whether it can matter to a call that an integer comes as `twin`, as it can where there is a choice or a constructor
    /// to run. A twin that a type stands for takes time to make, so then only a choice that may go another way counts.
    pub fn minds(&self, twin: Value) -> bool {
        let slots = |overload: &'static Overload| {
            overload.prototype.parameters.iter().skip(overload.description.has_receiver.into())
        };
        let converts =
            |slot: &Slot| slot.takes_temporary() && slot.ty.class().is_some_and(|class| !class.is_text());
        let is_number = |slot: &Slot| matches!(slot.ty.kind, Kind::Scalar(_));
        let has_rivals = match twin.to::<Type>() {
            None => self.overloads().count() != 1,
            // An enumeration of the size of an `int` is promoted to that.
            Some(ty) => {
                self.overloads().filter(|&own| slots(own).any(is_number)).count() > 1
                    && (ty.size() != Some(size_of::<c_int>())
                        || self.overloads().flat_map(slots).any(|slot| slot.ty.enumeration().is_some()))
            }
        };
        has_rivals || self.has_any_template() || self.overloads().flat_map(slots).any(converts)
    }

    fn has_any_template(&self) -> bool {
        self.groups.iter().any(|group| !group.templates.is_empty())
    }

    /// The enumeration that all its overloads give.
    fn result_enumeration(&self) -> Option<Type> {
        let mut results = self.overloads().map(|overload| overload.prototype.result.ty);
        let first = results.next().filter(|ty| ty.enumeration().is_some())?;
        (!self.has_any_template() && results.all(|ty| ty.enumeration() == first.enumeration()))
            .then_some(first)
    }
}

/// The enumeration that the function `source` gives, or the accessor for `receiver`, or else `#f`.
#[primitive("%result-enumeration")]
fn result_enumeration(thread: &mut Thread, source: Value, receiver: Value) -> Value {
    enumeration_from(thread, source, Some(receiver.type_id())).unwrap_or(Value::FALSE)
}

/// The same for any receiver of a type. It is absent unless that is a field, or a function that has been called.
pub fn enumeration_from(thread: &Thread, source: Value, receiver: Option<TypeId>) -> Option<Value> {
    let ty = if let Some(callee) = source.to::<&Callee>() {
        callee.result_enumeration()
    } else {
        let &[selector] = &*source.to::<Owned<Accessor>>()?.path else { return None };
        let is_of_cxx = thread.pointer_metaobject(receiver?)?.pointee.is_of_cxx();
        let member: &dyn std::any::Any = &**thread.method_of(receiver?, selector)?;
        match member.downcast_ref::<CField>() {
            Some(CField(field)) => field.ty.enumeration().filter(|_| is_of_cxx).map(|_| field.ty),
            None => member.downcast_ref::<Method>()?.known_callee()?.result_enumeration(),
        }
    };
    Some(ty.map_or(Value::FALSE, Type::value))
}

/// What to give `callee` for the enumerator `value`: its `twin` if C++ may choose by that. Where the value is not
/// constant, its type stands for the twin. `other` is the first argument, or an operator's other operand.
#[primitive("%enumerator-for", shortcut = plainly)]
fn enumerator_for(
    thread: &mut Thread,
    value: Value,
    twin: Value,
    callee: Value,
    other: Value,
) -> Result<Value> {
    let find = |thread: &mut Thread| match twin.to::<Type>() {
        Some(ty) => value.as_integer().and_then(|_| thread.typed_enumerator(ty, value).ok()),
        None => is_twin_of(thread, twin, value).then_some(twin),
    };
    Ok(if chooses(thread, twin, find, callee, other) { find(thread).unwrap_or(value) } else { value })
}

/// Whether `twin` stands for `value`. The enumerator's name may have been defined anew since a call was compiled.
pub fn is_twin_of(thread: &mut Thread, twin: Value, value: Value) -> bool {
    twin.is_true() && thread.untyped(twin).is_ok_and(|own| thread.is_eqv(own, value))
}

/// The answer for the callees that are quick to tell.
fn plainly(_: &mut Thread, arguments: &[Value]) -> Option<Value> {
    let &[value, twin, callee, _] = arguments else { return None };
    let is_plain = matches!(callee.type_id(), TypeId::CLOSURE | TypeId::C_FUNCTION)
        || callee.to::<&Callee>().is_some_and(|callee| !callee.minds(twin));
    (is_plain || !twin.is_true()).then_some(value)
}

/// Whether a call of `callee` comes to a choice among overloads. What goes wrong here is for the call to report.
fn chooses(
    thread: &mut Thread,
    twin: Value,
    find_twin: impl Fn(&mut Thread) -> Option<Value>,
    callee: Value,
    other: Value,
) -> bool {
    let pointee =
        |value: Value| thread.unpack(value).map(|pointer| pointer.pointee).filter(|ty| ty.is_of_cxx());
    let has_choice = |object: Value, name: &str| {
        let class = pointee(object).and_then(|ty| ty.class()).filter(|class| class.has_member(name));
        class.is_some_and(|class| class.method(name).is_ok_and(|callee| callee.minds(twin)))
    };
    if let Some(callee) = callee.to::<&Callee>() {
        return callee.minds(twin);
    } else if let Some(accessor) = callee.to::<Owned<Accessor>>() {
        // Only a method takes more arguments, here or at the end of a path or a smart pointer.
        let member = pointee(other).and_then(|_| thread.method(other, accessor.path[0]));
        return member.is_some_and(|member| {
            match (&**member as &dyn std::any::Any).downcast_ref::<Method>() {
                Some(method) if accessor.path.len() == 1 => {
                    method.callee().is_ok_and(|callee| callee.minds(twin))
                }
                _ => true,
            }
        });
    }
    match callee.to::<&Primitive>().map(|primitive| primitive.name) {
        None => has_choice(callee, APPLY),
        Some("c-ref") => has_choice(other, SUBSCRIPT),
        Some("c++-super") => true,
        Some("c-new" | "c++-new") => thread.c_type(other).is_ok_and(|ty| ty.class().is_some()),
        Some(name) => {
            let sign = Operator::ALL.into_iter().find(|sign| sign.name() == name);
            let Some((sign, Kind::Record(record))) = sign.zip(pointee(other).map(|ty| ty.kind)) else {
                return false;
            };
            find_twin(thread)
                .is_some_and(|twin| member::takes_enumerator(thread, record, sign, [other, twin]))
        }
    }
}
