//! Exponentials, logarithms and trigonometry. Each function has a rational value at just one rational
//! argument, and there an exact argument gives an exact result.

use std::f64::consts::LN_2;

use esh_macros::primitive;

use super::Numeric::{self, Fixnum, Real};
use super::complex_result;
use crate::{Error, ErrorKind, Result};

/// `function` of `number`, given the argument and the value at which it is exact.
#[inline]
fn evaluate(function: fn(f64) -> f64, (argument, value): (i64, i64), number: Numeric) -> Numeric {
    match number {
        Fixnum(integer) if integer == argument => Fixnum(value),
        _ => Real(function(number.to_real())),
    }
}

/// The number, if a real angle has it as its sine.
fn within_unit(number: Numeric) -> Result<Numeric> {
    if number < Fixnum(-1) || number > Fixnum(1) { Err(complex_result()) } else { Ok(number) }
}

/// e to the power of the number.
#[primitive("exp")]
fn exp(number: Numeric) -> Numeric {
    evaluate(f64::exp, (0, 1), number)
}

/// The logarithm to `base`, or the natural one.
#[primitive("log")]
fn log(number: Numeric, base: Option<Numeric>) -> Result<Numeric> {
    if number.is_negative() {
        return Err(complex_result());
    }
    let (real, scale) = number.to_scaled_real();
    match (number, base) {
        (Fixnum(1), None) => Ok(Fixnum(0)),
        (_, None) => Ok(Real(real.ln() + scale * LN_2)),
        // A quotient of two logarithms would miss whole results, such as 3 for 1000.
        (_, Some(Fixnum(2) | Real(2.0))) => Ok(Real(real.log2() + scale)),
        (_, Some(Fixnum(10) | Real(10.0))) => Ok(Real(real.log10() + scale * 2f64.log10())),
        (number, Some(base)) => log(number, None)?.over(log(base, None)?),
    }
}

/// The sine of an angle in radians.
#[primitive("sin")]
fn sin(angle: Numeric) -> Numeric {
    evaluate(f64::sin, (0, 0), angle)
}

/// The cosine of an angle in radians.
#[primitive("cos")]
fn cos(angle: Numeric) -> Numeric {
    evaluate(f64::cos, (0, 1), angle)
}

/// The tangent of an angle in radians.
#[primitive("tan")]
fn tan(angle: Numeric) -> Numeric {
    evaluate(f64::tan, (0, 0), angle)
}

/// The angle that has this sine.
#[primitive("asin")]
fn asin(number: Numeric) -> Result<Numeric> {
    Ok(evaluate(f64::asin, (0, 0), within_unit(number)?))
}

/// The angle that has this cosine.
#[primitive("acos")]
fn acos(number: Numeric) -> Result<Numeric> {
    Ok(evaluate(f64::acos, (1, 0), within_unit(number)?))
}

/// The angle that has the tangent `y`, or the angle of the point (`x`, `y`).
#[primitive("atan")]
fn atan(y: Numeric, x: Option<Numeric>) -> Result<Numeric> {
    match (y, x) {
        (y, None) => Ok(evaluate(f64::atan, (0, 0), y)),
        (Fixnum(0), Some(Fixnum(0))) => Err(Error::new(ErrorKind::Range, "the origin has no angle")),
        (Fixnum(0), Some(x)) if !x.is_inexact() && !x.is_negative() => Ok(Fixnum(0)),
        (y, Some(x)) => Ok(Real(y.to_real().atan2(x.to_real()))),
    }
}
