//! Complex numbers. A real number is one whose imaginary part is an exact zero, and arithmetic never lets
//! that zero meet an infinity or spoil the sign of a zero.

use std::f64::consts::PI;
use std::ops::{Add, Neg, Sub};

use esh_front::Number;
use esh_macros::primitive;
use num_complex::Complex64;

use super::Numeric::{self, Fixnum, Real};
use super::arithmetic::abs;
use super::power::real_sqrt;
use crate::{FromValue, IntoValue, Result, Thread, TypeId, Value};

/// Any number, out of the heap.
#[derive(Clone, PartialEq)]
pub(super) struct Complex {
    pub real: Numeric,
    pub imaginary: Numeric,
}

impl Complex {
    /// The number with these parts, which are made to be of one exactness unless it is real.
    #[inline]
    pub fn new(real: Numeric, imaginary: Numeric) -> Self {
        let is_inexact = !matches!(imaginary, Fixnum(0)) && (real.is_inexact() || imaginary.is_inexact());
        Self { real: real.inexact_if(is_inexact), imaginary: imaginary.inexact_if(is_inexact) }
    }

    #[inline]
    pub fn is_real(&self) -> bool {
        matches!(self.imaginary, Fixnum(0))
    }

    pub fn is_inexact(&self) -> bool {
        self.real.is_inexact()
    }

    pub fn has_part(&self, test: impl Fn(&Numeric) -> bool) -> bool {
        test(&self.real) || test(&self.imaginary)
    }

    pub fn is_zero(&self) -> bool {
        self.real.is_zero() && self.imaginary.is_zero()
    }

    pub fn to_doubles(&self) -> Complex64 {
        Complex64::new(self.real.to_real(), self.imaginary.to_real())
    }

    /// The number whose parts are what `change` makes of these, but for the exact zero of a real number.
    #[inline]
    pub fn map(self, change: impl Fn(Numeric) -> Result<Numeric>) -> Result<Self> {
        let imaginary = if self.is_real() { Fixnum(0) } else { change(self.imaginary)? };
        Ok(Self::new(change(self.real)?, imaginary))
    }

    #[inline]
    pub fn times(self, other: Self) -> Result<Self> {
        match (self.is_real(), other.is_real()) {
            (true, true) => self.real.times(other.real).map(Self::from),
            (true, false) => other.map(|part| part.times(self.real.clone())),
            (false, true) => other.times(self),
            (false, false) => {
                let product = |left: &Numeric, right: &Numeric| left.clone().times(right.clone());
                Ok(Self::new(
                    product(&self.real, &other.real)? - product(&self.imaginary, &other.imaginary)?,
                    product(&self.real, &other.imaginary)? + product(&self.imaginary, &other.real)?,
                ))
            }
        }
    }

    pub fn over(self, divisor: Self) -> Result<Self> {
        if divisor.is_real() {
            return self.map(|part| part.over(divisor.real.clone()));
        } else if self.is_inexact() || divisor.is_inexact() {
            return Ok(quotient(self.to_doubles(), divisor.to_doubles()).into());
        }
        let norm = divisor.clone().norm()?;
        self.times(Self::new(divisor.real, -divisor.imaginary))?.over(norm.into())
    }

    /// The square of the magnitude.
    fn norm(self) -> Result<Numeric> {
        Ok(self.real.clone().times(self.real)? + self.imaginary.clone().times(self.imaginary)?)
    }
}

/// Smith's division, which scales by the larger part of the divisor so that no square overflows.
fn quotient(dividend: Complex64, divisor: Complex64) -> Complex64 {
    if divisor.re.abs() < divisor.im.abs() {
        let turned = |number: Complex64| Complex64::new(number.im, -number.re);
        return quotient(turned(dividend), turned(divisor));
    } else if divisor.im == 0.0 {
        return dividend / divisor.re;
    }
    let ratio = divisor.im / divisor.re;
    dividend * Complex64::new(1.0, -ratio) / (divisor.re + divisor.im * ratio)
}

impl Add for Complex {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let imaginary = match (self.imaginary, other.imaginary) {
            (only, Fixnum(0)) | (Fixnum(0), only) => only,
            (left, right) => left + right,
        };
        Self::new(self.real + other.real, imaginary)
    }
}

impl Sub for Complex {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        let imaginary = if self.is_real() { -other.imaginary } else { self.imaginary - other.imaginary };
        Self::new(self.real - other.real, imaginary)
    }
}

impl Neg for Complex {
    type Output = Self;

    fn neg(self) -> Self {
        Self { real: -self.real, imaginary: -self.imaginary }
    }
}

impl From<Numeric> for Complex {
    #[inline]
    fn from(real: Numeric) -> Self {
        Self { real, imaginary: Fixnum(0) }
    }
}

impl From<Complex64> for Complex {
    fn from(number: Complex64) -> Self {
        Self { real: Real(number.re), imaginary: Real(number.im) }
    }
}

impl FromValue for Complex {
    const EXPECTED: &str = "a number";

    #[inline]
    fn from_value(value: Value) -> Option<Self> {
        let [real, imaginary] = value.parts();
        Some(Self { real: real.to()?, imaginary: imaginary.to()? })
    }
}

impl IntoValue for Complex {
    #[inline]
    fn into_value(self, thread: &mut Thread) -> Result<Value> {
        if self.is_real() {
            return self.real.into_value(thread);
        }
        let parts = [self.real.into_value(thread)?, self.imaginary.into_value(thread)?];
        Ok(thread.object(TypeId::COMPLEX, parts))
    }
}

/// The real and the imaginary part of a number, where they are in the heap.
struct Parts([Value; 2]);

impl FromValue for Parts {
    const EXPECTED: &str = Complex::EXPECTED;

    #[inline]
    fn from_value(value: Value) -> Option<Self> {
        value.is_number().then(|| Self(value.parts()))
    }
}

/// The number with this real and this imaginary part.
#[primitive("make-rectangular", leaf)]
fn make_rectangular(real: Numeric, imaginary: Numeric) -> Complex {
    Complex::new(real, imaginary)
}

/// The number at this distance from zero and this angle in radians.
#[primitive("make-polar")]
fn make_polar(magnitude: Numeric, angle: Numeric) -> Number {
    Number::polar(magnitude.into(), angle.into())
}

/// The real part of the number.
#[primitive("real-part", leaf)]
fn real_part(number: Parts) -> Value {
    number.0[0]
}

/// The imaginary part of the number, which for a real one is an exact zero.
#[primitive("imag-part", leaf)]
fn imaginary_part(number: Parts) -> Value {
    number.0[1]
}

/// The distance of the number from zero.
#[primitive("magnitude")]
pub(super) fn magnitude(number: Complex) -> Result<Numeric> {
    Ok(match number {
        Complex { real, imaginary: Fixnum(0) } => abs(real),
        Complex { real: Real(real), imaginary } => Real(real.hypot(imaginary.to_real())),
        exact => real_sqrt(exact.norm()?),
    })
}

/// The angle of the number in radians, from -π to π.
#[primitive("angle")]
fn angle(number: Complex) -> Numeric {
    match number {
        Complex { real, imaginary: Fixnum(0) } if !real.is_inexact() => {
            if real.is_negative() {
                Real(PI)
            } else {
                Fixnum(0)
            }
        }
        _ => Real(number.to_doubles().arg()),
    }
}
