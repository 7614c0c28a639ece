//! Arithmetic on two exact integers or two inexact complex numbers, which the engines leave to the primitives.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use num_complex::Complex64;

use super::TRIFLING_BITS;
use crate::{Thread, TypeId, Value};

#[inline]
fn inexact_complex(value: Value) -> Option<Complex64> {
    let [real, imaginary] = value.parts();
    Some(Complex64::new(real.as_flonum()?, imaginary.as_flonum()?))
}

#[inline]
fn binary(
    thread: &mut Thread,
    operands: &[Value],
    on_integers: impl FnOnce(IBig, IBig) -> Option<IBig>,
    on_complex: impl FnOnce(Complex64, Complex64) -> Option<Complex64>,
) -> Option<Value> {
    let &[left, right] = operands else { return None };
    if left.is(TypeId::COMPLEX) {
        return on_complex(inexact_complex(left)?, inexact_complex(right)?)
            .map(|result| thread.complex(result));
    }
    thread.integer(&on_integers(left.as_integer()?, right.as_integer()?)?).ok()
}

#[inline]
pub(super) fn add(thread: &mut Thread, operands: &[Value]) -> Option<Value> {
    binary(thread, operands, |left, right| Some(left + right), |left, right| Some(left + right))
}

#[inline]
pub(super) fn subtract(thread: &mut Thread, operands: &[Value]) -> Option<Value> {
    binary(thread, operands, |left, right| Some(left - right), |left, right| Some(left - right))
}

#[inline]
pub(super) fn multiply(thread: &mut Thread, operands: &[Value]) -> Option<Value> {
    let product =
        |left: IBig, right: IBig| (left.bit_len() + right.bit_len() <= TRIFLING_BITS).then(|| left * right);
    binary(thread, operands, product, |left, right| Some(left * right))
}

#[inline]
pub(super) fn quotient(thread: &mut Thread, operands: &[Value]) -> Option<Value> {
    binary(thread, operands, |left, right| (!right.is_zero()).then(|| left / right), |_, _| None)
}

#[inline]
pub(super) fn remainder(thread: &mut Thread, operands: &[Value]) -> Option<Value> {
    binary(thread, operands, |left, right| (!right.is_zero()).then(|| left % right), |_, _| None)
}
