//! Loads the shared libraries that a glue names. They are never closed: C may still hold their addresses, in
//! an exit handler or a thread.

use std::error::Error;
use std::mem::ManuallyDrop;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

/// The libraries, in the order of their names, which is also the order in which they override each other.
///
/// On a linker's command line a library may rely on a later one without saying where that is, or that it
/// does. The loader takes one at a time, so one that fails is tried again after each that succeeds.
pub(super) fn load(names: &[String]) -> Result<Vec<ManuallyDrop<Library>>, String> {
    let mut attempts: Vec<_> = Vec::new();
    for name in names {
        attempts.push(open(name));
        let mut has_progressed = attempts.last().is_some_and(Result::is_ok);
        while std::mem::take(&mut has_progressed) {
            for (attempt, name) in attempts.iter_mut().zip(names).filter(|(attempt, _)| attempt.is_err()) {
                *attempt = open(name);
                has_progressed |= attempt.is_ok();
            }
        }
    }
    // A later failure may be the cause of an earlier one.
    attempts.iter().rev().try_for_each(|attempt| attempt.as_ref().map(drop).map_err(String::clone))?;
    attempts.into_iter().collect()
}

fn open(name: &str) -> Result<ManuallyDrop<Library>, String> {
    // SAFETY: running a library's initializers is what the program asked for by importing it.
    let library = unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_GLOBAL) };
    library.map(ManuallyDrop::new).map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        format!("cannot load {name}; build it, or install the package that provides it ({cause})")
    })
}
