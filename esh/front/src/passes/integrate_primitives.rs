//! Replaces calls of primitives with the operations that stand for them.
//!
//! Where the program may yet define the name, the call stays in one piece, as a provisional one. A call with a
//! number of arguments that no operation takes stays a call.

use crate::bytecode::{Binary, GlobalName, Home, Ternary, Unary};
use crate::tree::{Expression, Kind, Operation, Variable};

/// Whether operations can stand for some call of `global`.
pub(crate) fn is_integrated(global: &GlobalName) -> bool {
    (1..=3).any(|count| operations(global, count).is_some())
}

pub(super) fn run(expression: &mut Expression) {
    expression.walk(&mut |expression| {
        let (Kind::Call, [callee, arguments @ ..]) = (&expression.kind, &expression.parts[..]) else {
            return;
        };
        match &callee.kind {
            Kind::Global(callee) if let Some(steps) = operations(callee, arguments.len()) => {
                expression.rewrite(|mut call| nest(&steps, call.parts.split_off(1)));
            }
            Kind::Inherited { own, default } if let Some(steps) = operations(default, arguments.len()) => {
                expression.kind = Kind::Provisional(own.clone(), steps);
                expression.parts.remove(0);
            }
            _ => {}
        }
    });
}

/// What a call with `count` arguments comes to. Each operation after the first takes the result so far, and the next
/// argument if it is binary.
fn operations(callee: &GlobalName, count: usize) -> Option<Vec<Operation>> {
    let name = callee.name.as_str();
    let single = match count {
        1 => Unary::named(name).map(Operation::Unary),
        2 => Binary::named(name).map(Operation::Binary),
        3 => Ternary::named(name).map(Operation::Ternary),
        _ => None,
    };
    match (&callee.home, single) {
        (Home::Primitive, Some(operation)) => Some(vec![operation]),
        (Home::Primitive, None) if count > 2 => {
            Binary::named(name).filter(folds).map(|operation| vec![Operation::Binary(operation); count - 1])
        }
        (Home::Primitive | Home::BuiltIn, _) if count == 1 => pair_path(name),
        _ => None,
    }
}

fn folds(operation: &Binary) -> bool {
    use Binary::*;
    matches!(operation, Add | Subtract | Multiply | Divide | BitwiseAnd | BitwiseIor | BitwiseXor)
}

/// The steps of `cadr` and its kin.
fn pair_path(name: &str) -> Option<Vec<Operation>> {
    let letters =
        name.strip_prefix('c')?.strip_suffix('r').filter(|letters| matches!(letters.len(), 2..=4))?;
    let step = |letter| match letter {
        'a' => Some(Operation::Unary(Unary::Car)),
        'd' => Some(Operation::Unary(Unary::Cdr)),
        _ => None,
    };
    letters.chars().rev().map(step).collect()
}

/// Evaluates all arguments before the first operation, as a call would: that operation may fail, or run
/// a method with effects.
fn nest(steps: &[Operation], mut arguments: Vec<Expression>) -> Expression {
    let (mut variables, mut values) = (Vec::new(), Vec::new());
    if arguments.len() > steps[0].operand_count() {
        for argument in &mut arguments {
            if !matches!(argument.kind, Kind::Constant(_) | Kind::Local(_)) {
                let variable = Variable::temporary();
                values.push(std::mem::replace(argument, Expression::local(&variable)));
                variables.push(variable);
            }
        }
    }
    let (first, mut others) = (arguments.remove(0), arguments.into_iter());
    let apply = |so_far, &step: &Operation| {
        let operands = std::iter::once(so_far).chain(others.by_ref().take(step.operand_count() - 1));
        Kind::Operation(step).with(Vec::from_iter(operands))
    };
    Expression::bind(variables, values, steps.iter().fold(first, apply))
}
