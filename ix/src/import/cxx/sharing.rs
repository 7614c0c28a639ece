//! Gives the variables of a `c++-inline` one place, however often its text is compiled.
//!
//! Each later import and each instance compiles the text again, into a library of its own. The loader keeps one
//! copy of an `inline` variable, and initializes it once. So the definitions are made `inline`, and tagged with the
//! text, which keeps them apart from those of the same name in other texts.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clang_sys::*;

use super::names;
use crate::Error;
use crate::import::clang::Cursor;
use crate::import::source;

/// Rewrites the files of the texts that `cursors` were parsed from.
pub fn rewrite_texts(cursors: &[Cursor]) -> Result<(), Error> {
    let mut definitions: BTreeMap<String, BTreeMap<usize, Cursor>> = BTreeMap::new();
    let mut pending = cursors.to_vec();
    while let Some(cursor) = pending.pop() {
        let has_state = match cursor.kind() {
            CXCursor_VarDecl => !cursor.ty().is_const(),
            CXCursor_FunctionDecl | CXCursor_CXXMethod | CXCursor_Namespace => true,
            _ => false,
        };
        let Some(location) =
            has_state.then(|| cursor.location()).flatten().filter(|at| source::is_text(&at.file))
        else {
            continue;
        };
        let is_static_local = |inner: &Cursor| inner.kind() == CXCursor_VarDecl && inner.is_marked_static();
        if cursor.kind() == CXCursor_Namespace {
            pending.extend(cursor.children());
        } else if cursor.is_definition()
            && (cursor.kind() == CXCursor_VarDecl || cursor.descendants().iter().any(is_static_local))
        {
            definitions.entry(location.file).or_default().insert(cursor.offsets()[0], cursor);
        }
    }
    let failure = |error| Error::Importer(format!("cannot write a temporary file: {error}"));
    for (file, definitions) in definitions {
        let mut text = fs::read_to_string(&file).map_err(failure)?;
        let tag = Path::new(&file).file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        definitions.into_values().rev().for_each(|definition| share(&mut text, definition, &tag));
        fs::write(&file, text).map_err(failure)?;
    }
    Ok(())
}

fn share(text: &mut String, definition: Cursor, tag: &str) {
    let [start, name] = definition.offsets();
    let is_written_out = text.get(name..).is_some_and(|rest| rest.starts_with(&definition.name()));
    let Some(head) = text.get(start..name).filter(|head| is_written_out && !head.contains("template")) else {
        return;
    };
    // Only the first declaration of a name may tag it or say what its linkage is.
    let is_first = definition.first_declaration() == definition && !names::is_member(definition);
    let is_dropped = |word: &str| word == "inline" || word == "static" && is_first;
    let words = head
        .split_inclusive(char::is_whitespace)
        .map(|word| if is_dropped(word.trim_end()) { &word["inline".len()..] } else { word });
    let attribute = if is_first { format!("__attribute__((abi_tag(\"{tag}\"))) ") } else { String::new() };
    if !head.contains(['{', '"']) {
        text.replace_range(start..name, &format!("inline {attribute}{}", words.collect::<String>()));
    }
}
