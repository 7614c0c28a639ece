//! Powers and roots. Exact arguments give an exact result wherever there is one.

use dashu_int::ops::{BitTest, EstimatedLog2, SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::{RBig, Relaxed};
use esh_macros::primitive;

use super::Numeric::{self, Bignum, Fixnum, Ratio, Real};
use super::arithmetic::abs;
use super::comparison::is_odd;
use super::{ExactInteger, Integer, check_size, complex_result};
use crate::{Error, ErrorKind, Result};

impl Numeric {
    /// A double, and an even power of two to scale it by. That is zero unless the number is exact and
    /// outside the range of doubles, where its root and its logarithm may still be inside.
    pub(super) fn to_scaled_real(&self) -> (f64, f64) {
        let real = self.to_real();
        if real.is_normal() || matches!(self, Fixnum(_) | Real(_)) {
            return (real, 0.0);
        }
        let (above, below) = self.clone().into_ratio().into_parts();
        let scale = (above.bit_len() as isize - below.bit_len() as isize) & !1;
        let scaled = Relaxed::from_parts(above << (-scale).max(0) as usize, below << scale.max(0) as usize);
        (scaled.to_f64().value(), scale as f64)
    }
}

/// The root of a number that is not negative, if both are exact.
fn exact_root(number: &Numeric, degree: usize) -> Option<Numeric> {
    let root = |integer: UBig| {
        // Any root above one is at least two, so its power has more bits than the degree.
        if integer.bit_len() <= degree {
            return (integer <= UBig::ONE).then_some(integer);
        }
        let (root, is_exact) = integer.nth_root_with_exact(degree);
        is_exact.then_some(root)
    };
    match *number {
        Real(_) => None,
        Fixnum(integer) if degree == 2 => {
            Some(integer.isqrt()).filter(|root| root * root == integer).map(Fixnum)
        }
        _ => {
            let (above, below) = number.clone().into_ratio().into_parts();
            Some(RBig::from_parts(root(above.unsigned_abs())?.into(), root(below)?).into())
        }
    }
}

/// The square root that is not negative.
#[primitive("sqrt")]
fn sqrt(number: Numeric) -> Result<Numeric> {
    if number.is_negative() {
        return Err(complex_result());
    }
    Ok(exact_root(&number, 2).unwrap_or_else(|| match number.to_scaled_real() {
        (real, 0.0) => Real(real.sqrt()),
        (real, scale) => Real(real.sqrt() * (scale / 2.0).exp2()),
    }))
}

/// The greatest integer whose square is not above this one, and what is left over.
#[primitive("exact-integer-sqrt")]
fn exact_integer_sqrt(integer: ExactInteger) -> Result<(Numeric, Numeric)> {
    match integer.0 {
        negative if negative.is_negative() => {
            Err(Error::new(ErrorKind::Range, "the integer must not be negative"))
        }
        Fixnum(integer) => Ok((Fixnum(integer.isqrt()), Fixnum(integer - integer.isqrt().pow(2)))),
        large => {
            let (root, remainder) = large.into_integer().unsigned_abs().sqrt_rem();
            Ok((IBig::from(root).into(), IBig::from(remainder).into()))
        }
    }
}

/// `base` raised to the power `exponent`.
#[primitive("expt")]
fn expt(base: Numeric, exponent: Numeric) -> Result<Numeric> {
    match &exponent {
        Fixnum(_) | Bignum(_) if !base.is_inexact() => return exact_power(base, exponent),
        _ if base.is_negative() && exponent.is_finite() && !exponent.is_integer() => {
            return Err(complex_result());
        }
        Ratio(ratio) => {
            let degree = usize::try_from(ratio.denominator()).unwrap_or(usize::MAX);
            if let Some(root) = exact_root(&base, degree) {
                return exact_power(root, ratio.numerator().clone().into());
            }
        }
        _ => {}
    }
    let ((real, scale), power) = (base.to_scaled_real(), exponent.to_real());
    let magnitude =
        if scale == 0.0 { real.abs().powf(power) } else { ((real.abs().log2() + scale) * power).exp2() };
    // A large odd exponent becomes an even double, so the sign is settled apart.
    let is_negative = real.is_sign_negative() && exponent.is_integer() && is_odd(Integer(exponent));
    Ok(Real(if is_negative { -magnitude } else { magnitude }))
}

/// An exact number to the power of an exact integer.
fn exact_power(base: Numeric, exponent: Numeric) -> Result<Numeric> {
    if exponent.is_negative() {
        return exact_power(Fixnum(1).over(base)?, abs(exponent));
    }
    let exponent = match (&base, exponent) {
        (_, Fixnum(0)) => return Ok(Fixnum(1)),
        (&Fixnum(unit @ -1..=1), exponent) => {
            return Ok(Fixnum(if is_odd(Integer(exponent)) { unit } else { unit.abs() }));
        }
        (_, Fixnum(exponent)) => exponent as usize,
        _ => usize::MAX,
    };
    if let Fixnum(base) = base
        && let Some(power) = exponent.try_into().ok().and_then(|exponent| base.checked_pow(exponent))
    {
        return Ok(power.into());
    }
    let base = base.into_ratio();
    let logarithm = base.numerator().log2_bounds().0.max(base.denominator().log2_bounds().0);
    check_size((f64::from(logarithm) * exponent as f64 + 1.0) as usize)?;
    Ok(base.pow(exponent as isize).into())
}
