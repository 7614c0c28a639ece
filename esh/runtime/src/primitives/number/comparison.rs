//! The order of numbers, and the predicates on them. Comparison is exact even when one operand is not, so
//! it is transitive.

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use esh_macros::primitive;

use super::Numeric::{self, Bignum, Fixnum, Ratio, Real};
use super::{Complex, Integer, Rational};
use crate::convert::argument;
use crate::dispatch::Operator;
use crate::primitives::arguments::{chain, each_after, joined};
use crate::{Result, Thread, TypeId, Value};

impl PartialEq for Numeric {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Numeric {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Fixnum(left), Fixnum(right)) => Some(left.cmp(right)),
            (Real(left), Real(right)) => left.partial_cmp(right),
            (exact, Real(real)) => compare_with_real(exact, *real),
            (Real(real), exact) => compare_with_real(exact, *real).map(Ordering::reverse),
            (Bignum(left), Bignum(right)) => Some(left.cmp(right)),
            (Bignum(left), Fixnum(right)) => Some(left.cmp(&IBig::from(*right))),
            (Fixnum(left), Bignum(right)) => Some(IBig::from(*left).cmp(right)),
            (Ratio(left), Ratio(right)) => Some(left.cmp(right)),
            _ => Some(self.clone().into_ratio().cmp(&other.clone().into_ratio())),
        }
    }
}

/// Rounding keeps order, so only a tie between the doubles needs a closer look.
fn compare_with_real(exact: &Numeric, real: f64) -> Option<Ordering> {
    Some(exact.to_real().partial_cmp(&real)?.then_with(|| match exact {
        Fixnum(integer) => integer.cmp(&(real as i64)),
        _ if real.is_infinite() => 0f64.total_cmp(&real),
        _ => exact.clone().into_ratio().cmp(&Real(real).into_ratio()),
    }))
}

macro_rules! comparisons {
    ($($function:ident = $name:literal, $variant:ident, $number:ident, $operator:tt;)*) => {$(
        /// Whether each number stands in this relation to the next. A NaN stands in none.
        #[primitive($name)]
        fn $function(thread: &mut Thread, first: Value, second: Value, rest: &[Value]) -> Result<Value> {
            thread.operate(Operator::$variant, &joined(&[first, second], rest), |numbers| {
                chain::<$number>(argument(numbers, 0)?, argument(numbers, 1)?, rest, |left, right| Ok(left $operator right))
            })
        }
    )*};
}

comparisons! {
    are_equal = "=", Equal, Complex, ==;
    are_increasing = "<", Less, Numeric, <;
    are_decreasing = ">", Greater, Numeric, >;
    are_nondecreasing = "<=", LessOrEqual, Numeric, <=;
    are_nonincreasing = ">=", GreaterOrEqual, Numeric, >=;
}

/// The number that no other lies on this `side` of.
fn extreme(first: Numeric, rest: &[Value], side: Ordering) -> Result<Numeric> {
    each_after::<Numeric>(1, rest).try_fold(first, |best, next| {
        let next = next?;
        let is_inexact = best.is_inexact() || next.is_inexact();
        Ok(match next.partial_cmp(&best) {
            None => Real(f64::NAN),
            Some(order) => if order == side { next } else { best }.inexact_if(is_inexact),
        })
    })
}

/// The greatest of the numbers, which is inexact if any of them is.
#[primitive("max", leaf)]
fn max(first: Numeric, rest: &[Value]) -> Result<Numeric> {
    extreme(first, rest, Ordering::Greater)
}

/// The least of the numbers, which is inexact if any of them is.
#[primitive("min", leaf)]
fn min(first: Numeric, rest: &[Value]) -> Result<Numeric> {
    extreme(first, rest, Ordering::Less)
}

/// Whether `object` is a number.
#[primitive("number?", leaf)]
fn is_number(object: Value) -> bool {
    object.is_number()
}

/// Whether `object` is a complex number, as every number is.
#[primitive("complex?")]
fn is_complex(object: Value) -> bool {
    object.is_number()
}

/// Whether `object` is a real number.
#[primitive("real?", leaf)]
fn is_real(object: Value) -> bool {
    object.is_real()
}

/// Whether `object` is a real number other than an infinity or a NaN.
#[primitive("rational?")]
fn is_rational(object: Value) -> bool {
    object.to::<Rational>().is_some()
}

/// Whether `object` is an integer, exact or not.
#[primitive("integer?", leaf)]
fn is_integer(object: Value) -> bool {
    is_exact_integer(object) || object.as_flonum().is_some_and(|real| Real(real).is_integer())
}

/// Whether `object` is an exact integer.
#[primitive("exact-integer?")]
fn is_exact_integer(object: Value) -> bool {
    matches!(object.type_id(), TypeId::FIXNUM | TypeId::BIGNUM)
}

/// Whether the number is exact.
#[primitive("exact?")]
fn is_exact(number: Complex) -> bool {
    !number.is_inexact()
}

/// Whether the number is inexact.
#[primitive("inexact?")]
fn is_inexact(number: Complex) -> bool {
    number.is_inexact()
}

/// Whether no part of the number is an infinity or a NaN.
#[primitive("finite?")]
fn is_finite(number: Complex) -> bool {
    !number.has_part(|part| !part.is_finite())
}

/// Whether a part of the number is an infinity.
#[primitive("infinite?")]
fn is_infinite(number: Complex) -> bool {
    number.has_part(|part| matches!(part, Real(real) if real.is_infinite()))
}

/// Whether a part of the number is a NaN.
#[primitive("nan?")]
fn is_nan(number: Complex) -> bool {
    number.has_part(|part| matches!(part, Real(real) if real.is_nan()))
}

/// Whether the number is zero.
#[primitive("zero?")]
fn is_zero(number: Complex) -> bool {
    number.is_zero()
}

/// Whether the number is above zero.
#[primitive("positive?", leaf)]
fn is_positive(number: Numeric) -> bool {
    number > Fixnum(0)
}

/// Whether the number is below zero.
#[primitive("negative?", leaf)]
fn is_negative(number: Numeric) -> bool {
    number.is_negative()
}

/// Whether the integer is odd.
#[primitive("odd?", leaf)]
pub(super) fn is_odd(integer: Integer) -> bool {
    match integer.0 {
        Fixnum(integer) => integer % 2 != 0,
        Real(real) => real % 2.0 != 0.0,
        large => large.into_integer().bit(0),
    }
}

/// Whether the integer is even.
#[primitive("even?", leaf)]
fn is_even(integer: Integer) -> bool {
    !is_odd(integer)
}
