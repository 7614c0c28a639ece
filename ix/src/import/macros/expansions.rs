//! Has clang's preprocessor expand each macro, with placeholders for arguments, into a string.

use std::collections::HashMap;

use clang_sys::CXCursor_StringLiteral;
use esh_glue::placeholder;

use super::parse::REST;
use super::{Macro, tokens};
use crate::import::clang::Cursor;
use crate::import::probes::Probes;
use crate::import::template::fill;

const BUILTINS: &str = include_str!("builtins.c");
const TEMPLATE: &str = include_str!("expansion.c");

/// The C that expands `macros`. It redefines keywords, so it must come last in its file.
pub fn generate(macros: &[Macro]) -> String {
    let wanted = macros.iter().enumerate().filter(|(_, definition)| definition.wants_expansion());
    let expansions = wanted.map(|(number, definition)| {
        let text = |rest: &[&str]| {
            let Some(parameters) = &definition.parameters else {
                return format!("__ix_text({})", definition.name);
            };
            let fixed = (0..parameters.len()).map(placeholder);
            let arguments: Vec<_> = fixed.chain(rest.iter().map(|&word| word.to_owned())).collect();
            format!("__ix_text({}({}))", definition.name, arguments.join(","))
        };
        // A second expansion shows whether the macro counts or takes apart the arguments of `...`.
        let texts = if definition.variadic { text(&[REST]) + ", " + &text(&[REST, REST]) } else { text(&[]) };
        fill(TEMPLATE, &[("name", &definition.name), ("number", &number.to_string()), ("texts", &texts)])
    });
    BUILTINS.to_owned() + &expansions.collect::<String>()
}

/// What a macro expands to.
pub struct Expansion {
    pub text: String,
    /// False if the text would be another for another number of arguments.
    pub is_general: bool,
}

/// The expansions, by the numbers of their macros.
pub fn collect(cursors: &[Cursor], probes: &Probes) -> HashMap<usize, Expansion> {
    let expansion = |cursor: &Cursor| {
        let number = cursor.name().strip_prefix("__ix_expansion_")?.parse().ok()?;
        let literals =
            cursor.descendants().into_iter().filter(|inner| inner.kind() == CXCursor_StringLiteral);
        let texts = literals.map(|literal| String::from_utf8(tokens::bytes(&literal.name())?).ok());
        let mut texts = texts.collect::<Option<Vec<_>>>()?.into_iter();
        let text = texts.next().filter(|_| !probes.has_error(*cursor))?;
        let doubled = || text.replace(REST, &format!("{REST},{REST}")).replace(' ', "");
        let is_general = texts.next().is_none_or(|longer| longer.replace(' ', "") == doubled());
        Some((number, Expansion { text, is_general }))
    };
    cursors.iter().filter_map(expansion).collect()
}
