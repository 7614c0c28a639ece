//! Decides what kind of macro an expansion makes, where clang has found no constant, type or alias in it.

use esh_glue::{MacroKind, MacroParameter, Node, Reading};

use super::expansions::Expansion;
use super::parse::{self, Goal, Refusal, Scope, Tree};
use super::{Macro, is_balanced, tokens};
use crate::import::platform;
use crate::import::skip::Skip;

/// The attributes that make no difference to what a macro computes.
const IDLE_ATTRIBUTES: [&str; 12] = [
    "unused",
    "maybe_unused",
    "used",
    "fallthrough",
    "deprecated",
    "may_alias",
    "noreturn",
    "nonnull",
    "nonstring",
    "format",
    "cold",
    "uninitialized",
];

/// Each set of arguments that may be types takes a tree. Past this many, larger sets get none.
const MAX_READINGS: usize = 16;

/// A macro that is called.
pub fn function(
    definition: &Macro,
    expansion: &Expansion,
    scope: &mut dyn Scope,
) -> Result<esh_glue::Macro, Skip> {
    let (tokens, is_exact) = split(definition, expansion);
    if !is_balanced(&tokens) {
        return Err(Skip::FunctionLikeFragment);
    }
    let tree = match parse_body(&tokens, &[], scope) {
        Ok(tree) if expansion.is_general && is_exact => tree,
        _ if tokens.contains(&"return") => return Err(Skip::JumpingMacro),
        Err(Refusal::Jumps) => return Err(Skip::JumpingMacro),
        Err(Refusal::UnclearPrecedence) => return Err(Skip::UnclearPrecedence),
        Err(Refusal::Malformed) if expansion.is_general && !has_unclear_step(definition, &tokens) => {
            return Err(Skip::FunctionLikeFragment);
        }
        _ => Tree::default(),
    };
    let readings = readings(definition, &tokens, !tree.nodes.is_empty(), scope);
    Ok(esh_glue::Macro { readings, ..finish(definition, function_kind(definition, &tree), tree.nodes) })
}

fn parse_body(tokens: &[&str], types: &[u32], scope: &mut dyn Scope) -> Result<Tree, Refusal> {
    match parse::parse_with_types(tokens, Goal::Initializer, types, scope) {
        // Empty braces are more often a statement that does nothing.
        Ok(tree) if tokens.len() > 2 => Ok(tree),
        _ => parse::parse_with_types(tokens, Goal::Statements, types, scope),
    }
}

/// A reading for each argument that may be a type, and then for ever larger sets of them.
fn readings(definition: &Macro, tokens: &[&str], has_tree: bool, scope: &mut dyn Scope) -> Vec<Reading> {
    let mut read = |types: Vec<u32>| {
        let tree = match has_tree.then(|| parse_body(tokens, &types, scope)) {
            Some(Err(Refusal::Malformed)) => return None,
            Some(Ok(tree)) => tree,
            _ => Tree::default(),
        };
        Some(Reading { types, kind: function_kind(definition, &tree), nodes: tree.nodes })
    };
    let ambiguous = parse::ambiguous_parameters(tokens, has_tree);
    let mut readings: Vec<_> = ambiguous.into_iter().filter_map(|position| read(vec![position])).collect();
    let positions: Vec<_> = readings.iter().map(|reading| reading.types[0]).collect();
    for smaller in 0..MAX_READINGS {
        let Some(types) = readings.get(smaller).map(|reading| reading.types.clone()) else { break };
        let later = positions.iter().filter(|&position| has_tree && Some(position) > types.last());
        let room = MAX_READINGS.saturating_sub(readings.len());
        readings.extend(later.filter_map(|&position| read([&types[..], &[position]].concat())).take(room));
    }
    readings
}

fn function_kind(definition: &Macro, tree: &Tree) -> MacroKind {
    let parameters = (0..).zip(definition.parameters.iter().flatten()).map(|(position, name)| {
        MacroParameter { name: name.clone(), is_place: tree.places.contains(&position) }
    });
    MacroKind::Function { parameters: parameters.collect(), variadic: definition.variadic }
}

/// A macro without parameters that clang takes for an expression.
pub fn value(
    definition: &Macro,
    expansion: &Expansion,
    scope: &mut dyn Scope,
) -> Result<esh_glue::Macro, Skip> {
    let (tokens, is_exact) = split(definition, expansion);
    match parse::parse(&tokens, Goal::Expression, scope) {
        Ok(tree) if tree.nodes.iter().any(is_beyond_double) => Err(Skip::UnrepresentableConstant),
        Ok(tree) if is_exact => Ok(finish(definition, MacroKind::Value, tree.nodes)),
        Err(Refusal::Jumps) => Err(Skip::JumpingMacro),
        _ => Ok(finish(definition, MacroKind::Value, Vec::new())),
    }
}

/// A macro without parameters that is no expression. `is_field` tells the names that records have.
pub fn fragment(
    definition: &Macro,
    expansion: &Expansion,
    scope: &mut dyn Scope,
    is_field: bool,
) -> Result<esh_glue::Macro, Skip> {
    let (tokens, is_exact) = split(definition, expansion);
    let (kind, goal) = match tokens.first().copied() {
        Some("{") => (MacroKind::Initializer, Goal::Initializer),
        Some("do") => (MacroKind::Function { parameters: Vec::new(), variadic: false }, Goal::Statements),
        _ => {
            let path = parse::path(&tokens).filter(|_| is_field).ok_or(Skip::Fragment)?;
            return Ok(finish(definition, MacroKind::Member(path), Vec::new()));
        }
    };
    let tree = parse::parse(&tokens, goal, scope).ok().filter(|_| is_exact).ok_or(Skip::Fragment)?;
    Ok(finish(definition, kind, tree.nodes))
}

/// Whether it is a `long double` that no `double` is near.
fn is_beyond_double(node: &Node) -> bool {
    matches!(*node, Node::LongDouble(bits @ 1..)
        if !(f64::MIN_EXP - 1..f64::MAX_EXP).contains(&platform::long_double_exponent(bits)))
}

/// The tokens of an expansion without its pragmas and attributes, and whether they are sure to mean what it does.
fn split<'a>(definition: &Macro, expansion: &'a Expansion) -> (Vec<&'a str>, bool) {
    let mut tokens = tokens::split(&expansion.text, definition.may_step);
    while let Some(start) = tokens.windows(4).position(|four| matches!(four, ["_Pragma", "(", _, ")"])) {
        tokens.drain(start..start + 4);
    }
    let mut is_exact = !has_unclear_step(definition, &tokens);
    while let Some(start) = tokens.iter().position(|token| matches!(*token, "__attribute__" | "__attribute"))
    {
        let (mut end, mut depth) = (start + 1, 0);
        while let Some(&token) =
            tokens.get(end).filter(|&&token| depth > 0 || end == start + 1 && token == "(")
        {
            is_exact &=
                depth != 2 || !tokens::is_word(token) || IDLE_ATTRIBUTES.contains(&token.trim_matches('_'));
            depth += i32::from(token == "(") - i32::from(token == ")");
            end += 1;
        }
        tokens.drain(start..end);
    }
    // An attribute alone is nothing that could be compiled.
    let is_exact = is_exact || tokens.is_empty();
    (tokens, is_exact)
}

fn has_unclear_step(definition: &Macro, tokens: &[&str]) -> bool {
    definition.unclear_steps.iter().any(|step| tokens.contains(step))
}

fn finish(definition: &Macro, kind: MacroKind, nodes: Vec<Node>) -> esh_glue::Macro {
    esh_glue::Macro { kind, text: definition.text(), nodes, instances: Vec::new(), readings: Vec::new() }
}
