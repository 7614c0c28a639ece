//! Bytevectors. The bytes are aligned as `malloc` would align them and are followed by a NUL, so C can
//! take them in place, and a pointer one past their end still lies inside the object.

use std::slice;

use esh_gc::Format;

use super::view;
use crate::{Result, Thread, TypeId, Value};

view!(
    /// A bytevector.
    Bytevector, BYTEVECTOR, "a bytevector"
);

impl Bytevector {
    /// The slot of the length, which is a fixnum.
    pub const LENGTH: usize = 0;
    /// The distance from the object's address to its first byte.
    pub const DATA_OFFSET: usize = 16;

    /// The address of the first byte.
    #[inline]
    pub fn address(self) -> usize {
        self.0.payload() + Self::DATA_OFFSET
    }

    /// The bytes. The slice must not be used after the bytevector is changed.
    #[inline]
    pub fn as_slice<'a>(self) -> &'a [u8] {
        // SAFETY: the length slot counts the bytes at the data offset.
        unsafe { slice::from_raw_parts(self.address() as *const u8, self.length()) }
    }

    /// The bytes, to change. No other slice of this bytevector may be in use.
    #[inline]
    pub fn as_mut_slice<'a>(self) -> &'a mut [u8] {
        // SAFETY: the length slot counts the bytes at the data offset.
        unsafe { slice::from_raw_parts_mut(self.address() as *mut u8, self.length()) }
    }

    /// The number of bytes.
    #[inline]
    pub fn length(self) -> usize {
        // SAFETY: every bytevector has its length slot.
        (unsafe { self.0.slot(Self::LENGTH) }.bits() >> Value::FIXNUM_SHIFT) as usize
    }
}

impl Thread {
    /// A fresh bytevector of `length` zeros.
    pub fn make_bytevector(&mut self, length: usize) -> Result<Bytevector> {
        let address =
            self.allocate(Format::PointerFree, length.saturating_add(Bytevector::DATA_OFFSET + 1))?;
        let value = Value::typed(TypeId::BYTEVECTOR, address);
        // SAFETY: the object was just allocated with room for its header.
        unsafe { value.set_slot(Bytevector::LENGTH, Value::fixnum(length as i64)) };
        Ok(Bytevector(value))
    }

    /// A fresh bytevector of `bytes`.
    pub fn bytevector(&mut self, bytes: &[u8]) -> Result<Bytevector> {
        let bytevector = self.make_bytevector(bytes.len())?;
        bytevector.as_mut_slice().copy_from_slice(bytes);
        Ok(bytevector)
    }
}
