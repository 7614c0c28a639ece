//! The System V x86-64 calling convention. Each signature is classified once, into a [`Plan`], and libffi,
//! callbacks and native code all follow that: none of them can classify a union or a bitfield itself.

use std::cell::OnceCell;

use esh_glue::Scalar;
use libffi::middle::Cif;

use super::{Function, Kind, Type};
use crate::{Error, ErrorKind, Result};

/// How many integer registers carry arguments.
pub const INTEGER_REGISTERS: usize = 6;
/// How many vector registers carry arguments.
pub const SSE_REGISTERS: usize = 8;
/// The size of a register, and the unit in which values are classified and the stack is laid out.
pub const WORD_BYTES: usize = 8;
/// The alignment of the stack at a call, beyond which an argument cannot be aligned there.
const STACK_ALIGNMENT: usize = 16;
/// The most that the arguments of one call may take on the stack, well within C's headroom.
const MAX_STACK_BYTES: usize = 1 << 20;

/// A register, numbered within its bank in the order that arguments or results take them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// A general-purpose register.
    Integer(usize),
    /// The low half of a vector register.
    Sse(usize),
}

/// Where an argument goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// A register for each of its words that is not all padding.
    Registers([Option<Register>; 2]),
    /// On the stack, starting at this word.
    Stack(usize),
}

/// Where a result comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Return {
    /// A register for each of its words that is not all padding; none for `void`.
    Registers([Option<Register>; 2]),
    /// In memory whose address is a hidden first argument.
    Memory,
    /// On the x87 stack.
    X87,
}

/// How much of each kind of room arguments have taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Integer registers.
    pub integers: usize,
    /// Vector registers.
    pub sses: usize,
    /// Words of stack.
    pub stack_words: usize,
}

/// Where everything in a call of one signature goes.
pub struct Plan {
    /// The fixed parameters.
    pub parameters: Vec<Passing>,
    /// The result.
    pub result: Return,
    /// What the fixed parameters take.
    pub usage: Usage,
    /// The same for libffi.
    pub(super) interface: OnceCell<Cif>,
}

impl Function {
    /// The plan of a call, or why there can be none.
    pub fn plan(&self) -> Result<&Plan> {
        if let Some(plan) = self.plan.get() {
            return Ok(plan);
        }
        let classes =
            if self.result.kind == Kind::Void { Some([Class::Padding; 2]) } else { classify(self.result)? };
        let result = match classes {
            None => Return::Memory,
            Some([Class::X87, _]) => Return::X87,
            Some(classes) => Return::Registers(Usage::default().take_registers(classes)),
        };
        let mut usage = Usage { integers: usize::from(result == Return::Memory), ..Usage::default() };
        let parameters =
            self.parameters.iter().map(|parameter| usage.pass(parameter.ty)).collect::<Result<_>>()?;
        Ok(self.plan.get_or_init(|| Plan { parameters, result, usage, interface: OnceCell::new() }))
    }
}

impl Usage {
    /// Finds room for the next argument.
    pub(super) fn pass(&mut self, ty: Type) -> Result<Passing> {
        if let Some(classes) = classify(ty)?.filter(|classes| !classes.contains(&Class::X87)) {
            let mut after = *self;
            let registers = after.take_registers(classes);
            if after.integers <= INTEGER_REGISTERS && after.sses <= SSE_REGISTERS {
                *self = after;
                return Ok(Passing::Registers(registers));
            }
        }
        let alignment = ty.natural_alignment().max(WORD_BYTES);
        if alignment > STACK_ALIGNMENT {
            return Err(refusal(ty, "it is aligned beyond 16 bytes"));
        }
        let start = self.stack_words.next_multiple_of(alignment / WORD_BYTES);
        self.stack_words = start + ty.known_size()?.div_ceil(WORD_BYTES);
        if self.stack_words > MAX_STACK_BYTES / WORD_BYTES {
            return Err(refusal(ty, "the arguments would take over 1 MB of stack"));
        }
        Ok(Passing::Stack(start))
    }

    fn take_registers(&mut self, classes: [Class; 2]) -> [Option<Register>; 2] {
        let next = |count: &mut usize| std::mem::replace(count, *count + 1);
        classes.map(|class| match class {
            Class::Integer => Some(Register::Integer(next(&mut self.integers))),
            Class::Sse => Some(Register::Sse(next(&mut self.sses))),
            _ => None,
        })
    }
}

fn refusal(ty: Type, reason: &str) -> Error {
    Error::new(ErrorKind::Type, format!("{ty} cannot be passed by value: {reason}"))
}

/// The ABI's classes of a word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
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

/// The classes of a type's two words, or none if it goes in memory.
fn classify(ty: Type) -> Result<Option<[Class; 2]>> {
    match ty.kind {
        Kind::Scalar(scalar) if scalar.is_complex() => {
            return Err(refusal(ty, "there are no complex numbers"));
        }
        Kind::Opaque(_) => return Err(refusal(ty, "its values cannot be converted")),
        // A record of one wide vector goes in a register or in memory, depending on how C was compiled.
        _ if ty.known_size()? > 2 * WORD_BYTES => return reject_opaque(ty).map(|()| None),
        _ => {}
    }
    Ok(Some(classes_at(ty, 0)?).filter(|classes| !classes.contains(&Class::Memory)))
}

fn reject_opaque(ty: Type) -> Result<()> {
    match ty.kind {
        Kind::Opaque(_) => Err(refusal(ty, "its values cannot be converted")),
        Kind::Array(element, Some(1)) => reject_opaque(element),
        Kind::Record(record) => {
            let whole = record.fields()?.iter().filter(|field| field.ty.size() == ty.size());
            { whole }.try_for_each(|field| reject_opaque(field.ty))
        }
        _ => Ok(()),
    }
}

/// What a `ty` at `offset` bytes into an argument adds to the classes of the argument's words.
fn classes_at(ty: Type, offset: usize) -> Result<[Class; 2]> {
    let mut classes = [Class::Padding; 2];
    let mut merge = |part: [Class; 2]| classes = [classes[0].merge(part[0]), classes[1].merge(part[1])];
    let span = |class: Class, start_bits: usize, bits: usize| {
        [0, 64].map(|word| {
            if bits > 0 && start_bits < word + 64 && word < start_bits + bits {
                class
            } else {
                Class::Padding
            }
        })
    };
    match ty.kind {
        Kind::Array(element, length) => {
            let size = element.known_size()?;
            for index in 0..length.filter(|_| size > 0).unwrap_or(0) {
                merge(classes_at(element, offset + index * size)?);
            }
        }
        Kind::Record(record) => {
            for field in record.fields()? {
                merge(match field.width_bits {
                    Some(width) => span(Class::Integer, offset * 8 + field.offset_bits, width as usize),
                    None => classes_at(field.ty, offset + field.offset_bits / 8)?,
                });
            }
        }
        Kind::Scalar(_) | Kind::Pointer(_) if !offset.is_multiple_of(ty.natural_alignment()) => {
            merge([Class::Memory; 2])
        }
        Kind::Scalar(Scalar::LongDouble) => merge([Class::X87, Class::X87Upper]),
        Kind::Scalar(scalar) if !scalar.is_integer() && scalar != Scalar::Bool => {
            merge(span(Class::Sse, offset * 8, ty.known_size()? * 8))
        }
        Kind::Scalar(_) | Kind::Pointer(_) => merge(span(Class::Integer, offset * 8, ty.known_size()? * 8)),
        Kind::Void | Kind::Function(_) | Kind::Opaque(_) => {
            return Err(refusal(ty, "its values cannot be converted"));
        }
    }
    Ok(if classes[1] == Class::X87Upper && classes[0] != Class::X87 { [Class::Memory; 2] } else { classes })
}
