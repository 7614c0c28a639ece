//! Records. Each `define-record-type` makes a type in the kernel, so a record has no header, and `.name`
//! reaches its fields as it does a C struct's.

use std::fmt::{self, Write};
use std::slice;

use esh_gc::Format;
use esh_macros::primitive;

use crate::dispatch::{Member, Metaobject, PRINT, PrintMethod, Request};
use crate::object::Symbol;
use crate::printer::Printer;
use crate::{Error, Result, Thread, TypeId, Value};

/// The metaobject of a record type.
pub struct RecordType {
    fields: Box<[Box<str>]>,
}

impl Metaobject for RecordType {
    fn resolve(&self, request: &mut Request<'_>) {
        request.offer(PRINT, print as PrintMethod);
        request.offer_member(|name| self.fields.iter().position(|field| **field == *name).map(RecordField));
    }
}

/// The field of a record at this position.
pub struct RecordField(pub usize);

impl Member for RecordField {
    fn get(&self, _: &mut Thread, record: Value) -> Result<Value> {
        // SAFETY: the kernel found this member on the record's own type.
        Ok(unsafe { record.slot(self.0) })
    }

    fn set(&self, _: &mut Thread, record: Value, value: Value) -> Result<()> {
        // SAFETY: as in `get`.
        unsafe { record.set_slot(self.0, value) };
        Ok(())
    }
}

impl Thread {
    /// The fields of `value`, if it is a record.
    pub(crate) fn record_fields<'a>(&self, value: Value) -> Option<&'a [Value]> {
        let record_type: &RecordType = self.runtime().kernel.descriptor(value.type_id()).metaobject()?;
        // SAFETY: `%record` gave it one slot for each field of its type.
        Some(unsafe { slice::from_raw_parts(value.payload() as *const Value, record_type.fields.len()) })
    }
}

fn print(printer: &mut Printer<'_>, record: Value) -> fmt::Result {
    let descriptor = printer.thread.runtime().kernel.descriptor(record.type_id());
    let names = &descriptor.metaobject::<RecordType>().ok_or(fmt::Error)?.fields;
    write!(printer, "#<{}", descriptor.name())?;
    for (name, &value) in names.iter().zip(printer.thread.record_fields(record).ok_or(fmt::Error)?) {
        write!(printer, " {name}: ")?;
        printer.print(value)?;
    }
    printer.write_char('>')
}

/// The field at `position`, if `record` is of that type. Only `define-record-type` supplies positions.
#[inline]
pub(crate) fn field(record: Value, id: TypeId, position: usize) -> Option<Value> {
    // SAFETY: the position was counted from the fields of this type.
    (record.type_id() == id).then(|| unsafe { record.slot(position) })
}

fn mismatch(thread: &Thread, record: Value, id: TypeId) -> Error {
    Error::wrong_type(&format!("a record of type {}", thread.runtime().kernel.descriptor(id).name()), record)
}

/// A new record type.
#[primitive("%make-record-type")]
fn make_record_type(thread: &Thread, name: Symbol, fields: Value) -> Result<TypeId> {
    let fields =
        fields.pairs().map(|pair| Ok(pair.car().expect::<Symbol>()?.name().into())).collect::<Result<_>>()?;
    let name = name.name().strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name.name());
    Ok(thread.runtime().kernel.make_type(name, Some(Box::new(RecordType { fields }))))
}

/// A record with a value for each field of its type.
#[primitive("%record")]
fn record(thread: &mut Thread, id: TypeId, fields: &[Value]) -> Result<Value> {
    thread.allocate_typed(id, Format::Tagged, fields)
}

/// Whether `object` is of the type.
#[primitive("%record?")]
fn is_record(object: Value, id: TypeId) -> bool {
    object.type_id() == id
}

/// Reads a field.
#[primitive("%record-ref")]
fn record_ref(thread: &Thread, record: Value, id: TypeId, position: usize) -> Result<Value> {
    field(record, id, position).ok_or_else(|| mismatch(thread, record, id))
}

/// Writes a field.
#[primitive("%record-set!")]
fn record_set(thread: &mut Thread, record: Value, id: TypeId, position: usize, value: Value) -> Result<()> {
    record_ref(thread, record, id, position)?;
    RecordField(position).set(thread, record, value)
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::TYPE, PRINT, |printer, value| {
        let descriptor = printer.thread.runtime().kernel.descriptor(value.to().ok_or(fmt::Error)?);
        write!(printer, "#<type {}>", descriptor.name())
    });
}
