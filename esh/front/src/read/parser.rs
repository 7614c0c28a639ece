//! Builds a datum from tokens. It keeps its own stack, so only the [`Builder`] can limit the depth.

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};
use crate::error::Result;
use crate::{Datum, Number, Span};

/// A node, or why it cannot be made.
pub type Built<Node> = std::result::Result<Node, String>;

/// What the parser makes its data with: forms for the expander, or a runtime's own values.
pub trait Builder {
    /// A datum, which is cloned for each reference to its label.
    type Node: Clone;

    /// How deeply data may nest.
    const MAX_DEPTH: usize;

    /// A datum that has no parts, or a [`Datum::Reference`] to one that is not finished.
    fn atom(&mut self, datum: Datum, span: Option<Span>) -> Built<Self::Node>;

    /// `(items ...)` or `(items ... . tail)`.
    fn list(
        &mut self,
        items: Vec<Self::Node>,
        tail: Option<Self::Node>,
        span: Option<Span>,
    ) -> Built<Self::Node>;

    /// `#(items ...)`.
    fn vector(&mut self, items: Vec<Self::Node>, span: Option<Span>) -> Built<Self::Node>;

    /// Notes that `node` is the finished datum that `label` refers to.
    fn label(&mut self, label: u32, node: Self::Node) -> Self::Node;
}

/// The next datum, or `None` at the end of the input.
pub(super) fn parse<B: Builder>(lexer: &mut Lexer, builder: &mut B) -> Result<Option<B::Node>> {
    let mut parser = Parser { lexer, builder, open: Vec::new(), labels: FxHashMap::default() };
    loop {
        let (token, start) = parser.lexer.token()?;
        if let (Token::End, None) = (&token, parser.open.last()) {
            return Ok(None);
        } else if let Some(node) = parser.take(token, start)?
            && let Some(whole) = parser.deliver(node)?
        {
            return Ok(Some(whole));
        }
    }
}

/// A datum that has begun.
enum Open<Node> {
    List {
        close: char,
        items: Vec<Node>,
        tail: Tail<Node>,
    },
    Vector(Vec<Node>),
    Bytevector(Vec<u8>),
    /// `'` or the like, with its name as text and as a datum.
    Abbreviation(&'static str, Node),
    /// `#0=`, by its number.
    Label(u64),
    Comment,
}

enum Tail<Node> {
    Absent,
    Awaited,
    Read(Node),
}

impl<Node> Open<Node> {
    fn name(&self) -> &'static str {
        match self {
            Self::List { tail: Tail::Awaited, .. } => "dotted list",
            Self::List { .. } => "list",
            Self::Vector(_) => "vector",
            Self::Bytevector(_) => "bytevector",
            Self::Abbreviation(name, _) => name,
            Self::Label(_) => "labelled datum",
            Self::Comment => "#; comment",
        }
    }
}

struct Parser<'a, 'input, B: Builder> {
    lexer: &'a mut Lexer<'input>,
    builder: &'a mut B,
    /// The unfinished data, the outermost first, each with the offset at which it starts.
    open: Vec<(Open<B::Node>, usize)>,
    /// For each number, a label that no other datum of the input has, and the datum once it is finished.
    labels: FxHashMap<u64, (u32, Option<B::Node>)>,
}

impl<B: Builder> Parser<'_, '_, B> {
    /// Gives the datum that `token` finishes, if it finishes one.
    fn take(&mut self, token: Token, start: usize) -> Result<Option<B::Node>> {
        let open = match (token, self.open.last_mut()) {
            (Token::End, Some((open, start))) => return Err(self.lexer.incomplete(*start, open.name())),
            (Token::End, None) => return Ok(None),
            (Token::Close(found), _) => return self.close(found, start).map(Some),
            (Token::DatumComment, _) => Open::Comment,
            (_, Some((Open::List { tail: Tail::Read(_), .. }, _))) => {
                return Err(self.lexer.error(start, "only one datum may follow a dot"));
            }
            (token, Some((Open::Bytevector(bytes), _))) => {
                bytes.push(byte(token).map_err(|message| self.lexer.error(start, message))?);
                return Ok(None);
            }
            (Token::Dot, Some((Open::List { items, tail: tail @ Tail::Absent, .. }, _)))
                if !items.is_empty() =>
            {
                *tail = Tail::Awaited;
                return Ok(None);
            }
            (Token::Dot, Some((Open::Vector(_), start))) => {
                return Err(self.lexer.error(*start, "a vector cannot have a dot"));
            }
            (Token::Dot, _) => return Err(self.lexer.error(start, "unexpected dot")),
            (Token::Atom(datum), _) => return self.atom(datum, start).map(Some),
            (Token::Reference(number), _) => return self.reference(number, start).map(Some),
            (Token::Open(close), _) => Open::List { close, items: Vec::new(), tail: Tail::Absent },
            (Token::OpenVector, _) => Open::Vector(Vec::new()),
            (Token::OpenBytevector, _) => Open::Bytevector(Vec::new()),
            (Token::Abbreviation(name), _) => {
                Open::Abbreviation(name, self.atom(Datum::Symbol(name.into()), start)?)
            }
            (Token::Label(number), _) => {
                // Labels in a row are names of one datum.
                self.labels.insert(number, (self.awaiting_label().unwrap_or(start as u32), None));
                Open::Label(number)
            }
        };
        if self.open.len() == B::MAX_DEPTH {
            return Err(self.lexer.error(start, format!("data is nested more than {} deep", B::MAX_DEPTH)));
        }
        self.open.push((open, start));
        Ok(None)
    }

    /// Puts a finished datum in its place, and gives the outermost if that is finished too.
    fn deliver(&mut self, mut node: B::Node) -> Result<Option<B::Node>> {
        let is_prefix =
            |(open, _): &mut (Open<_>, _)| matches!(open, Open::Abbreviation(..) | Open::Label(_));
        while let Some((prefix, start)) = self.open.pop_if(is_prefix) {
            if let Open::Abbreviation(_, head) = prefix {
                node = self.build(start, |builder, span| builder.list(vec![head, node], None, span))?;
            } else if let Open::Label(number) = prefix
                && let Some((label, finished)) = self.labels.get_mut(&number)
            {
                node = finished.insert(self.builder.label(*label, node)).clone();
            }
        }
        match self.open.last_mut() {
            None => return Ok(Some(node)),
            Some((Open::List { tail: tail @ Tail::Awaited, .. }, _)) => *tail = Tail::Read(node),
            Some((Open::List { items, .. } | Open::Vector(items), _)) => items.push(node),
            Some(_) => drop(self.open.pop()),
        }
        Ok(None)
    }

    fn close(&mut self, found: char, at: usize) -> Result<B::Node> {
        let Some((open, start)) = self.open.pop() else {
            return Err(self.lexer.error(at, format!("unexpected {found}")));
        };
        let expected = if let Open::List { close, .. } = open { close } else { ')' };
        match open {
            Open::List { tail: Tail::Awaited, .. }
            | Open::Abbreviation(..)
            | Open::Label(_)
            | Open::Comment => {
                Err(self.lexer.error(start, format!("a datum is missing in this {}", open.name())))
            }
            _ if found != expected => {
                Err(self.lexer.error(at, format!("expected {expected} but found {found}")))
            }
            Open::List { items, tail, .. } => {
                let tail = if let Tail::Read(tail) = tail { Some(tail) } else { None };
                self.build(start, |builder, span| builder.list(items, tail, span))
            }
            Open::Vector(items) => self.build(start, |builder, span| builder.vector(items, span)),
            Open::Bytevector(bytes) => self.atom(Datum::Bytevector(bytes), start),
        }
    }

    /// The label that the next datum is to have.
    fn awaiting_label(&self) -> Option<u32> {
        let (Open::Label(number), _) = self.open.last()? else { return None };
        self.labels.get(number).map(|(label, _)| *label)
    }

    fn reference(&mut self, number: u64, start: usize) -> Result<B::Node> {
        match self.labels.get(&number).cloned() {
            Some((_, Some(finished))) => Ok(finished),
            Some((label, None)) if self.awaiting_label() != Some(label) => {
                self.atom(Datum::Reference(label), start)
            }
            _ => Err(self.lexer.error(start, format!("no datum has the label #{number}="))),
        }
    }

    fn atom(&mut self, datum: Datum, start: usize) -> Result<B::Node> {
        self.build(start, |builder, span| builder.atom(datum, span))
    }

    fn build(
        &mut self,
        start: usize,
        make: impl FnOnce(&mut B, Option<Span>) -> Built<B::Node>,
    ) -> Result<B::Node> {
        make(self.builder, self.lexer.span(start)).map_err(|message| self.lexer.error(start, message))
    }
}

fn byte(token: Token) -> Built<u8> {
    const RULE: &str = "a bytevector holds integers from 0 to 255";
    match token {
        Token::Atom(Datum::Number(Number::Integer(integer))) if let Ok(byte) = u8::try_from(&integer) => {
            Ok(byte)
        }
        Token::Atom(other) => Err(format!("{RULE}, not {other}")),
        _ => Err(RULE.to_owned()),
    }
}
