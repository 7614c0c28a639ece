//! Has clang say what a name means, by compiling it in a small function, `probe.c`, whose lines each try
//! one reading. A line that draws an error rules its reading out, and the braces confine the damage.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Entity, Literal, Scalar, Type};

use super::clang::{Cursor, Diagnostic, Number};
use super::macros::{Macro, tokens};
use super::template::fill;
use super::types::Types;
use super::{platform, source};

const TEMPLATE: &str = include_str!("probe.c");

/// What a probe found.
pub enum Meaning<'unit> {
    /// A constant or a type.
    Entity(Entity),
    /// An expression that is no constant, or none that a [`Literal`] holds.
    Expression(Cursor<'unit>),
    /// Neither an expression nor a type.
    Fragment,
    /// The name stands for the function or variable of this name.
    Alias(String),
}

/// The probes for `macros` and then for `variables`, numbered in that order.
pub fn generate(macros: &[Macro], variables: &[String]) -> String {
    // A macro that is set aside still gets a probe, to learn whether it is defined in the end.
    let of_macros = macros.iter().map(|definition| {
        (
            format!("defined({})", definition.name),
            if definition.wants_probe() { &definition.name } else { "0" },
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

/// The probes as clang parsed them.
pub struct Probes<'unit> {
    functions: HashMap<usize, Cursor<'unit>>,
    instances: HashMap<usize, Cursor<'unit>>,
    /// The first error on each line that has one.
    errors: HashMap<u32, String>,
    lines_with_warnings: HashSet<u32>,
}

impl<'unit> Probes<'unit> {
    pub fn new(cursors: &[Cursor<'unit>], diagnostics: &[Diagnostic]) -> Probes<'unit> {
        let numbered = |prefix: &str| {
            let functions = cursors.iter().filter(|cursor| cursor.kind() == CXCursor_FunctionDecl);
            functions
                .filter_map(|cursor| Some((cursor.name().strip_prefix(prefix)?.parse().ok()?, *cursor)))
                .collect()
        };
        let lines = |is_error| {
            (diagnostics.iter().rev().filter(move |diagnostic| diagnostic.is_error == is_error)).filter_map(
                |diagnostic| {
                    let location = diagnostic.location.as_ref().filter(|at| source::is_generated(at))?;
                    Some((location.line, diagnostic.message.clone()))
                },
            )
        };
        Probes {
            functions: numbered("__ix_probe_"),
            instances: numbered("__ix_instance_"),
            errors: lines(true).collect(),
            lines_with_warnings: lines(false).map(|(line, _)| line).collect(),
        }
    }

    /// Whether clang found fault with the generated line that `cursor` is on.
    pub fn has_error(&self, cursor: Cursor) -> bool {
        cursor.location().is_none_or(|location| self.errors.contains_key(&location.line))
    }

    /// The parameters and the expression of the probe of an instance, or what clang has against it.
    pub fn instance(&self, number: usize) -> Result<(Vec<Cursor<'unit>>, Cursor<'unit>), String> {
        let function = self.instances.get(&number);
        let error = function.and_then(|function| self.errors.get(&function.location()?.line));
        let parts = function
            .and_then(|function| Some((function.parameters(), function.children().pop()?.children().pop()?)));
        parts
            .filter(|_| error.is_none())
            .ok_or_else(|| error.map_or("it does not compile", String::as_str).to_owned())
    }

    /// What the probe of this number found, unless its condition was false.
    pub fn meaning(&self, number: usize, types: &mut Types<'unit>) -> Option<Meaning<'unit>> {
        let body = self.functions.get(&number)?.children().pop()?;
        let statements: Vec<_> =
            (body.children().into_iter()).filter(|statement| !self.has_error(*statement)).collect();
        let locals: Vec<_> = (statements.iter().filter(|statement| statement.kind() == CXCursor_DeclStmt))
            .flat_map(|statement| statement.children())
            .collect();
        let local = |name: &str| locals.iter().copied().find(|local| local.name() == name);

        let cast = statements.iter().find(|statement| statement.kind() == CXCursor_CStyleCastExpr);
        let Some(expression) = cast.and_then(|cast| parenthesized(*cast)) else {
            // With a warning, clang takes a bare qualifier or attribute to mean `int`.
            let typedef = local("__ix_type").filter(|typedef| !is_on(*typedef, &self.lines_with_warnings));
            let ty = typedef.map(|typedef| types.lower(typedef.typedef_target()));
            return Some(ty.map_or(Meaning::Fragment, |ty| Meaning::Entity(Entity::Type(ty))));
        };
        // In parentheses, a list such as `1, 2` would pass for its last element.
        if local("__ix_is_one_expression").is_none() {
            return Some(Meaning::Fragment);
        }
        let core = without_parentheses(expression);
        if core.kind() == CXCursor_DeclRefExpr && core.referenced().kind() == CXCursor_FunctionDecl {
            return Some(Meaning::Alias(core.name()));
        }
        let constant = constant(expression, ["__ix_real", "__ix_excess", "__ix_bits"].map(local), types);
        Some(match constant {
            Some(constant) => Meaning::Entity(constant),
            None if core.kind() == CXCursor_DeclRefExpr => Meaning::Alias(core.name()),
            None => Meaning::Expression(expression),
        })
    }
}

/// The value of a parenthesized expression, given the variables that it could initialize.
fn constant<'unit>(
    expression: Cursor<'unit>,
    [as_real, excess, as_bits]: [Option<Cursor>; 3],
    types: &mut Types<'unit>,
) -> Option<Entity> {
    let ty = types.lower_unqualified(expression.ty());
    let real = |variable: Option<Cursor>| match variable.and_then(Cursor::evaluate) {
        Some(Number::Real(real)) => Some(real),
        _ => None,
    };
    let bits = || match as_bits.and_then(Cursor::evaluate) {
        Some(Number::Bits(bits)) => Some(bits),
        _ => None,
    };
    let core = without_parentheses(expression);
    let value = match types.underlying(ty).0 {
        Type::Array { .. } if core.kind() == CXCursor_StringLiteral => {
            Literal::String(tokens::bytes(&core.name())?)
        }
        Type::Pointer(_) => Literal::Integer(bits()?.into()),
        Type::Scalar(Scalar::Float | Scalar::Double) => Literal::Real(real(as_real)?),
        // Zero or infinity may be what is left of a value beyond the range of a double.
        Type::Scalar(Scalar::LongDouble) if real(as_real)?.is_normal() => {
            match (real(as_real)?, real(excess)?) {
                (exact, 0.0) => Literal::Real(exact),
                (nearest, excess) => {
                    Literal::LongDouble(nearest, platform::long_double_near(nearest, excess))
                }
            }
        }
        Type::Scalar(scalar) | Type::Enum { representation: scalar, .. } => match bits()? {
            _ if scalar.size() > size_of::<u64>() as u64 || scalar.is_complex() => return None,
            bits if scalar.is_signed() => Literal::Integer(bits.cast_signed().into()),
            bits => Literal::Integer(bits.into()),
        },
        _ => return None,
    };
    Some(Entity::Constant { ty, value })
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
