//! Stretches: runs of Scheme frames with no host or C frame among them.
//!
//! Each call from Rust or C into Scheme starts one. Control never jumps out of a stretch: to leave early,
//! it drops the stretch's frames and returns to whoever started it, with the reason in the thread. That
//! code cleans up, returns to Scheme in its own time, and the unwinding goes on from there.

use std::sync::atomic::Ordering;
use std::{array, mem, ptr};

use esh_macros::primitive;

use super::call::check_count;
use super::continuation::Segment;
use super::x86_64::{address, esh_leave_stretch_entry, run_stretch};
use super::{Caller, Count, Entry, REGISTER_ARGUMENTS};
use crate::code::Site;
use crate::condition::Condition;
use crate::object::{Owned, Pair};
use crate::thread::DynamicState;
use crate::{Error, Result, Thread, Value};

/// One stretch. It lives on the stack, just above its frames, so the collector sees what it refers to.
pub(crate) struct Stretch {
    /// The stack pointer before its oldest frame was called.
    pub(super) base: usize,
    /// A collected object that names this stretch, made when a continuation first needs it; or `#f`.
    pub(super) identity: Value,
    /// The segment that the running frames return into, if a continuation has captured one.
    pub(super) link: *mut Segment,
    /// The youngest segment whose only copy is the stack itself.
    pub(super) resident: *mut Segment,
    /// How many bytes of frames the barrier let run last time, or zero since a capture or a throw.
    pub(super) instalment: usize,
    /// The dynamic environment that it started in.
    pub(super) dynamic: DynamicState,
    /// Where the stretch before it was left.
    pub(super) caller: Caller,
    pub(super) outer: *mut Stretch,
}

impl Stretch {
    /// Where machine code finds what a continuation has left in it.
    pub(crate) const IDENTITY: usize = mem::offset_of!(Self, identity);
    pub(crate) const LINK: usize = mem::offset_of!(Self, link);
    pub(crate) const RESIDENT: usize = mem::offset_of!(Self, resident);
}

/// Why control is leaving a stretch without a result.
#[derive(Clone, Copy)]
pub enum Unwinding {
    /// To give the pair's cdr to its car, a continuation of an outer stretch.
    Escape(Pair),
    /// Because nothing handled this condition.
    Failure(Owned<Condition>),
    /// Because the program called `exit` with this status.
    Exit(u8),
    /// Because the thread has been terminated.
    Termination,
}

impl Unwinding {
    /// The reason as one value.
    pub fn pack(self) -> Value {
        match self {
            Self::Escape(pair) => pair.value(),
            Self::Failure(condition) => condition.value(),
            Self::Exit(status) => Value::fixnum(status.into()),
            Self::Termination => Value::TRUE,
        }
    }

    /// The reason that [`Unwinding::pack`] made `value` of.
    pub fn unpack(value: Value) -> Option<Self> {
        value
            .to()
            .map(Self::Escape)
            .or_else(|| value.to().map(Self::Failure))
            .or_else(|| value.to().map(Self::Exit))
            .or((value == Value::TRUE).then_some(Self::Termination))
    }
}

impl Thread {
    /// Calls a procedure in a stretch of its own. This is a safe point.
    ///
    /// If it does not return, the error is [`Error::unwind`]: pass that on, or see [`Thread::settle`].
    pub fn call(&mut self, callee: Value, arguments: &[Value]) -> Result<Value> {
        // SAFETY: the thread has been entered.
        self.enter(|thread| unsafe { thread.call_entered(callee, arguments) })
    }

    /// [`Thread::call`] in line, so that a few arguments can stay in registers.
    ///
    /// # Safety
    /// The thread must be running, as it is inside [`Thread::enter`].
    #[inline(always)]
    pub unsafe fn call_entered(&mut self, callee: Value, arguments: &[Value]) -> Result<Value> {
        check_count(arguments)?;
        self.spill(arguments, REGISTER_ARGUMENTS);
        let first = array::from_fn(|position| arguments.get(position).copied().unwrap_or(Value::FALSE));
        let (count, mut stretch) = (Count::new(arguments.len(), Site::default()), self.new_stretch());
        self.stretch = &raw mut stretch;
        // SAFETY: the thread is on its stack, with a fresh stretch, and the other arguments are in its buffer.
        let result = unsafe { run_stretch(self, Entry::of(callee), callee, count, first) };
        (self.stretch, self.caller, self.roots.dynamic) =
            (stretch.outer, stretch.caller, stretch.dynamic.snapshot());
        if result == Value::UNBOUND { Err(Error::unwind()) } else { Ok(result) }
    }

    /// A stretch to go inside the current one.
    #[inline]
    pub(crate) fn new_stretch(&mut self) -> Stretch {
        Stretch {
            base: 0,
            identity: Value::FALSE,
            link: ptr::null_mut(),
            resident: ptr::null_mut(),
            instalment: 0,
            dynamic: self.roots.dynamic.snapshot(),
            caller: mem::take(&mut self.caller),
            outer: self.stretch,
        }
    }

    /// Runs `work` with no exception handler, so that its errors come back to the caller.
    #[inline(always)]
    pub fn unhandled<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        // The outer handlers stay on the stack, where the collector finds them.
        let handlers = mem::replace(&mut self.roots.dynamic.handlers, Value::NULL);
        let result = work(self);
        self.roots.dynamic.handlers = handlers;
        result
    }

    /// Lets the handlers hear of an error that arose outside any Scheme code, and says what it came to.
    pub(crate) fn raise_and_settle(&mut self, error: Error) -> Unwinding {
        let raised = self
            .raised_by(error)
            .map(|raised| self.core("%raise").and_then(|raise| self.call(raise, &[raised])));
        self.settle(raised.and_then(Result::err).unwrap_or_else(Error::unwind))
    }

    /// Stops an error here, and says what it came to.
    pub fn settle(&mut self, error: Error) -> Unwinding {
        match self.raised_by(error) {
            Some(raised) => Unwinding::Failure(self.failure(raised)),
            None => Unwinding::unpack(mem::replace(&mut self.roots.unwinding, Value::FALSE))
                .expect("an unwinding has its reason"),
        }
    }

    /// The error that takes up an unwinding that was settled.
    pub fn unsettle(&mut self, reason: Unwinding) -> Error {
        self.roots.unwinding = reason.pack();
        Error::unwind()
    }

    /// Whether the running Scheme code has no frames of the host's or C's below it, but for the first.
    pub(crate) fn is_in_outermost_stretch(&self) -> bool {
        self.stretches().nth(1).is_none()
    }

    /// Runs the `after` thunks of all open extents, for a host that is about to end the process.
    pub fn close_extents(&mut self) -> Result<()> {
        let travel = self.core("%travel")?;
        self.call(travel, &[Value::NULL]).map(drop)
    }

    /// Hands back the call that deals with an error: of the handlers, or of the next step of an unwinding.
    #[cold]
    pub(super) fn raise(&mut self, error: Error) -> Value {
        if self.watch.is_halted() {
            return self.fail_at_once(self.as_halted(error));
        }
        let outcome = match self.raised_by(error) {
            Some(raised) => self.tail_call_core("%raise", &[raised]),
            None => match self.settle(Error::unwind()) {
                Unwinding::Escape(pair) => self.tail_call(pair.car(), &[pair.cdr()]),
                Unwinding::Termination => Ok(leave(self, Unwinding::Termination.pack())),
                reason => self.tail_call_core("%abandon", &[reason.pack()]),
            },
        };
        outcome.unwrap_or_else(|error| self.fail_at_once(error))
    }

    /// Hands back a call of a procedure of the built-in library.
    pub(crate) fn tail_call_core(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let procedure = self.core(name)?;
        self.tail_call(procedure, arguments)
    }

    /// Leaves the stretch with an error that no handler and no `dynamic-wind` gets to see.
    pub(super) fn fail_at_once(&mut self, error: Error) -> Value {
        let reason = self.settle(error);
        leave(self, reason.pack())
    }

    /// The current stretch, which a primitive always has.
    pub(super) fn stretch<'a>(&self) -> &'a mut Stretch {
        // SAFETY: `call` points the thread at its stretch for as long as Scheme frames run in it.
        unsafe { &mut *self.stretch }
    }
}

/// Drops the frames of the current stretch, for a packed [`Unwinding`].
#[primitive("%leave")]
fn leave(thread: &mut Thread, reason: Value) -> Value {
    thread.roots.unwinding = reason;
    thread.hand_back(Entry(address(esh_leave_stretch_entry)), Value::FALSE, &[], Site::default())
}

/// Has the program end without destroying what it owns.
#[primitive("%forgo-destructors")]
fn forgo_destructors(thread: &Thread) {
    thread.runtime().owners.ending.are_forgone.store(true, Ordering::Relaxed);
}

/// The `dynamic-wind` extents that were open when the current stretch began.
#[primitive("%stretch-winders")]
fn stretch_winders(thread: &Thread) -> Value {
    thread.stretch().dynamic.winders
}
