//! Puts off to run time the expansion of a file whose macros may have state.

use std::sync::Arc;

use crate::Syntax;
use crate::bytecode::Procedure;
use crate::error::Result;
use crate::expand::Expansion;
use crate::unit::{Doubt, Knowledge, Surveyor, is_computed};

impl Expansion<'_> {
    /// Defers the file if `judge` has a doubt about the macro that `form` uses or makes, and else gives what that found.
    pub(super) fn judge<T>(
        &mut self,
        form: &Syntax,
        judge: impl FnOnce(&mut Knowledge, &mut Surveyor) -> Result<T, Doubt>,
    ) -> Option<T> {
        let recorder = self.recorder.as_deref_mut().filter(|recorder| recorder.deferral.is_none())?;
        let verdict = judge(&mut recorder.knowledge, &mut Surveyor::new(self.world, self.host));
        verdict.inspect_err(|doubt| recorder.defer_for_macro(form.span(), doubt)).ok()
    }

    /// Judges a transformer where it is made, if that runs code. From a unit the code runs later, so the file's end must too.
    pub(super) fn judge_making(&mut self, form: &Syntax, code: &Arc<Procedure>) {
        if self.recorder.is_some() && is_computed(code, &mut Surveyor::new(self.world, self.host)) {
            self.judge(form, |knowledge, surveyor| knowledge.judge(code, surveyor));
            self.record(|recorder| recorder.computed.push((code.clone(), form.span().cloned())));
        }
    }

    /// Does `work`, which runs code of a macro, and defers the file if that uses a current port which it has not bound.
    pub(super) fn watching<T>(&mut self, form: &Syntax, work: impl FnOnce(&mut Self) -> T) -> T {
        let uses = |this: &mut Self| this.host.store().map(|store| store.port_uses());
        let (earlier, outcome) = (uses(self), work(self));
        if uses(self) != earlier {
            self.record(|recorder| recorder.defer_for_macro(form.span(), "uses a current port"));
        }
        outcome
    }
}
