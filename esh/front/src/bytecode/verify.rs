//! Checks the promises that let an engine run bytecode without checking indexes or registers itself.

use std::fmt;

use super::{Capture, Constant, Instruction, Label, Liveness, Procedure, Provisional};
use crate::{Datum, Symbol};

/// A way in which a procedure breaks the rules of the bytecode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The name of the procedure.
    pub procedure: Option<Symbol>,
    /// The instruction at fault, or the start of the clause at fault.
    pub label: Label,
    /// What is wrong there.
    pub problem: &'static str,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.procedure.as_ref().map_or("lambda", Symbol::as_str);
        write!(out, "instruction {} of {name}: {}", self.label, self.problem)
    }
}

impl std::error::Error for Violation {}

impl Procedure {
    /// Checks a procedure that is to run with no closure around it.
    pub fn verify_top_level(&self) -> Result<(), Violation> {
        let violation = |problem| Violation { procedure: self.name.clone(), label: 0, problem };
        require(self.captures.is_empty(), "a top-level form captures a variable").map_err(violation)?;
        self.verify()
    }

    /// Checks this procedure and all those inside it.
    pub fn verify(&self) -> Result<(), Violation> {
        self.verify_inside(&mut Vec::new())
    }

    /// `lineage` has the procedures around this one, the outermost first.
    fn verify_inside<'a>(&'a self, lineage: &mut Vec<&'a Self>) -> Result<(), Violation> {
        let at = |label| move |problem| Violation { procedure: self.name.clone(), label, problem };
        lineage.push(self);
        for constant in &self.constants {
            if let &Constant::Lifted { levels, index } = constant {
                let lifted = lineage
                    .iter()
                    .nth_back(levels as usize)
                    .and_then(|parent| parent.procedures.get(index as usize));
                require(
                    lifted.is_some_and(|lifted| lifted.captures.is_empty()),
                    "there is no such lifted procedure",
                )
                .map_err(at(0))?;
            }
        }
        for (label, &instruction) in (0..).zip(&self.code) {
            self.verify_indexes(instruction).map_err(at(label))?;
            self.verify_flow(label, instruction).map_err(at(label))?;
        }
        let liveness = self.liveness();
        for &call in &self.provisionals {
            self.verify_provisional(call, &liveness).map_err(at(call.first))?;
        }
        for clause in &self.clauses {
            let parameters = u32::from(clause.required) + u32::from(clause.rest);
            let fits = (clause.start as usize) < self.code.len() && parameters <= self.register_count.into();
            require(fits, "a clause lies outside the code or the frame").map_err(at(clause.start))?;
            let is_defined =
                liveness.live_before(clause.start).all(|register| u32::from(register) < parameters);
            require(is_defined, "a register is read before it is written").map_err(at(clause.start))?;
        }
        self.procedures.iter().try_for_each(|procedure| procedure.verify_inside(lineage))?;
        lineage.pop();
        Ok(())
    }

    fn verify_indexes(&self, instruction: Instruction) -> Result<(), &'static str> {
        let is_captured = |index: u16| usize::from(index) < self.captures.len();
        match instruction {
            Instruction::Constant { index, .. } => {
                require((index as usize) < self.constants.len(), "there is no such constant")
            }
            Instruction::CheckAssigned { name, .. } => require(
                matches!(self.constants.get(name as usize), Some(Constant::Datum(Datum::Symbol(_)))),
                "the name is not a symbol",
            ),
            Instruction::Global { index, .. }
            | Instruction::SetGlobal { index, .. }
            | Instruction::DefineGlobal { index, .. } => {
                require((index as usize) < self.globals.len(), "there is no such global")
            }
            Instruction::Captured { index, .. } => require(is_captured(index), "there is no such capture"),
            Instruction::Closure { index, .. } => {
                let child = self.procedures.get(index as usize).ok_or("there is no such procedure")?;
                child.captures.iter().try_for_each(|capture| match *capture {
                    Capture::Captured(index) => require(is_captured(index), "there is no such capture"),
                    Capture::Register(register) => require(register < self.register_count, OUTSIDE_FRAME),
                    Capture::CurrentClosure | Capture::Later => Ok(()),
                })
            }
            _ => Ok(()),
        }
    }

    fn verify_provisional(&self, call: Provisional, liveness: &Liveness) -> Result<(), &'static str> {
        let is_operation = |step: &_| matches!(step, Instruction::Unary { .. } | Instruction::Binary { .. });
        let earlier = self.code.get(call.first as usize..call.last as usize);
        let is_sound = earlier.is_some_and(|earlier| earlier.iter().all(is_operation))
            && call.outcome(self).is_some()
            && call.arguments(self).all(|register| liveness.is_live_before(call.first, register));
        require(is_sound && (call.global as usize) < self.globals.len(), "these operations stand for no call")
    }

    fn verify_flow(&self, label: Label, instruction: Instruction) -> Result<(), &'static str> {
        let mut highest = None;
        instruction.each_read(self, |register| highest = highest.max(Some(register)));
        require(highest.max(instruction.writes().last()) < Some(self.register_count), OUTSIDE_FRAME)?;
        instruction.successors(label).try_for_each(|successor| {
            let next = self.code.get(successor as usize).ok_or("control leaves the code")?;
            let closes_loop = matches!((instruction, next), (Instruction::Jump { .. }, Instruction::Loop));
            require(successor > label || closes_loop, "only a jump to a loop may go backward")
        })
    }
}

const OUTSIDE_FRAME: &str = "a register lies outside the frame";

fn require(condition: bool, problem: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(problem) }
}
