//! The mutexes and condition variables of SRFI 18. A mutex is abandoned by nothing but its owner's having ended.

use esh_macros::primitive;
use parking_lot::Mutex;

use super::task::{Labels, Task, current_thread, labelled};
use super::wait::{Queue, Timeout};
use crate::object::{Owned, Resident};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

pub(super) struct Lock {
    pub labels: Labels,
    state: Mutex<State>,
    waiters: Queue,
}

#[derive(Clone, Copy)]
enum State {
    Unlocked,
    Locked(Option<Owned<Task>>),
}

impl Resident for Lock {
    const TYPE: TypeId = TypeId::MUTEX;
    const EXPECTED: &str = "a mutex";
}

impl Lock {
    /// Takes the mutex and says whether it was abandoned, or gives the owner that is in the way.
    fn try_lock(&self, owner: Option<Owned<Task>>) -> std::result::Result<bool, Option<Owned<Task>>> {
        let mut state = self.state.lock();
        let was_abandoned = match *state {
            State::Unlocked => false,
            State::Locked(Some(holder)) if holder.has_ended() => true,
            State::Locked(holder) => return Err(holder),
        };
        *state = State::Locked(owner);
        Ok(was_abandoned)
    }
}

labelled!(
    Lock,
    is_mutex = "mutex?",
    mutex_name = "mutex-name",
    mutex_specific = "mutex-specific",
    set_mutex_specific = "mutex-specific-set!"
);

/// A mutex that is unlocked.
#[primitive("make-mutex")]
fn make_mutex(thread: &mut Thread, name: Option<Value>) -> Owned<Lock> {
    thread.own(Lock {
        labels: Labels::new(name),
        state: Mutex::new(State::Unlocked),
        waiters: Queue::default(),
    })
}

/// The thread that owns the mutex, or `not-owned`; if it is unlocked, `abandoned` or `not-abandoned`.
#[primitive("mutex-state")]
fn mutex_state(thread: &mut Thread, lock: Owned<Lock>) -> Result<Value> {
    let name = match *lock.state.lock() {
        State::Locked(Some(owner)) if !owner.has_ended() => return Ok(owner.value()),
        State::Locked(Some(_)) => "abandoned",
        State::Locked(None) => "not-owned",
        State::Unlocked => "not-abandoned",
    };
    Ok(thread.intern(name)?.value())
}

/// Locks the mutex for `owner`, which is by default this thread and may be `#f`. It gives `#f` after the timeout.
#[primitive("mutex-lock!")]
fn mutex_lock(
    thread: &mut Thread,
    lock: Owned<Lock>,
    timeout: Option<Timeout>,
    owner: Option<Value>,
) -> Result<bool> {
    let owner = match owner {
        None => Some(current_thread(thread)),
        Some(Value::FALSE) => None,
        Some(owner) => Some(owner.to().ok_or_else(|| Error::wrong_argument(2, "a thread or #f", owner))?),
    };
    let mut attempt = lock.try_lock(owner);
    while attempt.is_err() {
        let ticket = lock.waiters.join(thread);
        attempt = lock.try_lock(owner);
        let Err(holder) = attempt else { break };
        let _watch = holder.as_ref().map(|holder| holder.watchers.join(thread));
        match thread.wait(timeout.unwrap_or_default(), || {
            ticket.is_called() || holder.is_some_and(|holder| holder.has_ended())
        }) {
            Ok(true) => attempt = lock.try_lock(owner),
            given_up => {
                ticket.pass();
                return given_up;
            }
        }
    }
    // The others are watching for the end of an earlier owner, so one of them must look again.
    lock.waiters.call(1);
    match attempt {
        Ok(true) => Err(Error::new(ErrorKind::Abandoned, "this is now locked, but its owner had ended:")
            .with(lock.value())),
        _ => Ok(true),
    }
}

/// Unlocks the mutex. With a condition variable, it then waits for a signal, and gives `#f` after the timeout.
#[primitive("mutex-unlock!")]
fn mutex_unlock(
    thread: &mut Thread,
    lock: Owned<Lock>,
    variable: Option<Owned<ConditionVariable>>,
    timeout: Option<Timeout>,
) -> Result<bool> {
    let ticket = variable.as_ref().map(|variable| variable.waiters.join(thread));
    *lock.state.lock() = State::Unlocked;
    lock.waiters.call(1);
    let Some(ticket) = ticket else { return Ok(true) };
    let outcome = thread.wait(timeout.unwrap_or_default(), || ticket.is_called());
    if !matches!(outcome, Ok(true)) {
        ticket.pass();
    }
    outcome
}

pub(super) struct ConditionVariable {
    pub labels: Labels,
    waiters: Queue,
}

impl Resident for ConditionVariable {
    const TYPE: TypeId = TypeId::CONDITION_VARIABLE;
    const EXPECTED: &str = "a condition variable";
}

labelled!(
    ConditionVariable,
    is_variable = "condition-variable?",
    variable_name = "condition-variable-name",
    variable_specific = "condition-variable-specific",
    set_variable_specific = "condition-variable-specific-set!"
);

/// A condition variable.
#[primitive("make-condition-variable")]
fn make_variable(thread: &mut Thread, name: Option<Value>) -> Owned<ConditionVariable> {
    thread.own(ConditionVariable { labels: Labels::new(name), waiters: Queue::default() })
}

/// Wakes the thread that has waited longest on the condition variable.
#[primitive("condition-variable-signal!")]
fn signal(variable: Owned<ConditionVariable>) {
    variable.waiters.call(1);
}

/// Wakes all threads that wait on the condition variable.
#[primitive("condition-variable-broadcast!")]
fn broadcast(variable: Owned<ConditionVariable>) {
    variable.waiters.call(usize::MAX);
}
