//! The threads of SRFI 18. Each is a system thread; a *task* is the object that stands for one.

use std::fmt::{self, Write};
use std::sync::atomic::{AtomicIsize, Ordering};

use esh_macros::primitive;
use parking_lot::Mutex;

use super::blocking;
use super::locks::{ConditionVariable, Lock};
use super::wait::{Queue, Timeout};
use crate::condition::Condition;
use crate::dispatch::PRINT;
use crate::engine::Unwinding;
use crate::object::{Closure, Owned, Resident};
use crate::printer::Printer;
use crate::{Error, ErrorKind, Racy, Result, Thread, TypeId, Value};

/// A system thread's own stack has only to get as far as Scheme's.
const SYSTEM_STACK_BYTES: usize = 256 << 10;

/// What threads, mutexes and condition variables all have.
pub(super) struct Labels {
    pub name: Value,
    pub specific: Racy<Value>,
}

impl Labels {
    pub fn new(name: Option<Value>) -> Self {
        Self { name: name.unwrap_or(Value::FALSE), specific: Racy::new(Value::FALSE) }
    }
}

/// Declares the procedures that go with [`Labels`].
macro_rules! labelled {
    ($object:ty, $test:ident = $test_name:literal, $name:ident = $name_name:literal, $get:ident = $get_name:literal, $set:ident = $set_name:literal) => {
        /// Whether `object` is of this kind.
        #[primitive($test_name)]
        fn $test(object: Value) -> bool {
            object.to::<Owned<$object>>().is_some()
        }

        /// The name that it was made with, or `#f`.
        #[primitive($name_name)]
        fn $name(object: Owned<$object>) -> Value {
            object.labels.name
        }

        /// What the program has stored in it.
        #[primitive($get_name, setter = $set_name)]
        fn $get(object: Owned<$object>) -> Value {
            object.labels.specific.get()
        }

        /// Stores something in it for the program.
        #[primitive($set_name)]
        fn $set(object: Owned<$object>, value: Value) {
            object.labels.specific.set(value);
        }
    };
}
pub(super) use labelled;

pub(crate) struct Task {
    labels: Labels,
    phase: Mutex<Phase>,
    /// Those who wait for its end: to join it, or for a mutex that it holds.
    pub(super) watchers: Queue,
}

#[derive(Clone, Copy)]
enum Phase {
    New {
        thunk: Value,
        parameters: Value,
    },
    /// `is_own` if `thread-start!` started it, and not the host or C.
    Running {
        is_own: bool,
    },
    Returned(Value),
    Failed(Owned<Condition>),
    Terminated,
}

impl Resident for Task {
    const TYPE: TypeId = TypeId::THREAD;
    const EXPECTED: &str = "a thread";
}

impl Task {
    pub(super) fn has_ended(&self) -> bool {
        !matches!(*self.phase.lock(), Phase::New { .. } | Phase::Running { .. })
    }

    /// Ends it for a system thread that is done with it.
    pub(super) fn abandon(&self) {
        self.end(Phase::Terminated);
    }

    /// Ends it in this way, unless it has ended.
    fn end(&self, ending: Phase) -> bool {
        let mut phase = self.phase.lock();
        let is_first = matches!(*phase, Phase::New { .. } | Phase::Running { .. });
        if is_first {
            *phase = ending;
        }
        drop(phase);
        self.watchers.call(usize::MAX);
        is_first
    }
}

/// Counts as one thread that `thread-start!` has started, until it is dropped. That must be before its task ends, or
/// whoever joins it would still find it going.
struct Going(&'static AtomicIsize);

impl Going {
    fn new(count: &'static AtomicIsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Going {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Thread {
    fn new_task(&mut self, name: Option<Value>, phase: Phase) -> Owned<Task> {
        self.own(Task { labels: Labels::new(name), phase: Mutex::new(phase), watchers: Queue::default() })
    }

    fn phase(&self) -> Option<Phase> {
        self.roots.task.to::<Owned<Task>>().map(|task| *task.phase.lock())
    }

    /// Whether `thread-start!` started this thread, so that its errors are for whoever joins it.
    pub(crate) fn is_started_by_scheme(&self) -> bool {
        matches!(self.phase(), Some(Phase::Running { is_own: true }))
    }

    /// Why this thread may not go on, if it has been terminated or its interpreter has been dropped.
    pub(crate) fn reason_to_end(&mut self) -> Option<Unwinding> {
        let first = self.runtime().world.first();
        if !first.is_null() && !matches!(self.phase(), Some(Phase::Terminated)) {
            return None;
        } else if first != self {
            return Some(Unwinding::Termination);
        }
        // The end of the first thread is the program's.
        self.roots.task = Value::FALSE;
        Some(Unwinding::Exit(0))
    }

    /// Ends the task of a thread that no `thread-start!` started, so that the mutexes which it holds are abandoned.
    pub(crate) fn end_task(&self) {
        self.roots.task.to().inspect(|task: &Owned<Task>| task.abandon());
    }

    fn run_task(&mut self, task: Owned<Task>, thunk: Value, parameters: Value, going: Going) {
        let runtime = self.runtime();
        (self.roots.task, self.roots.dynamic.parameters) = (task.value(), parameters);
        // At the end of the program, this tells which variables the thread may use. Its native frames would not.
        let code = thunk.to().and_then(|closure: Closure| closure.owned_template().ok());
        let outcome = self.call(thunk, &[]);
        std::hint::black_box(code);
        let ending = match outcome.map_err(|error| self.settle(error)) {
            Ok(result) => Phase::Returned(result),
            Err(Unwinding::Failure(condition)) => {
                runtime.unjoined.lock().push(condition);
                Phase::Failed(condition)
            }
            Err(exit @ Unwinding::Exit(_)) => {
                runtime.host.terminate(self, exit);
                Phase::Terminated
            }
            Err(_) => Phase::Terminated,
        };
        drop(going);
        runtime.world.leavers.add_current();
        task.end(ending);
    }

    /// Reports the errors that ended threads which nothing has joined, for a program that is about to end.
    pub fn report_unjoined(&mut self) {
        let runtime = self.runtime();
        while let Some(condition) = { runtime.unjoined.lock().pop() } {
            (runtime.report)(self, Unwinding::Failure(condition));
        }
    }
}

labelled!(
    Task,
    is_thread = "thread?",
    thread_name = "thread-name",
    thread_specific = "thread-specific",
    set_thread_specific = "thread-specific-set!"
);

/// The thread that is running.
#[primitive("current-thread")]
pub(super) fn current_thread(thread: &mut Thread) -> Owned<Task> {
    let task =
        thread.roots.task.to().unwrap_or_else(|| thread.new_task(None, Phase::Running { is_own: false }));
    thread.roots.task = task.value();
    task
}

/// A thread that will call `thunk`, with the values that parameters have now.
#[primitive("make-thread")]
fn make_thread(thread: &mut Thread, thunk: Value, name: Option<Value>) -> Result<Owned<Task>> {
    if !thread.is_procedure(thunk) {
        return Err(Error::wrong_argument(0, "a procedure", thunk));
    }
    // Restarts are bound among the parameters, but lead into this thread's frames.
    let bindings = thread.roots.dynamic.parameters.elements()?;
    let is_parameter =
        |binding: &Value| binding.pairs().next().is_some_and(|pair| !pair.car().is(TypeId::SYMBOL));
    let parameters = thread.list(&Vec::from_iter(bindings.into_iter().filter(is_parameter)));
    Ok(thread.new_task(name, Phase::New { thunk, parameters }))
}

/// Makes a new thread run, and gives it.
#[primitive("thread-start!")]
fn thread_start(thread: &mut Thread, task: Owned<Task>) -> Result<Owned<Task>> {
    let (runtime, mut phase) = (thread.runtime(), task.phase.lock());
    let Phase::New { thunk, parameters } = *phase else {
        return Err(Error::wrong_argument(0, "a thread that has not been started", task.value()));
    };
    // The new thread has no stack for these until it is running.
    let luggage = thread.list(&[task.value(), thunk, parameters]);
    let Some(share) = runtime.weak().upgrade() else { return Ok(task) };
    runtime.world.share();
    runtime.pin(luggage);
    let going = Going::new(&runtime.world.started);
    let orders = thread.watch.orders;
    let started = std::thread::Builder::new().stack_size(SYSTEM_STACK_BYTES).spawn(move || {
        share.with_spare_thread(|thread| {
            let outcome = thread.enter(|thread| {
                share.unpin(luggage);
                thread.follow(orders);
                thread.run_task(task, thunk, parameters, going);
                Ok(())
            });
            // With no stack to be had, it cannot even make an error.
            if outcome.is_err() {
                task.end(Phase::Terminated);
                share.unpin(luggage);
            }
        })
    });
    started
        .inspect_err(|_| _ = runtime.unpin(luggage))
        .map_err(|error| Error::system(ErrorKind::Limit, "cannot start a thread", &error))?;
    *phase = Phase::Running { is_own: true };
    Ok(task)
}

/// Whether no thread that `thread-start!` started is still going.
#[primitive("%single-threaded?")]
fn is_single_threaded(thread: &Thread) -> bool {
    thread.runtime().world.started.load(Ordering::Relaxed) <= 0
}

/// Lets other threads run.
#[primitive("thread-yield!")]
fn thread_yield() {
    blocking(std::thread::yield_now);
}

/// Ends a thread, without running its `dynamic-wind` thunks. One that is inside C ends when that returns.
#[primitive("thread-terminate!")]
fn thread_terminate(thread: &mut Thread, task: Owned<Task>) -> Result<()> {
    if task.end(Phase::Terminated) {
        thread.with_world_stopped(|_, roster| roster.interrupt_all());
    }
    thread.reason_to_end().map_or(Ok(()), |reason| Err(thread.unsettle(reason)))
}

/// Waits for a thread to end, and gives its result. After the timeout it gives `otherwise`, or is an error.
#[primitive("thread-join!")]
fn thread_join(
    thread: &mut Thread,
    task: Owned<Task>,
    timeout: Option<Timeout>,
    otherwise: Option<Value>,
) -> Result<Value> {
    if task.value() == thread.roots.task {
        return Err(Error::new(ErrorKind::General, "a thread cannot wait for itself"));
    }
    let _ticket = task.watchers.join(thread);
    thread.wait(timeout.unwrap_or_default(), || task.has_ended())?;
    let phase = *task.phase.lock();
    match phase {
        Phase::Returned(result) => Ok(result),
        Phase::Failed(condition) => {
            thread.runtime().unjoined.lock().retain(|other| other.value() != condition.value());
            let place = condition.span.as_ref().map_or(String::new(), |span| format!(" at {span}"));
            let reason = condition.stands_for.unwrap_or(condition.value());
            Err(Error::new(ErrorKind::Uncaught, format!("the thread failed{place} with")).with(reason))
        }
        Phase::Terminated => Err(Error::new(ErrorKind::Terminated, "the thread was terminated")),
        _ => otherwise.ok_or_else(|| Error::new(ErrorKind::Timeout, "the thread has not ended in time")),
    }
}

pub(crate) fn install(thread: &mut Thread) {
    fn print(printer: &mut Printer<'_>, value: Value, name: Option<Value>) -> fmt::Result {
        let kind = printer.thread.type_name(value);
        // A name that is no atom could hold this very object.
        match name.filter(|name| matches!(name.type_id(), TypeId::SYMBOL | TypeId::STRING | TypeId::FIXNUM)) {
            Some(name) => write!(printer, "#<{kind} ")
                .and_then(|()| printer.print(name))
                .and_then(|()| printer.write_char('>')),
            None => write!(printer, "#<{kind}>"),
        }
    }
    thread.define_method(TypeId::THREAD, PRINT, |printer, value| {
        print(printer, value, value.to().map(thread_name))
    });
    thread.define_method(TypeId::MUTEX, PRINT, |printer, value| {
        print(printer, value, value.to().map(|lock: Owned<Lock>| lock.labels.name))
    });
    thread.define_method(TypeId::CONDITION_VARIABLE, PRINT, |printer, value| {
        print(printer, value, value.to().map(|variable: Owned<ConditionVariable>| variable.labels.name))
    });
}
