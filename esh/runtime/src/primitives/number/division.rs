//! Division of integers, exact or not, and their common divisors and multiples.

use dashu_int::IBig;
use dashu_int::ops::{DivRem, Gcd};
use esh_macros::primitive;

use super::Numeric::{self, Fixnum, Real};
use super::arithmetic::abs;
use super::{Integer, division_by_zero, shortcuts};
use crate::primitives::arguments::each;
use crate::{Result, Value};

/// The quotient, rounded towards zero, and the remainder, which has the sign of the dividend.
#[primitive("truncate/")]
fn truncate_divide(dividend: Integer, divisor: Integer) -> Result<(Numeric, Numeric)> {
    Ok(match (dividend.0, divisor.0) {
        (_, divisor) if divisor.is_zero() => return Err(division_by_zero()),
        (Fixnum(dividend), Fixnum(divisor)) => ((dividend / divisor).into(), Fixnum(dividend % divisor)),
        (dividend, divisor) => match as_small_reals(&dividend, &divisor) {
            Some((dividend, divisor)) => (Real((dividend / divisor).trunc()), Real(dividend % divisor)),
            None => {
                let is_inexact = dividend.is_inexact() || divisor.is_inexact();
                let (quotient, remainder) = dividend.into_integer().div_rem(divisor.into_integer());
                (
                    Numeric::from(quotient).inexact_if(is_inexact),
                    Numeric::from(remainder).inexact_if(is_inexact),
                )
            }
        },
    })
}

/// Two integers that are not both fixnums as doubles, if arithmetic on those is exact.
fn as_small_reals(left: &Numeric, right: &Numeric) -> Option<(f64, f64)> {
    let small = |integer: &Numeric| {
        Some(integer.to_real()).filter(|real| real.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64)
    };
    small(left).zip(small(right))
}

/// The quotient, rounded down, and the remainder, which has the sign of the divisor.
#[primitive("floor/")]
fn floor_divide(dividend: Integer, divisor: Integer) -> Result<(Numeric, Numeric)> {
    let (quotient, remainder) = truncate_divide(dividend, Integer(divisor.0.clone()))?;
    if remainder.is_zero() || remainder.is_negative() == divisor.0.is_negative() {
        return Ok((quotient, remainder));
    }
    Ok((quotient - Fixnum(1), remainder + divisor.0))
}

macro_rules! halves {
    ($($(#[$doc:meta])* $function:ident = $name:literal, $division:ident.$half:tt, $option:meta;)*) => {$(
        $(#[$doc])*
        #[primitive($name, $option)]
        fn $function(dividend: Integer, divisor: Integer) -> Result<Numeric> {
            Ok($division(dividend, divisor)?.$half)
        }
    )*};
}

halves! {
    /// The quotient, rounded towards zero.
    truncate_quotient = "truncate-quotient", truncate_divide.0, shortcut = shortcuts::quotient;
    /// The remainder that has the sign of the dividend.
    truncate_remainder = "truncate-remainder", truncate_divide.1, shortcut = shortcuts::remainder;
    /// The quotient, rounded down.
    floor_quotient = "floor-quotient", floor_divide.0, leaf;
    /// The remainder that has the sign of the divisor.
    floor_remainder = "floor-remainder", floor_divide.1, leaf;
    /// The same as `truncate-quotient`.
    quotient = "quotient", truncate_divide.0, shortcut = shortcuts::quotient;
    /// The same as `truncate-remainder`.
    remainder = "remainder", truncate_divide.1, shortcut = shortcuts::remainder;
    /// The same as `floor-remainder`.
    modulo = "modulo", floor_divide.1, leaf;
}

/// Combines integers exactly, and makes only the result inexact if any of them is.
fn combine(
    integers: &[Value],
    identity: i64,
    step: fn(Numeric, Numeric) -> Result<Numeric>,
) -> Result<Numeric> {
    let mut is_inexact = false;
    let result = each::<Integer>(integers).try_fold(Fixnum(identity), |result, next| {
        let Integer(next) = next?;
        is_inexact |= next.is_inexact();
        step(result, abs(next.into_exact()))
    });
    Ok(result?.inexact_if(is_inexact))
}

/// The greatest common divisor of two exact integers that are not negative.
fn common_divisor(left: Numeric, right: Numeric) -> Numeric {
    let (&Fixnum(mut left), &Fixnum(mut right)) = (&left, &right) else {
        return IBig::from(left.into_integer().gcd(right.into_integer())).into();
    };
    while right != 0 {
        (left, right) = (right, left % right);
    }
    Fixnum(left)
}

/// The greatest common divisor of the integers.
#[primitive("gcd")]
fn gcd(integers: &[Value]) -> Result<Numeric> {
    combine(integers, 0, |left, right| Ok(common_divisor(left, right)))
}

/// The least common multiple of the integers.
#[primitive("lcm")]
fn lcm(integers: &[Value]) -> Result<Numeric> {
    combine(integers, 1, |left, right| match common_divisor(left.clone(), right.clone()) {
        Fixnum(0) => Ok(Fixnum(0)),
        divisor => left.times(right.over(divisor)?),
    })
}
