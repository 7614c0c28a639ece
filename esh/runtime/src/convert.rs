//! Conversions between values and the Rust types that primitives take and return.

use dashu_int::IBig;
use esh_front::Number;

use crate::{Error, Result, Thread, TypeId, Value};

/// A Rust type that some values are.
pub trait FromValue: Sized {
    /// What completes "expected ..." in errors.
    const EXPECTED: &str;

    /// `None` if the value is of another kind or out of range.
    fn from_value(value: Value) -> Option<Self>;
}

/// A Rust type that can become a value.
pub trait IntoValue {
    /// Makes the value.
    fn into_value(self, thread: &mut Thread) -> Result<Value>;
}

impl Value {
    /// This value as a `T`, if it is one.
    #[inline]
    pub fn to<T: FromValue>(self) -> Option<T> {
        T::from_value(self)
    }

    /// This value as a `T`, or an error that says what was expected.
    #[inline]
    pub fn expect<T: FromValue>(self) -> Result<T> {
        self.to().ok_or_else(|| Error::wrong_type(T::EXPECTED, self))
    }
}

/// The argument at `position`, which must be there.
#[inline]
pub(crate) fn argument<T: FromValue>(arguments: &[Value], position: usize) -> Result<T> {
    let value = arguments[position];
    value.to().ok_or_else(|| Error::wrong_argument(position, T::EXPECTED, value))
}

/// The argument at `position`, if there is one.
#[inline]
pub(crate) fn optional_argument<T: FromValue>(arguments: &[Value], position: usize) -> Result<Option<T>> {
    (position < arguments.len()).then(|| argument(arguments, position)).transpose()
}

macro_rules! from_value {
    ($($rust:ty, $expected:literal, |$value:ident| $body:expr;)*) => {$(
        impl FromValue for $rust {
            const EXPECTED: &str = $expected;

            #[inline]
            fn from_value($value: Value) -> Option<Self> {
                $body
            }
        }
    )*};
}

from_value! {
    Value, "a value", |value| Some(value);
    bool, "a boolean", |value| value.is(TypeId::BOOLEAN).then(|| value.is_true());
    char, "a character", |value| value.as_character();
    u8, "a byte", |value| value.as_fixnum()?.try_into().ok();
    usize, "an index or count", |value| value.as_fixnum()?.try_into().ok();
    i64, "an exact integer of 64 bits", |value| value.as_fixnum().or_else(|| value.as_integer()?.try_into().ok());
    f64, "a real number", |value| value.to_real();
    IBig, "an exact integer", |value| value.as_integer();
    Number, "a number", |value| value.as_number();
    TypeId, "a type", |value| value.is(TypeId::TYPE).then(|| TypeId::from_value_unchecked(value));
}

macro_rules! into_value {
    ($($($rust:ty),+ => |$this:pat_param, $thread:pat_param| $body:expr;)*) => {$($(
        impl IntoValue for $rust {
            #[inline]
            fn into_value(self, $thread: &mut Thread) -> Result<Value> {
                let $this = self;
                $body
            }
        }
    )+)*};
}

into_value! {
    Value => |value, _| Ok(value);
    () => |(), _| Ok(Value::UNSPECIFIED);
    bool => |truth, _| Ok(Value::boolean(truth));
    char => |character, _| Ok(Value::character(character));
    u8, i32, u32 => |integer, _| Ok(Value::fixnum(integer.into()));
    i64 => |integer, thread| i128::from(integer).into_value(thread);
    u64, usize, i128, u128 => |integer, thread| {
        let fixnum = i64::try_from(integer).ok().and_then(Value::try_fixnum);
        fixnum.map_or_else(|| thread.integer(&IBig::from(integer)), Ok)
    };
    f64 => |real, thread| Ok(thread.real(real));
    IBig => |integer, thread| thread.integer(&integer);
    Number => |number, thread| thread.number(&number);
    &str, String => |text, thread| Ok(thread.string(text.as_ref())?.value());
    TypeId => |id, _| Ok(id.value());
}

impl<T: IntoValue> IntoValue for Result<T> {
    #[inline]
    fn into_value(self, thread: &mut Thread) -> Result<Value> {
        self?.into_value(thread)
    }
}

/// `None` is `#f`.
impl<T: IntoValue> IntoValue for Option<T> {
    #[inline]
    fn into_value(self, thread: &mut Thread) -> Result<Value> {
        self.map_or(Ok(Value::FALSE), |value| value.into_value(thread))
    }
}

/// A pair of results is two values.
impl<A: IntoValue, B: IntoValue> IntoValue for (A, B) {
    fn into_value(self, thread: &mut Thread) -> Result<Value> {
        let values = [self.0.into_value(thread)?, self.1.into_value(thread)?];
        thread.values(&values)
    }
}
