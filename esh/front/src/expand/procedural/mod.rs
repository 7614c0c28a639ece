//! Macros that are procedures: `syntax-case`.
//!
//! A transformer is compiled where it is defined, and the host runs it, with the expander's state on loan. Its
//! patterns and templates are those of `syntax-rules`, compiled into opaque constants that the running code
//! brings back to the expander. So hygiene works in the same way: a template marks what it introduces.

mod forms;
mod quasisyntax;
mod step;

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use self::forms::PatternBinding;
pub(crate) use self::step::MacroStep;
use super::{Expansion, NODE_COST, located};
use crate::bytecode::Procedure;
use crate::error::Result;
use crate::tree::{Expression, Kind};
use crate::world::World;
use crate::{Datum, Error, ErrorKind, Expander, Host, Opaque, Syntax, passes};

/// A macro's procedure.
pub(crate) struct Transformer {
    procedure: Opaque,
    /// Whether it also takes a `set!` of the macro's name.
    pub is_variable: bool,
}

impl Expansion<'_> {
    /// Evaluates `form`, which should give a procedure, or what `make-variable-transformer` made of one.
    pub(super) fn evaluate_transformer(&mut self, form: &Syntax) -> Result<Transformer> {
        let outer = mem::replace(&mut self.transformer_depth, self.scopes.depth());
        let expression = self.expression(form);
        self.transformer_depth = outer;
        let mut expression = self.call_built_in("%transformer", [expression?]).at(form.span());
        self.refuse_run_time_variables(&mut expression)?;

        let mut steps = Vec::new();
        self.define_early(&mut expression, &mut steps)?;
        steps.push(expression);
        let prerequisites = self.world.take_prerequisites(self.environment);
        match &self.evaluate(form, prerequisites, Expression::sequence(steps))? {
            Datum::List(parts)
                if let [Datum::Opaque(procedure), Datum::Boolean(is_variable)] = &parts[..] =>
            {
                Ok(Transformer { procedure: procedure.clone(), is_variable: *is_variable })
            }
            _ => Err(form.error("a macro needs `syntax-rules` or a procedure")),
        }
    }

    /// Rewrites `form`, which is a use of `transformer`.
    pub(super) fn transform(&mut self, transformer: &Transformer, form: &Syntax) -> Result<Syntax> {
        self.step(form, |this| {
            // The library that the macro came from must be whole before its procedures are called.
            let prerequisites = this.world.take_prerequisites(this.environment);
            if !prerequisites.is_empty() {
                this.evaluate(form, prerequisites, Expression::unspecified())?;
            }
            let argument = form.to_syntax_object();
            let result =
                this.lend(form, |host, expander| host.call(expander, &transformer.procedure, &argument))?;
            this.fuel.spend(NODE_COST * parts(&result), form)?;
            Ok(Syntax::from_datum_in(&result, None, form.span()))
        })
    }

    fn evaluate(
        &mut self,
        form: &Syntax,
        mut procedures: Vec<Arc<Procedure>>,
        last: Expression,
    ) -> Result<Datum> {
        procedures.push(Arc::new(passes::compile(last, passes::Purpose::Speed, &mut |_, _| {})?));
        self.lend(form, |host, expander| host.evaluate(expander, procedures))
    }

    /// Lets the host run code on behalf of `form`, which may ask what identifiers mean here, or use `eval`.
    fn lend<T>(
        &mut self,
        form: &Syntax,
        run: impl FnOnce(&mut dyn Host, &mut Expander) -> Result<T>,
    ) -> Result<T> {
        let step = MacroStep::new(form.clone(), self.site(), mem::take(&mut self.scopes));
        let mut expander = Expander { world: mem::replace(self.world, World::new(&[])), step };
        let result = run(self.host, &mut expander);
        (*self.world, self.scopes) = (expander.world, expander.step.scopes);
        result.map_err(located(form))
    }

    fn refuse_run_time_variables(&self, transformer: &mut Expression) -> Result<()> {
        let (outer, mut culprit): (FxHashSet<_>, _) = (self.scopes.variables().collect(), None);
        transformer.walk(&mut |part| match &part.kind {
            Kind::Local(variable) | Kind::SetLocal(variable) if outer.contains(variable) => {
                culprit.get_or_insert_with(|| (variable.name().cloned(), part.span.clone()));
            }
            _ => {}
        });
        let Some((name, span)) = culprit else { return Ok(()) };
        let name = name.map_or("a pattern variable".to_owned(), |name| format!("`{name}`"));
        let message =
            format!("a transformer cannot use {name}, which is local and has no value until the code runs");
        Err(Error::new(ErrorKind::Syntax, message, span.or_else(|| transformer.span.clone())))
    }

    /// Adds to `steps` the definitions that `user` needs and that have not run, since they are in the same
    /// library or `begin` as the macro. They run again in their turn.
    fn define_early(&mut self, user: &mut Expression, steps: &mut Vec<Expression>) -> Result<()> {
        let mut mentioned = Vec::new();
        user.walk(&mut |part| {
            if let Kind::Global(global) | Kind::SetGlobal(global) = &part.kind {
                mentioned.push(global.clone());
            }
        });
        for global in mentioned {
            let Some(form) = self.awaiting.remove(&global) else { continue };
            let local = (mem::take(&mut self.scopes), mem::take(&mut self.transformer_depth));
            let value = self.expression(&form);
            (self.scopes, self.transformer_depth) = local;
            let mut value = value?.named(&global.name);
            self.define_early(&mut value, steps)?;
            steps.push(Kind::DefineGlobal(global).with([value]));
        }
        Ok(())
    }
}

/// How much a transformer has made. A syntax object that it passed on counts as one part.
fn parts(datum: &Datum) -> u64 {
    match datum {
        Datum::List(items) | Datum::Vector(items) | Datum::Dotted(items, _) => {
            1 + items.iter().map(parts).sum::<u64>()
        }
        _ => 1,
    }
}
