//! How a thread gets onto a [`Stack`] for an outermost call, and off it again.

use std::mem::{self, ManuallyDrop, MaybeUninit};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::{ptr, thread};

use super::Stack;
use super::x86_64::{esh_switch_stack, stack_pointer};
use crate::threads::Presence;
use crate::{Result, Thread, Value};

impl Thread {
    /// Runs `work` as a running thread on a Scheme stack: its own, or for an outermost entry one from the pool.
    #[inline(always)]
    pub fn enter<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.stack.is_some() {
            let away_at = self.come_back();
            let result = work(self);
            self.go_away(away_at);
            return result;
        }
        let stack = Stack::take()?;
        self.adopt();
        self.move_in(stack);
        // The result stays where it was written, since each copy of it would wait for the stores before.
        let mut result = None;
        let outcome = self.as_current(
            #[inline(always)]
            |thread| {
                thread.presence.outer_stack_pointer = stack_pointer();
                thread.come_back();
                let outcome = on_stack(
                    thread.watch.stack_top,
                    #[inline(always)]
                    || result = Some(work(thread)),
                );
                thread.go_away(Presence::IDLE);
                outcome
            },
        );
        self.move_out();
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        result.expect("the work has been done")
    }

    /// Gives an idle thread its stack, for an outermost call.
    #[inline(always)]
    pub(crate) fn move_in(&mut self, stack: Stack) {
        let top = stack.top();
        (self.arguments, self.stack) = (top as *mut Value, Some(stack));
        // On the same stack as last time, the limit is still right, or else is a request for attention.
        if mem::replace(&mut self.watch.stack_top, top) != top {
            self.request_attention();
        }
        self.begin_watch();
    }

    /// Takes the stack from a thread that is idle again.
    #[inline(always)]
    pub(crate) fn move_out(&mut self) {
        let was_halted = self.end_watch();
        if self.has_claimed {
            self.release_claims();
        }
        self.arguments = ptr::null_mut();
        let Some(mut stack) = self.stack.take() else { return };
        if was_halted || stack.in_reserve {
            stack.wipe();
            self.request_attention();
        }
        stack.give_back();
    }

    /// Whether the running code can enter the thread: it is not in the middle of a call on another stack.
    #[inline]
    pub fn can_be_entered(&self) -> bool {
        self.stack.as_ref().is_none_or(Stack::is_current)
    }

    /// Makes the thread stop at its next safe point. A signal handler may call this.
    #[inline]
    pub(crate) fn request_attention(&self) {
        self.stack_limit.store(usize::MAX, Ordering::SeqCst);
    }
}

/// Runs `work` with the stack pointer at `top`, below which there must be stack that nothing else uses.
#[inline(always)]
pub(crate) fn on_stack<T>(top: usize, work: impl FnOnce() -> T) -> thread::Result<T> {
    /// The work on its way there, and the outcome on its way back.
    struct Errand<F, T>(ManuallyDrop<F>, MaybeUninit<thread::Result<T>>);

    unsafe extern "C" fn start<F: FnOnce() -> T, T>(data: *mut u8) {
        // SAFETY: `data` is the address of the errand below, whose work is taken only here.
        let (work, outcome) = unsafe {
            let Errand(work, outcome) = &mut *data.cast::<Errand<F, T>>();
            (ManuallyDrop::take(work), outcome)
        };
        outcome.write(panic::catch_unwind(AssertUnwindSafe(work)));
    }

    #[inline(always)]
    fn run<F: FnOnce() -> T, T>(top: usize, work: F) -> thread::Result<T> {
        let mut errand = Errand(ManuallyDrop::new(work), MaybeUninit::uninit());
        // SAFETY: `top` is the aligned end of a stack that no one else uses, and `start` writes the outcome
        // and does not unwind.
        unsafe {
            esh_switch_stack((&raw mut errand).cast(), start::<F, T>, top);
            errand.1.assume_init()
        }
    }
    run(top, work)
}
