//! Operations that stand for a call only until their top level defines the name that was called.
//!
//! A script may define `car` at any time, by `load`, `eval` or a macro, and that holds for the code above too. So the
//! compiler keeps each such call in one run of instructions, which an engine can leave out in favor of the call.

use serde::{Deserialize, Serialize};

use super::{Instruction, Label, Procedure, Register};

/// A call that has been replaced by operations. All its arguments are in registers before the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provisional {
    /// The first of them.
    pub first: Label,
    /// The last. Each takes the result of the one before as its first operand.
    pub last: Label,
    /// The variable that is called, as a position in the procedure's `globals`.
    pub global: u32,
}

/// What becomes of the result of a [`Provisional`] call.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// It goes to this register.
    Stored(Register),
    /// It is the procedure's result.
    Returned,
    /// Control goes to `target` if its truth is `when`. That is how `not` is integrated in a test.
    Tested { when: bool, target: Label },
}

impl Procedure {
    /// The call whose operations start at `label`.
    pub fn provisional_at(&self, label: Label) -> Option<Provisional> {
        let position = self.provisionals.binary_search_by_key(&label, |call| call.first).ok()?;
        Some(self.provisionals[position])
    }
}

impl Provisional {
    /// The registers of its arguments. It allocates nothing, since the interpreter may own nothing.
    pub fn arguments(self, procedure: &Procedure) -> impl DoubleEndedIterator<Item = Register> {
        (self.first..=self.last).flat_map(move |label| {
            let (mut operands, mut count) = ([0; 3], 0);
            procedure.code[label as usize].each_read(procedure, |register| {
                operands[count] = register;
                count += 1;
            });
            operands.into_iter().take(count).skip(usize::from(label != self.first))
        })
    }

    /// What becomes of its result; or nothing if these are no operations.
    pub fn outcome(self, procedure: &Procedure) -> Option<Outcome> {
        use Instruction::*;
        Some(match *procedure.code.get(self.last as usize..)? {
            [JumpIfFalse { target, .. }, ..] => Outcome::Tested { when: true, target },
            [JumpIfTrue { target, .. }, ..] => Outcome::Tested { when: false, target },
            [Unary { to, .. } | Binary { to, .. } | Ternary { to, .. }, next, ..] => {
                if next == (Return { from: to }) { Outcome::Returned } else { Outcome::Stored(to) }
            }
            _ => return None,
        })
    }
}
