//! The libraries that users have defined or loaded, and which of their bodies have run.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Binding, Import};
use crate::bytecode::Procedure;
use crate::unit::{Original, Provenance, Unit};
use crate::{EnvironmentId, Symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct LibraryId(usize);

pub(crate) struct Library {
    pub exports: Arc<FxHashMap<Symbol, Binding>>,
    /// What it exports whole, of other libraries and of headers. Its own exports win over these.
    pub passed_on: Vec<Import>,
    pub body: Body,
    /// The top level of its body.
    pub environment: EnvironmentId,
    pub provenance: Provenance,
}

/// The code of a library, and the libraries that must run before that.
pub(crate) struct Body {
    pub code: Arc<Procedure>,
    needs: Vec<LibraryId>,
}

impl Body {
    pub fn new(mut code: Arc<Procedure>, needs: Vec<LibraryId>) -> Self {
        Arc::make_mut(&mut code).has_run = Some(OnceLock::new());
        Self { code, needs }
    }
}

#[derive(Default)]
pub(crate) struct Libraries {
    all: Vec<Library>,
    /// The latest library of each written name.
    by_name: FxHashMap<String, LibraryId>,
    /// The written names of those being defined, the outermost first.
    pub in_progress: Vec<String>,
}

impl Libraries {
    /// Adds a library. One that is given no `name` is only for the compiled code that needs it.
    pub fn add(&mut self, name: Option<String>, library: Library) {
        self.by_name.extend(name.map(|name| (name, LibraryId(self.all.len()))));
        self.all.push(library);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Library> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Library> {
        self.all.iter_mut()
    }

    /// The latest library that is wanted, and is the one of its name if any such is.
    pub fn search(&self, is_wanted: impl Fn(&Library) -> bool) -> Option<(LibraryId, &Library)> {
        let latest = self.all.iter().rposition(&is_wanted)?;
        let named =
            self.find(&self.all[latest].provenance.key.written()).filter(|(_, library)| is_wanted(library));
        named.or(Some((LibraryId(latest), &self.all[latest])))
    }

    /// Gives the name of each library after the first `count` to an earlier copy of it, if there is one, so that
    /// compiled code and the library path lead to the same variables.
    pub fn prefer_earlier_copies(&mut self, count: usize) {
        let (earlier, later) = self.all.split_at(count);
        for (id, key) in (count..).zip(later.iter().map(|library| &library.provenance.key)) {
            if let Some(copy) = earlier.iter().position(|library| library.provenance.key == *key)
                && let Some(named) = self.by_name.get_mut(&key.written()).filter(|named| named.0 == id)
            {
                *named = LibraryId(copy);
            }
        }
    }

    /// Gives their names to the libraries that a carried copy of `original` has defined, and says whether there are any.
    /// Expanding such a text again would run its macros twice.
    pub fn name_deferred(&mut self, original: &Original) -> bool {
        let is_copy = |unit: &Unit| unit.original().digest == original.digest;
        let copies = self.all.iter().map(|library| &library.provenance).enumerate();
        let copies =
            copies.filter(|(_, copy)| copy.deferral.is_some() && copy.unit.as_ref().is_some_and(is_copy));
        let names = Vec::from_iter(copies.map(|(id, copy)| (copy.key.written(), LibraryId(id))));
        self.by_name.extend(names.iter().cloned());
        !names.is_empty()
    }

    /// What each name stands for now.
    pub fn names(&self) -> FxHashMap<String, LibraryId> {
        self.by_name.clone()
    }

    /// Makes `name` stand for what it does among `names`.
    pub fn restore_name(&mut self, name: &str, names: &FxHashMap<String, LibraryId>) {
        self.by_name.remove(name);
        self.by_name.extend(names.get(name).map(|&id| (name.to_owned(), id)));
    }

    pub fn find(&self, name: &str) -> Option<(LibraryId, &Library)> {
        self.by_name.get(name).map(|&id| (id, &self.all[id.0]))
    }

    /// Appends the bodies of `needed` that have not run, each after those that it needs in turn.
    pub fn instantiate(&self, needed: &[LibraryId], bodies: &mut Vec<Arc<Procedure>>) {
        for Body { code, needs } in needed.iter().map(|&id| &self[id].body) {
            if !code.is_finished() && !bodies.iter().any(|other| Arc::ptr_eq(other, code)) {
                self.instantiate(needs, bodies);
                bodies.push(code.clone());
            }
        }
    }
}

impl Index<LibraryId> for Libraries {
    type Output = Library;

    fn index(&self, id: LibraryId) -> &Library {
        &self.all[id.0]
    }
}
