//! The destructors that run when a program or an interpreter ends.

use std::sync::atomic::Ordering;

use super::Table;
use crate::{Result, Thread};

/// Each collection at the end may free what the destructors of the one before let go of. Those may also make more.
const MOST_ROUNDS: usize = 64;

impl Thread {
    /// Runs the destructors of all that only top-level variables hold, for a program that has come to its end. What
    /// C or another thread can reach stays, since exit handlers and those threads have yet to stop.
    pub fn finalize_program(&mut self) -> Result<()> {
        let owners = &self.runtime().owners;
        let count = || {
            let table = owners.table.lock();
            table.live.len() + table.doomed.len()
        };
        owners.is_ending.store(true, Ordering::Relaxed);
        let mut last_count = 0;
        for _ in 0..MOST_ROUNDS {
            match count() {
                count if count == 0 || count == last_count => break,
                count => last_count = count,
            }
            self.find_origins();
            self.collect_garbage()?;
        }
        Ok(())
    }

    /// Runs all destructors, for an interpreter that is being dropped.
    pub(crate) fn finalize_all(&mut self) {
        let owners = &self.runtime().owners;
        if owners.are_used.load(Ordering::Relaxed) {
            // A destructor that exits or finds no stack has nobody left to tell.
            let _ = self.enter(|thread| {
                let mut table = owners.table.lock();
                let Table { live, doomed, .. } = &mut *table;
                doomed.extend(std::mem::take(live).into_values().map(|owner| (owner.precedence(), owner)));
                drop(table);
                owners.has_doomed.store(true, Ordering::Release);
                thread.run_finalizers()
            });
        }
    }
}
