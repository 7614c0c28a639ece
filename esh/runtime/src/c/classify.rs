//! Which kind of register each word of a value takes, by the System V x86-64 rules.
//!
//! Where the rules are silent and compilers differ, as on arrays of no length and on bitfields in packed
//! surroundings, this does what GCC does, since GCC builds the system's libraries.

use esh_glue::Scalar;

use super::abi::WORD_BYTES;
use super::{Field, Kind, Type};
use crate::{Error, ErrorKind, Result};

const WORD_BITS: usize = 8 * WORD_BYTES;

/// The ABI's classes of a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Padding,
    Integer,
    Sse,
    X87,
    X87Upper,
    Memory,
}

impl Class {
    fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Padding, class) | (class, Self::Padding) => class,
            _ if self == other => self,
            (Self::Memory, _) | (_, Self::Memory) => Self::Memory,
            (Self::Integer, _) | (_, Self::Integer) => Self::Integer,
            _ => Self::Memory,
        }
    }
}

const IN_MEMORY: [Class; 2] = [Class::Memory; 2];

/// The classes of a type's two words, or none if it goes in memory.
pub(super) fn classify(ty: Type) -> Result<Option<[Class; 2]>> {
    ty.known_size()?;
    if ty.is_class() {
        return Err(refusal(ty, "only a thunk knows how C++ passes a class; use a std::function"));
    }
    if let Some(opaque) = opaque_in_registers(ty)? {
        let culprit = if opaque == ty { "it".to_owned() } else { format!("its member of type {opaque}") };
        return Err(refusal(ty, &format!("{culprit} has no counterpart in Scheme")));
    }
    Ok(Some(classes_at(ty, 0)?).filter(|classes| !classes.contains(&Class::Memory)))
}

pub(super) fn refusal(ty: Type, reason: &str) -> Error {
    Error::new(ErrorKind::Type, format!("{ty} cannot be passed by value: {reason}"))
}

/// A vector or the like that may travel in a register: any in a small type, and one that fills a large type.
fn opaque_in_registers(ty: Type) -> Result<Option<Type>> {
    let parts = match ty.kind {
        Kind::Opaque(_) => return Ok(Some(ty)),
        Kind::Array(element, Some(_)) => vec![element],
        Kind::Record(record) => record.fields()?.iter().map(|field| field.ty).collect(),
        _ => Vec::new(),
    };
    let counts = |part: &Type| ty.size() <= Some(2 * WORD_BYTES) || part.size() == ty.size();
    parts.into_iter().filter(counts).find_map(|part| opaque_in_registers(part).transpose()).transpose()
}

/// The classes of the words that a `ty` touches when it starts `offset` bytes into an argument.
fn classes_at(ty: Type, offset: usize) -> Result<[Class; 2]> {
    // A flexible array is no part of the value.
    let words = ty.size().map_or(0, |size| words_touched(offset, size));
    let mut classes = match ty.kind {
        _ if words == 0 => [Class::Padding; 2],
        _ if words > 2 => IN_MEMORY,
        // The first element speaks for all of them, even if there are none.
        Kind::Array(element, _) => match classes_at(element, offset)? {
            [first, _] if words_touched(offset, element.known_size()?) < 2 => [first; 2],
            classes => classes,
        },
        Kind::Record(record) => {
            let mut classes = [Class::Padding; 2];
            for field in record.fields()? {
                let part = match field.width_bits {
                    Some(width) => bitfield_classes(ty, field, width as usize, offset),
                    None => classes_at(field.ty, offset + field.offset_bits / 8)?,
                };
                let first_word = (offset % WORD_BYTES * 8 + field.offset_bits) / WORD_BITS;
                for (class, added) in classes.iter_mut().skip(first_word).zip(part) {
                    *class = class.merge(added);
                }
            }
            classes
        }
        _ if !offset.is_multiple_of(ty.natural_alignment()) => IN_MEMORY,
        Kind::Scalar(Scalar::LongDouble) => [Class::X87, Class::X87Upper],
        Kind::Scalar(scalar) if !scalar.is_integer() && scalar != Scalar::Bool => [Class::Sse; 2],
        _ => [Class::Integer; 2],
    };
    if classes.contains(&Class::Memory) || classes[1] == Class::X87Upper && classes[0] != Class::X87 {
        return Ok(IN_MEMORY);
    }
    classes[words..].fill(Class::Padding);
    Ok(classes)
}

fn words_touched(offset: usize, size: usize) -> usize {
    (offset % WORD_BYTES + size).div_ceil(WORD_BYTES)
}

/// The same for a bitfield of a `holder` that starts at `offset`.
fn bitfield_classes(holder: Type, field: &Field, width: usize, offset: usize) -> [Class; 2] {
    let start = offset * 8 + field.offset_bits;
    let whole = width.next_power_of_two().max(8);
    // One in a union, or one that could be an ordinary member, counts as a whole integer of its size.
    let is_whole = matches!(holder.kind, Kind::Record(record) if record.is_union())
        || width == whole
            && field.offset_bits.is_multiple_of(whole)
            && holder.natural_alignment() * 8 >= whole;
    let bits = if is_whole { whole } else { width };
    match start % WORD_BITS + bits {
        _ if bits == 0 => [Class::Padding; 2],
        _ if is_whole && !start.is_multiple_of(whole) => IN_MEMORY,
        ..=WORD_BITS => [Class::Integer, Class::Padding],
        _ => [Class::Integer; 2],
    }
}
