//! Macros that are not constants, as trees of C that are evaluated where they are used.
//!
//! A tree is a flat list of nodes. Each refers only to earlier ones, which the reader checks, and the last is
//! the root. It is not typed, because the types of a macro's arguments are not known until it is called.

use serde::{Deserialize, Serialize};

use crate::{Scalar, TypeIndex, Wrapper};

/// A macro, fully expanded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Macro {
    pub kind: MacroKind,
    /// The replacement as the header has it, for people to read.
    pub text: String,
    /// Empty if a tree cannot say what the macro does, so that it has to be compiled.
    pub nodes: Vec<Node>,
    /// The functions that it has been compiled to, each for other types of arguments.
    pub instances: Vec<Wrapper>,
    /// What it is instead when arguments are types that could also be values, as `t` could in `(t)-x`.
    pub readings: Vec<Reading>,
}

/// A macro as C parses it when certain arguments are types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The positions of those, in order. Each that is in any reading also has one by itself.
    pub types: Vec<u32>,
    pub kind: MacroKind,
    /// Empty if a tree cannot say it.
    pub nodes: Vec<Node>,
}

/// The ways to use a macro.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MacroKind {
    /// It is called. If it is `variadic`, `...` follows the parameters.
    Function { parameters: Vec<MacroParameter>, variadic: bool },
    /// It is an expression, perhaps one that can be assigned to.
    Value,
    /// It is a list in braces.
    Initializer,
    /// It is a path from a record to a part of it, as `st_mtime` is.
    Member(Vec<Step>),
}

/// A parameter of a macro.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MacroParameter {
    pub name: String,
    /// Whether the macro assigns to it or takes its address.
    pub is_place: bool,
}

/// A step from an object to a part of it. A field is reached through a pointer, if the object is one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Field(String),
    Index(u32),
}

/// The most nodes in a tree, which bounds how deeply its evaluation recurses.
pub const MAX_NODES: usize = 10_000;

/// The position of a node in its tree.
pub type NodeIndex = u32;

/// An expression, a statement or a type. A name or a string may hold [placeholders](placeholder), which stand
/// for the spelling of an argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    Integer(Scalar, i128),
    Real(Scalar, f64),
    /// A string literal with elements of this type.
    String(Scalar, String),
    /// A narrow string literal that is not UTF-8.
    Bytes(Vec<u8>),
    /// Literals and arguments side by side, which make one string.
    Concatenation(Vec<NodeIndex>),
    Parameter(u32),
    /// The arguments of `...`, among those of a call or the items of a list.
    Rest,
    /// The variable that the [`Node::Declare`] at this position makes.
    Local(NodeIndex),
    /// A function, variable or constant, of this header or else of another.
    Name(String),
    Unary(Unary, NodeIndex),
    Binary(Binary, NodeIndex, NodeIndex),
    /// A comparison whose operator is the argument at this position, as in `timercmp`.
    Compare(u32, NodeIndex, NodeIndex),
    /// `&&`.
    And(NodeIndex, NodeIndex),
    /// `||`.
    Or(NodeIndex, NodeIndex),
    /// `?:`. Without its middle operand, it gives the test's own value.
    Conditional(NodeIndex, Option<NodeIndex>, NodeIndex),
    /// `=`, `+=` and their kin, and `++` and `--`, which may give the old value.
    Assign {
        operator: Option<Binary>,
        place: NodeIndex,
        value: NodeIndex,
        gives_old: bool,
    },
    /// `.` and `->` alike.
    Member(NodeIndex, String),
    Call(NodeIndex, Vec<NodeIndex>),
    Cast {
        ty: NodeIndex,
        value: NodeIndex,
    },
    /// A compound literal.
    Compound {
        ty: NodeIndex,
        list: NodeIndex,
    },
    /// Items in braces, each after its designators, which are [`Node::Name`]s or indexes.
    List(Vec<(Vec<NodeIndex>, NodeIndex)>),
    /// `_Generic`, with the type and the result of each association. `default` has no type.
    Generic(NodeIndex, Vec<(Option<NodeIndex>, NodeIndex)>),
    /// Whether two types are compatible.
    SameType(NodeIndex, NodeIndex),

    /// Statements, or the operands of a comma. Its value is that of the last.
    Sequence(Vec<NodeIndex>),
    /// Makes a variable. `__auto_type` has no type.
    Declare {
        ty: Option<NodeIndex>,
    },
    /// Gives a variable its first value, and its type if it has none.
    Initialize {
        local: NodeIndex,
        value: NodeIndex,
    },
    /// `if`, and `__builtin_choose_expr`. Its value is that of the branch that it takes.
    If(NodeIndex, NodeIndex, Option<NodeIndex>),
    /// Any loop. `do` skips the first test.
    Loop {
        test: NodeIndex,
        body: NodeIndex,
        step: Option<NodeIndex>,
        tests_first: bool,
    },
    Break,
    Continue,

    Type(TypeIndex),
    /// A type that the header does not declare.
    NamedType(String),
    /// The type of an expression, or the type that an argument is.
    TypeOf(NodeIndex),
    PointerTo(NodeIndex),
    ArrayOf(NodeIndex, Option<NodeIndex>),

    /// A literal of type `long double`, as its bits.
    LongDouble(u128),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unary {
    Plus,
    Negate,
    Complement,
    Not,
    Dereference,
    Address,
    Size,
    Alignment,
}

/// An operator that evaluates both of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Xor,
    Or,
}

impl Binary {
    /// The operator that C spells so.
    pub fn spelled(symbol: &str) -> Option<Binary> {
        Some(match symbol {
            "*" => Binary::Multiply,
            "/" => Binary::Divide,
            "%" => Binary::Remainder,
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "<<" => Binary::ShiftLeft,
            ">>" => Binary::ShiftRight,
            "<" => Binary::Less,
            ">" => Binary::Greater,
            "<=" => Binary::LessOrEqual,
            ">=" => Binary::GreaterOrEqual,
            "==" => Binary::Equal,
            "!=" => Binary::NotEqual,
            "&" => Binary::And,
            "^" => Binary::Xor,
            "|" => Binary::Or,
            _ => return None,
        })
    }
}

/// How every placeholder starts.
pub const PLACEHOLDER: &str = "__ix_argument_";

/// The identifier that a macro was expanded with, in place of the argument at `position`.
pub fn placeholder(position: usize) -> String {
    format!("{PLACEHOLDER}{position}_")
}

impl Node {
    /// The nodes that this one refers to.
    pub fn children(&self) -> Vec<NodeIndex> {
        use Node::*;
        match self {
            Integer(..) | Real(..) | String(..) | Bytes(_) | Parameter(_) | Rest | Name(_) => Vec::new(),
            Break | Continue | Type(_) | NamedType(_) | LongDouble(_) => Vec::new(),
            Local(only) | Unary(_, only) | Member(only, _) | TypeOf(only) | PointerTo(only) => vec![*only],
            Binary(_, left, right)
            | Compare(_, left, right)
            | And(left, right)
            | Or(left, right)
            | SameType(left, right)
            | Assign { place: left, value: right, .. }
            | Cast { ty: left, value: right }
            | Compound { ty: left, list: right }
            | Initialize { local: left, value: right } => vec![*left, *right],
            Conditional(first, optional, second)
            | If(first, second, optional)
            | Loop { test: first, body: second, step: optional, .. } => {
                [*first, *second].into_iter().chain(*optional).collect()
            }
            Concatenation(all) | Sequence(all) => all.clone(),
            Call(callee, arguments) => arguments.iter().chain([callee]).copied().collect(),
            List(items) => items.iter().flat_map(|(path, item)| path.iter().chain([item])).copied().collect(),
            Generic(subject, cases) => {
                (cases.iter().flat_map(|(ty, result)| ty.iter().chain([result])).chain([subject]).copied())
                    .collect()
            }
            Declare { ty } => ty.iter().copied().collect(),
            ArrayOf(element, length) => length.iter().chain([element]).copied().collect(),
        }
    }
}

impl Macro {
    /// Whether it can only be used through an instance.
    pub fn needs_compiler(&self) -> bool {
        self.nodes.is_empty() && !matches!(self.kind, MacroKind::Member(_))
    }

    /// Whether each node refers only to earlier ones, so that following them always ends.
    pub(crate) fn is_ordered(&self) -> bool {
        self.readings.iter().map(|reading| &reading.nodes).chain([&self.nodes]).all(|nodes| {
            nodes.len() <= MAX_NODES
                && (0..).zip(nodes).all(|(own, node)| node.children().iter().all(|&child| child < own))
        })
    }
}
