//! Stands before glibc's functions that register exit handlers, so that the runtime can put its last destructors among
//! those. `atexit` and the globals of C++ come to the first.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::{mem, ptr};

use esh_runtime::c::note_exit_handler;

type Pointer = *mut c_void;
/// `on_exit` has no third parameter, and ignores the register.
type Registrar = unsafe extern "C" fn(Pointer, Pointer, Pointer) -> c_int;

/// glibc's `__cxa_atexit` and `on_exit`.
static ORIGINALS: LazyLock<[Registrar; 2]> = LazyLock::new(|| {
    // SAFETY: glibc has both functions.
    [c"__cxa_atexit", c"on_exit"]
        .map(|name| unsafe { mem::transmute(libc::dlsym(libc::RTLD_NEXT, name.as_ptr())) })
});

/// Finding them takes the loader's lock, for which a thread that registers a handler may not be able to wait.
pub fn find_originals() {
    LazyLock::force(&ORIGINALS);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_atexit(handler: Pointer, argument: Pointer, object: Pointer) -> c_int {
    note_exit_handler(handler.addr());
    // SAFETY: the caller's promise.
    unsafe { ORIGINALS[0](handler, argument, object) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn on_exit(handler: Pointer, argument: Pointer) -> c_int {
    note_exit_handler(handler.addr());
    // SAFETY: the caller's promise.
    unsafe { ORIGINALS[1](handler, argument, ptr::null_mut()) }
}
