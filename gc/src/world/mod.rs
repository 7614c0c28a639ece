//! Stopping every other thread of the process, wherever it is, without its noticing.
//!
//! Each thread gets a [signal](signal) that the C library lets nobody block. Its handler [answers](roll)
//! with the place of its registers, waits, and then [goes on](resume) with any system call that the signal
//! broke off. The manual heaps are locked until all have answered, so no stopped thread holds their locks.
//! It may hold any other lock.

mod devices;
mod interrupted;
mod registry;
mod resume;
mod roll;
mod signal;
mod tasks;
mod terminal;
mod x86_64;

use std::ops::Range;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

pub use self::registry::{RegisteredStack, register_stack};
pub(crate) use self::registry::{Registry, exempt_this_thread, is_initial_thread};
use self::roll::Roll;
use self::signal::Blocked;
use self::tasks::State;
use crate::kernel::{self, ThreadId};
use crate::manual::LockedHeaps;

/// How long a thread that is running, or waiting for a disk, has to answer. A loaded machine needs much.
const PATIENCE: Duration = Duration::from_secs(1);

/// How often the threads that have not answered are looked at, for they may have ended instead.
const TICK: Duration = Duration::from_millis(1);

/// A thread that sleeps through this many ticks has the signal blocked, and may be waiting for a stopped
/// one, as a newborn does for its creator. So all are let go until it takes the signal, and called again.
const TICKS_ASLEEP: u32 = 3;
const ATTEMPTS: u32 = 8;

/// A thread that has not taken the signal after this many ticks of freedom is left alone until it does.
const TICKS_UNTIL_DEAF: u32 = 100;

/// Where a thread keeps its references.
#[derive(Clone, Copy)]
pub(crate) struct Thread {
    /// The registers are saved above this address.
    pub stack_pointer: usize,
    /// The C library's descriptor, which has the thread-locals below it.
    pub control_block: usize,
    /// Whether it began on the stack that the kernel made for the process.
    pub is_initial: bool,
}

impl Thread {
    pub fn current(stack_pointer: usize) -> Self {
        // SAFETY: `pthread_self` only reads the thread register.
        let control_block = unsafe { libc::pthread_self() } as usize;
        Self { stack_pointer, control_block, is_initial: is_initial_thread() }
    }
}

enum Failure {
    /// The thread slept on with the signal pending.
    Asleep(ThreadId),
    /// The thread used up the patience.
    Late(ThreadId),
    /// `/proc` could not be read or is another namespace's, or a signal could not be queued.
    System,
}

/// While this exists, only the current thread and the exempt ones run.
pub(crate) struct StoppedWorld {
    // The fields are dropped in this order.
    roll: Roll,
    registry: MutexGuard<'static, Registry>,
    _blocked: Blocked,
}

impl StoppedWorld {
    /// Gives `None`, with all threads running, if one of them cannot be stopped.
    pub fn stop() -> Option<Self> {
        let mut registry = Registry::lock();
        // Signals would pile up on a thread that never takes them, and the others would wait in vain.
        if registry.deaf_thread.is_some_and(|thread| tasks::has_pending(thread, signal::STOP)) {
            return None;
        }
        registry.deaf_thread = None;
        let blocked = Blocked::new();
        for _ in 0..ATTEMPTS {
            // SAFETY: The registry's lock lets only one roll exist.
            let mut roll = unsafe { Roll::new() };
            match stop_all(&mut roll, &registry) {
                Ok(()) => return Some(Self { roll, registry, _blocked: blocked }),
                Err(Failure::Asleep(thread)) => {
                    drop(roll);
                    registry.deaf_thread = Some(thread).filter(|&thread| !takes_signal_soon(thread));
                }
                Err(Failure::Late(thread)) => registry.deaf_thread = Some(thread),
                Err(Failure::System) => break,
            }
            if registry.deaf_thread.is_some() {
                break;
            }
        }
        drop(registry);
        None
    }

    pub fn threads(&self) -> impl Iterator<Item = Thread> {
        self.roll.answers()
    }

    pub fn registered_stacks(&self) -> &[Range<usize>] {
        &self.registry.stacks
    }
}

/// Calls threads until none is left that could have started another.
fn stop_all(roll: &mut Roll, registry: &Registry) -> Result<(), Failure> {
    let (caller, deadline) = (kernel::thread_id(), Instant::now() + PATIENCE);
    let _heaps = LockedHeaps::new();
    let spared_count = 1 + registry.exempt_threads.len();
    loop {
        let count = tasks::count().ok_or(Failure::System)?;
        if count == spared_count + roll.answers().count() {
            return Ok(());
        }
        // A signal to a foreign number finds no thread, which would pass for one that has ended.
        tasks::has_our_numbers().then_some(()).ok_or(Failure::System)?;
        signal::install_handler().ok_or(Failure::System)?;

        let (mut listed_count, mut is_any_new, mut is_sent) = (0, false, true);
        let listing = tasks::for_each(|thread| {
            listed_count += 1;
            if thread != caller && !registry.exempt_threads.contains(&thread) && !roll.has_called(thread) {
                is_any_new = true;
                is_sent &= roll.call(thread).is_some();
            }
        });
        listing.filter(|()| is_sent && Instant::now() < deadline).ok_or(Failure::System)?;
        await_answers(roll, deadline)?;

        // Some threads are listed and will never answer. A listing can skip one only if another ends.
        if !is_any_new && listed_count == count && tasks::count() == Some(count) {
            return Ok(());
        }
    }
}

fn await_answers(roll: &Roll, deadline: Instant) -> Result<(), Failure> {
    let mut ticks_asleep = 0;
    while !roll.wait(TICK) {
        let mut sleeper = None;
        for thread in roll.awaited() {
            match tasks::state(thread) {
                State::Gone => roll.excuse(thread),
                State::Asleep => sleeper = Some(thread),
                State::Busy if Instant::now() > deadline => return Err(Failure::Late(thread)),
                State::Busy => {}
            }
        }
        ticks_asleep = if sleeper.is_some() { ticks_asleep + 1 } else { 0 };
        if let Some(thread) = sleeper.filter(|_| ticks_asleep == TICKS_ASLEEP) {
            return Err(Failure::Asleep(thread));
        }
    }
    Ok(())
}

fn takes_signal_soon(thread: ThreadId) -> bool {
    (0..TICKS_UNTIL_DEAF).any(|_| {
        signal::sleep(TICK, signal::ALL);
        !tasks::has_pending(thread, signal::STOP)
    })
}
