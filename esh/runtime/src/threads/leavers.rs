//! The system threads whose tasks have just ended. A join does not wait for one to be gone, and until it is, its stacks
//! keep what it has used.

use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};

/// The ids of the latest ones. It has no lock that a `fork` could leave taken.
#[derive(Default)]
pub(crate) struct Leavers {
    ids: [AtomicI32; 32],
    count: AtomicUsize,
}

impl Leavers {
    pub(super) fn add_current(&self) {
        let place = self.count.fetch_add(1, Ordering::Relaxed) % self.ids.len();
        // SAFETY: the call has no preconditions.
        self.ids[place].store(unsafe { libc::gettid() }, Ordering::Relaxed);
    }

    /// It is also false while a later thread has been given one of the ids.
    pub(crate) fn are_gone(&self) -> bool {
        // SAFETY: signal 0 only asks whether this process has such a thread.
        let is_there = |id: &AtomicI32| unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), id.load(Ordering::Relaxed), 0) } == 0;
        !self.ids.iter().take(self.count.load(Ordering::Relaxed)).any(is_there)
    }
}
