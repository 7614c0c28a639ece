//! The procedures of `(esh c)` that only C++ needs.

use esh_glue::cxx::special;
use esh_macros::primitive;

use super::callee::{Callee, Purpose};
use super::object;
use super::overload::Group;
use super::upcall::Target;
use crate::c::Kind;
use crate::c::pointer::Pointer;
use crate::object::{slots, view};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

view!(
    /// What `c++-move` gives.
    Moved, CXX_MOVED, "an object to move"
);
slots!(Moved {
    0 POINTER: pointer;
});

impl Moved {
    pub(super) fn mark(thread: &mut Thread, pointer: Value) -> Value {
        thread.object(TypeId::CXX_MOVED, [pointer])
    }

    /// The pointer that `value` marks, or else `value`.
    pub(super) fn strip(value: Value) -> Value {
        value.to().map_or(value, Self::pointer)
    }
}

/// Marks an argument as one that may be moved from, as `std::move` does.
#[primitive("c++-move")]
fn mark_moved(thread: &mut Thread, object: Value) -> Result<Value> {
    thread.dereference(object).map(|_| Moved::mark(thread, object))
}

/// An object as from `new`, which is not collected: C++ or `c++-delete` must delete it.
#[primitive("c++-new")]
fn new(thread: &mut Thread, ty: Value, values: &[Value]) -> Result<Value> {
    if ty.is(TypeId::CXX_CLASS) {
        return crate::c::new::c_new(thread, ty, values);
    }
    let ty = thread.c_type(ty)?;
    object::new_for_cxx(thread, ty, values)
}

/// Deletes an object that C++ made with `new`, or releases one from `c-new`. It does nothing with `#f`.
#[primitive("c++-delete")]
fn delete(thread: &mut Thread, object: Value) -> Result<()> {
    if !object.is_true() {
        return Ok(());
    }
    let pointer = thread.dereference(object)?;
    match thread.resident_at(pointer.address) {
        Some(owner) if thread.is_whole_of(pointer, owner)? => thread.release(owner),
        Some(_) => Err(Error::new(ErrorKind::Type, "this is part of another object:").with(object)),
        None if thread.runtime().collector.extent(pointer.address).is_some() => Ok(()),
        None => thread.destroy_by_hand(pointer, |thread| object::delete(thread, pointer)),
    }
}

/// `object` as a pointer to `class`, or `#f` if it is not one: C++'s `dynamic_cast`.
#[primitive("c++-dynamic-cast")]
fn dynamic_cast(thread: &mut Thread, class: Value, object: Value) -> Result<Value> {
    let written = thread.c_type(class)?;
    let Kind::Record(record) =
        (if let Kind::Pointer(pointee) = written.kind { pointee } else { written }).kind
    else {
        return Err(Error::wrong_argument(0, "a class", class));
    };
    let Some(source) = object.is_true().then(|| thread.dereference(object)).transpose()? else {
        return Ok(object);
    };
    let name =
        format!("dynamic_cast<{}{} *>", if source.pointee.is_const { "const " } else { "" }, record.name());
    let callee = record.callee(&name, || {
        Ok(Callee::new(&name, &name, vec![Group::unknown(thread.runtime(), &name)], Purpose::Function))
    })?;
    let result = callee.call(thread, &[object])?;
    thread.unpack(result).map_or(Ok(result), |cast| {
        thread.pack(Pointer { bounds: cast.bounds.owned_by(source.bounds.owner), ..cast })
    })
}

/// Calls `procedure` on each element of anything that C++'s `for` can go over.
#[primitive("c++-for-each")]
fn for_each(thread: &mut Thread, procedure: Value, range: Value) -> Result<()> {
    let container = thread.dereference(range)?;
    let unfit = || Error::wrong_argument(1, "an object that has begin and end", range);
    let loops = container.pointee.class().ok_or_else(unfit)?.special(special::EACH)?;
    let overload = loops.find(thread, &[range]).ok_or_else(unfit)?.overload;
    let thunk = thread.thunk(overload.module, overload.description.thunk.ok_or_else(unfit)?)?;
    let target = Target::of_loop(thread, procedure, range, &overload.prototype.result)?;
    // SAFETY: the thunk takes an object of this class, and a target.
    let outcome = unsafe { thread.run_thunk(thunk, [container.address, target.value().payload(), 0, 0]) };
    std::hint::black_box(target);
    outcome
}
