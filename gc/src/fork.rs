//! Holds the process-wide locks across `fork`, so that the child never inherits one from a thread it lacks.
//!
//! The handlers are installed at the first allocation. That precedes the creation of any thread and nearly
//! all other handlers, so these lock last and unlock first, and the others are free to allocate.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::MutexGuard;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::manual::LockedHeaps;
use crate::world::{self, Registry};

struct Held {
    registry: MutexGuard<'static, Registry>,
    _heaps: LockedHeaps,
    is_initial_thread: bool,
}

thread_local! {
    /// `ManuallyDrop` spares the thread-local a destructor, whose registration would call `malloc`.
    static HELD: Cell<Option<ManuallyDrop<Held>>> = const { Cell::new(None) };
}

pub(crate) fn install_handlers() {
    // Not a `Once`, which would deadlock if `pthread_atfork` allocated.
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

    if !IS_INSTALLED.load(Relaxed) && !IS_INSTALLED.swap(true, Relaxed) {
        // SAFETY: The handlers are plain functions that may run around any `fork`.
        unsafe { libc::pthread_atfork(Some(prepare), Some(resume_parent), Some(start_child)) };
    }
}

extern "C" fn prepare() {
    // The first use of a thread-local may allocate.
    HELD.set(None);
    let is_initial_thread = world::is_initial_thread();
    let held = Held { registry: Registry::lock(), _heaps: LockedHeaps::new(), is_initial_thread };
    HELD.set(Some(ManuallyDrop::new(held)));
}

extern "C" fn resume_parent() {
    drop(HELD.take().map(ManuallyDrop::into_inner));
}

extern "C" fn start_child() {
    if let Some(mut held) = HELD.take().map(ManuallyDrop::into_inner) {
        held.registry.start_child(held.is_initial_thread);
    }
}
