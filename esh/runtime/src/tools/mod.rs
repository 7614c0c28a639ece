//! What tools are made of: reports of errors, and the ways to stop, watch and look into a running program.
//!
//! Nothing here costs anything until it is used. The prompt and the debugger themselves are in the `esh` program.

mod backtrace;
mod frames;
mod perf_map;
mod report;
mod symbols;
mod x86_64;

use std::fs::File;
use std::sync::OnceLock;

use esh_front::Expander;

pub use self::backtrace::{Frame, Run, fold};
pub use self::frames::{LiveFrame, Local, STEP, Step};
pub use self::report::{Report, wants_colour};
pub use self::symbols::{Symbols, library_at};
pub(crate) use self::x86_64::MachineFrame;
use crate::{Result, Thread};

/// A tool that has a say in how a thread goes on. It may call Scheme, and leave by any error or escape.
pub trait Supervisor {
    /// Hears of each step of debuggable code that is interpreted.
    fn step(&self, thread: &mut Thread, step: &Step) -> Result<()>;

    /// Hears of each safe point at which the thread has been asked for attention, as by [`Thread::wake`].
    fn attend(&self, thread: &mut Thread) -> Result<()>;
}

/// The switches of a runtime's tools.
#[derive(Default)]
pub struct Tools {
    perf_map: OnceLock<File>,
}

impl Thread {
    /// Puts the thread under `supervisor` for good.
    pub fn supervise(&mut self, supervisor: &'static dyn Supervisor) {
        self.supervisor = Some(supervisor);
    }

    /// Ends any wait of the thread's, and brings it to its supervisor. A signal handler may call this.
    pub fn wake(&self) {
        self.request_attention();
        self.presence.waker.unpark();
    }

    /// Lets `work` ask the expander something, or change its settings.
    pub fn with_expander<T>(&self, work: impl FnOnce(&mut Expander) -> T) -> T {
        work(&mut self.runtime().expander.lock())
    }
}
