//! Register bytecode: what the compiler makes, and what the interpreter and the native back end run.

mod disassemble;
mod flow;
mod instruction;
mod liveness;
mod operation;
mod procedure;
mod provisional;
mod spans;
mod verify;

pub use instruction::*;
pub use liveness::Liveness;
pub use operation::*;
pub use procedure::*;
pub use provisional::{Outcome, Provisional};
pub use spans::Spans;
pub use verify::Violation;
