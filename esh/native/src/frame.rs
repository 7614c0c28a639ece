//! The frames of Scheme that one native frame stands for: the procedure's own, and those of inlined calls.

use std::rc::Rc;

use esh_front::bytecode::{Instruction, Label, Liveness, Procedure, Register};
use esh_runtime::code::{Feedback, Site, Template};
use esh_runtime::object::Owned;

use crate::operand::Operand;
use crate::translate::Translator;

/// What is found out about a procedure once, however often it is inlined.
pub struct Analysis {
    pub liveness: Liveness,
    /// Whether more than one edge can lead to each instruction.
    pub is_merge: Vec<bool>,
    /// Whether it makes any tail call, which could be a jump back to its start.
    has_tail_calls: bool,
}

impl Analysis {
    pub fn of(procedure: &Procedure) -> Self {
        let mut edges = vec![0usize; procedure.code.len()];
        for (label, instruction) in (0..).zip(&procedure.code) {
            edges[label as usize] += usize::from(*instruction == Instruction::Loop);
            instruction.successors(label).for_each(|successor| edges[successor as usize] += 1);
        }
        let has_tail_calls = procedure.code.iter().any(|step| matches!(step, Instruction::TailCall { .. }));
        procedure
            .clauses
            .iter()
            .for_each(|clause| edges[clause.start as usize] += 1 + usize::from(has_tail_calls));
        Self {
            liveness: procedure.liveness(),
            is_merge: edges.into_iter().map(|count| count > 1).collect(),
            has_tail_calls,
        }
    }
}

pub struct Frame {
    pub template: Owned<Template>,
    pub analysis: Rc<Analysis>,
    /// Where its closure is among the state's registers. Its own follow that.
    pub base: usize,
    /// The labels of the calls that lead to it, from the outermost on.
    pub path: Vec<Label>,
    /// The frame that it was inlined into.
    pub parent: Option<Rc<Frame>>,
    /// The call that its result goes to. There is none if that is the native frame's result.
    pub caller: Option<Point>,
    pub first_site: Site,
}

impl Frame {
    /// This frame and those that it was inlined into.
    pub fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |frame| frame.parent.as_ref())
    }

    /// The position of a register in the state.
    pub fn position(&self, register: Register) -> usize {
        self.base + 1 + usize::from(register)
    }

    pub fn at(self: &Rc<Self>, label: Label) -> Point {
        Point { frame: self.clone(), label }
    }
}

/// An instruction of a frame.
#[derive(Clone)]
pub struct Point {
    pub frame: Rc<Frame>,
    pub label: Label,
}

/// The name of a point. In their order, an inlined procedure comes between its call and what follows that.
pub type Key = Vec<Label>;

impl Point {
    pub fn key(&self) -> Key {
        [&self.frame.path[..], &[self.label]].concat()
    }

    pub fn instruction(&self) -> Instruction {
        self.frame.template.procedure.code[self.label as usize]
    }

    pub fn feedback(&self) -> Feedback {
        self.frame.template.feedback[self.label as usize].get()
    }

    pub fn site(&self) -> Site {
        Site(self.frame.first_site.0 + self.label)
    }

    pub fn next(&self) -> Self {
        self.frame.at(self.label + 1)
    }

    pub fn is_merge(&self) -> bool {
        self.frame.analysis.is_merge[self.label as usize]
    }

    /// Whether a jump may come back here.
    pub fn is_loop(&self) -> bool {
        let is_start =
            || self.frame.template.procedure.clauses.iter().any(|clause| clause.start == self.label);
        self.instruction() == Instruction::Loop || self.frame.analysis.has_tail_calls && is_start()
    }

    /// The positions in the state that matter here. The outer frames have had their dead registers cleared.
    pub fn live_positions(&self) -> impl Iterator<Item = usize> {
        let own = self.frame.analysis.liveness.live_before(self.label);
        (0..=self.frame.base).chain(own.map(|register| self.frame.position(register)))
    }

    /// The positions that a turn of the loop that starts here is likely to change.
    pub fn changing_positions(&self) -> Vec<usize> {
        if self.instruction() != Instruction::Loop {
            return Vec::new();
        }
        let code = &self.frame.template.procedure.code[self.label as usize..];
        let end = code.iter().rposition(|step| step.target() == Some(self.label)).unwrap_or(0);
        code[..end]
            .iter()
            .flat_map(|step| step.writes())
            .map(|register| self.frame.position(register))
            .collect()
    }
}

impl Translator<'_> {
    pub fn get(&self, register: Register) -> Operand {
        self.state.registers[self.point.frame.position(register)]
    }

    pub fn set(&mut self, register: Register, operand: Operand) {
        self.state.registers[self.point.frame.position(register)] = operand;
    }

    pub fn range(&self, first: Register, count: u16) -> Vec<Operand> {
        self.state.registers[self.point.frame.position(first)..][..count.into()].to_vec()
    }

    /// The closure of the current frame.
    pub fn closure(&self) -> Operand {
        self.state.registers[self.point.frame.base]
    }

    /// Makes `frame` the innermost of the state, with `arguments` in its first registers.
    pub fn start_frame(&mut self, frame: &Frame, closure: Operand, arguments: &[Operand]) {
        let registers = &mut self.state.registers;
        registers.truncate(frame.base);
        registers.push(closure);
        registers.extend(arguments);
        registers.resize(frame.position(frame.template.procedure.register_count), Operand::DEAD);
    }

    /// Forgets the registers of the innermost frame that nothing reads from `point` on.
    pub fn clear_dead(&mut self, point: &Point) {
        for register in 0..point.frame.template.procedure.register_count {
            if !point.frame.analysis.liveness.is_live_before(point.label, register) {
                self.state.registers[point.frame.position(register)] = Operand::DEAD;
            }
        }
    }
}
