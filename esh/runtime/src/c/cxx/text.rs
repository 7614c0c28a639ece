//! `std::string` and `std::string_view`, as strings.

use esh_glue::cxx::Role;

use super::class::Class;
use super::primitives::Moved;
use crate::c::pointer::Pointer;
use crate::c::{Address, Destination, Kind};
use crate::object::{Bytevector, Text};
use crate::{Error, IntoValue, Result, Thread, Value};

impl Class {
    pub(in crate::c) fn is_text(&self) -> bool {
        matches!(self.role, Role::Text { .. })
    }

    /// The thunks that make, assign and read one.
    fn text_thunks(&self, thread: &mut Thread) -> Result<[Address; 3]> {
        let Role::Text { make, assign, read, .. } = self.role else {
            return Err(Error::wrong_type("a class of text", self.ty().value()));
        };
        let load = || {
            Ok([
                thread.thunk(self.module, make)?,
                thread.thunk(self.module, assign)?,
                thread.thunk(self.module, read)?,
            ])
        };
        self.text.get_or_try_init(load).copied()
    }

    pub(super) fn make_text(&self, thread: &mut Thread, address: Address, value: Value) -> Result<()> {
        let [make, ..] = self.text_thunks(thread)?;
        self.give_text(thread, make, address, value)
    }

    pub(super) fn assign_text(&self, thread: &mut Thread, address: Address, value: Value) -> Result<()> {
        let [_, assign, _] = self.text_thunks(thread)?;
        self.give_text(thread, assign, address, value)
    }

    fn give_text(&self, thread: &mut Thread, thunk: Address, address: Address, value: Value) -> Result<()> {
        let bytes = match (value.to::<Text>(), value.to::<Bytevector>(), thread.unpack(Moved::strip(value))) {
            (Some(text), ..) => text.bytes(thread)?.as_slice(),
            (_, Some(bytes), _) => bytes.as_slice(),
            (.., Some(pointer)) if pointer.pointee.is_byte() => pointer.unreleased()?.text(),
            (.., Some(pointer)) if let Some(bytes) = bytes_of(thread, pointer)? => bytes,
            _ => return Err(Error::wrong_type(self.name(), value)),
        };
        let mut start = bytes.as_ptr().addr();
        // A view keeps the address, as C may.
        if matches!(self.role, Role::Text { is_view: true, .. })
            && thread.unpack(Moved::strip(value)).is_none()
        {
            let types = &thread.runtime().c_types;
            let pointee = types.constant(types.plain(Kind::Void));
            start = thread
                .address_for(value, Destination { ty: types.plain(Kind::Pointer(pointee)), pointee })?;
        }
        // SAFETY: the thunk is this class's, the caller has room or an object at `address`, and the bytes are live.
        unsafe { thread.run_thunk(thunk, [address, start, bytes.len(), 0]) }
    }
}

/// The content of `object`, if it is text.
pub(in crate::c) fn bytes_of<'a>(thread: &mut Thread, object: Pointer) -> Result<Option<&'a [u8]>> {
    let Some(class) = object.pointee.class().filter(|class| class.is_text()) else { return Ok(None) };
    let ([.., read], mut start, mut length) = (class.text_thunks(thread)?, std::ptr::null::<u8>(), 0);
    // SAFETY: that is the thunk's signature. It only reads the object, so it needs no crossing.
    unsafe {
        let read =
            std::mem::transmute::<Address, extern "C" fn(Address, &mut *const u8, &mut usize, usize)>(read);
        read(object.unreleased()?.address, &mut start, &mut length, 0);
        Ok(Some(if length == 0 { &[] } else { std::slice::from_raw_parts(start, length) }))
    }
}

/// `bytes` as a string, or as a bytevector if they are not UTF-8.
pub(super) fn value_of(thread: &mut Thread, bytes: &[u8]) -> Result<Value> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into_value(thread),
        Err(_) => thread.bytevector(bytes)?.into_value(thread),
    }
}
