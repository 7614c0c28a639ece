//! Values as the front end's trees of data, for `eval` and for transformers.
//!
//! Any value can be code. One that has no written form travels as an opaque datum, and so does a literal that
//! no tree could hold; either evaluates to the very object.

use std::sync::{Arc, Weak};

use esh_front::{Datum, MAX_NESTING, Opaque};

use crate::object::{Bytevector, Keyword, Owned, Pair, Resident, Symbol, Text, Vector};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// Shared parts are copied each time that they are met, so a small value can be an enormous tree.
const MAX_PARTS: usize = 1 << 24;

/// A syntax object, or something else of the expander's that running code holds.
impl Resident for Opaque {
    const TYPE: TypeId = TypeId::SYNTAX;
    const EXPECTED: &str = "a syntax object";
}

/// A value inside an opaque datum.
struct Embedded(Value);

/// The values that the front end holds, which are roots for as long as it does.
#[derive(Default)]
pub(crate) struct EmbeddedValues(Vec<Weak<Embedded>>);

impl EmbeddedValues {
    pub fn values(&mut self) -> impl Iterator<Item = Value> {
        self.0.retain(|embedded| embedded.strong_count() > 0);
        self.0.iter().filter_map(Weak::upgrade).map(|embedded| embedded.0)
    }
}

impl Thread {
    /// `value` as code.
    pub(crate) fn datum_of(&mut self, value: Value) -> Result<Datum> {
        Conversion { thread: self, parts_left: MAX_PARTS, is_in_literal: false }.datum(value, 0)
    }

    pub(crate) fn value_of_opaque(&mut self, object: &Opaque) -> Value {
        object.get().map_or_else(|| self.own(object.clone()).value(), |Embedded(value)| *value)
    }

    pub(crate) fn opaque(&self, value: Value) -> Datum {
        Datum::Opaque(value.to::<Owned<Opaque>>().map(|object| Opaque::clone(&object)).unwrap_or_else(|| {
            let embedded = Arc::new(Embedded(value));
            self.runtime().embedded.lock().0.push(Arc::downgrade(&embedded));
            Opaque(embedded)
        }))
    }
}

struct Conversion<'a> {
    thread: &'a mut Thread,
    parts_left: usize,
    is_in_literal: bool,
}

fn too_large() -> Error {
    let message =
        format!("the code is circular, nested over {MAX_NESTING} deep, or of over {MAX_PARTS} parts");
    Error::new(ErrorKind::Syntax, message)
}

impl Conversion<'_> {
    fn datum(&mut self, value: Value, depth: u32) -> Result<Datum> {
        self.parts_left =
            self.parts_left.checked_sub(1).filter(|_| depth <= MAX_NESTING).ok_or_else(too_large)?;
        Ok(if let Some((quote, literal)) = quotation(value).filter(|_| !self.is_in_literal) {
            let mut inner = Conversion { thread: self.thread, is_in_literal: true, ..*self };
            let (datum, parts_left) = (inner.datum(literal, depth + 1), inner.parts_left);
            self.parts_left = if datum.is_ok() { parts_left } else { self.parts_left / 2 };
            Datum::List(vec![
                Datum::Symbol(quote.name().into()),
                datum.unwrap_or_else(|_| self.thread.opaque(literal)),
            ])
        } else if value == Value::NULL || value.is(TypeId::PAIR) {
            let mut pairs = value.pairs();
            let items =
                pairs.by_ref().map(|pair| self.datum(pair.car(), depth + 1)).collect::<Result<_>>()?;
            match pairs.rest() {
                Value::NULL => Datum::List(items),
                tail if tail.is(TypeId::PAIR) => return Err(too_large()),
                tail => Datum::Dotted(items, Box::new(self.datum(tail, depth + 1)?)),
            }
        } else if let Some(symbol) = value.to::<Symbol>() {
            Datum::Symbol(symbol.name().into())
        } else if let Some(number) = value.as_number() {
            Datum::Number(number)
        } else if let Some(truth) = value.to() {
            Datum::Boolean(truth)
        } else if let Some(character) = value.to() {
            Datum::Char(character)
        } else if let Some(text) = value.to::<Text>() {
            Datum::String(text.as_str(self.thread)?.to_owned())
        } else if let Some(keyword) = value.to::<Keyword>() {
            Datum::Keyword(keyword.name().into())
        } else if let Some(bytevector) = value.to::<Bytevector>() {
            Datum::Bytevector(bytevector.as_slice().to_vec())
        } else if let Some(vector) = value.to::<Vector>() {
            Datum::Vector(
                vector.as_slice().iter().map(|&item| self.datum(item, depth + 1)).collect::<Result<_>>()?,
            )
        } else {
            self.thread.opaque(value)
        })
    }
}

/// The two elements of `(quote literal)`.
fn quotation(value: Value) -> Option<(Symbol, Value)> {
    let first: Pair = value.to()?;
    let quote = first.car().to::<Symbol>().filter(|head| head.name() == "quote")?;
    let second = first.cdr().to::<Pair>().filter(|second| second.cdr() == Value::NULL)?;
    Some((quote, second.car()))
}
