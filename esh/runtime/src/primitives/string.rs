//! Strings. Indexes count characters. What calls a procedure is in `sequences.scm`.

use std::cmp::Ordering;

use esh_macros::primitive;
use unicase::UniCase;

use super::arguments::{chain, destination, each, part, range};
use crate::object::{Text, Vector};
use crate::{Error, Result, Thread, TypeId, Value};

/// Whether `object` is a string.
#[primitive("string?")]
fn is_string(object: Value) -> bool {
    object.is(TypeId::STRING)
}

/// A fresh string of `length` times `fill`, or spaces.
#[primitive("make-string", leaf)]
fn make_string(thread: &mut Thread, length: usize, fill: Option<char>) -> Result<String> {
    let fill = fill.unwrap_or(' ');
    thread.make_room(length.saturating_mul(fill.len_utf8()))?;
    Ok(fill.to_string().repeat(length))
}

/// A fresh string of the characters.
#[primitive("string")]
fn string(characters: &[Value]) -> Result<String> {
    each::<char>(characters).collect()
}

/// The number of characters in a string.
#[primitive("string-length", leaf)]
fn string_length(string: Text) -> usize {
    string.length()
}

/// The character at `index`.
#[primitive("string-ref", setter = "string-set!", leaf)]
fn string_ref(thread: &mut Thread, string: Text, index: usize) -> Result<char> {
    string.get(thread, index)?.ok_or_else(|| Error::out_of_range(index, string.length()))
}

/// Replaces the character at `index`.
#[primitive("string-set!", leaf)]
fn string_set(thread: &mut Thread, string: Text, index: usize, character: char) -> Result<()> {
    if index >= string.length() {
        return Err(Error::out_of_range(index, string.length()));
    }
    string.set(thread, index, character)
}

macro_rules! comparisons {
    ($($function:ident = $name:literal, $key:path, $test:path;)*) => {$(
        /// Whether each string stands in this relation to the next, by code points; `-ci` folds case first.
        #[primitive($name, leaf)]
        fn $function(thread: &mut Thread, first: Text, second: Text, rest: &[Value]) -> Result<bool> {
            chain(first, second, rest, |left, right| {
                Ok($test($key(left.as_str(thread)?).cmp(&$key(right.as_str(thread)?))))
            })
        }
    )*};
}

// UTF-8 sorts as its code points do.
comparisons! {
    are_equal = "string=?", str::as_bytes, Ordering::is_eq;
    are_increasing = "string<?", str::as_bytes, Ordering::is_lt;
    are_decreasing = "string>?", str::as_bytes, Ordering::is_gt;
    are_nondecreasing = "string<=?", str::as_bytes, Ordering::is_le;
    are_nonincreasing = "string>=?", str::as_bytes, Ordering::is_ge;
    are_equal_folded = "string-ci=?", UniCase::new, Ordering::is_eq;
    are_increasing_folded = "string-ci<?", UniCase::new, Ordering::is_lt;
    are_decreasing_folded = "string-ci>?", UniCase::new, Ordering::is_gt;
    are_nondecreasing_folded = "string-ci<=?", UniCase::new, Ordering::is_le;
    are_nonincreasing_folded = "string-ci>=?", UniCase::new, Ordering::is_ge;
}

/// The string in upper case, which may be longer.
#[primitive("string-upcase")]
fn string_upcase(thread: &mut Thread, string: Text) -> Result<String> {
    Ok(string.as_str(thread)?.to_uppercase())
}

/// The string in lower case.
#[primitive("string-downcase")]
fn string_downcase(thread: &mut Thread, string: Text) -> Result<String> {
    Ok(string.as_str(thread)?.to_lowercase())
}

/// The string that stands for all cases of this one.
#[primitive("string-foldcase")]
fn string_foldcase(thread: &mut Thread, string: Text) -> Result<String> {
    Ok(UniCase::new(string.as_str(thread)?).to_folded_case())
}

/// A fresh string of the characters from `start` to `end`.
#[primitive("string-copy", leaf)]
pub(super) fn string_copy(
    thread: &mut Thread,
    string: Text,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<String> {
    match range(start, end, string.length())? {
        all if all.len() == string.length() => string.as_str(thread).map(str::to_owned),
        some => string.substring(thread, some.start, some.end),
    }
}

/// A fresh string of the characters from `start` to `end`.
#[primitive("substring", leaf)]
fn substring(thread: &mut Thread, string: Text, start: usize, end: Option<usize>) -> Result<String> {
    string_copy(thread, string, Some(start), end)
}

/// A fresh string of the characters of all the strings.
#[primitive("string-append", leaf)]
fn string_append(thread: &mut Thread, strings: &[Value]) -> Result<String> {
    let pieces = each::<Text>(strings).map(|string| string?.as_str(thread)).collect::<Result<Vec<_>>>()?;
    thread.ensure_room(pieces.iter().map(|piece| piece.len()).sum())?;
    Ok(pieces.concat())
}

/// Copies the characters of `from` between `start` and `end` into `to` at `at`. The two may overlap.
#[primitive("string-copy!")]
fn string_copy_into(
    thread: &mut Thread,
    to: Text,
    at: usize,
    from: Text,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<()> {
    let characters = string_copy(thread, from, start, end)?;
    let places = destination(at, characters.chars().count(), to.length())?;
    places.zip(characters.chars()).try_for_each(|(index, character)| to.set(thread, index, character))
}

/// Replaces the characters from `start` to `end` with `fill`.
#[primitive("string-fill!")]
fn string_fill(
    thread: &mut Thread,
    string: Text,
    fill: char,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<()> {
    range(start, end, string.length())?.try_for_each(|index| string.set(thread, index, fill))
}

/// A list of the characters from `start` to `end`.
#[primitive("string->list", leaf)]
fn string_to_list(
    thread: &mut Thread,
    string: Text,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Value> {
    let characters = string_copy(thread, string, start, end)?;
    thread.ensure_room(characters.chars().count() * size_of::<[Value; 2]>())?;
    Ok(characters
        .chars()
        .rfold(Value::NULL, |list, character| thread.cons(Value::character(character), list)))
}

/// A fresh string of the characters in a list.
#[primitive("list->string", leaf)]
fn list_to_string(characters: Value) -> Result<String> {
    characters.elements()?.into_iter().map(Value::expect::<char>).collect()
}

/// A vector of the characters from `start` to `end`.
#[primitive("string->vector")]
fn string_to_vector(
    thread: &mut Thread,
    string: Text,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Vector> {
    let characters: Vec<Value> =
        string_copy(thread, string, start, end)?.chars().map(Value::character).collect();
    thread.vector(&characters)
}

/// A fresh string of the characters in a vector from `start` to `end`.
#[primitive("vector->string")]
fn vector_to_string(characters: Vector, start: Option<usize>, end: Option<usize>) -> Result<String> {
    part(characters.as_slice(), start, end)?.iter().map(|character| character.expect::<char>()).collect()
}
