//! Gives each use of a macro that declares `static` variables its own.
//!
//! Each place that names such a macro binds the name anew, and each binding claims code that no other runs: the first
//! gets the glue's own, and the later ones a library that is loaded again for them. A binding keeps to the one function
//! that it has claimed. No library is unloaded, since C may hold the address of its variables.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use esh_front::Opaque;
use esh_front::bytecode::{GlobalName, Home};
use esh_glue::Reload;
use esh_macros::primitive;
use libloading::os::unix::{Library, RTLD_LOCAL};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, Module, code};
use crate::c::Interned;
use crate::object::Owned;
use crate::{Error, Result, Runtime, Thread, Value};

/// How many libraries a process may load for uses. Each takes up to five of the 65,530 mappings that Linux allows by
/// default, and the heap and the threads need the rest.
const MOST_LIBRARIES: usize = 4096;

/// What a module keeps for the uses of its macros.
#[derive(Default)]
pub(super) struct Uses {
    macros: OnceCell<Vec<String>>,
    /// The symbols in the glue's own code that a use has.
    claimed: Mutex<FxHashSet<String>>,
    libraries: boxcar::Vec<ManuallyDrop<Library>>,
    /// Each site is kept, so that no other gets its address. A value is pinned.
    bindings: boxcar::Vec<(Opaque, Binding)>,
    by_site: Mutex<FxHashMap<usize, &'static Binding>>,
}

impl Runtime {
    /// Whether `name` is a macro of this import that declares `static` variables.
    pub(crate) fn has_statics(&self, id: u32, name: &str) -> bool {
        self.module(id).has_statics(name)
    }
}

impl Module {
    pub(in crate::c) fn has_statics(&self, name: &str) -> bool {
        let macros = self.uses.macros.get_or_init(|| self.glue().statics().unwrap_or_default().macros);
        macros.iter().any(|own| own == name)
    }

    /// A copy of its code in which `symbol` has not been used.
    pub(super) fn claim_code(&self, symbol: &str) -> std::result::Result<&Library, String> {
        let own = self.code()?;
        if self.uses.claimed.lock().insert(symbol.to_owned()) {
            return Ok(own);
        }
        let image = match self.glue().statics().map_err(|error| error.to_string())?.reload {
            Reload::Code => self.glue().code().map_err(|error| error.to_string())?.library,
            Reload::Library(image) => image,
            Reload::Impossible => {
                return Err(
                    "a second use needs static variables of its own, but its header's cannot be shared \
                            with a second copy of its code; use it in one procedure, and call that"
                        .to_owned(),
                );
            }
        };
        count_library()?;
        let library = code::load(&self.lend()?.stamp(image, self.is_cxx()), RTLD_LOCAL)
            .map_err(|error| format!("cannot load the compiled code of its glue again: {error}"))?;
        Ok(&self.uses.libraries[self.uses.libraries.push(library)])
    }
}

/// Counts one more library for a use, unless the process has all that it may.
fn count_library() -> std::result::Result<(), String> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if COUNT.fetch_add(1, Ordering::Relaxed) < MOST_LIBRARIES {
        return Ok(());
    }
    Err(format!(
        "each further use of a macro with static variables loads code, and this process has reached the limit of \
         {MOST_LIBRARIES}; use it in one procedure, and call that"
    ))
}

/// Why a use that has called `first` cannot go on with other arguments.
pub(in crate::c) fn split_state(first: &str) -> String {
    format!(
        "this use of the macro has static variables and was compiled as {first}, so it takes no other types; \
         give its arguments one type each, as with (c-by-value (c-new TYPE x)) or c-cast, or write another use"
    )
}

/// The value of the variable that `site` names, as that one place in the source has it.
#[primitive("%macro-use")]
fn macro_use(thread: &mut Thread, site: Value) -> Result<Value> {
    let opaque: Owned<Opaque> = site.expect()?;
    let name = opaque.get::<GlobalName>().ok_or_else(|| Error::wrong_type("a variable", site))?;
    let (runtime, global) = (thread.runtime(), thread.runtime().globals.get(name));
    let (id, name) = match thread.meant_name(global) {
        GlobalName { home: Home::Foreign(id), name } if runtime.has_statics(*id, name.as_str()) => {
            (*id, name)
        }
        _ => return thread.global_value(global),
    };
    let (uses, address) = (&runtime.module(id).uses, Arc::as_ptr(&opaque.0).addr());
    let known = uses.by_site.lock().get(&address).copied();
    let binding = match known {
        Some(binding) => binding,
        None => {
            let (site, binding) = (Opaque::clone(&opaque), thread.foreign_binding(id, name.as_str())?);
            if let Binding::Value(value) = binding {
                runtime.pin(value);
            }
            let (_, binding) = Interned::keep(&uses.bindings, (site, binding)).get();
            *uses.by_site.lock().entry(address).or_insert(binding)
        }
    };
    match binding {
        Binding::Value(value) => Ok(*value),
        Binding::Variable(variable) => variable.get(thread),
    }
}
