//! Lets an enumerator of C++ choose among overloads by its type, where the source shows that an argument is one: it is
//! a name of C++'s, a call or a field, or a variable that is bound to one of those and never assigned.
//!
//! Its value is a plain integer, so the call asks the runtime for one that has the type, which the runtime gives only
//! if the callee turns out to be C++'s. No other call is touched.

use super::{EXTENSIBLE, Expansion, OPERATOR_COUNT};
use crate::bytecode::{GlobalName, Home};
use crate::tree::{Expression, Kind, Target, Variable};
use crate::{Datum, ENUMERATOR_MARK};

/// The primitives that may call C++ for their first argument.
const RECEIVER_TAKERS: [&str; 4] = ["c++-new", "c++-super", "c-new", "c-ref"];

/// What the source shows of a value.
#[derive(Clone)]
pub(super) enum Known {
    /// It may be an enumerator, whose type this global has.
    Named(GlobalName),
    /// It may be one that this function gave, or this accessor for that receiver.
    Result(GlobalName, Option<Variable>),
    /// It is a procedure of Scheme's.
    Procedure,
}

/// The variables of a `let`, and their values.
type Bindings = (Vec<Variable>, Vec<Expression>);

impl Expansion<'_> {
    fn known(&mut self, expression: &Expression) -> Option<Known> {
        let global = match &expression.kind {
            Kind::Local(variable) => return self.known.get(variable).cloned(),
            Kind::Lambda(_) => return Some(Known::Procedure),
            Kind::Call => {
                let callee = expression.parts[0].kind.global()?;
                let origin = self.origin(callee).filter(|origin| self.host.may_give_enumerator(origin))?;
                let receiver = (origin.home == Home::Accessor).then(Variable::temporary);
                let is_whole = receiver.is_none() || expression.parts.len() > 1;
                return is_whole.then(|| Known::Result(callee.clone(), receiver));
            }
            kind => kind.global()?,
        };
        if let Some(typed) = self.world.environment(self.environment).enumerators.get(global) {
            return Some(Known::Named(typed.clone()));
        }
        let GlobalName { home: home @ Home::Foreign(module), name } = self.origin(global)? else {
            return None;
        };
        let typed = || GlobalName { home, name: format!("{ENUMERATOR_MARK}{name}").as_str().into() };
        self.host.may_be_enumerator(module, name.as_str()).then(typed).map(Known::Named)
    }

    /// Notes that the top level defines `globals` by `value`. Another top level is not told, as it would not be if this
    /// one came compiled.
    pub(super) fn note_definition(&mut self, globals: &[GlobalName], value: &Expression) {
        for global in globals {
            let (known, environment) = (self.known(value), self.world.environment(self.environment));
            match known {
                Some(Known::Named(typed)) if !environment.assigned.contains(global.name.written()) => {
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
            if let Some(variable) = variable.filter(|variable| !self.assigned.contains(variable)).cloned()
                && let Some(known) = self.known(&expression.parts[position])
            {
                if let Some((receiver, value)) = known.take_receiver(&mut expression.parts[position]) {
                    match &mut expression.kind {
                        Kind::Letrec(targets) => targets.insert(position, Target::Variable(receiver)),
                        Kind::Let(variables) => variables.insert(position, receiver),
                        _ => unreachable!("only those two bind variables here"),
                    }
                    expression.parts.insert(position, value);
                    position += 1;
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
        let typed = |argument| self.known(argument).filter(|known| !matches!(known, Known::Procedure));
        let mut typed: Vec<_> = arguments.iter().map(typed).collect();
        // A named `let` has a `letrec` for its callee.
        if typed.iter().all(Option::is_none)
            || matches!(callee.kind, Kind::Letrec(_))
            || matches!(self.known(callee), Some(Known::Procedure))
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
            let typed = match typed {
                Some(Known::Named(typed)) => Kind::Global(typed).with([]),
                Some(Known::Result(source, receiver)) => {
                    let receiver = receiver
                        .as_ref()
                        .map_or(Expression::literal(Datum::Boolean(false)), Expression::local);
                    self.call_built_in("%result-enumeration", [Kind::Global(source).with([]), receiver])
                }
                _ => continue,
            };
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

/// Moves `part` into a new variable of `bindings`.
fn bind(bindings: &mut Bindings, part: &mut Expression) -> Variable {
    let variable = Variable::temporary();
    bindings.extend([(variable.clone(), std::mem::replace(part, Expression::local(&variable)))]);
    variable
}
