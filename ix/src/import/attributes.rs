//! Reads the attributes of declarations. libclang has no cursor kind for most of them, so they are taken
//! from the declaration as clang prints it.

use clang_sys::CXCursor_AsmLabelAttr;
use esh_glue::Format;

use super::clang::Cursor;

/// The attributes of the functions that the loader calls.
pub const HOOKS: [&str; 2] = ["constructor", "destructor"];

/// Whether this declaration is written with one of those.
pub fn is_hook(function: Cursor) -> bool {
    HOOKS.iter().any(|hook| has(function, hook))
}

/// The symbol that a declaration names with `__asm__("symbol")`.
pub fn asm_label(declaration: Cursor) -> Option<String> {
    let label = declaration.children().into_iter().find(|child| child.kind() == CXCursor_AsmLabelAttr);
    label.map(Cursor::name)
}

pub fn is_transparent_union(record: Cursor) -> bool {
    has(record, "transparent_union")
}

/// Whether this declaration is written with the attribute `name`.
pub fn has(declaration: Cursor, name: &str) -> bool {
    declaration.has_attributes() && arguments(&declaration.printed(), name).next().is_some()
}

/// The positions, from zero, of the parameters that this declaration of a function marks `nonnull`. An
/// attribute without a list marks them all, pointers or not.
pub fn nonnull_parameters(function: Cursor) -> Vec<usize> {
    let parameters = function.parameters();
    // With a list, a parameter's attribute is about the parameters of the function that it points to.
    let is_marked = |&position: &usize| {
        let parameter = parameters[position];
        parameter.has_attributes() && arguments(&parameter.printed(), "nonnull").any(str::is_empty)
    };
    let mut positions: Vec<_> = (0..parameters.len()).filter(is_marked).collect();
    for list in arguments(&without_marked_parameters(function), "nonnull") {
        if list.is_empty() {
            positions.extend(0..parameters.len());
        }
        positions
            .extend(list.split(',').filter_map(|number| number.trim().parse::<usize>().ok()?.checked_sub(1)));
    }
    positions
}

/// What a declaration's `format` attribute says, or what the compiler knows of a standard function without one.
pub fn format(function: Cursor) -> Option<Format> {
    let standard = match function.name().as_str() {
        "printf" | "vprintf" => Some((false, 0)),
        "fprintf" | "vfprintf" | "sprintf" | "vsprintf" => Some((false, 1)),
        "scanf" => Some((true, 0)),
        "fscanf" | "sscanf" => Some((true, 1)),
        _ => None,
    };
    let declared = || {
        let printed = function.has_attributes().then(|| without_marked_parameters(function))?;
        let mut list = arguments(&printed, "format").next()?.split(',').map(str::trim);
        let scans = match list.next()?.trim_matches('_').trim_start_matches("gnu_") {
            "printf" | "syslog" => false,
            "scanf" => true,
            _ => return None,
        };
        Some((scans, list.next()?.parse::<u32>().ok()?.checked_sub(1)?))
    };
    standard.or_else(declared).map(|(scans, position)| Format { scans, position })
}

/// A function as clang prints it, without the parameters that have attributes of their own.
fn without_marked_parameters(function: Cursor) -> String {
    let marked = function.parameters().into_iter().filter(|parameter| parameter.has_attributes());
    marked.fold(function.printed(), |printed, parameter| printed.replacen(&parameter.printed(), "", 1))
}

/// The argument list of each use of the attribute `name`, without its parentheses.
fn arguments<'a>(printed: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let attributes =
        ["__attribute__((", "[[gnu::"].into_iter().flat_map(|opening| printed.split(opening).skip(1));
    attributes.filter_map(move |attribute| {
        let rest = attribute.strip_prefix(name)?;
        match rest.strip_prefix('(') {
            Some(list) => Some(list.split_once(')')?.0),
            None => rest.starts_with([')', ']']).then_some(""),
        }
    })
}
