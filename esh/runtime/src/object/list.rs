//! Making and walking lists from Rust.

use super::Pair;
use crate::{Error, Result, Thread, Value};

/// The pairs of a list. It stops at anything but a pair, and on finding that it has gone in a circle.
pub struct ListIter {
    rest: Value,
    /// Brent's cycle test: a pair that was passed, moved up each time the count reaches a power of two.
    landmark: Value,
    count: usize,
}

impl ListIter {
    /// Checks, after the last pair, that the list ended in `()`.
    pub fn finish(&self, list: Value) -> Result<()> {
        if self.rest == Value::NULL { Ok(()) } else { Err(Error::wrong_type("a list", list)) }
    }

    /// What has not been walked: after the last pair, the tail, or a pair if the list is circular.
    pub fn rest(&self) -> Value {
        self.rest
    }
}

impl Iterator for ListIter {
    type Item = Pair;

    #[inline]
    fn next(&mut self) -> Option<Pair> {
        let pair: Pair = self.rest.to().filter(|_| self.rest != self.landmark)?;
        self.count += 1;
        if self.count.is_power_of_two() {
            self.landmark = self.rest;
        }
        self.rest = pair.cdr();
        Some(pair)
    }
}

impl Value {
    /// Walks the pairs of a list.
    pub fn pairs(self) -> ListIter {
        ListIter { rest: self, landmark: Value::NULL, count: 0 }
    }

    /// The elements of a proper list.
    pub fn elements(self) -> Result<Vec<Value>> {
        let mut pairs = self.pairs();
        let elements = pairs.by_ref().map(Pair::car).collect();
        pairs.finish(self).map(|()| elements)
    }
}

impl Thread {
    /// A fresh list.
    pub fn list(&mut self, elements: &[Value]) -> Value {
        self.list_onto(elements, Value::NULL)
    }

    /// Fresh pairs that hold `elements`, ending in `tail`.
    pub fn list_onto(&mut self, elements: &[Value], tail: Value) -> Value {
        elements.iter().rev().fold(tail, |list, &element| self.cons(element, list))
    }
}
