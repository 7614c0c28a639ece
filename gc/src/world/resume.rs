//! Going on with an interrupted system call, so that the program sees the result that it would have had.
//!
//! The rest of the call is made inside the handler, where its deadline survives any number of further stops.
//! Signals are blocked there except during the call itself, so one of the program's own still ends it with
//! `EINTR`, even if it came while the thread was stopped.

#![allow(non_upper_case_globals, reason = "system calls keep the names that C gives them")]

use std::ffi::c_int;
use std::time::{Duration, Instant};
use std::{ptr, slice};

use libc::*;

use super::devices;
use super::interrupted::{Call, Effect, Interrupted, Timeout};
use super::signal::{self, ALL, MASK_BYTES, Mask};
use super::x86_64::{self, Outcome};
use crate::kernel::{self, error};

pub(super) const INTERRUPTED: isize = error(EINTR);

impl Interrupted {
    pub fn resume(&self) {
        let result = match self.effect {
            Effect::Rewound => self.await_first_byte().or_else(|| self.interrupt_if_asked()),
            Effect::Failed => self.go_on(),
            Effect::Returned(count) => self.transfer_rest(count).or_else(|| self.gather_rest(count)),
        };
        if let Some(result) = result {
            self.context.finish_call(result);
        }
    }

    /// The kernel chose to restart the call for the collector's signal, but the program's may want otherwise.
    fn interrupt_if_asked(&self) -> Option<isize> {
        let mask = self.context.mask();
        let is_interruptible = matches!(self.call.timeout(), Some(Timeout::Socket { .. }))
            || matches!(
                self.call.number,
                SYS_futex
                    | SYS_wait4
                    | SYS_waitid
                    | SYS_openat
                    | SYS_flock
                    | SYS_fcntl
                    | SYS_ioctl
                    | SYS_mq_timedsend
                    | SYS_mq_timedreceive
            );
        (is_interruptible && signal::is_interruption_pending(mask) && signal::deliver_pending(mask))
            .then_some(INTERRUPTED)
    }

    fn go_on(&self) -> Option<isize> {
        let (Call { number, arguments }, mask) = (self.call, self.context.mask());
        Some(match number {
            SYS_clock_nanosleep if arguments[1] as c_int & TIMER_ABSTIME != 0 => self.repeat(None),
            // The kernel has kept the deadline of these. It forgets the call when any handler returns, after
            // which `restart_syscall` gives `EINTR`, so none of the program's signals can be missed.
            SYS_poll | SYS_nanosleep | SYS_clock_nanosleep | SYS_futex => {
                until_undisturbed(|| wait(&Call::new(SYS_restart_syscall, []), mask))
            }
            SYS_pause | SYS_rt_sigsuspend | SYS_semop | SYS_msgrcv | SYS_msgsnd | SYS_io_uring_enter => {
                self.repeat(None)
            }
            _ => match (self.call.timeout()?, self.deadline()) {
                (Timeout::Socket { events, .. }, Some(deadline)) => self.await_socket(events, deadline),
                (Timeout::Socket { .. }, None) => return None,
                (_, deadline) => self.repeat(deadline),
            },
        })
    }

    /// Makes the call again, with the time that is left.
    fn repeat(&self, deadline: Option<Instant>) -> isize {
        let mask = self.context.mask();
        let mask_and_size = [&raw const mask as usize, MASK_BYTES];
        let result = until_undisturbed(|| {
            let mut call = self.call;
            let mut left = kernel::timespec(deadline.map_or(Duration::ZERO, time_until));
            match deadline.and(call.timeout()) {
                Some(Timeout::Milliseconds(index)) => {
                    call.arguments[index] =
                        left.tv_sec as usize * 1000 + (left.tv_nsec as usize).div_ceil(1_000_000);
                }
                Some(Timeout::Fixed(index) | Timeout::Countdown(index)) => {
                    call.arguments[index] = &raw mut left as usize;
                }
                Some(Timeout::SelectCountdown) => call.arguments[4] = &raw mut left as usize,
                Some(Timeout::Socket { .. }) | None => {}
            }
            match with_mask(call, &mask_and_size) {
                Some(call) => wait(&call, ALL),
                None if call.number == SYS_rt_sigtimedwait => {
                    // SAFETY: The kernel has read the set. Its signals are for the call, not for handlers.
                    wait_unless_signalled(&call, mask | unsafe { *(call.arguments[0] as *const Mask) })
                }
                None => wait_unless_signalled(&call, mask),
            }
        });
        if let Some(deadline) = deadline {
            self.report_time_left(time_until(deadline));
        }
        result
    }

    /// `select` tells its caller how much time was left, and the library builds it on `pselect6`.
    fn report_time_left(&self, left: Duration) {
        let (timeout, left) = (self.call.arguments[4], kernel::timespec(left));
        // SAFETY: The kernel has written to the timeout already.
        unsafe {
            match self.call.number {
                SYS_pselect6 => *(timeout as *mut timespec) = left,
                SYS_select => {
                    *(timeout as *mut timeval) =
                        timeval { tv_sec: left.tv_sec, tv_usec: left.tv_nsec / 1000 };
                }
                _ => {}
            }
        }
    }

    /// A socket's timeout cannot be shortened for one call, so the call is made only when it need not wait.
    fn await_socket(&self, events: i16, deadline: Instant) -> isize {
        let (mask, is_connect) = (self.context.mask(), self.call.number == SYS_connect);
        let mut has_tried = false;
        until_undisturbed(|| {
            let mut socket = pollfd { fd: self.call.arguments[0] as c_int, events, revents: 0 };
            let mut left = kernel::timespec(time_until(deadline));
            // A socket can look ready while the call still waits, as in connecting to a full backlog.
            let is_overdue = has_tried && Instant::now() >= deadline;
            let arguments =
                [&raw mut socket as usize, 1, &raw mut left as usize, &raw const mask as usize, MASK_BYTES];
            let ready = wait(&Call::new(SYS_ppoll, arguments), ALL);
            if ready.result < 0 {
                ready
            } else if ready.result == 0 || is_overdue {
                let is_underway = is_connect && self.call.socket_option::<c_int>(SO_DOMAIN) != AF_UNIX;
                Outcome { result: error(if is_underway { EINPROGRESS } else { EAGAIN }), was_stopped: false }
            } else {
                has_tried = true;
                wait_unless_signalled(&self.call, mask)
            }
        })
    }

    /// Completes a write, or a read of an exact size, which a signal ends with the count so far.
    fn transfer_rest(&self, mut done: usize) -> Option<isize> {
        let Call { number, arguments: [descriptor, data, count, flags, ..] } = self.call;
        let whole = iovec { iov_base: data as *mut _, iov_len: count };
        // `getrandom` has no descriptor, so its arguments come one place earlier.
        let random = iovec { iov_base: descriptor as *mut _, iov_len: data };
        // SAFETY: The kernel has read these descriptions of the data.
        let (parts, number, flags) = unsafe {
            let of_message = || {
                let message = &*(data as *const msghdr);
                slice::from_raw_parts(message.msg_iov.cast_const(), message.msg_iovlen)
            };
            let of_vector = || slice::from_raw_parts(data as *const iovec, count);
            match number {
                SYS_getrandom => (slice::from_ref(&random), number, count),
                SYS_read | SYS_pread64 if done < count && devices::is_endless(descriptor) => {
                    (slice::from_ref(&whole), SYS_read, 0)
                }
                SYS_readv if devices::is_endless(descriptor) => (of_vector(), SYS_read, 0),
                SYS_write | SYS_sendto | SYS_recvfrom => (slice::from_ref(&whole), number, flags),
                SYS_writev => (of_vector(), SYS_write, 0),
                SYS_sendmsg => (of_message(), SYS_sendto, count),
                SYS_recvmsg => (of_message(), SYS_recvfrom, count),
                _ => return None,
            }
        };
        if number == SYS_recvfrom
            && (flags as c_int & (MSG_WAITALL | MSG_PEEK) != MSG_WAITALL
                || self.call.socket_option::<c_int>(SO_TYPE) != SOCK_STREAM)
        {
            return None;
        }

        let mut part_end = 0;
        for part in parts {
            part_end += part.iov_len;
            while done < part_end {
                let left = part_end - done;
                let start = part.iov_base as usize + part.iov_len - left;
                let call = match number {
                    SYS_getrandom => Call::new(number, [start, left, flags]),
                    _ => Call::new(number, [descriptor, start, left, flags]),
                };
                let Outcome { result, was_stopped } = wait_unless_signalled(&call, self.context.mask());
                done += result.max(0) as usize;
                let is_cut_short = was_stopped && (result > 0 || result == INTERRUPTED);
                if done < part_end && (!is_cut_short || self.is_overdue()) {
                    return Some(done as isize);
                }
            }
        }
        Some(done as isize)
    }

    fn is_overdue(&self) -> bool {
        self.deadline().is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// The form of a call that opens the signal mask and waits in one step, if it has one.
fn with_mask(call: Call, mask_and_size: &[usize; 2]) -> Option<Call> {
    let Call { number, arguments: [first, second, third, fourth, fifth, sixth] } = call;
    let [mask, size] = *mask_and_size;
    let own_or_given = |own: usize| if own == 0 { mask } else { own };
    // SAFETY: The last argument of `pselect6` is null, or points to the address of a mask and its size.
    let has_own_mask = number == SYS_pselect6 && sixth != 0 && unsafe { *(sixth as *const usize) } != 0;
    Some(match number {
        SYS_rt_sigsuspend => call,
        SYS_pselect6 if has_own_mask => call,
        SYS_pause => Call::new(SYS_rt_sigsuspend, [mask, size]),
        SYS_ppoll => Call::new(number, [first, second, third, own_or_given(fourth), size]),
        SYS_select | SYS_pselect6 => Call::new(
            SYS_pselect6,
            [first, second, third, fourth, fifth, ptr::from_ref(mask_and_size) as usize],
        ),
        SYS_epoll_wait => Call::new(SYS_epoll_pwait, [first, second, third, fourth, mask, size]),
        SYS_epoll_pwait | SYS_epoll_pwait2 => {
            Call::new(number, [first, second, third, fourth, own_or_given(fifth), size])
        }
        _ => return None,
    })
}

pub(super) fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

pub(super) fn until_undisturbed(mut attempt: impl FnMut() -> Outcome) -> isize {
    loop {
        match attempt() {
            Outcome { result: INTERRUPTED, was_stopped: true } => {}
            Outcome { result, .. } => return result,
        }
    }
}

pub(super) fn wait(call: &Call, mask: Mask) -> Outcome {
    // SAFETY: Each call here does what the thread had asked for, on the memory that it had named.
    unsafe { x86_64::wait(call, &mask) }
}

/// For a call that takes no mask: a signal that is already pending would be handled before it began.
pub(super) fn wait_unless_signalled(call: &Call, mask: Mask) -> Outcome {
    if signal::deliver_pending(mask) {
        Outcome { result: INTERRUPTED, was_stopped: false }
    } else {
        wait(call, mask)
    }
}
