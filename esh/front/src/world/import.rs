//! An import set, kept as written. A name is traced back through it when it is looked up, so importing
//! costs the same however many names a library or header has.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Binding;
use crate::image::Table;
use crate::{Foreign, Symbol};

#[derive(Clone)]
pub(crate) struct Import {
    pub origin: Origin,
    /// The innermost first.
    pub filters: Vec<Filter>,
}

/// Where imported names come from.
#[derive(Clone)]
pub(crate) enum Origin {
    /// Exported names, each with its name in the core library.
    BuiltIn(Table),
    /// The internal names of the core library.
    Core,
    Library(Arc<FxHashMap<Symbol, Binding>>),
    Foreign(Foreign),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Filter {
    Only(FxHashSet<Symbol>),
    Except(FxHashSet<Symbol>),
    Prefix(Symbol),
    /// Pairs of an old name and a new one.
    Rename(Vec<(Symbol, Symbol)>),
}

impl From<Origin> for Import {
    fn from(origin: Origin) -> Self {
        Self { origin, filters: Vec::new() }
    }
}

impl Import {
    /// What the origin would call the binding that this import calls `name`.
    pub fn original<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.filters.iter().rev().try_fold(name, |name, filter| match filter {
            Filter::Only(names) => names.contains(name).then_some(name),
            Filter::Except(names) => (!names.contains(name)).then_some(name),
            Filter::Prefix(prefix) => name.strip_prefix(prefix.as_str()),
            Filter::Rename(pairs) => match pairs.iter().find(|(_, new)| new.as_str() == name) {
                Some((old, _)) => Some(old.as_str()),
                None => pairs.iter().all(|(old, _)| old.as_str() != name).then_some(name),
            },
        })
    }

    pub fn provides(&self, name: &str) -> bool {
        self.original(name).is_some_and(|name| match &self.origin {
            Origin::BuiltIn(exports) => exports.get(name).is_some(),
            Origin::Core => super::is_internal(name),
            Origin::Library(exports) => exports.contains_key(name),
            Origin::Foreign(foreign) => foreign.names.contains(name),
        })
    }
}
