//! Gives `static` functions and variables symbols that the loader can bind, by rewriting what the preprocessor makes
//! of the C. Names stay as they are, under a label: `static int count;` becomes `int count __asm__("...");`.
//!
//! A borrowed constructor or destructor is rewritten too, so that it runs only if its own copy is the one in use.

use std::borrow::Cow;
use std::collections::HashSet;

use super::definitions::{Definition, Definitions};
use super::outline::{self, Declaration, Declarator};
use crate::import::attributes::HOOKS;
use crate::import::macros::tokens;
use crate::import::template::fill;

const HOOK: &str = include_str!("hook.c");

/// Which of the `static` things get symbols.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Constructors and destructors.
    Hooks,
    /// All that must exist only once.
    Whole,
}

/// The preprocessed C in `bytes` as it is to be compiled, and the names that are no longer `static` there.
pub fn rewrite<'a>(bytes: &[u8], definitions: &'a Definitions, extent: Extent) -> (String, HashSet<&'a str>) {
    let text = decoded(bytes);
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let tokens: Vec<_> = code.flat_map(|line| tokens::split(line, true)).collect();
    let declarations = outline::declarations(&tokens, |name| definitions.by_name.contains_key(name));
    let opened = opened(&declarations, &tokens, definitions, extent);

    let mut rewriter = Rewriter::new(&text, &tokens);
    let mut hooks = Vec::new();
    for declaration in &declarations {
        let Some(name) = declaration.declarators.first().map(|first| tokens[first.name]) else { continue };
        let definition = &definitions.by_name[name];
        for attribute in &declaration.attributes {
            match tokens[attribute.start].trim_matches('_') {
                word if HOOKS.contains(&word) && definition.is_borrowed => {
                    let (number, own) = (hooks.len().to_string(), tokens[attribute.clone()].join(" "));
                    let values = [
                        ("name", name),
                        ("symbol", &definition.symbol),
                        ("number", &number),
                        ("attribute", &own),
                    ];
                    if hooks.iter().all(|(known, _)| *known != (name, word)) {
                        hooks.push(((name, word), fill(HOOK, &values)));
                    }
                }
                "always_inline" if opened.contains(name) => {}
                _ => continue,
            }
            rewriter.words[attribute.clone()].fill("".into());
        }
        if opened.contains(name) {
            // clang would otherwise inline a borrowed function into a wrapper, and its own state with it.
            let is_kept_out = declaration.has_body && definition.is_borrowed;
            let storage = if is_kept_out { "__attribute__((__noinline__))" } else { "" };
            declaration.storage.iter().for_each(|&position| rewriter.words[position] = storage.into());
            for declarator in declaration.declarators.iter().filter(|declarator| !declarator.has_label) {
                rewriter.label(declaration, declarator, &definitions.by_name[tokens[declarator.name]].symbol);
            }
        }
    }
    let pieces = rewriter.gaps.iter().zip(&rewriter.words).flat_map(|(gap, word)| [*gap, word]);
    let pieces = pieces.chain(["\n"]).chain(hooks.iter().map(|(_, hook)| hook.as_str()));
    (pieces.collect(), opened)
}

/// The same C in UTF-8, with names spelled as clang reports them. GCC writes `\U000000e9` for a letter of one, and
/// other bytes can only be in a literal, where an escape does as well.
pub fn decoded(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:o}")));
    }
    let letter = |at: usize| {
        char::from_u32(u32::from_str_radix(text.get(at..)?.strip_prefix("\\U")?.get(..8)?, 16).ok()?)
    };
    let tokens = text.lines().filter(|line| line.contains("\\U")).flat_map(|line| tokens::split(line, true));
    let letters =
        Vec::from_iter(tokens.map(|token| offset(&text, token)).filter_map(|at| Some((at, letter(at)?))));
    for (at, letter) in letters.into_iter().rev() {
        text.replace_range(at..at + "\\U00000000".len(), letter.encode_utf8(&mut [0; 4]));
    }
    text
}

/// Where `token`, a slice of `text`, starts.
fn offset(text: &str, token: &str) -> usize {
    token.as_ptr().addr() - text.as_ptr().addr()
}

/// The `static` names that must be unique, and those that share a `static` with one of them.
fn opened<'a>(
    declarations: &[Declaration],
    tokens: &[&str],
    definitions: &'a Definitions,
    extent: Extent,
) -> HashSet<&'a str> {
    let is_wanted = |own: &Definition| if extent == Extent::Whole { own.is_unique } else { own.is_hook };
    let mut opened = HashSet::new();
    loop {
        let count = opened.len();
        for declaration in declarations {
            let statics = (declaration.declarators.iter())
                .filter_map(|declarator| definitions.by_name.get_key_value(tokens[declarator.name]))
                .filter(|(_, definition)| definition.is_static);
            if statics
                .clone()
                .any(|(name, definition)| is_wanted(definition) || opened.contains(name.as_str()))
            {
                opened.extend(statics.map(|(name, _)| name.as_str()));
            }
        }
        if opened.len() == count {
            return opened;
        }
    }
}

struct Rewriter<'a> {
    /// What stands before each token: spaces and directives.
    gaps: Vec<&'a str>,
    /// What stands for each.
    words: Vec<Cow<'a, str>>,
}

impl<'a> Rewriter<'a> {
    /// The tokens must be slices of `text`.
    fn new(text: &'a str, tokens: &[&'a str]) -> Self {
        let mut end = 0;
        let gaps = tokens.iter().map(|token| {
            let start = offset(text, token);
            &text[std::mem::replace(&mut end, start + token.len())..start]
        });
        Rewriter { gaps: gaps.collect(), words: tokens.iter().copied().map(Cow::from).collect() }
    }

    /// The definition of a function can have no label, so it gets a declaration before it.
    fn label(&mut self, declaration: &Declaration, declarator: &Declarator, symbol: &str) {
        let label = format!(" __asm__(\"{symbol}\")");
        if !declaration.has_body && !declaration.is_old_style {
            return self.words[declarator.last].to_mut().push_str(&label);
        }
        let (last, ending) =
            if declaration.is_old_style { (declarator.name, "()") } else { (declarator.last, "") };
        let head = (declaration.start..=last).flat_map(|position| {
            [if self.gaps[position].is_empty() { "" } else { " " }, &self.words[position]]
        });
        let head = format!("{}{ending}{label}; ", String::from_iter(head));
        self.words[declaration.start].to_mut().insert_str(0, &head);
    }
}
