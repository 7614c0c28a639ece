//! Classes, generic functions and methods, as definitions and calls of the runtime's.
//!
//! These are not macros for two reasons: a method defines its generic function only if its name means none yet,
//! and `next-method` is bound without being written as a parameter.

use crate::bytecode::Home;
use crate::error::Result;
use crate::expand::{Binding, Builder, Expansion, Special, Use, identifier};
use crate::syntax::Shape;
use crate::{Datum, Syntax};

/// The primitives that take methods, which then hold in every library. A method for any other built-in procedure
/// goes to a new generic function of the same name. The operators come first.
#[rustfmt::skip]
pub const EXTENSIBLE: &[&str] = &[
    "+", "-", "*", "/", "=", "<", ">", "<=", ">=",
    "abs", "acos", "asin", "atan", "ceiling", "cos", "exact", "exp", "expt", "floor", "inexact", "log", "magnitude",
    "max", "min", "modulo", "negative?", "positive?", "quotient", "remainder", "round", "sin", "sqrt", "tan",
    "truncate", "zero?",
    "display", "equal?", "setter", "write",
    "call-object", "compute-ancestors", "initialize", "lookup-method", "member-missing", "no-applicable-method",
    "no-next-method", "object-hash",
];

/// How many of those are operators.
pub const OPERATOR_COUNT: usize = 9;

/// The options of a slot whose values are names of generic functions.
const GENERIC_OPTIONS: [&str; 3] = ["accessor", "getter", "setter"];

impl Expansion<'_> {
    /// The forms that a `define-class`, `define-generic`, `define-accessor` or `define-method` stands for.
    pub(in crate::expand) fn generic_definitions(&mut self, form: Use) -> Result<Vec<Syntax>> {
        let builder = Builder(form.form);
        let is_explicit = matches!(form.special, Special::DefineGeneric | Special::DefineAccessor);
        let (mut forms, names) = (Vec::new(), generic_names(form.special, form.operands));
        for (position, &name) in names.iter().enumerate() {
            if !names[..position].iter().any(|earlier| earlier.as_identifier() == name.as_identifier()) {
                forms.extend(self.generic_definition(builder, name, is_explicit)?);
            }
        }
        match form.special {
            Special::DefineClass => forms.push(class_definition(form)?),
            Special::DefineMethod => forms.push(method_addition(form)?),
            Special::DefineAccessor => {
                forms.push(builder.form("%setter-generic", form.exactly::<1>()?.clone()))
            }
            _ => _ = form.exactly::<1>()?,
        }
        Ok(forms)
    }

    /// What makes `name` a generic function, unless it can take methods as it is. The procedure that it meant
    /// before becomes the default, but not a function of libc, which nobody asked for.
    fn generic_definition(
        &mut self,
        builder: Builder,
        name: &Syntax,
        is_explicit: bool,
    ) -> Result<Option<Syntax>> {
        let written = identifier(name)?;
        let (binding, is_top_level) = (self.resolve(written), self.scopes.depth() == 0);
        self.world.use_binding(&binding);
        let environment = self.world.environment(self.environment);
        let (is_built_in, exists) = match (&binding, binding.global()) {
            (_, Some(global)) if global.home == Home::Primitive => {
                (EXTENSIBLE.contains(&global.name.as_str()), false)
            }
            (_, Some(global)) => (false, matches!(global.home, Home::Environment(_))),
            (Binding::Late { own, .. }, _) => (
                own.name.as_str().starts_with('.'),
                !is_top_level && environment.foreseen.contains(&own.name),
            ),
            (other, _) => (false, matches!(other, Binding::Local(_))),
        };
        if is_built_in || exists && !is_explicit {
            return Ok(None);
        }
        let previous = match binding.global() {
            // An internal definition hides its name from its own value.
            Some(global) if !is_top_level && matches!(global.home, Home::Primitive | Home::BuiltIn) => {
                Some(builder.identifier(global.name.clone()))
            }
            Some(_) if is_top_level => Some(name.clone()),
            _ => None,
        };
        let previous = previous.map(|previous| builder.form("lambda", [builder.list([]), previous]));
        // A macro that adds a method to a name that nothing binds means the name that its user sees.
        let defined = match binding {
            Binding::Late { own, .. }
                if is_top_level && !is_explicit && own == environment.own(own.name.clone()) =>
            {
                builder.node(Shape::Identifier(own.name.into()))
            }
            _ => name.clone(),
        };
        let operands = std::iter::once(builder.form("quote", [name.clone()])).chain(previous);
        Ok(Some(builder.form("define", [defined, builder.form("%define-generic", operands)])))
    }
}

/// The generic functions that a form gives methods to or defines. It passes over whatever is malformed.
pub(in crate::expand) fn generic_names(special: Special, operands: &[Syntax]) -> Vec<&Syntax> {
    match (special, operands) {
        (Special::DefineGeneric | Special::DefineAccessor, [name]) => vec![name],
        (Special::DefineMethod, [header, ..]) => {
            Vec::from_iter(header.spine().0.first().map(|target| getter_of(target).unwrap_or(target)))
        }
        (Special::DefineClass, [_, _, items @ ..]) => {
            let slots = items.iter().take_while(|item| keyword(item).is_none());
            let options = slots.flat_map(|slot| slot.spine().0.windows(2));
            let is_generic =
                |option: &&[Syntax]| keyword(&option[0]).is_some_and(|key| GENERIC_OPTIONS.contains(&key));
            options.filter(is_generic).map(|option| &option[1]).collect()
        }
        _ => Vec::new(),
    }
}

/// The `name` of `(setter name)`.
fn getter_of(target: &Syntax) -> Option<&Syntax> {
    match target.as_list()? {
        [head, name] if head.as_word() == Some("setter") => Some(name),
        _ => None,
    }
}

fn keyword(form: &Syntax) -> Option<&str> {
    if let Datum::Keyword(name) = form.as_atom()? { Some(name.as_str()) } else { None }
}

/// The call that a `define-method` comes to once its generic function exists.
pub(in crate::expand) fn method_addition(form: Use) -> Result<Syntax> {
    let (builder, (header, body)) = (Builder(form.form), form.first_and_rest()?);
    let ([target, required @ ..], rest) = header.spine() else { return Err(form.malformed()) };
    let name = getter_of(target).unwrap_or(target);
    let generic =
        getter_of(target).map_or(target.clone(), |name| builder.form("%setter-generic", [name.clone()]));
    let method = method(form, identifier(name)?.name.as_str(), required, rest, body)?;
    Ok(builder.form("add-method!", [generic, method]))
}

/// What a `method` form stands for.
pub(in crate::expand) fn method_expression(form: Use) -> Result<Syntax> {
    let (parameters, body) = form.first_and_rest()?;
    let (required, rest) = parameters.spine();
    method(form, Special::Method.name(), required, rest, body)
}

/// A method that does not mention `next-method` is a plain procedure. One that does is a procedure that makes that
/// from the next method and the type of the first argument.
fn method(
    form: Use,
    name: &str,
    required: &[Syntax],
    rest: Option<&Syntax>,
    body: &[Syntax],
) -> Result<Syntax> {
    let builder = Builder(form.form);
    let (mut variables, mut specializers) = (Vec::new(), Vec::new());
    for parameter in required {
        let (variable, specializer) = match parameter.as_list() {
            None => (parameter, builder.identifier("<top>")),
            // As the argument of `c-type`, a name means what it does in this scope's headers.
            Some([variable, ty]) if ty.as_string().is_some() => {
                (variable, Builder(ty).form("c-type", [ty.clone()]))
            }
            Some([variable, ty]) => (variable, ty.clone()),
            Some(_) => return Err(form.special.malformed(parameter)),
        };
        variables.push(variable.clone());
        specializers.push(specializer);
    }
    let (next, mut mentions, mut body) = (builder.identifier("next"), Vec::new(), body.to_vec());
    body.iter().for_each(|part| find_next_method(part, &mut mentions));
    if !mentions.is_empty() {
        let (head, arguments) = (rest.map(|_| builder.identifier("apply")), builder.identifier("arguments"));
        let same =
            builder.list(head.into_iter().chain([next.clone()]).chain(variables.iter().chain(rest).cloned()));
        let other = builder.form("apply", [next.clone(), arguments.clone()]);
        let call = builder
            .form("case-lambda", [builder.list([builder.list([]), same]), builder.list([arguments, other])]);
        let bindings = mentions.iter().map(|mention| builder.list([mention.clone(), call.clone()]));
        body = vec![builder.form("let", std::iter::once(builder.list(bindings)).chain(body))];
    }
    // The binding gives the procedure its name in backtraces.
    let label = builder.identifier(name);
    let lambda = builder.form("lambda", std::iter::once(builder.dotted(&variables, rest)).chain(body));
    let mut procedure = builder.form("let", [builder.list([builder.list([label.clone(), lambda])]), label]);
    if !mentions.is_empty() {
        procedure = builder.form("lambda", [builder.list([next, builder.identifier("type")]), procedure]);
    }
    let [has_rest, is_maker] =
        [rest.is_some(), !mentions.is_empty()].map(|flag| builder.node(Shape::Atom(Datum::Boolean(flag))));
    Ok(builder.form("%make-method", [builder.form("list", specializers), has_rest, procedure, is_maker]))
}

/// Gathers the distinct identifiers that are spelled `next-method`, since macros may have brought in several.
fn find_next_method(form: &Syntax, found: &mut Vec<Syntax>) {
    if form.as_word() == Some("next-method") {
        if !found.iter().any(|earlier| earlier.would_capture(form)) {
            found.push(form.clone());
        }
    } else if let Shape::List(parts) | Shape::Vector(parts) | Shape::Dotted(parts, _) = form.shape() {
        parts.iter().for_each(|part| find_next_method(part, found));
    }
}

fn class_definition(form: Use) -> Result<Syntax> {
    let builder = Builder(form.form);
    let [name, parents, items @ ..] = form.operands else { return Err(form.malformed()) };
    identifier(name)?;
    let (slots, options) = items.split_at(items.iter().take_while(|item| keyword(item).is_none()).count());
    let slots = slots.iter().map(|slot| {
        let (name, options) = if slot.is_identifier() { (slot, &[][..]) } else { form.clause(slot)? };
        identifier(name)?;
        Ok(builder.form(
            "list",
            std::iter::once(builder.form("quote", [name.clone()])).chain(option_values(form, options)?),
        ))
    });
    let mut operands = vec![
        builder.form("list", form.list(parents)?.to_vec()),
        builder.form("list", slots.collect::<Result<Vec<_>>>()?),
    ];
    operands.extend(option_values(form, options)?);
    operands.extend([keyword_node(builder, "name"), builder.form("quote", [name.clone()])]);
    Ok(builder.form("define", [name.clone(), builder.form("make-class", operands)]))
}

/// The expressions for a list of keywords and values, in which `#:init-form` becomes `#:init-thunk`.
fn option_values(form: Use, options: &[Syntax]) -> Result<Vec<Syntax>> {
    let builder = Builder(form.form);
    let pairs = options.chunks(2).map(|option| match (keyword(&option[0]), option.get(1)) {
        (Some("init-form"), Some(value)) => Ok([
            keyword_node(builder, "init-thunk"),
            builder.form("lambda", [builder.list([]), value.clone()]),
        ]),
        (Some(_), Some(value)) => Ok([option[0].clone(), value.clone()]),
        (Some(_), None) => Err(option[0].error(format!("{} needs a value", option[0]))),
        (None, _) => Err(form.special.malformed(&option[0])),
    });
    Ok(pairs.collect::<Result<Vec<_>>>()?.concat())
}

fn keyword_node(builder: Builder, name: &str) -> Syntax {
    builder.node(Shape::Atom(Datum::Keyword(name.into())))
}
