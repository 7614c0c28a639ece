//! Builds a form from tokens, by recursion no deeper than [`MAX_NESTING`].

use super::lexer::{Lexer, Token};
use crate::error::Result;
use crate::syntax::Shape;
use crate::{Datum, Error, ErrorKind, MAX_NESTING, Number, Symbol, Syntax};

/// The next form, or `None` at the end of the input.
pub(super) fn parse(lexer: &mut Lexer) -> Result<Option<Syntax>> {
    let mut parser = Parser { lexer, depth: 0 };
    match parser.token()? {
        (Token::End, _) => Ok(None),
        (token, start) => parser.form(token, start).map(Some),
    }
}

struct Parser<'a, 'input> {
    lexer: &'a mut Lexer<'input>,
    depth: u32,
}

impl Parser<'_, '_> {
    /// The next token that `#;` does not hide.
    fn token(&mut self) -> Result<(Token, usize)> {
        loop {
            match self.lexer.token()? {
                (Token::DatumComment, start) => {
                    self.nested(start, |parser| parser.operand(start, "#; comment"))?
                }
                visible => return Ok(visible),
            };
        }
    }

    fn nested<T>(&mut self, start: usize, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.lexer.error(start, format!("data is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// The form that the `what` at `start` cannot do without.
    fn operand(&mut self, start: usize, what: &str) -> Result<Syntax> {
        match self.token()? {
            (Token::End, _) => Err(self.lexer.incomplete(start, what)),
            (Token::Close(_), _) => {
                Err(self.lexer.error(start, format!("a datum is missing in this {what}")))
            }
            (token, start) => self.form(token, start),
        }
    }

    fn form(&mut self, token: Token, start: usize) -> Result<Syntax> {
        let shape = match token {
            Token::Symbol(name) => Shape::Identifier(name.into()),
            Token::Atom(datum) => Shape::Atom(datum),
            Token::Open(close) => match self.nested(start, |parser| parser.elements(start, close, "list"))? {
                (items, None) => Shape::List(items),
                (items, Some(tail)) => return Ok(Syntax::dotted(items, tail, self.lexer.span(start))),
            },
            Token::OpenVector => Shape::Vector(self.undotted(start, "vector")?),
            Token::OpenBytevector => {
                let bytes = self.undotted(start, "bytevector")?.iter().map(byte).collect::<Result<_>>()?;
                Shape::Atom(Datum::Bytevector(bytes))
            }
            Token::Abbreviation(name) => {
                let head = Syntax::new(Shape::Identifier(Symbol::from(name).into()), self.lexer.span(start));
                Shape::List(vec![head, self.nested(start, |parser| parser.operand(start, name))?])
            }
            Token::Close(close) => return Err(self.lexer.error(start, format!("unexpected {close}"))),
            Token::Dot => return Err(self.lexer.error(start, "unexpected dot")),
            Token::DatumComment | Token::End => unreachable!("the callers take these tokens"),
        };
        Ok(Syntax::new(shape, self.lexer.span(start)))
    }

    fn undotted(&mut self, start: usize, what: &str) -> Result<Vec<Syntax>> {
        match self.nested(start, |parser| parser.elements(start, ')', what))? {
            (items, None) => Ok(items),
            _ => Err(self.lexer.error(start, format!("a {what} cannot have a dot"))),
        }
    }

    /// The forms up to `close`, and the one after a dot.
    fn elements(&mut self, start: usize, close: char, what: &str) -> Result<(Vec<Syntax>, Option<Syntax>)> {
        let (mut items, mut tail) = (Vec::new(), None);
        loop {
            match self.token()? {
                (Token::End, _) => return Err(self.lexer.incomplete(start, what)),
                (Token::Close(found), _) if found == close => return Ok((items, tail)),
                (Token::Close(found), at) => {
                    return Err(self.lexer.error(at, format!("expected {close} but found {found}")));
                }
                (_, at) if tail.is_some() => {
                    return Err(self.lexer.error(at, "only one datum may follow a dot"));
                }
                (Token::Dot, _) if !items.is_empty() => tail = Some(self.operand(start, "dotted list")?),
                (token, at) => items.push(self.form(token, at)?),
            }
        }
    }
}

fn byte(form: &Syntax) -> Result<u8> {
    let byte = match form.as_atom() {
        Some(Datum::Number(Number::Integer(integer))) => u8::try_from(integer).ok(),
        _ => None,
    };
    byte.ok_or_else(|| {
        let message = format!("a bytevector holds integers from 0 to 255, not {form}");
        Error::new(ErrorKind::Read, message, form.span().cloned())
    })
}
