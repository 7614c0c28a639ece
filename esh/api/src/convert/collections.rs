//! Sequences and sets, which are lists, and maps, which are association lists. Bytes are bytevectors.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use esh_runtime::object::Bytevector;
use esh_runtime::{Result, Thread, TypeId, Value as Raw};

use super::data::{Elements, Entries, ListBuilder, name_of};
use super::{Pair, Seal, by_way_of_from_raw, by_way_of_into_raw, from_scheme, into_scheme};
use crate::{FromScheme, IntoScheme};

/// A list of the items.
pub(crate) fn list_of(thread: &mut Thread, items: impl IntoIterator<Item: IntoScheme>) -> Result<Raw> {
    let mut list = ListBuilder::default();
    for item in items {
        let element = into_scheme(thread, item)?;
        list.push(thread, element);
    }
    Ok(list.finish())
}

/// A list, a vector, or for `Vec<u8>` a bytevector.
impl<T: FromScheme> FromScheme for Vec<T> {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, seal: Seal) -> Result<Self> {
        let mut elements = Elements::of(value)?;
        thread.copying(elements.len() * size_of::<T>(), |thread| {
            if let Some(bytes) =
                value.to::<Bytevector>().and_then(|bytes| T::from_bytes(bytes.as_slice(), seal))
            {
                return Ok(bytes);
            }
            (0..elements.len()).map(|_| elements.convert_next(thread, from_scheme)).collect()
        })
    }
}

impl<T: IntoScheme> IntoScheme for Vec<T> {
    by_way_of_into_raw!();

    fn into_raw(self, thread: &mut Thread, seal: Seal) -> Result<Raw> {
        match T::as_bytes(&self, seal) {
            Some(bytes) => Ok(thread.bytevector(bytes)?.value()),
            None => list_of(thread, self),
        }
    }
}

impl<T: FromScheme, const N: usize> FromScheme for [T; N] {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        let wrong_length = |_| esh_runtime::Error::wrong_type(&format!("{N} elements"), value);
        from_scheme::<Vec<T>>(thread, value)?.try_into().map_err(wrong_length)
    }
}

/// Conversions of the collections that are made of a `Vec`.
macro_rules! from_vec {
    ($([$($generics:tt)*] $collection:ty;)*) => {$(
        impl<$($generics)*> FromScheme for $collection {
            by_way_of_from_raw!();

            fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
                from_scheme::<Vec<T>>(thread, value).map(Self::from_iter)
            }
        }
    )*};
}

from_vec! {
    [T: FromScheme] Box<[T]>;
    [T: FromScheme] VecDeque<T>;
    [T: FromScheme + Ord] BTreeSet<T>;
    [T: FromScheme + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>;
}

/// Conversions of the collections that give their items to a `Vec`.
macro_rules! into_vec {
    ($([$($generics:tt)*] $collection:ty => |$this:ident| $items:expr;)*) => {$(
        impl<$($generics)*> IntoScheme for $collection {
            by_way_of_into_raw!();

            fn into_raw(self, thread: &mut Thread, _: Seal) -> Result<Raw> {
                let $this = self;
                into_scheme(thread, Vec::from_iter($items))
            }
        }
    )*};
}

into_vec! {
    [T: IntoScheme + Clone] &[T] => |slice| slice.iter().cloned();
    [T: IntoScheme + Clone] &Vec<T> => |slice| slice.iter().cloned();
    [T: IntoScheme, const N: usize] [T; N] => |array| array;
    [T: IntoScheme] Box<[T]> => |slice| slice;
    [T: IntoScheme] VecDeque<T> => |queue| queue;
    [T: IntoScheme] BTreeSet<T> => |set| set;
    [T: IntoScheme, S] HashSet<T, S> => |set| set;
    [K: IntoScheme, V: IntoScheme] BTreeMap<K, V> => |map| map.into_iter().map(|(key, value)| Pair(key, value));
    [K: IntoScheme, V: IntoScheme, S] HashMap<K, V, S> => |map| map.into_iter().map(|(key, value)| Pair(key, value));
}

/// The entries of a map, the first last, since of two with one key that is the one that `assoc` finds.
fn entries<K: FromScheme, V: FromScheme>(
    thread: &mut Thread,
    value: Raw,
) -> Result<impl Iterator<Item = (K, V)> + use<K, V>> {
    let (mut entries, mut converted) = (Entries::of(thread, value, &[])?, Vec::new());
    thread.copying(entries.len() * size_of::<(K, V)>(), |thread| {
        while let Some((key, value)) = entries.next()? {
            // A symbol serves as a key where a string is wanted.
            let spelled = match name_of(thread, key)?.filter(|_| !key.is(TypeId::STRING)) {
                Some(name) => into_scheme(thread, name).and_then(|text| from_scheme(thread, text)).ok(),
                None => None,
            };
            let rust_key = spelled.map_or_else(|| from_scheme(thread, key), Ok)?;
            converted.push((
                rust_key,
                from_scheme(thread, value).map_err(|error| error.about(thread.to_brief_text(key)))?,
            ));
        }
        Ok(())
    })?;
    Ok(converted.into_iter().rev())
}

impl<K: FromScheme + Eq + Hash, V: FromScheme, S: BuildHasher + Default> FromScheme for HashMap<K, V, S> {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        entries(thread, value).map(Self::from_iter)
    }
}

impl<K: FromScheme + Ord, V: FromScheme> FromScheme for BTreeMap<K, V> {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> Result<Self> {
        entries(thread, value).map(Self::from_iter)
    }
}
