//! Equivalence and booleans, and the [`EQV`] and [`EQUAL`] methods of the data types.
//!
//! `equal?` keeps its own stack. To end on cycles it remembers which objects it has taken to be equal,
//! but only for a sample of them: each one remembered pays for a few that are not. There are only so many
//! to remember, so the work stays linear in the size of the data.

use esh_macros::primitive;
use rustc_hash::FxHashMap;

use super::arguments::chain;
use crate::dispatch::{EQUAL, EQV};
use crate::object::{Bytevector, Pair, Text, Vector};
use crate::{Result, Thread, TypeId, Value};

/// How many pairs are compared by recursion, before the walk starts over with a stack of its own.
const PLAIN_PAIRS: usize = 200;

/// How many parts are compared before anything is remembered. Most comparisons end sooner.
const INITIAL_CREDIT: isize = 1000;

/// How many parts one remembered object pays for. More is faster on trees and slower on cycles.
const CREDIT_PER_MERGE: isize = 32;

/// Sets of objects that are taken to be equal, as a union-find forest. A root has no entry.
#[derive(Default)]
struct Classes(FxHashMap<Value, Value>);

impl Classes {
    fn root(&mut self, mut object: Value) -> Value {
        while let Some(&parent) = self.0.get(&object) {
            let Some(&grandparent) = self.0.get(&parent) else { return parent };
            self.0.insert(object, grandparent);
            object = grandparent;
        }
        object
    }

    /// Joins the sets of two objects; false if they were in one already.
    fn merge(&mut self, left: Value, right: Value) -> bool {
        let (left, right) = (self.root(left), self.root(right));
        left != right && self.0.insert(left, right).is_none()
    }
}

/// `equal?` for a little built-in data, which most is. It gives up after `fuel` pairs.
fn is_plainly_equal(
    thread: &mut Thread,
    mut left: Value,
    mut right: Value,
    fuel: &mut usize,
) -> Option<bool> {
    while left != right {
        let id = left.type_id();
        if id.max(right.type_id()) > TypeId::PRIMITIVE {
            return None;
        } else if id != right.type_id() {
            return Some(false);
        }
        match id {
            TypeId::PAIR => {
                let pairs: [Pair; 2] = [left.to()?, right.to()?];
                *fuel = fuel.checked_sub(1)?;
                if pairs[0].car() != pairs[1].car()
                    && !is_plainly_equal(thread, pairs[0].car(), pairs[1].car(), fuel)?
                {
                    return Some(false);
                }
                [left, right] = pairs.map(Pair::cdr);
            }
            TypeId::STRING => {
                return Some(
                    left.to::<Text>()?.as_str(thread).ok()? == right.to::<Text>()?.as_str(thread).ok()?,
                );
            }
            TypeId::VECTOR | TypeId::BYTEVECTOR => return None,
            _ => return Some(false),
        }
    }
    Some(true)
}

fn plain_equality(thread: &mut Thread, operands: &[Value]) -> Option<Value> {
    is_plainly_equal(thread, operands[0], operands[1], &mut { PLAIN_PAIRS }).map(Value::boolean)
}

impl Thread {
    /// `equal?`. This is a safe point if it comes to objects that a program has given a method.
    pub fn is_equal(&mut self, left: Value, right: Value) -> Result<bool> {
        is_plainly_equal(self, left, right, &mut { PLAIN_PAIRS })
            .map_or_else(|| self.is_deeply_equal(left, right), Ok)
    }

    fn is_deeply_equal(&mut self, left: Value, right: Value) -> Result<bool> {
        let (mut pending, mut classes, mut credit) = (Vec::new(), Classes::default(), INITIAL_CREDIT);
        // The walk's own values are no roots, so the methods run when it is over.
        let (mut first, mut deferred) = (Some((left, right)), Value::NULL);
        while let Some((left, right)) = first.take().or_else(|| pending.pop()) {
            if self.is_eqv(left, right) {
                continue;
            }
            if let Some(operands) = self.equality_operands(left, right) {
                deferred = self.list_onto(&operands, deferred);
                continue;
            }
            let is_remembered = credit <= 0;
            if is_remembered && !classes.merge(left, right) {
                continue;
            }
            let before = pending.len();
            let mut ask = |receiver: Value, other: Value| {
                self.method(receiver, EQUAL)
                    .map_or(Ok(false), |method| method(self, receiver, other, &mut pending))
            };
            // Between two types, either may be the one that knows of the other.
            if !(ask(left, right)? || left.type_id() != right.type_id() && ask(right, left)?) {
                return Ok(false);
            }
            credit += if is_remembered { CREDIT_PER_MERGE } else { before as isize - pending.len() as isize };
        }
        if deferred == Value::NULL {
            return Ok(true);
        }
        let compare = self.core("%equal-by-methods?")?;
        self.call(compare, &[deferred]).map(Value::is_true)
    }
}

/// Whether the two are the same object.
#[primitive("eq?")]
fn is_eq(left: Value, right: Value) -> bool {
    left == right
}

/// Whether the two are the same object, or the same number with the same exactness.
#[primitive("eqv?")]
fn is_eqv(thread: &Thread, left: Value, right: Value) -> bool {
    thread.is_eqv(left, right)
}

/// Whether the two have the same content, however deep or circular.
#[primitive("equal?", shortcut = plain_equality)]
fn is_equal(thread: &mut Thread, left: Value, right: Value) -> Result<bool> {
    thread.is_deeply_equal(left, right)
}

/// Whether `object` is `#f`.
#[primitive("not")]
fn not(object: Value) -> bool {
    !object.is_true()
}

/// Whether `object` is `#t` or `#f`.
#[primitive("boolean?", leaf)]
fn is_boolean(object: Value) -> bool {
    object.is(TypeId::BOOLEAN)
}

/// Whether the booleans are all the same.
#[primitive("boolean=?")]
fn are_same_boolean(first: bool, second: bool, rest: &[Value]) -> Result<bool> {
    chain(first, second, rest, |left, right| Ok(left == right))
}

pub(super) fn install(thread: &mut Thread) {
    // A NaN's sign and payload cannot be seen from Scheme, so they make no difference.
    thread.define_method(TypeId::FLONUM, EQV, |_, left, right| {
        let reals = left.as_flonum().zip(right.as_flonum());
        reals
            .is_some_and(|(left, right)| left.to_bits() == right.to_bits() || left.is_nan() && right.is_nan())
    });
    for id in [TypeId::BIGNUM, TypeId::RATIO] {
        thread.define_method(id, EQV, |_, left, right| {
            left.type_id() == right.type_id() && left.as_number() == right.as_number()
        });
    }
    thread.define_method(TypeId::COMPLEX, EQV, |thread, left, right| {
        left.parts().into_iter().zip(right.parts()).all(|(left, right)| thread.is_eqv(left, right))
    });
    thread.define_method(TypeId::PAIR, EQUAL, |_, left, right, pending| {
        let (left, Some(right)) = (left.expect::<Pair>()?, right.to::<Pair>()) else { return Ok(false) };
        pending.extend([(left.cdr(), right.cdr()), (left.car(), right.car())]);
        Ok(true)
    });
    thread.define_method(TypeId::VECTOR, EQUAL, |_, left, right, pending| {
        let left = left.expect::<Vector>()?.as_slice();
        let right = right.to().map(Vector::as_slice).filter(|right| right.len() == left.len());
        Ok(right.map(|right| pending.extend(left.iter().copied().zip(right.iter().copied()).rev())).is_some())
    });
    thread.define_method(TypeId::STRING, EQUAL, |thread, left, right, _| {
        let (left, Some(right)) = (left.expect::<Text>()?, right.to::<Text>()) else { return Ok(false) };
        Ok(left.length() == right.length() && left.as_str(thread)? == right.as_str(thread)?)
    });
    thread.define_method(TypeId::BYTEVECTOR, EQUAL, |_, left, right, _| {
        Ok(left.to().map(Bytevector::as_slice) == right.to().map(Bytevector::as_slice))
    });
}
