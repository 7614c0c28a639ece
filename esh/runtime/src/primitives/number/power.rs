//! Powers and roots. Exact arguments give an exact result wherever there is one.

use dashu_int::ops::{BitTest, EstimatedLog2, SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::{RBig, Relaxed};
use esh_macros::primitive;

use super::Numeric::{self, Bignum, Fixnum, Ratio, Real};
use super::arithmetic::abs;
use super::comparison::is_odd;
use super::complex::magnitude;
use super::transcendental::libm;
use super::{Complex, ExactInteger, Integer, check_size, division_by_zero};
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

/// The square root of a number that is not negative.
pub(super) fn real_sqrt(number: Numeric) -> Numeric {
    exact_root(&number, 2).unwrap_or_else(|| match number.to_scaled_real() {
        (real, 0.0) => Real(real.sqrt()),
        (real, scale) => Real(real.sqrt() * (scale / 2.0).exp2()),
    })
}

/// The square root with a positive real part, or else with an imaginary part that is not negative.
#[primitive("sqrt", leaf)]
fn sqrt(number: Complex) -> Result<Complex> {
    Ok(match number {
        Complex { real, imaginary: Fixnum(0) } if real.is_negative() => {
            Complex::new(Fixnum(0), real_sqrt(-real))
        }
        Complex { real, imaginary: Fixnum(0) } => real_sqrt(real).into(),
        _ => exact_complex_sqrt(&number)?.unwrap_or_else(|| match libm::csqrt(number.to_doubles()) {
            root if root.re == 0.0 && root.im < 0.0 => root.conj().into(),
            root => root.into(),
        }),
    })
}

fn exact_complex_sqrt(number: &Complex) -> Result<Option<Complex>> {
    let square_of_real_part = (magnitude(number.clone())? + number.real.clone()).over(Fixnum(2))?;
    let complete =
        |real: Numeric| Ok(Complex::new(real.clone(), number.imaginary.clone().over(real.clone() + real)?));
    exact_root(&square_of_real_part, 2).map(complete).transpose()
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
#[primitive("expt", leaf)]
fn expt(base: Complex, exponent: Complex) -> Result<Complex> {
    let is_fraction = exponent.real.is_finite() && !exponent.real.is_integer();
    if base.is_real() && exponent.is_real() && !(base.real.is_negative() && is_fraction) {
        return real_power(base.real, exponent.real).map(Complex::from);
    }
    match &exponent {
        Complex { real: whole @ (Fixnum(_) | Bignum(_)), imaginary: Fixnum(0) } => {
            whole_power(base, whole.clone().into_integer())
        }
        Complex { real: Ratio(ratio), imaginary: Fixnum(0) } if *ratio.denominator() == 2u8.into() => {
            whole_power(sqrt(base)?, ratio.numerator().clone())
        }
        _ if base.is_zero() && exponent.real > Fixnum(0) => {
            Ok(Fixnum(0).inexact_if(base.is_inexact() || exponent.is_inexact()).into())
        }
        _ if base.is_zero() && !base.is_inexact() => Err(division_by_zero()),
        _ => Ok(libm::cpow(base.to_doubles(), exponent.to_doubles()).into()),
    }
}

/// A complex number to the power of an exact integer, by squaring.
fn whole_power(base: Complex, exponent: IBig) -> Result<Complex> {
    let one = Complex::from(Fixnum(1));
    if exponent < IBig::ZERO {
        return whole_power(one.over(base)?, -exponent);
    }
    // Each factor that is exact and no unit adds at least half a bit.
    let is_unit = base.real.is_zero() && abs(base.imaginary.clone()) == Fixnum(1);
    if !base.is_inexact() && !is_unit {
        check_size(usize::try_from(&exponent).unwrap_or(usize::MAX) / 2)?;
    }
    (0..exponent.bit_len()).try_rfold(one, |power, bit| {
        let square = power.clone().times(power)?;
        if exponent.bit(bit) { square.times(base.clone()) } else { Ok(square) }
    })
}

/// A power that is real.
fn real_power(base: Numeric, exponent: Numeric) -> Result<Numeric> {
    match &exponent {
        Fixnum(_) | Bignum(_) if !base.is_inexact() => return exact_power(base, exponent),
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
