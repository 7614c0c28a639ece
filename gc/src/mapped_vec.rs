//! A growable array in a mapping of its own.
//!
//! The bookkeeping of the heaps cannot use `Vec`: it runs inside `malloc`, and a `malloc` block that listed
//! heap addresses would be a root.

use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};

use memmap2::MmapMut;

/// Untouched room costs only address space, while each doubling costs two system calls and a copy.
const INITIAL_BYTES: usize = 64 << 10;

/// The first `length` of the `capacity` slots at `items` are initialized, and `mapping` holds them all.
pub(crate) struct MappedVec<T> {
    items: NonNull<T>,
    length: usize,
    capacity: usize,
    mapping: Option<MmapMut>,
}

// SAFETY: The array owns its items, and nothing else points into its mapping.
unsafe impl<T: Send> Send for MappedVec<T> {}

impl<T> MappedVec<T> {
    pub const fn new() -> Self {
        Self { items: NonNull::dangling(), length: 0, capacity: 0, mapping: None }
    }

    /// Appends `item`, or drops it and returns `None` when the system has no memory to give.
    #[inline]
    #[must_use]
    pub fn push(&mut self, item: T) -> Option<()> {
        if self.length == self.capacity {
            self.grow()?;
        }
        // SAFETY: The slot is below the capacity, and vacant.
        unsafe { self.items.add(self.length).write(item) };
        self.length += 1;
        Some(())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.length = self.length.checked_sub(1)?;
        // SAFETY: The slot was initialized, and now counts as vacant.
        Some(unsafe { self.items.add(self.length).read() })
    }

    /// Gives the mapping back if the array is empty and has ever grown.
    pub fn shrink(&mut self) {
        if self.length == 0 && self.capacity * size_of::<T>() > INITIAL_BYTES {
            *self = Self::new();
        }
    }

    #[cold]
    fn grow(&mut self) -> Option<()> {
        let capacity = (self.capacity * 2).max(INITIAL_BYTES / size_of::<T>());
        let mut mapping = MmapMut::map_anon(capacity * size_of::<T>()).ok()?;
        let items = NonNull::new(mapping.as_mut_ptr())?.cast();
        // SAFETY: The new mapping is page-aligned and larger, and the old one is unmapped without drops.
        unsafe { self.items.copy_to_nonoverlapping(items, self.length) };
        (self.items, self.capacity, self.mapping) = (items, capacity, Some(mapping));
        Some(())
    }
}

impl<T> Deref for MappedVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: These slots are initialized.
        unsafe { NonNull::slice_from_raw_parts(self.items, self.length).as_ref() }
    }
}

impl<T> DerefMut for MappedVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: These slots are initialized, and the array is borrowed exclusively.
        unsafe { NonNull::slice_from_raw_parts(self.items, self.length).as_mut() }
    }
}

impl<T> Drop for MappedVec<T> {
    fn drop(&mut self) {
        // SAFETY: The items are initialized and never used again.
        unsafe { ptr::drop_in_place::<[T]>(&mut **self) };
    }
}
