//! Sums, differences, products and quotients.

use std::ops::{Add, Neg, Sub};

use dashu_int::ops::BitTest;
use dashu_ratio::RBig;
use esh_macros::primitive;

use super::Numeric::{self, Bignum, Fixnum, Ratio, Real};
use super::Operands::{Fixnums, Integers, Ratios, Reals};
use super::{Complex, check_size, division_by_zero, shortcuts};
use crate::convert::argument;
use crate::dispatch::Operator;
use crate::primitives::arguments::{each, each_after, joined};
use crate::{Result, Thread, Value};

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
#[primitive("+", shortcut = shortcuts::add)]
fn add(thread: &mut Thread, numbers: &[Value]) -> Result<Value> {
    // Starting from zero would lose the sign of -0.0.
    thread.operate(Operator::Add, numbers, |numbers| {
        each::<Complex>(numbers).reduce(|sum, next| Ok(sum? + next?)).unwrap_or(Ok(Fixnum(0).into()))
    })
}

/// The product of the numbers.
#[primitive("*", shortcut = shortcuts::multiply)]
fn multiply(thread: &mut Thread, numbers: &[Value]) -> Result<Value> {
    thread.operate(Operator::Multiply, numbers, |numbers| {
        each::<Complex>(numbers).reduce(|product, next| product?.times(next?)).unwrap_or(Ok(Fixnum(1).into()))
    })
}

/// The first number less the others, or its negation if it is alone.
#[primitive("-", shortcut = shortcuts::subtract)]
fn subtract(thread: &mut Thread, first: Value, rest: &[Value]) -> Result<Value> {
    thread.operate(Operator::Subtract, &joined(&[first], rest), |numbers| {
        match argument::<Complex>(numbers, 0)? {
            first if rest.is_empty() => Ok(-first),
            first => {
                each_after::<Complex>(1, rest).try_fold(first, |difference, next| Ok(difference - next?))
            }
        }
    })
}

/// The first number divided by the others, or its reciprocal if it is alone. No divisor may be an exact zero.
#[primitive("/")]
fn divide(thread: &mut Thread, first: Value, rest: &[Value]) -> Result<Value> {
    thread.operate(Operator::Divide, &joined(&[first], rest), |numbers| {
        match argument::<Complex>(numbers, 0)? {
            first if rest.is_empty() => Complex::from(Fixnum(1)).over(first),
            first => each_after(1, rest).try_fold(first, |quotient, next| quotient.over(next?)),
        }
    })
}

/// The absolute value.
#[primitive("abs", leaf)]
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
