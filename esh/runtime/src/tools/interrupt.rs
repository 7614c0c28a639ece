//! Ctrl-C. The handler only leaves a note, and wakes the thread for its supervisor to find that.

use std::ffi::c_int;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::{mem, ptr};

use crate::Thread;

/// How many times it has been pressed since the note was last taken.
static PRESSES: AtomicU32 = AtomicU32::new(0);
static THREAD: AtomicPtr<Thread> = AtomicPtr::new(ptr::null_mut());

const STILL_BUSY: &str = "\nesh can stop only when C or a primitive returns. Ctrl-C once more ends it.\n";

/// Whether Ctrl-C is waiting to be seen to.
pub(crate) fn is_interrupted() -> bool {
    PRESSES.load(Ordering::SeqCst) > 0
}

/// The same, for whoever will see to it.
pub fn take_interrupt() -> bool {
    PRESSES.swap(0, Ordering::SeqCst) > 0
}

extern "C" fn note_interrupt(signal: c_int) {
    // SAFETY: each of these calls is allowed in a handler, and the thread lasts as long as the process.
    unsafe {
        match PRESSES.fetch_add(1, Ordering::SeqCst) {
            0 => (*THREAD.load(Ordering::SeqCst)).wake(),
            1 => _ = libc::write(libc::STDERR_FILENO, STILL_BUSY.as_ptr().cast(), STILL_BUSY.len()),
            _ => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}

impl Thread {
    /// Makes Ctrl-C wake this thread from now on. A system call that is waiting fails with `EINTR`.
    ///
    /// # Safety
    /// The thread must last as long as the process.
    pub unsafe fn catch_interrupts(&mut self) {
        THREAD.store(self, Ordering::SeqCst);
        // SAFETY: a zeroed action is valid, and the handler has the right type.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = note_interrupt as *const () as usize;
            libc::sigaction(libc::SIGINT, &action, ptr::null_mut());
        }
    }
}
