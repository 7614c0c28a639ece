//! Puts each variable that is assigned in a box.
//!
//! After this pass no variable changes, so closures and continuations may copy them freely.

use rustc_hash::FxHashSet;

use crate::tree::{Expression, Kind, Variable};

/// The local variables that `expression` assigns.
pub(super) fn assigned_variables(expression: &mut Expression) -> FxHashSet<Variable> {
    let mut assigned = FxHashSet::default();
    expression.walk(&mut |expression| {
        if let Kind::SetLocal(variable) = &expression.kind {
            assigned.insert(variable.clone());
        }
    });
    assigned
}

pub(super) fn run(expression: &mut Expression) {
    let assigned = assigned_variables(expression);
    box_variables(expression, &assigned);
}

/// Boxes these variables, which must include all that are assigned.
pub(super) fn box_variables(expression: &mut Expression, assigned: &FxHashSet<Variable>) {
    expression.walk(&mut |expression| match &mut expression.kind {
        Kind::Local(variable) if assigned.contains(variable) => {
            expression.rewrite(|cell| Kind::Unbox.with([cell]));
        }
        Kind::SetLocal(variable) => {
            expression.parts.insert(0, Expression::local(variable));
            expression.kind = Kind::SetBox;
        }
        Kind::Let(variables) => {
            for (variable, value) in variables.iter().zip(&mut expression.parts) {
                if assigned.contains(variable) {
                    value.rewrite(|value| Kind::MakeBox.with([value]));
                }
            }
        }
        Kind::Lambda(lambda) => {
            for (formals, body) in lambda.clauses.iter_mut().zip(&mut expression.parts) {
                box_parameters(&mut formals.variables, body, assigned);
            }
        }
        Kind::Receive(formals) => box_parameters(&mut formals.variables, &mut expression.parts[1], assigned),
        Kind::Loop { variables, .. } => {
            let body = &mut expression.parts[variables.len()];
            box_parameters(variables, body, assigned);
        }
        _ => {}
    });
}

/// Has each assigned parameter arrive in a temporary, and starts `body` by boxing that.
fn box_parameters(parameters: &mut [Variable], body: &mut Expression, assigned: &FxHashSet<Variable>) {
    let (mut variables, mut boxes) = (Vec::new(), Vec::new());
    for parameter in parameters.iter_mut().filter(|parameter| assigned.contains(*parameter)) {
        variables.push(std::mem::replace(parameter, Variable::temporary()));
        boxes.push(Kind::MakeBox.with([Expression::local(parameter)]));
    }
    body.rewrite(|body| Expression::bind(variables, boxes, body));
}
