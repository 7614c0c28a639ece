//! Evaluation as a future.
//!
//! A fiber is a thread of the runtime with no system thread of its own: whoever polls it switches to its stack.
//! It is suspended only in its outermost stretch, so the frames that move between system threads are Scheme's and
//! this crate's, never the host's or C's. What it awaits is polled on the executor's stack, while it is away.

use std::panic::{self, AssertUnwindSafe};
use std::pin::{Pin, pin};
use std::sync::Weak;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use std::{future, mem, ptr, thread};

use corosensei::stack::StackPointer;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::Halt;
use crate::engine::{Stack, stack_pointer};
use crate::threads::{Lease, blocking};
use crate::{Error, ErrorKind, Result, Runtime, Thread, Value};

/// How long a script may keep its executor from other tasks, such as the timer that would cancel it.
const SLICE: Duration = Duration::from_millis(2);

/// What a suspended fiber waits for: a future on its stack, or only its next turn.
type Awaited = Option<*mut dyn Future<Output = ()>>;
pub(super) type Suspender = Yielder<(), Awaited>;

/// The bounds of a stack that the fiber's thread owns.
struct Bounds {
    top: StackPointer,
    bottom: StackPointer,
}

// SAFETY: a stack is aligned to pages, and has a guard at its bottom.
unsafe impl corosensei::stack::Stack for Bounds {
    fn base(&self) -> StackPointer {
        self.top
    }

    fn limit(&self) -> StackPointer {
        self.bottom
    }
}

/// An evaluation in progress. Dropping it halts it.
pub struct Fiber<T> {
    coroutine: Coroutine<(), Awaited, thread::Result<T>, Bounds>,
    awaited: Awaited,
    thread: Lease,
}

// SAFETY: see the top of the file. What `new` and `wait_for` put on the stack is `Send`.
unsafe impl<T: Send> Send for Fiber<T> {}

impl<T> Unpin for Fiber<T> {}

impl<T: 'static> Fiber<T> {
    /// Starts the clock of an evaluation whose result is what `finish` makes of that of `work`. The one call of
    /// Scheme that `work` makes can be suspended, so it must keep nothing across that which is not `Send`.
    pub fn new(
        runtime: &Weak<Runtime>,
        work: impl FnOnce(&mut Thread) -> Result<Value> + Send + 'static,
        finish: fn(&mut Thread, Result<Value>) -> T,
    ) -> Result<Self> {
        let stack = Stack::take()?;
        let address = |address| StackPointer::new(address).expect("nothing is mapped at zero");
        let bounds = Bounds { top: address(stack.top()), bottom: address(stack.bottom()) };
        let lease = blocking(|| runtime.upgrade()?.lease())
            .ok_or_else(|| Error::new(ErrorKind::General, "the interpreter has been dropped"))?;
        let thread = lease.thread();
        // SAFETY: the thread is idle, and nothing else has it.
        unsafe { (*thread).move_in(stack) };
        let coroutine = Coroutine::with_stack(bounds, move |suspender: &Suspender, ()| {
            // SAFETY: the lease outlives the coroutine, and its holder waits while this runs.
            let thread = unsafe { &mut *thread };
            thread.come_back();
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                thread.watch.suspender = suspender;
                let result = thread.check_resumption().and_then(|()| work(thread));
                thread.watch.suspender = ptr::null();
                finish(thread, result)
            }));
            thread.end_task();
            thread.go_away(crate::threads::Presence::IDLE);
            outcome
        });
        Ok(Self { coroutine, awaited: None, thread: lease })
    }
}

impl<T> Fiber<T> {
    /// Runs the script until it ends or is suspended.
    fn resume(&mut self, end_of_slice: Option<Instant>) -> Option<thread::Result<T>> {
        // SAFETY: the fiber is not running, so its thread is the holder's.
        let thread = unsafe { &mut *self.thread.thread() };
        let step = blocking(|| {
            thread.set_alarm(None);
            thread.adopt();
            thread.watch.task.lock().take();
            thread.begin_slice(end_of_slice);
            thread.presence.outer_stack_pointer = stack_pointer();
            thread.as_current(|_| self.coroutine.resume(()))
        });
        match step {
            CoroutineResult::Yield(awaited) => self.awaited = awaited,
            CoroutineResult::Return(outcome) => return Some(outcome),
        }
        None
    }
}

impl<T> Future for Fiber<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let end_of_slice = Instant::now() + SLICE;
        loop {
            // SAFETY: the fiber is not running, so its thread is the holder's.
            let thread = unsafe { &mut *self.thread.thread() };
            if let Some(future) = self.awaited {
                // A halt that comes after this wakes the task, and one that came before is seen below.
                *thread.watch.task.lock() = Some(context.waker().clone());
                thread.set_alarm(thread.watch.orders.deadline);
                let may_go_on = thread.due_halt().is_none() && !thread.runtime().world.first().is_null();
                // SAFETY: `wait_for` has pinned the future, and keeps it until the fiber is resumed.
                if may_go_on && unsafe { Pin::new_unchecked(&mut *future) }.poll(context).is_pending() {
                    return Poll::Pending;
                }
            }
            match self.resume(Some(end_of_slice)) {
                Some(outcome) => {
                    return Poll::Ready(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)));
                }
                None if self.awaited.is_none() => {
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                None => {}
            }
        }
    }
}

impl<T> Drop for Fiber<T> {
    fn drop(&mut self) {
        let thread = self.thread.thread();
        while !self.coroutine.done() {
            // SAFETY: the fiber is not running, so its thread is the holder's.
            unsafe { (*thread).halt(Halt::Cancellation) };
            self.resume(None);
        }
        // SAFETY: as above, and nothing is left on the stack.
        unsafe { (*thread).move_out() };
    }
}

impl Runtime {
    /// The runtime, for a fiber to be made of later, on any system thread.
    pub fn for_fibers(&self) -> Weak<Self> {
        self.world.share();
        self.weak().clone()
    }
}

impl Thread {
    fn begin_slice(&mut self, end: Option<Instant>) {
        self.watch.end_of_slice = end;
        self.set_alarm(end.into_iter().chain(self.watch.orders.deadline).min());
    }

    fn may_suspend(&self) -> bool {
        !self.watch.suspender.is_null() && self.is_in_outermost_stretch()
    }

    /// Goes back to whoever polled the fiber. The thread must be away, and allowed to suspend.
    fn suspend(&self, awaited: Awaited) {
        // SAFETY: the suspender is set only while its coroutine runs, which is what is calling.
        unsafe { &*self.watch.suspender }.suspend(awaited);
    }

    /// Fails if the thread may not go on after a suspension.
    fn check_resumption(&mut self) -> Result<()> {
        if let Some(reason) = self.due_halt() {
            return Err(self.halt(reason));
        }
        self.reason_to_end().map_or(Ok(()), |reason| Err(self.unsettle(reason)))
    }

    /// Lets the executor see to its other tasks, if this is a fiber that has had its slice.
    pub(super) fn take_turns(&mut self) -> Result<()> {
        if self.watch.end_of_slice.is_none_or(|end| Instant::now() < end) {
            return Ok(());
        } else if self.may_suspend() {
            self.away(|thread| thread.suspend(None));
        } else {
            self.begin_slice(Some(Instant::now() + SLICE));
        }
        self.check_resumption()
    }

    /// Suspends the script until `future` is ready. This is a safe point. The future is dropped, and its output
    /// is given, on the system thread that last polled the fiber.
    pub fn wait_for<F: Future + Send>(&mut self, future: F) -> Result<thread::Result<F::Output>> {
        if !self.may_suspend() {
            let message = match self.watch.suspender.is_null() {
                true => "an async function can be called only under `eval_async` or `call_async`",
                false => {
                    "an async function cannot wait under a macro, or under a call from the host or from C"
                }
            };
            return Err(Error::new(ErrorKind::General, message));
        }
        let mut outcome = None;
        self.away(|thread| {
            let mut future = pin!(future);
            let mut task = future::poll_fn(|context| {
                let step = panic::catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context)));
                step.map_or_else(|payload| Poll::Ready(Err(payload)), |step| step.map(Ok)).map(|ready| outcome = Some(ready))
            });
            let task: *mut (dyn Future<Output = ()> + '_) = &raw mut task;
            // SAFETY: only the lifetime changes, and the task is forgotten by the time that this goes on.
            thread.suspend(Some(unsafe { mem::transmute::<*mut (dyn Future<Output = ()> + '_), *mut (dyn Future<Output = ()> + 'static)>(task) }));
        });
        self.check_resumption()?;
        Ok(outcome.expect("only a halt resumes a fiber before its future is ready"))
    }
}
