//! Rust's allocations, kept where no collection looks.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::{self, NonNull};

use esh_gc::manual::UNSCANNED;

/// A global allocator whose memory is never a root.
///
/// Rust's default allocator calls `malloc`, so a weak table in a `HashMap` would keep its keys alive through
/// every full collection. Memory from this allocator cannot be passed to C's `free`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unscanned;

// SAFETY: The heap gives distinct cells of the size and alignment asked for, and never unwinds.
unsafe impl GlobalAlloc for Unscanned {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        UNSCANNED.allocate(layout).map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        UNSCANNED.allocate_zeroed(layout).map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    #[inline]
    unsafe fn dealloc(&self, cell: *mut u8, _: Layout) {
        // SAFETY: The trait's contract is that the cell came from this allocator, and is given up.
        unsafe { UNSCANNED.free(NonNull::new_unchecked(cell)) }
    }

    #[inline]
    unsafe fn realloc(&self, cell: *mut u8, layout: Layout, new_bytes: usize) -> *mut u8 {
        // SAFETY: The trait's contract is that the cell came from this allocator with `layout`, and that the
        // new size is valid at that alignment.
        let resized = unsafe {
            let new_layout = Layout::from_size_align_unchecked(new_bytes, layout.align());
            UNSCANNED.reallocate(NonNull::new_unchecked(cell), new_layout)
        };
        resized.map_or(ptr::null_mut(), NonNull::as_ptr)
    }
}
