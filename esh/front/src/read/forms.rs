//! The parser's builder for source code.

use super::{Builder, Built};
use crate::syntax::Shape;
use crate::{Datum, MAX_NESTING, Span, Syntax};

/// Labels can make a form far larger than its text, and the expander walks all of it.
const MAX_SIZE: u32 = 1 << 26;

/// Makes forms, with their places.
pub struct Forms;

impl Builder for Forms {
    type Node = Syntax;

    const MAX_DEPTH: usize = MAX_NESTING as usize;

    fn atom(&mut self, datum: Datum, span: Option<Span>) -> Built<Syntax> {
        let shape =
            if let Datum::Symbol(name) = datum { Shape::Identifier(name.into()) } else { Shape::Atom(datum) };
        Ok(Syntax::new(shape, span))
    }

    fn list(&mut self, items: Vec<Syntax>, tail: Option<Syntax>, span: Option<Span>) -> Built<Syntax> {
        within_limits(match tail {
            Some(tail) => Syntax::dotted(items, tail, span),
            None => Syntax::new(Shape::List(items), span),
        })
    }

    fn vector(&mut self, items: Vec<Syntax>, span: Option<Span>) -> Built<Syntax> {
        within_limits(Syntax::new(Shape::Vector(items), span))
    }

    fn label(&mut self, label: u32, form: Syntax) -> Syntax {
        form.labelled(label)
    }
}

fn within_limits(form: Syntax) -> Built<Syntax> {
    if form.height() > MAX_NESTING || form.size() > MAX_SIZE {
        return Err(format!(
            "written out, this form has over {MAX_SIZE} parts or is over {MAX_NESTING} deep"
        ));
    }
    Ok(form)
}
