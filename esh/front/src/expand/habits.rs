//! Guards against two habits of C programmers that would be silently wrong in Scheme: using an integer from C
//! as a test, where 0 is true, and giving `case` the names of constants, which it takes for symbols.
//!
//! Only code that mentions a C name or a field is touched, and it pays one type test unless it has an integer.

use super::{Binding, Expansion};
use crate::bytecode::{GlobalName, Home};
use crate::tree::{Expression, Kind, Variable};
use crate::{Datum, EnvironmentId, Opaque, Syntax};

impl Expansion<'_> {
    /// Guards each call in `expression` that may give a C integer straight to a test.
    pub(super) fn guard_tests(&mut self, expression: &mut Expression, is_test: bool) {
        self.note_bindings(expression);
        self.type_enumerators(expression);
        let (count, tails) = (expression.parts.len(), expression.tails().len());
        let is_call = matches!(expression.kind, Kind::Call);
        let callee = is_call.then(|| expression.parts[0].kind.global().cloned()).flatten();
        let is_primitive =
            |global: &GlobalName, name: &str| global.home == Home::Primitive && global.name.as_str() == name;
        let tests_operands = matches!(expression.kind, Kind::If | Kind::Or)
            || callee.as_ref().is_some_and(|callee| is_primitive(callee, "not"));
        for (position, part) in expression.parts.iter_mut().enumerate() {
            self.guard_tests(part, if position < count - tails { tests_operands } else { is_test });
        }
        if let Some(callee) = callee.filter(|_| is_test)
            && let Some(origin) = self.origin(&callee)
            && (matches!(origin.home, Home::Foreign(_) | Home::Accessor) || is_primitive(&origin, "c-ref"))
        {
            expression.rewrite(|call| self.guarded_call(call, callee));
        }
    }

    fn guarded_call(&mut self, mut call: Expression, callee: GlobalName) -> Expression {
        let (receiver, result) = (Variable::temporary(), Variable::temporary());
        let first = call.parts.get_mut(1).map(|first| std::mem::replace(first, Expression::local(&receiver)));
        let facts = [Expression::local(&result), Kind::Global(callee).with([]), Expression::local(&receiver)];
        let check = self.call_built_in("%integer-as-test", facts);
        let choice = self.if_integer(&result, check, Expression::local(&result));
        Kind::Let(vec![receiver, result]).with([first.unwrap_or_else(Expression::unspecified), call, choice])
    }

    /// A test that is false, or raises an error if `key` is an integer and one of `labels` names a C constant.
    pub(super) fn guard_case(&mut self, key: &Variable, labels: &[&Syntax]) -> Option<Expression> {
        let mut facts = vec![Expression::local(key)];
        for label in labels.iter().filter_map(|label| label.as_identifier()) {
            if let Binding::Late { own: global, .. } | Binding::Imported(global) = self.resolve(label)
                && let Some(origin @ GlobalName { home: Home::Foreign(_), .. }) = self.origin(&global)
            {
                facts.push(Expression::literal(Datum::Opaque(Opaque::new(origin))));
            }
        }
        let check = (facts.len() > 1).then(|| self.call_built_in("%integer-in-case", facts))?;
        Some(self.if_integer(key, check, Expression::literal(Datum::Boolean(false))))
    }

    pub(super) fn if_integer(
        &mut self,
        variable: &Variable,
        consequent: Expression,
        alternative: Expression,
    ) -> Expression {
        Kind::If.with([
            self.call_built_in("exact-integer?", [Expression::local(variable)]),
            consequent,
            alternative,
        ])
    }

    /// What `global` stands for, unless its own top level defines it.
    pub(super) fn origin(&mut self, global: &GlobalName) -> Option<GlobalName> {
        let Home::Environment(number) = global.home else { return Some(global.clone()) };
        if self.world.environment(EnvironmentId(number)).definitions.contains_key(&global.name.clone().into())
        {
            return None;
        }
        self.world
            .inherited(EnvironmentId(number), global.name.as_str(), self.host)
            .map(|inherited| inherited.global)
    }
}
