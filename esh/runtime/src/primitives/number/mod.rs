//! Numbers: exact integers and ratios of any size, doubles, and complex numbers of either.
//!
//! The primitives work on [`Numeric`], which has one form for each real number, as the heap has, and on
//! [`Complex`], which is two of those. Fixnums and doubles stay in machine words. An inexact operand makes
//! the result inexact.

mod arithmetic;
mod bitwise;
mod comparison;
mod complex;
mod conversion;
mod division;
mod power;
mod shortcuts;
mod transcendental;

use dashu_int::IBig;
use dashu_ratio::RBig;
use esh_front::Number;

use self::complex::Complex;
use crate::{Error, ErrorKind, FromValue, IntoValue, Result, Thread, Value};

/// The size of the largest integer that a product, power or shift may give: 32 MB, or 80 million digits.
/// With no limit, a small expression could exhaust memory inside dashu, which would end the process.
const MAX_BITS: usize = 1 << 28;
/// A smaller one is within any limit that a host may set.
const TRIFLING_BITS: usize = 1 << 16;

/// A real number, out of the heap. The `From` conversions choose the form.
#[derive(Clone)]
enum Numeric {
    /// It has 62 bits, so sums and negations do not overflow.
    Fixnum(i64),
    Bignum(IBig),
    Ratio(RBig),
    Real(f64),
}

use Numeric::{Bignum, Fixnum, Ratio, Real};

/// Two numbers in the narrowest form that holds both.
enum Operands {
    Fixnums(i64, i64),
    Integers(IBig, IBig),
    Ratios(RBig, RBig),
    Reals(f64, f64),
}

impl Numeric {
    #[inline]
    fn with(self, other: Self) -> Operands {
        match (self, other) {
            (Fixnum(left), Fixnum(right)) => Operands::Fixnums(left, right),
            (Real(left), right) => Operands::Reals(left, right.to_real()),
            (left, Real(right)) => Operands::Reals(left.to_real(), right),
            (left @ Ratio(_), right) | (left, right @ Ratio(_)) => {
                Operands::Ratios(left.into_ratio(), right.into_ratio())
            }
            (left, right) => Operands::Integers(left.into_integer(), right.into_integer()),
        }
    }

    /// The nearest double.
    #[inline]
    fn to_real(&self) -> f64 {
        match self {
            Fixnum(integer) => *integer as f64,
            Bignum(integer) => integer.to_f64().value(),
            Ratio(ratio) => ratio.to_f64().value(),
            Real(real) => *real,
        }
    }

    /// The exact value, for a number that is finite.
    fn into_ratio(self) -> RBig {
        match self {
            Fixnum(integer) => integer.into(),
            Bignum(integer) => integer.into(),
            Ratio(ratio) => ratio,
            Real(real) => real.try_into().unwrap_or_default(),
        }
    }

    /// The exact value, for a number that is an integer.
    fn into_integer(self) -> IBig {
        self.into_ratio().into_parts().0
    }

    /// The nearest double if `is_inexact`, and otherwise the number as it is.
    fn inexact_if(self, is_inexact: bool) -> Self {
        if is_inexact { Real(self.to_real()) } else { self }
    }

    fn is_inexact(&self) -> bool {
        matches!(self, Real(_))
    }

    fn is_finite(&self) -> bool {
        !matches!(self, Real(real) if !real.is_finite())
    }

    fn is_integer(&self) -> bool {
        match self {
            Fixnum(_) | Bignum(_) => true,
            Ratio(_) => false,
            Real(real) => real.fract() == 0.0,
        }
    }

    fn is_zero(&self) -> bool {
        matches!(self, Fixnum(0) | Real(0.0))
    }

    fn is_negative(&self) -> bool {
        *self < Fixnum(0)
    }
}

impl From<i64> for Numeric {
    #[inline]
    fn from(integer: i64) -> Self {
        Value::try_fixnum(integer).map_or_else(|| Bignum(integer.into()), |_| Fixnum(integer))
    }
}

impl From<IBig> for Numeric {
    fn from(integer: IBig) -> Self {
        i64::try_from(&integer).map_or(Bignum(integer), Self::from)
    }
}

impl From<RBig> for Numeric {
    fn from(ratio: RBig) -> Self {
        if ratio.is_int() { ratio.into_parts().0.into() } else { Ratio(ratio) }
    }
}

impl From<Numeric> for Number {
    fn from(number: Numeric) -> Self {
        match number {
            Fixnum(integer) => Self::Integer(integer.into()),
            Bignum(integer) => Self::Integer(integer),
            Ratio(ratio) => Self::Rational(ratio),
            Real(real) => Self::Real(real),
        }
    }
}

impl FromValue for Numeric {
    const EXPECTED: &str = "a real number";

    #[inline]
    fn from_value(value: Value) -> Option<Self> {
        value.as_fixnum().map(Fixnum).or_else(|| value.as_flonum().map(Real)).or_else(|| {
            Some(match value.as_number()? {
                Number::Integer(integer) => Bignum(integer),
                Number::Rational(ratio) => Ratio(ratio),
                Number::Real(real) => Real(real),
                Number::Complex(_) => return None,
            })
        })
    }
}

impl IntoValue for Numeric {
    #[inline]
    fn into_value(self, thread: &mut Thread) -> Result<Value> {
        match self {
            Fixnum(integer) => Ok(Value::fixnum(integer)),
            Bignum(integer) => thread.integer(&integer),
            Ratio(ratio) => thread.number(&Number::Rational(ratio)),
            Real(real) => Ok(thread.real(real)),
        }
    }
}

/// Declares a parameter type for the numbers that pass a test.
macro_rules! subset {
    ($($(#[$doc:meta])* $name:ident, $expected:literal, $test:expr;)*) => {$(
        $(#[$doc])*
        struct $name(Numeric);

        impl FromValue for $name {
            const EXPECTED: &str = $expected;

            #[inline]
            fn from_value(value: Value) -> Option<Self> {
                value.to::<Numeric>().filter($test).map(Self)
            }
        }
    )*};
}

subset! {
    /// Any real number but an infinity or a NaN.
    Rational, "a finite real number", Numeric::is_finite;
    /// An integer, which may be inexact.
    Integer, "an integer", Numeric::is_integer;
    /// A fixnum or a bignum.
    ExactInteger, "an exact integer", |number| matches!(number, Fixnum(_) | Bignum(_));
}

/// Fails if an integer of so many bits may not be made.
fn check_size(bits: usize) -> Result<()> {
    if bits > MAX_BITS {
        return Err(Error::new(ErrorKind::Limit, format!("the result would have more than {MAX_BITS} bits")));
    }
    // SAFETY: a primitive runs on the current thread, and its caller is not using that meanwhile.
    let thread = (bits > TRIFLING_BITS).then(|| unsafe { Thread::current().as_mut() }).flatten();
    thread.map_or(Ok(()), |thread| thread.check_integer_size(bits))
}

#[cold]
fn division_by_zero() -> Error {
    Error::new(ErrorKind::Range, "division by zero")
}
