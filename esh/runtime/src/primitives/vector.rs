//! Vectors. What calls a procedure is in `sequences.scm`.

use esh_macros::primitive;

use super::arguments::{destination, each, part, range};
use crate::object::Vector;
use crate::{Error, Result, Thread, TypeId, Value};

/// Whether `object` is a vector.
#[primitive("vector?")]
fn is_vector(object: Value) -> bool {
    object.is(TypeId::VECTOR)
}

/// A fresh vector of `length` times `fill`.
#[primitive("make-vector", leaf)]
fn make_vector(thread: &mut Thread, length: usize, fill: Option<Value>) -> Result<Vector> {
    thread.make_room(length.saturating_mul(size_of::<Value>()))?;
    thread.make_vector(length, fill.unwrap_or(Value::FALSE))
}

/// A fresh vector of the arguments.
#[primitive("vector", leaf)]
fn vector(thread: &mut Thread, elements: &[Value]) -> Result<Vector> {
    thread.vector(elements)
}

/// The number of elements of a vector.
#[primitive("vector-length")]
fn vector_length(vector: Vector) -> usize {
    vector.as_slice().len()
}

/// The element at `index`.
#[primitive("vector-ref", setter = "vector-set!")]
fn vector_ref(vector: Vector, index: usize) -> Result<Value> {
    vector.as_slice().get(index).copied().ok_or_else(|| Error::out_of_range(index, vector_length(vector)))
}

/// Replaces the element at `index`.
#[primitive("vector-set!")]
fn vector_set(vector: Vector, index: usize, value: Value) -> Result<()> {
    vector.set(index, value).ok_or_else(|| Error::out_of_range(index, vector_length(vector)))
}

/// A list of the elements from `start` to `end`.
#[primitive("vector->list", leaf)]
fn vector_to_list(
    thread: &mut Thread,
    vector: Vector,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Value> {
    Ok(thread.list(part(vector.as_slice(), start, end)?))
}

/// A fresh vector of the elements of a list.
#[primitive("list->vector", leaf)]
fn list_to_vector(thread: &mut Thread, list: Value) -> Result<Vector> {
    thread.vector(&list.elements()?)
}

/// A fresh vector of the elements from `start` to `end`.
#[primitive("vector-copy", leaf)]
fn vector_copy(
    thread: &mut Thread,
    vector: Vector,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Vector> {
    thread.vector(part(vector.as_slice(), start, end)?)
}

/// Copies the elements of `from` between `start` and `end` into `to` at `at`. The two may overlap.
#[primitive("vector-copy!", leaf)]
fn vector_copy_into(
    to: Vector,
    at: usize,
    from: Vector,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<()> {
    let source = range(start, end, vector_length(from))?;
    let is_downward = at <= source.start;
    let mut moves = destination(at, source.len(), vector_length(to))?.zip(source);
    let copy = |(target, source)| vector_set(to, target, vector_ref(from, source)?);
    if is_downward { moves.try_for_each(copy) } else { moves.rev().try_for_each(copy) }
}

/// A fresh vector of the elements of all the vectors.
#[primitive("vector-append", leaf)]
fn vector_append(thread: &mut Thread, vectors: &[Value]) -> Result<Vector> {
    let pieces = each(vectors).map(|vector| vector.map(Vector::as_slice)).collect::<Result<Vec<_>>>()?;
    let result = thread.make_vector(pieces.iter().map(|piece| piece.len()).sum(), Value::FALSE)?;
    for (index, &element) in pieces.into_iter().flatten().enumerate() {
        vector_set(result, index, element)?;
    }
    Ok(result)
}

/// Replaces the elements from `start` to `end` with `fill`.
#[primitive("vector-fill!", leaf)]
fn vector_fill(vector: Vector, fill: Value, start: Option<usize>, end: Option<usize>) -> Result<()> {
    range(start, end, vector_length(vector))?.try_for_each(|index| vector_set(vector, index, fill))
}
