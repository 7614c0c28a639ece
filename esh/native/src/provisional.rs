//! The operations that stand for a call only until its name is defined: see [`Provisional`].

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use esh_front::bytecode::{Outcome, Provisional};
use esh_runtime::engine::layout;

use crate::translate::Translator;

impl Translator<'_> {
    /// The call to make in place of the operations that start here, if there is one. Otherwise the code makes sure that
    /// they still stand for theirs.
    pub fn overridden_call(&mut self) -> Option<Provisional> {
        let (template, label) = (self.point.frame.template, self.point.label);
        template.procedure.provisional_at(label)?;
        self.check_lease();
        template.overridden_at(label).filter(|_| self.table.is_none())
    }

    /// Makes that call, and says whether control goes on after its last operation, which is then the current point.
    pub fn call_in_earnest(&mut self, call: Provisional) -> bool {
        let frame = self.point.frame.clone();
        let procedure = &frame.template.procedure;
        let callee = self.global(frame.template.globals[call.global as usize]);
        let arguments = Vec::from_iter(call.arguments(procedure).map(|register| self.get(register)));
        let outcome = call.outcome(procedure).expect("the code is verified");
        if let (Outcome::Returned, None) = (outcome, &frame.caller) {
            self.tail_call(callee, arguments, self.point.site());
            return false;
        }
        let result = self.call_value(callee, arguments);
        self.locate(frame.at(call.last));
        match outcome {
            Outcome::Stored(to) => self.set(to, result),
            Outcome::Returned => self.give(result),
            Outcome::Tested { when, target } => return self.branch(result, when, frame.at(target)),
        }
        !matches!(outcome, Outcome::Returned)
    }

    /// Code with no lease hands its frame to the interpreter if more calls have been overridden since it was compiled.
    pub fn check_overrides(&mut self) {
        let template = self.job.template;
        if !template.procedure.provisionals.is_empty() {
            let known = if self.table.is_some() { 0 } else { template.override_count() };
            let word = self.constant(template.value());
            let address = self.payload(word);
            let count = self.load(I32, address, layout::template::OVERRIDES);
            let has_grown = self.builder.ins().icmp_imm_u(IntCC::NotEqual, count, i64::from(known));
            self.leave_if(has_grown, Self::hand_over);
        }
    }
}
