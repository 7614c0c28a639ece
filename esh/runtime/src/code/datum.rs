//! Conversions between values and the front end's trees of data.

use esh_front::{Datum, MAX_NESTING};

use crate::object::{Bytevector, Keyword, Pair, Symbol, Text, Vector};
use crate::{Error, ErrorKind, Result, Thread, Value};

impl Thread {
    /// A fresh copy of `datum` in the heap.
    pub fn value_of(&mut self, datum: &Datum) -> Result<Value> {
        let mut all =
            |items: &[Datum]| items.iter().map(|item| self.value_of(item)).collect::<Result<Vec<Value>>>();
        Ok(match datum {
            Datum::Boolean(truth) => Value::boolean(*truth),
            Datum::Number(number) => self.number(number)?,
            Datum::Char(character) => Value::character(*character),
            Datum::String(text) => self.string(text)?.value(),
            Datum::Symbol(name) => self.intern(name.as_str())?.value(),
            Datum::Keyword(name) => self.intern(name.as_str())?.keyword().value(),
            Datum::Bytevector(bytes) => self.bytevector(bytes)?.value(),
            Datum::Vector(items) => {
                let items = all(items)?;
                self.vector(&items)?.value()
            }
            Datum::List(items) => {
                let items = all(items)?;
                self.list(&items)
            }
            Datum::Dotted(items, tail) => {
                let (items, tail) = (all(items)?, self.value_of(tail)?);
                self.list_onto(&items, tail)
            }
        })
    }

    /// `value` as code; an error if it has no written form.
    pub(crate) fn datum_of(&mut self, value: Value) -> Result<Datum> {
        self.nested_datum_of(value, 0)
    }

    fn nested_datum_of(&mut self, value: Value, depth: u32) -> Result<Datum> {
        let too_deep = || {
            Error::new(ErrorKind::Syntax, format!("the code is circular or nested over {MAX_NESTING} deep"))
        };
        if depth > MAX_NESTING {
            return Err(too_deep());
        }
        Ok(if value == Value::NULL || value.to::<Pair>().is_some() {
            let mut pairs = value.pairs();
            let items = pairs
                .by_ref()
                .map(|pair| self.nested_datum_of(pair.car(), depth + 1))
                .collect::<Result<_>>()?;
            match pairs.rest() {
                Value::NULL => Datum::List(items),
                tail if tail.to::<Pair>().is_some() => return Err(too_deep()),
                tail => Datum::Dotted(items, Box::new(self.nested_datum_of(tail, depth + 1)?)),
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
            Datum::String(text.as_str(self)?.to_owned())
        } else if let Some(keyword) = value.to::<Keyword>() {
            Datum::Keyword(keyword.name().into())
        } else if let Some(bytevector) = value.to::<Bytevector>() {
            Datum::Bytevector(bytevector.as_slice().to_vec())
        } else if let Some(vector) = value.to::<Vector>() {
            Datum::Vector(
                vector
                    .as_slice()
                    .iter()
                    .map(|&item| self.nested_datum_of(item, depth + 1))
                    .collect::<Result<_>>()?,
            )
        } else {
            return Err(Error::wrong_type("code made of values that have a written form", value));
        })
    }
}
