//! How numbers are stored. Each has one form: an integer is a bignum only if it is no fixnum, a ratio
//! is in lowest terms with a denominator above one, and a complex number has parts of one exactness.
//!
//! A bignum's words lie in the collected heap, after their signed count, so they need no finalizer and
//! count towards the next collection.

use std::slice;

use dashu_int::{IBig, Sign, UBig, Word};
use dashu_ratio::RBig;
use esh_front::Number;
use esh_gc::Format;
use num_complex::Complex64;

use crate::{Result, Thread, TypeId, Value};

impl Value {
    /// Whether this is a number.
    pub fn is_number(self) -> bool {
        self.is_real() || self.is(TypeId::COMPLEX)
    }

    /// Whether this is a real number.
    pub fn is_real(self) -> bool {
        matches!(self.type_id(), TypeId::FIXNUM | TypeId::FLONUM | TypeId::BIGNUM | TypeId::RATIO)
    }

    /// The real and imaginary parts, if this is a number. Anything else is taken for a real one.
    #[inline]
    pub fn parts(self) -> [Self; 2] {
        if self.is(TypeId::COMPLEX) {
            // SAFETY: a complex number has two slots.
            unsafe { [self.slot(0), self.slot(1)] }
        } else {
            [self, Self::fixnum(0)]
        }
    }

    /// The exact integer that this is.
    pub fn as_integer(self) -> Option<IBig> {
        if !self.is(TypeId::BIGNUM) {
            return self.as_fixnum().map(IBig::from);
        }
        let header = self.payload() as *const isize;
        // SAFETY: `Thread::integer` wrote the count and that many words.
        let (count, words) = unsafe {
            (*header, slice::from_raw_parts(header.add(1).cast::<Word>(), (*header).unsigned_abs()))
        };
        Some(IBig::from_parts(
            if count < 0 { Sign::Negative } else { Sign::Positive },
            UBig::from_words(words),
        ))
    }

    /// The number that this is.
    pub fn as_number(self) -> Option<Number> {
        if self.is(TypeId::RATIO) {
            // SAFETY: a ratio has two slots.
            let (numerator, denominator) =
                unsafe { (self.slot(0).as_integer()?, self.slot(1).as_integer()?) };
            return Some(Number::Rational(RBig::from_parts_signed(numerator, denominator)));
        } else if self.is(TypeId::COMPLEX) {
            let [real, imaginary] = self.parts();
            return Some(Number::Complex(Box::new([real.as_number()?, imaginary.as_number()?])));
        }
        self.as_flonum().map(Number::Real).or_else(|| self.as_integer().map(Number::Integer))
    }

    /// The double nearest to the real number that this is.
    #[inline]
    pub fn to_real(self) -> Option<f64> {
        let small = self.as_flonum().or_else(|| self.as_fixnum().map(|integer| integer as f64));
        small.or_else(|| self.as_number()?.to_real())
    }

    /// The doubles nearest to the parts of the number that this is.
    pub fn to_complex(self) -> Option<Complex64> {
        let [real, imaginary] = self.parts();
        Some(Complex64::new(real.to_real()?, imaginary.to_real()?))
    }
}

impl Thread {
    /// An inexact number.
    #[inline]
    pub fn real(&mut self, real: f64) -> Value {
        Value::try_flonum(real).unwrap_or_else(|| {
            let address = self.allocate_small(Format::PointerFree, size_of::<f64>());
            // SAFETY: the cell was just allocated for this double.
            unsafe { (address as *mut f64).write(real) };
            Value::typed(TypeId::FLONUM, address)
        })
    }

    /// An inexact complex number.
    #[inline]
    pub fn complex(&mut self, number: Complex64) -> Value {
        let parts = [self.real(number.re), self.real(number.im)];
        self.object(TypeId::COMPLEX, parts)
    }

    /// An exact integer.
    pub fn integer(&mut self, integer: &IBig) -> Result<Value> {
        if let Some(fixnum) = i64::try_from(integer).ok().and_then(Value::try_fixnum) {
            return Ok(fixnum);
        }
        let (sign, words) = integer.as_sign_words();
        let header =
            self.allocate(Format::PointerFree, size_of::<isize>() + size_of_val(words))? as *mut isize;
        // SAFETY: the cell was just allocated for the count and the words.
        unsafe {
            header.write(if sign == Sign::Negative { -(words.len() as isize) } else { words.len() as isize });
            header.add(1).cast::<Word>().copy_from_nonoverlapping(words.as_ptr(), words.len());
        }
        Ok(Value::typed(TypeId::BIGNUM, header as usize))
    }

    /// Any number, in its one form.
    pub fn number(&mut self, number: &Number) -> Result<Value> {
        match number {
            Number::Integer(integer) => self.integer(integer),
            Number::Rational(ratio) if ratio.denominator().is_one() => self.integer(ratio.numerator()),
            Number::Rational(ratio) => {
                let parts = [self.integer(ratio.numerator())?, self.integer(ratio.denominator().as_ibig())?];
                Ok(self.object(TypeId::RATIO, parts))
            }
            Number::Real(real) => Ok(self.real(*real)),
            Number::Complex(parts) => {
                let parts = [self.number(&parts[0])?, self.number(&parts[1])?];
                Ok(self.object(TypeId::COMPLEX, parts))
            }
        }
    }
}
