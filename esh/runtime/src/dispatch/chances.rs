//! Counts the points at which a built-in procedure looks for a program's method, whether or not there is one.
//!
//! By these [`MethodChances`] the expander tells what may be compiled ahead of time. Each is on a path that searches
//! methods or raises an error anyway.

use std::cell::Cell;

use esh_front::unit::MethodChances;

use super::extension::Extensible;
use crate::{Thread, TypeId};

/// The counts of one thread.
#[derive(Default)]
pub(crate) struct ChanceCounts {
    ordinary: Cell<u64>,
    unusual: Cell<u64>,
}

impl TypeId {
    /// Whether a value of a built-in type can be of this one, or of one that inherits from it.
    #[inline]
    fn has_built_in_values(self) -> bool {
        self <= Self::WIDE && self != Self::OBJECT && self != Self::C_POINTER
    }
}

impl Thread {
    /// How many chances it has come to.
    pub(crate) fn method_chances(&self) -> MethodChances {
        MethodChances { ordinary: self.chances.ordinary.get(), unusual: self.chances.unusual.get() }
    }

    #[inline]
    pub(crate) fn note_unusual_chance(&self) {
        self.chances.unusual.update(|count| count + 1);
    }

    /// Notes that a value of this type is printed, or asked whether it is a procedure.
    #[inline]
    pub(crate) fn note_chance_for(&self, id: TypeId) {
        let counted = if id.has_built_in_values() { &self.chances.ordinary } else { &self.chances.unusual };
        counted.update(|count| count + 1);
    }

    /// Whether a method prints values of some built-in type, or makes them callable.
    pub(crate) fn has_ordinary_methods(&self) -> bool {
        [Extensible::DISPLAY, Extensible::WRITE, Extensible::CALL_OBJECT]
            .into_iter()
            .filter_map(|primitive| self.extension(primitive))
            .flat_map(|generic| generic.each_method())
            .any(|method| method.types().next().is_none_or(TypeId::has_built_in_values))
    }
}
