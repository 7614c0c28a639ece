//! Which built-in procedures the methods that code adds may change.

use rustc_hash::FxHashSet;

use super::Knowledge;
use super::survey::Surveyor;
use super::value::Value;
use crate::EXTENSIBLE;
use crate::bytecode::{GlobalName, Home};

/// The procedure that adds a method to its first argument.
pub const EXTENDING: &str = "add-method!";

/// Built-in procedures that may call each other's methods.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Arithmetic,
    Equality,
    Printing,
    Setters,
    /// Those that any dispatch may call.
    Dispatch,
}

/// The family of a built-in procedure, unless it calls no method or only serves classes and C's members.
fn family(name: &str) -> Option<Family> {
    match name {
        "%equal-hash" | "%match-datum?" | "assoc" | "equal?" | "member" | "object-hash" => {
            Some(Family::Equality)
        }
        "display" | "format" | "write" | "write-shared" | "write-simple" => Some(Family::Printing),
        "setter" => Some(Family::Setters),
        "call-object" | "lookup-method" | "no-applicable-method" | "no-next-method" => Some(Family::Dispatch),
        "compute-ancestors" | "initialize" | "member-missing" => None,
        _ => EXTENSIBLE.contains(&name).then_some(Family::Arithmetic),
    }
}

impl Knowledge {
    /// Whether the built-in procedure `name` may call a method that the code so far adds.
    pub(super) fn may_have_methods(&self, name: &str, surveyor: &mut Surveyor) -> bool {
        let Some(own) = family(name) else { return false };
        self.extended.iter().any(|target| {
            let extended =
                target.clone().map_or(Some(Family::Dispatch), |target| self.family_of(target, surveyor));
            extended.is_some_and(|extended| extended == own || extended == Family::Dispatch)
        })
    }

    /// The family of the procedure that `global` holds. One that cannot be told counts for all.
    fn family_of(&self, mut global: GlobalName, surveyor: &mut Surveyor) -> Option<Family> {
        let mut seen = FxHashSet::default();
        while !self.unsteady.contains(&global) && seen.insert(global.clone()) {
            let next = match (&global.home, self.definitions.get(&global)) {
                (Home::Primitive | Home::BuiltIn, _) => return family(global.name.as_str()),
                (Home::Accessor, _) => return None,
                _ if self.generics.contains(&global) => return None,
                (_, Some(alias)) if alias.value == Value::Alias => alias.mentions.variables.first().cloned(),
                (_, Some(_)) => None,
                (_, None) => surveyor.inherited(&global),
            };
            let Some(next) = next else { break };
            global = next;
        }
        Some(Family::Dispatch)
    }
}
