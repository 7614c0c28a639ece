//! Generates loops. Their variables stay in fixed registers, and each turn assigns them all at once.

use rustc_hash::FxHashMap;

use super::{Destination, Generator};
use crate::bytecode::{Capture, Instruction, Label, Register};
use crate::error::Result;
use crate::tree::{Expression, Kind, Variable, split_last};

#[derive(Clone, Copy)]
pub(super) struct LoopHead {
    target: Label,
    /// The register of the first variable. The others follow it.
    first: Register,
}

/// A copy that is still to be made.
struct Move {
    to: Register,
    from: Register,
}

impl Generator {
    pub(super) fn start_loop(
        &mut self,
        label: Variable,
        variables: Vec<Variable>,
        parts: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        let (values, body) = split_last(parts);
        let first = self.push_all(values)?;
        self.loops.insert(label, LoopHead { target: self.code.here(), first });
        self.code.emit(Instruction::Loop);
        self.scope(&variables, first, body, destination)
    }

    /// Evaluates each value straight into its variable, unless the old content is still needed.
    pub(super) fn continue_loop(&mut self, label: &Variable, mut values: Vec<Expression>) -> Result<()> {
        let LoopHead { target, first } = self.loops[label];
        let last_readers = self.last_readers(&mut values);
        let mut moves = Vec::<Move>::new();
        for (index, (value, to)) in values.into_iter().zip(first..).enumerate() {
            if last_readers.get(&to).is_some_and(|&reader| reader > index)
                || self.register_of(&value).is_some()
                || self.steps.is_some()
            {
                moves.push(Move { to, from: self.operand(value)? });
            } else {
                self.generate(value, Destination::Register(to))?;
            }
        }
        self.move_in_parallel(moves);
        self.code.emit(Instruction::Jump { target });
        Ok(())
    }

    /// For each register, the index of the last of `values` to read it. A value that is just a variable
    /// is read by the moves, after all the others.
    fn last_readers(&self, values: &mut [Expression]) -> FxHashMap<Register, usize> {
        let mut readers = FxHashMap::default();
        for (index, value) in values.iter_mut().enumerate() {
            value.walk(&mut |expression| {
                if let Kind::Local(variable) = &expression.kind
                    && let Some(&Capture::Register(register)) = self.locations.get(variable)
                {
                    readers.insert(register, index);
                }
            });
        }
        let moved = values.iter().filter_map(|value| self.register_of(value));
        readers.extend(moved.map(|register| (register, values.len())));
        readers
    }

    /// Makes each move once no other needs what it overwrites. If only cycles are left, a scratch
    /// register opens one, and that cycle is then done before the register is needed again.
    fn move_in_parallel(&mut self, mut moves: Vec<Move>) {
        moves.retain(|pending| pending.to != pending.from);
        while !moves.is_empty() {
            match moves.iter().position(|pending| moves.iter().all(|other| other.from != pending.to)) {
                Some(ready) => {
                    let Move { to, from } = moves.remove(ready);
                    self.code.copy(to, from);
                }
                None => {
                    self.code.copy(self.free, moves[0].from);
                    moves[0].from = self.free;
                }
            }
        }
    }
}
