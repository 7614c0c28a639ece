//! Lets an enumerator of C++ choose among overloads by its type, where the source shows that an argument is one: it is
//! a name of C++'s, a call or a field, or a variable that is bound to one of those and never assigned.
//!
//! Its value is a plain integer, so the call asks the runtime for one that has the type, which the runtime gives only
//! if the callee turns out to be C++'s. No other call is touched.

use super::{EXTENSIBLE, Expansion, OPERATOR_COUNT};
use crate::bytecode::{GlobalName, Home};
use crate::tree::{Expression, Kind, Target, Variable};
use crate::world::Origin;
use crate::{Datum, ENUMERATOR_MARK, EnumeratorSource};

/// The primitives that may call C++ for their first argument.
const RECEIVER_TAKERS: [&str; 4] = ["c++-new", "c++-super", "c-new", "c-ref"];

/// What the source shows of a value that may be an enumerator.
#[derive(Clone)]
pub(super) enum Known {
    /// This global is its twin.
    Constant(GlobalName),
    /// It was in a variable of C++'s, and this global is its type.
    Held(GlobalName),
    /// This function gave it, or this accessor for that receiver.
    Result(GlobalName, Option<Variable>),
    /// This local variable has its type.
    Typed(Variable),
}

/// The variables of a `let`, and their values.
type Bindings = (Vec<Variable>, Vec<Expression>);

impl Expansion<'_> {
    fn known(&mut self, expression: &Expression) -> Option<Known> {
        let global = match &expression.kind {
            Kind::Local(variable) => return self.known.get(variable).cloned(),
            Kind::Call => return self.known_result(expression),
            kind => kind.global()?,
        };
        if let Some(twin) = self.world.environment(self.environment).enumerators.get(global) {
            return Some(Known::Constant(twin.clone()));
        }
        let GlobalName { home: home @ Home::Foreign(module), name } = self.origin(global)? else {
            return None;
        };
        let marked = || GlobalName { home, name: format!("{ENUMERATOR_MARK}{name}").as_str().into() };
        let mut is = |way| self.host.may_give_enumerator(module, name.as_str(), way);
        match is(EnumeratorSource::Constant) {
            true => Some(Known::Constant(marked())),
            false => is(EnumeratorSource::Variable).then(marked).map(Known::Held),
        }
    }

    /// Only this scope's own imports count for a member, or a compiled library would depend on what was loaded before it.
    fn known_result(&mut self, call: &Expression) -> Option<Known> {
        let callee = call.parts[0].kind.global()?;
        let GlobalName { home, name } = self.origin(callee)?;
        let mut gives = |module, way| self.host.may_give_enumerator(module, name.as_str(), way);
        match home {
            Home::Foreign(module) => {
                gives(module, EnumeratorSource::Function).then(|| Known::Result(callee.clone(), None))
            }
            Home::Accessor if call.parts.len() > 1 => {
                let mut imports = self.world.environment(self.environment).imports.iter();
                imports
                    .any(|import| matches!(&import.origin, Origin::Foreign(foreign) if gives(foreign.id, EnumeratorSource::Member)))
                    .then(|| Known::Result(callee.clone(), Some(Variable::temporary())))
            }
            _ => None,
        }
    }

    /// What gives the twin of a value, its type, or else `#f`.
    fn twin(&mut self, known: Known) -> Expression {
        match known {
            Known::Constant(marked) | Known::Held(marked) => Kind::Global(marked).with([]),
            Known::Typed(variable) => Expression::local(&variable),
            Known::Result(source, receiver) => {
                let receiver =
                    receiver.as_ref().map_or(Expression::literal(Datum::Boolean(false)), Expression::local);
                self.call_built_in("%result-enumeration", [Kind::Global(source).with([]), receiver])
            }
        }
    }

    /// Notes that the top level defines `globals` by `value`. Another top level is not told, as it would not be if this
    /// one came compiled.
    pub(super) fn note_definition(&mut self, globals: &[GlobalName], value: &Expression) {
        for global in globals {
            let (known, environment) = (self.known(value), self.world.environment(self.environment));
            match known {
                Some(Known::Constant(typed)) if !environment.assigned.contains(global.name.written()) => {
                    environment.enumerators.insert(global.clone(), typed)
                }
                _ => environment.enumerators.remove(global),
            };
        }
    }

    /// Notes what `expression` binds variables to, if it is a `let` or a body.
    pub(super) fn note_bindings(&mut self, expression: &mut Expression) {
        let mut position = 0;
        while position + 1 < expression.parts.len() {
            let variable = match &expression.kind {
                Kind::Let(variables) => Some(&variables[position]),
                Kind::Letrec(targets) if let Target::Variable(variable) = &targets[position] => {
                    Some(variable)
                }
                Kind::Letrec(_) => None,
                _ => return,
            };
            let variable = variable.filter(|variable| !self.assigned.contains(variable)).cloned();
            if matches!(expression.parts[position].kind, Kind::Lambda(_)) {
                self.local_procedures.extend(variable);
            } else if let Some(variable) = variable
                && let Some(mut known) = self.known(&expression.parts[position])
            {
                // The type is found at once, so that no closure has to keep the receiver.
                if let Some(receiver) = known.take_receiver(&mut expression.parts[position]) {
                    let ty = Variable::temporary();
                    insert_binding(expression, position, receiver);
                    position += 2;
                    insert_binding(expression, position, (ty.clone(), self.twin(known)));
                    known = Known::Typed(ty);
                }
                self.known.insert(variable, known);
            }
            position += 1;
        }
    }

    fn origin_of(&mut self, expression: &Expression) -> Option<GlobalName> {
        self.origin(expression.kind.global()?)
    }

    fn primitive_of(&mut self, expression: &Expression) -> Option<String> {
        let origin = self.origin_of(expression).filter(|origin| origin.home == Home::Primitive)?;
        Some(origin.name.as_str().to_owned())
    }

    /// Rewrites `call`, if it is one that has enumerators among its arguments.
    pub(super) fn type_enumerators(&mut self, call: &mut Expression) {
        let (Kind::Call, [callee, arguments @ ..]) = (&call.kind, &call.parts[..]) else { return };
        let mut typed: Vec<_> = arguments.iter().map(|argument| self.known(argument)).collect();
        // A named `let` has a `letrec` for its callee.
        if typed.iter().all(Option::is_none)
            || matches!(callee.kind, Kind::Letrec(_) | Kind::Lambda(_))
            || matches!(&callee.kind, Kind::Local(variable) if self.local_procedures.contains(variable))
        {
            return;
        }
        let is_store = matches!((&callee.kind, &callee.parts[..]), (Kind::Call, [head, _])
            if self.primitive_of(head).as_deref() == Some("setter"));
        let primitive = self.primitive_of(if is_store { &callee.parts[1] } else { callee });
        let is_operator =
            primitive.as_deref().is_some_and(|name| EXTENSIBLE[..OPERATOR_COUNT].contains(&name));
        let positions = match primitive.as_deref() {
            None => 0..arguments.len() - usize::from(is_store),
            Some(_) if is_operator && arguments.len() > 1 => 0..2,
            Some("c-ref") => 1..(arguments.len() - usize::from(is_store)).min(2),
            Some(name) if RECEIVER_TAKERS.contains(&name) => 1..arguments.len(),
            Some(_) => return,
        };
        typed
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| !positions.contains(index))
            .for_each(|(_, own)| *own = None);
        if typed.iter().any(Option::is_some) {
            call.rewrite(|call| self.typed_call(call, typed, is_store, is_operator));
        }
    }

    /// Binds the parts of `call` in order, and then calls with what the runtime makes of each enumerator.
    fn typed_call(
        &mut self,
        mut call: Expression,
        typed: Vec<Option<Known>>,
        is_store: bool,
        is_operator: bool,
    ) -> Expression {
        let mut bindings = Bindings::default();
        // An imported callee stays in its place, where the passes and the other guards know it.
        let callee = if is_store { &mut call.parts[0].parts[1] } else { &mut call.parts[0] };
        let imported = match callee.kind.global() {
            Some(global) if self.origin(global).is_some() => Ok(global.clone()),
            _ => Err(bind(&mut bindings, callee)),
        };
        let arguments = call.parts[1..].iter_mut().zip(&typed).map(|(argument, known)| {
            bindings.extend(known.as_ref().and_then(|known| known.take_receiver(argument)));
            bind(&mut bindings, argument)
        });
        let arguments: Vec<_> = arguments.collect();
        for (index, typed) in typed.into_iter().enumerate() {
            let Some(typed) = typed.map(|known| self.twin(known)) else { continue };
            let callee = imported.clone().map_or_else(Kind::Local, Kind::Global).with([]);
            let (value, other) = (&arguments[index], &arguments[if is_operator { 1 - index } else { 0 }]);
            let facts = [Expression::local(value), typed, callee, Expression::local(other)];
            let asked = self.call_built_in("%enumerator-for", facts).at(call.span.as_ref());
            // Arithmetic and comparisons with enumerators are common, and pay one type test.
            call.parts[index + 1] =
                if is_operator { self.if_integer(other, Expression::local(value), asked) } else { asked };
        }
        Expression::bind(bindings.0, bindings.1, call)
    }
}

impl Known {
    /// Has the call that this is known of take its receiver from a variable, and gives that with its value.
    fn take_receiver(&self, call: &mut Expression) -> Option<(Variable, Expression)> {
        let (Known::Result(_, Some(receiver)), Kind::Call) = (self, &call.kind) else { return None };
        Some((receiver.clone(), std::mem::replace(&mut call.parts[1], Expression::local(receiver))))
    }
}

/// Adds a binding to a `let` or a body.
fn insert_binding(expression: &mut Expression, position: usize, (variable, value): (Variable, Expression)) {
    match &mut expression.kind {
        Kind::Letrec(targets) => targets.insert(position, Target::Variable(variable)),
        Kind::Let(variables) => variables.insert(position, variable),
        _ => unreachable!("only those two bind variables here"),
    }
    expression.parts.insert(position, value);
}

/// Moves `part` into a new variable of `bindings`.
fn bind(bindings: &mut Bindings, part: &mut Expression) -> Variable {
    let variable = Variable::temporary();
    bindings.extend([(variable.clone(), std::mem::replace(part, Expression::local(&variable)))]);
    variable
}
