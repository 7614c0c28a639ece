//! Hash functions, one for each built-in equivalence. Each gives an integer of 32 well-mixed bits.
//!
//! The collector never moves an object, so its address is a stable hash. Numbers that are `=` hash alike,
//! which lets one function serve `eqv?` and `=`.

use std::hash::{Hash, Hasher};

use dashu_int::IBig;
use esh_macros::primitive;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use unicase::UniCase;

use crate::dispatch::{EQUAL, EQV};
use crate::object::{Bytevector, Pair, Text, Vector};
use crate::{Result, Thread, TypeId, Value};

/// How many parts of a key count towards its hash. This ends the walk of a cycle; keys that differ only
/// further in collide.
const MAX_PARTS: usize = 1 << 16;

/// How many bytes of a string or bytevector count as one part.
const BYTES_PER_PART: usize = 64;

/// Folds the two halves of a wide product, so that every bit of the input reaches the low bits, by which
/// tables choose a bucket.
fn finish(hasher: FxHasher) -> u32 {
    const GOLDEN_RATIO: u128 = 0x9e37_79b9_7f4a_7c15;
    let product = u128::from(hasher.finish()) * GOLDEN_RATIO;
    ((product >> 64) ^ product) as u32
}

fn hash_of(key: impl Hash) -> u32 {
    let mut hasher = FxHasher::default();
    key.hash(&mut hasher);
    finish(hasher)
}

fn add_integer(integer: IBig, hasher: &mut FxHasher) {
    match i64::try_from(&integer).ok().and_then(Value::try_fixnum) {
        Some(fixnum) => fixnum.hash(hasher),
        None => integer.hash(hasher),
    }
}

fn add_real(real: f64, hasher: &mut FxHasher) {
    match IBig::try_from(real) {
        Ok(integer) if real.fract() == 0.0 => add_integer(integer, hasher),
        _ if real.is_nan() => {}
        _ => real.to_bits().hash(hasher),
    }
}

/// Adds what `eqv?` compares. A type with an `eqv?` that is not known here adds nothing, which is never wrong.
#[inline]
fn add_atom(thread: &Thread, atom: Value, hasher: &mut FxHasher) {
    if atom.type_id() < TypeId::FIRST_WITH_OWN_EQV || thread.method(atom, EQV).is_none() {
        atom.hash(hasher);
    } else if let Some(integer) = atom.as_integer() {
        add_integer(integer, hasher);
    } else if let Some(real) = atom.to_real() {
        add_real(real, hasher);
    } else if let Some(complex) = atom.to_complex() {
        // With an imaginary part of zero, it is `=` to a real number.
        add_real(complex.re, hasher);
        if complex.im != 0.0 {
            add_real(complex.im, hasher);
        }
    } else if let Some(address) = thread.c_address(atom) {
        address.hash(hasher);
    }
}

/// A hash for `eq?`.
#[primitive("%eq-hash", leaf)]
fn eq_hash(key: Value) -> u32 {
    hash_of(key)
}

/// A hash for `eqv?` and `=`.
#[primitive("%eqv-hash", leaf)]
fn eqv_hash(thread: &Thread, key: Value) -> u32 {
    let mut hasher = FxHasher::default();
    add_atom(thread, key, &mut hasher);
    finish(hasher)
}

/// A hash for `equal?`. It walks the key as a tree, so sharing and the shape of a cycle make no difference.
#[primitive("%equal-hash")]
fn equal_hash(thread: &mut Thread, key: Value) -> Result<Value> {
    let (mut hasher, mut deferred) = (FxHasher::default(), Value::NULL);
    let mut pending = SmallVec::<[Value; 16]>::from_slice(&[key]);
    let mut parts = 1;
    while let Some(part) = pending.pop() {
        let room = MAX_PARTS.saturating_sub(parts);
        let mut add_bytes = |bytes: &[u8]| {
            let bytes = &bytes[..bytes.len().min(room * BYTES_PER_PART)];
            bytes.hash(&mut hasher);
            parts += bytes.len() / BYTES_PER_PART;
        };
        if let Some(text) = part.to::<Text>() {
            add_bytes(text.as_str(thread)?.as_bytes());
        } else if let Some(bytes) = part.to::<Bytevector>() {
            add_bytes(bytes.as_slice());
        } else if let Some(pair) = part.to::<Pair>() {
            TypeId::PAIR.value().hash(&mut hasher);
            pending.extend([pair.cdr(), pair.car()].into_iter().take(room));
            parts += 2;
        } else if let Some(vector) = part.to::<Vector>() {
            let elements = &vector.as_slice()[..vector.as_slice().len().min(room)];
            vector.as_slice().len().hash(&mut hasher);
            pending.extend_from_slice(elements);
            parts += elements.len();
        } else if thread.has_equality_method(part) {
            deferred = thread.cons(part, deferred);
        } else if thread.method(part, EQUAL).is_none() {
            add_atom(thread, part, &mut hasher);
        }
    }
    let hash = Value::fixnum(finish(hasher).into());
    if deferred == Value::NULL {
        Ok(hash)
    } else {
        thread.tail_call_core("%hash-by-methods", &[hash, deferred])
    }
}

/// A hash for `string-ci=?`.
#[primitive("%string-ci-hash")]
fn string_ci_hash(thread: &mut Thread, key: Text) -> Result<u32> {
    Ok(hash_of(UniCase::new(key.as_str(thread)?).to_folded_case()))
}
