//! Replacing a call of a known procedure by its code, or by a jump back to where that code already is.

use std::rc::Rc;

use cranelift_codegen::ir::InstBuilder;
use esh_front::bytecode::{Clause, Instruction, Procedure};
use esh_runtime::code::{Feedback, Template};
use esh_runtime::engine::Engine;
use esh_runtime::object::Owned;
use esh_runtime::{Arity, TypeId};

use crate::frame::Frame;
use crate::operand::Operand;
use crate::translate::Translator;

// The sizes count instructions that have run. Larger ones remove more calls, and take longer to compile.
/// No more code than its call.
const TINY: usize = 10;
const SMALL: usize = 40;
/// For a call that also lets a closure or a list of arguments go unallocated, or makes a callee known.
const REWARDING: usize = 120;
/// For a procedure inside itself, which happens at most once.
const RECURSIVE: usize = 24;
/// All that is inlined into one procedure.
const BUDGET: usize = 300;
/// The same without feedback, when most of it will never be hot.
const BLIND_BUDGET: usize = 30;
const MAX_DEPTH: usize = 10;

/// The clause that a call with `count` arguments takes.
pub fn clause_for(procedure: &Procedure, count: usize) -> Option<Clause> {
    procedure
        .clauses
        .iter()
        .copied()
        .find(|clause| Arity::new(clause.required.into(), clause.rest).accepts(count))
}

impl Translator<'_> {
    /// Goes on in the code of `callee`, a closure of `template`, if that is worth it.
    pub fn inline(
        &mut self,
        template: Owned<Template>,
        callee: Operand,
        arguments: &[Operand],
        is_tail: bool,
    ) -> Option<()> {
        let clause = clause_for(&template.procedure, arguments.len())?;
        let current = self.point.frame.clone();
        let is_repeat = |frame: &&Rc<Frame>| frame.template.value() == template.value();
        let replaced =
            current.lineage().take_while(|frame| is_tail && frame.base == current.base).find(is_repeat);
        let frame = match replaced {
            Some(frame) => frame.clone(),
            None => {
                let repeats = current.lineage().filter(is_repeat).count();
                self.afford(&template, clause, callee, arguments, repeats)?;
                self.new_frame(template, is_tail)?
            }
        };
        let (required, others) = arguments.split_at(clause.required.into());
        let rest = clause.rest.then(|| self.fresh_list(others));
        if !is_tail {
            self.clear_dead(&self.point.next());
            self.point.instruction().writes().for_each(|result| self.set(result, Operand::DEAD));
        }
        let closure = self.stand_in(template).unwrap_or(callee);
        self.start_frame(&frame, closure, &[required, rest.as_slice()].concat());
        self.jump(frame.at(clause.start));
        Some(())
    }

    fn afford(
        &mut self,
        template: &Template,
        clause: Clause,
        callee: Operand,
        arguments: &[Operand],
        repeats: usize,
    ) -> Option<()> {
        // A debugger shows the frames of debuggable code as they were written.
        self.job.lease.filter(|_| template.procedure.debugging.is_none())?;
        let (procedure, is_watched) = (&template.procedure, self.job.engine == Engine::Auto);
        let end = procedure
            .clauses
            .iter()
            .map(|other| other.start as usize)
            .find(|&start| start > clause.start as usize);
        let feedback = &template.feedback[clause.start as usize..end.unwrap_or(procedure.code.len())];
        let has_run = feedback[0].get().visits > 0;
        let size = feedback.iter().filter(|seen| !self.job.prunes || seen.get().visits > 0).count();
        let is_telling = |&operand: &Operand| {
            operand.is_fresh() && operand.known_type() != Some(TypeId::PAIR) || operand.template().is_some()
        };
        let limit = match repeats {
            _ if is_watched && !has_run => return None,
            0 if is_watched && self.point.feedback().visits < Feedback::WARM => TINY,
            0 if callee.is_fresh() || clause.rest || arguments.iter().any(is_telling) => REWARDING,
            0 => SMALL,
            1 if self.point.frame.parent.is_none() => RECURSIVE,
            _ => return None,
        };
        let budget = if is_watched { BUDGET } else { BLIND_BUDGET };
        let is_affordable = self.inlined + size <= if size <= TINY { 2 * budget } else { budget };
        (size <= limit && is_affordable && self.point.frame.path.len() < MAX_DEPTH)
            .then(|| self.inlined += size)
    }

    fn new_frame(&mut self, template: Owned<Template>, is_tail: bool) -> Option<Rc<Frame>> {
        let (parent, path) = (self.point.frame.clone(), self.point.key());
        let (base, caller) = match is_tail {
            true => (parent.base, parent.caller.clone()),
            false => (self.state.registers.len(), Some(self.point.clone())),
        };
        let known = self.memory.sites.get(&(path.clone(), template.value())).copied();
        let first_site = known
            .or_else(|| self.thread.inlined_sites(&template, caller.as_ref().map(|call| call.site())))?;
        self.memory.sites.insert((path.clone(), template.value()), first_site);
        self.retained.insert(template.value());
        Some(Rc::new(Frame {
            template,
            analysis: self.memory.analysis(template),
            base,
            path,
            parent: Some(parent),
            caller,
            first_site,
        }))
    }

    /// A constant that will do for any closure of `template`, if there is one. It needs no register.
    pub fn stand_in(&mut self, template: Owned<Template>) -> Option<Operand> {
        self.job.lease?;
        let procedure = &template.procedure;
        let is_anonymous =
            procedure.captures.is_empty() && !procedure.code.iter().any(|step| step.uses_closure(procedure));
        let closure = || self.thread.bare_closure(template);
        is_anonymous.then(|| {
            Operand::Constant(*self.memory.stand_ins.entry(template.value()).or_insert_with(closure))
        })
    }

    /// Ends the current frame with `result`.
    pub fn give(&mut self, result: Operand) {
        let Some(call) = self.point.frame.caller.clone() else {
            self.state.registers.fill(Operand::DEAD);
            let [result] = self.realized([result]);
            let word = self.result_word(result);
            self.builder.ins().return_(&[word]);
            return;
        };
        self.state.registers.truncate(self.point.frame.base);
        self.locate(call.next());
        call.instruction().writes().for_each(|register| self.set(register, result));
        // Each result of a predicate takes its own way through the test that follows.
        let is_test = matches!(
            self.point.instruction(),
            Instruction::JumpIfFalse { .. } | Instruction::JumpIfTrue { .. }
        );
        if !is_test || self.point.is_merge() {
            self.jump(self.point.clone());
        } else if self.instruction() {
            self.jump(self.point.next());
        }
    }
}
