//! Exact integers as two's complement bit strings whose sign bit repeats without end, as in SRFI 151.

use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use esh_macros::primitive;

use super::Numeric::{self, Fixnum};
use super::{ExactInteger, check_size};
use crate::primitives::arguments::each;
use crate::{Error, Result, Thread, Value};

macro_rules! combinations {
    ($($(#[$doc:meta])* $function:ident = $name:literal, $operator:tt, $identity:literal;)*) => {$(
        $(#[$doc])*
        #[primitive($name)]
        fn $function(integers: &[Value]) -> Result<Numeric> {
            each::<ExactInteger>(integers).try_fold(Fixnum($identity), |result, next| {
                Ok(match (result, next?.0) {
                    (Fixnum(left), Fixnum(right)) => Fixnum(left $operator right),
                    (left, right) => (left.into_integer() $operator right.into_integer()).into(),
                })
            })
        }
    )*};
}

combinations! {
    /// The bits that are set in all of the integers.
    bitwise_and = "bitwise-and", &, -1;
    /// The bits that are set in any of the integers.
    bitwise_ior = "bitwise-ior", |, 0;
    /// The bits that are set in an odd number of the integers.
    bitwise_xor = "bitwise-xor", ^, 0;
}

/// The integer with every bit flipped.
#[primitive("bitwise-not")]
fn bitwise_not(integer: ExactInteger) -> Numeric {
    Fixnum(-1) - integer.0
}

/// The integer times two to the power `count`, rounded down.
#[primitive("arithmetic-shift", leaf)]
fn arithmetic_shift(integer: ExactInteger, count: ExactInteger) -> Result<Numeric> {
    let distance = if let Fixnum(count) = count.0 { count.unsigned_abs() as usize } else { usize::MAX };
    Ok(match (integer.0, count.0.is_negative()) {
        (Fixnum(0), _) => Fixnum(0),
        (Fixnum(integer), true) => Fixnum(integer >> distance.min(63)),
        (Fixnum(integer), false) if distance < 64 && integer << distance >> distance == integer => {
            (integer << distance).into()
        }
        (integer, true) => {
            let integer = integer.into_integer();
            (&integer >> distance.min(integer.bit_len() + 1)).into()
        }
        (integer, false) => {
            let integer = integer.into_integer();
            check_size(integer.bit_len().saturating_add(distance))?;
            (integer << distance).into()
        }
    })
}

/// The integer, flipped if need be so that the bits that repeat are zeros.
fn without_sign(integer: ExactInteger) -> Numeric {
    if integer.0.is_negative() { bitwise_not(integer) } else { integer.0 }
}

/// How many bits of the integer differ from its sign bit.
#[primitive("bit-count")]
fn bit_count(integer: ExactInteger) -> usize {
    match without_sign(integer) {
        Fixnum(integer) => integer.count_ones() as usize,
        large => large.into_integer().unsigned_abs().count_ones(),
    }
}

/// How many bits the integer needs, besides its sign bit.
#[primitive("integer-length")]
fn integer_length(integer: ExactInteger) -> usize {
    match without_sign(integer) {
        Fixnum(integer) => (i64::BITS - integer.leading_zeros()) as usize,
        large => large.into_integer().bit_len(),
    }
}

/// Whether the bit at `index` is set.
#[primitive("bit-set?")]
fn is_bit_set(index: usize, integer: ExactInteger) -> bool {
    match integer.0 {
        Fixnum(integer) => integer >> index.min(63) & 1 == 1,
        large => large.into_integer().bit(index),
    }
}

/// The integer whose bits, from the least significant up, are a list of booleans.
#[primitive("list->bits")]
fn list_to_bits(booleans: Value) -> Result<Numeric> {
    let mut bits = UBig::ZERO;
    for (index, boolean) in booleans.elements()?.into_iter().enumerate().rev() {
        if boolean.to().ok_or_else(|| Error::wrong_argument(0, "a list of booleans", booleans))? {
            bits.set_bit(index);
        }
    }
    Ok(IBig::from(bits).into())
}

/// A list of the lowest `count` bits as booleans, from the least significant up. By default it has all those
/// below the sign.
#[primitive("bits->list")]
fn bits_to_list(thread: &mut Thread, integer: ExactInteger, count: Option<usize>) -> Result<Value> {
    let is_negative = integer.0.is_negative();
    let bits = without_sign(integer).into_integer().unsigned_abs();
    let count = count.unwrap_or(bits.bit_len());
    thread.ensure_room(count.saturating_mul(size_of::<[Value; 2]>()))?;
    let boolean = |index| Value::boolean(bits.bit(index) != is_negative);
    Ok((0..count).rfold(Value::NULL, |list, index| thread.cons(boolean(index), list)))
}
