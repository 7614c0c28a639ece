//! The primitives of the language, one topic a module. Those for C are in [`crate::c`].

pub mod accessor;
pub(crate) mod arguments;
mod bytevector;
mod character;
mod control;
mod equivalence;
mod habits;
mod hash;
pub mod host_function;
mod list;
mod number;
pub mod options;
mod pair;
pub mod port;
pub(crate) mod process;
pub mod record;
mod reflection;
mod regexp;
mod string;
mod symbol;
mod vector;
mod weak;

pub(crate) use self::control::APPLY;
use crate::Thread;

pub(crate) fn install(thread: &mut Thread) {
    accessor::install(thread);
    control::install(thread);
    equivalence::install(thread);
    host_function::install(thread);
    port::install(thread);
    record::install(thread);
}
