//! Has clang say what a name means, by compiling it in a small function, `probe.c`, whose lines each try
//! one reading. A line that draws an error rules its reading out, and the braces confine the damage.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Entity, Literal, Scalar, Type};

use super::clang::{Cursor, Diagnostic, Number};
use super::macros::Macro;
use super::skip::Skip;
use super::source;
use super::types::Types;

const TEMPLATE: &str = include_str!("probe.c");

/// What a probe found.
pub enum Meaning {
    Entity(Entity),
    /// The name stands for the function or variable of this name.
    Alias(String),
}

/// The probes for `macros` and then for `variables`, numbered in that order.
pub fn generate(macros: &[Macro], variables: &[String]) -> String {
    // A macro that is set aside still gets a probe, to learn whether it is defined in the end.
    let of_macros = macros.iter().map(|definition| {
        (
            format!("defined({})", definition.name),
            if definition.skip.is_some() { "0" } else { &definition.name },
        )
    });
    let of_variables = variables.iter().map(|name| (format!("!defined({name})"), name.as_str()));
    let probes = of_macros.chain(of_variables).enumerate().map(|(number, (condition, subject))| {
        let values =
            [("condition", condition.as_str()), ("number", &number.to_string()), ("subject", subject)];
        fill(TEMPLATE, &values)
    });
    probes.collect()
}

/// Replaces each `$key` in one pass, since an identifier may itself hold a dollar sign.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.extend(
            values.iter().filter_map(|(key, value)| Some([value, piece.strip_prefix(key)?])).flatten(),
        );
    }
    text
}

/// The probes as clang parsed them.
pub struct Probes<'unit> {
    functions: HashMap<usize, Cursor<'unit>>,
    lines_with_errors: HashSet<u32>,
    lines_with_warnings: HashSet<u32>,
}

impl<'unit> Probes<'unit> {
    pub fn new(cursors: &[Cursor<'unit>], diagnostics: &[Diagnostic]) -> Probes<'unit> {
        let numbered = |cursor: &Cursor<'unit>| {
            Some((cursor.name().strip_prefix("__ix_probe_")?.parse().ok()?, *cursor))
        };
        let lines = |is_error| {
            (diagnostics.iter().filter(|diagnostic| diagnostic.is_error == is_error))
                .filter_map(|diagnostic| diagnostic.location.as_ref().filter(|at| source::is_generated(at)))
                .map(|location| location.line)
                .collect()
        };
        Probes {
            functions: cursors.iter().filter_map(numbered).collect(),
            lines_with_errors: lines(true),
            lines_with_warnings: lines(false),
        }
    }

    /// What the probe of this number found, unless its condition was false.
    pub fn meaning(&self, number: usize, types: &mut Types<'unit>) -> Option<Meaning> {
        let body = self.functions.get(&number)?.children().pop()?;
        let statements: Vec<_> = (body.children().into_iter())
            .filter(|statement| !is_on(*statement, &self.lines_with_errors))
            .collect();
        let locals: Vec<_> = (statements.iter().filter(|statement| statement.kind() == CXCursor_DeclStmt))
            .flat_map(|statement| statement.children())
            .collect();
        let local = |name: &str| locals.iter().copied().find(|local| local.name() == name);

        let cast = statements.iter().find(|statement| statement.kind() == CXCursor_CStyleCastExpr);
        let Some(expression) = cast.and_then(|cast| parenthesized(*cast)) else {
            // With a warning, clang takes a bare qualifier or attribute to mean `int`.
            let typedef = local("__ix_type").filter(|typedef| !is_on(*typedef, &self.lines_with_warnings));
            let ty = typedef.map(|typedef| types.lower(typedef.typedef_target()));
            return Some(Meaning::Entity(ty.map_or(Skip::Fragment.into(), Entity::Type)));
        };
        // In parentheses, a list such as `1, 2` would pass for its last element.
        if local("__ix_is_one_expression").is_none() {
            return Some(Meaning::Entity(Skip::Fragment.into()));
        }
        let core = without_parentheses(expression);
        if core.kind() == CXCursor_DeclRefExpr && core.referenced().kind() == CXCursor_FunctionDecl {
            return Some(Meaning::Alias(core.name()));
        }
        let constant = constant(expression, local("__ix_real"), local("__ix_bits"), types);
        Some(match constant {
            Err(_) if core.kind() == CXCursor_DeclRefExpr => Meaning::Alias(core.name()),
            _ => Meaning::Entity(constant.unwrap_or_else(Entity::from)),
        })
    }
}

/// The value of a parenthesized expression, given the variables that it could initialize.
fn constant<'unit>(
    expression: Cursor<'unit>,
    as_real: Option<Cursor>,
    as_bits: Option<Cursor>,
    types: &mut Types<'unit>,
) -> Result<Entity, Skip> {
    let ty = types.lower_unqualified(expression.ty());
    let real = || match as_real.and_then(Cursor::evaluate) {
        Some(Number::Real(real)) => Ok(real),
        _ => Err(Skip::NotConstant),
    };
    let bits = || match as_bits.and_then(Cursor::evaluate) {
        Some(Number::Bits(bits)) => Ok(bits),
        _ => Err(Skip::NotConstant),
    };
    let core = without_parentheses(expression);
    let value = match types.underlying(ty).0 {
        Type::Array { .. } if core.kind() == CXCursor_StringLiteral => {
            Literal::String(unquote(&core.name()).ok_or(Skip::UnrepresentableConstant)?)
        }
        Type::Pointer(_) => Literal::Integer(bits()?.into()),
        Type::Scalar(Scalar::Float | Scalar::Double) => Literal::Real(real()?),
        // Zero or infinity may be what is left of a value beyond the range of a double.
        Type::Scalar(Scalar::LongDouble) if real()?.is_normal() => Literal::Real(real()?),
        Type::Scalar(scalar) | Type::Enum { representation: scalar, .. } => match bits()? {
            _ if scalar.size() > size_of::<u64>() as u64 || scalar.is_complex() => {
                return Err(Skip::UnrepresentableConstant);
            }
            bits if scalar.is_signed() => Literal::Integer(bits.cast_signed().into()),
            bits => Literal::Integer(bits.into()),
        },
        _ => return Err(Skip::NotConstant),
    };
    Ok(Entity::Constant { ty, value })
}

fn is_on(cursor: Cursor, lines: &HashSet<u32>) -> bool {
    cursor.location().is_none_or(|location| lines.contains(&location.line))
}

/// The parenthesized operand of a cast, under any implicit conversions.
fn parenthesized(cast: Cursor) -> Option<Cursor> {
    let operand = cast.children().pop()?;
    if operand.kind() == CXCursor_ParenExpr { Some(operand) } else { parenthesized(operand) }
}

fn without_parentheses(expression: Cursor) -> Cursor {
    match expression.children()[..] {
        [inner] if expression.kind() == CXCursor_ParenExpr => without_parentheses(inner),
        _ => expression,
    }
}

/// The bytes of a narrow string literal as clang prints it: one piece, with octal escapes of three digits.
fn unquote(literal: &str) -> Option<Vec<u8>> {
    let mut rest = literal.trim_start_matches("u8").strip_prefix('"')?.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'\\' => match rest.next()? {
                b'a' => 0x07,
                b'b' => 0x08,
                b't' => b'\t',
                b'n' => b'\n',
                b'v' => 0x0b,
                b'f' => 0x0c,
                b'r' => b'\r',
                quoted @ (b'\\' | b'"') => quoted,
                digit => {
                    u8::from_str_radix(str::from_utf8(&[digit, rest.next()?, rest.next()?]).ok()?, 8).ok()?
                }
            },
            _ => byte,
        });
    }
    Some(bytes)
}
