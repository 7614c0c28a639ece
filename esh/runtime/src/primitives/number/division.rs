//! Division of integers, exact or not, and their common divisors and multiples.

use std::ops::Rem;

use dashu_int::IBig;
use dashu_int::ops::{DivRem, Gcd};
use esh_macros::primitive;

use super::Numeric::{self, Fixnum, Real};
use super::arithmetic::abs;
use super::{Integer, division_by_zero};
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
    ($($(#[$doc:meta])* $function:ident = $name:literal, $division:ident.$half:tt;)*) => {$(
        $(#[$doc])*
        #[primitive($name)]
        fn $function(dividend: Integer, divisor: Integer) -> Result<Numeric> {
            Ok($division(dividend, divisor)?.$half)
        }
    )*};
}

halves! {
    /// The quotient, rounded towards zero.
    truncate_quotient = "truncate-quotient", truncate_divide.0;
    /// The remainder that has the sign of the dividend.
    truncate_remainder = "truncate-remainder", truncate_divide.1;
    /// The quotient, rounded down.
    floor_quotient = "floor-quotient", floor_divide.0;
    /// The remainder that has the sign of the divisor.
    floor_remainder = "floor-remainder", floor_divide.1;
    /// The same as `truncate-quotient`.
    quotient = "quotient", truncate_divide.0;
    /// The same as `truncate-remainder`.
    remainder = "remainder", truncate_divide.1;
    /// The same as `floor-remainder`.
    modulo = "modulo", floor_divide.1;
}

fn euclid<T: Copy + Default + PartialEq + Rem<Output = T>>(mut left: T, mut right: T) -> T {
    while right != T::default() {
        (left, right) = (right, left % right);
    }
    left
}

fn common_divisor(left: Numeric, right: Numeric) -> Numeric {
    if let (Fixnum(left), Fixnum(right)) = (&left, &right) {
        return euclid(*left, *right).abs().into();
    }
    // This takes two zeros too, which dashu does not.
    if let Some((left, right)) = as_small_reals(&left, &right) {
        return Real(euclid(left, right).abs());
    }
    let is_inexact = left.is_inexact() || right.is_inexact();
    Numeric::from(IBig::from(left.into_integer().gcd(right.into_integer()))).inexact_if(is_inexact)
}

/// The greatest common divisor of the integers.
#[primitive("gcd")]
fn gcd(integers: &[Value]) -> Result<Numeric> {
    each::<Integer>(integers).try_fold(Fixnum(0), |divisor, next| Ok(common_divisor(divisor, next?.0)))
}

/// The least common multiple of the integers.
#[primitive("lcm")]
fn lcm(integers: &[Value]) -> Result<Numeric> {
    each::<Integer>(integers).try_fold(Fixnum(1), |multiple, next| {
        let next = abs(next?.0);
        if next.is_zero() {
            return Ok(next.inexact_if(multiple.is_inexact()));
        }
        let divisor = common_divisor(multiple.clone(), next.clone());
        multiple.times(next.over(divisor)?)
    })
}
