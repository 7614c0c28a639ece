//! The interpreter's arithmetic on fixnums and doubles. `None` means that the primitive must decide.

use std::cmp::Ordering;

use esh_front::bytecode::Binary;

use crate::code::Feedback;
use crate::{Thread, Value};

/// The result of `operation`, and the kinds of operand that it saw, as [`Feedback`] flags.
#[inline(always)]
pub(super) fn arithmetic(
    thread: &mut Thread,
    operation: Binary,
    left: Value,
    right: Value,
) -> Option<(Value, u8)> {
    if let (Some(left), Some(right)) = (left.as_fixnum(), right.as_fixnum()) {
        return Some((on_fixnums(operation, left, right)?, Feedback::LEFT_FIXNUM | Feedback::RIGHT_FIXNUM));
    }
    let (left, left_kind) = as_real(left, Feedback::LEFT_FIXNUM, Feedback::LEFT_FLONUM)?;
    let (right, right_kind) = as_real(right, Feedback::RIGHT_FIXNUM, Feedback::RIGHT_FLONUM)?;
    let result = match operation {
        Binary::Add => thread.real(left + right),
        Binary::Subtract => thread.real(left - right),
        Binary::Multiply => thread.real(left * right),
        Binary::Divide if right_kind == Feedback::RIGHT_FIXNUM && right == 0.0 => return None,
        Binary::Divide => thread.real(left / right),
        _ => compare(operation, left.partial_cmp(&right))?,
    };
    Some((result, left_kind | right_kind))
}

#[inline(always)]
pub(super) fn on_fixnums(operation: Binary, left: i64, right: i64) -> Option<Value> {
    // Two bits are spare, so only a product can overflow 64.
    Value::try_fixnum(match operation {
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::Multiply => left.checked_mul(right)?,
        Binary::Divide => return None,
        Binary::Quotient => left.checked_div(right)?,
        Binary::Remainder => left.checked_rem(right)?,
        Binary::Modulo => {
            let remainder = left.checked_rem(right)?;
            if remainder != 0 && (remainder ^ right) < 0 { remainder + right } else { remainder }
        }
        Binary::BitwiseAnd => left & right,
        Binary::BitwiseIor => left | right,
        Binary::BitwiseXor => left ^ right,
        _ => return compare(operation, Some(left.cmp(&right))),
    })
}

/// A double, or a fixnum that a double holds exactly, so that comparing them is exact too.
#[inline(always)]
fn as_real(value: Value, fixnum: u8, flonum: u8) -> Option<(f64, u8)> {
    match value.as_fixnum() {
        Some(integer) => {
            (integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some((integer as f64, fixnum))
        }
        None => Some((value.as_flonum()?, flonum)),
    }
}

#[inline(always)]
fn compare(operation: Binary, order: Option<Ordering>) -> Option<Value> {
    let test: fn(Ordering) -> bool = match operation {
        Binary::Equal => Ordering::is_eq,
        Binary::Less => Ordering::is_lt,
        Binary::Greater => Ordering::is_gt,
        Binary::LessOrEqual => Ordering::is_le,
        Binary::GreaterOrEqual => Ordering::is_ge,
        _ => return None,
    };
    Some(Value::boolean(order.is_some_and(test)))
}
