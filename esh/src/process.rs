//! For an interpreter that is the whole program: ending the process, and reporting fatal signals.

use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, process, ptr};

use esh_runtime::Thread;
use esh_runtime::primitives::port::flush_all;

use crate::{Error, Result};

/// The status of a program that an error ended: `EX_SOFTWARE`.
const FAILURE: c_int = 70;
const FATAL_SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];
/// Enough to print a backtrace on, when the fault is that C overflowed the real stack.
const SIGNAL_STACK_BYTES: usize = 1 << 20;
/// How long a report may take before it is given up for stuck on a lock that the faulting code held.
const REPORT_SECONDS: u32 = 5;

/// Ends the process as the `esh` program does: with the status given to `exit`, or with a report of the
/// error on standard error and status 70. C's exit handlers run, so the interpreter must still exist.
pub fn finish(outcome: Result<()>) -> ! {
    let flushed = flush_all();
    let status = match outcome {
        Ok(()) => 0,
        Err(error) => error.exit_status().map_or_else(|| complain(&error.report()), c_int::from),
    };
    process::exit(
        flushed.map_or_else(|error| complain(&format!("error: output was lost: {error}")), |()| status),
    )
}

fn complain(report: &str) -> c_int {
    // If standard error is closed too, the status is all that can be said.
    let _ = writeln!(io::stderr(), "{report}");
    FAILURE
}

static FAULTING_THREAD: AtomicPtr<Thread> = AtomicPtr::new(ptr::null_mut());

/// While this lives, a fatal signal is reported as an error of its thread.
pub(crate) struct FaultReports(*mut Thread);

impl FaultReports {
    pub fn install(thread: &mut Thread) -> Self {
        FAULTING_THREAD.store(thread, Ordering::Release);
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
        Self(thread)
    }
}

impl Drop for FaultReports {
    fn drop(&mut self) {
        let _ =
            FAULTING_THREAD.compare_exchange(self.0, ptr::null_mut(), Ordering::AcqRel, Ordering::Relaxed);
    }
}

unsafe extern "C" fn report_fault(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes these two, and the thread is unregistered before it is dropped. The program
    // never goes on, so it does not matter what the interrupted code was doing with the thread.
    unsafe {
        // With no thread, the fault happens again and has its default action.
        let Some(thread) = FAULTING_THREAD.swap(ptr::null_mut(), Ordering::AcqRel).as_mut() else { return };
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(REPORT_SECONDS);
        let reason = thread.fault(signal, &*details, &*context.cast());
        let _ = flush_all();
        libc::_exit(complain(&Error::from_unwinding(thread, reason).report()));
    }
}
