//! What the dispatch kernel is told of a pointer to an object: its methods, its operators, and what a smart pointer
//! passes on.

use esh_glue::cxx::{self, Role, Trait};
use once_cell::sync::OnceCell;

use super::callee::{Callee, Purpose};
use super::class::Class;
use super::object;
use super::overload::Group;
use crate::c::place::Place;
use crate::c::pointer::Pointer;
use crate::c::{CField, Field, Interned, Kind, Record};
use crate::dispatch::{CALL, CallMethod, Member, OfferMember, Operator, OperatorMethod, Request};
use crate::primitives::accessor::no_member;
use crate::{Arity, Error, ErrorKind, Result, Thread, Value};

const ARROW: &str = "operator->";
pub(super) const SUBSCRIPT: &str = "operator[]";
pub(super) const APPLY: &str = "operator()";
const TRUTH: &str = "operator bool";

/// The operators that can only be members. Conversion functions are too.
const MEMBER_OPERATORS: [&str; 4] = [ARROW, SUBSCRIPT, APPLY, "operator="];

/// Answers for the pointers to `record`, after C has.
pub(in crate::c) fn resolve(record: Interned<Record>, request: &mut Request<'_>) {
    if !record.module().is_cxx() {
        return;
    }
    let record = record.completed();
    Operator::ALL
        .into_iter()
        .for_each(|operator| request.offer(operator.selector(), operate as OperatorMethod));
    let (class, field) = (record.class(), |name: &str| record.field(name).ok().flatten());
    let is_method = |name: &str| {
        let bare = name.split('<').next().unwrap_or(name);
        let is_inherited = |class: &Class| {
            class.inherited_field(name).is_some() || class.has_member(ARROW) && !class.has_member(bare)
        };
        cxx::is_operator(name)
            || field(name).is_none()
                && class.is_some_and(|class| {
                    class.has_member(bare) || class.is(Trait::UnknownBase) && !is_inherited(class)
                })
    };
    request.offer_member(|name| field(name).map(CField));
    request.offer_member(|name| {
        let is_inner = class.is_some_and(|class| {
            field(name).is_none() && (class.inherited_field(name).is_some() || class.has_member(ARROW))
        });
        is_inner.then(|| Inner(name.into()))
    });
    request.offer_member(|name| {
        field(name).filter(|field| field.ty.class().is_some_and(Class::is_text)).map(TextField)
    });
    request.offer_member(|name| {
        is_method(name).then(|| Method { record, name: name.into(), callee: OnceCell::new() })
    });
    if class.is_some_and(|class| class.has_member(APPLY)) {
        request.offer(CALL, apply as CallMethod);
    }
}

impl Class {
    /// The functions that `.name` reaches.
    pub(super) fn method(&self, name: &str) -> Result<&'static Callee> {
        let make = || {
            Ok(Callee::new(
                &cxx::member(self.name(), name),
                &format!(".{name}"),
                vec![self.visible_group(name)?],
                Purpose::Method,
            ))
        };
        self.record.callee(name, make)
    }

    fn visible_group(&self, name: &str) -> Result<&'static Group> {
        let owners =
            self.nearest(&|ty| name == "operator=" || ty.class().is_some_and(|class| class.declares(name)));
        match *owners.iter().filter_map(|ty| ty.class()).collect::<Vec<_>>() {
            [] => Ok(Group::unknown(self.runtime(), name)),
            [owner] => owner.group(name),
            [first, second, ..] => {
                let (first, second) = (first.name(), second.name());
                Err(Error::new(
                    ErrorKind::Type,
                    format!(
                        "both {first} and {second} have a member {name}; call {first}::{name}, or use c-cast"
                    ),
                ))
            }
        }
    }
}

/// The members of `record` and the functions outside classes that are the operator `name`.
fn operator(record: Interned<Record>, name: &str) -> Result<&'static Callee> {
    record.callee(name, || {
        let mut groups = Group::all_named(record.module().runtime().cxx_imports().rev(), name)?;
        let class = record.class();
        groups.extend(
            class
                .filter(|class| class.has_member(name))
                .map(|class| class.visible_group(name))
                .transpose()?,
        );
        Ok(Callee::new(
            name,
            name,
            groups,
            if class.is_some_and(Class::is_generic) { Purpose::OpenOperator } else { Purpose::Function },
        ))
    })
}

/// What C++ calls `sign`, and whether it is a comparison.
fn spelled(sign: Operator) -> (&'static str, bool) {
    match sign {
        Operator::Add => ("operator+", false),
        Operator::Subtract => ("operator-", false),
        Operator::Multiply => ("operator*", false),
        Operator::Divide => ("operator/", false),
        Operator::Equal => ("operator==", true),
        Operator::Less => ("operator<", true),
        Operator::Greater => ("operator>", true),
        Operator::LessOrEqual => ("operator<=", true),
        Operator::GreaterOrEqual => ("operator>=", true),
    }
}

/// Whether `sign`, or the `<` that may stand in for it, has an overload for an object of `record` and an enumeration.
/// Otherwise the operands must stay as they are, since a method of Scheme's may be what takes them.
pub(super) fn takes_enumerator(
    thread: &Thread,
    record: Interned<Record>,
    sign: Operator,
    [object, enumerator]: [Value; 2],
) -> bool {
    let (name, is_comparison) = spelled(sign);
    let takes = |callee: &Callee, operands: &[Value]| {
        callee.find(thread, operands).is_some_and(|choice| {
            choice.overload.prototype.parameters.iter().any(|slot| slot.ty.enumeration().is_some())
        })
    };
    let names = [name].into_iter().chain(is_comparison.then_some(spelled(Operator::Less).0));
    names
        .filter_map(|name| operator(defining(record), name).ok())
        .any(|callee| takes(callee, &[object, enumerator]) || takes(callee, &[enumerator, object]))
}

fn defining(record: Interned<Record>) -> Interned<Record> {
    if record.identity().1 { record } else { record.completed() }
}

fn operate(thread: &mut Thread, sign: Operator, operands: &[Value]) -> Result<Option<Value>> {
    if operands.len() == 1 && sign != Operator::Subtract {
        return Ok(None);
    }
    let (name, is_comparison) = spelled(sign);
    let record = |&operand: &Value| {
        if let Kind::Record(record) = thread.unpack(operand)?.pointee.kind { Some(record) } else { None }
    };
    let Some(record) = operands.iter().find_map(record) else { return Ok(None) };
    let callee = operator(defining(record), name)?;
    match callee.find(thread, operands) {
        Some(choice) => {
            let result = callee.call_chosen(thread, &choice, operands)?;
            Ok(Some(if is_comparison { Value::boolean(truth(thread, result)?) } else { result }))
        }
        // One comparison may stand in for another.
        None if is_comparison || callee.is_empty() && callee.purpose != Purpose::OpenOperator => Ok(None),
        None => callee.call(thread, operands).map(Some),
    }
}

fn class_of(thread: &Thread, object: Value) -> Result<&'static Class> {
    let Kind::Record(record) = thread.dereference(object)?.pointee.kind else {
        return Err(Error::wrong_type("an object", object));
    };
    record
        .class()
        .or_else(|| record.completed().class())
        .ok_or_else(|| Error::wrong_type("an object", object))
}

fn apply(thread: &mut Thread, object: Value, arguments: &[Value]) -> Result<Value> {
    let (callee, values) = (class_of(thread, object)?.method(APPLY)?, [&[object], arguments].concat());
    callee.call(thread, &values).map_err(|error| error.within(&callee.name))
}

/// Whether C++'s `if` would take `value` for true.
pub(in crate::c) fn truth(thread: &mut Thread, value: Value) -> Result<bool> {
    match thread
        .unpack(value)
        .and_then(|pointer| pointer.pointee.class())
        .filter(|class| class.has_member(TRUTH))
    {
        Some(class) => Ok(class.method(TRUTH)?.call(thread, &[value])?.is_true()),
        None => Ok(crate::c::primitives::is_true_in_c(value)),
    }
}

/// What the smart pointer, iterator or optional `wrapper` points to.
pub(super) fn pointed_to(thread: &mut Thread, wrapper: Value) -> Result<Value> {
    let class = class_of(thread, wrapper)?;
    let pointer = match class.role {
        Role::Optional(_) => class
            .method("value")?
            .call_for_place(thread, &[wrapper])?
            .pointer(thread)
            .and_then(|inner| thread.pack(inner))?,
        _ => class.method(ARROW)?.call(thread, &[wrapper])?,
    };
    Some(pointer)
        .filter(|pointer| pointer.is_true())
        .ok_or_else(|| Error::new(ErrorKind::Type, format!("this {} is empty", class.name())))
}

/// Where `c-ref` leads without a step: for what has `operator->`, to what it points to.
pub(in crate::c) fn dereferenced(thread: &mut Thread, pointer: Pointer) -> Result<Place> {
    if !pointer.pointee.class().is_some_and(|class| class.has_member(ARROW)) {
        return pointer.element(0);
    }
    let inner = thread.pack(pointer).and_then(|wrapper| pointed_to(thread, wrapper))?;
    thread.dereference(inner)?.element(0)
}

/// What `object[key]` is, if its class has that operator. The standard library's sequences check their bounds.
pub(in crate::c) fn subscript(thread: &mut Thread, object: Pointer, key: Value) -> Result<Option<Place>> {
    let Some(class) = object.pointee.class().filter(|class| class.has_member(SUBSCRIPT)) else {
        return Ok(None);
    };
    let is_sequence = class.name().starts_with("std::") && !matches!(class.role, Role::Map(..));
    let name = if (is_sequence || object.pointee.is_const && matches!(class.role, Role::Map(..)))
        && class.has_member("at")
    {
        "at"
    } else {
        SUBSCRIPT
    };
    let values = [thread.pack(object)?, key];
    class.method(name)?.call_for_place(thread, &values).map(Some)
}

/// The field `name` that an object has at no fixed offset: in a virtual base, or in what it points to.
pub(in crate::c) fn inner_field(thread: &mut Thread, object: Place, name: &str) -> Result<Option<Place>> {
    let Some(class) = object.ty.class() else { return Ok(None) };
    match class.inherited_field(name) {
        Some((route, field)) => {
            Ok(Some(Place { address: route.follow(thread, object.address)?, ..object }.member(thread, field)))
        }
        None if class.has_member(ARROW) => {
            let inner = object.pointer(thread).and_then(|wrapper| dereferenced(thread, wrapper))?;
            let name = thread.intern(name)?.value();
            inner.step(thread, name).map(Some)
        }
        None => Ok(None),
    }
}

/// The functions of one name, as a member.
pub struct Method {
    record: Interned<Record>,
    name: Box<str>,
    pub(super) callee: OnceCell<&'static Callee>,
}

impl Method {
    #[inline]
    pub(super) fn callee(&self) -> Result<&'static Callee> {
        let is_member = || {
            !cxx::is_operator(&self.name)
                || MEMBER_OPERATORS.contains(&&*self.name)
                || self.name.contains(' ')
        };
        let find = || match self.record.class().filter(|_| is_member()) {
            Some(class) => class.method(&self.name),
            None => operator(self.record, &self.name),
        };
        self.callee.get_or_try_init(find).copied()
    }
}

impl Member for Method {
    fn get(&self, thread: &mut Thread, object: Value) -> Result<Value> {
        self.call(thread, &[object])
    }

    /// Stores through the reference that the method gives.
    fn set(&self, thread: &mut Thread, object: Value, value: Value) -> Result<()> {
        self.store(thread, &[object], value)
    }

    fn store(&self, thread: &mut Thread, arguments: &[Value], value: Value) -> Result<()> {
        let callee = self.callee()?;
        if !callee.choose(thread, arguments)?.overload.prototype.result.is_reference() {
            return Err(Error::new(
                ErrorKind::Type,
                format!("{} gives no reference to store through", callee.name),
            ));
        }
        callee.call_for_place(thread, arguments)?.assign(thread, value)
    }

    fn call(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        // A smart pointer must not come to `delete` what is the collector's.
        if let &[wrapper, object] = arguments
            && &*self.name == "reset"
            && let Some(class) =
                self.record.class().filter(|class| matches!(class.role, Role::Unique(_) | Role::Shared(_)))
            && thread
                .unpack(object)
                .is_some_and(|object| thread.runtime().collector.extent(object.address).is_some())
        {
            return object::assign(thread, class, thread.dereference(wrapper)?.address, object)
                .map(|()| Value::UNSPECIFIED);
        }
        self.callee()?.call(thread, arguments)
    }
}

/// A field that holds text. It is no [`CField`], which native code would read as a pointer.
struct TextField(Field);

impl Member for TextField {
    fn get(&self, thread: &mut Thread, object: Value) -> Result<Value> {
        CField(self.0).get(thread, object)
    }

    fn set(&self, thread: &mut Thread, object: Value, value: Value) -> Result<()> {
        CField(self.0).set(thread, object, value)
    }
}

/// A field of a virtual base, or any member of what a smart pointer points to.
struct Inner(Box<str>);

impl Inner {
    fn field(&self, thread: &mut Thread, object: Value) -> Result<Option<Place>> {
        let is_inherited = class_of(thread, object)?.inherited_field(&self.0).is_some();
        let object = thread.dereference(object)?.element(0)?;
        if is_inherited { inner_field(thread, object, &self.0) } else { Ok(None) }
    }

    /// The member of what the first argument points to, and the arguments with that in its place.
    fn forward<'a>(&self, thread: &mut Thread, arguments: &[Value]) -> Result<(&'a dyn Member, &'a [Value])> {
        let inner = pointed_to(thread, arguments[0])?;
        let member = thread
            .method(inner, thread.runtime().kernel.member_selector(&self.0))
            .ok_or_else(|| no_member(thread, &self.0, inner))?;
        Ok((&**member, thread.vector(&[&[inner], &arguments[1..]].concat())?.as_slice()))
    }
}

impl Member for Inner {
    fn get(&self, thread: &mut Thread, object: Value) -> Result<Value> {
        self.call(thread, &[object])
    }

    fn set(&self, thread: &mut Thread, object: Value, value: Value) -> Result<()> {
        self.store(thread, &[object], value)
    }

    fn store(&self, thread: &mut Thread, arguments: &[Value], value: Value) -> Result<()> {
        match self.field(thread, arguments[0])? {
            Some(place) => {
                Arity::new(2, false).check(arguments.len() + 1).and_then(|()| place.assign(thread, value))
            }
            None => self
                .forward(thread, arguments)
                .and_then(|(member, arguments)| member.store(thread, arguments, value)),
        }
    }

    fn call(&self, thread: &mut Thread, arguments: &[Value]) -> Result<Value> {
        match self.field(thread, arguments[0])? {
            Some(place) => Arity::new(1, false).check(arguments.len()).and_then(|()| place.load(thread)),
            None => {
                self.forward(thread, arguments).and_then(|(member, arguments)| member.call(thread, arguments))
            }
        }
    }
}
