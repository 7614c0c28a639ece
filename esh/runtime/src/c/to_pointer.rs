//! What each kind of value is as a C pointer: the methods of [`TO_POINTER`].
//!
//! Whatever collected object an address is taken from is handed over, since C may keep it.

use esh_glue::Scalar;

use super::{Address, Kind, Type};
use crate::dispatch::TO_POINTER;
use crate::object::{Bytevector, Text};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// The type of pointer that is wanted.
#[derive(Clone, Copy)]
pub struct Destination {
    /// That type, as it was written.
    pub ty: Type,
    /// What it points to.
    pub pointee: Type,
}

impl Destination {
    /// Whether it is a pointer to `void` or to bytes.
    pub fn takes_bytes(self) -> bool {
        self.pointee.kind == Kind::Void || self.pointee.is_byte()
    }

    /// Whether a string can be passed as it is, because C promises not to change it.
    pub fn borrows_text(self) -> bool {
        self.takes_bytes() && self.pointee.is_const
    }

    /// Whether a pointer to `source` converts without a cast.
    pub(super) fn accepts(self, source: Type) -> bool {
        if self.pointee.kind == Kind::Void || source.kind == Kind::Void || self.pointee.is_compatible(&source)
        {
            return true;
        }
        match (source.kind, self.pointee.kind) {
            // POSIX passes every family's address as the generic one, and glibc lets C do so with no cast.
            (Kind::Record(record), Kind::Record(wanted))
                if wanted.identity().0 == "struct sockaddr"
                    && record.identity().0.starts_with("struct sockaddr_") =>
            {
                true
            }
            (Kind::Record(_), _) if source.is_class() => false,
            (Kind::Record(record), _) => {
                let fields = record.fields().unwrap_or_default();
                let leading = fields.iter().take(if record.is_union() { fields.len() } else { 1 });
                leading.filter(|field| field.width_bits.is_none()).any(|field| self.accepts(field.ty))
            }
            (Kind::Array(element, _), _) => self.accepts(element),
            _ => false,
        }
    }
}

impl Thread {
    /// The address that `value` stands for.
    #[inline]
    pub(super) fn address_for(&mut self, value: Value, destination: Destination) -> Result<Address> {
        let address = match (self.method(value, TO_POINTER), destination.pointee.kind) {
            (Some(method), _) => method(self, value, destination)?,
            (None, Kind::Function(function)) if self.is_procedure(value) => {
                Some(self.callback(value, function, None)?)
            }
            (None, _) => None,
        };
        address.ok_or_else(|| {
            let needs_callback = destination.pointee.kind == Kind::Void && self.is_procedure(value);
            let advice = if needs_callback { " (for a procedure, use c-callback or c-handle)" } else { "" };
            Error::wrong_type(&format!("{}{advice}", destination.ty), value)
        })
    }

    /// The UTF-8 of a string that is to be read as elements of type `element`.
    pub(super) fn c_text(&mut self, text: Text, element: Type) -> Result<Bytevector> {
        let bytes = text.bytes(self)?;
        if element.kind == Kind::Scalar(Scalar::Char) && bytes.as_slice().contains(&0) {
            return Err(nul_inside(text));
        }
        Ok(bytes)
    }
}

pub(super) fn nul_inside(text: Text) -> Error {
    Error::new(ErrorKind::Range, "a C string cannot have a NUL inside:").with(text.value())
}

pub(super) fn from_pointer(
    thread: &mut Thread,
    value: Value,
    destination: Destination,
) -> Result<Option<Address>> {
    let Some(pointer) = thread.unpack(value).map(super::pointer::Pointer::unreleased).transpose()? else {
        return Ok(None);
    };
    // An array's value points to its first element, so that must also do for a pointer to the array.
    let is_whole_array = || match destination.pointee.kind {
        Kind::Array(element, length) => {
            element.is_compatible(&pointer.pointee) && pointer.capacity() >= length
        }
        _ => false,
    };
    thread.lend(pointer);
    if destination.accepts(pointer.pointee) || is_whole_array() {
        return Ok(Some(pointer.address));
    }
    thread.upcast(pointer.address, pointer.pointee, destination.pointee)
}

fn from_string(thread: &mut Thread, value: Value, destination: Destination) -> Result<Option<Address>> {
    let text: Text = value.expect()?;
    if let Some(lent) = text.lent().to::<Bytevector>().filter(|_| destination.borrows_text()) {
        return Ok(Some(lent.address()));
    } else if !destination.takes_bytes() {
        return from_sequence(thread, value, destination);
    }
    let mut bytes = thread.c_text(text, destination.pointee)?;
    if !destination.borrows_text() || bytes.as_slice().contains(&0) {
        bytes = thread.bytevector(bytes.as_slice())?;
    } else {
        text.set_lent(bytes.value());
    }
    Ok(Some(thread.hand_over(bytes.address())))
}

fn from_bytevector(thread: &mut Thread, value: Value, destination: Destination) -> Result<Option<Address>> {
    let bytes: Bytevector = value.expect()?;
    let is_whole_array = matches!(destination.pointee.kind, Kind::Array(element, length) if element.is_byte() && Some(bytes.length()) >= length);
    Ok((destination.takes_bytes() || is_whole_array).then(|| thread.hand_over(bytes.address())))
}

/// A list or vector is copied, and ended with a zero element.
fn from_sequence(thread: &mut Thread, value: Value, destination: Destination) -> Result<Option<Address>> {
    let elements = thread.array_elements(destination.pointee, value)?;
    let Some(elements) = elements.filter(|_| destination.pointee.size().is_some()) else {
        return Ok(None);
    };
    let array = thread.allocate_c(destination.pointee, elements.len() + 1)?;
    thread.fill(array, &elements)?;
    Ok(Some(thread.hand_over(array.address)))
}

fn from_null(_: &mut Thread, value: Value, _: Destination) -> Result<Option<Address>> {
    Ok((value == Value::FALSE || value == Value::fixnum(0)).then_some(0))
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::BOOLEAN, TO_POINTER, from_null);
    thread.define_method(TypeId::FIXNUM, TO_POINTER, from_null);
    thread.define_method(TypeId::STRING, TO_POINTER, from_string);
    thread.define_method(TypeId::BYTEVECTOR, TO_POINTER, from_bytevector);
    for id in [TypeId::NULL, TypeId::PAIR, TypeId::VECTOR] {
        thread.define_method(id, TO_POINTER, from_sequence);
    }
}
