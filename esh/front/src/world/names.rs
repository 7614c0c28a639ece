//! What tools ask about names: which ones a top level has, what one means, and where another could come from.

use super::{Binding, EnvironmentId, Filter, Import, Origin};
use crate::bytecode::{GlobalName, Home};
use crate::{Datum, Expander, Host, Syntax};

/// What a name means.
pub enum Explanation {
    /// A form that the expander knows, with the way to write it and what it does.
    Special { usage: String, documentation: &'static str },
    /// A macro, with its `syntax-rules` form unless it is a procedure.
    Macro(Option<Syntax>),
    /// This variable, whether it is the top level's own or inherited.
    Variable(GlobalName),
}

impl Import {
    /// All that it provides.
    fn names(&self) -> Vec<String> {
        let originals = match &self.origin {
            Origin::BuiltIn(exports) => exports.keys().map(String::from).collect(),
            Origin::Core => Vec::new(),
            Origin::Library(exports) => exports.keys().map(ToString::to_string).collect(),
            Origin::Foreign(foreign) => foreign.names.all(),
        };
        let renamed = |name: String, filter: &Filter| match filter {
            Filter::Prefix(prefix) => format!("{prefix}{name}"),
            Filter::Rename(pairs) => {
                pairs.iter().find(|(old, _)| old.as_str() == name).map_or(name, |(_, new)| new.to_string())
            }
            Filter::Only(_) | Filter::Except(_) => name,
        };
        let candidates = originals.into_iter().map(|name| self.filters.iter().fold(name, renamed));
        candidates.filter(|name| self.provides(name)).collect()
    }
}

impl Expander {
    /// The names that mean something at a top level, the nearest first. One that another hides is repeated.
    pub fn names(&mut self, id: EnvironmentId, host: &mut dyn Host) -> Vec<String> {
        let built_in = self.world.image.exports;
        let environment = self.world.environment(id);
        let mut names: Vec<_> =
            environment.unmarked_definitions().iter().map(|(name, _)| name.to_string()).collect();
        names.sort();
        names.extend(environment.imports.iter().rev().flat_map(Import::names));
        names.push("import".into());
        if environment.is_open {
            names.extend(built_in.keys().chain(["define-library"]).map(String::from));
            names.extend(host.libc().into_iter().flat_map(|libc| libc.names.all()));
        }
        names
    }

    /// What `name` means at a top level.
    pub fn explain(&mut self, id: EnvironmentId, name: &str, host: &mut dyn Host) -> Option<Explanation> {
        Some(match self.world.resolve(id, &name.into()) {
            Binding::Special(special) => {
                Explanation::Special { usage: special.usage(), documentation: special.documentation() }
            }
            Binding::Macro(rules) => Explanation::Macro(Some(rules.specification.clone())),
            Binding::Transformer(_) => Explanation::Macro(None),
            Binding::Late { .. } => Explanation::Variable(self.world.inherited(id, name, host)?.global),
            binding => Explanation::Variable(binding.global()?.clone()),
        })
    }

    /// The variables that have this name in the built-in libraries which are loaded.
    pub fn built_in_variables(&self, name: &str) -> Vec<GlobalName> {
        let libraries = self.world.libraries.iter();
        let built_in =
            libraries.filter(|library| self.world.image.has_source(&library.provenance.key.written()));
        let homes = built_in.map(|library| Home::Environment(library.environment.0)).chain([Home::BuiltIn]);
        homes.map(|home| GlobalName { home, name: name.into() }).collect()
    }

    /// The written names of the built-in libraries that export `name`.
    pub fn libraries_exporting(&self, name: &str) -> Vec<&'static str> {
        let is_name = |datum: &Datum| matches!(datum, Datum::Symbol(own) if own.as_str() == name);
        let is_export = |datum: &Datum| match datum {
            Datum::List(renaming) => renaming.last().is_some_and(is_name),
            plain => is_name(plain),
        };
        let image = self.world.image;
        let exports_it = |library: &&str| match (image.library(library), image.source(library)) {
            (Some(exports), _) => exports.get(name).is_some(),
            // The image keeps a library as `(define-library name (export ...) ...)`.
            (_, Some(Datum::List(parts))) => {
                matches!(parts.get(2), Some(Datum::List(exports)) if exports.iter().skip(1).any(is_export))
            }
            _ => false,
        };
        image.library_names().filter(exports_it).collect()
    }
}
