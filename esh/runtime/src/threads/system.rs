//! What is needed of a system thread. The standard library's handle will not do: a callback may come from the destructor of a
//! pthread key, after that handle is gone.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;
use std::{mem, ptr, thread};

thread_local! {
    static IDENTITY: Cell<SystemThread> = const { Cell::new(SystemThread::UNKNOWN) };
}

/// The identity of a system thread, which no other will have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SystemThread(u64);

impl SystemThread {
    const UNKNOWN: Self = Self(0);

    /// The calling one. A fiber's frames may move to another, so none of them may keep the variable's address.
    #[inline(never)]
    pub fn current() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        if Self::UNKNOWN.is_current() {
            IDENTITY.set(Self(LAST.fetch_add(1, Ordering::Relaxed) + 1));
            super::departure::watch();
        }
        IDENTITY.get()
    }

    /// It is never zero.
    pub(crate) fn number(self) -> u64 {
        self.0
    }

    #[inline]
    pub(super) fn is_current(self) -> bool {
        IDENTITY.get() == self
    }
}

/// What one thread waits for. A ring before the wait counts.
#[derive(Default)]
pub(crate) struct Bell(AtomicU32);

impl Bell {
    const QUIET: u32 = 0;
    const RUNG: u32 = 1;
    const AWAITED: u32 = 2;

    /// A signal handler may call this.
    pub fn ring(&self) {
        if self.0.swap(Self::RUNG, Ordering::SeqCst) == Self::AWAITED {
            futex(&self.0, libc::FUTEX_WAKE, 1, None);
        }
    }

    /// It may also return for no reason.
    pub(super) fn wait(&self, timeout: Option<Duration>) {
        if self.0.swap(Self::AWAITED, Ordering::SeqCst) != Self::RUNG {
            futex(&self.0, libc::FUTEX_WAIT, Self::AWAITED, timeout);
        }
        self.0.swap(Self::QUIET, Ordering::SeqCst);
    }
}

pub(super) fn futex(word: &AtomicU32, operation: libc::c_int, value: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|length| libc::timespec {
        tv_sec: length.as_secs().try_into().unwrap_or(libc::time_t::MAX),
        tv_nsec: length.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the word and the timeout are alive, and waiting and waking read nothing else.
    unsafe {
        libc::syscall(libc::SYS_futex, word.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, timeout)
    };
}

/// Starts a thread of the runtime's own, which never takes a signal that is meant for the program.
pub(crate) fn spawn_deaf(name: &str, work: impl FnOnce() + Send + 'static) -> Option<thread::Thread> {
    // SAFETY: zeros are a valid set, and the calls only change this thread's mask, which the new one inherits, and put it back.
    unsafe {
        let (mut all, mut before): (libc::sigset_t, libc::sigset_t) = mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        let started = thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
        Some(started.ok()?.thread().clone())
    }
}
