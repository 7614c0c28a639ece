//! Control that leaves a callback other than by its returning: Scheme's escapes, and C's `longjmp`.
//!
//! An escape does not jump over C's frames. It waits in the thread while C gets zero from this callback and
//! from any others, and goes on when C returns. If C is still calling a second later, it is a main loop that
//! may never return, so the reason is reported and callbacks run again.

use std::mem;
use std::time::{Duration, Instant};

use esh_macros::primitive;

use super::passed::Passed;
use super::standby::Standby;
use crate::engine::{Caller, Stretch, Unwinding};
use crate::thread::DynamicState;
use crate::{Error, ErrorKind, Thread, Value};

const PATIENCE: Duration = Duration::from_secs(1);

/// The state of an escape that waits for C to return.
#[derive(Clone, Copy)]
pub(super) enum Waiting {
    Since(Instant),
    Reported,
}

/// What a callback found when it began, and puts back when it ends or is found to have been jumped out of.
#[derive(Clone, Copy)]
pub(crate) struct Interrupted {
    /// Its frames lie below this.
    pub(super) top: usize,
    pub(super) away_at: usize,
    /// The C function that Scheme had called, or `#f`.
    pub(super) function: Value,
    pub(super) passed: Passed,
    stretch: *mut Stretch,
    dynamic: DynamicState,
    caller: Caller,
    /// The reported escape that it runs in spite of, or `#f`.
    unwinding: Value,
    /// If this is not null, the record owns it, and stands for all the callbacks that use it.
    pub(super) standby: *mut Standby,
}

impl Thread {
    /// Starts a callback, unless an escape is waiting that it must fail for.
    pub(super) fn begin_callback(&mut self, top: usize, away_at: usize) -> bool {
        if let Some(reason) = Unwinding::unpack(self.roots.unwinding) {
            match self.boundary.waiting {
                _ if matches!(reason, Unwinding::Termination) => return false,
                Waiting::Since(start) if start.elapsed() < PATIENCE => return false,
                Waiting::Since(_) => self.report_escape(reason),
                Waiting::Reported => {}
            }
        }
        self.boundary.interrupted.push(Interrupted {
            top,
            away_at,
            passed: self.boundary.passed_now(),
            function: mem::replace(&mut self.boundary.function, Value::FALSE),
            stretch: self.stretch,
            dynamic: self.roots.dynamic,
            caller: self.caller,
            unwinding: mem::replace(&mut self.roots.unwinding, Value::FALSE),
            standby: std::ptr::null_mut(),
        });
        true
    }

    /// Ends the callback whose frames lay below `top`. If it has `failed`, the reason is left to wait.
    pub(super) fn end_callback(&mut self, top: usize, failed: Option<Unwinding>) {
        self.forget_callbacks_below(top + 1);
        match failed {
            Some(reason) => self.leave_waiting(reason),
            None => self.roots.raised = Value::FALSE,
        }
    }

    /// Ends the callbacks whose frames lie below a stack pointer of C's, and gives how the thread was away
    /// before them.
    pub(crate) fn forget_callbacks_below(&mut self, stack_pointer: usize) -> Option<usize> {
        let stack = &mut self.boundary.interrupted;
        let end = |record: &Interrupted| {
            // SAFETY: a record owns its standby, and the stretch in that ends here.
            drop((!record.standby.is_null()).then(|| unsafe { Box::from_raw(record.standby) }))
        };
        let outermost =
            std::iter::from_fn(|| stack.pop_if(|last| last.top < stack_pointer)).inspect(end).last()?;
        (self.stretch, self.caller, self.roots.dynamic) =
            (outermost.stretch, outermost.caller, outermost.dynamic);
        (self.boundary.function, self.roots.unwinding) = (outermost.function, outermost.unwinding);
        self.boundary.passed = outermost.passed;
        if outermost.unwinding.is_true() {
            self.boundary.waiting = Waiting::Reported;
            self.request_attention();
        }
        Some(outermost.away_at)
    }

    /// Why a callback gave no result. If that is the end of the program, and the host lets it be, this is too.
    #[cold]
    pub(super) fn fail_callback(&mut self, error: Error) -> Unwinding {
        let reason = self.raise_and_settle(error);
        match reason {
            Unwinding::Failure(_) if self.is_started_by_scheme() => {}
            Unwinding::Failure(_) | Unwinding::Exit(_) => self.runtime().host.terminate(self, reason),
            Unwinding::Escape(_) | Unwinding::Termination => {}
        }
        reason
    }

    #[cold]
    fn leave_waiting(&mut self, reason: Unwinding) {
        // An earlier escape is still the one to go on, and without Scheme's frames under C's none can.
        if !matches!(reason, Unwinding::Termination)
            && (self.roots.unwinding.is_true() || self.stretch.is_null())
        {
            return self.report_escape(reason);
        }
        self.runtime().callbacks.lock().make_all_impure();
        self.unsettle(reason);
        self.boundary.waiting = Waiting::Since(Instant::now());
        self.request_attention();
    }

    /// Reports an escape by the error that led to it, if one did.
    fn report_escape(&mut self, reason: Unwinding) {
        let reason = match (reason, mem::replace(&mut self.roots.raised, Value::FALSE)) {
            (Unwinding::Escape(_), Value::FALSE) => self.settle(Error::new(
                ErrorKind::General,
                "an escape from a callback must wait until C returns",
            )),
            (Unwinding::Escape(_), raised) => Unwinding::Failure(self.failure(raised)),
            _ => reason,
        };
        (self.runtime().report)(self, reason);
    }
}

/// Remembers `object`, which is being raised, in case it leads to an escape that has to be reported.
#[primitive("%note-raised")]
fn note_raised(thread: &mut Thread, object: Value) {
    if !thread.boundary.interrupted.is_empty() {
        thread.roots.raised = object;
    }
}
