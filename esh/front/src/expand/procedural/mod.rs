//! Macros that are procedures: `syntax-case`.
//!
//! A transformer is compiled where it is defined, and the host runs it, with the expander's state on loan. Its
//! patterns and templates are those of `syntax-rules`, compiled into opaque constants that the running code
//! brings back to the expander. So hygiene works in the same way: a template marks what it introduces.

mod forms;
mod quasisyntax;
mod step;

use std::mem;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

pub(crate) use self::forms::PatternBinding;
pub(crate) use self::step::{CompiledPattern, CompiledTemplate, MacroStep};
use super::{Expansion, NODE_COST, located};
use crate::bytecode::{GlobalName, Home, Procedure};
use crate::error::Result;
use crate::tree::{Expression, Kind};
use crate::unit::Event;
use crate::world::{Origin, World};
use crate::{Datum, EnvironmentId, Error, ErrorKind, Expander, Host, Opaque, Syntax, passes};

/// A macro's procedure.
pub(crate) struct Transformer {
    /// What [`Transformer::code`] gives. One from a unit has not been evaluated until it is first used.
    pub procedure: OnceLock<Opaque>,
    pub code: Arc<Procedure>,
    /// The top level that it was written in.
    pub environment: EnvironmentId,
    /// Whether it also takes a `set!` of the macro's name.
    pub is_variable: bool,
}

impl Transformer {
    /// Whether a use may leave something behind for a later file's, which loading a cached expansion would not. If the library
    /// that is being expanded imports no other, the variables are its own, and are defined again when it runs.
    fn may_remember(&self, is_alone: bool) -> bool {
        fn reaches_variables(code: &Procedure) -> bool {
            has_variables(code) || code.procedures.iter().any(|inner| reaches_variables(inner))
        }
        self.code.procedures.iter().any(|inner| !inner.captures.is_empty())
            || if is_alone { has_variables(&self.code) } else { reaches_variables(&self.code) }
    }
}

fn has_variables(code: &Procedure) -> bool {
    code.globals.iter().any(|global| matches!(global.home, Home::Environment(_)))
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
        let code = compile(expression)?;
        // From a unit this code runs after the whole library, when those variables may have other values.
        self.record(|recorder| recorder.is_volatile |= has_variables(&code));
        let (procedure, is_variable) = self.run_transformer_code(form, steps, &code)?;
        Ok(Transformer { procedure: procedure.into(), code, environment: self.environment, is_variable })
    }

    /// The procedure that `code` gives after `steps`, and whether it takes `set!` forms.
    fn run_transformer_code(
        &mut self,
        form: &Syntax,
        steps: Vec<Expression>,
        code: &Arc<Procedure>,
    ) -> Result<(Opaque, bool)> {
        match &self.evaluate(form, steps, Some(code))? {
            Datum::List(parts)
                if let [Datum::Opaque(procedure), Datum::Boolean(is_variable)] = &parts[..] =>
            {
                Ok((procedure.clone(), *is_variable))
            }
            _ => Err(form.error("a macro needs `syntax-rules` or a procedure")),
        }
    }

    /// Rewrites `form`, which is a use of `transformer`.
    pub(super) fn transform(&mut self, transformer: &Transformer, form: &Syntax) -> Result<Syntax> {
        let environment = self.world.environment(self.environment);
        environment.is_referred_to |= environment.has_macros;
        let imports = &environment.imports;
        let is_alone = !imports.iter().any(|import| matches!(import.origin, Origin::Library(_)));
        self.record(|recorder| recorder.is_volatile |= transformer.may_remember(is_alone));
        if self.world.libraries.in_progress.is_empty() {
            let event = Event::Expansion(transformer.code.clone(), form.span().cloned());
            self.record(|recorder| recorder.events.push(event));
        }
        self.step(form, |this| {
            let steps = this.define_wanted()?;
            this.evaluate(form, steps, None)?;
            let procedure = match transformer.procedure.get() {
                Some(procedure) => procedure,
                None => {
                    let (procedure, _) = this.run_transformer_code(form, Vec::new(), &transformer.code)?;
                    transformer.procedure.get_or_init(|| procedure)
                }
            };
            let argument = form.to_syntax_object();
            let result = this.lend(form, |host, expander| host.call(expander, procedure, &argument))?;
            this.fuel.spend(NODE_COST * parts(&result), form)?;
            Ok(Syntax::from_datum_in(&result, None, form.span()))
        })
    }

    /// Runs `steps` and then `last`, after the libraries that have been imported: those must be whole before
    /// their procedures are called.
    fn evaluate(
        &mut self,
        form: &Syntax,
        steps: Vec<Expression>,
        last: Option<&Arc<Procedure>>,
    ) -> Result<Datum> {
        let steps = (!steps.is_empty()).then(|| compile(Expression::sequence(steps))).transpose()?;
        let mut procedures = self.world.take_prerequisites(self.environment);
        if procedures.is_empty() && steps.is_none() && last.is_none() {
            return Ok(Datum::Boolean(false));
        }
        procedures.extend(steps);
        procedures.push(last.map_or_else(|| compile(Expression::unspecified()), |last| Ok(last.clone()))?);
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
            if let Kind::Global(global) | Kind::Inherited { own: global, .. } | Kind::SetGlobal(global) =
                &part.kind
            {
                mentioned.push(global.clone());
            }
        });
        self.define_all_early(mentioned, steps)
    }

    /// The definitions that macros need, and that would have run since those were defined if this file were not
    /// being compiled ahead of time.
    fn define_wanted(&mut self) -> Result<Vec<Expression>> {
        let (mut due, mut steps) = (Vec::new(), Vec::new());
        self.record(|recorder| {
            due.extend(recorder.wanted.iter().filter(|global| recorder.unrun.contains_key(global)).cloned())
        });
        self.define_all_early(due, &mut steps).map(|()| steps)
    }

    fn define_all_early(&mut self, globals: Vec<GlobalName>, steps: &mut Vec<Expression>) -> Result<()> {
        for global in globals {
            let mut form = self.awaiting.remove(&global);
            // What a library has defined by now has not run in its source either.
            if self.world.libraries.in_progress.is_empty() {
                self.record(|recorder| {
                    recorder.wanted.insert(global.clone());
                    form = form.take().or(recorder.unrun.remove(&global));
                });
            }
            let Some(form) = form else { continue };
            let mut value = self.outside_scopes(&form)?.named(&global.name);
            self.define_early(&mut value, steps)?;
            steps.push(Kind::DefineGlobal(global).with([value]));
        }
        Ok(())
    }
}

fn compile(expression: Expression) -> Result<Arc<Procedure>> {
    passes::compile(expression, passes::Purpose::Speed, &mut |_, _| {}).map(Arc::new)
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
