//! What classes need of the runtime. An instance is a record whose fields may be unbound; all else that a class
//! knows is in a vector of details, which `classes.scm` makes and reads.

use esh_gc::Format;
use esh_macros::primitive;

use super::operations::built_in;
use super::{Member, Selector, TypeIndex};
use crate::object::{Symbol, Vector};
use crate::primitives::record::{RecordField, RecordType};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// The details of a class.
const DETAILS: Selector<Value> = built_in(16);
/// Marks the classes that have a metaobject of the program's, or slots that are not in the instance.
pub(super) const HAS_LOOKUP: Selector<()> = built_in(17);

/// The slot of an instance at this position.
pub struct Slot(pub usize);

impl Slot {
    /// What a slot holds until it is given a value.
    pub const UNBOUND: Value = Value::typed(TypeId::UNBOUND_SLOT, 0);
}

impl Member for Slot {
    fn get(&self, thread: &mut Thread, instance: Value) -> Result<Value> {
        bound(RecordField(self.0).get(thread, instance)?, "the slot", instance)
    }

    fn set(&self, thread: &mut Thread, instance: Value, value: Value) -> Result<()> {
        RecordField(self.0).set(thread, instance, value)
    }
}

fn bound(value: Value, slot: impl std::fmt::Display, instance: Value) -> Result<Value> {
    if value == Slot::UNBOUND {
        return Err(Error::new(ErrorKind::Unbound, format!("{slot} is unbound in")).with(instance));
    }
    Ok(value)
}

impl Thread {
    fn class<'a>(&self, id: TypeId) -> Option<&'a RecordType> {
        self.runtime().kernel.descriptor(id).metaobject::<RecordType>().filter(|record| record.is_class)
    }

    /// The types in a list, each of which must be one that a class can inherit from.
    fn inheritable(&self, classes: Value) -> Result<Vec<TypeIndex>> {
        let check = |class: Value| {
            let id = class.to().filter(|&id: &TypeId| id.is_abstract() || self.class(id).is_some());
            id.map(Into::into).ok_or_else(|| {
                Error::wrong_type("a class that can be inherited from", class).within("make-class")
            })
        };
        classes.elements()?.into_iter().map(check).collect()
    }
}

/// The ancestors of a class with these parents, the nearest first.
#[primitive("%linearize")]
fn linearize(thread: &mut Thread, parents: Value) -> Result<Value> {
    let order = thread.runtime().kernel.linearize(&thread.inheritable(parents)?).ok_or_else(|| {
        let message = "make-class: no order of ancestors agrees with these parents and with their own:";
        Error::new(ErrorKind::General, message).with(parents)
    })?;
    Ok(thread.list(&Vec::from_iter(order.into_iter().map(|index| TypeId::from(index).value()))))
}

/// A new class whose instances have these `fields`.
#[primitive("%make-class")]
fn make_class(
    thread: &mut Thread,
    name: Symbol,
    ancestors: Value,
    fields: Value,
    details: Vector,
    has_lookup: bool,
) -> Result<TypeId> {
    let (kept, mut ancestors) = (thread.cons(details.value(), ancestors), thread.inheritable(ancestors)?);
    ancestors.retain(|&ancestor| ancestor != TypeIndex::ROOT);
    ancestors.push(TypeIndex::ROOT);
    let id = thread.make_program_type(
        RecordType::plain_name(name),
        &ancestors,
        RecordType::new(fields, true)?,
        kept,
    );
    thread.define_method(id, DETAILS, details.value());
    if has_lookup {
        thread.define_method(id, HAS_LOOKUP, ());
    }
    Ok(id)
}

/// The details of a class of the program's; `#f` for anything else.
#[primitive("%class-details")]
fn class_details(thread: &Thread, class: Value) -> Option<Value> {
    thread.method_of(class.to().filter(|&id| thread.class(id).is_some())?, DETAILS).copied()
}

/// An instance whose slots are all unbound.
#[primitive("%allocate-instance")]
fn allocate_instance(thread: &mut Thread, id: TypeId) -> Result<Value> {
    let class = thread.class(id).ok_or_else(|| Error::wrong_type("a class", id.value()))?;
    let slots: smallvec::SmallVec<[Value; 8]> = smallvec::smallvec![Slot::UNBOUND; class.field_count()];
    thread.allocate_typed(id, Format::Tagged, &slots)
}

/// What an unbound slot holds.
#[primitive("%unbound-slot")]
fn unbound_slot() -> Value {
    Slot::UNBOUND
}

/// `value`, unless it stands for the slot `name` of `instance` being unbound.
#[primitive("%bound")]
fn check_bound(value: Value, name: Symbol, instance: Value) -> Result<Value> {
    bound(value, format_args!("the slot {}", name.name()), instance)
}

/// Where a record or an instance has the field `name`.
fn position(thread: &Thread, object: Value, name: Symbol) -> Option<usize> {
    thread.runtime().kernel.descriptor(object.type_id()).metaobject::<RecordType>()?.position(name.name())
}

/// The slot `name` of an instance. Of any other object, it is what `.name` reads.
#[primitive("slot-ref", setter = "slot-set!")]
fn slot_ref(thread: &mut Thread, object: Value, name: Symbol) -> Result<Value> {
    match position(thread, object, name) {
        Some(position) => check_bound(RecordField(position).get(thread, object)?, name, object),
        None => thread
            .member_accessor(name.name())
            .and_then(|accessor| thread.tail_call(accessor.value(), &[object])),
    }
}

/// Gives the slot `name` a value.
#[primitive("slot-set!")]
fn slot_set(thread: &mut Thread, object: Value, name: Symbol, value: Value) -> Result<Value> {
    match position(thread, object, name) {
        Some(position) => RecordField(position).set(thread, object, value).map(|()| Value::UNSPECIFIED),
        None => thread
            .member_accessor(name.name())
            .and_then(|accessor| thread.tail_call(accessor.setter, &[object, value])),
    }
}

/// Whether the kernel finds a field or method called `name` for `object`.
#[primitive("%has-member?")]
fn has_member(thread: &Thread, object: Value, name: Symbol) -> bool {
    thread.method(object, thread.runtime().kernel.member_selector(name.name())).is_some()
}

/// Replaces an element of a vector if it is still `old`, and says whether it was.
#[primitive("%vector-replace!")]
fn vector_replace(thread: &Thread, vector: Vector, index: usize, old: Value, new: Value) -> bool {
    let _turn = thread.runtime().extensions.changing.lock();
    vector.as_slice().get(index) == Some(&old) && vector.set(index, new).is_some()
}
