//! Expands a file that is carried as source, only to learn what it includes, imports and exports.
//!
//! What fails in such a *rehearsal* may do so only because the code above has not run. The smallest form that fails is
//! passed over and reported, so that the rest is still seen.

use std::sync::Arc;

use super::{Binding, Builder, Expansion, Special, Use};
use crate::bytecode::Procedure;
use crate::error::Result;
use crate::syntax::Shape;
use crate::{Datum, Error, Syntax};

/// What has gone wrong while a file is compiled, without ending that.
#[derive(Default)]
pub(crate) struct Setbacks {
    /// The errors that were passed over.
    pub errors: Vec<Error>,
    /// The bodies of libraries that failed, and are not run again.
    pub bodies: Vec<Arc<Procedure>>,
}

impl Expansion<'_> {
    /// Whether a failure of a macro's code is nobody's concern.
    pub(super) fn is_rehearsal(&self) -> bool {
        self.world.is_compiling && self.recorder.as_ref().is_some_and(|recorder| recorder.deferral.is_some())
    }

    /// `outcome`, or `None` for an error that is passed over.
    pub(super) fn excused<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match &self.recorder {
            Some(recorder) => recorder.excused(outcome, self.world),
            None => outcome.map(Some),
        }
    }

    /// Gives `error` back, unless it is excused: then the parts of `form`, which has failed with it, are only gleaned.
    #[cold]
    pub(super) fn pass_over(&mut self, form: &Syntax, error: Error) -> Result<()> {
        self.excused::<()>(Err(error))?;
        form.spine().0.iter().for_each(|part| self.glean(part));
        Ok(())
    }

    /// The same, with a form that stands in for `form` and has an unspecified value.
    pub(super) fn stand_in(&mut self, form: &Syntax, error: Error) -> Result<Syntax> {
        self.pass_over(form, error)?;
        let never = Builder(form).node(Shape::Atom(Datum::Boolean(false)));
        Ok(Builder(form).form(Special::If.name(), [never.clone(), never]))
    }

    /// Takes in what `form` seems to ask of the outside, though it could not be expanded. It may turn out to mean
    /// something else, so a failure counts for nothing.
    fn glean(&mut self, form: &Syntax) {
        let _ = self.nested(form, |this| {
            let inner = this.ask(form)?;
            inner.iter().for_each(|part| this.glean(part));
            Ok(())
        });
    }

    /// Does what `form` itself asks of the outside, and gives the forms in it that may ask more.
    fn ask(&mut self, form: &Syntax) -> Result<Vec<Syntax>> {
        use Special::*;
        let (items, is_top_level) = (form.spine().0, self.scopes.depth() == 0);
        let head = items.first().and_then(|head| head.as_identifier()).map(|head| self.resolve(head));
        if let Some(Binding::Special(special)) = head {
            let form = Use::new(special, form)?;
            match special {
                Include | IncludeCi | CondExpand => return self.spliced(form),
                Quote => return Ok(Vec::new()),
                Import if is_top_level => self.import(form.operands)?,
                CInclude | CInline | CxxInclude | CxxInline if is_top_level => self.c_include(form)?,
                DefineCExport if is_top_level => _ = self.c_export(form)?,
                _ => {}
            }
        }
        Ok(items.to_vec())
    }
}
