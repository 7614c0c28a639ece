//! Turns a local procedure into a loop in the enclosing frame, where that cannot be told from calling it.
//!
//! That is so when the procedure is entered by one call, right where it is bound, and all its other
//! uses are tail calls from its own body. Inner loops are found first: their tails then belong to the
//! outer body, so that an inner loop may continue an outer one.

use rustc_hash::FxHashMap;

use super::bind_direct_calls::only_clause;
use super::census::local_call;
use crate::tree::{Expression, Kind, Variable, exactly};

pub(super) fn run(expression: &mut Expression) {
    // The walk meets every use of a variable before the form that binds it.
    let mut uses = FxHashMap::<Variable, usize>::default();
    expression.walk(&mut |expression| match (&expression.kind, &mut expression.parts[..]) {
        (Kind::Local(variable), _) => *uses.entry(variable.clone()).or_default() += 1,
        (Kind::Fix(variables), [procedure, entry]) => {
            let label = variables[0].clone();
            if is_loop(&label, procedure, entry, &uses) {
                expression.rewrite(|fix| make_loop(label, fix));
            }
        }
        _ => {}
    });
}

fn is_loop(
    label: &Variable,
    procedure: &mut Expression,
    entry: &Expression,
    uses: &FxHashMap<Variable, usize>,
) -> bool {
    let Some(count) = argument_count(entry, label) else { return false };
    if !matches!(&procedure.kind, Kind::Lambda(lambda) if lambda.takes_exactly(count)) {
        return false;
    }
    let mut calls = 1;
    visit_tail_calls(&mut procedure.parts[0], label, &mut |call| {
        calls += usize::from(argument_count(call, label) == Some(count));
    });
    calls == uses[label]
}

fn make_loop(label: Variable, fix: Expression) -> Expression {
    let [procedure, mut entry] = exactly(fix.parts);
    let (formals, mut body) = only_clause(procedure);
    visit_tail_calls(&mut body, &label, &mut |call| {
        call.kind = Kind::Continue(label.clone());
        call.parts.remove(0);
    });
    Kind::Loop { label, variables: formals.variables }.around(entry.parts.split_off(1), body)
}

/// How many arguments `expression` has, if it is a call of `callee`.
fn argument_count(expression: &Expression, callee: &Variable) -> Option<usize> {
    local_call(expression).filter(|(variable, _)| *variable == callee).map(|(_, count)| count)
}

pub(super) fn visit_tail_calls(
    expression: &mut Expression,
    callee: &Variable,
    visit: &mut impl FnMut(&mut Expression),
) {
    if argument_count(expression, callee).is_some() {
        visit(expression);
    }
    expression.tails().iter_mut().for_each(|tail| visit_tail_calls(tail, callee, visit));
}
