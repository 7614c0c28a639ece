//! What happens when C calls a trampoline.
//!
//! The procedure runs in a stretch of its own, on the stack that C is using. Nothing jumps over C's frames:
//! if the procedure does not return, C gets zero, and the escape goes on when C returns to Scheme.

use std::mem;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::abi::{Passing, Plan, Return};
use super::boundary::SIGNALS;
use super::callbacks::Callback;
use super::x86_64::{Registers, is_signal_frame};
use super::{Address, Kind};
use crate::engine::Unwinding;
use crate::{Error, Result, Thread, Value};

/// Ends the process over a call from C that can neither be made nor be refused.
fn die(message: &str) -> ! {
    let _ = crate::primitives::port::flush_all();
    eprintln!("esh: {message}");
    // SAFETY: this ends the process without running exit handlers, which might call back again.
    unsafe { libc::_exit(70) }
}

/// Runs a callback on the arguments in `registers` and at `stack`, and leaves its result in `registers`.
/// Gives how many parts of that result belong on the x87 stack.
pub(super) unsafe extern "C" fn run(
    callback: Option<&Callback>,
    registers: &mut Registers,
    stack: *const u64,
) -> usize {
    // A copy, since a collection may free the callback while it runs.
    let Some(&callback) = callback else {
        die(
            "C called a callback that had been collected; keep it with c-pin if C holds it where no scan can see",
        )
    };
    // SAFETY: a thread outlives its trampolines, and `stack` is what the entry passed.
    if unsafe { is_signal_frame(stack) && defer_signal(&callback, registers.integers[0] as libc::c_int) } {
        return 0;
    }
    // SAFETY: `owner` never changes, so any thread may read it.
    if unsafe { (*callback.thread).boundary.owner != libc::pthread_self() } {
        die("C called a callback on another thread; callbacks run only on the thread that made them");
    }
    // SAFETY: this is the thread's own system thread, and whatever Scheme it was running is waiting for C.
    let thread = unsafe { &mut *callback.thread };
    if thread.stack.as_ref().is_some_and(|stack| !stack.is_current()) {
        die(
            "C called a callback on a stack of its own; callbacks run only on the stack that C was called on",
        );
    }
    let Ok(plan) = callback.function.plan() else { return 0 };
    thread.boundary.enter_scheme();
    let c_function = mem::replace(&mut thread.boundary.function, Value::FALSE);
    let mut call = Call { callback, plan, registers, stack };
    let outcome = thread.enter(|thread| {
        let hidden = call.registers.integers[0];
        // While an escape is waiting for C to return, callbacks fail at once.
        if thread.roots.unwinding.is_true()
            || call.attempt(thread, hidden).map_err(|error| thread.fail_callback(error)).is_err()
        {
            call.give_up(thread, hidden)?;
        }
        Ok(())
    });
    if outcome.is_err() {
        die("a callback could not be given a stack or a result");
    }
    thread.boundary.function = c_function;
    thread.boundary.leave_scheme();
    if let Return::X87(parts) = plan.result { parts } else { 0 }
}

/// Leaves a signal for the next safe point, unless it is a fault that would only happen again.
///
/// # Safety
/// The callback's thread must be alive. Only its atomic fields are touched.
unsafe fn defer_signal(callback: &Callback, signal: libc::c_int) -> bool {
    let is_fault =
        matches!(signal, libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE | libc::SIGILL | libc::SIGABRT);
    // SAFETY: the caller's promise.
    let thread = unsafe { &*callback.thread };
    if !is_fault {
        thread.boundary.signals[signal as usize % SIGNALS].store(callback.trampoline, Ordering::Release);
        thread.request_attention();
    }
    !is_fault
}

struct Call<'a> {
    callback: Callback,
    plan: &'a Plan,
    registers: &'a mut Registers,
    stack: *const u64,
}

impl Call<'_> {
    /// `hidden` is the first integer argument, which is the address of a result that goes in memory.
    fn attempt(&mut self, thread: &mut Thread, hidden: u64) -> Result<()> {
        let mut arguments: SmallVec<[Value; 8]> = SmallVec::new();
        for (parameter, passing) in self.callback.function.parameters.iter().zip(&self.plan.parameters) {
            let words: [u64; 2];
            let address = match *passing {
                Passing::Stack(start) => self.stack.wrapping_add(start),
                Passing::Registers(registers) => {
                    words =
                        registers.map(|register| register.map_or(0, |register| *self.registers.at(register)));
                    words.as_ptr()
                }
            };
            // SAFETY: the plan says that C put an object of this type there.
            arguments.push(unsafe { thread.load_copy(parameter.ty, address as Address) }?);
        }
        // As a list, these stay alive however many arguments there are.
        let mut va_lists = Value::NULL;
        for &(position, cursor) in &self.plan.va_lists {
            if arguments[position].is_true() {
                arguments[position] = thread.copy_va_list(cursor, arguments[position])?;
                va_lists = thread.cons(arguments[position], va_lists);
            }
        }
        let result = thread.call(self.callback.procedure, &arguments);
        va_lists.pairs().for_each(|pair| thread.end_va_list(pair.car()));
        self.give(thread, result?, hidden).map_err(|error| error.within("the result of a callback"))
    }

    fn give(&mut self, thread: &mut Thread, result: Value, hidden: u64) -> Result<()> {
        let ty = self.callback.function.result;
        let mut words = [0u64; 4];
        match ty.kind {
            Kind::Void => {}
            Kind::Record(_) => {
                let address = if self.plan.result == Return::Memory {
                    hidden as Address
                } else {
                    words.as_mut_ptr() as Address
                };
                // SAFETY: C supplied the memory for a large result, and a small one fits the words.
                unsafe { thread.store(ty, result, address) }?;
            }
            _ => words = thread.scalar_image(ty, result)?,
        }
        self.put(words, hidden);
        Ok(())
    }

    fn give_up(&mut self, thread: &mut Thread, hidden: u64) -> Result<()> {
        if let Some(result) = self.callback.on_error {
            return self.give(thread, result, hidden);
        }
        if self.plan.result == Return::Memory {
            // SAFETY: C supplied the memory for the result.
            unsafe { (hidden as *mut u8).write_bytes(0, self.callback.function.result.known_size()?) };
        }
        self.put([0; 4], hidden);
        Ok(())
    }

    fn put(&mut self, words: [u64; 4], hidden: u64) {
        match self.plan.result {
            Return::Memory => self.registers.integers[0] = hidden,
            Return::X87(_) => self.registers.integers[..4].copy_from_slice(&words),
            Return::Registers(registers) => {
                for (register, word) in registers.into_iter().zip(words) {
                    register.into_iter().for_each(|register| *self.registers.at(register) = word);
                }
            }
        }
    }
}

impl Thread {
    /// Deals with a callback that gave no result, and leaves the reason waiting for C to return.
    #[cold]
    fn fail_callback(&mut self, error: Error) {
        // A conversion failed outside the procedure, so the handlers have yet to hear of it.
        let error = match self.raised_by(error) {
            Some(raised) => self.core("%raise").and_then(|raise| self.call(raise, &[raised])).err(),
            None => None,
        };
        let reason = self.settle(error.unwrap_or_else(Error::unwind));
        if !matches!(reason, Unwinding::Escape(_)) {
            self.runtime().host.terminate(self, reason);
        }
        // With no Scheme frames under C's, there is no one to take it up.
        if !self.stretch.is_null() {
            self.unsettle(reason);
            self.request_attention();
        }
    }

    /// Runs the handlers of the signals that have arrived. They get the signal's number, and NULL for the
    /// details that are gone by now.
    pub(crate) fn run_deferred_signals(&mut self) -> Result<()> {
        for signal in 0..SIGNALS {
            let pending = &self.boundary.signals[signal];
            if pending.load(Ordering::Relaxed) == 0 {
                continue;
            }
            let callback = self.runtime().callbacks.lock().get(pending.swap(0, Ordering::Acquire));
            if let Some(callback) = callback {
                let mut arguments = vec![Value::FALSE; callback.function.parameters.len()];
                arguments.iter_mut().take(1).for_each(|first| *first = Value::fixnum(signal as i64));
                let errno = self.boundary.errno;
                // If this handler escapes, the others still get their turn.
                self.call(callback.procedure, &arguments).inspect_err(|_| self.request_attention())?;
                self.boundary.errno = errno;
            }
        }
        Ok(())
    }
}
