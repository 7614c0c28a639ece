//! The stacks that Scheme runs on. Each is one large mapping, of which only the part in use takes memory:
//!
//! ```text
//! low   guard | headroom for C and Rust | reserve for a handler | Scheme's frames | argument buffer   high
//! ```

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::{io, ptr, thread};

use esh_gc::RegisteredStack;
use memmap2::{MmapMut, MmapOptions, UncheckedAdvice};
use parking_lot::Mutex;

use super::x86_64::{esh_switch_stack, stack_pointer};
use crate::threads::Presence;
use crate::{Error, ErrorKind, Result, Thread, Value};

const MEGABYTE: usize = 1 << 20;
const PAGE_BYTES: usize = 4096;
/// Wide enough that no ordinary C frame steps over it.
const GUARD_BYTES: usize = MEGABYTE;
/// C gets what a main thread has, however deep Scheme is; the rest is for the expander and the printer.
const HEADROOM_BYTES: usize = 64 * MEGABYTE;
/// What the handler of a stack overflow may use.
const RESERVE_BYTES: usize = 4 * MEGABYTE;
/// Room for ten million native frames. Endless recursion touches all of it before it is stopped.
const FRAME_BYTES: usize = 1024 * MEGABYTE;
const TOP_OFFSET: usize = GUARD_BYTES + HEADROOM_BYTES + RESERVE_BYTES + FRAME_BYTES;
/// How much unused stack stays resident. Less would make moderately deep recursion fault it in again.
const SLACK_BYTES: usize = 16 * MEGABYTE;

/// A pooled stack keeps the pages that it has touched, so after a burst of threads most are unmapped.
const MAX_POOLED: usize = 16;

static POOL: Mutex<Vec<Stack>> = Mutex::new(Vec::new());

/// A stack, and how much of it Scheme may use just now.
pub(crate) struct Stack {
    /// First, so that the collector forgets the stack before it is unmapped.
    _registration: RegisteredStack,
    memory: MmapMut,
    /// Whether an overflow is being handled.
    pub(super) in_reserve: bool,
}

impl Stack {
    /// The size of the argument buffer, in values.
    pub(crate) const MAX_ARGUMENTS: usize = 1 << 24;

    fn new() -> io::Result<Self> {
        let length = TOP_OFFSET + Self::MAX_ARGUMENTS * size_of::<Value>();
        let mut memory = MmapOptions::new().len(length).stack().no_reserve_swap().map_anon()?;
        // SAFETY: the range is the start of a mapping that nothing uses yet.
        if unsafe { libc::mprotect(memory.as_mut_ptr().cast(), GUARD_BYTES, libc::PROT_NONE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let bottom = memory.as_ptr() as usize;
        Ok(Self {
            _registration: esh_gc::register_stack(bottom..bottom + TOP_OFFSET),
            memory,
            in_reserve: false,
        })
    }

    fn bottom(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    /// The address above the oldest frame.
    pub(crate) fn top(&self) -> usize {
        self.bottom() + TOP_OFFSET
    }

    /// The address below which Scheme's frames do not ordinarily go.
    pub(super) fn ordinary_limit(&self) -> usize {
        self.top() - FRAME_BYTES
    }

    /// The address below which Scheme's frames may not go now.
    pub(super) fn limit(&self) -> usize {
        self.ordinary_limit() - if self.in_reserve { RESERVE_BYTES } else { 0 }
    }

    /// Whether the running code is on this stack.
    pub(crate) fn is_current(&self) -> bool {
        (self.bottom()..self.top()).contains(&stack_pointer())
    }

    /// Gives the system back what deep recursion left resident far below `stack_pointer`.
    pub(crate) fn release_below(&self, stack_pointer: usize) {
        let end = (stack_pointer - SLACK_BYTES) & !(PAGE_BYTES - 1);
        let mut resident = 0u8;
        // SAFETY: the page lies in the mapping, and one page takes one byte of answer.
        unsafe { libc::mincore((end - PAGE_BYTES) as *mut _, PAGE_BYTES, &raw mut resident) };
        if resident & 1 == 1 {
            // SAFETY: nothing below the stack pointer is in use. If the advice fails, the pages only stay.
            let _ = unsafe {
                self.memory.unchecked_advise_range(UncheckedAdvice::DontNeed, 0, end - self.bottom())
            };
        }
    }
}

impl Thread {
    /// Runs `work` as a running thread on a Scheme stack: its own, or for an outermost entry one from the pool.
    pub fn enter<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.stack.is_some() {
            let away_at = self.come_back();
            let result = work(self);
            self.go_away(away_at);
            return result;
        }
        let pooled = POOL.lock().pop();
        let stack = pooled
            .map_or_else(Stack::new, Ok)
            .map_err(|error| Error::system(ErrorKind::Limit, "cannot map a stack", &error))?;
        let top = stack.top();
        let (outcome, mut stack) = self.as_current(|thread| {
            thread.come_back();
            (thread.arguments, thread.stack) = (top as *mut Value, Some(stack));
            thread.presence.outer_stack_pointer = stack_pointer();
            // The first safe point sets the true limit, and sees to whatever came up while the thread was idle.
            thread.request_attention();
            let outcome = on_stack(top, || work(thread));
            thread.arguments = ptr::null_mut();
            let stack = thread.stack.take();
            thread.go_away(Presence::IDLE);
            (outcome, stack)
        });
        if let Some(stack) = stack.as_mut().filter(|stack| stack.in_reserve) {
            stack.release_below(top);
            stack.in_reserve = false;
        }
        let mut pool = POOL.lock();
        if pool.len() < MAX_POOLED {
            pool.extend(stack);
        }
        drop(pool);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Makes the thread stop at its next safe point. A signal handler may call this.
    #[inline]
    pub(crate) fn request_attention(&self) {
        self.stack_limit.store(usize::MAX, Ordering::SeqCst);
    }
}

/// Runs `work` with the stack pointer at `top`, below which there must be stack that nothing else uses.
pub(crate) fn on_stack<T>(top: usize, work: impl FnOnce() -> T) -> thread::Result<T> {
    unsafe extern "C" fn start(data: *mut u8) {
        // SAFETY: `data` is the address of the `&mut dyn FnMut()` below, which outlives this call.
        unsafe { (*data.cast::<&mut dyn FnMut()>())() }
    }
    let (mut work, mut outcome) = (Some(work), None);
    let mut run: &mut dyn FnMut() =
        &mut || outcome = work.take().map(|work| panic::catch_unwind(AssertUnwindSafe(work)));
    // SAFETY: `top` is the aligned end of a stack that no one else uses, and `run` does not unwind.
    unsafe { esh_switch_stack((&raw mut run).cast(), start, top) };
    outcome.expect("the work ran on the other stack")
}
