//! Generates the calls of integrated primitives.

use super::{Destination, Generator};
use crate::bytecode::{GlobalName, Instruction, Provisional, Register, Unary};
use crate::error::Result;
use crate::tree::{Expression, Operation, exactly};

const NOT: Operation = Operation::Unary(Unary::Not);

fn instruction(operation: Operation, to: Register, operands: &[Register]) -> Instruction {
    match operation {
        Operation::Unary(operation) => Instruction::Unary { operation, to, operand: operands[0] },
        Operation::Binary(operation) => {
            Instruction::Binary { operation, to, left: operands[0], right: operands[1] }
        }
        Operation::Ternary(operation) => Instruction::Ternary { operation, to, first: operands[0] },
    }
}

impl Generator {
    pub(super) fn operation(
        &mut self,
        operation: Operation,
        parts: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        if let (NOT, Destination::Branch { when, target }) = (operation, destination) {
            let [operand] = exactly(parts);
            return self.generate(operand, Destination::Branch { when: !when, target });
        }
        let free = self.free;
        let operands = self.arguments(operation, parts)?;
        self.free = free;
        self.produce(destination, |to| instruction(operation, to, &operands));
        Ok(())
    }

    /// Generates `steps` with nothing between them, and notes that they stand for a call of `global`.
    pub(super) fn provisional(
        &mut self,
        global: GlobalName,
        steps: &[Operation],
        parts: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        let (free, (&last, earlier)) = (self.free, steps.split_last().expect("a call has an operation"));
        let mut operands = self.arguments(last, parts)?;
        if self.code.is_reachable {
            let (first, global) = (self.code.here(), self.code.global(global));
            self.code.procedure.provisionals.push(Provisional {
                first,
                last: first + earlier.len() as u32,
                global,
            });
        }
        let mut rest = &mut operands[..];
        for &step in earlier {
            self.code.emit(instruction(step, self.free, rest));
            rest = &mut rest[step.operand_count() - 1..];
            rest[0] = self.free;
        }
        self.free = free;
        match (last, destination) {
            (NOT, Destination::Branch { when, target }) => self.code.branch(rest[0], !when, target),
            _ => self.produce(destination, |to| instruction(last, to, rest)),
        }
        Ok(())
    }

    /// Evaluates `parts` to registers, which are adjacent if `operation` needs that.
    fn arguments(&mut self, operation: Operation, parts: Vec<Expression>) -> Result<Vec<Register>> {
        let place = if matches!(operation, Operation::Ternary(_)) { Self::push } else { Self::operand };
        parts.into_iter().map(|part| place(self, part)).collect()
    }
}
