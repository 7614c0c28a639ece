//! The last destructors of a program, which take turns with its exit handlers as those of C++'s globals do.
//!
//! A handler may call a callback that uses an owner, and it may take down a library that the owner's destructor needs. So an
//! owner outlasts the handlers that were registered after it was made, and goes before the earlier ones. A *turn* is a
//! handler of the runtime's own, which is registered for the first owner that follows one of C's.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering;
use std::{process, ptr};

use super::ending::{CAREFUL_ROUNDS, Ending, MOST_ROUNDS, PROGRAM};
use super::{Owner, Round, Rule, Table};
use crate::c::Address;
use crate::object::Owned;
use crate::primitives::port::flush_all;
use crate::{Result, Thread, TypeId};

type Handler = extern "C" fn(usize);

unsafe extern "C" {
    fn __cxa_atexit(handler: Handler, argument: usize, object: *mut c_void) -> c_int;
}

fn register(handler: Handler, argument: usize) {
    // SAFETY: the handler is the program's own code, and takes any argument. It fails only for want of memory.
    unsafe { __cxa_atexit(handler, argument, ptr::null_mut()) };
}

/// Tells the program that the exit handler at `address` is about to be registered.
pub fn note_exit_handler(address: Address) {
    let is_own = [take_turn as Handler, retire].map(|own| own as Address).contains(&address);
    let Some(runtime) = PROGRAM.get().filter(|_| !is_own) else { return };
    let owners = &runtime.owners;
    if runtime.callbacks.lock().expect_call_at_exit(address) {
        // A callback takes down nothing that it does not name, so the owners that follow it can wait until it has run.
        owners.ending.reserve_turn(owners.table.lock().count);
        register(retire, address);
    } else {
        owners.ending.needs_turn.store(true, Ordering::Relaxed);
    }
}

/// Runs just after the callback at `address` has, as an exit handler.
extern "C" fn retire(address: Address) {
    PROGRAM.get().inspect(|runtime| runtime.callbacks.lock().note_call_at_exit(address));
}

/// Destroys the owners that came after the first `count`.
extern "C" fn take_turn(count: usize) {
    let Some(runtime) = PROGRAM.get().filter(|runtime| runtime.owners.ending.is_wanted()) else { return };
    let owners = &runtime.owners;
    owners.ending.claim();
    let outer = Thread::current_of(runtime);
    // A signal handler of C's may exit from the middle of anything.
    if owners.ending.is_by_another() || outer.as_deref().is_some_and(Thread::is_running) {
        return;
    }
    outer.into_iter().for_each(Thread::stop_finalizing);
    let since = owners.table.lock().inherited_count.max(count as u64);
    if owners.table.lock().in_turn(since).next().is_some() {
        runtime.stop_first();
        // SAFETY: the thread is borrowed for this alone. A destructor that exits finds the status decided.
        runtime.visit(|thread| unsafe { thread.close_since(since) }.is_ok());
        // If this fails, the status is decided too.
        let _ = flush_all();
    }
}

impl Ending {
    /// Sees to it that the owners after the first `count` have a turn before the exit handlers that C has registered so far.
    pub(super) fn reserve_turn(&self, count: u64) {
        if self.needs_turn.load(Ordering::Relaxed) && self.needs_turn.swap(false, Ordering::Relaxed) {
            register(take_turn, count as usize);
        }
    }
}

impl Table {
    fn in_turn(&self, since: u64) -> impl Iterator<Item = Owned<Owner>> {
        self.live
            .range(since + 1..)
            .map(|(_, &owner)| owner)
            .filter(|owner| !self.spared.contains(&owner.serial))
    }

    /// Ends the turn of those that are left. What C has pointed to must not be destroyed once its library is down.
    pub(super) fn spare_since(&mut self, since: u64) {
        self.spared.extend(self.live.range(since + 1..).map(|(&serial, _)| serial));
    }
}

impl Thread {
    /// Has the end of the process be that of this runtime's program. The host calls [`note_exit_handler`] for each handler.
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

    /// # Safety
    /// No frame of this thread's holds a value.
    unsafe fn close_since(&mut self, since: u64) -> Result<()> {
        let owners = &self.runtime().owners;
        let table = || owners.table.lock();
        let mut is_careful = true;
        for number in (1..=MOST_ROUNDS).take_while(|_| table().in_turn(since).next().is_some()) {
            is_careful &= table().in_turn(since).any(|owner| owner.destructor.is(TypeId::CLOSURE));
            // SAFETY: the caller's promise, and this holds no value either.
            let has_destroyed =
                unsafe { self.run_round(Some(Round { rule: Rule::PendingCode { since }, is_careful })) }?;
            if !has_destroyed && !is_careful {
                break;
            }
            is_careful = has_destroyed && number < CAREFUL_ROUNDS;
        }
        table().spare_since(since);
        Ok(())
    }
}
