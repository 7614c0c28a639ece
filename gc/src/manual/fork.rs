//! Holds the heaps' locks across `fork`, so that the child never inherits one from a thread it lacks.
//!
//! The handlers are installed at the first allocation. That precedes the creation of any thread and nearly
//! all other handlers, so these lock last and unlock first, and the others are free to allocate.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::central::Central;
use super::{HEAP_COUNT, HEAPS, Heap};

type Guards = [MutexGuard<'static, Central>; HEAP_COUNT];

thread_local! {
    /// `ManuallyDrop` spares the thread-local a destructor, whose registration would call `malloc`.
    static HELD: Cell<Option<ManuallyDrop<Guards>>> = const { Cell::new(None) };
}

pub(super) fn install_handlers() {
    // Not a `Once`, which would deadlock if `pthread_atfork` allocated.
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

    if !IS_INSTALLED.load(Relaxed) && !IS_INSTALLED.swap(true, Relaxed) {
        // SAFETY: The handlers are plain functions that may run around any `fork`.
        unsafe { libc::pthread_atfork(Some(lock_heaps), Some(unlock_heaps), Some(unlock_heaps)) };
    }
}

extern "C" fn lock_heaps() {
    HELD.set(Some(ManuallyDrop::new(HEAPS.map(Heap::lock))));
}

extern "C" fn unlock_heaps() {
    drop(HELD.take().map(ManuallyDrop::into_inner));
}
