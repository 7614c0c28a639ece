//! What tools are made of: reports of errors, and the ways to stop, watch and look into a running program.
//!
//! Nothing here costs anything until it is used. The prompt and the debugger themselves are in the `esh` program.

mod backtrace;
mod frames;
mod hints;
mod interrupt;
mod layout;
mod listing;
mod names;
mod perf_map;
mod profile;
mod report;
mod sampler;
mod source;
mod symbols;
mod timing;
mod trace;
mod x86_64;

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use esh_front::Expander;
use parking_lot::Mutex;

pub use self::backtrace::{Frame, Run, fold};
pub use self::frames::{LiveFrame, Local, STEP, Step};
pub use self::hints::nearest;
pub(crate) use self::interrupt::is_interrupted;
pub use self::interrupt::take_interrupt;
pub use self::layout::lay_out;
pub use self::profile::{Language, Profile, Profiler, Routine};
pub use self::report::{Report, wants_colour};
pub(crate) use self::sampler::without_sampling;
pub use self::source::Written;
pub use self::symbols::{Symbols, library_at};
pub(crate) use self::x86_64::{MachineFrame, unwind};
use crate::condition::Condition;
use crate::object::Owned;
use crate::{Result, Thread, Value};

/// A tool that has a say in how a thread goes on. It may call Scheme, and leave by any error or escape.
pub trait Supervisor {
    /// Hears of each step of debuggable code that is interpreted.
    fn step(&self, thread: &mut Thread, step: &Step) -> Result<()>;

    /// Hears of each safe point at which the thread has been asked for attention, as by [`Thread::wake`].
    fn attend(&self, thread: &mut Thread) -> Result<()>;

    /// Hears of a fault in C, after [`crate::c::recover_from_faults`], and may give a continuation to escape to.
    /// It runs in the signal's handler, and so must not call Scheme.
    fn fault(&self, _: &mut Thread, _: Owned<Condition>) -> Option<Value> {
        None
    }
}

/// What a program can lend the tools, and a host that embeds esh is spared.
pub struct Equipment {
    /// Gives each instruction of some machine code as text, after its offset.
    pub disassemble: fn(&[u8]) -> Vec<(u32, String)>,
    /// Gives the library of bindings to import for a name.
    pub find_binding: fn(&str) -> Option<String>,
    /// Gives the header to include for a C name.
    pub find_header: fn(&str) -> Option<String>,
}

/// The switches of a runtime's tools.
#[derive(Default)]
pub struct Tools {
    /// What the program has lent them.
    pub equipment: OnceLock<Equipment>,
    perf_map: OnceLock<File>,
    traces_c: AtomicBool,
    traced: Mutex<Vec<trace::Traced>>,
}

impl Thread {
    /// Puts the thread under `supervisor` for good.
    pub fn supervise(&mut self, supervisor: &'static dyn Supervisor) {
        self.supervisor = Some(supervisor);
    }

    /// Does what the tools have left for a safe point.
    pub(crate) fn attend_to_tools(&mut self) -> Result<()> {
        self.take_owed_samples();
        self.supervisor.map_or(Ok(()), |supervisor| supervisor.attend(self))
    }

    /// Ends any wait of the thread's, and brings it to its supervisor. A signal handler may call this.
    pub fn wake(&self) {
        self.request_attention();
        self.presence.bell.ring();
    }

    /// Lets `work` ask the expander something, or change its settings.
    pub fn with_expander<T>(&self, work: impl FnOnce(&mut Expander) -> T) -> T {
        work(&mut self.runtime().expander.lock())
    }
}
