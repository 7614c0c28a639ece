//! `va_list`, which a callback receives and may pass on.
//!
//! A `va_list` parameter is a pointer to a cursor over a caller's arguments, which the callee advances. So
//! each call is given a copy, as by `va_copy`, and the list can be passed on any number of times. The
//! arguments are gone when the callback returns, so its own copy of the cursor is wiped then.

use super::{Address, Kind, Type};
use crate::{Error, ErrorKind, Result, Thread, Value};

/// The ABI's `struct __va_list_tag`.
#[derive(Default)]
#[repr(C)]
struct Cursor {
    offsets: [u32; 2],
    stack_arguments: Address,
    /// Never null in a live list.
    saved_registers: Address,
}

/// The type of the cursor, if a parameter of type `ty` was declared as a `va_list`.
pub(super) fn cursor_type(ty: Type) -> Option<Type> {
    let Kind::Pointer(pointee) = ty.kind else { return None };
    let is_cursor =
        pointee.size() == Some(size_of::<Cursor>()) && pointee.to_string().ends_with("__va_list_tag");
    is_cursor.then_some(pointee)
}

impl Thread {
    /// A fresh copy of the list that `value` is. `cursor` must come from [`cursor_type`].
    pub(super) fn copy_va_list(&mut self, cursor: Type, value: Value) -> Result<Value> {
        let address = (self.record_address(cursor, value))
            .map_err(|_| Error::wrong_type("a va_list that a callback received", value))?;
        // SAFETY: the address is that of a cursor.
        unsafe {
            if (address as *const Cursor).read_unaligned().saved_registers == 0 {
                return Err(Error::new(
                    ErrorKind::Range,
                    "a va_list lasts only while the callback that received it runs",
                ));
            }
            self.load_copy(cursor, address)
        }
    }

    /// Ends a list that [`Thread::copy_va_list`] gave.
    pub(super) fn end_va_list(&self, list: Value) {
        if let Some(pointer) = self.unpack(list) {
            // SAFETY: the pointer is to a collected cursor, which it keeps alive.
            unsafe { (pointer.address as *mut Cursor).write(Cursor::default()) };
        }
    }
}
