//! The local scopes around the form being expanded.
//!
//! They open and close as a stack, and a macro is only ever used inside the scope that defines it. So
//! the scopes that its definition saw are the outer so many of those now open, and a depth names them.
//! One table serves all scopes, which makes a lookup independent of their number.

use rustc_hash::FxHashMap;

use crate::syntax::{Identifier, Site};
use crate::tree::Variable;
use crate::world::{Binding, World};

#[derive(Default)]
pub(super) struct Scopes {
    /// The bindings of each identifier with their depths, the outermost first.
    bindings: FxHashMap<Identifier, Vec<(u32, Binding)>>,
    /// What each open scope binds.
    open: Vec<Vec<Identifier>>,
}

impl Scopes {
    /// How many are open: 0 at the top level.
    pub fn depth(&self) -> u32 {
        self.open.len() as u32
    }

    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close_to(&mut self, depth: u32) {
        for identifier in self.open.drain(depth as usize..).flatten() {
            self.bindings.get_mut(&identifier).and_then(Vec::pop);
        }
    }

    /// Binds `identifier` in the innermost scope, unless that binds it already.
    #[must_use]
    pub fn bind(&mut self, identifier: &Identifier, binding: Binding) -> bool {
        let depth = self.depth();
        let bindings = self.bindings.entry(identifier.clone()).or_default();
        let is_new = bindings.last().is_none_or(|(latest, _)| *latest < depth);
        if is_new {
            bindings.push((depth, binding));
            self.open.last_mut().expect("a scope is open").push(identifier.clone());
        }
        is_new
    }

    /// What `identifier` means at `site`.
    pub fn resolve(&self, world: &mut World, identifier: &Identifier, site: Site) -> Binding {
        if let Some(binding) = self.find(identifier, site.depth) {
            return binding.clone();
        }
        let Some(mark) = &identifier.mark else { return world.resolve(site.environment, &identifier.name) };
        match world.environment(site.environment).definitions.get(identifier) {
            Some(binding) => binding.clone(),
            None => self.resolve(
                world,
                &Identifier { name: identifier.name.clone(), mark: mark.inner() },
                mark.site(),
            ),
        }
    }

    /// Whether two identifiers, each at its site, have one meaning.
    pub fn are_same(&self, world: &mut World, identifiers: [(&Identifier, Site); 2]) -> bool {
        let [this, that] = identifiers.map(|(identifier, site)| self.resolve(world, identifier, site));
        let are_same = this.is_same(&that);
        if are_same || identifiers[0].0.name == identifiers[1].0.name {
            [this, that].iter().for_each(|binding| world.use_binding(binding));
        }
        are_same
    }

    /// The variables of all open scopes.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.bindings.values().flatten().filter_map(|(_, binding)| match binding {
            Binding::Local(variable) => Some(variable),
            Binding::Pattern(pattern) => Some(&pattern.matches),
            _ => None,
        })
    }

    /// The innermost binding of `identifier` in the outer `depth` scopes.
    pub fn find(&self, identifier: &Identifier, depth: u32) -> Option<&Binding> {
        let bindings = self.bindings.get(identifier)?;
        let visible = bindings.partition_point(|(bound_at, _)| *bound_at <= depth);
        bindings[..visible].last().map(|(_, binding)| binding)
    }
}
