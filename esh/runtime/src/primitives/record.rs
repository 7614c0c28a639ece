//! Records. Each `define-record-type` makes a type in the kernel, so a record has no header, and `.name`
//! reaches its fields as it does a C struct's.

use std::fmt::{self, Write};
use std::slice;
use std::sync::OnceLock;

use esh_gc::Format;
use esh_macros::primitive;

use crate::dispatch::{Member, Metaobject, OfferMember, PRINT, PrintMethod, Request, Slot};
use crate::object::Symbol;
use crate::printer::Printer;
use crate::{Error, Result, Thread, TypeId, Value};

/// The metaobject of a record type or a class.
pub struct RecordType {
    /// The names of the fields.
    pub fields: Box<[Box<str>]>,
    /// Whether this is a class, whose fields start out unbound.
    pub(crate) is_class: bool,
    /// How many of the fields are printed, if not all.
    shown: OnceLock<usize>,
}

impl RecordType {
    /// `fields` is a list of symbols.
    pub(crate) fn new(fields: Value, is_class: bool) -> Result<Box<Self>> {
        let fields = fields.pairs().map(|pair| Ok(pair.car().expect::<Symbol>()?.name().into()));
        Ok(Box::new(Self { fields: fields.collect::<Result<_>>()?, is_class, shown: OnceLock::new() }))
    }

    /// The name that a type's values print with.
    pub(crate) fn plain_name(name: Symbol) -> &'static str {
        name.name().strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name.name())
    }

    pub(crate) fn field_count(&self) -> usize {
        self.fields.len()
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| **field == *name)
    }
}

impl Metaobject for RecordType {
    fn resolve(&self, request: &mut Request<'_>) {
        request.offer(PRINT, print as PrintMethod);
        if self.is_class {
            request.offer_member(|name| self.position(name).map(Slot));
        } else {
            request.offer_member(|name| self.position(name).map(RecordField));
        }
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
    /// A record type that lasts as long as the runtime.
    pub fn record_type(&self, name: &str, fields: Box<[Box<str>]>) -> TypeId {
        let layout = RecordType { fields, is_class: false, shown: OnceLock::new() };
        self.runtime().kernel.make_type(name, Some(Box::new(layout)))
    }

    /// A record of type `id`, which must have as many fields.
    pub fn record(&mut self, id: TypeId, fields: &[Value]) -> Result<Value> {
        self.allocate_typed(id, Format::Tagged, fields)
    }

    /// The fields of `value`, if it is a record.
    pub fn record_fields<'a>(&self, value: Value) -> Option<&'a [Value]> {
        let record_type: &RecordType = self.runtime().kernel.descriptor(value.type_id()).metaobject()?;
        // SAFETY: `%record` gave it one slot for each field of its type.
        Some(unsafe { slice::from_raw_parts(value.payload() as *const Value, record_type.fields.len()) })
    }

    /// Their names.
    pub(crate) fn record_field_names(&self, value: Value) -> Vec<String> {
        let record_type = self.runtime().kernel.descriptor(value.type_id()).metaobject::<RecordType>();
        record_type.iter().flat_map(|own| &own.fields).map(ToString::to_string).collect()
    }

    /// Those of them that are printed.
    pub(crate) fn printed_fields<'a>(&self, value: Value) -> Option<&'a [Value]> {
        let record_type: &RecordType = self.runtime().kernel.descriptor(value.type_id()).metaobject()?;
        self.record_fields(value)?.get(..record_type.shown.get().copied().unwrap_or(record_type.fields.len()))
    }
}

fn print(printer: &mut Printer<'_>, record: Value) -> fmt::Result {
    let descriptor = printer.thread.runtime().kernel.descriptor(record.type_id());
    let names = &descriptor.metaobject::<RecordType>().ok_or(fmt::Error)?.fields;
    write!(printer, "#<{}", descriptor.name())?;
    for (name, &value) in names.iter().zip(printer.thread.printed_fields(record).ok_or(fmt::Error)?) {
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
fn make_record_type(thread: &mut Thread, name: Symbol, fields: Value) -> Result<TypeId> {
    let layout = RecordType::new(fields, false)?;
    Ok(thread.make_program_type(RecordType::plain_name(name), &[TypeId::TOP.into()], layout, Value::FALSE))
}

/// Has records of this type print only their first `count` fields.
#[primitive("%show-fields!")]
fn show_fields(thread: &Thread, id: TypeId, count: usize) {
    if let Some(record_type) = thread.runtime().kernel.descriptor(id).metaobject::<RecordType>() {
        record_type.shown.get_or_init(|| count);
    }
}

/// A record with a value for each field of its type.
#[primitive("%record", leaf)]
fn record(thread: &mut Thread, id: TypeId, fields: &[Value]) -> Result<Value> {
    thread.record(id, fields)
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
#[primitive("%record-set!", leaf)]
fn record_set(thread: &mut Thread, record: Value, id: TypeId, position: usize, value: Value) -> Result<()> {
    record_ref(thread, record, id, position)?;
    RecordField(position).set(thread, record, value)
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::TYPE, PRINT, |printer, value| {
        let descriptor = printer.thread.runtime().kernel.descriptor(value.to::<TypeId>().ok_or(fmt::Error)?);
        write!(printer, "#<type {}>", descriptor.name())
    });
}
