//! Characters, which are Unicode scalar values.

use std::cmp::Ordering;

use esh_macros::primitive;
use unicase::UniCase;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::arguments::chain;
use crate::{Error, Result, TypeId, Value};

/// Whether `object` is a character.
#[primitive("char?")]
fn is_character(object: Value) -> bool {
    object.is(TypeId::CHAR)
}

/// The Unicode scalar value of a character.
#[primitive("char->integer", leaf)]
fn character_to_integer(character: char) -> u32 {
    character.into()
}

/// The character that has this Unicode scalar value.
#[primitive("integer->char", leaf)]
fn integer_to_character(code: Value) -> Result<char> {
    let character = code.as_fixnum().and_then(|code| char::from_u32(code.try_into().ok()?));
    character.ok_or_else(|| Error::wrong_type("a Unicode scalar value", code))
}

macro_rules! comparisons {
    ($($function:ident = $name:literal, $key:path, $test:path;)*) => {$(
        /// Whether each character stands in this relation to the next, by code point; `-ci` folds case first.
        #[primitive($name, leaf)]
        fn $function(first: char, second: char, rest: &[Value]) -> Result<bool> {
            chain(first, second, rest, |&left, &right| Ok($test($key(left).cmp(&$key(right)))))
        }
    )*};
}

comparisons! {
    are_equal = "char=?", u32::from, Ordering::is_eq;
    are_increasing = "char<?", u32::from, Ordering::is_lt;
    are_decreasing = "char>?", u32::from, Ordering::is_gt;
    are_nondecreasing = "char<=?", u32::from, Ordering::is_le;
    are_nonincreasing = "char>=?", u32::from, Ordering::is_ge;
    are_equal_folded = "char-ci=?", foldcase, Ordering::is_eq;
    are_increasing_folded = "char-ci<?", foldcase, Ordering::is_lt;
    are_decreasing_folded = "char-ci>?", foldcase, Ordering::is_gt;
    are_nondecreasing_folded = "char-ci<=?", foldcase, Ordering::is_le;
    are_nonincreasing_folded = "char-ci>=?", foldcase, Ordering::is_ge;
}

/// Whether the character has Unicode's Alphabetic property.
#[primitive("char-alphabetic?", leaf)]
fn is_alphabetic(character: char) -> bool {
    character.is_alphabetic()
}

/// Whether the character is a decimal digit, in any script.
#[primitive("char-numeric?", leaf)]
fn is_numeric(character: char) -> bool {
    character.is_numeric()
        && (character.is_ascii() || character.general_category() == GeneralCategory::DecimalNumber)
}

/// Whether the character has Unicode's White_Space property.
#[primitive("char-whitespace?", leaf)]
fn is_whitespace(character: char) -> bool {
    character.is_whitespace()
}

/// Whether the character has Unicode's Uppercase property.
#[primitive("char-upper-case?")]
fn is_upper_case(character: char) -> bool {
    character.is_uppercase()
}

/// Whether the character has Unicode's Lowercase property.
#[primitive("char-lower-case?")]
fn is_lower_case(character: char) -> bool {
    character.is_lowercase()
}

/// The value of a decimal digit in any script, or `#f`.
#[primitive("digit-value")]
fn digit_value(character: char) -> Option<usize> {
    // Unicode encodes digits only in runs from zero to nine, though one run may follow another.
    let run = ('\0'..=character).rev().take_while(|&earlier| is_numeric(earlier)).count();
    Some(run.checked_sub(1)? % 10)
}

/// The upper case of a character, or itself if that is not one character.
#[primitive("char-upcase", leaf)]
fn upcase(character: char) -> char {
    only(character.to_uppercase()).unwrap_or(character)
}

/// The lower case of a character, or itself if that is not one character.
#[primitive("char-downcase", leaf)]
fn downcase(character: char) -> char {
    only(character.to_lowercase()).unwrap_or(character)
}

/// The character that stands for all cases of this one.
#[primitive("char-foldcase")]
fn foldcase(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    only(UniCase::new(character.to_string()).to_folded_case().chars()).unwrap_or_else(|| downcase(character))
}

fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}
