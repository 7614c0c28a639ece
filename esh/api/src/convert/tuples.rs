//! Tuples, which are multiple values as a result and lists inside other data, and their kin.

use esh_runtime::{Result, Thread, Value as Raw, object};

use super::collections::list_of;
use super::data::Elements;
use super::{Role, Seal, by_way_of_from_raw, by_way_of_into_raw, from_scheme, into_scheme};
use crate::{FromScheme, IntoScheme};

/// A pair, as `cons` makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair<Car, Cdr>(pub Car, pub Cdr);

impl<Car: FromScheme, Cdr: FromScheme> FromScheme for Pair<Car, Cdr> {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        let pair: object::Pair = value.expect()?;
        Ok(Self(from_scheme(thread, pair.car())?, from_scheme(thread, pair.cdr())?))
    }
}

impl<Car: IntoScheme, Cdr: IntoScheme> IntoScheme for Pair<Car, Cdr> {
    by_way_of_into_raw!();

    fn into_raw(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
        let (car, cdr) = (into_scheme(thread, self.0)?, into_scheme(thread, self.1)?);
        Ok(thread.cons(car, cdr))
    }
}

/// Any number of values: all those of a result, or as a function's last parameter the rest of its arguments.
///
/// ```
/// let mut scheme = esh::Interpreter::new();
/// scheme.define_function("backwards", |esh::Values(mut all): esh::Values<i32>| {
///     all.reverse();
///     esh::Values(all)
/// });
/// assert_eq!(scheme.eval::<(i32, i32, i32)>("(backwards 1 2 3)")?, (3, 2, 1));
/// # Ok::<(), esh::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values<T>(pub Vec<T>);

impl<T: FromScheme> FromScheme for Values<T> {
    by_way_of_from_raw!();

    const ROLE: Role = Role::Rest;

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        let list = thread.list(value.spread());
        from_scheme(thread, list).map(Self)
    }

    fn from_arguments(arguments: &[Raw], first: usize, thread: &mut Thread, seal: Seal) -> Result<Self> {
        thread.copying(0, |thread| {
            let converted =
                (first..arguments.len()).map(|position| T::from_arguments(arguments, position, thread, seal));
            converted.collect::<Result<_>>().map(Self)
        })
    }
}

impl<T: IntoScheme> IntoScheme for Values<T> {
    by_way_of_into_raw!();

    fn into_raw(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
        list_of(thread, self.0)
    }

    fn into_result(self, thread: &mut Thread, seal: Seal) -> Result<Raw> {
        let values = self.into_raw(thread, seal)?.elements()?;
        thread.values(&values)
    }
}

macro_rules! tuples {
    ($(($($position:tt $part:ident $_marker:ident)+))*) => {$(
        impl<$($part: FromScheme),+> FromScheme for ($($part,)+) {
            by_way_of_from_raw!();

            fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
                let mut elements = Elements::exactly(value, [$($position),+].len())?;
                Ok(($(elements.convert_next(thread, from_scheme::<$part>)?,)+))
            }
        }

        impl<$($part: IntoScheme),+> IntoScheme for ($($part,)+) {
            by_way_of_into_raw!();

            fn into_raw(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
                let parts = [$(into_scheme(thread, self.$position)?),+];
                Ok(thread.list(&parts))
            }

            fn into_result(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
                let parts = [$(into_scheme(thread, self.$position)?),+];
                thread.values(&parts)
            }
        }
    )*};
}

for_each_length!(tuples);
