//! All that is particular to Linux with glibc.

use std::ffi::c_int;

/// The alignment of `max_align_t`, which every block has.
pub(crate) const BASIC_ALIGNMENT: usize = align_of::<libc::max_align_t>();

pub(crate) fn set_errno(code: c_int) {
    // SAFETY: The location is this thread's `errno`.
    unsafe { *libc::__errno_location() = code };
}

pub(crate) fn page_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions, and always knows the page size.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
