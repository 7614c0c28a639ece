//! `c-new` and `c-array`: collected objects, initialized by C's rules.

use esh_macros::primitive;
use smallvec::SmallVec;

use super::convert::sequence;
use super::pointer::Pointer;
use super::{Field, Interned, Kind, Record, Type, cxx};
use crate::object::Keyword;
use crate::{Error, ErrorKind, Result, Thread, Value};

/// A pointer to a fresh collected object. The values go to its members in order, or by keyword.
#[primitive("c-new")]
pub(super) fn c_new(thread: &mut Thread, written: Value, values: &[Value]) -> Result<Value> {
    let ty = thread.c_type(written)?;
    if let Some(class) = ty.class() {
        return cxx::new(thread, written, class, values);
    }
    let object = match (ty.kind, values) {
        (_, &[only]) if let Some(object) = super::macros::initialized(thread, ty, only)? => {
            object.pointer(thread)?
        }
        (Kind::Array(element, length), [_, ..]) => new_array(thread, ty, element, length, values)?,
        (Kind::Record(record), _) if !matches!(*values, [only] if thread.record_address(ty, only).is_ok()) => {
            new_record(thread, ty, record, values)?
        }
        (_, [_, _, ..]) => return Err(too_many(ty)),
        _ => {
            let place = thread.allocate_c(ty, 1)?.element(0)?;
            values.iter().try_for_each(|&value| place.initialize(thread, value))?;
            place.pointer(thread)?
        }
    };
    thread.pack(object)
}

/// A fresh collected array: of so many zeroed elements, or of those in a sequence.
#[primitive("c-array")]
fn c_array(thread: &mut Thread, ty: Value, content: Value) -> Result<Value> {
    let element = thread.c_type(ty)?;
    let array = match (content.to::<usize>(), thread.array_length_for(element, content)?) {
        (Some(count), _) => {
            thread.allocate_c(element, count).and_then(|array| cxx::new_array(thread, array))?
        }
        (None, Some(count)) => array_of(thread, element, count, content)?,
        (None, None) => return Err(Error::wrong_argument(1, "a count, a list or a vector", content)),
    };
    thread.pack(array)
}

fn too_many(ty: Type) -> Error {
    Error::new(ErrorKind::Arity, format!("there are too many values for {ty}"))
}

fn array_of(thread: &mut Thread, element: Type, length: usize, content: Value) -> Result<Pointer> {
    let ty = thread.runtime().c_types.plain(Kind::Array(element, Some(length)));
    thread.array_image(ty, element, length, content)
}

fn new_array(
    thread: &mut Thread,
    ty: Type,
    element: Type,
    length: Option<usize>,
    values: &[Value],
) -> Result<Pointer> {
    // No sequence is a number or a record, so for an array of those it can only mean all the elements.
    let is_whole = |value: Value| match element.kind {
        Kind::Scalar(_) => true,
        Kind::Record(_) => sequence(value).is_some(),
        _ => false,
    };
    if let &[only] = values
        && is_whole(only)
        && let Some(needed) = thread.array_length_for(element, only)?
    {
        return array_of(thread, element, length.unwrap_or(needed), only);
    }
    if length.is_some_and(|length| values.len() > length) {
        return Err(too_many(ty));
    }
    let array = thread.allocate_c(element, length.unwrap_or(values.len()))?;
    thread.fill(array, values).map(|()| array)
}

/// As in GNU C, a value for a trailing flexible array gives the object the room for it.
fn new_record(thread: &mut Thread, ty: Type, record: Interned<Record>, values: &[Value]) -> Result<Pointer> {
    let mut bytes = ty.known_size()?;
    let initializers = pair_with_members(ty, record, values)?;
    for &(name, value) in &initializers {
        if let Some(field) = record.field(name)?
            && let Kind::Array(element, None) = field.ty.kind
        {
            let length = thread.array_length_for(element, value)?.unwrap_or(0);
            bytes =
                bytes.max(element.known_size()?.saturating_mul(length).saturating_add(field.offset_bits / 8));
        }
    }
    let object = thread.allocate_with_room(ty, bytes)?;
    initialize(thread, object, &initializers).map(|()| object)
}

/// Gives `values` to the members of `object`, in order or by keyword.
pub(super) fn initialize_members(
    thread: &mut Thread,
    object: Pointer,
    record: Interned<Record>,
    values: &[Value],
) -> Result<()> {
    initialize(thread, object, &pair_with_members(object.pointee, record, values)?)
}

fn initialize(thread: &mut Thread, object: Pointer, initializers: &[(&str, Value)]) -> Result<()> {
    initializers.iter().try_for_each(|&(name, value)| {
        let member = name.split('.').try_fold(object.element(0)?, |place, name| place.field(thread, name))?;
        member.initialize(thread, value).map_err(|error| error.about(format_args!("field {name}")))
    })
}

/// Each value with the name of the member that it is for.
fn pair_with_members(
    ty: Type,
    record: Interned<Record>,
    values: &[Value],
) -> Result<SmallVec<[(&'static str, Value); 8]>> {
    let (mut values, mut initializers) = (values.iter().copied(), SmallVec::<[(&str, Value); 8]>::new());
    while let Some(value) = values.next() {
        initializers.push(if let Some(keyword) = value.to::<Keyword>() {
            let missing = || Error::new(ErrorKind::Arity, "there is no value after").with(value);
            (keyword.name(), values.next().ok_or_else(missing)?)
        } else {
            let surplus = || Error::new(ErrorKind::Arity, format!("{ty} has no member left for")).with(value);
            let mut previous = initializers.last().and_then(|(name, _)| name.split('.').next());
            (member_after(record, &mut previous)?.ok_or_else(surplus)?, value)
        });
    }
    Ok(initializers)
}

/// The member that a value with no keyword goes to: the one after `previous`, or else the first. It may be in
/// an anonymous member, and a union takes only one value. Passing `previous` clears it.
fn member_after(record: Interned<Record>, previous: &mut Option<&str>) -> Result<Option<&'static str>> {
    for Field { name, ty, .. } in record.fields()? {
        let was_searching = previous.is_some();
        let found = match (*name, ty.kind) {
            (None, Kind::Record(inner)) => member_after(inner, previous)?,
            (name, _) if was_searching => previous.take_if(|previous| name == Some(*previous)).and(None),
            (name, _) => name,
        };
        if found.is_some() || record.is_union() && was_searching && previous.is_none() {
            return Ok(found);
        }
    }
    Ok(None)
}
