//! Sums, differences, products and quotients.

use std::ops::{Add, Neg, Sub};

use dashu_int::ops::BitTest;
use dashu_ratio::RBig;
use esh_macros::primitive;

use super::Numeric::{self, Bignum, Fixnum, Ratio, Real};
use super::Operands::{Fixnums, Integers, Ratios, Reals};
use super::{Complex, check_size, division_by_zero};
use crate::primitives::arguments::{each, each_after};
use crate::{Result, Value};

impl Add for Numeric {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        match self.with(other) {
            Fixnums(left, right) => (left + right).into(),
            Integers(left, right) => (left + right).into(),
            Ratios(left, right) => (left + right).into(),
            Reals(left, right) => Real(left + right),
        }
    }
}

impl Sub for Numeric {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        match self.with(other) {
            Fixnums(left, right) => (left - right).into(),
            Integers(left, right) => (left - right).into(),
            Ratios(left, right) => (left - right).into(),
            Reals(left, right) => Real(left - right),
        }
    }
}

impl Neg for Numeric {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        match self {
            Fixnum(integer) => (-integer).into(),
            Bignum(integer) => (-integer).into(),
            Ratio(ratio) => Ratio(-ratio),
            Real(real) => Real(-real),
        }
    }
}

impl Numeric {
    #[inline]
    pub(super) fn times(self, other: Self) -> Result<Self> {
        Ok(match self.with(other) {
            Fixnums(left, right) => left
                .checked_mul(right)
                .map_or_else(|| Bignum((i128::from(left) * i128::from(right)).into()), Self::from),
            Integers(left, right) => {
                check_size((left.bit_len() + right.bit_len()).saturating_sub(1))?;
                (left * right).into()
            }
            Ratios(left, right) => {
                check_size(ratio_bits(&left) + ratio_bits(&right) - 1)?;
                (left * right).into()
            }
            Reals(left, right) => Real(left * right),
        })
    }

    pub(super) fn over(self, divisor: Self) -> Result<Self> {
        if matches!(divisor, Fixnum(0)) {
            return Err(division_by_zero());
        }
        Ok(match self.with(divisor) {
            Fixnums(left, right) if left % right == 0 => (left / right).into(),
            Fixnums(left, right) => RBig::from_parts_signed(left.into(), right.into()).into(),
            Integers(left, right) => RBig::from_parts_signed(left, right).into(),
            Ratios(left, right) => (left / right).into(),
            Reals(left, right) => Real(left / right),
        })
    }
}

fn ratio_bits(ratio: &RBig) -> usize {
    ratio.numerator().bit_len().max(ratio.denominator().bit_len())
}

/// The sum of the numbers.
#[primitive("+")]
fn add(numbers: &[Value]) -> Result<Complex> {
    // Starting from zero would lose the sign of -0.0.
    each::<Complex>(numbers).reduce(|sum, next| Ok(sum? + next?)).unwrap_or(Ok(Fixnum(0).into()))
}

/// The product of the numbers.
#[primitive("*")]
fn multiply(numbers: &[Value]) -> Result<Complex> {
    each::<Complex>(numbers).reduce(|product, next| product?.times(next?)).unwrap_or(Ok(Fixnum(1).into()))
}

/// The first number less the others, or its negation if it is alone.
#[primitive("-")]
fn subtract(first: Complex, rest: &[Value]) -> Result<Complex> {
    if rest.is_empty() {
        return Ok(-first);
    }
    each_after::<Complex>(1, rest).try_fold(first, |difference, next| Ok(difference - next?))
}

/// The first number divided by the others, or its reciprocal if it is alone. No divisor may be an exact zero.
#[primitive("/")]
fn divide(first: Complex, rest: &[Value]) -> Result<Complex> {
    if rest.is_empty() {
        return Complex::from(Fixnum(1)).over(first);
    }
    each_after(1, rest).try_fold(first, |quotient, next| quotient.over(next?))
}

/// The absolute value.
#[primitive("abs")]
pub(super) fn abs(number: Numeric) -> Numeric {
    match number {
        Real(real) => Real(real.abs()),
        exact if exact.is_negative() => -exact,
        exact => exact,
    }
}

/// The number times itself.
#[primitive("square")]
fn square(number: Complex) -> Result<Complex> {
    number.clone().times(number)
}
