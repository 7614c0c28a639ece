//! Turns calls of `lambda` forms into bindings, so that they make no closure.
//!
//! `((lambda (x) body) value)` becomes a `let`, and `call-with-values` of two such forms a `receive`.
//! A call with the wrong number of arguments stays a call, and fails when it runs.

use super::box_assigned::assigned_variables;
use crate::bytecode::{GlobalName, Home};
use crate::tree::{Expression, Formals, Kind, exactly};

pub(super) fn run(expression: &mut Expression) {
    let assigned = assigned_variables(expression);
    expression.walk(&mut |expression| {
        if !matches!(expression.kind, Kind::Call) {
            return;
        }
        let kinds = |index: usize| expression.parts.get(index).map(|part| &part.kind);
        match (kinds(0), kinds(1), kinds(2), kinds(3)) {
            (Some(Kind::Lambda(lambda)), ..) if lambda.takes_exactly(expression.parts.len() - 1) => {
                expression.rewrite(|mut call| {
                    let (formals, body) = only_clause(call.parts.remove(0));
                    Expression::bind_together(formals.variables, call.parts, body, &assigned)
                });
            }
            (
                Some(Kind::Global(callee)),
                Some(Kind::Lambda(producer)),
                Some(Kind::Lambda(consumer)),
                None,
            ) if is_call_with_values(callee) && producer.takes_exactly(0) && consumer.clauses.len() == 1 => {
                expression.rewrite(bind_values);
            }
            _ => {}
        }
    });
}

fn is_call_with_values(global: &GlobalName) -> bool {
    matches!(global.home, Home::Primitive | Home::BuiltIn) && global.name.as_str() == "call-with-values"
}

fn bind_values(call: Expression) -> Expression {
    let [_, producer, consumer] = exactly(call.parts);
    let ((_, producer), (formals, body)) = (only_clause(producer), only_clause(consumer));
    Kind::Receive(formals).with([producer, body])
}

/// The parameters and the body of a lambda that has one clause.
pub(super) fn only_clause(expression: Expression) -> (Formals, Expression) {
    let Kind::Lambda(mut lambda) = expression.kind else { unreachable!("the caller has seen a lambda") };
    let [body] = exactly(expression.parts);
    (lambda.clauses.remove(0), body)
}
