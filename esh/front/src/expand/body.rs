//! Expands bodies and top levels, where definitions may stand.
//!
//! A first sweep expands only the heads of forms, to bind every name that they define. A second
//! expands the rest, so that code may refer to what is defined below it.

use super::expression::syntax_error;
use super::forms::{parameters, record_definitions};
use super::{Binding, Builder, Expansion, Special, Use, identifier};
use crate::bytecode::GlobalName;
use crate::error::Result;
use crate::tree::{Expression, Formals, Kind, Target, Variable};
use crate::{Symbol, Syntax};

/// What the first sweep leaves for the second. A `Place` is a local or a global variable.
struct Step<Place> {
    defines: Defines<Place>,
    value: Syntax,
    form: Syntax,
}

enum Defines<Place> {
    Variable(Place, Symbol),
    Values(Formals<Place>),
    /// A macro of the top level that was one already.
    Anew {
        name: Syntax,
        old: Binding,
        new: Binding,
    },
    Nothing,
}

/// A definition of the top level that a macro may need before its turn.
#[derive(Clone)]
pub(super) struct Awaited {
    /// Its variables, if it is a `define-values`.
    formals: Option<Formals<GlobalName>>,
    value: Syntax,
}

/// Binds a name that a definition introduces.
type Definer<'a, Place> = fn(&mut Expansion<'a>, &Syntax) -> Result<Place>;

impl<'a> Expansion<'a> {
    /// Expands the forms of a top level, to one expression for each that has anything to evaluate.
    pub fn top_level(&mut self, forms: &[Syntax]) -> Result<Vec<Expression>> {
        self.fuel.grant(forms);
        let mut steps = Vec::new();
        let define: Definer<_> =
            |this, name| Ok(this.world.environment(this.environment).define(identifier(name)?));
        self.sweep(forms, define, &mut steps)?;
        let definitions = steps.iter().filter_map(|step| match &step.defines {
            Defines::Variable(global, _) => Some((global, &step.value)),
            _ => None,
        });
        let declared = self.apply_declarations(definitions);
        self.excused(declared)?;
        steps.iter().for_each(|step| self.integrations.except_assigned(&step.value));
        // A macro that is redefined among these forms keeps its old meaning for those above.
        for step in steps.iter().rev() {
            if let Defines::Anew { name, old, .. } = &step.defines {
                self.bind(name, old.clone())?;
            }
        }
        steps.into_iter().filter_map(|step| self.top_level_step(step).transpose()).collect()
    }

    fn top_level_step(
        &mut self,
        Step { defines, value, form }: Step<GlobalName>,
    ) -> Result<Option<Expression>> {
        let globals = match &defines {
            Defines::Variable(global, _) => std::slice::from_ref(global),
            Defines::Values(formals) => &formals.variables[..],
            Defines::Anew { name, new, .. } => return self.bind(name, new.clone()).map(|()| None),
            Defines::Nothing => &[],
        };
        // A definition is out of reach of the macros in its own value, but those further down may need it.
        let unrun: Vec<_> = globals.iter().filter_map(|global| self.awaiting.remove_entry(global)).collect();
        let mut value = self.expression(&value)?;
        self.awaiting.extend(unrun);
        self.note_definition(globals, &value);
        self.guard_tests(&mut value, false);
        let expression = match defines {
            Defines::Variable(global, name) => Kind::DefineGlobal(global).with([value.named(&name)]),
            Defines::Values(formals) => Expression::spread(formals, value, Kind::DefineGlobal),
            Defines::Anew { .. } | Defines::Nothing => value,
        };
        Ok(Some(expression.at(form.span())))
    }

    /// Expands the body of `owner` in a scope of its own, as a `letrec*`.
    pub(super) fn body(&mut self, owner: Use, forms: &[Syntax]) -> Result<Expression> {
        self.scoped(|this| {
            this.scopes.open();
            let mut steps = Vec::new();
            this.sweep(forms, Self::bind_variable, &mut steps)?;
            if !steps.last().is_some_and(|last| matches!(last.defines, Defines::Nothing)) {
                return Err(owner.form.error("a body must end with an expression"));
            }
            let (mut targets, mut values) = (Vec::new(), Vec::new());
            for Step { defines, value, .. } in steps {
                let value = this.expression(&value)?;
                let (target, value) = match defines {
                    Defines::Variable(variable, name) => (Target::Variable(variable), value.named(&name)),
                    Defines::Values(formals) => (Target::Values(formals), value),
                    Defines::Anew { .. } | Defines::Nothing => (Target::Nowhere, value),
                };
                targets.push(target);
                values.push(value);
            }
            while targets.pop_if(|last| matches!(last, Target::Nowhere)).is_some() {}
            let result = Expression::sequence(values.split_off(targets.len()));
            Ok(if targets.is_empty() { result } else { Kind::Letrec(targets).around(values, result) })
        })
    }

    /// Binds `name` to a new variable in the innermost scope.
    pub(super) fn bind_variable(&mut self, name: &Syntax) -> Result<Variable> {
        let variable = Variable::new(identifier(name)?.name.clone());
        self.bind(name, Binding::Local(variable.clone()))?;
        Ok(variable)
    }

    /// Binds `name` in the innermost scope, or at the top level if none is open.
    pub(super) fn bind(&mut self, name: &Syntax, binding: Binding) -> Result<()> {
        let identifier = identifier(name)?;
        if self.scopes.depth() == 0 {
            self.world.environment(self.environment).bind(identifier.clone(), binding);
        } else if !self.scopes.bind(identifier, binding) {
            return Err(name.error(format!("`{name}` is bound twice in this scope")));
        }
        Ok(())
    }

    fn sweep<Place>(
        &mut self,
        forms: &[Syntax],
        define: Definer<'a, Place>,
        steps: &mut Vec<Step<Place>>,
    ) -> Result<()> {
        for form in forms {
            if let Err(error) = self.sweep_form(form, define, steps) {
                steps.push(Step {
                    defines: Defines::Nothing,
                    value: self.stand_in(form, error)?,
                    form: form.clone(),
                });
            }
        }
        Ok(())
    }

    fn sweep_form<Place>(
        &mut self,
        form: &Syntax,
        define: Definer<'a, Place>,
        steps: &mut Vec<Step<Place>>,
    ) -> Result<()> {
        let (form, special) = self.expand_head(form)?;
        let is_taken = match special {
            Some(special) => self.sweep_special(Use::new(special, &form)?, define, steps)?,
            None => false,
        };
        if !is_taken {
            steps.push(Step { defines: Defines::Nothing, value: form.clone(), form });
        }
        Ok(())
    }

    /// Takes `form` unless it is an expression, and tells whether it did.
    fn sweep_special<Place>(
        &mut self,
        form: Use,
        define: Definer<'a, Place>,
        steps: &mut Vec<Step<Place>>,
    ) -> Result<bool> {
        let is_top_level = self.scopes.depth() == 0;
        match form.special {
            Special::Begin | Special::Include | Special::IncludeCi | Special::CondExpand => {
                let forms = self.spliced(form)?;
                self.nested(form.form, |this| this.sweep(&forms, define, steps))?;
            }
            Special::Define | Special::DefineStar => {
                let (name, value) = uncurried(form)?;
                let defined = identifier(&name)?;
                let defines = Defines::Variable(define(self, &name)?, defined.name.clone());
                if is_top_level && let Binding::Defined(global) = self.resolve(defined) {
                    self.awaiting.insert(global, Awaited { formals: None, value: value.clone() });
                }
                steps.push(Step { defines, value, form: form.form.clone() });
            }
            Special::DefineValues => {
                let [formals, value] = form.exactly()?;
                let defines = Defines::Values(parameters(formals, |name| define(self, name))?);
                if is_top_level {
                    self.await_values(formals, value)?;
                }
                steps.push(Step { defines, value: value.clone(), form: form.form.clone() });
            }
            Special::DefineRecordType => self.sweep(&record_definitions(form)?, define, steps)?,
            Special::DefineClass
            | Special::DefineGeneric
            | Special::DefineAccessor
            | Special::DefineMethod => {
                let forms = self.generic_definitions(form)?;
                self.sweep(&forms, define, steps)?;
            }
            Special::DefineSyntax => {
                let (name, transformer) = uncurried(form)?;
                let binding = self.transformer(&transformer)?;
                if is_top_level
                    && !steps.is_empty()
                    && let Some(old @ (Binding::Macro(_) | Binding::Transformer(_))) =
                        self.world.environment(self.environment).definitions.get(identifier(&name)?).cloned()
                {
                    let defines = Defines::Anew { name: name.clone(), old, new: binding.clone() };
                    steps.push(Step { defines, value: transformer, form: form.form.clone() });
                }
                self.bind(&name, binding)?;
            }
            Special::SyntaxError => return Err(syntax_error(form)),
            Special::Import if is_top_level => self.import(form.operands)?,
            Special::DefineLibrary if is_top_level => self.define_library(form.form, false)?,
            Special::CInclude | Special::CInline | Special::CxxInclude | Special::CxxInline
                if is_top_level =>
            {
                self.c_include(form)?
            }
            Special::DefineCExport if is_top_level => {
                let definition = self.c_export(form)?;
                self.sweep(&[definition], define, steps)?;
            }
            Special::Declare => self.declare(form)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Notes that a macro can have the variables of a `define-values` before that has run.
    fn await_values(&mut self, names: &Syntax, value: &Syntax) -> Result<()> {
        let formals = parameters(names, |name| {
            Ok(self.resolve(identifier(name)?).global().expect("it has just been defined").clone())
        })?;
        let awaited = Awaited { formals: Some(formals.clone()), value: value.clone() };
        self.awaiting.extend(formals.variables.into_iter().map(|global| (global, awaited.clone())));
        Ok(())
    }

    /// Expands the definition of `global` ahead of its turn, if it has been met and has not run.
    pub(super) fn take_awaited(&mut self, global: &GlobalName) -> Result<Option<Expression>> {
        let Some(Awaited { formals, value }) = self.awaiting.remove(global) else { return Ok(None) };
        formals
            .iter()
            .flat_map(|formals| &formals.variables)
            .for_each(|other| _ = self.awaiting.remove(other));
        let value = self.outside_scopes(&value)?;
        Ok(Some(match formals {
            Some(formals) => Expression::spread(formals, value, Kind::DefineGlobal),
            None => Kind::DefineGlobal(global.clone()).with([value.named(&global.name)]),
        }))
    }
}

/// The name and value of a definition, with a `lambda` for each parameter list around the name.
fn uncurried(form: Use) -> Result<(Syntax, Syntax)> {
    let builder = Builder(form.form);
    let (mut target, body) = form.first_and_rest()?;
    let lambda = if form.special == Special::DefineStar { Special::LambdaStar } else { Special::Lambda };
    let mut body = body.to_vec();
    while let ([inner, required @ ..], rest) = target.spine() {
        body.insert(0, builder.dotted(required, rest));
        body = vec![builder.form(lambda.name(), body)];
        target = inner;
    }
    let [value] = body.try_into().map_err(|_| form.malformed())?;
    Ok((target.clone(), value))
}
