//! Finds the declarations at the top level of preprocessed C, and the parts of them that decide linkage. It is told
//! the names of interest, which spares it from knowing types. Parts are positions among the tokens.

use std::ops::Range;

use crate::import::macros::tokens;

const TAGS: [&str; 3] = ["struct", "union", "enum"];

#[derive(Default)]
pub struct Declaration {
    pub start: usize,
    /// `static` and `inline`.
    pub storage: Vec<usize>,
    /// Each attribute, with its arguments.
    pub attributes: Vec<Range<usize>>,
    /// Those with a name of interest.
    pub declarators: Vec<Declarator>,
    pub has_body: bool,
    /// Whether it is the head of a function whose parameters are declared after it.
    pub is_old_style: bool,
}

pub struct Declarator {
    pub name: usize,
    /// Its last token, before any label, attribute or initializer.
    pub last: usize,
    pub has_label: bool,
}

pub fn declarations(tokens: &[&str], is_wanted: impl Fn(&str) -> bool) -> Vec<Declaration> {
    let (mut declarations, mut start) = (Vec::new(), 0);
    while start < tokens.len() {
        let declaration;
        (declaration, start) = read(tokens, start, &is_wanted);
        declarations.push(declaration);
    }
    declarations
}

/// The declaration at `start`, and where the next one is.
fn read(tokens: &[&str], start: usize, is_wanted: impl Fn(&str) -> bool) -> (Declaration, usize) {
    let mut declaration = Declaration { start, ..Declaration::default() };
    // The two tokens before this one, apart from attributes and what brackets hold.
    let mut previous = ["", ""];
    let (mut position, mut is_named, mut is_initializer) = (start, false, false);
    while let Some(&token) = tokens.get(position) {
        let next = tokens.get(position + 1).copied().unwrap_or_default();
        let mut end = group_end(tokens, position);
        let current = declaration.declarators.last_mut().filter(|_| is_named);
        match token {
            ";" => return (declaration, end),
            "," => (is_named, is_initializer) = (false, false),
            _ if is_initializer || declaration.is_old_style => {}
            "=" => is_initializer = true,
            "{" if !previous.iter().any(|word| TAGS.contains(word)) => {
                return (Declaration { has_body: true, ..declaration }, end);
            }
            "static" | "inline" | "__inline" | "__inline__" => declaration.storage.push(position),
            "__attribute__" | "__attribute" => {
                end = group_end(tokens, position + 1);
                declaration.attributes.extend(attributes(tokens, position + 3..end - 2));
                position = end;
                continue;
            }
            "asm" | "__asm" | "__asm__" if next == "(" => {
                end = group_end(tokens, position + 1);
                current.into_iter().for_each(|current| current.has_label = true);
            }
            "typeof" | "__typeof" | "__typeof__" | "_Alignas" | "_Static_assert" if next == "(" => {
                end = group_end(tokens, position + 1);
            }
            "(" | "[" | ")" if let Some(current) = current => {
                // `[[` starts an attribute.
                current.last = if token == "[" && next == "[" { current.last } else { end - 1 };
            }
            // These parentheses are around a name, rather than around parameters.
            "(" if matches!(next, "*" | "(") || is_wanted(next) => end = position + 1,
            _ if is_named => declaration.is_old_style = tokens::is_word(token),
            _ if is_wanted(token) && !TAGS.contains(&previous[1]) => {
                declaration.declarators.push(Declarator { name: position, last: position, has_label: false });
                is_named = true;
            }
            _ => {}
        }
        (previous, position) = ([previous[1], token], end);
    }
    (declaration, tokens.len())
}

/// The position after the token at `start`, or after the bracket that closes it.
fn group_end(tokens: &[&str], start: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += i32::from(matches!(*token, "(" | "[" | "{")) - i32::from(matches!(*token, ")" | "]" | "}"));
        depth <= 0
    };
    tokens.iter().skip(start).position(closes).map_or(tokens.len(), |length| start + length + 1)
}

/// The attributes in a list of them.
fn attributes(tokens: &[&str], mut list: Range<usize>) -> Vec<Range<usize>> {
    let mut attributes = Vec::new();
    while let Some(start) = list.find(|&position| tokens[position] != ",") {
        if tokens[start + 1] == "(" {
            list.start = group_end(tokens, start + 1);
        }
        attributes.push(start..list.start);
    }
    attributes
}
