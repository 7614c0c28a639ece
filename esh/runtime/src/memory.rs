//! Allocation.
//!
//! Allocating never collects. It only asks for attention, and the collection happens at the next safe
//! point, so Rust code can hold values anywhere between two calls of Scheme or C.

use std::alloc::{Layout, handle_alloc_error};
use std::ptr::NonNull;
use std::slice;

use esh_gc::Format;

use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

impl Thread {
    /// The address of `bytes` zeroed bytes, aligned to 16.
    #[inline]
    pub(crate) fn allocate(&mut self, format: Format, bytes: usize) -> Result<usize> {
        match self.allocator.try_allocate(format, bytes) {
            Some(cell) => Ok(cell.as_ptr() as usize),
            None => self.allocate_aligned(format, bytes, 1),
        }
    }

    /// The address of `bytes` zeroed bytes, aligned to 16 and to `alignment`.
    #[inline(never)]
    pub(crate) fn allocate_aligned(
        &mut self,
        format: Format,
        bytes: usize,
        alignment: usize,
    ) -> Result<usize> {
        let cell: Option<NonNull<u8>> = self.allocator.allocate_aligned(format, bytes, alignment);
        if self.runtime().collector.wants_collection() {
            self.request_attention();
        }
        let refusal = || Error::new(ErrorKind::Limit, "out of memory for an object of that size");
        cell.map(|cell| cell.as_ptr() as usize).ok_or_else(refusal)
    }

    /// Like [`Thread::allocate`], for a few bytes: without those, not even an error could be made.
    #[inline]
    pub(crate) fn allocate_small(&mut self, format: Format, bytes: usize) -> usize {
        self.allocate(format, bytes).unwrap_or_else(|_| handle_alloc_error(Layout::new::<[Value; 2]>()))
    }

    /// The slots of a fresh object, all zero.
    #[inline]
    pub(crate) fn allocate_slots<'a>(&mut self, count: usize) -> Result<&'a mut [Value]> {
        let address = self.allocate(Format::Tagged, count.saturating_mul(size_of::<Value>()))?;
        // SAFETY: the cell was just allocated with room for them, and zero is a fixnum.
        Ok(unsafe { slice::from_raw_parts_mut(address as *mut Value, count) })
    }

    /// A fresh object of a built-in type.
    #[inline]
    pub(crate) fn object<const N: usize>(&mut self, id: TypeId, slots: [Value; N]) -> Value {
        let address = self.allocate_small(Format::Tagged, size_of_val(&slots));
        // SAFETY: the cell was just allocated with room for them.
        unsafe { (address as *mut [Value; N]).write(slots) };
        Value::typed(id, address)
    }

    /// A fresh object of any type, which may be one that no type word can name.
    pub(crate) fn allocate_typed(&mut self, id: TypeId, format: Format, slots: &[Value]) -> Result<Value> {
        let header = usize::from(!id.fits_word());
        // With no slots, a spare one keeps the payload's address inside the cell.
        let cell = self.allocate(format, (header + slots.len().max(1)) * size_of::<Value>())? as *mut Value;
        // SAFETY: the cell was just allocated with room for the header and the slots.
        unsafe {
            if header == 1 {
                cell.write(id.value());
            }
            cell.add(header).copy_from_nonoverlapping(slots.as_ptr(), slots.len());
            Ok(Value::typed(if header == 1 { TypeId::WIDE } else { id }, cell.add(header) as usize))
        }
    }

    /// Counts memory that a collected object holds outside the heap towards the next collection.
    pub(crate) fn note_external(&mut self, bytes: usize) {
        let collector = &self.runtime().collector;
        collector.note_external(bytes);
        if collector.wants_collection() {
            self.request_attention();
        }
    }
}
