//! Exponentials, logarithms and trigonometry. Each function has a rational value at just one rational
//! argument, and there an exact argument gives an exact result.

use std::f64::consts::{LN_2, PI};

use esh_macros::primitive;
use num_complex::Complex64;

use super::Complex;
use super::Numeric::{self, Fixnum, Real};
use crate::{Error, ErrorKind, Result};

/// C's functions of complex numbers, which are right at infinities and on both sides of a branch cut. Its
/// calling convention passes a `double complex` as it does a struct of two doubles.
pub(super) mod libm {
    use num_complex::Complex64;

    unsafe extern "C" {
        pub safe fn cacos(number: Complex64) -> Complex64;
        pub safe fn casin(number: Complex64) -> Complex64;
        pub safe fn catan(number: Complex64) -> Complex64;
        pub safe fn ccos(number: Complex64) -> Complex64;
        pub safe fn cexp(number: Complex64) -> Complex64;
        pub safe fn clog(number: Complex64) -> Complex64;
        pub safe fn cpow(base: Complex64, exponent: Complex64) -> Complex64;
        pub safe fn csin(number: Complex64) -> Complex64;
        pub safe fn csqrt(number: Complex64) -> Complex64;
        pub safe fn ctan(number: Complex64) -> Complex64;
    }
}

type Functions = (fn(f64) -> f64, extern "C" fn(Complex64) -> Complex64);

/// A function of `number`, given the argument and the value at which it is exact.
#[inline]
fn evaluate((on_real, on_complex): Functions, (argument, value): (i64, i64), number: Complex) -> Complex {
    match number {
        Complex { real: Fixnum(integer), imaginary: Fixnum(0) } if integer == argument => {
            Fixnum(value).into()
        }
        Complex { real, imaginary: Fixnum(0) } => Real(on_real(real.to_real())).into(),
        _ => on_complex(number.to_doubles()).into(),
    }
}

/// The number, moved if it is real and no real angle's sine to the side of the cut that R7RS's formulas take.
fn off_the_real_cut(number: Complex) -> Complex {
    let real = number.real.to_real();
    if number.is_real() && real.abs() > 1.0 {
        Complex64::new(real, 0f64.copysign(-real)).into()
    } else {
        number
    }
}

/// e to the power of the number.
#[primitive("exp", leaf)]
fn exp(number: Complex) -> Complex {
    evaluate((f64::exp, libm::cexp), (0, 1), number)
}

/// The logarithm to `base`, or the natural one.
#[primitive("log", leaf)]
fn log(number: Complex, base: Option<Complex>) -> Result<Complex> {
    let ((real, scale), is_real) = (number.real.to_scaled_real(), number.is_real());
    let has_real_logarithm = is_real && (real.is_sign_positive() || real.is_nan());
    let is_base = |wanted: i64| has_real_logarithm && base == Some(Fixnum(wanted).into());
    Ok(match base {
        // A quotient of two logarithms would miss whole results, such as 3 for 1000.
        _ if is_base(2) => Real(real.log2() + scale).into(),
        _ if is_base(10) => Real(real.log10() + scale * 2f64.log10()).into(),
        Some(base) => log(number, None)?.over(log(base, None)?)?,
        None if is_real && matches!(number.real, Fixnum(1)) => Fixnum(0).into(),
        None if is_real => Complex::new(
            Real(real.abs().ln() + scale * LN_2),
            if has_real_logarithm { Fixnum(0) } else { Real(PI) },
        ),
        None => libm::clog(number.to_doubles()).into(),
    })
}

/// The sine of an angle in radians.
#[primitive("sin", leaf)]
fn sin(angle: Complex) -> Complex {
    evaluate((f64::sin, libm::csin), (0, 0), angle)
}

/// The cosine of an angle in radians.
#[primitive("cos", leaf)]
fn cos(angle: Complex) -> Complex {
    evaluate((f64::cos, libm::ccos), (0, 1), angle)
}

/// The tangent of an angle in radians.
#[primitive("tan")]
fn tan(angle: Complex) -> Complex {
    evaluate((f64::tan, libm::ctan), (0, 0), angle)
}

/// The angle that has this sine.
#[primitive("asin")]
fn asin(number: Complex) -> Complex {
    evaluate((f64::asin, libm::casin), (0, 0), off_the_real_cut(number))
}

/// The angle that has this cosine.
#[primitive("acos")]
fn acos(number: Complex) -> Complex {
    evaluate((f64::acos, libm::cacos), (1, 0), off_the_real_cut(number))
}

/// The angle that has the tangent `y`, or the angle of the point (`x`, `y`).
#[primitive("atan", leaf)]
fn atan(y: Complex, x: Option<Numeric>) -> Result<Complex> {
    let refuse = |reason: &str| Err(Error::new(ErrorKind::Range, reason));
    match (&y.real, x) {
        (Fixnum(0), None) if matches!(y.imaginary, Fixnum(1 | -1)) => {
            refuse("no angle has the tangent +i or -i")
        }
        // On the cut, R7RS's formula takes the right side above the axis and the left below it.
        (Fixnum(0), None) if y.imaginary < Fixnum(-1) => Ok(-atan(-y, None)?),
        (_, None) => Ok(evaluate((f64::atan, libm::catan), (0, 0), y)),
        _ if !y.is_real() => refuse("the coordinates of a point must be real"),
        (Fixnum(0), Some(Fixnum(0))) => refuse("the origin has no angle"),
        (Fixnum(0), Some(x)) if !x.is_inexact() && !x.is_negative() => Ok(Fixnum(0).into()),
        (y, Some(x)) => Ok(Real(y.to_real().atan2(x.to_real())).into()),
    }
}
