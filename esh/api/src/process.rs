//! How the process ends when an interpreter is the whole program: by `exit`, an error or a fatal signal.

use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::{mem, ptr};

use esh_runtime::c::describe_fault;
use esh_runtime::engine::Unwinding;
use esh_runtime::primitives::port::{flush_all, flush_streams};
use esh_runtime::threads::blocking;
use esh_runtime::tools::wants_colour;
use esh_runtime::{FAILURE_STATUS, Thread};

use crate::{Error, Result};

const FATAL_SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];
/// Enough to print a backtrace on, when the fault is that C overflowed the real stack.
const SIGNAL_STACK_BYTES: usize = 1 << 20;
/// How long a report may take before it is given up for stuck on a lock that the faulting code held.
const REPORT_SECONDS: u32 = 5;

/// Ends the process as the `esh` program does: with the status given to `exit`, or with a report of the
/// error on standard error and status 70. C's exit handlers run, so the interpreter must still exist.
pub fn finish(outcome: Result<()>) -> ! {
    finish_with(outcome, |_| Ok(()))
}

/// Like [`finish`], but does `last` once the outcome has been reported, and tells it the status. Its failure counts if that is 0.
pub fn finish_with(outcome: Result<()>, last: impl FnOnce(c_int) -> Result<()>) -> ! {
    let conclude = |outcome: Result<()>| blocking(|| (flush_all(), outcome.err().map_or(0, status_of)));
    let (flushed, status) = conclude(outcome);
    let (last_flushed, last_status) = conclude(last(status));
    blocking(|| {
        exit(flushed.and(last_flushed).map_or_else(
            |error| complain(&format!("error: output was lost: {}", esh_runtime::system_reason(&error))),
            |()| if status == 0 { last_status } else { status },
        ))
    })
}

/// Rust's own would abort in an exit handler, and wait for ever in a second thread.
fn exit(status: c_int) -> ! {
    // There is nobody left to tell of a failure.
    let _ = io::stdout().flush();
    // SAFETY: glibc lets an exit handler call it again, and locks its list of them.
    unsafe { libc::exit(status) }
}

/// Reports an error, unless it is an `exit`.
fn status_of(error: Error) -> c_int {
    error.exit_status().map_or_else(|| complain(&error.render(wants_colour(&io::stderr()))), c_int::from)
}

fn complain(report: &str) -> c_int {
    // If standard error is closed too, the status is all that can be said.
    let _ = writeln!(io::stderr(), "{report}");
    FAILURE_STATUS.into()
}

/// Prints a failure that no code will get to see.
pub(crate) fn report(thread: &mut Thread, reason: Unwinding) {
    let report = Error::from_unwinding(thread, reason).render(wants_colour(&io::stderr()));
    blocking(|| {
        // The report comes after what was printed before it.
        flush_streams();
        complain(&report)
    });
}

/// From now on, a fatal signal is reported as an error of the thread that it comes to.
pub(crate) fn report_faults() {
    let memory: &mut [mem::MaybeUninit<u8>] = Box::leak(Box::new_uninit_slice(SIGNAL_STACK_BYTES));
    let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the stack is never freed, a zeroed action is valid, and the handler has the right type.
    unsafe {
        libc::sigaltstack(&raw const stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = report_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in FATAL_SIGNALS {
            libc::sigaction(signal, &raw const action, ptr::null_mut());
        }
    }
}

unsafe extern "C" fn report_fault(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes these two, and a current thread is alive. The program never goes on, so it does
    // not matter what the interrupted code was doing with the thread.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(REPORT_SECONDS);
        let report = match Thread::current().as_mut() {
            Some(thread) => {
                let reason = thread.fault(signal, &*details, &*context.cast());
                Error::from_unwinding(thread, reason).report()
            }
            None => {
                format!("error: {} in C, outside any call from Scheme", describe_fault(signal, &*details))
            }
        };
        let _ = flush_all();
        libc::_exit(complain(&report));
    }
}
