//! `malloc_trim`. glibc's would trim a heap that nothing uses.

use std::ffi::c_int;

use esh_gc::manual::{SCANNED, UNSCANNED};

/// Each heap keeps up to `kept_bytes` of free pages. The result is 1 if any memory went back to the system.
#[unsafe(no_mangle)]
extern "C" fn malloc_trim(kept_bytes: usize) -> c_int {
    (SCANNED.shrink(kept_bytes) | UNSCANNED.shrink(kept_bytes)).into()
}
