//! Spells a call for the importer, and for messages.

use esh_glue::cxx::ANY_TYPE;

use super::rank::Argument;
use crate::c::convert::sequence;
use crate::c::{Kind, Type};
use crate::{Thread, Value};

/// `ty` in C++, where a subclass of Scheme's is its base.
fn spell(ty: Type) -> String {
    let qualifier = if ty.is_const { "const " } else { "" };
    match (ty.kind, ty.enumeration()) {
        (Kind::Record(record), _) => format!("{qualifier}{}", record.identity().0),
        (_, Some(name)) => format!("{qualifier}{name}"),
        (Kind::Scalar(scalar), _) => format!("{qualifier}{}", scalar.spelling()),
        _ => ty.to_string(),
    }
}

/// The types that `value` could be, the likeliest first. With `is_operand`, an object is never a pointer.
fn types_of(thread: &Thread, value: Value, is_operand: bool) -> Vec<String> {
    let listed = |types: &[&str]| types.iter().map(|&ty| ty.to_owned()).collect();
    match Argument::of(thread, value) {
        Argument::Number(ty) if value.as_fixnum().is_some() && !is_operand => listed(&[&spell(ty), ANY_TYPE]),
        // A template that takes a vector of `float` and a number wants the number to be a `float` too.
        Argument::Number(ty) if value.as_fixnum().is_some() => listed(&[&spell(ty), "double", "float"]),
        Argument::Number(ty) if value.as_flonum().is_some() => listed(&[&spell(ty), "float"]),
        // An enumerator may also be meant as the integer that it is elsewhere.
        Argument::Number(ty) if ty.enumeration().is_some() && ty.size() <= Some(4) => {
            listed(&[&spell(ty), "int"])
        }
        Argument::Number(ty) => vec![spell(ty)],
        Argument::False => listed(&["bool", "decltype(nullptr)"]),
        Argument::Text => listed(&["std::string", "const char *"]),
        Argument::Bytes => listed(&["unsigned char *", ANY_TYPE]),
        Argument::Pointer { pointee, is_moved } => match (pointee.kind, spell(pointee)) {
            (_, name) if is_moved => vec![name + " &&"],
            (Kind::Record(_), name) if is_operand => vec![name + " &"],
            (Kind::Record(_), name) => vec![format!("{name} &"), name + " *"],
            (Kind::Scalar(_) | Kind::Pointer(_), name) => vec![format!("{name} *"), name + " &"],
            _ => vec![pointee.declare("*")],
        },
        Argument::Sequence => {
            let first = sequence(value)
                .and_then(|elements| elements.first().copied())
                .filter(|&first| sequence(first).is_none());
            let element = first
                .and_then(|first| types_of(thread, first, true).into_iter().next())
                .filter(|ty| ty != ANY_TYPE);
            let vector = element.map(|ty| {
                format!("std::vector<{}>", ty.trim_start_matches("const ").trim_end_matches([' ', '&']))
            });
            [ANY_TYPE.to_owned()].into_iter().chain(vector).collect()
        }
        Argument::Procedure => match crate::c::function::target_of(value) {
            Some(Ok((_, ty))) => vec![ty.declare("*")],
            _ => listed(&[ANY_TYPE]),
        },
        Argument::Out | Argument::Other => listed(&[ANY_TYPE]),
    }
}

/// The request for a call of `callee`, as the importer reads it.
pub(super) fn call(thread: &Thread, callee: &str, values: &[Value]) -> String {
    let is_operand =
        |position: usize| esh_glue::cxx::is_operator(callee) || position == 0 && callee.starts_with('.');
    let types = values
        .iter()
        .enumerate()
        .map(|(position, &value)| types_of(thread, value, is_operand(position)).join(" | "));
    format!("{callee}({})", types.collect::<Vec<_>>().join(", "))
}

/// The types of `values`, in parentheses.
pub(super) fn describe(thread: &Thread, values: &[Value]) -> String {
    let describe = |&value: &Value| match Argument::of(thread, value) {
        Argument::Number(ty) => spell(ty),
        Argument::Pointer { pointee, .. } if matches!(pointee.kind, Kind::Record(_)) => spell(pointee),
        Argument::Sequence if value.elements().is_ok() => "list".to_owned(),
        _ => thread.type_name(value).to_owned(),
    };
    format!("({})", values.iter().map(describe).collect::<Vec<_>>().join(", "))
}
