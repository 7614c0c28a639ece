//! Replaces the calls of a small local procedure with its body, if that makes no call and no closure.
//!
//! So no backtrace loses more than its innermost frame. The native back end inlines larger procedures, and those that
//! are known only at run time.

use rustc_hash::FxHashMap;

use super::census::{Census, local_call};
use super::fold_constants::is_atom;
use crate::tree::{Expression, Kind, Variable};

/// The most nodes that a body may have: about twice as many as its call has instructions.
const MAX_NODES: usize = 12;

pub(super) fn run(expression: &mut Expression) {
    Inliner { census: Census::of(expression), procedures: FxHashMap::default() }.visit(expression);
}

struct Inliner {
    census: Census,
    /// The parameters and the body of each procedure that is being inlined.
    procedures: FxHashMap<Variable, (Vec<Variable>, Expression)>,
}

impl Inliner {
    fn visit(&mut self, expression: &mut Expression) {
        if let (Kind::Fix(variables), [procedure, body]) = (&expression.kind, &mut expression.parts[..]) {
            self.visit(procedure);
            let inlined = self.take(&variables[0], procedure);
            let is_inlined = inlined.is_some();
            self.procedures.extend(inlined.map(|inlined| (variables[0].clone(), inlined)));
            self.visit(body);
            if is_inlined {
                expression.rewrite(|fix| fix.parts.into_iter().next_back().expect("it has a body"));
            }
            return;
        }
        expression.parts.iter_mut().for_each(|part| self.visit(part));
        if let Some((parameters, body)) =
            local_call(expression).and_then(|(callee, _)| self.procedures.get(callee))
        {
            let variables = Vec::from_iter(parameters.iter().map(|_| Variable::temporary()));
            let renaming = parameters.iter().zip(&variables).collect();
            let body = copy(body, &renaming, &mut { MAX_NODES }).expect("it has been copied before");
            expression.rewrite(|mut call| Expression::bind(variables.clone(), call.parts.split_off(1), body));
        }
    }

    fn take(&self, variable: &Variable, procedure: &Expression) -> Option<(Vec<Variable>, Expression)> {
        let (Kind::Lambda(lambda), [body]) = (&procedure.kind, &procedure.parts[..]) else { return None };
        self.census.is_only_called(variable, |count| lambda.takes_exactly(count)).then_some(())?;
        let mut body = copy(body, &FxHashMap::default(), &mut { MAX_NODES })?;
        let mut is_late = false;
        body.walk(&mut |part| is_late |= matches!(part.kind, Kind::Late(_)));
        (!is_late || self.census.uses(variable).calls.len() <= 1).then_some(())?;
        Some((lambda.clauses[0].variables.clone(), body.at(procedure.span.as_ref())))
    }
}

/// A copy of an expression that binds nothing and calls nothing, unless it has more nodes than there is `room` for.
fn copy(
    expression: &Expression,
    renaming: &FxHashMap<&Variable, &Variable>,
    room: &mut usize,
) -> Option<Expression> {
    *room = room.checked_sub(1)?;
    let kind = match &expression.kind {
        Kind::Constant(constant) if is_atom(constant) => Kind::Constant(constant.clone()),
        Kind::Local(variable) => Kind::Local(renaming.get(variable).map_or(variable, |new| *new).clone()),
        Kind::Global(global) => Kind::Global(global.clone()),
        Kind::Late(global) => Kind::Late(global.clone()),
        Kind::Operation(operation) => Kind::Operation(*operation),
        Kind::Provisional(global, steps) => Kind::Provisional(global.clone(), steps.clone()),
        Kind::If => Kind::If,
        Kind::Or => Kind::Or,
        Kind::Sequence => Kind::Sequence,
        Kind::Unbox => Kind::Unbox,
        Kind::SetBox => Kind::SetBox,
        _ => return None,
    };
    let parts = expression.parts.iter().map(|part| copy(part, renaming, room)).collect::<Option<_>>()?;
    Some(Expression { kind, parts, span: expression.span.clone() })
}
