//! What is done when a system thread ends. One of C's keeps its identity from callback to callback until then. Any may end in the
//! middle of a call, by `pthread_exit` or cancellation, and glibc then jumps over the frames that would have cleaned up.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::sync::Weak;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::task::Task;
use super::{Lease, Presence};
use crate::engine::{Caller, Stack};
use crate::object::Owned;
use crate::{Runtime, Thread, Value};

/// How many system threads have come into Scheme by a callback, and have not ended.
static CALLER_COUNT: AtomicUsize = AtomicUsize::new(0);

struct Sentry {
    /// The task that this system thread is to each runtime that has asked. Each is pinned.
    tasks: RefCell<Vec<(Weak<Runtime>, Owned<Task>)>>,
    is_caller: Cell<bool>,
}

thread_local! {
    static SENTRY: Sentry = const { Sentry { tasks: RefCell::new(Vec::new()), is_caller: Cell::new(false) } };
}

/// Has this system thread's end noticed.
pub(super) fn watch() {
    let _ = SENTRY.try_with(|_| {});
}

/// Whether a thread of C's has called a callback, and may do so again.
pub(crate) fn has_callers() -> bool {
    CALLER_COUNT.load(Ordering::Relaxed) > 0
}

impl Thread {
    /// Does `work` as the task that this system thread was in its earlier callbacks.
    pub(crate) fn as_own_task<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let runtime = self.runtime();
        let find = |sentry: &Sentry| {
            if !sentry.is_caller.replace(true) {
                CALLER_COUNT.fetch_add(1, Ordering::Relaxed);
            }
            sentry
                .tasks
                .borrow()
                .iter()
                .find(|(own, _)| own.ptr_eq(runtime.weak()))
                .map(|(_, task)| task.value())
        };
        let known = SENTRY.try_with(find).ok().flatten();
        self.roots.task = known.unwrap_or(Value::FALSE);
        let result = work(self);
        if let (None, Some(task)) = (known, self.roots.task.to::<Owned<Task>>()) {
            let remember = |sentry: &Sentry| sentry.tasks.borrow_mut().push((runtime.weak().clone(), task));
            match SENTRY.try_with(remember) {
                Ok(()) => runtime.pin(task.value()),
                Err(_) => task.abandon(),
            }
        }
        result
    }

    /// Gives up what others may wait for, since the frames that would have done so are gone.
    pub(super) fn resign(&mut self) {
        self.presence.is_heedless_of_backlog = false;
        self.stop_finalizing();
        self.release_claims();
    }

    /// Gives up a call whose frames are gone.
    fn desert(&mut self) {
        self.resign();
        let world = &self.runtime().world;
        let no_one_is_scanning_it = world.roster();
        self.forget_callbacks_below(usize::MAX);
        (self.stretch, self.caller, self.stack) = (ptr::null_mut(), Caller::default(), None);
        self.go_away(Presence::IDLE);
        drop(no_one_is_scanning_it);
        self.stop_being_current();
        if !self.is_first() {
            self.end_task();
            // SAFETY: any other thread is leased, and its lease was in the frames that are gone.
            drop(unsafe { Lease::recover(self) });
        }
    }
}

impl Drop for Sentry {
    fn drop(&mut self) {
        CALLER_COUNT.fetch_sub(self.is_caller.get().into(), Ordering::Relaxed);
        // SAFETY: a thread is current only while it is alive, and only this system thread uses it.
        while let Some(thread) = unsafe { Thread::current().as_mut() } {
            // `exit` runs these destructors too, with the frames still there.
            if thread.stack.as_ref().is_none_or(Stack::is_current) || thread.is_running() {
                return;
            }
            thread.desert();
        }
        for (runtime, task) in self.tasks.take() {
            if let Some(runtime) = runtime.upgrade() {
                task.abandon();
                runtime.unpin(task.value());
            }
        }
    }
}
