//! Program text as a tree: data with places, and identifiers with the marks that keep macros hygienic.
//!
//! A macro step puts one fresh mark on the identifiers that its template introduces, and leaves those
//! of its input alone. A binding form binds a name together with its marks. An identifier that no
//! form binds means what it would mean, without its last mark, where that macro was defined.
//!
//! Trees share their parts, so a few macro steps can describe an enormous one. Each node therefore
//! knows its size and height, and the expander checks both before it walks a macro's result.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{Datum, EnvironmentId, Error, ErrorKind, Span, Symbol};

/// How deeply data and forms may nest. The front end recurses over them, so this bounds its stack.
pub const MAX_NESTING: u32 = 10_000;

/// A form. It is immutable and cheap to clone.
#[derive(Clone)]
pub struct Syntax(Arc<Node>);

struct Node {
    shape: Shape,
    span: Option<Span>,
    size: u32,
    height: u32,
}

pub(crate) enum Shape {
    Identifier(Identifier),
    /// A datum that has no symbol, pair or vector in it.
    Atom(Datum),
    List(Vec<Syntax>),
    /// At least one element, and a tail that is not a list.
    Dotted(Vec<Syntax>, Syntax),
    Vector(Vec<Syntax>),
}

/// A name with its marks. Two are equal when a binding of one would capture the other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identifier {
    pub name: Symbol,
    pub mark: Option<Mark>,
}

/// The trace of one macro step. It is equal only to its own clones.
#[derive(Clone)]
pub(crate) struct Mark(Arc<(Site, Option<Mark>)>);

/// A place where names have meanings: a top level, and so many local scopes inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Site {
    pub environment: EnvironmentId,
    pub depth: u32,
}

impl Mark {
    /// A fresh mark, from a macro defined at `site`, for identifiers that had the mark `inner` there.
    pub fn new(site: Site, inner: Option<Mark>) -> Self {
        Self(Arc::new((site, inner)))
    }

    pub fn site(&self) -> Site {
        self.0.0
    }

    pub fn inner(&self) -> Option<Mark> {
        self.0.1.clone()
    }
}

impl PartialEq for Mark {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Mark {}

impl Hash for Mark {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl From<Symbol> for Identifier {
    fn from(name: Symbol) -> Self {
        Self { name, mark: None }
    }
}

impl Syntax {
    /// The form that `datum` spells, with no places.
    pub fn from_datum(datum: &Datum) -> Self {
        let all = |items: &[Datum]| items.iter().map(Self::from_datum).collect();
        let shape = match datum {
            Datum::Symbol(name) => Shape::Identifier(name.clone().into()),
            Datum::List(items) => Shape::List(all(items)),
            Datum::Dotted(items, tail) => return Self::dotted(all(items), Self::from_datum(tail), None),
            Datum::Vector(items) => Shape::Vector(all(items)),
            atom => Shape::Atom(atom.clone()),
        };
        Self::new(shape, None)
    }

    /// The datum that it spells, without places and marks.
    pub fn to_datum(&self) -> Datum {
        let all = |items: &[Syntax]| items.iter().map(Self::to_datum).collect();
        match self.shape() {
            Shape::Identifier(identifier) => Datum::Symbol(identifier.name.clone()),
            Shape::Atom(datum) => datum.clone(),
            Shape::List(items) => Datum::List(all(items)),
            Shape::Dotted(items, tail) => Datum::Dotted(all(items), Box::new(tail.to_datum())),
            Shape::Vector(items) => Datum::Vector(all(items)),
        }
    }

    /// Where it was written; for a form that a macro made, where the macro was used.
    pub fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    pub(crate) fn new(shape: Shape, span: Option<Span>) -> Self {
        let (items, tail) = match &shape {
            Shape::Identifier(_) | Shape::Atom(_) => (&[][..], None),
            Shape::List(items) | Shape::Vector(items) => (&items[..], None),
            Shape::Dotted(items, tail) => (&items[..], Some(tail)),
        };
        let (size, height) = items.iter().chain(tail).fold((1u32, 0), |(size, height), part| {
            (size.saturating_add(part.size()), height.max(part.height() + 1))
        });
        Self(Arc::new(Node { shape, span, size, height }))
    }

    /// `(items ... . tail)`, which is a proper list if `tail` is one, and just `tail` without items.
    pub(crate) fn dotted(mut items: Vec<Syntax>, tail: Syntax, span: Option<Span>) -> Self {
        if items.is_empty() {
            return tail;
        }
        let (more, end) = tail.spine();
        items.extend_from_slice(more);
        match end {
            Some(end) => Self::new(Shape::Dotted(items, end.clone()), span),
            None => Self::new(Shape::List(items), span),
        }
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// How many nodes a walk over it meets.
    pub(crate) fn size(&self) -> u32 {
        self.0.size
    }

    /// How deeply a walk over it recurses.
    pub(crate) fn height(&self) -> u32 {
        self.0.height
    }

    /// The cars along its cdrs, and the last cdr unless that is the empty list.
    pub(crate) fn spine(&self) -> (&[Syntax], Option<&Syntax>) {
        match self.shape() {
            Shape::List(items) => (items, None),
            Shape::Dotted(items, tail) => (items, Some(tail)),
            _ => (&[], Some(self)),
        }
    }

    pub(crate) fn as_identifier(&self) -> Option<&Identifier> {
        if let Shape::Identifier(identifier) = self.shape() { Some(identifier) } else { None }
    }

    /// Its name whatever its marks, for the words of declarations, which have no bindings.
    pub(crate) fn as_word(&self) -> Option<&str> {
        self.as_identifier().map(|identifier| identifier.name.as_str())
    }

    pub(crate) fn as_atom(&self) -> Option<&Datum> {
        if let Shape::Atom(datum) = self.shape() { Some(datum) } else { None }
    }

    pub(crate) fn as_string(&self) -> Option<&str> {
        if let Some(Datum::String(text)) = self.as_atom() { Some(text) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&[Syntax]> {
        if let Shape::List(items) = self.shape() { Some(items) } else { None }
    }

    /// Its text for a message, cut short if it is long.
    pub(crate) fn brief(&self) -> String {
        const LENGTH: usize = 100;
        let text = self.to_string();
        text.char_indices().nth(LENGTH).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
    }

    /// A syntax error at this form.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message, self.span().cloned())
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.to_datum().fmt(out)
    }
}

impl fmt::Debug for Syntax {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
