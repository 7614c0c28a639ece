//! The stacks that Scheme runs on. Each is one large mapping, of which only the part in use takes memory:
//!
//! ```text
//! low   guard | headroom for C and Rust | reserve for a handler | Scheme's frames | argument buffer   high
//! ```

use std::cell::Cell;
use std::io;
use std::ops::{Deref, DerefMut};

use esh_gc::RegisteredStack;
use memmap2::{MmapMut, MmapOptions, UncheckedAdvice};
use parking_lot::Mutex;

use super::x86_64::stack_pointer;
use crate::memory::PAGE_BYTES;
use crate::{Error, ErrorKind, Result, Value};

const MEGABYTE: usize = 1 << 20;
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

thread_local! {
    /// The stack that this system thread used last, which it gets again with no lock.
    static AT_HAND: AtHand = const { AtHand(Cell::new(None)) };
}

struct AtHand(Cell<Option<Stack>>);

impl Drop for AtHand {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Stack::give_to_pool);
    }
}

/// A stack. It is one word, since each call from a host moves it in and out of a thread.
pub(crate) struct Stack(Box<Room>);

impl Deref for Stack {
    type Target = Room;

    #[inline]
    fn deref(&self) -> &Room {
        &self.0
    }
}

impl DerefMut for Stack {
    #[inline]
    fn deref_mut(&mut self) -> &mut Room {
        &mut self.0
    }
}

/// Its memory, and how much of that Scheme may use just now.
pub(crate) struct Room {
    /// First, so that the collector forgets the stack before it is unmapped. The argument buffer passes for a
    /// stack that nothing runs on, so that what is left in it is never read.
    _registrations: [RegisteredStack; 2],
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
        let (bottom, top) = (memory.as_ptr() as usize, memory.as_ptr() as usize + TOP_OFFSET);
        Ok(Self(Box::new(Room {
            _registrations: [bottom..top, top..bottom + length].map(esh_gc::register_stack),
            memory,
            in_reserve: false,
        })))
    }

    /// A stack that nothing is using.
    #[inline]
    pub(crate) fn take() -> Result<Self> {
        AT_HAND.try_with(|at_hand| at_hand.0.take()).ok().flatten().map_or_else(Self::take_from_pool, Ok)
    }

    #[cold]
    fn take_from_pool() -> Result<Self> {
        let pooled = POOL.lock().pop();
        pooled
            .map_or_else(Self::new, Ok)
            .map_err(|error| Error::system(ErrorKind::Limit, "cannot map a stack", &error))
    }

    /// Lets a stack be taken again.
    #[inline]
    pub(crate) fn give_back(self) {
        if let Ok(Some(other)) = AT_HAND.try_with(|at_hand| at_hand.0.replace(Some(self))) {
            other.give_to_pool();
        }
    }

    #[cold]
    fn give_to_pool(self) {
        let mut pool = POOL.lock();
        if pool.len() < MAX_POOLED {
            pool.push(self);
        }
    }

    #[inline]
    pub(crate) fn bottom(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    /// The address above the oldest frame.
    #[inline]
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
    #[inline]
    pub(crate) fn is_current(&self) -> bool {
        (self.bottom()..self.top()).contains(&stack_pointer())
    }

    /// Zeroes a stack that is not in use, which gives back what an overflow has touched, and leaves no word on it that
    /// would keep what a halted script had made.
    #[cold]
    pub(super) fn wipe(&mut self) {
        self.in_reserve = false;
        // SAFETY: nothing is on the stack. If the advice fails, the words only stay.
        let _ = unsafe { self.memory.unchecked_advise(UncheckedAdvice::DontNeed) };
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
