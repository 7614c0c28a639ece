//! One process-wide heap that collects by itself, with no roots to declare and no threads to register.
//!
//! An object lives while an aligned word that points into it, or just past it, is in any thread's registers,
//! stack or thread-locals, in a static, in a `malloc` block, or in a living object that may hold pointers.
//! Naming this crate [replaces `malloc`](esh_malloc), so with Rust's default allocator a `Vec` or a `Box` is
//! such a place too.
//!
//! ```
//! use esh_gc_automatic::{collect, place, statistics};
//!
//! let kept: Vec<_> = (0..1000_u64).map(|number| place(number).unwrap()).collect();
//! for _ in 0..100_000 {
//!     place([0_u64; 100]);
//! }
//! assert!(collect() && statistics().live_bytes < 1 << 20);
//!
//! // SAFETY: The vector has kept the object alive.
//! assert_eq!(unsafe { kept[999].read() }, 999);
//! ```

#![warn(missing_docs)]

mod heap;
mod stock;

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;

pub use esh_gc::{Format, Statistics};
use esh_malloc as _;

use self::heap::Heap;

/// Zeroed memory, or `None` if there is none even after a collection. [`Format::Tagged`] here means that
/// words are plain addresses, and that a pointer just past the object does not keep it.
#[inline]
pub fn allocate(format: Format, layout: Layout) -> Option<NonNull<u8>> {
    stock::take(format, layout).or_else(|| Heap::lock().allocate(format, layout))
}

/// Moves a value into a new object that may hold pointers. The value is never dropped.
pub fn place<T>(value: T) -> Option<NonNull<T>> {
    let object = allocate(Format::Conservative, Layout::new::<T>())?.cast();
    // SAFETY: The object is new, and has the layout of the type.
    unsafe { object.write(value) };
    Some(object)
}

/// Collects now, and tells whether it could see all roots. If not, it has freed nothing.
pub fn collect() -> bool {
    Heap::lock().collect()
}

/// The cell of the object that holds `address`. It may be larger than the object that was asked for.
pub fn extent(address: usize) -> Option<Range<usize>> {
    Heap::lock().collector().extent(address)
}

/// The heap's counters as they are now.
pub fn statistics() -> Statistics {
    Heap::lock().collector().statistics()
}

/// Makes collections free unreachable `malloc` blocks too, and makes `malloc` start them. It tells whether that
/// worked, for it must come before any other use of this crate, in a process whose `malloc` is this one.
///
/// # Safety
///
/// The program keeps a plain pointer to every block that it will use again: not an encoded or unaligned one,
/// and not only in a file or in the kernel. Rust's allocator is
/// [`esh_malloc::Unscanned`].
pub unsafe fn collect_malloc() -> bool {
    heap::start_collecting_malloc()
}
