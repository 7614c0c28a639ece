//! Procedures that C calls by name.
//!
//! A compiled object defines their symbols itself. In a process that is esh's own, they are also made known to the
//! dynamic linker as they are defined, so that C libraries can call a script that has not been compiled.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, mem};

use esh_front::bytecode::{GlobalName, Home};
use esh_macros::primitive;
use memmap2::MmapMut;
use parking_lot::Mutex;

use super::x86_64::jump_through;
use super::{Address, publish_symbols};
use crate::code::{Environment, Meaning};
use crate::object::Text;
use crate::{Error, ErrorKind, Result, Thread, Value};

/// Where each published symbol leads. The linker cannot take a symbol back, so a new definition changes this.
static TARGETS: Mutex<BTreeMap<String, &AtomicUsize>> = Mutex::new(BTreeMap::new());

fn publish(name: &str, address: Address) -> io::Result<()> {
    let mut targets = TARGETS.lock();
    if let Some(target) = targets.get(name) {
        target.store(address, Ordering::Release);
        return Ok(());
    }
    let target: &AtomicUsize = Box::leak(Box::new(address.into()));
    targets.insert(name.to_owned(), target);
    // Another thread may hold the linker's lock while it runs an object's definitions.
    drop(targets);
    let code = jump_through(target.as_ptr().addr());
    let mut memory = MmapMut::map_anon(code.len())?;
    memory.copy_from_slice(&code);
    let memory = mem::ManuallyDrop::new(memory.make_exec()?);
    publish_symbols(&[(name, memory.as_ptr().addr())])
}

/// Gives `callback`, which now lasts as long as the interpreter and is what C knows as `name`.
#[primitive("%c-export")]
fn c_export(thread: &mut Thread, name: Text, callback: Value) -> Result<Value> {
    let address =
        thread.c_address(callback).ok_or_else(|| Error::wrong_argument(1, "a callback", callback))?;
    thread.runtime().keep_forever(address);
    if thread.runtime().scans_c_memory {
        let name = name.as_str(thread)?.to_owned();
        crate::threads::blocking(|| publish(&name, address)).map_err(|error| {
            Error::system(ErrorKind::Limit, &format!("cannot give C the symbol {name}"), &error)
        })?;
    }
    Ok(callback)
}

impl Thread {
    /// The address that a top level has exported to C as `name`, once its `define-c-export` has run.
    pub fn c_export(&mut self, environment: Environment, name: &str) -> Option<Address> {
        let name = GlobalName { home: Home::Environment(environment.0.0), name: format!("c:{name}").into() };
        let Ok(Meaning::Value(value)) = self.resolve(self.runtime().globals.get(&name)) else { return None };
        self.c_address(value).filter(|&address| address != 0)
    }
}
