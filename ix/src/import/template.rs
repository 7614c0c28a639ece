//! Fills in the templates of generated C.

use std::collections::BTreeSet;

/// Replaces each `$key` in one pass, since an identifier may itself hold a dollar sign.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.extend(
            values.iter().filter_map(|(key, value)| Some([value, piece.strip_prefix(key)?])).flatten(),
        );
    }
    text
}

/// The words of the templates, their comments and their strings that C++ lets no macro be named by.
const OPERATORS: [&str; 4] = ["and", "defined", "not", "or"];

/// `template` with every macro set aside that has the name of one of its words, since a header may define any.
pub fn shield(template: &str) -> String {
    let words: BTreeSet<&str> = template
        .split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter))
        .filter(|word| {
            word.starts_with(|first: char| first.is_ascii_alphabetic()) && !OPERATORS.contains(word)
        })
        .collect();
    let before = words.iter().map(|word| format!("#pragma push_macro(\"{word}\")\n#undef {word}\n"));
    let after = words.iter().map(|word| format!("#pragma pop_macro(\"{word}\")\n"));
    before.chain([template.to_owned()]).chain(after).collect()
}
