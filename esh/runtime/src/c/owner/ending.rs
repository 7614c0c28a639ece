//! The destructors that run when a program or an interpreter ends. What a program's callbacks can still come to is left
//! for its [closing](super::closing).

use std::process;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use super::{Owners, Round, Rule, Table, order};
use crate::threads::{Presence, SystemThread, blocking};
use crate::{Result, Runtime, Thread};

/// Each collection at the end may free what the destructors of the one before let go of. Those may also make more.
pub(super) const MOST_ROUNDS: usize = 16;
/// In the later rounds an owner no longer waits for the destructors that can come to it, so a long chain goes at once.
pub(super) const CAREFUL_ROUNDS: usize = 8;

/// How long another thread may take to be gone, or to finish the destructors that it has begun.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long the first thread may take to stop. It may well be waiting in C.
const STOPPING_PATIENCE: Duration = Duration::from_millis(100);
const POLL_INTERVAL: Duration = Duration::from_micros(100);

fn wait_a_while(patience: Duration, is_over: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < patience {
        blocking(|| std::thread::sleep(POLL_INTERVAL));
    }
}

/// The runtime that is all that the process does.
pub(super) static PROGRAM: OnceLock<&Runtime> = OnceLock::new();

/// Never returns if another thread is ending the program, and has stopped the first one for that. The first one calls it.
pub fn give_way_to_ender() {
    while PROGRAM.get().is_some_and(|runtime| runtime.owners.ending.stops_first()) {
        std::thread::park();
    }
}

/// How far a program is with its end.
#[derive(Default)]
pub(crate) struct Ending {
    /// The process whose whole program this runtime is, or zero.
    pub(super) process: AtomicU32,
    /// The thread that is ending the program. No other starts on destructors then, or it could be cut short.
    ender: OnceLock<SystemThread>,
    /// Whether that has told the first thread to stop.
    stops_first: AtomicBool,
    /// Whether the program has asked to end without its destructors.
    pub are_forgone: AtomicBool,
    /// Whether C has registered an exit handler since the last turn was reserved.
    pub(super) needs_turn: AtomicBool,
}

impl Ending {
    /// Whether some other thread is ending the program.
    pub fn is_by_another(&self) -> bool {
        self.ender.get().is_some_and(|&ender| ender != SystemThread::current())
    }

    /// Whether the first thread is to run no more Scheme.
    pub fn stops_first(&self) -> bool {
        self.stops_first.load(Ordering::Relaxed)
    }

    /// Whether it runs destructors. A child that was forked unnoticed would destroy what its parent is going to.
    pub(super) fn is_wanted(&self) -> bool {
        self.process.load(Ordering::Relaxed) == process::id() && !self.are_forgone.load(Ordering::Relaxed)
    }

    /// Makes this the thread that ends the program unless there is one, and says whether it has done so.
    pub(super) fn claim(&self) -> bool {
        self.ender.set(SystemThread::current()).is_ok()
    }
}

impl Owners {
    /// Leaves the owners so far to the process `parent`, of which this is a copy.
    pub(crate) fn note_fork(&self, parent: u32) {
        let process = &self.ending.process;
        if process.compare_exchange(parent, process::id(), Ordering::Relaxed, Ordering::Relaxed).is_ok() {
            let mut table = self.table.lock();
            table.inherited_count = table.count;
        }
    }
}

impl Table {
    /// How many have yet to be destroyed.
    fn pending_count(&self) -> u64 {
        (self.live.len() + self.doomed.len()) as u64
    }

    pub(super) fn destroyed_count(&self) -> u64 {
        self.count - self.pending_count()
    }
}

impl Runtime {
    /// Whether `thread` will run no more of the program, once that has begun to end.
    pub(crate) fn is_halted(&self, thread: &Thread) -> bool {
        thread.is_first() || self.owners.ending.ender.get() == Some(&thread.system_thread())
    }

    /// Stops the first thread, unless it is the one that is ending the program.
    pub(super) fn stop_first(&self) {
        // SAFETY: a program's first thread is never dropped. Only its atomic fields and its identity are read.
        let first = unsafe { &*self.world.first() };
        if first.system_thread() != SystemThread::current()
            && !self.owners.ending.stops_first.swap(true, Ordering::Relaxed)
        {
            self.world.alert_all();
            wait_a_while(STOPPING_PATIENCE, || {
                first.presence.away_at.load(Ordering::Relaxed) == Presence::IDLE
            });
        }
    }
}

impl Thread {
    /// Runs the destructors of all that only top-level variables hold, if this runtime [is the program](Self::become_program)
    /// and has come to its end. What C, a callback or another thread can reach stays for now.
    ///
    /// # Safety
    /// As for `collect_at_end`, and the process exits from where this returns.
    pub unsafe fn finalize_program(&mut self) -> Result<()> {
        let (runtime, owners) = (self.runtime(), &self.runtime().owners);
        if !owners.ending.is_wanted() {
            return Ok(());
        }
        self.stop_finalizing();
        if !owners.ending.claim() {
            // The other's destructors get some time, but it may be their hanging that this is to end.
            wait_a_while(PATIENCE, || !owners.ending.is_by_another());
            return Ok(());
        }
        let table = || owners.table.lock();
        if table().pending_count() == 0 || table().inherited_count > 0 {
            return Ok(());
        }
        runtime.stop_first();
        // SAFETY: the caller's promise, and this holds no value either.
        let mut run = |round| unsafe { self.run_round(round) };
        // An ordinary collection comes first, for what is unreachable whatever C points to.
        run(None)?;
        for number in (1..MOST_ROUNDS).take_while(|_| table().pending_count() > 0) {
            if !run(Some(Round { rule: Rule::ReachedCode, is_careful: number < CAREFUL_ROUNDS }))? {
                break;
            }
        }
        // Without code that is reached and will not run, a turn would spare the same.
        if !owners.ending.stops_first() && runtime.callbacks.lock().is_empty() {
            table().spare_since(0);
        }
        Ok(())
    }

    /// Collects, runs the destructors that are then due, and says whether there were any.
    ///
    /// # Safety
    /// As for [`Self::collect_at_end`].
    pub(super) unsafe fn run_round(&mut self, round: Option<Round>) -> Result<bool> {
        let (owners, leavers) = (&self.runtime().owners, &self.runtime().world.leavers);
        if !owners.ending.is_wanted() {
            return Ok(false);
        }
        let count = owners.table.lock().destroyed_count();
        wait_a_while(PATIENCE, || leavers.are_gone() && owners.finalizer.load(Ordering::Acquire).is_null());
        self.find_origins();
        // SAFETY: the caller's promise.
        unsafe { self.collect_at_end(round) };
        self.clear_backlog()?;
        Ok(owners.table.lock().destroyed_count() > count)
    }

    /// Runs all destructors, for an interpreter that is being dropped.
    pub(crate) fn finalize_all(&mut self) {
        let owners = &self.runtime().owners;
        if owners.are_used.load(Ordering::Relaxed) {
            // A destructor that exits or finds no stack has nobody left to tell.
            let _ = self.enter(|thread| {
                let mut table = owners.table.lock();
                let mut all = Vec::from_iter(table.live.values().copied());
                order::arrange(&mut all, &thread.runtime().collector, |_| true);
                table.condemn(&all);
                drop(table);
                owners.has_doomed.store(true, Ordering::Release);
                thread.run_finalizers()
            });
        }
    }
}
