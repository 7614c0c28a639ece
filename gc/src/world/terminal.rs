//! Going on with a read of a terminal that is not in canonical mode.
//!
//! A new read would begin `VTIME` again and ask for all of `VMIN` again, so the waiting is done in `ppoll`.

#![allow(non_upper_case_globals, reason = "system calls keep the names that C gives them")]

use std::ffi::c_int;
use std::slice;
use std::time::{Duration, Instant};

use libc::{POLLIN, SYS_ppoll, SYS_read, iovec, pollfd};

use super::devices::{self, RawTerminal};
use super::interrupted::{Call, Interrupted};
use super::resume::{INTERRUPTED, time_until, until_undisturbed, wait, wait_unless_signalled};
use super::signal::{self, ALL, MASK_BYTES, Mask};
use super::x86_64::Outcome;
use crate::kernel;

/// How often to look for what `ppoll` does not report.
const INTERVAL: Duration = Duration::from_millis(10);

impl Interrupted {
    /// Waits out what is left of the timeout for the first byte. On `None` the kernel makes the read again.
    ///
    /// Any handler would end `ppoll` with `EINTR`, so a signal that should restart the read is kept pending,
    /// and looked for at intervals.
    pub(super) fn await_first_byte(&self) -> Option<isize> {
        let terminal = self.call.raw_terminal().filter(|terminal| terminal.least_bytes == 0)?;
        let deadline = self.after_start(terminal.timeout?)?;
        let restarting = signal::restarting();
        while signal::deliverable(self.context.mask()) & restarting == 0 {
            match self.poll_terminal(Some(deadline), self.context.mask() | restarting) {
                Outcome { result: INTERRUPTED, was_stopped: false } => return Some(INTERRUPTED),
                Outcome { result: 0, .. } if Instant::now() >= deadline => return Some(0),
                Outcome { result: 0 | INTERRUPTED, .. } => {}
                _ => break,
            }
        }
        None
    }

    /// Completes a read that has `done` of its `VMIN` bytes. As in the kernel, it ends short at a pause of `VTIME`,
    /// a hangup or any handler of the program's.
    ///
    /// Without a `VTIME`, `ppoll` reports input only when there is a whole `VMIN` of it, so less is looked for at intervals.
    pub(super) fn gather_rest(&self, mut done: usize) -> Option<isize> {
        let Call { number, arguments: [descriptor, data, count, ..] } = self.call;
        if number == SYS_read && done == count {
            return None;
        }
        let RawTerminal { least_bytes, timeout } = self.call.raw_terminal()?;
        let whole = iovec { iov_base: data as *mut _, iov_len: count };
        let parts = match number {
            SYS_read => slice::from_ref(&whole),
            // SAFETY: The call is `readv`, and the kernel has read this description of the buffers.
            _ => unsafe { slice::from_raw_parts(data as *const iovec, count) },
        };
        let wanted = least_bytes.min(parts.iter().map(|part| part.iov_len).sum());
        (done < wanted).then_some(())?;

        // The reader wakes for each byte, so its last sleep began with the last one.
        let mut deadline = timeout.and_then(|timeout| self.after_start(timeout));
        while done < wanted {
            let ready = until_undisturbed(|| self.poll_terminal(deadline, self.context.mask()));
            let end = done + devices::queued_bytes(descriptor);
            if ready < 0 {
                break;
            } else if end > done {
                let Some(()) = self.read_up_to(end, parts, &mut done) else { break };
                deadline = timeout.map(|timeout| Instant::now() + timeout);
            } else if ready > 0 || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        Some(done as isize)
    }

    /// Fills `parts` from `done` on, no further than `end`, unless a read fails or a handler runs. A read that asks for
    /// no more than has come does not wait, whatever `VMIN` is.
    fn read_up_to(&self, end: usize, parts: &[iovec], done: &mut usize) -> Option<()> {
        let mut part_start = 0;
        for part in parts {
            let stop = end.min(part_start + part.iov_len);
            while *done < stop {
                let start = part.iov_base as usize + (*done - part_start);
                let call = Call::new(SYS_read, [self.call.arguments[0], start, stop - *done]);
                let bytes = until_undisturbed(|| wait_unless_signalled(&call, self.context.mask()));
                *done += (bytes > 0).then_some(bytes as usize)?;
            }
            part_start += part.iov_len;
        }
        Some(())
    }

    /// Waits for input with `mask` in force, for one interval at most.
    fn poll_terminal(&self, deadline: Option<Instant>, mask: Mask) -> Outcome {
        let mut terminal = pollfd { fd: self.call.arguments[0] as c_int, events: POLLIN, revents: 0 };
        let mut left = kernel::timespec(deadline.map_or(INTERVAL, time_until).min(INTERVAL));
        let arguments =
            [&raw mut terminal as usize, 1, &raw mut left as usize, &raw const mask as usize, MASK_BYTES];
        wait(&Call::new(SYS_ppoll, arguments), ALL)
    }
}
