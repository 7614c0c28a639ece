//! Edits definitions so that they are `inline` and have external linkage. No line is added, so messages still fit.

use std::ops::Range;

use clang_sys::*;

use super::find::{Definition, Form, HAS_RUN, TYPE_OF, UNNAMED_NAMESPACE};

/// What takes the place of `static`. A header may hide its symbols by a pragma, which then must not apply.
const FOR_STATIC: &str = "__attribute__((__visibility__(\"default\")))";

type Token = (usize, String);
/// What to replace, and with what.
type Edit = (Range<usize>, String);

/// Rewrites `definitions`, which are all in `text` and have no macros in their heads.
pub fn apply(text: &mut String, mut definitions: Vec<&Definition>) {
    // The names of one declaration have one start.
    definitions.sort_by_key(|definition| definition.cursor.offsets());
    definitions.dedup_by_key(|definition| definition.cursor.offsets()[0]);
    // The instances of a partial specialization have its name.
    definitions.dedup_by_key(|definition| definition.cursor.offsets()[1]);
    let mut edits: Vec<_> = definitions.into_iter().flat_map(edits).collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    for (range, replacement) in edits.into_iter().rev() {
        if text.get(range.clone()).is_some() {
            text.replace_range(range, &replacement);
        }
    }
}

fn insertion(offset: usize, text: impl Into<String>) -> Edit {
    (offset..offset, text.into())
}

fn edits(definition: &Definition) -> Vec<Edit> {
    let (cursor, head) = (definition.cursor, definition.head());
    let [start, name, end] = cursor.offsets();
    let head_before_name = &head[..head.partition_point(|(offset, _)| *offset < name)];
    let mut edits = Vec::new();
    match definition.form {
        _ if head.is_empty() => return edits,
        Form::Fixed => return edits,
        // This is how the standard defines an unnamed namespace.
        Form::UnnamedNamespace => {
            let keyword = if cursor.is_inline_namespace() { "inline namespace" } else { "namespace" };
            let opening = format!("{keyword} {UNNAMED_NAMESPACE} {{}} using namespace {UNNAMED_NAMESPACE}; ");
            return vec![insertion(start, opening), insertion(name, format!(" {UNNAMED_NAMESPACE} "))];
        }
        Form::Declaration => {}
        Form::Hook(body) => {
            let result = if cursor.ty().result().canonical().kind() == CXType_Void { "" } else { " {}" };
            let guard = format!(" static bool {HAS_RUN}; if ({HAS_RUN}) return{result}; {HAS_RUN} = true;");
            edits.push(insertion(body + 1, guard));
        }
        // The object gets a name, and each library binds its own names to that.
        Form::Bindings => {
            let mut after_name = head.iter().skip(head_before_name.len());
            let Some((closing, _)) = after_name.find(|(_, token)| token == "]") else { return edits };
            let (whole, names) = (&definition.variables[0], cursor.name());
            let storage = if has(head_before_name, "thread_local") { "thread_local" } else { "" };
            edits.push((name..closing + 1, format!(" {whole}")));
            edits.push(insertion(end, format!("; static {storage} auto &{names} = {whole}")));
        }
    }
    edits.extend(inlined(definition, head_before_name, name));
    edits
}

fn has(tokens: &[Token], word: &str) -> bool {
    outermost(tokens).any(|(_, token)| token == word)
}

/// The tokens outside all brackets but angled ones. An opening bracket counts.
fn outermost(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let mut depth = 0;
    tokens.iter().filter(move |(_, token)| {
        let is_outside = depth == 0;
        depth +=
            i32::from(["(", "[", "{"].contains(&&**token)) - i32::from([")", "]", "}"].contains(&&**token));
        is_outside
    })
}

/// The edits of what comes before the name, which is at the offset `name`.
fn inlined(definition: &Definition, head: &[Token], name: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    let inline = if has(head, "inline") { "" } else { "inline " };
    match outermost(head).find(|(_, token)| token == "static") {
        Some((offset, word)) => edits.push((*offset..offset + word.len(), format!("{inline}{FOR_STATIC}"))),
        // A template with a constraint is left to be shared as C++ has it.
        None if has(head, "requires") => {}
        None => edits.push(insertion(first_specifier(head).unwrap_or(name), format!(" {inline}"))),
    }
    // A variable can be seen from another library only if its type has a name.
    let tokens: Vec<_> = outermost(head).collect();
    for pair in tokens.windows(2) {
        let ((offset, keyword), (_, next)) = (pair[0], pair[1]);
        if ["struct", "class", "union", "enum"].contains(&&**keyword) && ["{", ":"].contains(&&**next) {
            let name = format!(" {TYPE_OF}{} ", definition.cursor.name());
            edits.push(insertion(offset + keyword.len(), name));
        }
    }
    edits
}

/// The offset of what follows any `template <...>` and `extern "C"`.
fn first_specifier(head: &[Token]) -> Option<usize> {
    let (mut tokens, mut depth) = (outermost(head).peekable(), 0);
    while let Some((offset, token)) = tokens.next() {
        match token.as_str() {
            "<" => depth += 1,
            ">" => depth -= 1,
            ">>" => depth -= 2,
            "extern" if tokens.next_if(|(_, next)| next.starts_with('"')).is_some() => {}
            "template" | "__extension__" | "[" => {}
            _ if depth > 0 => {}
            _ => return Some(*offset),
        }
    }
    None
}
