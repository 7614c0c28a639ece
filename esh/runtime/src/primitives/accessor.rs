//! Accessors: procedures that have setters, as in SRFI 17, and `.name` on any type that has that member.

use std::fmt::{self, Write};

use esh_macros::primitive;

use crate::dispatch::{self, CALL, MemberMethod, PRINT, Selector};
use crate::object::{Owned, Resident, slots, view};
use crate::{Arity, Error, ErrorKind, Result, Thread, TypeId, Value};

/// `.name` or `.outer.inner`, or the setter of one.
pub struct Accessor {
    name: Box<str>,
    /// The members that it goes through, which are at least one.
    pub path: Box<[Selector<MemberMethod>]>,
    /// For a getter, its setter; for a setter, `#f`.
    pub setter: Value,
}

impl Resident for Accessor {
    const TYPE: TypeId = TypeId::ACCESSOR;
    const EXPECTED: &str = "a field accessor";
}

impl Thread {
    /// The accessor that is written as a dot and `name`.
    pub(crate) fn accessor(&mut self, name: &str) -> Value {
        let path: Box<[_]> =
            name.split('.').map(|step| self.runtime().kernel.member_selector(step)).collect();
        let name: Box<str> = format!(".{name}").into();
        let setter =
            self.own(Accessor { name: name.clone(), path: path.clone(), setter: Value::FALSE }).value();
        self.own(Accessor { name, path, setter }).value()
    }
}

impl Accessor {
    fn apply(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        let is_getter = self.setter.is_true();
        Arity::new(if is_getter { 1 } else { 2 }, true).check(arguments.len())?;
        let (last, mut object) = (self.path.len() - 1, arguments[0]);
        for position in 0..last {
            object = match thread.method(object, self.path[position]) {
                Some(member) => member.get(thread, object)?,
                None => self
                    .substitute(thread, position, false, &[object])
                    .and_then(|other| thread.call(other, &[object]))?,
            };
        }
        // The new list of arguments must be where a collection finds it.
        let arguments = match arguments {
            _ if last == 0 => arguments,
            [_] => &[object],
            &[_, value] => &[object, value],
            _ => thread.vector(&[&[object], &arguments[1..]].concat())?.as_slice(),
        };
        match thread.method(object, self.path[last]) {
            Some(member) if is_getter => member.call(thread, arguments),
            Some(member) => {
                let (place, value) = arguments.split_at(arguments.len() - 1);
                member.store(thread, place, value[0]).map(|()| Value::UNSPECIFIED)
            }
            None => self
                .substitute(thread, last, !is_getter, arguments)
                .and_then(|other| thread.tail_call(other, arguments)),
        }
    }

    /// Its name, with the dot.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The procedure that stands in for a member of the path that the first argument lacks.
    fn substitute(
        &self,
        thread: &mut Thread,
        position: usize,
        is_setter: bool,
        arguments: &[Value],
    ) -> Result<Value> {
        let name = self.name[1..].split('.').nth(position).unwrap_or_default();
        let generic = thread.substitute_member(self.path[position], name, is_setter, arguments)?;
        generic.ok_or_else(|| no_member(thread, name, arguments[0]))
    }
}

#[cold]
pub(crate) fn no_member(thread: &Thread, name: &str, object: Value) -> Error {
    match object {
        Value::FALSE => {
            Error::new(ErrorKind::Type, format!("cannot reach the field {name} through #f, which is NULL"))
        }
        _ => Error::new(
            ErrorKind::Type,
            format!("there is no field {name} in this {}:", thread.type_name(object)),
        )
        .with(object),
    }
}

view!(
    /// A procedure that `getter-with-setter` made.
    Settable, SETTABLE, "an accessor"
);
slots!(Settable {
    0 GETTER: getter;
    1 SETTER: setter;
});

/// The procedure that `(set! (accessor argument ...) value)` calls with the arguments and the value.
#[primitive("setter", setter = "%set-setter!")]
fn setter(thread: &mut Thread, accessor: Value) -> Result<Value> {
    let runtime = thread.runtime();
    let given = || Some(runtime.ephemerons.lock().setters.get(&accessor)?.datum());
    fixed_setter(thread, accessor).or_else(given).ok_or_else(|| Error::no_setter(accessor).within("set!"))
}

/// The setter that `accessor` has by its type, and so has for good.
pub fn fixed_setter(thread: &mut Thread, accessor: Value) -> Option<Value> {
    thread.method(accessor, dispatch::SETTER)?(thread, accessor).ok()
}

/// Gives a procedure a setter, unless it was made with one.
#[primitive("%set-setter!")]
fn set_setter(thread: &mut Thread, getter: Value, setter: Value) -> Result<()> {
    check_procedures(thread, [getter, setter]).map_err(|error| error.within("set! of setter"))?;
    if fixed_setter(thread, getter).is_some() {
        return Err(
            Error::new(ErrorKind::Type, "set!: cannot change the setter that was made with").with(getter)
        );
    }
    let ephemeron = thread.ephemeron(getter, setter)?;
    thread.runtime().ephemerons.lock().setters.insert(getter, ephemeron);
    Ok(())
}

fn check_procedures(thread: &Thread, arguments: [Value; 2]) -> Result<()> {
    let culprit = arguments.iter().position(|&value| !thread.is_procedure(value));
    culprit
        .map_or(Ok(()), |position| Err(Error::wrong_argument(position, "a procedure", arguments[position])))
}

/// A procedure that does what `getter` does, and whose setter is `setter`.
#[primitive("getter-with-setter")]
fn getter_with_setter(thread: &mut Thread, getter: Value, setter: Value) -> Result<Value> {
    check_procedures(thread, [getter, setter]).map(|()| thread.object(TypeId::SETTABLE, [getter, setter]))
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::ACCESSOR, CALL, |thread, callee, arguments| {
        let accessor: Owned<Accessor> = callee.expect()?;
        accessor.apply(thread, arguments).map_err(|error| error.within(&accessor.name))
    });
    thread.define_method(TypeId::ACCESSOR, dispatch::SETTER, |_, value| {
        Some(value.expect::<Owned<Accessor>>()?.setter)
            .filter(|setter| setter.is_true())
            .ok_or_else(|| Error::no_setter(value))
    });
    thread.define_method(TypeId::ACCESSOR, PRINT, |printer, value| {
        let accessor: Owned<Accessor> = value.to().ok_or(fmt::Error)?;
        write!(
            printer,
            "#<{} {}>",
            if accessor.setter.is_true() { "accessor" } else { "setter" },
            accessor.name
        )
    });
    thread.define_method(TypeId::SETTABLE, CALL, |thread, callee, arguments| {
        thread.tail_call(callee.expect::<Settable>()?.getter(), arguments)
    });
    thread.define_method(TypeId::SETTABLE, dispatch::SETTER, |_, value| {
        Ok(value.expect::<Settable>()?.setter())
    });
}
