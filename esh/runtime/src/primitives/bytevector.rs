//! Bytevectors, and their conversion to and from text.

use esh_macros::primitive;

use super::arguments::{destination, each, part, range};
use super::string::string_copy;
use crate::object::{Bytevector, Text};
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// Whether `object` is a bytevector.
#[primitive("bytevector?")]
fn is_bytevector(object: Value) -> bool {
    object.is(TypeId::BYTEVECTOR)
}

/// A fresh bytevector of `length` times `fill`, or zeros.
#[primitive("make-bytevector", leaf)]
fn make_bytevector(thread: &mut Thread, length: usize, fill: Option<u8>) -> Result<Bytevector> {
    thread.make_room(length)?;
    let bytevector = thread.make_bytevector(length)?;
    if let Some(fill @ 1..) = fill {
        bytevector.as_mut_slice().fill(fill);
    }
    Ok(bytevector)
}

/// A fresh bytevector of the arguments.
#[primitive("bytevector")]
fn bytevector(thread: &mut Thread, bytes: &[Value]) -> Result<Bytevector> {
    thread.bytevector(&each(bytes).collect::<Result<Vec<u8>>>()?)
}

/// The number of bytes in a bytevector.
#[primitive("bytevector-length", leaf)]
fn bytevector_length(bytevector: Bytevector) -> usize {
    bytevector.length()
}

/// The byte at `index`.
#[primitive("bytevector-u8-ref", setter = "bytevector-u8-set!")]
fn bytevector_ref(bytevector: Bytevector, index: usize) -> Result<u8> {
    bytevector.as_slice().get(index).copied().ok_or_else(|| Error::out_of_range(index, bytevector.length()))
}

/// Replaces the byte at `index`.
#[primitive("bytevector-u8-set!")]
fn bytevector_set(bytevector: Bytevector, index: usize, byte: u8) -> Result<()> {
    let place = bytevector.as_mut_slice().get_mut(index);
    place.map(|place| *place = byte).ok_or_else(|| Error::out_of_range(index, bytevector.length()))
}

/// A fresh bytevector of the bytes from `start` to `end`.
#[primitive("bytevector-copy")]
fn bytevector_copy(
    thread: &mut Thread,
    bytevector: Bytevector,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Bytevector> {
    thread.bytevector(part(bytevector.as_slice(), start, end)?)
}

/// Copies the bytes of `from` between `start` and `end` into `to` at `at`. The two may overlap.
#[primitive("bytevector-copy!")]
fn bytevector_copy_into(
    to: Bytevector,
    at: usize,
    from: Bytevector,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<()> {
    let source = range(start, end, from.length())?;
    let target = destination(at, source.len(), to.length())?;
    if to == from {
        to.as_mut_slice().copy_within(source, at);
    } else {
        to.as_mut_slice()[target].copy_from_slice(&from.as_slice()[source]);
    }
    Ok(())
}

/// A fresh bytevector of the bytes of all the bytevectors.
#[primitive("bytevector-append")]
fn bytevector_append(thread: &mut Thread, bytevectors: &[Value]) -> Result<Bytevector> {
    let pieces = each(bytevectors).collect::<Result<Vec<Bytevector>>>()?;
    let result = thread.make_bytevector(pieces.iter().map(|piece| piece.length()).sum())?;
    let mut at = 0;
    for piece in pieces {
        bytevector_copy_into(result, at, piece, None, None)?;
        at += piece.length();
    }
    Ok(result)
}

/// The string that the bytes from `start` to `end` encode.
#[primitive("utf8->string")]
fn utf8_to_string(
    thread: &mut Thread,
    bytevector: Bytevector,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Text> {
    let text = str::from_utf8(part(bytevector.as_slice(), start, end)?).map_err(|error| {
        let index = start.unwrap_or(0) + error.valid_up_to();
        Error::new(ErrorKind::Range, format!("invalid UTF-8 at index {index} of")).with(bytevector.value())
    });
    thread.string(text?)
}

/// The UTF-8 encoding of the characters from `start` to `end`.
#[primitive("string->utf8")]
fn string_to_utf8(
    thread: &mut Thread,
    string: Text,
    start: Option<usize>,
    end: Option<usize>,
) -> Result<Bytevector> {
    let text = string_copy(thread, string, start, end)?;
    thread.bytevector(text.as_bytes())
}
