//! Conversions between Scheme's values and Rust's.
//!
//! Each trait has a safe method, which hosts write, and hidden ones on the runtime's bare values, which this crate's
//! own types override to go faster. A host's conversion may run Scheme, and so collect garbage. Bare values are
//! therefore kept only in variables, which lie on Scheme's stack, and in Scheme's own lists; never in a `Vec`.

mod collections;
pub(crate) mod data;
mod scalars;
mod tuples;

use esh_runtime::{Result as RawResult, Thread, Value as Raw};

pub use self::scalars::Symbol;
pub use self::tuples::{Pair, Values};
use crate::{Context, Error, Result, Value};

/// What only this crate can name, and so override or call the hidden methods with.
#[derive(Clone, Copy)]
pub struct Seal(pub(crate) ());

/// How a parameter of some type takes part in a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Required,
    Optional,
    Rest,
}

/// A Rust type that a Scheme value can become. Nothing wraps, truncates or rounds to an integer silently.
///
/// It can be [derived](derive@crate::FromScheme), or written in terms of other types:
///
/// ```
/// use esh::{Context, Error, FromScheme, Value};
///
/// impl FromScheme for Address {
///     fn from_scheme(value: &Value, context: &mut Context) -> esh::Result<Self> {
///         context.convert::<String>(value)?.parse().map(Address).map_err(Error::from_cause)
///     }
/// }
/// struct Address(std::net::IpAddr);
///
/// assert!(esh::Interpreter::new().eval::<Address>(r#""::1""#)?.0.is_loopback());
/// # Ok::<(), esh::Error>(())
/// ```
pub trait FromScheme: Sized {
    /// Converts `value`, or says why not.
    fn from_scheme(value: &Value, context: &mut Context) -> Result<Self>;

    #[doc(hidden)]
    const ROLE: Role = Role::Required;

    /// Whether `#f` is one of its values, so that `None` must be something else.
    #[doc(hidden)]
    const HAS_FALSE: bool = false;

    #[doc(hidden)]
    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> RawResult<Self> {
        thread.copying(size_of::<Self>(), |thread| {
            Self::from_scheme(&Value::new(thread, value), Context::lend(thread))
                .map_err(|error| error.into_runtime(thread))
        })
    }

    #[doc(hidden)]
    #[inline(always)]
    fn from_arguments(
        arguments: &[Raw],
        position: usize,
        thread: &mut Thread,
        seal: Seal,
    ) -> RawResult<Self> {
        Self::from_raw(arguments[position], thread, seal).map_err(|error| at_argument(error, position))
    }

    /// What a field that is left out stands for.
    #[doc(hidden)]
    fn absent(_: Seal) -> Option<Self> {
        None
    }

    #[doc(hidden)]
    fn from_bytes(_: &[u8], _: Seal) -> Option<Vec<Self>> {
        None
    }
}

/// A Rust type that can become a Scheme value. It can be [derived](derive@crate::IntoScheme), or written with
/// [`Context::value`].
pub trait IntoScheme: Sized {
    /// Makes the value.
    fn into_scheme(self, context: &mut Context) -> Result<Value>;

    /// See [`FromScheme::HAS_FALSE`].
    #[doc(hidden)]
    const HAS_FALSE: bool = false;

    #[doc(hidden)]
    fn into_raw(self, thread: &mut Thread, _: Seal) -> RawResult<Raw> {
        self.into_scheme(Context::lend(thread)).map_err(|error| error.into_runtime(thread))?.raw(thread)
    }

    /// The same as the result of a procedure, which may be multiple values.
    #[doc(hidden)]
    #[inline]
    fn into_result(self, thread: &mut Thread, seal: Seal) -> RawResult<Raw> {
        self.into_raw(thread, seal)
    }

    #[doc(hidden)]
    fn as_bytes(_: &[Self], _: Seal) -> Option<&[u8]> {
        None
    }
}

/// The safe method of a type that overrides [`FromScheme::from_raw`].
macro_rules! by_way_of_from_raw {
    () => {
        fn from_scheme(value: &$crate::Value, context: &mut $crate::Context) -> $crate::Result<Self> {
            context.convert(value)
        }
    };
}

/// The safe method of a type that overrides [`IntoScheme::into_raw`].
macro_rules! by_way_of_into_raw {
    () => {
        fn into_scheme(self, context: &mut $crate::Context) -> $crate::Result<$crate::Value> {
            context.value(self)
        }
    };
}

pub(crate) use {by_way_of_from_raw, by_way_of_into_raw};

#[inline]
pub(crate) fn from_scheme<T: FromScheme>(thread: &mut Thread, value: Raw) -> RawResult<T> {
    T::from_raw(value, thread, Seal(()))
}

#[inline]
pub(crate) fn into_scheme(thread: &mut Thread, value: impl IntoScheme) -> RawResult<Raw> {
    value.into_raw(thread, Seal(()))
}

#[cold]
pub(crate) fn at_argument(error: esh_runtime::Error, position: usize) -> esh_runtime::Error {
    error.about(format_args!("argument {}", position + 1)).at_argument(position)
}

/// `#f` is `None`, and so is an argument or a field that is left out. For `Option<bool>`, `None` is unspecified.
impl<T: FromScheme> FromScheme for Option<T> {
    by_way_of_from_raw!();

    const ROLE: Role = Role::Optional;

    #[inline]
    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> RawResult<Self> {
        let is_none = value == Raw::UNSPECIFIED || value == Raw::FALSE && !T::HAS_FALSE;
        (!is_none).then(|| from_scheme(thread, value)).transpose()
    }

    #[inline]
    fn from_arguments(arguments: &[Raw], position: usize, thread: &mut Thread, _: Seal) -> RawResult<Self> {
        let value = arguments.get(position).copied().unwrap_or(Raw::UNSPECIFIED);
        from_scheme(thread, value).map_err(|error| at_argument(error, position))
    }

    fn absent(_: Seal) -> Option<Self> {
        Some(None)
    }
}

/// What `None` becomes, for a type that may or may not have `#f` among its values.
pub(crate) const fn none(has_false: bool) -> Raw {
    if has_false { Raw::UNSPECIFIED } else { Raw::FALSE }
}

impl<T: IntoScheme> IntoScheme for Option<T> {
    by_way_of_into_raw!();

    #[inline]
    fn into_raw(self, thread: &mut Thread, seal: Seal) -> RawResult<Raw> {
        self.map_or(Ok(none(T::HAS_FALSE)), |value| value.into_raw(thread, seal))
    }

    #[inline]
    fn into_result(self, thread: &mut Thread, seal: Seal) -> RawResult<Raw> {
        self.map_or(Ok(none(T::HAS_FALSE)), |value| value.into_result(thread, seal))
    }
}

/// An error is raised. The host gets it back from [`Error::downcast_ref`], unless the script handles it.
impl<T: IntoScheme, E: Into<Box<dyn std::error::Error + Send + Sync>>> IntoScheme
    for std::result::Result<T, E>
{
    by_way_of_into_raw!();

    fn into_raw(self, thread: &mut Thread, seal: Seal) -> RawResult<Raw> {
        self.map_err(|error| Error::from_cause(error).into_runtime(thread))?.into_raw(thread, seal)
    }

    #[inline]
    fn into_result(self, thread: &mut Thread, seal: Seal) -> RawResult<Raw> {
        self.map_err(|error| Error::from_cause(error).into_runtime(thread))?.into_result(thread, seal)
    }
}

impl<T: FromScheme> FromScheme for Box<T> {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> RawResult<Self> {
        from_scheme(thread, value).map(Self::new)
    }
}

impl<T: IntoScheme> IntoScheme for Box<T> {
    by_way_of_into_raw!();

    fn into_raw(self, thread: &mut Thread, _: Seal) -> RawResult<Raw> {
        into_scheme(thread, *self)
    }
}
