//! Numbers, text and the other types that have no parts.

use std::borrow::Cow;
use std::fmt::Display;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use dashu_int::IBig;
use esh_runtime::object::{self, Text};
use esh_runtime::{Error, ErrorKind, IntoValue, Result, Thread, Value as Raw};

use super::{Seal, by_way_of_from_raw, by_way_of_into_raw, from_scheme, into_scheme};
use crate::{FromScheme, IntoScheme, Value};

/// A symbol, by its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol<Name = String>(pub Name);

macro_rules! from_scheme {
    ($($($rust:ty),+ => |$value:pat_param, $thread:pat_param| $body:expr, $extra:tt;)*) => {$($(
        from_scheme!(@one $rust, $value, $thread, $body, $extra);
    )+)*};
    (@one $rust:ty, $value:pat_param, $thread:pat_param, $body:expr, { $($extra:item)* }) => {
        impl FromScheme for $rust {
            by_way_of_from_raw!();

            #[inline]
            fn from_raw($value: Raw, $thread: &mut Thread, _: Seal) -> Result<Self> {
                $body
            }

            $($extra)*
        }
    };
}

macro_rules! into_scheme {
    ($($($rust:ty),+ => |$this:pat_param, $thread:pat_param| $body:expr, $extra:tt;)*) => {$($(
        into_scheme!(@one $rust, $this, $thread, $body, $extra);
    )+)*};
    (@one $rust:ty, $this:pat_param, $thread:pat_param, $body:expr, { $($extra:item)* }) => {
        impl IntoScheme for $rust {
            by_way_of_into_raw!();

            #[inline]
            #[allow(clippy::let_unit_value, clippy::useless_conversion, reason = "one body serves several types")]
            fn into_raw(self, $thread: &mut Thread, _: Seal) -> Result<Raw> {
                let $this = self;
                $body
            }

            $($extra)*
        }
    };
}

/// The integer that `value` is, if it fits `Self`.
macro_rules! integer {
    ($value:ident) => {
        match $value.as_fixnum().and_then(|integer| Self::try_from(integer).ok()) {
            Some(integer) => Ok(integer),
            None => large_integer($value, Self::MIN, Self::MAX),
        }
    };
}

#[cold]
#[inline(never)]
fn large_integer<T: TryFrom<IBig> + Display>(value: Raw, least: T, greatest: T) -> Result<T> {
    let integer = value.as_integer().ok_or_else(|| Error::wrong_type("an exact integer", value))?;
    integer.try_into().map_err(|_| refusal(&format!("an integer from {least} to {greatest}"), value))
}

#[cold]
#[inline(never)]
fn large(thread: &mut Thread, integer: i128) -> Result<Raw> {
    integer.into_value(thread)
}

#[cold]
fn refusal(expected: &str, value: Raw) -> Error {
    Error::new(ErrorKind::Range, format!("expected {expected}, got")).with(value)
}

/// The real number `value` in a type of floats, if it is no less finite there.
#[inline]
fn finite<T>(value: Raw, rounded: T, is_finite: bool) -> Result<T> {
    let was_finite = || value.as_flonum().is_none_or(f64::is_finite);
    if !is_finite && was_finite() {
        Err(refusal(&format!("a number in the range of {}", std::any::type_name::<T>()), value))
    } else {
        Ok(rounded)
    }
}

fn copy(thread: &mut Thread, text: &str) -> Result<String> {
    thread.copying(text.len(), |_| Ok(text.to_owned()))
}

from_scheme! {
    () => |_, _| Ok(()), {};
    bool => |value, _| value.expect(), { const HAS_FALSE: bool = true; };
    char => |value, _| value.expect(), {};
    f64 => |value, _| value.expect().and_then(|real: f64| finite(value, real, real.is_finite())), {};
    f32 => |value, _| value.expect().and_then(|real: f64| finite(value, real as f32, (real as f32).is_finite())), {};
    i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize => |value, _| integer!(value), {};
    u8 => |value, _| integer!(value), {
        fn from_bytes(bytes: &[u8], _: Seal) -> Option<Vec<Self>> {
            Some(bytes.to_vec())
        }
    };
    NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<usize>, NonZero<i32>, NonZero<i64> => |value, thread| {
        Self::new(from_scheme(thread, value)?).ok_or_else(|| refusal("an integer other than zero", value))
    }, {};
    String => |value, thread| {
        let text = value.expect::<Text>()?.as_str(thread)?;
        copy(thread, text)
    }, {};
    Box<str>, Cow<'_, str>, PathBuf => |value, thread| from_scheme::<String>(thread, value).map(Self::from), {};
    Symbol => |value, thread| copy(thread, value.expect::<object::Symbol>()?.name()).map(Symbol), {};
    Duration => |value, _| Self::try_from_secs_f64(value.expect()?).map_err(|_| refusal("a number of seconds", value)), {};
    Value => |value, thread| Ok(Value::new(thread, value)), {};
}

into_scheme! {
    (), char, f64, i32, u32, i128, u128, &str, String => |this, thread| this.into_value(thread), {};
    bool => |truth, _| Ok(Raw::boolean(truth)), { const HAS_FALSE: bool = true; };
    f32 => |real, thread| f64::from(real).into_value(thread), {};
    i8, i16, u16 => |integer, _| Ok(Raw::fixnum(integer.into())), {};
    u8 => |integer, _| Ok(Raw::fixnum(integer.into())), {
        fn as_bytes(bytes: &[Self], _: Seal) -> Option<&[u8]> {
            Some(bytes)
        }
    };
    i64, isize, u64, usize => |integer, thread| {
        let fixnum = i64::try_from(integer).ok().and_then(Raw::try_fixnum);
        fixnum.map_or_else(|| large(thread, integer as i128), Ok)
    }, {};
    NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<usize>, NonZero<i32>, NonZero<i64> => |integer, thread| {
        into_scheme(thread, integer.get())
    }, {};
    &String, Box<str>, Cow<'_, str> => |text, thread| (&text[..]).into_value(thread), {};
    &Path, PathBuf => |path, thread| {
        let invalid = || Error::new(ErrorKind::Range, format!("the path {} is not UTF-8", path.display()));
        path.to_str().ok_or_else(invalid)?.into_value(thread)
    }, {};
    Symbol, Symbol<&str> => |Symbol(name), thread| Ok(thread.intern(AsRef::<str>::as_ref(&name))?.value()), {};
    Duration => |length, thread| length.as_secs_f64().into_value(thread), {};
    Value, &Value => |value, thread| value.raw(thread), {};
}
