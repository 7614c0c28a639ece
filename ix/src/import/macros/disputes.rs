//! Finds the macros that `cc` may expand to something else than clang does.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use clang_sys::CXCursor_MacroDefinition;

use super::{Definition, Macro, users, with_users};
use crate::import::clang::Cursor;
use crate::import::{identity, platform};

/// Marks those that reach a name of the compiler's, or a macro of the user's that the `#define` lines `of_cc` lack.
pub fn mark(macros: &mut [Macro], cursors: &[Cursor], of_cc: &str) {
    let unspaced = |text: &str| String::from_iter(text.split_whitespace());
    let lines = of_cc.lines().filter_map(|line| line.strip_prefix("#define "));
    let of_cc: HashMap<_, _> =
        lines.map(|line| line.split_at(line.find([' ', '(']).unwrap_or(line.len()))).collect();
    let definitions: BTreeMap<_, _> =
        (cursors.iter().filter(|cursor| cursor.kind() == CXCursor_MacroDefinition))
            .map(|&cursor| (cursor.name(), Definition::new(cursor)))
            .collect();
    let differs = |(name, definition): &(&String, &Definition)| {
        let tokens = definition.body.iter().map(|token| identity::original(token).unwrap_or(token.clone()));
        of_cc.get(name.as_str()).is_none_or(|&text| unspaced(text) != unspaced(&String::from_iter(tokens)))
            && definition.cursor.location().is_some_and(|at| !platform::is_system_header(Path::new(&at.file)))
    };
    let users = users(&definitions);
    let identifying = users.keys().copied().filter(|name| identity::identifies_compiler(name));
    let differing = definitions.iter().filter(differs).map(|(name, _)| name.as_str());
    let disputed = with_users(differing.chain(identifying).collect(), &users);
    macros.iter_mut().for_each(|own| own.is_disputed = disputed.contains(own.name.as_str()));
}
