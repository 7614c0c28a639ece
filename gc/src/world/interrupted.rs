//! Finding out which system call a stop has broken off, and when that call should time out.
//!
//! The kernel overwrites the call's number with `EINTR`. So the stopping thread looks in `/proc` before it
//! signals, and for a call that began just after that, the handler reads the instructions that made it.

#![allow(non_upper_case_globals, reason = "system calls keep the names that C gives them")]

use std::ffi::{c_int, c_long};
use std::mem;
use std::time::{Duration, Instant};

use super::devices::RawTerminal;
use super::tasks::{self, LastRun};
use super::x86_64::{self, Context, Position};
use crate::kernel::{self, ThreadId, system_call};

pub(super) const SYS_IO_PGETEVENTS: c_long = 333;

/// A system call, laid out for [`x86_64::wait`].
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Call {
    pub number: c_long,
    pub arguments: [usize; 6],
}

/// Where a call has a timeout that counts from its start.
#[derive(Clone, Copy)]
pub(super) enum Timeout {
    /// In the argument at this index.
    Milliseconds(usize),
    /// In the `timespec` that this argument points to.
    Fixed(usize),
    /// In the `timespec` that this argument points to, where the kernel leaves the time that remains.
    Countdown(usize),
    /// Likewise in the `timeval` of `select`.
    SelectCountdown,
    /// In an option of the socket that is the first argument, which waits for these `poll` events.
    Socket { option: c_int, events: i16 },
}

impl Call {
    pub fn new<const COUNT: usize>(number: c_long, given: [usize; COUNT]) -> Self {
        let mut arguments = [0; 6];
        arguments[..COUNT].copy_from_slice(&given);
        Self { number, arguments }
    }

    pub fn timeout(&self) -> Option<Timeout> {
        use libc::*;
        Some(match self.number {
            SYS_epoll_wait | SYS_epoll_pwait => Timeout::Milliseconds(3),
            SYS_rt_sigtimedwait => Timeout::Fixed(2),
            SYS_epoll_pwait2 | SYS_semtimedop => Timeout::Fixed(3),
            SYS_io_getevents | SYS_IO_PGETEVENTS => Timeout::Fixed(4),
            SYS_ppoll => Timeout::Countdown(2),
            SYS_pselect6 => Timeout::Countdown(4),
            SYS_select => Timeout::SelectCountdown,
            SYS_read | SYS_readv | SYS_recvfrom | SYS_recvmsg | SYS_recvmmsg | SYS_accept | SYS_accept4 => {
                Timeout::Socket { option: SO_RCVTIMEO, events: POLLIN }
            }
            SYS_write | SYS_writev | SYS_sendto | SYS_sendmsg | SYS_sendmmsg | SYS_sendfile | SYS_connect => {
                Timeout::Socket { option: SO_SNDTIMEO, events: POLLOUT }
            }
            _ => return None,
        })
    }

    /// An option of the socket that is the first argument, or zeros if that is no socket.
    pub fn socket_option<T: Copy>(&self, option: c_int) -> T {
        let (socket, mut bytes) = (self.arguments[0], size_of::<T>() as libc::socklen_t);
        // SAFETY: Options are plain integers, and the call writes no more than the size that it is given.
        unsafe {
            let mut value: T = mem::zeroed();
            system_call!(SYS_getsockopt, socket, libc::SOL_SOCKET, option, &raw mut value, &raw mut bytes);
            value
        }
    }

    /// What ends the call, if it is a read that waits on a terminal in non-canonical mode.
    pub fn raw_terminal(&self) -> Option<RawTerminal> {
        matches!(self.number, libc::SYS_read | libc::SYS_readv).then(|| RawTerminal::of(self.arguments[0]))?
    }

    /// The length of the timeout, if there is one.
    ///
    /// # Safety
    ///
    /// The current thread has made this call, and the kernel has accepted its arguments.
    unsafe fn duration(&self) -> Option<Duration> {
        let of_timeval = |time: &libc::timeval| {
            Duration::from_secs(time.tv_sec as u64).saturating_add(Duration::from_micros(time.tv_usec as u64))
        };
        match self.timeout()? {
            Timeout::Milliseconds(index) => {
                (self.arguments[index] as c_int).try_into().ok().map(Duration::from_millis)
            }
            Timeout::Fixed(index) | Timeout::Countdown(index) => {
                // SAFETY: The kernel has read the argument.
                let time = unsafe { (self.arguments[index] as *const libc::timespec).as_ref() }?;
                Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
            }
            // SAFETY: The kernel has read the argument.
            Timeout::SelectCountdown => unsafe {
                (self.arguments[4] as *const libc::timeval).as_ref().map(of_timeval)
            },
            Timeout::Socket { option, .. } => {
                Some(of_timeval(&self.socket_option(option))).filter(|duration| !duration.is_zero())
            }
        }
    }

    /// Whether the call has a timeout, and nothing but the scheduler knows how much of it is used up.
    fn needs_start_time(&self) -> bool {
        match self.timeout() {
            Some(Timeout::Milliseconds(index)) => self.arguments[index] as c_int > 0,
            Some(Timeout::Fixed(index)) => self.arguments[index] != 0,
            Some(Timeout::Socket { option, .. }) => {
                self.socket_option::<[i64; 2]>(option) != [0; 2]
                    || self.raw_terminal().is_some_and(|terminal| terminal.timeout.is_some())
            }
            Some(Timeout::Countdown(_) | Timeout::SelectCountdown) | None => false,
        }
    }
}

/// The call that a thread was asleep in, just before it was signalled.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    call: Call,
    stack_pointer: usize,
    return_address: usize,
    last_run: Option<LastRun>,
}

impl Sighting {
    pub fn of(thread: ThreadId) -> Option<Self> {
        let [number, arguments @ .., stack_pointer, return_address] = tasks::system_call_of(thread)?;
        let call = Call { number: number as c_long, arguments };
        let is_start_unknown = !x86_64::is_waiting(return_address) && call.needs_start_time();
        let last_run = is_start_unknown.then(|| LastRun::of(thread)).flatten();
        Some(Self { call, stack_pointer, return_address, last_run })
    }

    /// Drops the start time if it is that of an earlier call. The thread itself asks, before it sleeps again.
    pub fn confirmed(self) -> Self {
        Self { last_run: self.last_run.filter(LastRun::is_latest), ..self }
    }

    fn matches(&self, context: Context) -> bool {
        (self.stack_pointer, self.return_address, self.call.arguments)
            == (context.stack_pointer(), context.return_address(), context.arguments())
    }
}

/// What the signal made of a call.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// The kernel will make it again.
    Rewound,
    Failed,
    /// It has returned this count, which may be less than it would have been.
    Returned(usize),
}

/// A call of the current thread's that the stop has disturbed.
pub(super) struct Interrupted {
    pub context: Context,
    pub call: Call,
    pub effect: Effect,
    stopped_at: Instant,
    last_run: Option<LastRun>,
}

impl Interrupted {
    pub fn find(context: Context, sighting: Option<Sighting>, stopped_at: Instant) -> Option<Self> {
        let sighting = sighting.filter(|sighting| sighting.matches(context));
        let effect = match (context.position()?, context.accumulator()) {
            (Position::Before, _) => Effect::Rewound,
            (Position::After, result) if result == kernel::error(libc::EINTR) => Effect::Failed,
            (Position::After, count @ 1..) => Effect::Returned(count as usize),
            (Position::After, _) => return None,
        };
        let number = match (effect, sighting) {
            (Effect::Rewound, _) => context.accumulator() as c_long,
            (_, Some(sighting)) => sighting.call.number,
            (_, None) => context.decode_number()?,
        };
        let call = Call { number, arguments: context.arguments() };
        Some(Self { context, call, effect, stopped_at, last_run: sighting.and_then(|seen| seen.last_run) })
    }

    /// When the call should time out.
    pub fn deadline(&self) -> Option<Instant> {
        // SAFETY: The call was this thread's, and got as far as waiting.
        self.after_start(unsafe { self.call.duration() }?)
    }

    /// A time that counts from the start of the call, or if that is unknown from this stop, which errs late.
    pub fn after_start(&self, duration: Duration) -> Option<Instant> {
        let started =
            self.last_run.and_then(|run| run.elapsed().and_then(|time| Instant::now().checked_sub(time)));
        started.map_or(self.stopped_at, |started| started.min(self.stopped_at)).checked_add(duration)
    }
}
