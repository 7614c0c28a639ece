//! Code as one runtime holds it: bytecode linked to its constants and variables, and the way there from
//! source.

mod datum;
mod evaluate;
mod global;
mod site;
mod template;

pub use self::evaluate::{Environment, Program};
pub use self::global::{GLOBAL_DEFINE, GLOBAL_REF, GLOBAL_SET, Global, Globals, State};
pub use self::site::{Site, Sites};
pub use self::template::{Feedback, Template};
