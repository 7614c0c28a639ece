//! Collects the instructions and tables of one procedure, resolves its jumps, and drops dead code.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::bytecode::{Clause, Constant, GlobalName, Instruction, Label, Procedure, Register};
use crate::{Span, Symbol};

pub(super) struct Assembler {
    pub procedure: Procedure,
    /// The place of the instructions being emitted.
    pub span: Option<Span>,
    globals: FxHashMap<GlobalName, u32>,
    /// For each forward target, the jumps that wait for it.
    waiting: Vec<Vec<Label>>,
    /// Whether control can get to the next instruction.
    pub is_reachable: bool,
}

/// A point further down in the code.
#[derive(Clone, Copy)]
pub(super) struct Forward(usize);

impl Assembler {
    pub fn new(name: Option<Symbol>, span: Option<Span>) -> Self {
        let procedure = Procedure { name, ..Procedure::default() };
        Self { procedure, span, globals: FxHashMap::default(), waiting: Vec::new(), is_reachable: false }
    }

    /// The label of the next instruction.
    pub fn here(&self) -> Label {
        self.procedure.code.len() as Label
    }

    pub fn start_clause(&mut self, required: u16, rest: bool) {
        self.procedure.clauses.push(Clause { required, rest, start: self.here() });
        self.is_reachable = true;
    }

    pub fn emit(&mut self, instruction: Instruction) {
        if self.is_reachable {
            self.procedure.code.push(instruction);
            self.procedure.spans.push(self.span.clone());
            instruction.writes().for_each(|register| self.reserve(register));
            self.is_reachable = instruction.falls_through();
        }
    }

    /// Makes the frame large enough to have `register`.
    pub fn reserve(&mut self, register: Register) {
        self.procedure.register_count = self.procedure.register_count.max(register + 1);
    }

    pub fn copy(&mut self, to: Register, from: Register) {
        if to != from {
            self.emit(Instruction::Move { to, from });
        }
    }

    pub fn forward(&mut self) -> Forward {
        self.waiting.push(Vec::new());
        Forward(self.waiting.len() - 1)
    }

    pub fn jump(&mut self, target: Forward) {
        self.emit_waiting(Instruction::Jump { target: 0 }, target);
    }

    /// Jumps if the truth of `test` is `when`.
    pub fn branch(&mut self, test: Register, when: bool, target: Forward) {
        let jump = match when {
            true => Instruction::JumpIfTrue { test, target: 0 },
            false => Instruction::JumpIfFalse { test, target: 0 },
        };
        self.emit_waiting(jump, target);
    }

    fn emit_waiting(&mut self, jump: Instruction, target: Forward) {
        if self.is_reachable {
            let label = self.here();
            self.waiting[target.0].push(label);
            self.emit(jump);
        }
    }

    /// Makes the next instruction the target of the jumps to `point`, which must all have been emitted.
    pub fn place(&mut self, point: Forward) {
        let here = self.here();
        for label in std::mem::take(&mut self.waiting[point.0]) {
            if let Instruction::Jump { target }
            | Instruction::JumpIfFalse { target, .. }
            | Instruction::JumpIfTrue { target, .. } = &mut self.procedure.code[label as usize]
            {
                *target = here;
            }
            self.is_reachable = true;
        }
    }

    pub fn constant(&mut self, constant: Constant) -> u32 {
        append(&mut self.procedure.constants, constant)
    }

    pub fn global(&mut self, global: GlobalName) -> u32 {
        let table = &mut self.procedure.globals;
        *self.globals.entry(global).or_insert_with_key(|global| append(table, global.clone()))
    }

    pub fn child(&mut self, child: Procedure) -> u32 {
        append(&mut self.procedure.procedures, Arc::new(child))
    }
}

fn append<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}
