//! Whether a thread is touching the heap.
//!
//! A thread is *running*, or else *away*: inside C, waiting, or not in use. A collection waits for no thread that
//! is away, so such a thread has left all its values on its stack, above a point that it has published.
//!
//! Going away and coming back are plain stores. The thread that stops the world pays for the ordering instead:
//! it announces itself, makes every processor run a barrier, and only then looks at who is away.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering, compiler_fence};
use std::{mem, ptr};

use super::system::{Bell, SystemThread};
use crate::c::Boundary;
use crate::primitives::port::Port;
use crate::{Runtime, Thread};

thread_local! {
    /// The innermost thread of any runtime that this system thread has entered.
    static CURRENT: Cell<*mut Thread> = const { Cell::new(ptr::null_mut()) };
}

/// What other threads may know of a thread.
pub(crate) struct Presence {
    /// [`Presence::RUNNING`], [`Presence::IDLE`], or the stack pointer at which it went away.
    pub away_at: AtomicUsize,
    /// What that was when the world last stopped.
    pub stopped_at: AtomicUsize,
    /// Where it left the system thread's own stack.
    pub outer_stack_pointer: usize,
    /// The thread of this or another runtime that it was entered from.
    outer: *mut Thread,
    /// Wakes it from a wait.
    pub bell: Arc<Bell>,
    /// The port whose device it is using while it is away, or null.
    pub port: *const Port,
    /// Whether it is running destructors, or already waiting for those of another thread.
    pub(super) is_heedless_of_backlog: bool,
    /// Whether it has asked for the end of the program.
    pub has_exited: AtomicBool,
    system_thread: SystemThread,
}

impl Presence {
    pub const RUNNING: usize = 0;
    /// Away, and with no stack.
    pub const IDLE: usize = 1;

    pub fn new() -> Self {
        Self {
            away_at: Self::IDLE.into(),
            stopped_at: Self::IDLE.into(),
            outer_stack_pointer: 0,
            outer: ptr::null_mut(),
            system_thread: SystemThread::current(),
            bell: Arc::default(),
            port: ptr::null(),
            is_heedless_of_backlog: false,
            has_exited: AtomicBool::new(false),
        }
    }
}

/// Does something that may take long without holding up a collection. This is a safe point, at which nothing
/// happens but other threads' collections. `work` must not use the heap, but for the bytes of objects that the
/// caller holds, or by way of [`Thread::enter`].
#[inline]
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: a thread is current only while it is alive, and only this system thread uses it.
    match unsafe { current_afresh().as_mut() } {
        Some(thread) if thread.presence.away_at.load(Ordering::Relaxed) == Presence::RUNNING => {
            thread.away(|_| work())
        }
        _ => work(),
    }
}

/// The same for work on the device of `port`, whose lock a forked child may then have to take from this thread.
#[inline]
pub(crate) fn blocking_on<T>(port: &Port, work: impl FnOnce() -> T) -> T {
    let note = |port| {
        // SAFETY: as in `blocking`.
        unsafe { current_afresh().as_mut() }.map(|thread| mem::replace(&mut thread.presence.port, port))
    };
    let outer = note(ptr::from_ref(port));
    let result = blocking(work);
    outer.map(note);
    // The next safe point may come after a call of C.
    // SAFETY: as above.
    unsafe { current_afresh().as_ref() }
        .filter(|thread| thread.is_running())
        .inspect(|thread| thread.pause_for_ender());
    result
}

/// A fiber's frames may move to another system thread, so none of them may keep this variable's address.
#[inline(never)]
fn current_afresh() -> *mut Thread {
    CURRENT.get()
}

impl Thread {
    /// [`blocking`], for a thread that is known to be running.
    #[inline]
    pub fn away<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        /// Comes back also if the work panics.
        struct Return<'a>(&'a mut Thread, usize);
        impl Drop for Return<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.come_back_from(self.1);
            }
        }
        esh_gc::with_registers_on_stack(|stack_pointer| {
            self.go_away(stack_pointer);
            let guard = Return(self, stack_pointer);
            work(guard.0)
        })
    }

    /// The same for work that has no way to the runtime, and so cannot start its second thread. While there is
    /// none, nothing can want to collect.
    #[inline(always)]
    pub fn aside<T>(&mut self, work: impl FnOnce() -> T) -> T {
        #[cold]
        #[inline(never)]
        fn go_away<T>(thread: &mut Thread, work: impl FnOnce() -> T) -> T {
            thread.away(|_| work())
        }
        if self.runtime().world.is_shared() { go_away(self, work) } else { work() }
    }

    /// Whether it is touching the heap, as opposed to waiting or being inside C.
    pub fn is_running(&self) -> bool {
        self.presence.away_at.load(Ordering::Relaxed) == Presence::RUNNING
    }

    /// The system thread that it is running on.
    #[inline]
    pub fn system_thread(&self) -> SystemThread {
        self.presence.system_thread
    }

    /// Makes this system thread the one that a thread which is not running is to run on.
    #[inline]
    pub(crate) fn adopt(&mut self) {
        if !self.presence.system_thread.is_current() {
            self.change_system_thread();
        }
    }

    #[cold]
    fn change_system_thread(&mut self) {
        self.presence.system_thread = SystemThread::current();
        self.boundary.errno_location = Boundary::new().errno_location;
    }

    /// The innermost thread that this system thread has entered, of any runtime. A signal handler may ask.
    pub fn current() -> *mut Self {
        CURRENT.get()
    }

    /// The innermost that is `runtime`'s.
    pub(crate) fn current_of<'a>(runtime: &Runtime) -> Option<&'a mut Self> {
        // SAFETY: each outlives those that were entered from it, and only this system thread changes them.
        std::iter::successors(unsafe { Self::current().as_mut() }, |thread| unsafe {
            thread.presence.outer.as_mut()
        })
        .find(|thread| ptr::eq(thread.runtime(), runtime))
    }

    /// Runs `work` as this system thread's current thread.
    #[inline(always)]
    pub(crate) fn as_current<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.presence.outer = CURRENT.replace(self);
        let result = work(self);
        self.stop_being_current();
        result
    }

    #[inline(always)]
    pub(super) fn stop_being_current(&self) {
        CURRENT.set(self.presence.outer);
    }

    /// Says that the thread is away from now on, as [`Thread::come_back`] found it or at a stack pointer.
    #[inline]
    pub(crate) fn go_away(&self, away_at: usize) {
        self.presence.away_at.store(away_at, Ordering::Release);
    }

    /// Makes the thread a running one, after any collection in progress, and gives how it was away.
    #[inline]
    pub(crate) fn come_back(&mut self) -> usize {
        let away_at = self.presence.away_at.load(Ordering::Relaxed);
        if away_at == Presence::RUNNING {
            return away_at;
        }
        self.come_back_from(away_at);
        self.end_standby(away_at)
    }

    #[inline]
    pub(crate) fn come_back_from(&self, away_at: usize) {
        let world = &self.runtime().world;
        loop {
            self.presence.away_at.store(Presence::RUNNING, Ordering::Relaxed);
            compiler_fence(Ordering::SeqCst);
            if !world.is_stopped_for(self) {
                return;
            }
            self.go_away(away_at);
            world.wait_for_restart();
        }
    }
}
