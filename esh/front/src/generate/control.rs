//! Generates `if` and `or`. A test becomes jumps, and makes no boolean that nothing would keep.

use super::{Destination, Forward, Generator};
use crate::error::Result;
use crate::tree::{Expression, Kind, split_last};

/// Where control goes after `arm`, if that takes no code at all. The form that it is an arm of ends at
/// `end`.
fn shortcut(arm: &Expression, destination: Destination, end: Forward) -> Option<Forward> {
    let Kind::Constant(constant) = &arm.kind else { return None };
    match destination {
        Destination::Branch { when, target } if constant.is_true() == when => Some(target),
        Destination::Branch { .. } | Destination::Nowhere => Some(end),
        Destination::Register(_) | Destination::Return => None,
    }
}

impl Generator {
    pub(super) fn conditional(&mut self, parts: [Expression; 3], destination: Destination) -> Result<()> {
        let [test, consequent, alternative] = parts;
        let end = self.code.forward();
        if let Some(target) = shortcut(&alternative, destination, end) {
            self.generate(test, Destination::Branch { when: false, target })?;
            self.generate(consequent, destination)?;
        } else if let Some(target) = shortcut(&consequent, destination, end) {
            self.generate(test, Destination::Branch { when: true, target })?;
            self.generate(alternative, destination)?;
        } else {
            let otherwise = self.code.forward();
            self.generate(test, Destination::Branch { when: false, target: otherwise })?;
            self.generate(consequent, destination)?;
            self.code.jump(end);
            self.code.place(otherwise);
            self.generate(alternative, destination)?;
        }
        self.code.place(end);
        Ok(())
    }

    pub(super) fn disjunction(&mut self, parts: Vec<Expression>, destination: Destination) -> Result<()> {
        let (operands, last) = split_last(parts);
        let end = self.code.forward();
        for operand in operands {
            match destination {
                Destination::Branch { when: true, .. } => self.generate(operand, destination)?,
                Destination::Branch { when: false, .. } | Destination::Nowhere => {
                    self.generate(operand, Destination::Branch { when: true, target: end })?;
                }
                Destination::Register(_) | Destination::Return => {
                    self.deliver_if_true(operand, destination, end)?
                }
            }
        }
        self.generate(last, destination)?;
        self.code.place(end);
        Ok(())
    }

    fn deliver_if_true(&mut self, operand: Expression, destination: Destination, end: Forward) -> Result<()> {
        let [value] = self.operands(vec![operand])?;
        if matches!(destination, Destination::Register(to) if to == value) {
            self.code.branch(value, true, end);
        } else {
            let next = self.code.forward();
            self.code.branch(value, false, next);
            self.deliver(value, destination);
            self.code.jump(end);
            self.code.place(next);
        }
        Ok(())
    }
}
