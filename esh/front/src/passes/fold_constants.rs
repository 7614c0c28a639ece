//! Puts constants in place of the variables that are bound to them, and does what can then be done now.
//!
//! It computes only with small exact integers, whose arithmetic cannot fail and takes no methods.

use rustc_hash::FxHashMap;

use crate::bytecode::{Binary, Constant, Unary};
use crate::tree::{Expression, Kind, Operation, Variable, split_last};
use crate::{Datum, Number};

/// Whether a constant has no identity, so that it may be repeated.
pub(super) fn is_atom(constant: &Constant) -> bool {
    match constant {
        Constant::Datum(Datum::List(items)) => items.is_empty(),
        Constant::Datum(Datum::Boolean(_) | Datum::Char(_) | Datum::Symbol(_) | Datum::Keyword(_))
        | Constant::Unspecified => true,
        Constant::Datum(Datum::Number(Number::Real(real))) => {
            *real == 0.0 || (1e-70..1e70).contains(&real.abs())
        }
        _ => small_integer(constant).is_some(),
    }
}

fn small_integer(constant: &Constant) -> Option<i64> {
    let Constant::Datum(Datum::Number(Number::Integer(integer))) = constant else { return None };
    i32::try_from(integer).ok().map(i64::from)
}

pub(super) fn run(expression: &mut Expression) {
    visit(expression, &mut FxHashMap::default());
}

fn visit(expression: &mut Expression, known: &mut FxHashMap<Variable, Constant>) {
    match &mut expression.kind {
        Kind::Local(variable) if let Some(constant) = known.get(variable) => {
            expression.kind = Kind::Constant(constant.clone())
        }
        Kind::Let(variables) => {
            let variables = std::mem::take(variables);
            expression.rewrite(|form| bind(variables, form.parts, known));
        }
        _ => {
            expression.parts.iter_mut().for_each(|part| visit(part, known));
            simplify(expression);
        }
    }
}

fn bind(
    variables: Vec<Variable>,
    parts: Vec<Expression>,
    known: &mut FxHashMap<Variable, Constant>,
) -> Expression {
    let (values, mut body) = split_last(parts);
    let (mut kept_variables, mut kept_values) = (Vec::new(), Vec::new());
    for (variable, mut value) in variables.into_iter().zip(values) {
        visit(&mut value, known);
        match value.kind {
            Kind::Constant(constant) if is_atom(&constant) => _ = known.insert(variable, constant),
            _ => {
                kept_variables.push(variable);
                kept_values.push(value);
            }
        }
    }
    visit(&mut body, known);
    Expression::bind(kept_variables, kept_values, body)
}

fn simplify(expression: &mut Expression) {
    let constant = |position: usize| match &expression.parts[position].kind {
        Kind::Constant(constant) => Some(constant),
        _ => None,
    };
    let result = match expression.kind {
        Kind::If if let Some(test) = constant(0) => {
            let arm = if test.is_true() { 1 } else { 2 };
            return expression.rewrite(|mut form| form.parts.swap_remove(arm));
        }
        Kind::Operation(Operation::Unary(Unary::Not)) => {
            constant(0).map(|operand| Datum::Boolean(!operand.is_true()))
        }
        Kind::Operation(Operation::Binary(operation)) => {
            let [left, right] = [0, 1].map(|position| constant(position).and_then(small_integer));
            left.zip(right).and_then(|(left, right)| compute(operation, left, right))
        }
        _ => None,
    };
    result.into_iter().for_each(|datum| expression.rewrite(|_| Expression::literal(datum)));
}

/// No result overflows, since the operands have 32 bits.
fn compute(operation: Binary, left: i64, right: i64) -> Option<Datum> {
    let integer = |integer: i64| Datum::Number(Number::Integer(integer.into()));
    Some(match operation {
        Binary::Add => integer(left + right),
        Binary::Subtract => integer(left - right),
        Binary::Multiply => integer(left * right),
        Binary::Quotient => integer(left.checked_div(right)?),
        Binary::Remainder => integer(left.checked_rem(right)?),
        Binary::BitwiseAnd => integer(left & right),
        Binary::BitwiseIor => integer(left | right),
        Binary::BitwiseXor => integer(left ^ right),
        Binary::Equal | Binary::Eq | Binary::Eqv => Datum::Boolean(left == right),
        Binary::Less => Datum::Boolean(left < right),
        Binary::Greater => Datum::Boolean(left > right),
        Binary::LessOrEqual => Datum::Boolean(left <= right),
        Binary::GreaterOrEqual => Datum::Boolean(left >= right),
        _ => return None,
    })
}
