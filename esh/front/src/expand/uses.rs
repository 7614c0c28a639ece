//! Gives each place that names a macro of C's with `static` variables an identity, by which the runtime gives it
//! variables of its own, as each expansion has in C.
//!
//! The identity is that of a constant which names the variable. So it lasts as long as the code does, however that was
//! compiled, and the name may still be defined anew.

use super::Expansion;
use crate::bytecode::Home;
use crate::tree::{Expression, Kind};
use crate::{Datum, Opaque};

impl Expansion<'_> {
    pub(super) fn names_stateful_macro(&mut self, expression: &Expression) -> bool {
        let Kind::Global(global) = &expression.kind else { return false };
        self.origin(global).is_some_and(|origin| {
            matches!(origin.home, Home::Foreign(module) if self.host.has_statics(module, origin.name.as_str()))
        })
    }

    /// Rewrites each such place in `expression`.
    pub(super) fn separate_uses(&mut self, expression: &mut Expression) {
        expression.walk(&mut |part| {
            if self.names_stateful_macro(part)
                && let Some(global) = part.kind.global()
            {
                let site = Expression::literal(Datum::Opaque(Opaque::new(global.clone())));
                part.rewrite(|_| self.call_built_in("%macro-use", [site]));
            }
        });
    }
}
