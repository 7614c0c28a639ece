//! Keeping threads from dropping owned pointers faster than their destructors run.
//!
//! One thread at a time runs destructors. If the others went on regardless, the dead would pile up for as long as it
//! was slow or off its processor, and it might never get back to its own work.

use std::mem;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::wait::{Queue, Timeout};
use crate::{Result, Thread};

/// No thread is held up for this many destructors.
const FEW: usize = 100;

/// A destructor may need a lock of C's that a waiting thread holds, so the wait ends if none has finished in this time.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Backlog {
    waiters: Queue,
    /// Whether a destructor is waiting for something of Scheme's, which any of those may hold.
    is_stalled: AtomicBool,
    /// Twice the count at which a wait last ended in vain, so that destructors which get stuck cost few waits in all.
    tolerated_count: AtomicUsize,
}

impl Thread {
    /// Does `work`, during which this thread does not wait for destructors, as they may be its own to run.
    pub(crate) fn heedless_of_backlog<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_heedless = mem::replace(&mut self.presence.is_heedless_of_backlog, true);
        let result = work(self);
        self.presence.is_heedless_of_backlog = was_heedless;
        result
    }

    /// Does `wait`, during which no thread waits for this one's destructors.
    pub(super) fn stalling_backlog(&self, wait: impl FnOnce()) {
        if !self.is_finalizing() {
            return wait();
        }
        let backlog = &self.runtime().world.backlog;
        backlog.is_stalled.store(true, Ordering::SeqCst);
        backlog.waiters.call(usize::MAX);
        wait();
        backlog.is_stalled.store(false, Ordering::SeqCst);
    }

    fn has_backlog(&self) -> bool {
        self.runtime().owners.has_doomed.load(Ordering::Acquire)
    }

    /// Runs the destructors that are due, unless a thread is already at that.
    pub(crate) fn clear_backlog(&mut self) -> Result<()> {
        let had_backlog = self.has_backlog();
        self.heedless_of_backlog(Self::run_finalizers)?;
        if had_backlog && !self.has_backlog() {
            self.runtime().world.backlog.waiters.call(usize::MAX);
        }
        Ok(())
    }

    /// Lets the destructors of earlier collections finish, if they are many, before this thread finds more.
    pub(crate) fn await_backlog(&mut self) -> Result<()> {
        let (backlog, owners) = (&self.runtime().world.backlog, &self.runtime().owners);
        let count = || owners.table.lock().doomed().count();
        if self.presence.is_heedless_of_backlog
            || !self.has_backlog()
            || count() <= FEW.max(backlog.tolerated_count.load(Ordering::Relaxed))
        {
            return Ok(());
        }
        let ticket = backlog.waiters.join(self);
        if backlog.is_stalled.load(Ordering::SeqCst) {
            return Ok(());
        }
        self.clear_backlog()?;
        self.heedless_of_backlog(|thread| {
            // The first stretch is not judged, since a destructor may make the collection that is due.
            let mut last_count = usize::MAX;
            while thread.has_backlog() && !thread.wait(Timeout::after(PATIENCE), || ticket.is_called())? {
                let count = count();
                if count >= mem::replace(&mut last_count, count) {
                    backlog.tolerated_count.store(2 * count, Ordering::Relaxed);
                    break;
                }
            }
            Ok(())
        })
    }
}
