//! The glue that `ix -c` has put into this process, with the addresses that the linker gave its symbols.

use std::ffi::{CStr, c_char};
use std::slice;

use esh_glue::Glue;
use esh_runtime::c::publish_symbols;
use parking_lot::Mutex;

/// What such an object holds. Its symbols follow.
#[repr(C)]
struct Table {
    name: *const c_char,
    glue: *const u8,
    glue_bytes: usize,
    symbol_count: usize,
}

struct Linked {
    name: &'static CStr,
    glue: &'static [u8],
    /// Why its symbols could not be made known, if they could not.
    failure: Option<String>,
}

static LINKED: Mutex<Vec<Linked>> = Mutex::new(Vec::new());

/// The constructor of an object that `ix -c` has made.
#[unsafe(no_mangle)]
unsafe extern "C" fn esh_object_register_glue(table: *const Table) {
    super::object::keep_loaded(table.addr());
    // SAFETY: `ix -c` lays the table out so, and it now stays loaded.
    let (name, glue, symbols) = unsafe {
        let Table { name, glue, glue_bytes, symbol_count } = *table;
        let symbols = slice::from_raw_parts(table.add(1).cast::<[*const c_char; 2]>(), symbol_count);
        let symbols = symbols
            .iter()
            .filter_map(|&[name, address]| Some((CStr::from_ptr(name).to_str().ok()?, address.addr())));
        (CStr::from_ptr(name), slice::from_raw_parts(glue, glue_bytes), symbols.collect::<Vec<_>>())
    };
    let failure = publish_symbols(&symbols)
        .err()
        .map(|error| format!("cannot link the glue of ({}): {error}", name.to_string_lossy()));
    LINKED.lock().push(Linked { name, glue, failure });
}

/// The glue of the library `(name)`, if that is linked in.
pub(crate) fn linked_glue(name: &[String]) -> Option<Result<Glue, String>> {
    let ([name], all) = (name, LINKED.lock()) else { return None };
    let Linked { glue, failure, .. } = all.iter().find(|linked| linked.name.to_bytes() == name.as_bytes())?;
    Some(failure.clone().map_or_else(|| Glue::from_static(glue).map_err(|error| error.to_string()), Err))
}
