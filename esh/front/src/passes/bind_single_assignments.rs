//! Turns `(let ((f #f)) (set! f (lambda ...)) ...)` into a `letrec`, if that is the only assignment to `f`.
//!
//! Nothing runs between the binding and the assignment, so the first value is never seen. The variable then needs no
//! box, and its procedure is known to the later passes.

use super::census::Census;
use crate::tree::{Expression, Kind, Target, Variable, split_last};

pub(super) fn run(expression: &mut Expression) {
    let census = Census::of(expression);
    expression.walk(&mut |expression| {
        let (Kind::Let(variables), [values @ .., body]) = (&expression.kind, &expression.parts[..]) else {
            return;
        };
        let (Kind::Sequence, [effects @ .., _]) = (&body.kind, &body.parts[..]) else { return };
        let initialized = |step: &Expression| match (&step.kind, &step.parts[..]) {
            (Kind::SetLocal(variable), [Expression { kind: Kind::Lambda(_), .. }]) => {
                (census.uses(variable).assignments == 1 && variables.contains(variable))
                    .then(|| variable.clone())
            }
            _ => None,
        };
        let procedures = Vec::from_iter(effects.iter().map_while(initialized));
        if !procedures.is_empty() && values.iter().all(|value| matches!(value.kind, Kind::Constant(_))) {
            let variables = variables.clone();
            expression.rewrite(|form| rebind(variables, form.parts, procedures));
        }
    });
}

fn rebind(variables: Vec<Variable>, parts: Vec<Expression>, procedures: Vec<Variable>) -> Expression {
    let (values, mut body) = split_last(parts);
    let lambdas = body.parts.drain(..procedures.len()).flat_map(|assignment| assignment.parts).collect();
    let (others, values) =
        variables.into_iter().zip(values).filter(|(variable, _)| !procedures.contains(variable)).unzip();
    let targets = procedures.into_iter().map(Target::Variable).collect();
    Expression::bind(others, values, Kind::Letrec(targets).around(lambdas, Expression::sequence(body.parts)))
}
