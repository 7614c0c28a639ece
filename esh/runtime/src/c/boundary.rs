//! What a thread keeps about its crossings into C.

use std::ffi::c_int;

use super::Address;
use super::escape::{Interrupted, Waiting};
use super::passed::Passed;
use crate::{Thread, Value};

/// How many pointers a thread remembers having handed over. It is a power of two.
pub const HANDED_OVER_ENTRIES: usize = 256;

pub(crate) struct Boundary {
    /// What the last C call left in `errno`. The runtime's own system calls change only the real one.
    pub errno: c_int,
    /// The real one.
    pub errno_location: *mut c_int,
    /// The C function or function pointer that is running, or `#f`.
    pub function: Value,
    /// The addresses that it was given.
    pub passed: Passed,
    /// A word of C data on its way between native code and a primitive that converts for it.
    pub word: u64,
    /// Pointers whose objects are known to be handed over, by their address in units of 16 bytes, so that
    /// native code can pass one again without asking the collector.
    pub handed_over: [Value; HANDED_OVER_ENTRIES],
    /// The function that the next crossing calls.
    pub target: Address,
    /// What each callback in progress found when it began, the outermost first.
    pub interrupted: Vec<Interrupted>,
    /// How the escape that is waiting for C to return has fared, if there is one.
    pub(super) waiting: Waiting,
    /// Whether it has stopped the world to fork, so that a callback from that must not collect.
    pub is_forking: bool,
    /// The bits of the last `long double` that a call gave, which a macro goes on with unrounded.
    pub(super) long_result: u128,
}

impl Boundary {
    pub fn new() -> Self {
        Self {
            errno: 0,
            // SAFETY: this only gives the address of the calling thread's `errno`.
            errno_location: unsafe { libc::__errno_location() },
            function: Value::FALSE,
            passed: Passed::NONE,
            word: 0,
            handed_over: [Value::FALSE; HANDED_OVER_ENTRIES],
            target: 0,
            interrupted: Vec::new(),
            waiting: Waiting::Reported,
            is_forking: false,
            long_result: 0,
        }
    }

    pub(super) fn remember_handed_over(&mut self, pointer: Value) {
        self.handed_over[pointer.payload() / 16 % HANDED_OVER_ENTRIES] = pointer;
    }

    /// After a collection, a remembered address may be another object's.
    pub fn forget_handed_over(&mut self) {
        self.handed_over.fill(Value::FALSE);
    }

    /// Lets C see the program's `errno`.
    #[inline]
    pub(super) fn leave_scheme(&mut self) {
        // SAFETY: the location is this thread's `errno`.
        unsafe { self.errno_location.write(self.errno) };
    }

    /// Takes C's `errno` for the program's.
    #[inline]
    pub(super) fn enter_scheme(&mut self) {
        // SAFETY: the location is this thread's `errno`.
        self.errno = unsafe { self.errno_location.read() };
    }
}

impl Thread {
    /// Notes that C may keep `address`, so that only a look at C's memory can free what it points into.
    /// Where the runtime cannot look, an object lives for the call or while Scheme holds it.
    #[inline]
    pub(super) fn hand_over(&self, address: Address) -> Address {
        let runtime = self.runtime();
        if runtime.scans_c_memory {
            runtime.collector.hand_over(address);
        }
        address
    }
}
