//! The thread that ends a program, and how the others give way to it.
//!
//! The first thread could go on to use any variable, so it pauses. It does so only while the ender gets on, since it may hold a
//! lock that a destructor or an exit handler needs.

use std::cell::Cell;
use std::ffi::c_int;
use std::process;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::{Owners, Table};
use crate::primitives::port::flush_streams;
use crate::threads::{SystemThread, blocking};
use crate::{Runtime, Thread};

/// How long one thread waits for another at the end.
const PATIENCE: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_micros(100);
/// How many times as long the first thread waits after an error, which may have left a lock of C's taken for good.
const PATIENCE_AFTER_ERROR: usize = 10;
/// A pause is measured in naps, so that the time of a collection does not count.
const NAP_COUNT: u32 = 100;

/// The runtime that is all that the process does.
pub(super) static PROGRAM: OnceLock<&Runtime> = OnceLock::new();

pub(super) fn wait_a_while(is_over: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < PATIENCE {
        blocking(|| std::thread::sleep(POLL_INTERVAL));
    }
}

/// How far a program is with its end.
#[derive(Default)]
pub(crate) struct Ending {
    /// The process whose whole program this runtime is, or zero.
    process: AtomicU32,
    /// The number of the thread that is ending the program, or zero. No other starts on destructors then, or it could be
    /// cut short.
    ender: AtomicU64,
    /// The status that it is ending with.
    status: AtomicI32,
    /// How often the first thread has been asked to pause, and what that was when it last went on.
    pause_count: AtomicU64,
    served_count: AtomicU64,
    /// Whether the program has asked to end without its destructors.
    pub are_forgone: AtomicBool,
    /// Whether C has registered an exit handler since the last turn was reserved.
    pub(super) needs_turn: AtomicBool,
}

impl Ending {
    /// Whether some other thread is ending the program.
    pub(super) fn is_by_another(&self) -> bool {
        let ender = self.ender.load(Ordering::Relaxed);
        ender != 0 && ender != SystemThread::current().number()
    }

    /// Whether it runs destructors. A child that was forked unnoticed would destroy what its parent is going to.
    pub(super) fn is_wanted(&self) -> bool {
        self.process.load(Ordering::Relaxed) == process::id() && !self.are_forgone.load(Ordering::Relaxed)
    }

    /// Makes this the thread that ends the program unless there is one, and says whether it has done so.
    pub(super) fn claim(&self, status: c_int) -> bool {
        let own = SystemThread::current().number();
        let is_first = self.ender.compare_exchange(0, own, Ordering::Relaxed, Ordering::Relaxed).is_ok();
        if is_first {
            self.status.store(status, Ordering::Relaxed);
        }
        is_first
    }
}

impl Owners {
    /// Waits until the ender has not got on for `count` times the patience. The table is locked then.
    fn await_standstill(&self, count: usize) -> MutexGuard<'_, Table> {
        let (mut last_progress, mut idle_count) = (None, 0);
        loop {
            let table = self.table.lock();
            let progress = (self.ending.pause_count.load(Ordering::Relaxed), table.destroyed_count());
            idle_count = if last_progress.replace(progress) == Some(progress) { idle_count + 1 } else { 0 };
            if idle_count == count {
                return table;
            }
            drop(table);
            (0..NAP_COUNT).for_each(|_| blocking(|| std::thread::sleep(PATIENCE / NAP_COUNT)));
        }
    }

    /// Holds back a thread that exits after the ender, and does `first` before that. It does so only once and while the ender
    /// gets on, since it may be a hanging destructor that this exit is to end.
    pub(super) fn hold_back(&self, first: impl FnOnce()) {
        thread_local!(static HAS_WAITED: Cell<bool> = const { Cell::new(false) });
        if self.ending.is_by_another() && !HAS_WAITED.replace(true) {
            first();
            drop(self.await_standstill(1));
        }
    }

    /// Leaves the owners so far to the process `parent`, of which this is a copy.
    pub(crate) fn note_fork(&self, parent: u32) {
        let Ending { process, ender, pause_count, served_count, .. } = &self.ending;
        if process.compare_exchange(parent, process::id(), Ordering::Relaxed, Ordering::Relaxed).is_ok() {
            [ender, pause_count, served_count].iter().for_each(|word| word.store(0, Ordering::Relaxed));
            let mut table = self.table.lock();
            table.inherited_count = table.count;
        }
    }
}

impl Table {
    /// Leaves those whose destructors have not begun for a later collection to find again.
    fn reprieve(&mut self) {
        self.live.append(&mut self.doomed);
    }
}

impl Runtime {
    /// Whether `thread` is taken to run no more of the program, once that has begun to end.
    pub(crate) fn is_halted(&self, thread: &Thread) -> bool {
        thread.is_first()
            || thread.presence.has_exited.load(Ordering::Relaxed)
            || self.owners.ending.ender.load(Ordering::Relaxed) == thread.system_thread().number()
    }

    /// Has the first thread pause at its next safe point, unless it is the ender. A collection must follow.
    pub(super) fn ask_first_to_pause(&self) {
        self.owners.ending.pause_count.fetch_add(1, Ordering::Relaxed);
    }
}

impl Thread {
    /// Has the end of the process be that of this runtime's program. The host calls
    /// [`note_exit_handler`](super::note_exit_handler) for each handler.
    ///
    /// # Safety
    /// The interpreter is never dropped.
    pub unsafe fn become_program(&self) {
        if PROGRAM.set(self.runtime()).is_ok() {
            let ending = &self.runtime().owners.ending;
            ending.process.store(process::id(), Ordering::Relaxed);
            ending.needs_turn.store(true, Ordering::Relaxed);
        }
    }

    /// Pauses, if this is the first thread and the ender has asked it to.
    pub(crate) fn pause_for_ender(&self) {
        let owners = &self.runtime().owners;
        let Ending { pause_count, served_count, .. } = &owners.ending;
        if pause_count.load(Ordering::Relaxed) == served_count.load(Ordering::Relaxed)
            || !self.is_first()
            || !owners.ending.is_by_another()
        {
            return;
        }
        let mut table = owners.await_standstill(1);
        table.reprieve();
        served_count.store(pause_count.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Never returns if this is the first thread, which has come to this `end`, and another is ending the program.
    pub fn give_way_to_ender(&self, end: End) {
        let owners = &self.runtime().owners;
        if !self.is_first() || !owners.ending.is_by_another() {
            return;
        }
        self.end_task();
        let (count, status) = match end {
            End::LastForm => (usize::MAX, None),
            End::Error => (PATIENCE_AFTER_ERROR, None),
            End::Exit(status) => (1, Some(status.into())),
        };
        drop(owners.await_standstill(count));
        blocking(flush_streams);
        // SAFETY: the ender is stuck, and the handlers that it has left might be too.
        unsafe { libc::_exit(status.unwrap_or(owners.ending.status.load(Ordering::Relaxed))) }
    }
}

/// How a thread has come to its end.
#[derive(Clone, Copy)]
pub enum End {
    /// It has nothing left to do.
    LastForm,
    /// Nothing has handled an error. After the ender has begun, that is likely the use of what it has destroyed.
    Error,
    /// It has asked to, with this status.
    Exit(u8),
}
