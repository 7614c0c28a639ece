//! Lets an enumerator of C++ that is written as an argument choose among overloads by its type.
//!
//! Its value is a plain integer, so the call asks the runtime for one that has the type, which the runtime gives only
//! if the callee turns out to be C++'s. No other call is touched.

use super::Expansion;
use crate::ENUMERATOR_MARK;
use crate::bytecode::{GlobalName, Home};
use crate::tree::{Expression, Kind, Variable};

/// The primitives that may call C++ for their first argument.
const RECEIVER_TAKERS: [&str; 4] = ["c++-new", "c++-super", "c-new", "c-ref"];
const OPERATORS: [&str; 9] = ["+", "-", "*", "/", "=", "<", ">", "<=", ">="];

impl Expansion<'_> {
    /// The name of what `argument` is to an overload, if it may be an enumerator.
    pub(super) fn typed_enumerator(&mut self, argument: &Expression) -> Option<GlobalName> {
        let origin = self.origin_of(argument)?;
        let Home::Foreign(module) = origin.home else { return None };
        let name = || format!("{ENUMERATOR_MARK}{}", origin.name.as_str()).as_str().into();
        self.host
            .may_be_enumerator(module, origin.name.as_str())
            .then(|| GlobalName { home: origin.home, name: name() })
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
        let mut typed: Vec<_> = arguments.iter().map(|argument| self.typed_enumerator(argument)).collect();
        if typed.iter().all(Option::is_none) || matches!(callee.kind, Kind::Lambda(_)) {
            return;
        }
        let is_store = matches!((&callee.kind, &callee.parts[..]), (Kind::Call, [head, _])
            if self.primitive_of(head).as_deref() == Some("setter"));
        let primitive = self.primitive_of(if is_store { &callee.parts[1] } else { callee });
        let is_operator = primitive.as_deref().is_some_and(|name| OPERATORS.contains(&name));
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
        typed: Vec<Option<GlobalName>>,
        is_store: bool,
        is_operator: bool,
    ) -> Expression {
        let (mut variables, mut values) = (Vec::new(), Vec::new());
        let mut bind = |part: &mut Expression| {
            let variable = Variable::temporary();
            values.push(std::mem::replace(part, Expression::local(&variable)));
            variables.push(variable.clone());
            variable
        };
        // An imported callee stays in its place, where the passes and the other guards know it.
        let callee = if is_store { &mut call.parts[0].parts[1] } else { &mut call.parts[0] };
        let imported = match callee.kind.global() {
            Some(global) if self.origin(global).is_some() => Ok(global.clone()),
            _ => Err(bind(callee)),
        };
        let arguments: Vec<_> = call.parts[1..].iter_mut().map(bind).collect();
        for (index, typed) in typed.into_iter().enumerate() {
            let Some(typed) = typed else { continue };
            let callee = imported.clone().map_or_else(Kind::Local, Kind::Global).with([]);
            let (value, other) = (&arguments[index], &arguments[if is_operator { 1 - index } else { 0 }]);
            let facts =
                [Expression::local(value), Kind::Global(typed).with([]), callee, Expression::local(other)];
            let asked = self.call_built_in("%enumerator-for", facts).at(call.span.as_ref());
            // Arithmetic and comparisons with enumerators are common, and pay one type test.
            call.parts[index + 1] =
                if is_operator { self.if_integer(other, Expression::local(value), asked) } else { asked };
        }
        Expression::bind(variables, values, call)
    }
}
