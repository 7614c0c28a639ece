//! The words of C and C++: identifiers, keywords and numbers.

/// Whether `character` can be part of a word.
pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The words of `text`, also those in its strings and comments.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}
