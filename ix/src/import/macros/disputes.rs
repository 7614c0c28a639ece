//! Finds the macros that `cc` defines otherwise than clang does, so that clang can read `cc`'s definitions instead.

use std::collections::{BTreeMap, HashMap};

use clang_sys::CXCursor_MacroDefinition;

use super::{Definition, tokens};
use crate::import::clang::Cursor;
use crate::import::identity;
use crate::import::platform::UsersFiles;

/// What follows each such name in `cc`'s definition, if it has one.
#[derive(Default)]
pub struct Disputes<'a>(BTreeMap<String, Option<&'a str>>);

impl<'a> Disputes<'a> {
    /// The user's macros that differ from the `#define` lines `of_cc`, those that identify a compiler, and those of
    /// `cc` alone that any of them uses.
    pub fn find(cursors: &[Cursor], of_cc: &'a str) -> Self {
        let unspaced = |text: &str| String::from_iter(text.split_whitespace());
        let lines = of_cc.lines().filter_map(|line| line.strip_prefix("#define "));
        let of_cc: HashMap<_, _> =
            lines.map(|line| line.split_at(line.find([' ', '(']).unwrap_or(line.len()))).collect();
        let of_clang: HashMap<_, _> =
            (cursors.iter().filter(|cursor| cursor.kind() == CXCursor_MacroDefinition))
                .map(|&cursor| (cursor.name(), cursor))
                .collect();
        let mut users_files = UsersFiles::default();
        let mut differs = |name: &str, cursor: Cursor| {
            let text = || {
                let body = Definition::new(cursor).body.into_iter();
                String::from_iter(body.map(|token| identity::original(&token).unwrap_or(token)))
            };
            let is_open_to_dispute = match cursor.location() {
                Some(at) => users_files.contains(&at.file),
                None => identity::identifies_compiler(name),
            };
            is_open_to_dispute && of_cc.get(name).is_none_or(|&own| unspaced(own) != unspaced(&text()))
        };
        let differing = of_clang.iter().filter(|&(name, &cursor)| differs(name, cursor));
        let mut pending: Vec<_> = differing.map(|(name, _)| name.as_str()).collect();
        let mut disputes = BTreeMap::new();
        while let Some(name) = pending.pop() {
            let text = of_cc.get(name).copied();
            if disputes.insert(name.to_owned(), text).is_none() {
                let words = tokens::split(text.unwrap_or_default(), true).into_iter();
                pending
                    .extend(words.filter(|&word| of_cc.contains_key(word) && !of_clang.contains_key(word)));
            }
        }
        Disputes(disputes)
    }

    /// The C after which each is as `cc` has it.
    pub fn directives(&self) -> String {
        let directives = self.0.iter().map(|(name, text)| match text {
            Some(text) => format!("#undef {name}\n#define {name}{text}\n"),
            None => format!("#undef {name}\n"),
        });
        directives.collect()
    }

    /// The tokens in `cc`'s definitions.
    pub fn tokens(&self) -> impl Iterator<Item = &'a str> {
        self.0.values().flatten().flat_map(|text| tokens::split(text, true))
    }

    /// Puts `cc`'s definitions in place of clang's.
    pub(super) fn settle(&self, definitions: &mut BTreeMap<String, Definition>) {
        for (name, text) in self.0.iter().filter_map(|(name, text)| Some((name, (*text)?))) {
            let definition = definitions.entry(name.clone()).or_default();
            definition.is_function_like = text.starts_with('(');
            definition.body = tokens::split(text, true).into_iter().map(String::from).collect();
        }
    }
}
