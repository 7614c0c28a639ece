//! Parses the expansion of a macro into a tree. Any tokens at all give a tree or a [`Refusal`].
//!
//! clang cannot do this, since it needs to know what each argument is. Here an argument is taken for a type
//! where only a type would make sense, or where the caller says so, and otherwise for a value.

mod expression;
mod statement;
mod switch;
#[cfg(test)]
mod tests;
mod types;

use std::collections::HashSet;

use esh_glue::{MAX_NODES, Node, NodeIndex, PLACEHOLDER, Step, Type, TypeIndex, Unary};

pub use self::types::ambiguous_parameters;
use super::tokens;

/// The identifier that a variadic macro is expanded with, in place of the arguments of `...`.
pub const REST: &str = "__ix_rest";

/// How deeply the parser may recurse. Each level takes a few frames of the stack.
const MAX_DEPTH: usize = 512;

/// Why there is no tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is not a whole expression or statement.
    Malformed,
    /// It uses what trees lack, such as assembly or an atomic operation.
    NeedsCompiler,
    /// It leaves the function around it.
    Jumps,
    /// It has an operator for an argument, and would group otherwise for `==` than for `<`.
    UnclearPrecedence,
}

type Parsed<T = NodeIndex> = Result<T, Refusal>;

/// The declarations that a macro can see.
pub trait Scope {
    /// The type that a typedef name or a tag such as `struct stat` has.
    fn type_named(&mut self, name: &str) -> Option<TypeIndex>;
    fn intern(&mut self, ty: Type) -> TypeIndex;
    /// The node for any other identifier.
    fn value_named(&mut self, name: &str) -> Result<Node, Refusal>;
}

/// What the tokens are to be.
#[derive(Clone, Copy)]
pub enum Goal {
    Statements,
    Expression,
    Initializer,
}

/// A parsed macro.
#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// The parameters that it assigns to or takes the address of.
    pub places: HashSet<u32>,
}

/// What a macro has declared a name to be.
#[derive(Clone, Copy)]
enum Local {
    Variable(NodeIndex),
    Typedef(NodeIndex),
}

struct Parser<'a> {
    tokens: &'a [&'a str],
    position: usize,
    depth: usize,
    loops: usize,
    scope: &'a mut dyn Scope,
    nodes: Vec<Node>,
    locals: Vec<(&'a str, Local)>,
    type_parameters: HashSet<&'a str>,
    /// The positions of those that must not stand for a value anywhere.
    only_types: &'a [u32],
}

pub fn parse(tokens: &[&str], goal: Goal, scope: &mut dyn Scope) -> Result<Tree, Refusal> {
    parse_with_types(tokens, goal, &[], scope)
}

/// The same if the arguments at the positions `only_types` are types.
pub fn parse_with_types(
    tokens: &[&str],
    goal: Goal,
    only_types: &[u32],
    scope: &mut dyn Scope,
) -> Result<Tree, Refusal> {
    let mut type_parameters = types::type_parameters(tokens);
    type_parameters
        .extend(tokens.iter().filter(|token| parameter(token).is_some_and(|own| only_types.contains(&own))));
    let (nodes, locals) = (Vec::new(), Vec::new());
    let mut parser =
        Parser { tokens, position: 0, depth: 0, loops: 0, scope, nodes, locals, type_parameters, only_types };
    let root = match goal {
        Goal::Statements => parser.statements(""),
        Goal::Expression => parser.assignment(),
        Goal::Initializer => parser.list(),
    };
    let root = root?;
    parser.expect("")?;
    if root as usize + 1 != parser.nodes.len() {
        parser.add(Node::Sequence(vec![root]))?;
    }
    let place = |node: &Node| match *node {
        Node::Assign { place, .. } | Node::Unary(Unary::Address, place) => match parser.nodes[place as usize]
        {
            Node::Parameter(position) => Some(position),
            _ => None,
        },
        _ => None,
    };
    Ok(Tree { places: parser.nodes.iter().filter_map(place).collect(), nodes: parser.nodes })
}

/// The steps of a path such as `a.b[0]->c`.
pub fn path(tokens: &[&str]) -> Option<Vec<Step>> {
    let (first, mut rest) = tokens.split_first().filter(|(first, _)| tokens::is_word(first))?;
    let mut steps = vec![Step::Field((*first).to_owned())];
    loop {
        let step;
        (step, rest) = match rest {
            [] => return Some(steps),
            ["." | "->", name, rest @ ..] if tokens::is_word(name) => (Step::Field((*name).to_owned()), rest),
            ["[", index, "]", rest @ ..] => (Step::Index(index.parse().ok()?), rest),
            _ => return None,
        };
        steps.push(step);
    }
}

/// The position of the parameter that `token` starts with, and what has been pasted after it.
fn parameter_prefix(token: &str) -> Option<(u32, &str)> {
    let (position, rest) = token.strip_prefix(PLACEHOLDER)?.split_once('_')?;
    Some((position.parse().ok()?, rest))
}

fn parameter(token: &str) -> Option<u32> {
    parameter_prefix(token).filter(|(_, rest)| rest.is_empty()).map(|(position, _)| position)
}

impl<'a> Parser<'a> {
    /// The token `ahead` places on; empty at the end.
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.position + ahead).copied().unwrap_or_default()
    }

    fn next(&mut self) -> &'a str {
        self.position += 1;
        self.tokens.get(self.position - 1).copied().unwrap_or_default()
    }

    fn accept(&mut self, token: &str) -> bool {
        let found = self.peek(0) == token;
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.accept(token) { Ok(()) } else { Err(Refusal::Malformed) }
    }

    fn word(&mut self) -> Parsed<&'a str> {
        Some(self.next()).filter(|token| tokens::is_word(token)).ok_or(Refusal::Malformed)
    }

    fn add(&mut self, node: Node) -> Parsed {
        if self.nodes.len() == MAX_NODES {
            return Err(Refusal::NeedsCompiler);
        }
        self.nodes.push(node);
        Ok(self.nodes.len() as NodeIndex - 1)
    }

    fn local(&self, name: &str) -> Option<Local> {
        self.locals.iter().rev().find(|(own, _)| *own == name).map(|&(_, local)| local)
    }

    /// Every cycle of the grammar passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(Refusal::NeedsCompiler);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let parsed = self.nested(parse)?;
        self.expect(")").map(|()| parsed)
    }

    /// Items with commas between them, up to and including `closing`.
    fn separated<T>(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(closing) {
            items.push(self.nested(&mut item)?);
            if self.peek(0) != closing {
                self.expect(",")?;
            }
        }
        Ok(items)
    }
}
