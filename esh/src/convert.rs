//! Conversions between Scheme's values and Rust's.
//!
//! The traits' methods deal in the runtime's bare values, so they are sealed: a conversion that ran Scheme
//! code could have the values around it collected.

use esh_runtime::object::{Text, Vector};
use esh_runtime::{Error, ErrorKind, IntoValue, Result, Thread, Value as Raw};

use crate::Value;

/// What only this crate can name, and so implement or call the traits with.
pub struct Seal(pub(crate) ());

/// A Rust type that a Scheme value can become: `()`, `bool`, `char`, integers, floats, `String`, [`Value`],
/// `Option` (`#f` is `None`) and `Vec` (from a list or a vector). A number that does not fit is an error.
pub trait FromScheme: Sized {
    #[doc(hidden)]
    fn from_scheme(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self>;
}

/// A Rust type that can become a Scheme value: those of [`FromScheme`], `&str`, `&Value`, and a `Result`
/// whose error is raised. A `Vec` becomes a list.
pub trait IntoScheme {
    #[doc(hidden)]
    fn into_scheme(self, thread: &mut Thread, _: Seal) -> Result<Raw>;
}

/// The arguments of a call: a tuple of [`IntoScheme`] types, or a `Vec` of one.
pub trait Arguments {
    #[doc(hidden)]
    fn into_arguments(self, thread: &mut Thread, _: Seal) -> Result<Vec<Raw>>;
}

pub(crate) fn from_scheme<T: FromScheme>(thread: &mut Thread, value: Raw) -> Result<T> {
    T::from_scheme(value, thread, Seal(()))
}

pub(crate) fn into_scheme(thread: &mut Thread, value: impl IntoScheme) -> Result<Raw> {
    value.into_scheme(thread, Seal(()))
}

macro_rules! conversions {
    ($($($rust:ty),+ => |$value:pat_param, $thread:ident| $from:expr, |$this:ident| $into:expr;)*) => {$($(
        impl FromScheme for $rust {
            #[allow(unused_variables)]
            fn from_scheme($value: Raw, $thread: &mut Thread, _: Seal) -> Result<Self> {
                $from
            }
        }

        impl IntoScheme for $rust {
            fn into_scheme(self, $thread: &mut Thread, _: Seal) -> Result<Raw> {
                let $this = self;
                $into
            }
        }
    )+)*};
}

conversions! {
    () => |_, thread| Ok(()), |unit| unit.into_value(thread);
    bool, char, f64 => |value, thread| value.expect(), |this| this.into_value(thread);
    f32 => |value, thread| Ok(value.expect::<f64>()? as f32), |real| f64::from(real).into_value(thread);
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |value, thread| {
        let integer = value.as_integer().ok_or_else(|| Error::wrong_type("an exact integer", value))?;
        let expected = || format!("expected an integer from {} to {}, got", Self::MIN, Self::MAX);
        integer.try_into().map_err(|_| Error::new(ErrorKind::Range, expected()).with(value))
    }, |integer| (integer as i128).into_value(thread);
    String => |value, thread| Ok(value.expect::<Text>()?.as_str(thread)?.to_owned()), |text| text.into_value(thread);
    Value => |value, thread| Ok(Value::new(thread, value)), |value| value.raw(thread);
}

impl IntoScheme for &str {
    fn into_scheme(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
        self.into_value(thread)
    }
}

impl IntoScheme for &Value {
    fn into_scheme(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
        self.raw(thread)
    }
}

impl<T: FromScheme> FromScheme for Option<T> {
    fn from_scheme(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        value.is_true().then(|| from_scheme(thread, value)).transpose()
    }
}

impl<T: IntoScheme> IntoScheme for Option<T> {
    fn into_scheme(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
        self.map_or(Ok(Raw::FALSE), |value| into_scheme(thread, value))
    }
}

impl<T: FromScheme> FromScheme for Vec<T> {
    fn from_scheme(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        let elements =
            value.to::<Vector>().map_or_else(|| value.elements(), |vector| Ok(vector.as_slice().to_vec()))?;
        elements.into_iter().map(|element| from_scheme(thread, element)).collect()
    }
}

impl<T: IntoScheme> IntoScheme for Vec<T> {
    fn into_scheme(self, thread: &mut Thread, seal: Seal) -> Result<Raw> {
        let elements = self.into_arguments(thread, seal)?;
        Ok(thread.list(&elements))
    }
}

impl<T: IntoScheme, E: Into<Box<dyn std::error::Error>>> IntoScheme for std::result::Result<T, E> {
    fn into_scheme(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
        match self.map_err(|error| error.into().downcast::<crate::Error>()) {
            Ok(value) => into_scheme(thread, value),
            Err(Ok(error)) => Err(error.into_runtime(thread)),
            Err(Err(other)) => Err(Error::new(ErrorKind::General, other.to_string())),
        }
    }
}

impl<T: IntoScheme> Arguments for Vec<T> {
    fn into_arguments(self, thread: &mut Thread, _: Seal) -> Result<Vec<Raw>> {
        self.into_iter().map(|value| into_scheme(thread, value)).collect()
    }
}
