//! How markers steal work from each other, and know when it has run out.
//!
//! Each marker's stack is private, so pushing and popping cost the same as with one thread. A thief raises a
//! flag, which busy markers read now and then; the first to see it leaves half of its stack here as the loot.
//! Marking is over when there is no loot and no helper is busy.
//!
//! Only the collecting thread ever waits for another, and only for one that has taken work. A helper that is
//! slow to wake delays nothing, since the collecting thread takes back what was left for it.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::tracer::{Findings, MarkStack, Rules, Tracer};

/// A marker looks for thieves after reading this much, so a short trace never touches the pool. Waking a
/// thread costs about a tenth of that.
const QUANTUM_BYTES: usize = 128 << 10;

/// A thief whose loot came to less than a quantum waits this long before it asks again. Otherwise a long list
/// of small things would keep its marker busy giving them away.
const PATIENCE: Duration = Duration::from_micros(300);

/// Helpers leave after this long without work, so that they never keep a process from ending.
const IDLE_LIFETIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Pool {
    /// A thief is waiting, and there is no loot.
    is_wanted: AtomicBool,
    state: Mutex<State>,
    /// Announces loot, the end of marking, and dismissal.
    changed: Condvar,
}

#[derive(Default)]
struct State {
    loot: MarkStack,
    /// Those of the loot. They are used only while the collecting thread is in [`Pool::drain`].
    rules: Option<Rules<'static>>,
    thief_count: usize,
    busy_helper_count: usize,
    is_collector_waiting: bool,
    findings: Findings,
    is_dismissed: bool,
}

type Guard<'pool> = MutexGuard<'pool, State>;

impl Pool {
    fn lock(&self) -> Guard<'_> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while<'pool>(
        &self,
        state: Guard<'pool>,
        longest: Duration,
        condition: impl FnMut(&mut State) -> bool,
    ) -> Guard<'pool> {
        self.changed.wait_timeout_while(state, longest, condition).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn is_dismissed(&self) -> bool {
        self.lock().is_dismissed
    }

    pub fn dismiss(&self) {
        self.lock().is_dismissed = true;
        self.changed.notify_all();
    }

    /// Empties the collecting thread's stack with the help of the others, and returns the bytes that they read.
    pub fn drain(&self, tracer: &mut Tracer) -> usize {
        tracer.trace(QUANTUM_BYTES);
        if tracer.stack.is_empty() {
            return 0;
        }
        let is_over = |state: &State| state.busy_helper_count == 0;
        loop {
            let was_poor = self.work(tracer);
            let mut state = self.lock();
            state.is_collector_waiting = true;
            state = self.await_loot(state, was_poor, is_over);
            state.is_collector_waiting = false;
            if !state.loot.is_empty() {
                self.take_loot(&mut state, &mut tracer.stack);
            } else if is_over(&state) {
                let helped_bytes = state.findings.read_bytes;
                tracer.findings.absorb(&mut state.findings);
                state.loot.shrink();
                return helped_bytes;
            }
        }
    }

    /// The life of a helper.
    pub fn serve(&self) {
        let (mut stack, mut was_poor) = (MarkStack::new(), false);
        let mut state = self.lock();
        loop {
            state = self.await_loot(state, was_poor, |state| state.is_dismissed);
            let Some(rules) = state.rules.filter(|_| !state.loot.is_empty() && !state.is_dismissed) else {
                drop(state);
                return self.dismiss();
            };
            self.take_loot(&mut state, &mut stack);
            state.busy_helper_count += 1;
            drop(state);

            // SAFETY: The collection does not go on while a helper is busy.
            let mut tracer = unsafe { Tracer::new(rules, stack) };
            was_poor = self.work(&mut tracer);
            stack = tracer.stack;
            stack.shrink();

            state = self.lock();
            state.findings.absorb(&mut tracer.findings);
            state.busy_helper_count -= 1;
            if state.busy_helper_count == 0 && state.is_collector_waiting {
                self.changed.notify_all();
            }
        }
    }

    /// Empties a stack, sharing it with thieves, and tells whether it held little.
    fn work(&self, tracer: &mut Tracer) -> bool {
        let read_bytes = tracer.findings.read_bytes;
        while !tracer.stack.is_empty() {
            tracer.trace(QUANTUM_BYTES);
            if tracer.stack.len() > 1 && self.is_wanted.load(Relaxed) {
                self.leave_loot(tracer);
            }
        }
        tracer.findings.read_bytes - read_bytes < QUANTUM_BYTES
    }

    /// Gives away every other entry. Those at the bottom of a stack lead to far more than those at the top, so
    /// this is fairer than giving either half.
    fn leave_loot(&self, tracer: &mut Tracer) {
        let mut state = self.lock();
        if !state.loot.is_empty() {
            return;
        }
        let mut is_given = false;
        tracer.stack.retain(|&pending| {
            is_given = !is_given;
            !is_given || state.loot.push(pending).is_none()
        });
        // SAFETY: `drain` does not return while there is loot or a busy helper, which alone use the rules.
        state.rules = Some(unsafe { mem::transmute::<Rules, Rules<'static>>(tracer.rules) });
        self.is_wanted.store(false, Relaxed);
        drop(state);
        self.changed.notify_one();
    }

    /// Waits until there is loot, `gives_up` holds, or a helper's lifetime has passed.
    fn await_loot<'pool>(
        &self,
        mut state: Guard<'pool>,
        is_patient: bool,
        gives_up: impl Fn(&State) -> bool,
    ) -> Guard<'pool> {
        let goes_on = |state: &mut State| state.loot.is_empty() && !gives_up(state);
        if is_patient {
            state = self.wait_while(state, PATIENCE, goes_on);
        }
        state.thief_count += 1;
        self.is_wanted.store(state.loot.is_empty(), Relaxed);
        state = self.wait_while(state, IDLE_LIFETIME, goes_on);
        state.thief_count -= 1;
        self.is_wanted.store(state.thief_count > 0 && state.loot.is_empty(), Relaxed);
        state
    }

    fn take_loot(&self, state: &mut State, empty_stack: &mut MarkStack) {
        mem::swap(&mut state.loot, empty_stack);
        self.is_wanted.store(state.thief_count > 0, Relaxed);
    }
}
