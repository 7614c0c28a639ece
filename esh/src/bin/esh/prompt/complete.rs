//! What Tab offers: commands, names, fields, C types, headers and files, by where the cursor is.

use std::collections::BTreeSet;
use std::path::PathBuf;

use esh_front::Explanation;
use esh_front::bytecode::Home;
use esh_glue::{Entity, Glue, Type, TypeIndex};
use esh_runtime::Thread;

use super::brackets::{Brackets, is_delimiter};
use super::{Scope, commands};
use crate::headers;

/// The forms whose first operand is a header, and those whose first is a type.
const INCLUDING: [&str; 2] = ["c-include", "c++-include"];
const TYPED: [&str; 8] =
    ["c-new", "c-array", "c-cast", "c-sizeof", "c-alignof", "c-offsetof", "c-type", "c-callback"];
/// The forms that take the names of fields as symbols.
const STEPPING: [&str; 3] = ["c-ref", "c-address", "c-offsetof"];

/// Where the word before the cursor starts, and what it may become.
pub fn candidates(thread: &mut Thread, scope: &Scope, line: &str, cursor: usize) -> (usize, Vec<String>) {
    let (before, brackets) = (&line[..cursor], Brackets::of(&line[..cursor]));
    let head = brackets.head(before).unwrap_or_default();
    let word = before.rsplit(is_delimiter).next().unwrap_or_default();
    let preceding = &before[..cursor - word.len()];
    let (typed, all) = match brackets.open_string.map(|quote| &before[quote + 1..]) {
        Some(text) if TYPED.contains(&head) => (text, type_names(thread, text)),
        Some(text) => {
            let (folder, name) = text.split_at(text.rfind('/').map_or(0, |slash| slash + 1));
            (name, files(folder, INCLUDING.contains(&head)))
        }
        None if preceding.trim_start() == "," => (word, commands::names().map(String::from).collect()),
        None if word.starts_with('.') => {
            let field = word.rsplit('.').next().unwrap_or_default();
            let operand = line[cursor..].split(is_delimiter).nth(1).filter(|_| word.len() == field.len() + 1);
            (field, fields(thread, scope, operand, field))
        }
        None if let Some(keyword) = word.strip_prefix("#:") => match INCLUDING.contains(&head) {
            true => (keyword, ["flags", "link", "pkg"].map(String::from).into()),
            false => (keyword, fields(thread, scope, None, keyword)),
        },
        None if preceding.ends_with('\'') && STEPPING.contains(&head) => {
            let operand = brackets.open.last().and_then(|open| before[open + 1..].split_whitespace().nth(1));
            (word, fields(thread, scope, operand, word))
        }
        None if word.is_empty() => (word, Vec::new()),
        None if let Some(name) = word.strip_prefix("c:") => {
            (name, thread.runtime().glues().flat_map(Glue::names).map(String::from).collect())
        }
        None => (word, [scope.locals.clone(), thread.names(scope.environment)].concat()),
    };
    // A tag is a name of two words, which only a string can hold.
    let fits =
        |own: &String| own.starts_with(typed) && (brackets.open_string.is_some() || !own.contains(' '));
    let is_hidden = |own: &String| typed.is_empty() && own.starts_with(['_', '.']);
    let found: BTreeSet<String> = all.into_iter().filter(|own| fits(own) && !is_hidden(own)).collect();
    (cursor - typed.len(), found.into_iter().collect())
}

fn files(folder: &str, wants_headers: bool) -> Vec<String> {
    let roots = [PathBuf::from(".")]
        .into_iter()
        .chain(wants_headers.then(headers::include_path).into_iter().flatten());
    let names = roots.flat_map(|root| headers::entries(&root.join(folder)));
    names
        .filter(|name| {
            !wants_headers || ["/", ".h", ".hh", ".hpp"].iter().any(|ending| name.ends_with(ending))
        })
        .collect()
}

fn type_names(thread: &Thread, typed: &str) -> Vec<String> {
    let of = |glue: &'static Glue| {
        let is_type = move |name: &&str| matches!(glue.declaration(name), Ok(Some(own)) if matches!(own.entity, Entity::Type(_)));
        glue.names().filter(move |name| name.starts_with(typed)).filter(is_type).map(String::from)
    };
    thread.runtime().glues().flat_map(of).collect()
}

/// The fields that start with `typed`, from the first place that has any: the variable `operand`, the values of
/// the top level's own variables, and the records of each header.
fn fields(thread: &mut Thread, scope: &Scope, operand: Option<&str>, typed: &str) -> Vec<String> {
    let names = thread.names(scope.environment);
    let mut of_variable = |name: &str| match thread.explain(scope.environment, name) {
        Some(Explanation::Variable(global)) if matches!(global.home, Home::Environment(_)) => {
            thread.value_named(&global).map(|value| thread.field_names(value)).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let given = operand.map(&mut of_variable).unwrap_or_default();
    let own = names.iter().take_while(|name| *name != "import").flat_map(|name| of_variable(name)).collect();
    let of_header = |glue: &Glue| {
        let layouts = (0..glue.type_count() as u32).filter_map(|index| match glue.ty(TypeIndex(index)) {
            Ok(Type::Record(record)) => record.layout,
            _ => None,
        });
        layouts.flat_map(|layout| layout.fields).filter_map(|field| field.name).collect()
    };
    let mut places = [given, own].into_iter().chain(thread.runtime().glues().map(of_header));
    places
        .find(|fields: &Vec<String>| fields.iter().any(|field| field.starts_with(typed)))
        .unwrap_or_default()
}
