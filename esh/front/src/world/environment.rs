//! One top level: a script, a program, a REPL or the body of a library.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, Import, LibraryId};
use crate::Symbol;
use crate::bytecode::{GlobalName, Home};
use crate::syntax::Identifier;

pub(crate) struct Environment {
    home: Home,
    /// Whether it sees the built-in libraries and libc without importing them.
    pub is_open: bool,
    /// Its own variables and macros, which win over all that it imports.
    pub definitions: FxHashMap<Identifier, Binding>,
    /// The names that some `set!` may assign, and that therefore are not integrated.
    pub assigned: FxHashSet<Symbol>,
    /// Imported libraries, glue and headers. Later ones win.
    pub imports: Vec<Import>,
    /// The ids of the headers that it has included.
    pub headers: Vec<u32>,
    /// The libraries whose bodies must run before its code does.
    pub needs: Vec<LibraryId>,
}

impl Environment {
    pub fn new(home: Home, is_open: bool) -> Self {
        let (definitions, assigned) = Default::default();
        Self {
            home,
            is_open,
            definitions,
            assigned,
            imports: Vec::new(),
            headers: Vec::new(),
            needs: Vec::new(),
        }
    }

    /// Its own variable of this name.
    pub fn own(&self, name: Symbol) -> GlobalName {
        GlobalName { home: self.home.clone(), name }
    }

    /// Makes `identifier` one of its variables. One that a macro introduced gets a name that no other
    /// has, since it must not capture the user's.
    pub fn define(&mut self, identifier: &Identifier) -> GlobalName {
        let global = match self.definitions.get(identifier) {
            Some(Binding::Defined(global)) => return global.clone(),
            _ if identifier.mark.is_none() => self.own(identifier.name.clone()),
            _ => self.own(format!("{} #{}", identifier.name, self.definitions.len()).into()),
        };
        self.definitions.insert(identifier.clone(), Binding::Defined(global.clone()));
        global
    }

    /// The definitions that code can reach by name.
    pub fn unmarked_definitions(&self) -> Vec<(Symbol, Binding)> {
        let unmarked = self.definitions.iter().filter(|(identifier, _)| identifier.mark.is_none());
        unmarked.map(|(identifier, binding)| (identifier.name.clone(), binding.clone())).collect()
    }
}
