//! C++ on top of C. An object is a C pointer to a record that has a [`Class`], and every operation on it is a call of
//! a thunk, which is a C function.
//!
//! A [`Callee`] holds the overloads of a name. It ranks them by C++'s rules, leaves to the compiler what needs a
//! template, and remembers its choice for each list of argument types.

mod callee;
mod choice;
mod class;
mod convert;
mod direct;
mod enumerator;
mod instance;
mod invoke;
mod member;
mod object;
mod overload;
mod primitives;
mod rank;
mod request;
mod subclass;
mod text;
mod upcall;
mod verdict;

use std::fmt::{self, Write};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use self::callee::Callee;
pub use self::choice::{Key, Pass};
pub(super) use self::class::Extension;
pub use self::direct::{Direct, Outcome};
pub use self::enumerator::{enumeration_from, is_twin_of};
pub(super) use self::invoke::Storage;
pub use self::member::Method;
pub(super) use self::member::{dereferenced, inner_field, resolve, subscript, truth};
pub(super) use self::object::{assign, copy, load, new, new_array};
use self::overload::Group;
pub(super) use self::subclass::Subclass;
pub(super) use self::text::bytes_of;
use super::Address;
use super::module::Module;
use crate::dispatch::{CALL, PRINT};
use crate::{Thread, TypeId};

/// What a runtime keeps of C++.
#[derive(Default)]
pub(crate) struct State {
    groups: boxcar::Vec<Group>,
    callees: boxcar::Vec<Callee>,
    /// The callbacks that thunks raise exceptions and make upcalls by.
    hooks: OnceCell<[Address; 2]>,
    /// What the importer has answered, by the request and the imports that it was made in.
    pub(super) instances: Mutex<FxHashMap<(String, Vec<usize>), Answer>>,
}

type Answer = Result<&'static Module, String>;

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::CXX_FUNCTION, CALL, |thread, callee, arguments| {
        let callee: &Callee = callee.expect()?;
        callee.call(thread, arguments).map_err(|error| error.within(&callee.name))
    });
    thread.define_method(TypeId::CXX_FUNCTION, PRINT, |printer, value| {
        write!(printer, "#<c++-function {}>", value.to::<&Callee>().ok_or(fmt::Error)?.name)
    });
}
