//! Tells from the instructions before a top-level definition what kind of value it is given.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::Datum;
use crate::bytecode::{Binary, Constant, GlobalName, Home, Instruction, Procedure, Register};

/// How a variable comes by its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// It is an atom, a record type or a procedure that captures nothing.
    Fixed,
    /// It is that of another variable.
    Alias,
    /// It is a number, which integrated arithmetic computes from literals.
    Number,
    /// It is a literal that can be changed.
    Literal,
    /// Code computes it, so it may be anything that the code can reach or make.
    Computed,
}

pub fn can_change(datum: &Datum) -> bool {
    !matches!(datum, Datum::Opaque(_)) && datum.has_identity()
}

/// What the definition at `label` takes from `register`, and the instructions that load that, unless it is computed.
pub fn plain_value(code: &Procedure, label: usize, register: Register) -> Option<(Value, Range<usize>)> {
    use Instruction::*;
    // The variables of a `define-values` may share what the first is given.
    if matches!(code.code.get(label + 1), Some(DefineGlobal { .. })) {
        return None;
    }
    let (value, length) = match code.code[..label] {
        [.., last] if last.writes().ne([register]) => return None,
        [.., Closure { index, .. }] if code.procedures[index as usize].captures.is_empty() => {
            (Value::Fixed, 1)
        }
        [.., Constant { index, .. }] => match &code.constants[index as usize] {
            self::Constant::Datum(Datum::Opaque(_)) => return None,
            self::Constant::Datum(datum) if can_change(datum) => (Value::Literal, 1),
            _ => (Value::Fixed, 1),
        },
        [.., Global { .. }] => (Value::Alias, 1),
        [.., Binary { .. }] => (Value::Number, arithmetic_length(code, label, register)?),
        [.., Global { index, .. }, Constant { .. }, Constant { .. }, Call { count: 2, .. }]
            if code.globals[index as usize]
                == (GlobalName { home: Home::Primitive, name: "%make-record-type".into() }) =>
        {
            (Value::Fixed, 4)
        }
        _ => return None,
    };
    Some((value, label - length..label))
}

/// How many instructions before `label` compute `register` by arithmetic on literal numbers, if that is all they do.
fn arithmetic_length(code: &Procedure, label: usize, register: Register) -> Option<usize> {
    use Binary::*;
    let mut wanted = FxHashSet::from_iter([register]);
    for (passed, instruction) in code.code[..label].iter().rev().enumerate() {
        match *instruction {
            Instruction::Binary {
                operation: Add | Subtract | Multiply | Divide | Quotient | Remainder,
                to,
                left,
                right,
            } if wanted.remove(&to) => wanted.extend([left, right]),
            Instruction::Constant { to, index }
                if matches!(code.constants[index as usize], Constant::Datum(Datum::Number(_)))
                    && wanted.remove(&to) => {}
            _ => return None,
        }
        if wanted.is_empty() {
            return Some(passed + 1);
        }
    }
    None
}
