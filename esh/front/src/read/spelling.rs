//! How characters, strings and symbols are spelled: the tables that the reader and printers share.

use std::fmt;

use crate::number::{Number, Refusal};

pub(super) const CHARACTER_NAMES: [(&str, char); 9] = [
    ("alarm", '\x07'),
    ("backspace", '\x08'),
    ("delete", '\x7f'),
    ("escape", '\x1b'),
    ("newline", '\n'),
    ("null", '\0'),
    ("return", '\r'),
    ("space", ' '),
    ("tab", '\t'),
];

/// Letters that follow a backslash, and what they stand for.
pub(super) const ESCAPES: [(char, char); 5] =
    [('a', '\x07'), ('b', '\x08'), ('n', '\n'), ('r', '\r'), ('t', '\t')];

/// Whether `character` ends a symbol or number.
pub(super) fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || matches!(character, '(' | ')' | '[' | ']' | '"' | ';' | '|')
}

/// Whether `text` starts as numbers do, which spares most symbols an attempt at parsing.
pub(super) fn may_be_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '.'))
}

/// The name that follows `#\` for `character`, if it has one.
pub fn char_name(character: char) -> Option<&'static str> {
    CHARACTER_NAMES.iter().find(|(_, named)| *named == character).map(|(name, _)| *name)
}

/// Whether the symbol `name` must be written between bars to read back as itself.
pub fn needs_bars(name: &str) -> bool {
    let is_special = |character: char| {
        is_delimiter(character) || character.is_control() || matches!(character, '\\' | '\'' | '`' | ',')
    };
    // Other readers take these for malformed numbers.
    let starts_like_a_number = name.starts_with(['+', '-'])
        && name
            .get(1..6)
            .is_some_and(|word| word.eq_ignore_ascii_case("inf.0") || word.eq_ignore_ascii_case("nan.0"));
    matches!(name, "" | ".")
        || name.starts_with(['#', '\u{feff}'])
        || name.contains(is_special)
        || starts_like_a_number
        || may_be_number(name) && Number::parse_or_explain(name, 10) != Err(Refusal::Malformed)
}

/// Writes `text` with escapes, between two of `quote`: `"` for a string, `|` for a symbol.
pub fn write_escaped(out: &mut impl fmt::Write, text: &str, quote: char) -> fmt::Result {
    out.write_char(quote)?;
    for character in text.chars() {
        match ESCAPES.iter().find(|(_, meaning)| *meaning == character) {
            Some((letter, _)) => write!(out, "\\{letter}")?,
            None if character == quote || character == '\\' => write!(out, "\\{character}")?,
            None if character.is_control() => write!(out, "\\x{:x};", u32::from(character))?,
            None => out.write_char(character)?,
        }
    }
    out.write_char(quote)
}
