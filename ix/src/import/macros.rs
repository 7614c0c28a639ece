//! Collects macro definitions, and sets aside those that cannot be constants. Above all, a macro with
//! unbalanced brackets must not reach the compiler, where it would swallow those that follow it.

use std::collections::{BTreeMap, HashMap, HashSet};

use clang_sys::CXCursor_MacroDefinition;

use super::clang::{Cursor, Location};
use super::skip::Skip;

/// Names whose value depends on where or when they are compiled.
const CIRCUMSTANTIAL: [&str; 12] = [
    "__LINE__",
    "__FILE__",
    "__FILE_NAME__",
    "__BASE_FILE__",
    "__INCLUDE_LEVEL__",
    "__COUNTER__",
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__func__",
    "__FUNCTION__",
    "__PRETTY_FUNCTION__",
];

/// The last definition of a name. It may have been undefined since.
pub struct Macro {
    pub name: String,
    /// Absent for a macro that a flag defines.
    pub location: Option<Location>,
    pub is_function_like: bool,
    /// Why there is no point in evaluating it.
    pub skip: Option<Skip>,
}

struct Definition<'unit> {
    cursor: Cursor<'unit>,
    /// The tokens after the name.
    body: Vec<String>,
}

/// The macros that flags and `own_files` define.
pub fn collect(cursors: &[Cursor], own_files: &HashSet<String>) -> Vec<Macro> {
    let mut definitions = BTreeMap::new();
    let mut own_names = HashSet::new();
    for &cursor in cursors.iter().filter(|cursor| cursor.kind() == CXCursor_MacroDefinition) {
        let location = cursor.location();
        // clang's driver defines reserved names of its own on the command line.
        let is_from_flag = || cursor.is_from_command_line() && !cursor.name().starts_with("__");
        if location.map_or_else(is_from_flag, |at| own_files.contains(&at.file)) {
            own_names.insert(cursor.name());
        }
        // A token that starts a continued line is spelled with the backslash and the line break.
        let body = cursor.tokens().into_iter().skip(1).map(|token| {
            if token.starts_with('\\') {
                token.trim_start_matches(['\\', ' ', '\r', '\n']).into()
            } else {
                token
            }
        });
        definitions.insert(cursor.name(), Definition { cursor, body: body.collect() });
    }

    let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
    for (name, definition) in &definitions {
        for token in &definition.body {
            users.entry(token).or_default().push(name);
        }
    }
    let unbalanced = definitions.iter().filter(|(_, definition)| !is_balanced(&definition.body));
    let fragments = with_users(unbalanced.map(|(name, _)| name.as_str()).collect(), &users);
    let circumstantial = with_users(CIRCUMSTANTIAL.to_vec(), &users);

    let describe = |(name, definition): (&String, &Definition)| {
        let is_function_like = definition.cursor.is_function_like_macro();
        let skip = if is_function_like {
            Some(Skip::FunctionLikeMacro)
        } else if definition.body.is_empty() {
            Some(Skip::EmptyMacro)
        } else if fragments.contains(name.as_str()) {
            Some(Skip::Fragment)
        } else {
            circumstantial.contains(name.as_str()).then_some(Skip::Circumstantial)
        };
        Macro { name: name.clone(), location: definition.cursor.location(), is_function_like, skip }
    };
    definitions.iter().filter(|(name, _)| own_names.contains(*name)).map(describe).collect()
}

/// `names`, and every macro whose expansion may reach one of them.
fn with_users<'a>(mut names: Vec<&'a str>, users: &HashMap<&str, Vec<&'a str>>) -> HashSet<&'a str> {
    let mut found = HashSet::new();
    while let Some(name) = names.pop() {
        if found.insert(name) {
            names.extend(users.get(name).into_iter().flatten());
        }
    }
    found
}

fn is_balanced(tokens: &[String]) -> bool {
    let mut awaited = Vec::new();
    for token in tokens {
        match token.as_str() {
            "(" => awaited.push(")"),
            "[" => awaited.push("]"),
            "{" => awaited.push("}"),
            closing @ (")" | "]" | "}") if awaited.pop() != Some(closing) => return false,
            "<%" | "%>" | "<:" | ":>" => return false,
            _ => {}
        }
    }
    awaited.is_empty()
}
