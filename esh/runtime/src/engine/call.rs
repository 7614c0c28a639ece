//! The calling convention as Rust sees it: entries, counts, handing back, and calls through the kernel.

use std::any::Any;
use std::fmt::Write;
use std::panic::{self, AssertUnwindSafe};
use std::{hint, slice};

pub use esh_front::bytecode::REGISTER_ARGUMENTS;

use super::Stack;
use super::x86_64::{self as machine, address};
use crate::code::Site;
use crate::dispatch::{CALL, PRINT};
use crate::object::Closure;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// The address of machine code that follows Scheme's calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Entry(pub usize);

impl Entry {
    /// Interprets a closure.
    pub fn interpreter() -> Self {
        Self(address(machine::esh_interpreter_entry))
    }

    /// Calls any value through the dispatch kernel.
    pub fn dispatch() -> Self {
        Self(address(machine::esh_dispatch_entry))
    }

    /// The same, but preserves every register and leaves its result in the thread.
    pub fn preserving_dispatch() -> Self {
        Self(address(machine::esh_preserving_dispatch))
    }

    /// Where a call of `callee` goes.
    #[inline]
    pub(super) fn of(callee: Value) -> Self {
        callee.to::<Closure>().map_or(Self::dispatch(), |closure| closure.template().entry.get())
    }
}

/// The number of arguments in the low half, and in the high half the site of a tail call. Its frame is
/// gone, so only this can tell an error where the call was made.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Count(pub u64);

impl Count {
    /// Asks the interpreter to take over a frame from native code. That is the only argument.
    pub(super) const RESUME: Self = Self(u32::MAX as u64);

    /// A call with `count` arguments.
    #[inline]
    pub const fn new(count: usize, site: Site) -> Self {
        Self((site.0 as u64) << 32 | count as u64)
    }

    #[inline]
    pub(super) fn arguments(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline]
    pub(super) fn site(self) -> Site {
        Site((self.0 >> 32) as u32)
    }
}

/// A tail call for a stub to make. The arguments are in the thread's buffer.
pub(crate) struct HandBack {
    pub entry: Entry,
    pub callee: Value,
    pub count: Count,
}

impl Default for HandBack {
    fn default() -> Self {
        Self { entry: Entry::default(), callee: Value::FALSE, count: Count::default() }
    }
}

/// Where Scheme called the Rust or C code that is running: the start of a backtrace.
#[derive(Clone, Copy, Default)]
pub(crate) struct Caller {
    /// The youngest frame, which `site` already describes if it is a Scheme procedure's.
    pub frame: usize,
    pub site: Site,
}

/// Fails unless the buffer has room for `arguments`.
#[inline]
pub(super) fn check_count(arguments: &[Value]) -> Result<()> {
    if arguments.len() > Stack::MAX_ARGUMENTS {
        let message = format!("a call can have at most {} arguments", Stack::MAX_ARGUMENTS);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

impl Thread {
    /// Ends a primitive or call method with a tail call: its result must be returned at once.
    pub fn tail_call(&mut self, callee: Value, arguments: &[Value]) -> Result<Value> {
        check_count(arguments)?;
        Ok(self.hand_back(Entry::of(callee), callee, arguments, self.caller.site))
    }

    /// Asks the stub to jump to `entry`. The buffer must have room for the arguments.
    #[inline]
    pub(super) fn hand_back(
        &mut self,
        entry: Entry,
        callee: Value,
        arguments: &[Value],
        site: Site,
    ) -> Value {
        self.spill(arguments, 0);
        self.hand_back = HandBack { entry, callee, count: Count::new(arguments.len(), site) };
        Value::HAND_BACK
    }

    /// Puts the arguments from position `first` on into the buffer, which must have room for them.
    #[inline]
    pub(super) fn spill(&mut self, arguments: &[Value], first: usize) {
        for (position, &argument) in arguments.iter().enumerate().skip(first) {
            // SAFETY: a running thread has its buffer. The volatile store keeps this short loop from
            // becoming a call of `memcpy`.
            unsafe { self.arguments.add(position).write_volatile(argument) };
        }
    }

    /// All `count` arguments of the call in progress, in the buffer, where they last until the next call.
    ///
    /// # Safety
    /// `first` must point to the arguments that came in registers.
    pub(super) unsafe fn gather<'a>(&mut self, first: *const Value, count: usize) -> &'a [Value] {
        // SAFETY: the caller's promise, and the convention that the other arguments are in the buffer.
        unsafe {
            self.arguments.copy_from_nonoverlapping(first, REGISTER_ARGUMENTS);
            slice::from_raw_parts(self.arguments, count)
        }
    }
}

/// Calls a value that is not a closure. No panic gets past this, into frames that cannot unwind.
pub(super) unsafe extern "C" fn dispatch(
    callee: Value,
    count: Count,
    first: *const Value,
    frame: usize,
    thread: &mut Thread,
) -> Value {
    thread.caller = Caller { frame, site: count.site() };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        if count.arguments() <= REGISTER_ARGUMENTS {
            // SAFETY: the stub stored the register arguments there.
            return send_call(thread, callee, unsafe { slice::from_raw_parts(first, count.arguments()) });
        }
        // SAFETY: as above.
        let arguments = unsafe { thread.gather(first, count.arguments()) };
        send_long_call(thread, callee, arguments)
    }));
    outcome.unwrap_or_else(|payload| Err(panic_error(&*payload))).unwrap_or_else(|error| thread.raise(error))
}

/// The method may call back into Scheme, which reuses the buffer that the arguments are in, and may collect.
#[inline(never)]
fn send_long_call(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value> {
    let arguments = thread.vector(arguments)?;
    let result = send_call(thread, callee, arguments.as_slice());
    hint::black_box(arguments);
    result
}

#[inline(always)]
fn send_call(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value> {
    let outcome = if callee.is(TypeId::PRIMITIVE) {
        crate::primitive::call(thread, callee, arguments)
    } else if callee.is(TypeId::CONTINUATION) {
        super::continuation::call_continuation(thread, callee, arguments)
    } else if callee.is(TypeId::HOST_FUNCTION) {
        crate::primitives::host_function::call(thread, callee, arguments)
    } else {
        match thread.method(callee, CALL) {
            Some(method) => method(thread, callee, arguments),
            None => {
                thread.note_unusual_chance();
                Err(Error::wrong_type("a procedure to call", callee))
            }
        }
    };
    outcome.or_else(|error| thread.offer_restarts(error, callee, arguments))
}

#[cold]
fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let text =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Error::new(ErrorKind::General, format!("Rust code panicked: {}", text.unwrap_or("no message")))
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::CLOSURE, CALL, |thread, callee, arguments| {
        thread.tail_call(callee, arguments)
    });
    thread.define_method(TypeId::CLOSURE, PRINT, |printer, value| {
        match value.to::<Closure>().and_then(|closure| closure.template().procedure.name.as_ref()) {
            Some(name) => write!(printer, "#<procedure {name}>"),
            None => printer.write_str("#<procedure>"),
        }
    });
}
