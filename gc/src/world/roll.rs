//! The roll call between the thread that stops the world and the handlers in the others.
//!
//! A signal carries the address of a slot, whose state is the number of the thread that it waits for. Slots
//! are never unmapped, so a signal that arrives after its collection has given up finds another state there,
//! and does no harm.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::Duration;
use std::{mem, slice, thread};

use super::interrupted::Sighting;
use super::{Thread, signal};
use crate::kernel::{self, ThreadId};
use crate::mapping::Mapping;

/// Unused slots cost only address space. A process with more threads than this cannot be stopped.
const SLOT_COUNT: usize = 1 << 15;

// The states of a slot that are no thread's number.
const VACANT: u32 = 0;
const ANSWERING: u32 = u32::MAX;
const ANSWERED: u32 = u32::MAX - 1;

static SLOTS: OnceLock<&[Slot]> = OnceLock::new();
/// The number of slots that wait for an answer.
static AWAITED_COUNT: AtomicU32 = AtomicU32::new(0);
/// Changes when the threads may go on.
static ROUND: AtomicU32 = AtomicU32::new(0);

pub(super) struct Slot {
    state: AtomicU32,
    thread: Cell<ThreadId>,
    sighting: Cell<mem::MaybeUninit<Option<Sighting>>>,
    answer: Cell<Thread>,
}

// SAFETY: The cells belong to the handler while the state is `ANSWERING`, and otherwise to the roll.
unsafe impl Sync for Slot {}

impl Slot {
    /// The slot that a signal's value points to, if this copy of the collector sent it.
    pub fn at(address: usize) -> Option<&'static Self> {
        let slots = SLOTS.get()?;
        slots.get(address.checked_sub(slots.as_ptr() as usize)? / size_of::<Self>())
    }

    /// Answers for the current thread, and waits until it may go on. Gives what the caller saw it doing.
    pub fn answer(&self, stack_pointer: usize) -> Option<Sighting> {
        self.state.compare_exchange(kernel::thread_id(), ANSWERING, Acquire, Acquire).ok()?;
        // SAFETY: `call` wrote the sighting before it set the state.
        let sighting = unsafe { self.sighting.get().assume_init() }.map(Sighting::confirmed);
        let round = ROUND.load(Acquire);
        self.answer.set(Thread::current(stack_pointer));
        let is_last = AWAITED_COUNT.fetch_sub(1, AcqRel) == 1;
        self.state.store(ANSWERED, Release);
        if is_last {
            kernel::wake_all(&AWAITED_COUNT);
        }
        while ROUND.load(Acquire) == round {
            kernel::wait(&ROUND, round, None);
        }
        sighting
    }

    /// Stops waiting for the thread, unless it has begun to answer.
    fn withdraw(&self) {
        if self.state.compare_exchange(self.thread.get(), VACANT, AcqRel, Acquire).is_ok() {
            AWAITED_COUNT.fetch_sub(1, AcqRel);
        }
    }

    /// The state, once an answer that is being written is complete.
    fn settled_state(&self) -> u32 {
        loop {
            match self.state.load(Acquire) {
                ANSWERING => thread::yield_now(),
                state => return state,
            }
        }
    }
}

/// The threads that have been called. Dropping it lets them go on.
pub(super) struct Roll {
    called: &'static [Slot],
}

impl Roll {
    /// # Safety
    ///
    /// No other roll exists.
    pub unsafe fn new() -> Self {
        Self { called: &[] }
    }

    pub fn has_called(&self, thread: ThreadId) -> bool {
        self.called.iter().any(|slot| slot.thread.get() == thread)
    }

    /// Signals a thread, which may have ended.
    pub fn call(&mut self, thread: ThreadId) -> Option<()> {
        self.called = slots()?.get(..=self.called.len())?;
        let slot = self.called.last()?;
        slot.thread.set(thread);
        slot.sighting.set(mem::MaybeUninit::new(Sighting::of(thread)));
        AWAITED_COUNT.fetch_add(1, AcqRel);
        slot.state.store(thread, Release);
        match signal::send(thread, slot) {
            0 => {}
            result if result == kernel::error(libc::ESRCH) => slot.withdraw(),
            _ => return None,
        }
        Some(())
    }

    /// Waits for answers, and tells whether all are in.
    pub fn wait(&self, timeout: Duration) -> bool {
        while let count @ 1.. = AWAITED_COUNT.load(Acquire) {
            if kernel::wait(&AWAITED_COUNT, count, Some(timeout)) {
                return false;
            }
        }
        true
    }

    pub fn awaited(&self) -> impl Iterator<Item = ThreadId> {
        self.called.iter().map(Slot::settled_state).filter(|&state| state != VACANT && state != ANSWERED)
    }

    pub fn excuse(&self, thread: ThreadId) {
        self.called.iter().filter(|slot| slot.thread.get() == thread).for_each(Slot::withdraw);
    }

    pub fn answers(&self) -> impl Iterator<Item = Thread> {
        self.called.iter().filter(|slot| slot.settled_state() == ANSWERED).map(|slot| slot.answer.get())
    }
}

impl Drop for Roll {
    fn drop(&mut self) {
        for slot in self.called {
            slot.withdraw();
            slot.settled_state();
        }
        if !self.called.is_empty() {
            ROUND.fetch_add(1, Release);
            kernel::wake_all(&ROUND);
        }
    }
}

fn slots() -> Option<&'static [Slot]> {
    if SLOTS.get().is_none() {
        let memory = mem::ManuallyDrop::new(Mapping::new(SLOT_COUNT * size_of::<Slot>())?);
        // SAFETY: The memory stays mapped, and zeros are vacant slots.
        SLOTS.get_or_init(|| unsafe { slice::from_raw_parts(memory.start as *const Slot, SLOT_COUNT) });
    }
    SLOTS.get().copied()
}
