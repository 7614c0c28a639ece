//! The libraries that users have defined or loaded, and which of their bodies have been handed out.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Binding, Import};
use crate::Symbol;
use crate::bytecode::Procedure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct LibraryId(usize);

pub(crate) struct Library {
    pub exports: Arc<FxHashMap<Symbol, Binding>>,
    /// What it exports whole, of other libraries and of headers. Its own exports win over these.
    pub passed_on: Vec<Import>,
    /// Its code and the libraries that must run before that, until it is instantiated.
    pub pending: Option<(Arc<Procedure>, Vec<LibraryId>)>,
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
    pub fn add(&mut self, name: String, library: Library) {
        self.by_name.insert(name, LibraryId(self.all.len()));
        self.all.push(library);
    }

    pub fn find(&self, name: &str) -> Option<(LibraryId, &Library)> {
        self.by_name.get(name).map(|&id| (id, &self.all[id.0]))
    }

    /// Appends the bodies of `needed` that have not run, each after those that it needs in turn.
    pub fn instantiate(&mut self, needed: Vec<LibraryId>, bodies: &mut Vec<Arc<Procedure>>) {
        for id in needed {
            if let Some((body, needs)) = self.all[id.0].pending.take() {
                self.instantiate(needs, bodies);
                bodies.push(body);
            }
        }
    }
}
