//! The destructors that run when a program or an interpreter ends.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use esh_gc::{Depth, Marker};

use super::{Owner, Table, order};
use crate::object::Owned;
use crate::threads::blocking;
use crate::{Result, Thread, TypeId};

/// Each collection at the end may free what the destructors of the one before let go of. Those may also make more.
const MOST_ROUNDS: usize = 16;
/// In the later rounds an owner no longer waits for the destructors that can come to it, so a long chain goes at once.
const CAREFUL_ROUNDS: usize = 8;

/// How long another thread may take to be gone, or to finish the destructors that it has begun.
const PATIENCE: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_micros(100);

fn wait_a_while(is_over: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < PATIENCE {
        blocking(|| std::thread::sleep(POLL_INTERVAL));
    }
}

impl Table {
    /// Those that `c-own` has made.
    pub(super) fn owned_pointers(&self) -> impl Iterator<Item = Owned<Owner>> {
        self.live.values().copied().filter(|owner| !owner.is_resident())
    }

    /// Whether the program has come to its end, so that a top-level variable keeps an owner only for code that may yet run.
    pub(crate) fn is_ending(&self) -> bool {
        self.ending_round > 0
    }

    /// Marks the owners that are still needed at a program's end, although only variables hold them.
    pub(super) fn spare_at_end(&mut self, marker: &mut Marker, mut finish: impl FnMut(&mut Marker)) {
        self.spare_what_c_reaches(marker, &mut finish);
        // What a destructor in Scheme can come to waits for a later round, unless then all would wait.
        let mut dead = Vec::from_iter(self.live.values().copied().filter(|owner| !owner.is_marked(marker)));
        if self.ending_round < CAREFUL_ROUNDS {
            dead.iter().for_each(|owner| marker.mark_word(owner.destructor.bits() as usize));
            finish(marker);
            self.spare_what_c_reaches(marker, &mut finish);
        }
        self.owned_pointers().for_each(|owner| marker.mark_address(owner.address));
        finish(marker);
        if dead.iter().all(|owner| owner.is_marked(marker)) {
            dead.retain(|owner| owner.destructor.is(TypeId::CLOSURE));
            self.condemn(&dead);
        }
    }

    /// C may be counting on a variable to keep what it points to.
    fn spare_what_c_reaches(&self, marker: &mut Marker, mut finish: impl FnMut(&mut Marker)) {
        loop {
            let is_needed = |owner: &Owned<Owner>| {
                !owner.is_marked(marker)
                    && (marker.depth() != Depth::Full || marker.is_reached(owner.address))
            };
            let needed = Vec::from_iter(self.owned_pointers().filter(is_needed));
            if needed.is_empty() {
                return;
            }
            needed.iter().for_each(|owner| marker.mark_word(owner.value().bits() as usize));
            finish(marker);
        }
    }

    /// How many have yet to be destroyed.
    fn pending_count(&self) -> u64 {
        (self.live.len() + self.doomed.len()) as u64
    }
}

impl Thread {
    /// Runs the destructors of all that only top-level variables hold, for a program that has come to its end. What
    /// C or another thread can reach stays, since exit handlers and those threads have yet to stop.
    ///
    /// # Safety
    /// No frame of this thread's holds a value.
    pub unsafe fn finalize_program(&mut self) -> Result<()> {
        let owners = &self.runtime().owners;
        owners.ender.store(self, Ordering::Relaxed);
        let mut last_destroyed_count = None;
        // Round 0 is an ordinary collection, for what is unreachable whatever C points to.
        for round in (0..MOST_ROUNDS).take_while(|_| !owners.are_forgone.load(Ordering::Relaxed)) {
            let mut table = owners.table.lock();
            let destroyed_count = table.count - table.pending_count();
            let is_stuck =
                round > 0 && last_destroyed_count.replace(destroyed_count) == Some(destroyed_count);
            if table.pending_count() == 0 || is_stuck {
                break;
            }
            table.ending_round = round;
            drop(table);
            let leavers = &self.runtime().world.leavers;
            wait_a_while(|| leavers.are_gone() && owners.finalizer.load(Ordering::Acquire).is_null());
            self.find_origins();
            // SAFETY: the caller's promise, and this holds no value either.
            unsafe { self.collect_without_frames() };
            self.clear_backlog()?;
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
