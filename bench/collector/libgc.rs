//! libgc as a subject. It is loaded at run time, so that the benchmark builds without it.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::mem;
use std::sync::Mutex;
use std::time::Instant;

use crate::workloads::{Mutator, Pauses, Subject};

/// From `GC_EventType` in gc.h.
const EVENT_START: c_int = 0;
const EVENT_END: c_int = 5;

static PAUSES: Mutex<(Option<Instant>, Pauses)> = Mutex::new((None, Pauses::NONE));

extern "C" fn note_event(event: c_int) {
    let (started, pauses) = &mut *PAUSES.lock().unwrap();
    if event == EVENT_START {
        *started = Some(Instant::now());
    } else if event == EVENT_END
        && let Some(started) = started.take()
    {
        *pauses = pauses.with(started.elapsed());
    }
}

/// # Safety
///
/// `F` is the type of the function in gc.h.
unsafe fn function<F>(name: &CStr) -> F {
    // SAFETY: The names are C strings, the library stays loaded, and the caller vouches for the type.
    unsafe {
        let library = libc::dlopen(c"libgc.so.1".as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "libgc is not installed");
        let address = libc::dlsym(library, name.as_ptr());
        assert!(!address.is_null(), "libgc has no {name:?}");
        mem::transmute_copy(&address)
    }
}

#[derive(Clone, Copy)]
pub struct Libgc {
    malloc: extern "C" fn(usize) -> *mut usize,
    malloc_atomic: extern "C" fn(usize) -> *mut usize,
    collect: extern "C" fn(),
}

impl Libgc {
    pub fn new(heap_bytes: usize, marker_count: usize) -> Self {
        // SAFETY: The types are those of gc.h.
        unsafe {
            function::<extern "C" fn(c_uint)>(c"GC_set_markers_count")(marker_count as c_uint);
            function::<extern "C" fn()>(c"GC_init")();
            function::<extern "C" fn()>(c"GC_allow_register_threads")();
            assert_eq!(function::<extern "C" fn() -> c_int>(c"GC_get_parallel")() as usize, marker_count - 1);
            let missing_bytes = heap_bytes - function::<extern "C" fn() -> usize>(c"GC_get_heap_size")();
            assert_ne!(function::<extern "C" fn(usize) -> c_int>(c"GC_expand_hp")(missing_bytes), 0);
            function::<extern "C" fn(usize)>(c"GC_set_max_heap_size")(heap_bytes);
            function::<extern "C" fn(extern "C" fn(c_int))>(c"GC_set_on_collection_event")(note_event);
            let (malloc, malloc_atomic) = (function(c"GC_malloc"), function(c"GC_malloc_atomic"));
            Self { malloc, malloc_atomic, collect: function(c"GC_gcollect") }
        }
    }
}

impl Subject for Libgc {
    type Mutator<'subject> = Self;

    fn attach<'subject>(&'subject self, body: impl FnOnce(&mut Self::Mutator<'subject>) -> usize) -> usize {
        type WithStackBase = extern "C" fn(*mut *mut c_void) -> c_int;
        let mut base = std::ptr::null_mut();
        // SAFETY: The types are those of gc.h, where a stack base is one pointer on x86-64.
        unsafe {
            assert_eq!(function::<WithStackBase>(c"GC_get_stack_base")(&mut base), 0);
            let is_new = function::<WithStackBase>(c"GC_register_my_thread")(&mut base) == 0;
            let result = body(&mut self.clone());
            if is_new {
                function::<extern "C" fn() -> c_int>(c"GC_unregister_my_thread")();
            }
            result
        }
    }

    fn pauses(&self) -> Pauses {
        PAUSES.lock().unwrap().1
    }
}

impl Mutator for Libgc {
    fn allocate(&mut self, bytes: usize) -> *mut usize {
        (self.malloc)(bytes)
    }

    fn allocate_pointer_free(&mut self, bytes: usize) -> *mut usize {
        (self.malloc_atomic)(bytes)
    }

    fn barrier(&mut self, _: *mut usize, _: *mut usize) {}

    fn collect(&mut self) {
        (self.collect)();
    }
}
