//! Puts off to run time the expansion of a file whose macros may have state.
//!
//! The rest of such a file is still expanded when it is compiled, but only as a *rehearsal*, to learn what it includes,
//! imports and exports. What fails then may do so only because the code above has not run, and is passed over.

use std::sync::Arc;

use crate::Syntax;
use crate::bytecode::Procedure;
use crate::error::Result;
use crate::expand::Expansion;
use crate::unit::{Doubt, Knowledge, Surveyor, is_computed};

impl Expansion<'_> {
    /// Defers the file if `judge` has a doubt about the macro that `form` uses or makes.
    pub(super) fn judge(
        &mut self,
        form: &Syntax,
        judge: impl FnOnce(&mut Knowledge, &mut Surveyor) -> Result<(), Doubt>,
    ) {
        if let Some(recorder) = self.recorder.as_deref_mut().filter(|recorder| recorder.deferral.is_none())
            && let Err(doubt) = judge(&mut recorder.knowledge, &mut Surveyor::new(self.world, self.host))
        {
            recorder.defer_for_macro(form.span(), &doubt);
        }
    }

    /// Judges a transformer where it is made, if that runs code. From a unit the code runs later, so the file's end must too.
    pub(super) fn judge_making(&mut self, form: &Syntax, code: &Arc<Procedure>) {
        if self.recorder.is_some() && is_computed(code, &mut Surveyor::new(self.world, self.host)) {
            self.judge(form, |knowledge, surveyor| knowledge.judge(code, surveyor));
            self.record(|recorder| recorder.computed.push((code.clone(), form.span().cloned())));
        }
    }

    /// Does `work`, which runs code of a macro, and defers the file if that has dealings outside the interpreter.
    pub(super) fn watching<T>(&mut self, form: &Syntax, work: impl FnOnce(&mut Self) -> T) -> T {
        let contacts = |this: &mut Self| this.host.store().map(|store| store.outside_contacts());
        let (earlier, outcome) = (contacts(self), work(self));
        if contacts(self) != earlier {
            self.record(|recorder| recorder.defer_for_macro(form.span(), "uses a current port"));
        }
        outcome
    }

    /// Whether a failure of a macro's code is nobody's concern.
    pub(super) fn is_rehearsal(&self) -> bool {
        self.world.is_compiling && self.recorder.as_ref().is_some_and(|recorder| recorder.deferral.is_some())
    }

    /// `outcome`, or `None` for an error that is passed over.
    pub(in crate::expand) fn excused<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        match &self.recorder {
            Some(recorder) => recorder.excused(outcome),
            None => outcome.map(Some),
        }
    }
}
