//! When code moves between the interpreter and the native back end, which is known here only as a hook.

use std::collections::BTreeMap;
use std::ops::Range;

use esh_front::bytecode::Label;
use esh_macros::primitive;

use super::Entry;
use crate::code::{Feedback, Site, Template};
use crate::object::{Closure, Owned};
use crate::{Result, Thread, Value};

/// Compiling takes about as long as interpreting this many calls or turns of a loop.
const HOT_COUNT: u32 = 5000;
/// After this many wrong guesses, a procedure is compiled to guess nothing.
const MAX_SETBACKS: u32 = 8;

/// When bytecode becomes native code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// When it gets hot.
    #[default]
    Auto,
    /// Never.
    Interpreter,
    /// At each procedure's first call.
    Native,
}

impl Engine {
    pub(crate) fn initial_coolness(self) -> u32 {
        match self {
            Self::Auto => HOT_COUNT,
            Self::Interpreter => u32::MAX,
            Self::Native => 0,
        }
    }
}

/// A native back end.
pub trait Compiler: Send {
    /// Makes code that lasts as long as the compiler does; `None` if it is past a limit of size or memory.
    /// It must not reach a safe point.
    fn compile(&mut self, thread: &mut Thread, job: Job) -> Option<Code>;
}

/// What to compile.
#[derive(Clone, Copy)]
pub struct Job {
    /// A closure of the procedure.
    pub closure: Value,
    /// The procedure.
    pub template: Owned<Template>,
    /// The loop to start at, with the frame's registers in the argument buffer; or else the whole procedure.
    pub start: Option<Label>,
    /// Whether the code may guess, and leave for the interpreter when it is wrong.
    pub speculate: bool,
}

/// Native code for a [`Job`].
pub struct Code {
    /// Its address.
    pub entry: Entry,
    /// Its size.
    pub bytes: usize,
    /// The site of each range of its bytes, in order.
    pub sites: Vec<(Range<u32>, Site)>,
    /// The values whose bits are in it.
    pub retained: Vec<Value>,
}

/// A runtime's back end and all that it has made. Frames and continuations may run old code at any time,
/// so none is freed before the runtime is.
pub(crate) struct NativeCode {
    compiler: Option<Box<dyn Compiler>>,
    by_address: BTreeMap<usize, Code>,
    /// Whether all is to be interpreted for now, for a tool that native code would pass by.
    is_suspended: bool,
}

impl NativeCode {
    pub(crate) fn new(compiler: Option<Box<dyn Compiler>>) -> Self {
        Self { compiler, by_address: BTreeMap::new(), is_suspended: false }
    }

    pub(crate) fn retained(&self) -> impl Iterator<Item = Value> {
        self.by_address.values().flat_map(|code| code.retained.iter().copied())
    }

    /// The code that starts at `entry`.
    pub(crate) fn code_at(&self, entry: Entry) -> Option<&Code> {
        self.by_address.get(&entry.0)
    }

    /// The site before `address`, or else any of the code that it is in.
    pub(crate) fn site_near(&self, address: usize) -> Option<Site> {
        let (_, code) = self
            .by_address
            .range(..address)
            .next_back()
            .filter(|(start, code)| address - **start <= code.bytes)?;
        self.site_before(address).or(code.sites.first().map(|&(_, site)| site))
    }

    /// The site of the call that returns to `address`.
    pub(crate) fn site_before(&self, address: usize) -> Option<Site> {
        let (start, code) = self.by_address.range(..address).next_back()?;
        let offset = u32::try_from(address - 1 - start).ok()?;
        let (range, site) = code.sites.get(code.sites.partition_point(|(range, _)| range.end <= offset))?;
        range.contains(&offset).then_some(*site)
    }
}

impl Thread {
    /// Sends all calls from now on to the interpreter, or lets code become native again. Native frames run on.
    pub fn suspend_native_code(&self, is_suspended: bool) {
        let mut native = self.runtime().native.lock();
        if !std::mem::replace(&mut native.is_suspended, is_suspended) && is_suspended {
            for template in native.retained().filter_map(Value::to::<Owned<Template>>) {
                template.entry.set(Entry::interpreter());
                template.loop_entries.lock().clear();
            }
        }
    }

    /// Notes that native code guessed wrong at `label`. The first time, the code is given up, to be made
    /// again once the interpreter has seen more.
    #[cold]
    pub(super) fn note_exit(&self, template: &Template, label: Label) {
        let cell = &template.feedback[label as usize];
        let feedback = cell.get();
        if feedback.flags & Feedback::EXITED == 0 {
            cell.set(Feedback { flags: feedback.flags | Feedback::EXITED, ..feedback });
            template.entry.set(Entry::interpreter());
            template.loop_entries.lock().clear();
            template.setbacks.set(template.setbacks.get() + 1);
            template.coolness.set(self.runtime().engine.initial_coolness());
        }
    }
}

/// The address of native code for a hot closure, from its start or from the loop at `start`; or `#f`.
#[primitive("%compile")]
fn compile(thread: &mut Thread, closure: Closure, start: Option<usize>) -> Result<Option<usize>> {
    let (runtime, template, start) =
        (thread.runtime(), closure.owned_template()?, start.map(|label| label as Label));
    // Another thread may have been first.
    let mut native = runtime.native.lock();
    if native.is_suspended {
        template.coolness.set(runtime.engine.initial_coolness());
        return Ok(None);
    }
    let known = match start {
        Some(_) => template
            .loop_entries
            .lock()
            .iter()
            .find(|(label, _)| Some(*label) == start)
            .map(|(_, entry)| *entry),
        None => Some(template.entry.get()).filter(|&entry| entry != Entry::interpreter()),
    };
    if let Some(entry) = known {
        return Ok(Some(entry.0));
    }
    let job =
        Job { closure: closure.value(), template, start, speculate: template.setbacks.get() < MAX_SETBACKS };
    let compiler = native.compiler.as_mut().filter(|_| runtime.engine != Engine::Interpreter);
    let Some(mut code) = compiler.and_then(|compiler| compiler.compile(thread, job)) else {
        template.coolness.set(u32::MAX);
        return Ok(None);
    };
    let entry = code.entry;
    thread.note_permanent(4 << 10);
    code.retained.push(template.value());
    runtime.tools.note_code(&template.procedure, &code);
    native.by_address.insert(entry.0, code);
    match start {
        Some(label) => template.loop_entries.lock().push((label, entry)),
        None => template.entry.set(entry),
    }
    Ok(Some(entry.0))
}
